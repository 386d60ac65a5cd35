"""Keep the recorder's script in every tab and frame, and take it out again."""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field

from iris.capture.entries import Capture, FileDialog, FilePaths, Gesture
from iris.capture.navigation import NavigationWatch
from iris.capture.snapshots import Snapshots
from iris.errors import IrisError
from iris.mapper.bundle import link
from iris.masking import Masker
from iris.page.survey import Focus, Survey
from iris.page.tab import Document, Tab
from iris.page.traffic import Aftermath
from iris.page.workspace import Workspace
from iris.port import Channel, Json, PagePort

_PATIENCE_MS = 1_000
_INSTALL_MS = 10_000
_RECENT = 10
# The reports after which whatever the page does is their doing.
_INPUTS = ("press", "type", "choose", "key", "upload")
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
    def __init__(self, workspace: Workspace, masker: Masker, capture: Capture, by_iris: Callable[[], bool]) -> None:
        """`by_iris` says whether one of Iris's own steps is under way, whose events are not recorded twice."""
        self._workspace, self._masker, self._capture, self._by_iris = workspace, masker, capture, by_iris
        self._snapshots, self._secret = Snapshots(), ""
        self._posts: dict[Tab, _Installed] = {}
        self._uploads: list[tuple[Tab, Document, Json]] = []
        self._downloads = {page: len(page.downloads) for page in workspace.port.pages}
        self._busy = self._ended = False

    async def start(self) -> None:
        await self._workspace.port.watch(self.catch_up)
        await self.catch_up()

    def _begin(self) -> Aftermath:
        self._note_downloads()
        return self._workspace.activity.begin_step()

    def _note_downloads(self) -> None:
        """A file that comes through a new tab is reported by no session, as that tab never gets a page."""
        pages: list[PagePort] = list(dict.fromkeys([*self._downloads, *self._workspace.port.pages]))
        names = [name for page in pages for name in page.downloads[self._downloads.get(page, 0) :]]
        self._downloads = {page: len(page.downloads) for page in pages}
        recent = list(itertools.islice(self._capture.latest_effects(), _RECENT))
        names = [name for name in names if not any(saved.endswith(name) for a in recent for saved in a.downloads)]
        if names and (opening := [after for after in recent if after.tabs and not after.downloads]):
            opening[0].downloads += names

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
            navigation = NavigationWatch(tab, self._capture, self._begin, self._by_iris)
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
        document = tab.documents.get(event["frameId"])
        if self._ended or self._by_iris():
            return
        self._capture.add(FileDialog())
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
        report, page = {key: value for key, value in message.items() if key != "page"}, message.get("page")
        if (kind := report["record"]) == "traversed":
            return post.navigation.disown()
        if kind in _INPUTS:  # Only now is it whole. Half a password must not become a secret of its own.
            self._masker.add(self._secret)
        if kind in _INPUTS or kind == "text":
            self._secret = report["value"] if report.get("secret") else ""
        if kind in ("upload", "chosen"):
            self._uploads.append((tab, document, report))
        gesture = Gesture(
            tab=self._capture.tab_of(tab.page),
            url=tab.url,
            at_ms=self._workspace.clock.now_ms(),
            snapshot=page and self._snapshots.take(page, tab, document, post.survey),
            effects=self._begin() if kind in _INPUTS else None,
            document=document.unique_id,
            report=report,
        )
        self._capture.add(gesture)

    async def _find_paths(self) -> None:
        """A page knows only a file's name. One that came from memory, or whose page has gone, keeps just that."""
        while self._uploads:
            tab, document, report = self._uploads.pop()
            paths, first = list(report["names"]), report["first"]
            for at in range(len(paths) if tab.holds(document) and not self.blocked(tab) else 0):
                with contextlib.suppress(IrisError):
                    file = await tab.evaluate(document, f"irisRecorder.files[{first + at}]")
                    found = await tab.send("DOM.getFileInfo", {"objectId": file["objectId"]}, document.channel)
                    paths[at] = found["path"] or paths[at]
            self._capture.add(FilePaths(document=document.unique_id, first=first, paths=paths))

    async def end(self) -> None:
        self._ended = True
        self._masker.add(self._secret)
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
