"""Screenshots, with secrets covered and, on request, refs drawn in."""

from __future__ import annotations

import base64
import struct

from iris.mapper.elements import Bounds
from iris.masking import MAY_SHOW_ONE, evident_secrets
from iris.page.survey import Survey
from iris.page.tab import Tab

_PAINT_GRACE_MS = 10_000
_SHORTEST = 4
# Anthropic's API takes 2,000 pixels a side once a conversation has many pictures, and 5 MB in base64.
_LONGEST_SIDE = 2_000
_MOST_BYTES = 3_500_000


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


async def fitted(tab: Tab, png: bytes, top: int = 0) -> tuple[bytes, int, int]:
    """The part from `top` down that a model's API takes, where that part ends, and the whole picture's height."""
    width, height = struct.unpack(">II", png[16:24])
    top = min(top, height - 1)
    part = min(height - top, round(_LONGEST_SIDE * max(width / _LONGEST_SIDE, 1)))
    if part < height or width > _LONGEST_SIDE or len(png) > _MOST_BYTES:
        request = {
            "png": base64.b64encode(png).decode(),
            "top": top,
            "height": part,
            "side": _LONGEST_SIDE,
            "bytes": _MOST_BYTES,
        }
        png = base64.b64decode(await tab.call(await tab.document(), "band", request, extra_ms=_PAINT_GRACE_MS))
    return png, top + part, height
