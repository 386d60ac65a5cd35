"""A lesson's handlers: steps that run when something comes between, such as a banner or a lapsed login."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from iris.actions.context import StepContext
from iris.actions.flow import holds_now
from iris.errors import IrisError, NotYet, Refusal
from iris.lessons.browser_schema import BrowserLessonStep, Handler, When
from iris.lessons.calls import called_by
from iris.lessons.parameters import literal
from iris.lessons.steps import navigation_to
from iris.lessons.tree import in_order
from iris.page.tab import Document
from iris.page.workspace import Workspace
from iris.runtime.cursor import Cursor, Position
from iris.runtime.scope import Scope

_BLOCKED = ("covered", "inert")


class HandlerDue(Exception):
    """Not a failure: the step has sent nothing, and goes on once the handler has run."""

    def __init__(self, label: str, handler: Handler, scope: Scope) -> None:
        self.label, self.handler, self.scope = label, handler, scope


@dataclass
class _Detour:
    """Where the run was when a handler began."""

    path: str
    document: Document | None
    turned_from: str | None
    """The address that was asked for, if the site sent the browser elsewhere."""
    unsent: bool


def presence_of(step: BrowserLessonStep) -> When:
    selector = None if step.element_name and step.evidence else step.element_selector
    named = {
        "element_role": step.element_role,
        "element_name": step.element_name,
        "element_context": step.element_context,
    }
    return When(**named, element_selector=selector, condition="visible")


class Handlers:
    def __init__(self, workspace: Workspace, cursor: Cursor) -> None:
        self._workspace, self._cursor = workspace, cursor
        self._times: Counter[tuple[str, str]] = Counter()
        self._running: list[Handler] = []
        self._detours: list[_Detour] = []
        self._clear_at: object = None
        self._skipped: list[tuple[Handler, Scope]] = []

    def note_skipped(self, position: Position) -> None:
        """What an optional step was to dismiss may yet come, and then stand in a later step's way."""
        step = position.template.model_copy(update={"optional": False})
        if (
            step.action_value is None
            and not (step.expect and step.expect.writes)
            and not position.scope.holds_secret(step.element_name)
        ):
            handler = Handler(when=presence_of(step), steps=[step], max_times=1)
            self._skipped = [*self._skipped[-2:], (handler, position.scope)]

    def _eligible(self, scope: Scope, blocked: bool) -> Iterator[HandlerDue]:
        """The lesson's own, then its callers', but none that would call a lesson which is running."""
        running = {lesson.name for lesson in (*scope.callers, scope.lesson)}
        owner: Scope | None = scope
        while owner:
            for number, handler in enumerate(owner.lesson.handlers, 1):
                calls = called_by(
                    owner.lesson.model_copy(update={"steps": handler.steps, "handlers": []}), owner.called.__getitem__
                )
                if not running & calls.keys():
                    yield HandlerDue(f"handler{number}", handler, owner)
            owner = owner.parent
        yield from (HandlerDue("optional", *pair) for pair in (self._skipped if blocked else ()))

    async def check(self, position: Position, step: StepContext, miss: NotYet | None = None) -> None:
        """Raises HandlerDue if one's condition holds."""
        blocked = miss is not None and miss.reason in _BLOCKED
        dues = [
            due for due in self._eligible(position.scope, blocked) if not any(due.handler is h for h in self._running)
        ]
        if not dues:
            return
        state = (await self._page_state(), [id(due.handler) for due in dues])
        for due in () if state == self._clear_at and state[0] else dues:
            asked = due.handler.when.as_step()
            filled = When(**due.scope.fill(asked).model_dump(include=set(When.model_fields) - {"action_type"}))
            if due.scope.can_fill(asked) and await holds_now(step, due.handler.when, filled):
                if self._times[position.path, due.label] >= due.handler.max_times:
                    raise Refusal(
                        "too_many_turns",
                        f"{due.label} has run {due.handler.max_times} times, and its condition still holds",
                    )
                raise due
        self._clear_at = state

    async def _page_state(self) -> object:
        with contextlib.suppress(IrisError):
            tab = await self._workspace.arrive()
            return [
                (each.unique_id, await tab.call(each, "structure"), tab.url) for each in list(tab.documents.values())
            ]
        return None

    def _top(self) -> Document | None:
        tab = next((tab for tab in self._workspace.tabs if tab.page is self._workspace.page), None)
        return tab.documents.get(tab.frame_id) if tab else None

    def begin(self, position: Position, due: HandlerDue, *, unsent: bool) -> None:
        """`unsent` is whether the page holds data that the lesson entered, and has yet to send."""
        self._times[position.path, due.label] += 1
        asked = [r for r in self._workspace.activity.aftermath.messages if r.type == "Document"][:1]
        turned_from = next((r.url for r in asked if r.next_hop and not r.writes), None)
        self._running.append(due.handler)
        self._detours.append(_Detour(position.path, self._top(), turned_from, unsent))
        label = f".{due.label}[{self._times[position.path, due.label]}]"
        self._cursor.enter(in_order(due.handler.steps), due.scope, label, then="same", on_end=self._end)

    def _end(self) -> None:
        self._running.pop()

    def come_back(self, position: Position) -> bool:
        """Before a step goes on after a handler. True if the page that it was sent away from is to be opened first."""
        if not self._detours or self._detours[-1].path != position.path:
            return False
        detour = self._detours.pop()
        if detour.document is self._top():
            return False
        if detour.unsent:
            raise Refusal("page_changed", "a handler left the page, and what earlier steps entered there is lost")
        if not detour.turned_from or detour.turned_from == self._workspace.url:
            return False
        self._times[position.path, "return"] += 1
        label = f".return[{self._times[position.path, 'return']}]"
        self._cursor.enter([navigation_to(literal(detour.turned_from))], position.scope, label, then="same")
        return True
