"""One step in progress: what it may use, what it has found, and whether it has touched the page."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from iris.batch.results import GateVerdict
from iris.errors import NotYet, Refusal
from iris.lessons.browser_schema import BrowserLessonStep
from iris.mapper.elements import MappedElement
from iris.masking import Masker
from iris.matching.choice import Choice
from iris.page.activity import Aftermath
from iris.page.frames import Frame
from iris.page.survey import Survey
from iris.page.tab import Tab
from iris.page.workspace import Workspace


@dataclass(frozen=True)
class Bound:
    """An element, and the way to it on the live page."""

    survey: Survey
    element: MappedElement
    reused: bool = False

    @property
    def tab(self) -> Tab:
        return self.survey.tab

    @property
    def frame(self) -> Frame:
        return self.survey.frame_of(self.element)

    async def call(self, name: str, **request: Any) -> dict[str, Any]:
        """Call the page about this element. An older survey is checked for staleness in the same round trip."""
        request["ref"] = self.element.ref_id
        if self.reused:
            request["structure"] = self.frame.structure
        return expect(await self.tab.call(self.frame.document, name, request))


def expect(reply: dict[str, Any]) -> dict[str, Any]:
    """The page's reply, or the problem it reports raised."""
    if "problem" in reply:
        final = reply["problem"] in ("not_editable", "text_cut", "bad_value", "not_a_table")
        raise (Refusal if final else NotYet)(reply["problem"], reply["detail"])
    return reply


@dataclass(eq=False)
class Act:
    number: int
    step: BrowserLessonStep
    """With its parameters filled in, secrets too."""
    template: BrowserLessonStep
    workspace: Workspace
    masker: Masker
    clearance: Callable[[Act, MappedElement | None], Awaitable[None]]
    pinned: frozenset[str] = frozenset()
    may_heal: bool = True
    check_cancelled: Callable[[], None] = lambda: None
    chosen_ref: str | None = None
    """The caller's pick, which stands in for the step's own description."""
    started_at: float = 0.0
    started_ms: float = 0.0
    ended_ms: float | None = None
    url: str = ""
    choice: Choice | None = None
    bound: Bound | None = None
    drop: Bound | None = None
    verdict: GateVerdict | None = None
    cleared: bool = False
    acted: bool = False
    secret: bool = False
    output: Any = None
    aftermath: Aftermath = field(default_factory=Aftermath)

    @property
    def timeout_ms(self) -> float:
        return self.step.timeout_ms or self.workspace.settings.timeout_ms

    @property
    def left_ms(self) -> float:
        return self.started_ms + self.timeout_ms - self.workspace.clock.now_ms()

    @property
    def value(self) -> str:
        return self.step.action_value or ""

    async def clear(self, element: MappedElement | None = None) -> None:
        """Ask the gate and the policy. Called before every attempt that would touch the page."""
        await self.clearance(self, element)
