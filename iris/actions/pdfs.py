"""PDFs: save one that the browser would show, and print a page to one.

A PDF is turned into a download as it arrives. It is never asked for twice, since its address may work only once, and
the page stays where it was.
"""

from __future__ import annotations

import base64
import contextlib
from collections.abc import AsyncIterator
from pathlib import Path

from iris.actions import files
from iris.actions.binding import on_target
from iris.actions.context import Bound, StepContext
from iris.actions.stand_ins import Call, stand_in
from iris.errors import IrisError, Refusal
from iris.lessons.steps import Save
from iris.page.tab import Tab
from iris.port import Channel, Json, ProtocolError

_TIMEOUT_MS = 5_000
_CHUNK = 1 << 20
_SHOWN_PDF = """document.contentType !== "application/pdf" ? null
  : fetch(location.href, {cache: "force-cache"}).then((answer) => answer.blob(), () => new Blob())"""


class _Diverter:
    """On the browser's own session, which alone sees a new tab's first request."""

    def __init__(self, browser: Channel, tab: Tab, page: Call) -> None:
        self._browser, self._tab, self._page = browser, tab, page
        self._older: set[str] = set()

    async def _send(self, method: str, params: Json | None = None) -> Json:
        return await self._browser.send(method, params, timeout_ms=_TIMEOUT_MS)

    async def start(self) -> None:
        self._older = {target["targetId"] for target in (await self._send("Target.getTargets"))["targetInfos"]}
        self._browser.serve("Fetch.requestPaused", self._on_answer)
        self._browser.serve("Target.targetCreated", self._on_target)
        self._browser.serve("Target.targetInfoChanged", self._on_target)
        await self._send("Fetch.enable", {"patterns": [{"resourceType": "Document", "requestStage": "Response"}]})
        await self._send("Target.setDiscoverTargets", {"discover": True})

    def _is_new_tab(self, target: Json) -> bool:
        ours = target.get("browserContextId", "") == self._tab.context_id
        return ours and target["type"] == "page" and target["targetId"] not in self._older

    async def _is_ours(self, frame_id: str) -> bool:
        with contextlib.suppress(ProtocolError):
            return frame_id in self._tab.frame_ids or self._is_new_tab(
                (await self._send("Target.getTargetInfo", {"targetId": frame_id}))["targetInfo"]
            )
        return False

    async def _on_answer(self, event: Json) -> None:
        given = event.get("responseHeaders", ())
        headers = {header["name"].lower(): header["value"] for header in given}
        answer: Json = {"requestId": event["requestId"]}
        pdf = headers.get("content-type", "").lower().startswith("application/pdf")
        with contextlib.suppress(IrisError):  # The page gave the request up, or the step has ended.
            if not (pdf and event.get("responseStatusCode") == 200 and await self._is_ours(event["frameId"])):
                await self._send("Fetch.continueRequest", answer)
                return
            details = [part for part in headers.get("content-disposition", "").split(";") if part.strip()]
            details = details if details and "=" in details[0] else details[1:]
            others = [header for header in given if header["name"].lower() != "content-disposition"]
            attached = {"name": "Content-Disposition", "value": ";".join(["attachment", *details])}
            await self._send(
                "Fetch.continueResponse", {**answer, "responseCode": 200, "responseHeaders": [*others, attached]}
            )

    async def _on_target(self, event: Json) -> None:
        target = event["targetInfo"]
        with contextlib.suppress(IrisError):
            if (
                self._is_new_tab(target)
                and target["url"].startswith("blob:")
                and await self._page("save", target["url"])
            ):
                await self._send("Target.closeTarget", {"targetId": target["targetId"]})


@contextlib.asynccontextmanager
async def _as_downloads(step: StepContext, bound: Bound) -> AsyncIterator[None]:
    async with stand_in(bound, "pdfs") as page, contextlib.AsyncExitStack() as stack:
        with contextlib.suppress(ProtocolError):  # A browser that cannot be reached still downloads attachments.
            browser = await step.workspace.port.browser_channel()
            stack.push_async_callback(browser.detach)
            await _Diverter(browser, bound.tab, page).start()
        yield


async def download(step: StepContext, command: Save) -> str | None:
    async def found(bound: Bound) -> Bound:
        return bound

    async with _as_downloads(step, await on_target(step, found)):
        return await files.download(step, command)


async def _read(tab: Tab, handle: str) -> bytes:
    data = bytearray()
    while True:
        part = await tab.send("IO.read", {"handle": handle, "size": _CHUNK})
        data += base64.b64decode(part["data"]) if part.get("base64Encoded") else part["data"].encode()
        if part["eof"]:
            await tab.send("IO.close", {"handle": handle})
            return bytes(data)


async def print_page(step: StepContext, command: Save) -> str:
    """A tab that shows a PDF gives that file, not a picture of its viewer."""
    workspace = step.workspace
    tab, limit_ms = await workspace.arrive(), workspace.settings.load_timeout_ms
    shown = await tab.evaluate(await tab.document(), _SHOWN_PDF, extra_ms=limit_ms, objectGroup="iris")
    if shown.get("className") == "Blob":
        handle = "blob:" + (await tab.send("IO.resolveBlob", {"objectId": shown["objectId"]}))["uuid"]
    else:
        options = {"printBackground": True, "preferCSSPageSize": True, "transferMode": "ReturnAsStream"}
        handle = (await tab.send("Page.printToPDF", options, extra_ms=limit_ms))["stream"]
    data = await _read(tab, handle)
    if b"%PDF-" not in data[:1024]:
        raise Refusal("no_download", "the site gives this PDF only once. Use a `download` step on what opens it")
    path = Path(command.path) if command.path else files.unused(workspace.settings.download_folder, "page.pdf")
    files.save(path, data)
    return str(path)
