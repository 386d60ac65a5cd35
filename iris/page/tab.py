"""One tab: its DevTools sessions, and Iris's isolated world in each of its documents."""

from __future__ import annotations

import base64
import contextlib
import json
import os
import zlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from iris.errors import IrisError
from iris.mapper.bundle import link
from iris.mapper.extraction import Extraction
from iris.page.activity import Activity
from iris.page.clock import Clock
from iris.page.loading import Loading
from iris.page.traffic import NETWORK_BUFFERS
from iris.port import Channel, Json, PagePort, PortClosed, PortTimeout, ProtocolError, Reply

_BINDING = "irisTell"
_LEAVE_TIMEOUT_MS = 1_000
_SETUP_TIMEOUT_MS = 5_000


class DocumentGone(IrisError):
    """The document was replaced, or is about to be, before it could answer."""

    def __init__(self) -> None:
        super().__init__("The page navigated away while Iris was reading it.", reason="page_changed")


@dataclass(eq=False)
class Document:
    """Iris's world in one document of one frame."""

    frame_id: str
    channel: Channel
    context_id: int
    unique_id: str
    """Unlike `context_id`, never reused by another process."""
    object_id: str | None = None
    page_object_id: str | None = None
    """The document as the page's own world holds it."""
    handed: set[tuple[int, str]] = field(default_factory=set)
    """The (node, fact) pairs that the world has been told."""
    listeners_settled: bool = False
    """The last look found no new listener."""
    surplus: int = 0
    """Nodes that the debugger counts and the world does not, as last explained."""
    searches: int = 0
    search: Reply | None = None
    """The debugger's count of nodes, when it has been asked for ahead."""
    unheard: bool = False
    extraction: Extraction | None = None
    """The last one, which the next may be a patch to."""


