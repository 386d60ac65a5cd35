"""What a handler is given: its step, the page, a deadline, and the way to ask for input.

Handlers read a StepContext. It changes only through its own methods.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from iris.actions.entered import EnteredField
from iris.actions.input import Input
from iris.actions.searches import Searches
from iris.batch.plan import pinned_fields
from iris.errors import NotYet, Refusal
from iris.lessons.browser_schema import BrowserLessonStep
from iris.lessons.steps import ActionSpec, Command, spec_of
from iris.mapper.elements import MappedElement
from iris.masking import Masker
from iris.matching.choice import Choice
from iris.page.clock import Deadline
from iris.page.dialogs import Dialogs
from iris.page.frames import Frame
from iris.page.survey import Survey
from iris.page.tab import Tab
from iris.page.traffic import Aftermath
from iris.page.workspace import Workspace


@dataclass(frozen=True)
class Bound:
    """An element, and the way to it on the live page."""

    survey: Survey
    element: MappedElement
    choice: Choice | None = None
    reused: bool = False
    alone: bool = False
    """No other control has its name, so restyling the page since the survey has given it no rival."""

    @property
    def tab(self) -> Tab:
        return self.survey.tab

    @property
    def frame(self) -> Frame:
        return self.survey.frame_of(self.element)

    @property
    def healed(self) -> bool:
        return bool(self.choice and self.choice.healed)

    @property
    def touched(self) -> Bound:
        """For a later call in the same step, when the page has rightly changed since the survey."""
        return Bound(self.survey, self.element, self.choice)

    async def call(self, name: str, **request: Any) -> dict[str, Any]:
        """Call the page about this element. An older survey is checked for staleness in the same round trip."""
        request["ref"] = self.element.ref_id
        if self.reused:
            request["structure"] = self.frame.structure
            request["alone"] = self.alone
        return expect(await self.tab.call(self.frame.document, name, request))


def expect(reply: dict[str, Any]) -> dict[str, Any]:
    """The page's reply, or the problem it reports raised."""
    if "problem" in reply:
        final = reply["problem"] in ("not_editable", "text_cut", "bad_value", "not_a_table")
        raise (Refusal if final else NotYet)(reply["problem"], reply["detail"])
    return reply


class SideSteps(Protocol):
    """What the runner does around a press or a scroll that a step makes on its own behalf."""

    def allows(self, side: StepContext, bound: Bound | None) -> bool: ...

    async def admit(self, side: StepContext) -> None: ...

    async def conclude(self, step: StepContext, side: StepContext) -> None: ...

    def held_back(self, side: StepContext) -> bool:
        """Whether a dry run kept its write from leaving."""


@dataclass(frozen=True)
class RunContext:
    """What the steps of one run share."""

    workspace: Workspace
    masker: Masker
    dialogs: Dialogs
    authorize: Callable[[StepContext, Bound | None], Awaitable[None]]
    """Raises unless the gate and the policy let the step touch the element, or with none the page."""
    check_cancelled: Callable[[], None]
    side_steps: SideSteps
    ask_person: Callable[[str], Awaitable[bool | None]]
    """Whether a person has done a task. None if there is nobody to ask."""
    may_heal: bool = True
    interrupt: Callable[[StepContext, NotYet], Awaitable[None]] | None = None
    """Told each time that a step is kept from acting. It may raise, to have something else done first."""
    searches: Searches = field(default_factory=Searches)
    whole_values: bool = False
    """An `assert` does not find a value in a longer one. A proof must not take another record for this run's."""


@dataclass
class _Progress:
    command: Command | None = None
    bound: Bound | None = None
    drop: Bound | None = None
    inputs: list[Input] = field(default_factory=list)
    aftermath: Aftermath | None = None
    entered: Sequence[EnteredField] = ()
    url: str = ""
    secret: bool = False
    ended: bool = False


