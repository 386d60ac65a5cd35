"""Keep the recorder's script in every tab and frame, and take it out again."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable
from dataclasses import dataclass, field

from iris.errors import IrisError
from iris.mapper.bundle import link
from iris.masking import Masker
from iris.page.survey import Focus, Survey
from iris.page.tab import Document, Tab
from iris.page.workspace import Workspace
from iris.port import Channel, Json, PagePort
from iris.recorder.event_log import Event, EventLog
from iris.recorder.gestures import Gestures
from iris.recorder.navigation import NavigationWatch

_PATIENCE_MS = 1_000
_INSTALL_MS = 10_000
_RECENT = 10
_FOCUS = Focus(brief=True, listeners=("pointer",))


def _script() -> str:
    load = f'if (!Object.hasOwn(globalThis, "irisRecorder")) globalThis.irisRecorder = {link("capture/gestures")};'
    return f"{load} globalThis.irisRecorder.start();"


@dataclass
class _Installed:
    """The recorder's presence in one tab."""

    navigation: NavigationWatch
    listener: Callable[[Document, Json], None]
    scripts: dict[Channel, list[str]] = field(default_factory=dict)
    survey: Survey | None = None


class Injection:
    def __init__(self, workspace: Workspace, masker: Masker, log: EventLog, by_iris: Callable[[], bool]) -> None:
        """`by_iris` says whether one of Iris's own steps is under way, whose events are not recorded twice."""
        self._workspace, self._log, self._by_iris = workspace, log, by_iris
        self._gestures = Gestures(log, masker, self._begin)
        self._posts: dict[Tab, _Installed] = {}
        self._uploads: list[tuple[Event, Tab, Document, int]] = []
        self._chooser: Event | None = None
        """The click that last opened a file dialog."""
        self._downloads = {page: len(page.downloads) for page in workspace.port.pages}
        self._busy = self._ended = False

    async def start(self) -> None:
        await self._workspace.port.watch(self.catch_up)
        await self.catch_up()

    def _begin(self, event: Event) -> Event:
        self._note_downloads()
        event.at_ms, event.aftermath = self._workspace.clock.now_ms(), self._workspace.activity.begin_step()
        return self._log.add(event)

    def _note_downloads(self) -> None:
        """A file that comes through a new tab is reported by no session, as that tab never gets a page."""
        pages: list[PagePort] = list(dict.fromkeys([*self._downloads, *self._workspace.port.pages]))
        names = [name for page in pages for name in page.downloads[self._downloads.get(page, 0) :]]
        self._downloads = {page: len(page.downloads) for page in pages}
        recent = [event.aftermath for event in list(self._log.events)[-_RECENT:] if event.aftermath]
        names = [name for name in names if not any(saved.endswith(name) for a in recent for saved in a.downloads)]
        if names and (opening := [after for after in recent if after.tabs and not after.downloads]):
            opening[-1].downloads += names

    def blocked(self, tab: Tab) -> bool:
        return tab in self._posts and self._posts[tab].navigation.blocked

    async def catch_up(self, *, look: bool = True) -> None:
        """Reach new tabs and frames. To `look` is to map them too, which finds listeners and closed roots."""
        await self.rest()
        if self._ended or self._by_iris():
            return
        self._busy = True
        try:
            await self._find_paths()
            self._note_downloads()
            for page in reversed(self._workspace.pages):  # The newest is the one about to be used.
                with contextlib.suppress(IrisError):  # It may close or navigate at any time.
                    await self._visit(await self._workspace.tab(page), look)
        finally:
            self._busy = False

    async def rest(self) -> None:
        while self._busy:
            await self._workspace.port.pause(5)

    async def _visit(self, tab: Tab, look: bool) -> None:
        if tab not in self._posts:
            navigation = NavigationWatch(tab, self._log, self._begin, self._by_iris)
            self._posts[tab] = _Installed(
                navigation, lambda document, message: self._on_message(tab, document, message)
            )
            tab.listeners.append(self._posts[tab].listener)
        post = self._posts[tab]
        await self._install(tab, post)
        if not look or post.navigation.blocked or await self._unchanged(tab, post.survey):
            return
        post.survey = survey = await self._workspace.surveyor.survey(tab, _FOCUS)
        await self._install(tab, post)  # The survey has reached the frames of other processes.
        for frame in survey.frames:
            await _try(frame.document, "irisRecorder.onReady()")

    async def _install(self, tab: Tab, post: _Installed) -> None:
        script = {"source": _script(), "worldName": tab.world, "runImmediately": True}
        copies = {"source": f"{link('act/clipboard')}.watch()", "runImmediately": True}
        for channel in tab.channels:
            if channel not in post.scripts and not channel.closed:
                post.scripts[channel] = []
                channel.serve("Page.fileChooserOpened", functools.partial(self._on_chooser, tab, channel))
                await channel.post("Page.enable", {"enableFileChooserOpenedEvent": True})
                for each in (script, copies):
                    added = await tab.send("Page.addScriptToEvaluateOnNewDocument", each, channel, extra_ms=_INSTALL_MS)
                    post.scripts[channel].append(added["identifier"])

    async def _on_chooser(self, tab: Tab, channel: Channel, event: Json) -> None:
        """The events of a file field that is not in the page reach no listener but its own."""
        last, document = self._log.acting, tab.documents.get(event["frameId"])
        if self._ended or self._by_iris() or last is None or last.uploads:
            return
        self._chooser, last.gap, last.idle = last, "file_picker", False
        if document and "backendNodeId" in event:
            with contextlib.suppress(IrisError):
                node = {"backendNodeId": event["backendNodeId"], "executionContextId": document.context_id}
                field = (await tab.send("DOM.resolveNode", node, channel))["object"]["objectId"]
                call = {"objectId": field, "functionDeclaration": "function () { irisRecorder.watchChooser(this); }"}
                await tab.send("Runtime.callFunctionOn", call, channel)

    async def _unchanged(self, tab: Tab, survey: Survey | None) -> bool:
        if survey is None or not survey.alive or await tab.join_frames():
            return False
        return all([await tab.call(frame.document, "structure") == frame.structure for frame in survey.frames])

    def _on_message(self, tab: Tab, document: Document, message: Json) -> None:
        if "record" not in message or self._by_iris():
            return
        post = self._posts[tab]
        if message["record"] == "traversed":
            return post.navigation.disown()
        if message["record"] in ("chooser", "chosen"):
            return self._on_choice(tab, document, message)
        self._gestures.take(tab, document, message, post.survey)
        if message["record"] == "upload" and (last := self._log.last) and last.uploads:
            self._uploads.append((last, tab, document, message["first"]))

    def _on_choice(self, tab: Tab, document: Document, message: Json) -> None:
        if (event := self._chooser) is None or event.uploads:
            return
        if message["record"] == "chooser":
            event.gap = ""  # Whatever is chosen will be heard of.
        elif event.clicks:
            event.becomes_upload(message["names"])
            self._uploads.append((event, tab, document, message["first"]))
        else:
            event.gap = "file_picker"

    async def _find_paths(self) -> None:
        """A page knows only a file's name. One that came from memory, or whose page has gone, keeps just that."""
        while self._uploads:
            event, tab, document, first = self._uploads.pop()
            names = (event.value or "").split("\n")
            for at in range(len(names) if tab.holds(document) and not self.blocked(tab) else 0):
                with contextlib.suppress(IrisError):
                    file = await tab.evaluate(document, f"irisRecorder.files[{first + at}]")
                    found = await tab.send("DOM.getFileInfo", {"objectId": file["objectId"]}, document.channel)
                    names[at] = found["path"] or names[at]
            event.value = "\n".join(names)

    async def end(self) -> None:
        self._ended = True
        await self.rest()
        for tab, post in self._posts.items():
            tab.listeners.remove(post.listener)
            post.navigation.end()
        posts, self._posts = self._posts, {}
        await self._workspace.port.watch(None)
        for tab, post in posts.items():
            for channel, identifiers in post.scripts.items():
                with contextlib.suppress(IrisError):
                    for removal in ({"identifier": identifier} for identifier in identifiers):
                        await channel.send("Page.removeScriptToEvaluateOnNewDocument", removal, timeout_ms=_PATIENCE_MS)
            for document in list(tab.documents.values()):
                await _try(document, "irisRecorder.stop()")


async def _try(document: Document, expression: str) -> None:
    """A page that is too busy to answer still runs it in the end."""
    with contextlib.suppress(IrisError):
        params = {"expression": expression, "uniqueContextId": document.unique_id}
        await document.channel.send("Runtime.evaluate", params, timeout_ms=_PATIENCE_MS)