class Tab:
    def __init__(self, page: PagePort, clock: Clock, activity: Activity, timeout_ms: float) -> None:
        self.page, self.clock, self.activity, self.timeout_ms = page, clock, activity, timeout_ms
        self.world = f"iris-{os.urandom(4).hex()}"
        self.channels: list[Channel] = []
        self.documents: dict[str, Document] = {}
        self.frame_ids: set[str] = set()
        self.page_contexts: dict[str, str] = {}
        self.listeners: list[Callable[[Document, Json], None]] = []
        """Told of each message that a document sends by `tell`."""
        self.guard_told: Json = {}
        """All that the last guard to see its event arrive has said unasked. `landed` is its id."""
        self.extracting: Document | None = None
        """A large document that has said it is being extracted."""
        self.popups = 0
        self.finished_downloads = 0
        self.failed_downloads = 0
        self.chooser: Json | None = None
        self.drag: Json | None = None

    async def open(self) -> None:
        timeout_ms = max(self.timeout_ms, _SETUP_TIMEOUT_MS)
        self.channel = channel = await self.page.channel()
        target = (await channel.send("Target.getTargetInfo", timeout_ms=timeout_ms))["targetInfo"]
        self.frame_id: str = target["targetId"]
        self.context_id: str = target.get("browserContextId", "")
        self.frame_ids.add(self.frame_id)
        self.loading = Loading(channel, self.frame_id, self.page.url, self.clock, self.activity)
        channel.on("Page.windowOpen", self._on_window)
        channel.on("Page.downloadWillBegin", lambda e: self.activity.aftermath.downloads.append(e["suggestedFilename"]))
        channel.on("Page.downloadProgress", self._on_download)
        channel.serve("Page.domContentEventFired", self._on_parsed)
        channel.on("Input.dragIntercepted", lambda event: setattr(self, "drag", event["data"]))
        await self._join(channel, timeout_ms)

    @property
    def url(self) -> str:
        return self.loading.url

    async def _join(self, channel: Channel, timeout_ms: float) -> None:
        self.channels = [*(known for known in self.channels if not known.closed), channel]
        self.activity.listen(channel)
        self.activity.listen_to_console(channel)
        channel.on("Runtime.executionContextCreated", lambda event: self._on_context(channel, event["context"]))
        channel.on("Runtime.executionContextDestroyed", self._on_context_gone)
        channel.on("Runtime.executionContextsCleared", lambda _: self._forget(lambda doc: doc.channel is channel))
        channel.on("Runtime.bindingCalled", lambda event: self._on_message(channel, event))
        channel.on("Page.frameAttached", lambda event: self.frame_ids.add(event["frameId"]))
        channel.on("Page.frameDetached", self._on_frame_gone)
        channel.on("Page.fileChooserOpened", lambda event: setattr(self, "chooser", {**event, "channel": channel}))
        await channel.post("Page.enable", {})
        await channel.post("Runtime.enable", {})
        await channel.post("DOM.enable", {})
        await channel.post("Runtime.addBinding", {"name": _BINDING, "executionContextName": self.world})
        await channel.post("Network.enable", NETWORK_BUFFERS)
        script = {"source": _install(), "worldName": self.world, "runImmediately": True}
        await channel.send("Page.addScriptToEvaluateOnNewDocument", script, timeout_ms=timeout_ms)

    async def join_frames(self) -> list[Channel]:
        """Reach the frames that run in other processes."""
        channels = await self.page.new_frame_channels()
        for channel in channels:
            with contextlib.suppress(PortClosed, PortTimeout, ProtocolError):
                await self._join(channel, self.timeout_ms)
        return channels

    def _on_context(self, channel: Channel, context: Json) -> None:
        frame_id = context.get("auxData", {}).get("frameId", "")
        self.frame_ids.add(frame_id)
        if context.get("auxData", {}).get("isDefault"):
            self.page_contexts[frame_id] = context["uniqueId"]
        elif context["name"] == self.world:
            self.documents[frame_id] = Document(frame_id, channel, context["id"], context["uniqueId"])

    def _on_context_gone(self, event: Json) -> None:
        gone = event.get("executionContextUniqueId")
        self.page_contexts = {frame: context for frame, context in self.page_contexts.items() if context != gone}
        self._forget(lambda document: document.unique_id == gone)

    def _on_frame_gone(self, event: Json) -> None:
        if event.get("reason") != "swap":
            self.frame_ids.discard(event["frameId"])
            self.activity.left_page({event["frameId"]}, "")

    def _forget(self, test: Callable[[Document], bool]) -> None:
        self.documents = {key: document for key, document in self.documents.items() if not test(document)}
        if self.frame_id not in self.documents:
            self.frame_ids = {self.frame_id, *self.documents}
            self.page_contexts = {key: value for key, value in self.page_contexts.items() if key in self.frame_ids}

    def _on_message(self, channel: Channel, event: Json) -> None:
        if event["name"] != _BINDING:
            return
        message = json.loads(event["payload"])
        if "change" in message:
            return self.activity.note_change(message["change"])
        if "landed" in message:
            same = self.guard_told.get("landed") == message["landed"]
            self.guard_told = self.guard_told | message if same else message
            return
        for document in list(self.documents.values()):
            if document.channel is channel and document.context_id == event["executionContextId"]:
                if "extracting" in message:
                    self.extracting = document
                for listener in self.listeners:
                    listener(document, message)

    def _on_window(self, event: Json) -> None:
        self.popups += 1
        self.activity.aftermath.tabs.append(event["url"])

    def _on_download(self, event: Json) -> None:
        self.finished_downloads += event["state"] == "completed"
        self.failed_downloads += event["state"] == "canceled"

    async def _on_parsed(self, _: Json) -> None:
        if self.activity.aftermath.writes:
            await self.read_arrival()

    async def read_arrival(self) -> None:
        """Add what a newly arrived page shows to what followed the step."""
        after = self.activity.aftermath
        if (arrived := after.documents) > after.documents_read and not self.loading.leaving:
            with contextlib.suppress(IrisError):
                seen = await self.call(await self.document(), "arrival", bool(after.text_before))
                if after is self.activity.aftermath and after.documents == arrived > after.documents_read:
                    after.documents_read, after.shown = arrived, [s for s in after.shown if not s.on_arrival]
                    after.passages = []
                    self.activity.note_change(seen, on_arrival=True)
        # A form in a frame is answered by a page in that frame.
        sent = (r for r in after.writes if r.type == "Document" and r.frame_id in self.frame_ids - {self.frame_id})
        for request in [r for r in sent if r.last_hop.finished and not r.arrival_read and not after.documents]:
            with contextlib.suppress(IrisError):
                seen = await self.call(await self.document(request.frame_id), "arrival")
                if after is self.activity.aftermath and not request.arrival_read:
                    request.arrival_read = True
                    self.activity.note_change(seen, on_arrival=True)

    def forget_extractions(self) -> None:
        """The next survey looks at everything anew."""
        for document in self.documents.values():
            document.extraction = None

    def holds(self, document: Document) -> bool:
        return self.documents.get(document.frame_id) is document and not document.channel.closed

    async def document(self, frame_id: str | None = None) -> Document:
        """The world in a frame's present document; by default the top one."""
        frame_id = frame_id or self.frame_id
        known = self.documents.get(frame_id)
        if known and not known.channel.closed:
            return known
        if frame_id != self.frame_id:
            await self.join_frames()
        # A frame's first, empty document runs no start-up script until it is asked for a world.
        for channel in self.channels:
            if frame_id not in self.documents or self.documents[frame_id].channel.closed:
                with contextlib.suppress(ProtocolError, DocumentGone):
                    await self.send("Page.createIsolatedWorld", {"frameId": frame_id, "worldName": self.world}, channel)
        if frame_id not in self.documents or self.documents[frame_id].channel.closed:
            raise DocumentGone
        return self.documents[frame_id]

    async def send(
        self, method: str, params: Json | None = None, channel: Channel | None = None, *, extra_ms: float = 0
    ) -> Json:
        return await (await self.begin(method, params, channel, extra_ms=extra_ms))()

    async def begin(
        self, method: str, params: Json | None = None, channel: Channel | None = None, *, extra_ms: float = 0
    ) -> Reply:
        holds, held = self.clock.holds, self.clock.held
        reply = await (channel or self.channel).begin(method, params, timeout_ms=self.patience_ms + extra_ms)

        async def explained() -> Json:
            try:
                return await reply()
            except PortTimeout:
                # A page answers nothing while its navigation, or a request held for approval, is pending.
                if held or self.clock.holds != holds or self.loading.leaving:
                    raise DocumentGone from None
                raise
            except PortClosed:
                if channel not in (None, self.channel) and not self.page.gone:
                    raise DocumentGone from None
                raise

        return explained

    @property
    def patience_ms(self) -> float:
        """How long a command may take. A short wait for targets must not make a busy machine look hung."""
        return max(self.timeout_ms, 2_000)

    async def evaluate(
        self,
        document: Document,
        expression: str,
        *,
        extra_ms: float = 0,
        meanwhile: Callable[[], Awaitable[object]] | None = None,
        **options: Any,
    ) -> Json:
        """The remote object that an expression gives in Iris's world. `meanwhile` may send commands behind it."""
        params = {"expression": expression, "uniqueContextId": document.unique_id, "awaitPromise": True, **options}
        for _ in range(2):
            answer = await self.begin("Runtime.evaluate", params, document.channel, extra_ms=extra_ms)
            if meanwhile:
                await meanwhile()
            try:
                reply = await answer()
            except ProtocolError:
                raise DocumentGone from None
            if "exceptionDetails" not in reply:
                return reply["result"]  # type: ignore[no-any-return]
            details = reply["exceptionDetails"]
            description = details.get("exception", {}).get("description", details["text"])
            if "irisWorld" not in description.partition("\n")[0]:
                break
            params["expression"] = f"{_install()};{expression}"
        raise IrisError(f"Iris's script failed on this page: {description[:400]}", reason="script_error")

    async def call_text(self, document: Document, name: str, argument: Any = None, **options: Any) -> str | bytes:
        expression = f'irisWorld.call("{name}",{json.dumps(argument)})'
        text = str((await self.evaluate(document, expression, **options))["value"])
        return zlib.decompress(b"".join(map(base64.b64decode, text.split("~")))) if text[0] == "~" else text

    async def call(self, document: Document, name: str, argument: Any = None, *, extra_ms: float = 0) -> Any:
        """Call a function of `js/src/index.js`."""
        return json.loads(await self.call_text(document, name, argument, extra_ms=extra_ms))

    async def leave(self) -> None:
        """Take Iris's listeners out of the page, and its sessions off it."""
        try:
            for document in list(self.documents.values()):
                with contextlib.suppress(PortClosed, ProtocolError):
                    params = {"expression": 'irisWorld.call("leave")', "uniqueContextId": document.unique_id}
                    await document.channel.send("Runtime.evaluate", params, timeout_ms=_LEAVE_TIMEOUT_MS)
        except PortTimeout:
            return  # Detaching from a page that hangs would hang too; its sessions end with it.
        for channel in self.channels:
            await channel.detach()


def _install() -> str:
    # A property, since an element with that id would otherwise stand in for a missing global.
    return f'if (!Object.hasOwn(globalThis, "irisWorld")) (globalThis.irisWorld = {link("index")}).start();'