@dataclass(frozen=True, eq=False)
class StepContext:
    run: RunContext
    path: str
    template: BrowserLessonStep
    filled: BrowserLessonStep
    """With its parameters filled in, secrets too."""
    deadline: Deadline
    chosen_ref: str | None = None
    """The caller's pick, which stands in for the step's own description."""
    _progress: _Progress = field(default_factory=_Progress, init=False)

    def __post_init__(self) -> None:
        self._progress.url = self.workspace.url

    @property
    def workspace(self) -> Workspace:
        return self.run.workspace

    @property
    def spec(self) -> ActionSpec:
        return spec_of(self.filled)

    @property
    def pinned(self) -> frozenset[str]:
        return pinned_fields(self.template)

    @property
    def has_target(self) -> bool:
        return self.filled.has_target or self.chosen_ref is not None

    @property
    def command(self) -> Command | None:
        return self._progress.command

    @property
    def value(self) -> str | None:
        """With its address or its paths resolved, once they are."""
        return (self.command and self.command.as_value()) or self.filled.action_value

    @property
    def bound(self) -> Bound | None:
        return self._progress.bound

    @property
    def drop(self) -> Bound | None:
        return self._progress.drop

    @property
    def url(self) -> str:
        """Where it was done."""
        return self._progress.url

    @property
    def secret(self) -> bool:
        return self._progress.secret

    @property
    def began(self) -> bool:
        """Whether it has been let at the page, so that what follows there is its doing."""
        return self._progress.aftermath is not None

    @property
    def aftermath(self) -> Aftermath:
        return self._progress.aftermath or Aftermath()

    @property
    def sent(self) -> bool:
        return any(each.sent for each in self._progress.inputs)

    @property
    def ended(self) -> bool:
        return self._progress.ended

    async def authorize(self, bound: Bound | None = None) -> Input:
        """Ask the gate and the policy, before each attempt that would touch the page."""
        await self.run.authorize(self, bound)
        self._progress.inputs.append(Input(self.workspace, bound.tab if bound else None))
        return self._progress.inputs[-1]

    def take_over(self, earlier: StepContext) -> None:
        """Own the input of this same step, which had to be authorised ahead of its turn."""
        self._progress.inputs += earlier._progress.inputs

    def beside(
        self, action: BrowserLessonStep, *, quietly: bool = False, template: BrowserLessonStep | None = None
    ) -> StepContext:
        """A side step. What follows one that is made `quietly` stays the doing of the step before."""
        # A handler makes its step start over, which would lose the pages that have been turned.
        run = replace(self.run, interrupt=None) if self.sent else self.run
        side = StepContext(run, self.path, template or action, action, self.deadline.renewed())
        side._progress.aftermath = self.workspace.activity.aftermath if quietly else None
        return side

    def end_beside(self, side: StepContext) -> None:
        """Answer for what a side step sent, and for what followed."""
        side.end()
        self.take_over(side)
        self._progress.aftermath = side._progress.aftermath or self._progress.aftermath

    @property
    def entered(self) -> Sequence[EnteredField]:
        """The fields that must still hold their values for it to press."""
        return self._progress.entered

    def check_first(self, fields: Sequence[EnteredField]) -> None:
        self._progress.entered = fields

    def set_command(self, command: Command) -> None:
        self._progress.command = command

    def bind(self, bound: Bound | None) -> None:
        self._progress.bound = bound

    def bind_drop(self, bound: Bound) -> None:
        self._progress.drop = bound

    def hide_value(self, *, everywhere: bool = True) -> None:
        """The step's value is a secret. To mask it `everywhere` is for a value that is nothing but the secret."""
        self._progress.secret = True
        if everywhere:
            self.run.masker.add(self.value or "")

    def note_place(self) -> None:
        self._progress.url = self.workspace.url

    def begin(self) -> None:
        self._progress.aftermath = self.workspace.activity.begin_step(typed=self.spec.types)

    def end(self) -> None:
        self._progress.ended = True
