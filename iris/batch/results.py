"""Receipts: what each step did, and what a run came to. Secrets are masked before these are made."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import Field

from iris.frozen import Frozen
from iris.lessons.browser_schema import BrowserActionType
from iris.lessons.tree import without_turns
from iris.mapper.elements import MappedElement, Viewport
from iris.matching.choice import Candidate, Strategy

NOT_PROVED = "The proof did not hold"
StepStatus = Literal["done", "failed", "unknown", "not_run", "skipped", "stopped"]


class GateVerdict(Frozen):
    allowed: bool
    rule: int | None = None
    reason: str = ""


class Write(Frozen):
    """A request that may change the server: any method but GET, HEAD and OPTIONS."""

    method: str
    url: str
    status: int | None = None
    blocked: str | None = None
    """Why it was kept from leaving, if it was."""
    body: str | None = None
    """What a blocked request would have sent."""


class Dialog(Frozen):
    type: str
    message: str
    accepted: bool


class Effects(Frozen):
    """What followed a step."""

    navigation: str | None = None
    dialogs: tuple[Dialog, ...] = ()
    tabs: tuple[str, ...] = ()
    downloads: tuple[str, ...] = ()
    writes: tuple[Write, ...] = ()
    blocked: tuple[str, ...] = ()
    """URLs that the policy kept from loading."""


class _OfStep(Frozen):
    step: int
    """The position in the lesson, from 1, of the step or of the one around it. Opening the start page is step 0."""
    path: str = ""
    """Where it is in the tree of steps, such as "3", or "3[5].2" in the fifth turn of a loop."""

    def model_post_init(self, _: object) -> None:
        self.__dict__["path"] = self.path or str(self.step)  # What the first release stored has none.


class Heal(_OfStep):
    before: str
    after: str
    lesson: str = ""
    """The called lesson that has the step, if it is not the run's own."""
    place: str = ""
    """The step's path in that lesson."""


class StepResult(_OfStep):
    action_type: BrowserActionType
    status: StepStatus
    """`failed` did not do its job; `unknown` may have landed, and is never repeated. A step around one of
    those, such as a loop, has `stopped`."""
    wanted: str = ""
    value: str | None = None
    element: MappedElement | None = None
    strategy: Strategy | None = None
    confidence: float | None = None
    evidence: tuple[str, ...] = ()
    heal: Heal | None = None
    verdict: GateVerdict | None = None
    acted: bool = False
    """Whether any of its input may have reached the page."""
    started_at: float = 0.0
    duration_ms: float = 0.0
    url: str = ""
    effects: Effects = Field(default_factory=Effects)
    output: Any = None
    reason: str | None = None
    message: str = ""
    candidates: tuple[Candidate, ...] = ()


class Verification(Frozen):
    ok: bool
    confirmed: bool = False
    checked: int = 0
    problems: tuple[str, ...] = ()


class RunResult(Frozen):
    format_version: int = 1
    lesson: str
    ok: bool
    confirmed: bool = False
    """Whether every write has evidence of success: a witness of its contract, or an `assert` after it."""
    unconfirmed: tuple[str, ...] = ()
    """The paths of the steps that lack it."""
    instead: dict[str, str] = Field(default_factory=dict)
    """By path, what the site said to such a step."""
    contract_unmet: bool = False
    """What followed one of them is not what the recording saw."""
    proof: Literal["held", "did_not_hold", "cannot_tell"] | None = None
    """What the lesson's proof made of a write in doubt. It cannot tell of one that was sent twice, or of half a job."""
    retry_after_s: float | None = None
    """How long the site asked to be left alone."""
    trace_id: str = ""
    steps: tuple[StepResult, ...] = ()
    """One for each step of the lesson, run or not, each followed by those of the steps that ran inside it."""
    start: StepResult | None = None
    """The receipt for opening the lesson's start page."""
    outputs: dict[str, Any] = Field(default_factory=dict)
    defaults: dict[str, str] = Field(default_factory=dict)
    """The parameters that were not given, with the recorded value that each took."""
    url: str = ""
    started_at: float = 0.0
    duration_ms: float = 0.0
    dry_run: bool = False
    verification: Verification | None = None
    reason: str | None = None
    message: str = ""
    report: str | None = None
    """The path of the HTML report, if one was written."""

    @property
    def heals(self) -> list[Heal]:
        return [step.heal for step in self.steps if step.heal]

    @property
    def failed_step(self) -> StepResult | None:
        receipts = (self.start, *self.steps) if self.start else self.steps
        return next((step for step in receipts if step.status in ("failed", "unknown")), None)

    @property
    def writes(self) -> list[Write]:
        return [write for step in self.steps for write in step.effects.writes]


def distinct_heals(steps: Sequence[StepResult]) -> list[Heal]:
    """A step that healed in many turns of a loop counts once, under its path without the turn."""
    heals = {without_turns(step.path): step.heal for step in steps if step.heal}
    return [heal.model_copy(update={"path": path}) for path, heal in heals.items()]


def skipped(steps: Sequence[StepResult]) -> str:
    """To follow a count of the steps done."""
    count = sum(step.status == "skipped" for step in steps)
    return f" ({count} skipped)" if count else ""


def reached(steps: Sequence[StepResult]) -> str:
    """How far a run got: the last step done, and how many the lesson has at its top."""
    last = next((step.path for step in reversed(steps) if step.status == "done"), "0")
    return f"step {last} of {max((step.step for step in steps), default=0)}"


def would_send(result: RunResult) -> str:
    """What a dry run came to."""
    held = [(step.path, write) for step in result.steps for write in step.effects.writes if write.blocked]
    lines = [f"reached {reached(result.steps)}." + ("" if held else " Nothing was held back.")]
    lines += (f"Step {path} would send {w.method} {w.url}" + (f"\n  {w.body}" if w.body else "") for path, w in held)
    return "\n".join(lines)


def doubt(unconfirmed: Sequence[str], instead: Mapping[str, str]) -> str:
    """What every front end says of a run that is `ok` and not confirmed. It never advises another run."""
    steps = ", ".join(unconfirmed[:5]) + (" and more" if len(unconfirmed) > 5 else "")
    said = "".join(f"{text[0].upper()}{text[1:].rstrip('.')}. " for text in list(filter(None, instead.values()))[:2])
    return (
        f"Not confirmed: nothing shows that step {steps} had its effect. {said}"
        "It may have been stored, so look on the site first. An `assert` or a proof would settle later runs."
    )


class Scene(Frozen):
    """The page at the moment a run failed, kept with its trace for the report."""

    format_version: int = 1
    url: str
    viewport: Viewport
    screenshot: str = ""
    """A PNG in base64, with secrets covered."""
    elements: tuple[MappedElement, ...] = ()
