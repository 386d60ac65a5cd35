"""What the server remembers for a client between calls. Each part has one writer: its methods, or one tool."""

from __future__ import annotations

import secrets
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from iris.errors import UsageError
from iris.text import quoted

if TYPE_CHECKING:
    from iris.batch.plan import BatchPlan, LessonMatch
    from iris.lessons.browser_schema import BrowserLessonStep
    from iris.mapper.page_map import PageMap
    from iris.recorder import History, Recording

_KEPT_PLANS = 20


class View:
    """What the model has been told of the page."""

    def __init__(self) -> None:
        self.mapped: PageMap | None = None
        """The latest map that a reply was made from."""
        self.shown: PageMap | None = None
        """The map whose refs the model knows, which changes are told against."""
        self._mentioned: list[str] = []
        self.acted_ms = 0.0
        """When the latest action began. What the console says from then on is news."""

    def note_time(self, now_ms: float) -> None:
        self.acted_ms = now_ms

    def last_map(self) -> PageMap:
        if self.mapped is None:
            raise UsageError("There is no map yet. Call iris_map first.", reason="no_map")
        return self.mapped

    def saw(self, page_map: PageMap) -> PageMap:
        self.mapped = page_map
        return page_map

    def showed(self, page_map: PageMap | None) -> None:
        self.shown = page_map

    def mention(self, lessons: list[str]) -> bool:
        """Whether these lessons are news."""
        before, self._mentioned = self._mentioned, lessons
        return bool(lessons) and lessons != before


class Plans:
    """A plan stays on the server: a model only ever holds its id."""

    def __init__(self) -> None:
        self.match: LessonMatch | None = None
        self._kept: dict[str, BatchPlan] = {}
        self.lesson_name: str | None = None
        """Of the run that a resumption would go on with."""
        self.keeps_heals = False

    def began(self, lesson_name: str | None, keeps_heals: bool) -> None:
        self.lesson_name, self.keeps_heals = lesson_name, keeps_heals

    def matched(self, match: LessonMatch) -> LessonMatch:
        self.match = match
        return match

    def last_match(self) -> LessonMatch:
        if self.match is None:
            raise UsageError("Give the `lesson` to compile.", reason="bad_argument")
        return self.match

    def keep(self, plan: BatchPlan) -> str:
        plan_id = f"plan-{secrets.token_hex(4)}"
        self._kept = dict([*list(self._kept.items())[1 - _KEPT_PLANS :], (plan_id, plan)])
        return plan_id

    def get(self, plan_id: str) -> BatchPlan:
        if plan_id not in self._kept:
            message = f"There is no plan {quoted(plan_id, 40)}. Get an id from iris_compile, or pass `lesson`."
            raise UsageError(message, reason="bad_plan")
        return self._kept[plan_id]


@dataclass
class Draft:
    """What `iris_record` would make a lesson of. It goes with the browser."""

    history: History
    recording: tuple[str, str, Recording] | None = None
    """With its lesson's name and description."""
    scripted: bool = False
    """Whether a script has acted since the last save. A lesson has no step for one."""
    unsaved: int = 0
    """How many steps were done since the last save. The history also has those before, for a save of the `last` few."""
    saved_as: str | None = None
    saved: int = 0
    """How many steps went into that lesson."""

    async def before_step(self, step: object) -> None:
        pass

    async def after_step(self, step: object, output: Any) -> None:
        self.unsaved += 1

    def note_script(self) -> None:
        self.scripted = True

    def note_saved(self, name: str | None, steps: int = 0) -> None:
        self.scripted, self.unsaved, self.saved_as, self.saved = False, 0, name, steps

    def clear(self) -> None:
        self.note_saved(None)
        self.history.clear()


@dataclass
class Handover:
    """Without a browser: the steps that the client was last told to perform, and the map they were chosen on."""

    steps: list[BrowserLessonStep] = field(default_factory=list)
    page_map: PageMap | None = None
    next_ref: int = 1
