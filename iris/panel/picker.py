"""Let a person point at an element, or find it by its words, and mark elements for them."""

from __future__ import annotations

import contextlib
import functools
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from iris.errors import IrisError, UsageError
from iris.mapper.bundle import link
from iris.mapper.elements import MappedElement
from iris.page.survey import Focus
from iris.page.tab import Document, Tab
from iris.page.workspace import Workspace
from iris.port import Channel, Json
from iris.text import quoted

_TINT = {"r": 85, "g": 65, "b": 217}
_HIGHLIGHT = {"contentColor": {**_TINT, "a": 0.3}, "paddingColor": {**_TINT, "a": 0.3}, "borderColor": _TINT}


@dataclass(frozen=True)
class Picked:
    """An element that `js/src/panel/pick.js` holds."""

    tab: Tab
    document: Document
    number: int
    words: str = ""

    async def call(self, name: str, **request: Any) -> Any:
        return await _call(self.tab, self.document, name, {"number": self.number, **request})


def _picker() -> str:
    return f'(Object.hasOwn(globalThis, "irisPicker") ? irisPicker : globalThis.irisPicker = {link("panel/pick")})'


async def _call(tab: Tab, document: Document, name: str, argument: Any) -> Any:
    answer = await tab.evaluate(document, f"{_picker()}.{name}({json.dumps(argument)})", returnByValue=True)
    return answer.get("value")


class Picker:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._listening: list[tuple[Channel, dict[str, Callable[[Json], None]]]] = []
        self._clicked: tuple[Tab, Channel, int] | None = None
        self.cancelled = False
        """The person pressed Escape in the page."""

    async def begin(self) -> None:
        """From now on, a click in any tab picks, and does not reach the page."""
        await self.end()
        for tab in self._workspace.tabs:
            await tab.join_frames()
            for channel in (channel for channel in tab.channels if not channel.closed):
                handlers: dict[str, Callable[[Json], None]] = {
                    "Overlay.inspectNodeRequested": functools.partial(self._on_click, tab, channel),
                    "Overlay.inspectModeCanceled": lambda _: setattr(self, "cancelled", True),
                }
                self._listening.append((channel, handlers))
                for event, handler in handlers.items():
                    channel.on(event, handler)
                await channel.post("Overlay.enable", {})
                mode = {"mode": "searchForNode", "highlightConfig": _HIGHLIGHT}
                await tab.send("Overlay.setInspectMode", mode, channel)

    def _on_click(self, tab: Tab, channel: Channel, event: Json) -> None:
        self._clicked = tab, channel, event["backendNodeId"]

    async def end(self) -> None:
        self._clicked, self.cancelled = None, False
        while self._listening:
            channel, handlers = self._listening.pop()
            for event, handler in handlers.items():
                channel.off(event, handler)
            await channel.post("Overlay.setInspectMode", {"mode": "none", "highlightConfig": {}})
            await channel.post("Overlay.disable", {})

    async def clicked(self) -> Picked | None:
        """What the person has clicked since this was last asked."""
        if self._clicked is None:
            return None
        (tab, channel, node), self._clicked = self._clicked, None
        for document in [each for each in tab.documents.values() if each.channel is channel]:
            with contextlib.suppress(IrisError):  # It is in another frame.
                place = {"backendNodeId": node, "executionContextId": document.context_id}
                held = (await tab.send("DOM.resolveNode", place, channel))["object"]["objectId"]
                call = {"objectId": held, "functionDeclaration": f"function () {{ return {_picker()}.hold(this); }}"}
                number = (await tab.send("Runtime.callFunctionOn", call, channel))["result"].get("value")
                if isinstance(number, int):
                    return Picked(tab, document, number)
        return None

    async def search(self, words: str) -> list[Picked]:
        """What bears these words in the current tab, marked with its number."""
        tab, found = await self._workspace.tab(), list[Picked]()
        await self.unmark()
        for document in list(tab.documents.values()) if words.strip() else ():
            hits = (await _call(tab, document, "search", words))[: 9 - len(found)]
            marks = [{"number": hit["number"], "label": str(at)} for at, hit in enumerate(hits, len(found) + 1)]
            await _call(tab, document, "mark", marks)
            found += (Picked(tab, document, hit["number"], f"{hit['role']} {quoted(hit['name'])}") for hit in hits)
        return found

    async def element(self, picked: Picked, kind: str) -> tuple[MappedElement, Json]:
        """As a map has it, with a ref that a step can use. `kind` is "control", "value" or "table"."""
        workspace = self._workspace
        await self.unmark()
        if workspace.page is not picked.tab.page:
            await workspace.switch(picked.tab.page)
        if seen := await picked.call("describe", **{"as": kind}):
            survey = await workspace.survey(Focus(brief=True, selectors=frozenset(filter(None, [seen["selector"]]))))
            for element in survey.page_map.elements:
                if element.path == seen["path"] and survey.frame_of(element).document is picked.document:
                    workspace.issue(survey, [element])
                    return element, seen
        problem = "That is not in a table. Try it as a list." if kind == "table" else "Iris cannot name that."
        raise UsageError(problem, reason="bad_target")

    async def mark(self, elements: Sequence[MappedElement], *, numbered: bool = True) -> None:
        """Outline elements of the latest map."""
        marks = [{"ref": element.ref_id, "label": str(at) * numbered} for at, element in enumerate(elements, 1)]
        for tab in self._workspace.tabs:
            for document in list(tab.documents.values()):
                with contextlib.suppress(IrisError):  # A page that has gone needs no marks.
                    await _call(tab, document, "mark", marks)

    async def unmark(self) -> None:
        await self.mark(())
