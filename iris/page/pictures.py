"""Screenshots, with secrets covered and, on request, refs drawn in."""

from __future__ import annotations

import base64

from iris.mapper.elements import Bounds
from iris.masking import MAY_SHOW_ONE, evident_secrets
from iris.page.survey import Survey

_PAINT_GRACE_MS = 10_000
_SHORTEST = 4


async def take(survey: Survey, secrets: list[str], *, marks: bool = False, full_page: bool = False) -> bytes:
    tab, viewport = survey.tab, survey.page_map.viewport
    left, top = (viewport.scroll_x, viewport.scroll_y) if full_page else (0, 0)

    def placed(box: Bounds) -> list[float]:
        return [box.x + left, box.y + top, box.width, box.height]

    for frame in survey.frames:
        texts = await tab.call(frame.document, "drawnTexts", {"pattern": MAY_SHOW_ONE.pattern})
        evident = {secret for text in texts for secret in evident_secrets(text) if len(secret) >= _SHORTEST}
        secrets = [*secrets, *evident]
    covers = [
        placed(frame.transform.box(Bounds(x=x, y=y, width=width, height=height)))
        for frame in survey.frames
        for x, y, width, height in await tab.call(frame.document, "secretBoxes", {"secrets": secrets})
    ]
    png = await tab.page.screenshot(full_page=full_page, timeout_ms=tab.patience_ms + _PAINT_GRACE_MS * full_page)
    labels = [
        {"label": element.ref_id, "box": placed(element.bounds)}
        for element in (survey.page_map.elements if marks else ())
        if element.interactive and not (element.inert or element.covered) and (full_page or not element.offscreen)
    ]
    if not covers and not labels:
        return png
    request = {"png": base64.b64encode(png).decode(), "covers": covers, "marks": labels}
    return base64.b64decode(await tab.call(survey.frames[0].document, "paint", request, extra_ms=_PAINT_GRACE_MS))
