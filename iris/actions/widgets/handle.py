"""A driver's hold on one widget: look at it, wait for it, and press or type in its parts.

Every part is authorised and guarded like a step's own target, so the policy's element rules cover it.
"""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Any

from iris.actions import pointer
from iris.actions.context import Bound, StepContext, expect
from iris.actions.guarding import guarded
from iris.actions.input import Input
from iris.actions.text_entry import send_keys
from iris.actions.widgets.parts import Part, part_of
from iris.errors import NotYet, OutcomeUnknown
from iris.lessons.steps import Click
from iris.page.clock import Deadline
from iris.page.keys import events_for

View = dict[str, Any]
"""What `js/src/widgets/calls.js` says of the widget. Its parts are numbers."""

_FEWEST_LOOKS = 3
# A part that slides in is aimed at again, without asking the driver.
_PASSING = ("moving", "covered", "hidden", "intercepted")
_AIMING_MS = 1_000


@dataclass
class Widget:
    step: StepContext
    bound: Bound
    pattern: str
    field: int
    typable: bool
    placeholder: str
    heard: bool
    """Whether any script listens to it."""
    keyed: bool
    """Whether one listens to its own keys."""
    escaped: bool = False
    """Whether it was closed with Escape."""
    _latest: tuple[str, View] | None = None
    """The view that `until` last gave, unless the widget has been touched since."""
    _was_open: bool = False

    @classmethod
    async def take(cls, step: StepContext, bound: Bound) -> Widget:
        return cls(step, bound.touched, **await bound.call("widgetBegin"))

    async def inner(self, part: int) -> Widget:
        """Go on with a part as the widget, such as the editor that a cell has opened."""
        self._latest = None
        return Widget(self.step, self.bound, **await self.call("widgetTake", id=part))

    @property
    def timeout_ms(self) -> float:
        return self.step.deadline.timeout_ms

    @property
    def left(self) -> bool:
        """Whether the page has gone on to another, as it may on a choice."""
        return bool(self.bound.tab.loading.leaving) or not self.bound.tab.holds(self.bound.frame.document)

    @property
    def _may_skip(self) -> bool:
        """Whether to cut an animation short. The next step may wait for a pop-up to close as late as when recorded."""
        recorded = self.step.filled.expect and self.step.filled.expect.refresh
        return self.step.sent and not (self._was_open and recorded and recorded.after_ms)

    def deadline(self, most_ms: float | None = None) -> Deadline:
        """Each thing that a driver waits for has the step's whole time, or less."""
        return Deadline(self.step.workspace.clock, min(most_ms or self.timeout_ms, self.timeout_ms))

    async def call(self, name: str, **request: Any) -> Any:
        return await self.bound.tab.call(self.bound.frame.document, name, request)

    async def change(self, name: str, **request: Any) -> Any:
        """A call that scrolls, or moves the focus."""
        self._latest = None
        return await (await self.step.authorize(self.bound)).perform(self.call(name, **request))

    async def look(self, view: str, *, wait: bool = False) -> View:
        self.step.run.check_cancelled()
        self._latest = None
        return expect(await self.call("widgetLook", view=view, wait=wait))

    async def until(self, view: str, test: Callable[[View], object], most_ms: float | None = None) -> View:
        """The first view at rest that passes the test, or else the last one."""
        if self._latest and self._latest[0] == view and test(self._latest[1]):
            return self._latest[1]
        deadline, looks = self.deadline(most_ms), 0
        while True:
            seen, looks = await self.look(view, wait=True), looks + 1
            if seen.get("moving") and deadline.spent_ms < self.timeout_ms:
                if seen["skippable"] and self._may_skip:
                    await self.change("widgetSkip")
                continue
            self._was_open = bool(seen.get("open"))
            if test(seen) or (deadline.left_ms <= 0 and looks >= _FEWEST_LOOKS):
                self._latest = view, seen
                return seen

    async def part(self, part: int, *, item: bool = False) -> Part:
        self._latest = None  # A part is asked for in order to touch it.
        return await part_of(self.bound.survey, self.bound.frame, part, item=item)

    async def press(self, part: int, *, says: str | None = None, times: int = 1) -> None:
        """Click a part, but only while its text has what it `says`. NotYet means that it was not pressed."""
        deadline = self.deadline(_AIMING_MS)
        while True:
            bound = await self.part(part, item=says is not None)
            if says and bound.element.text and says.casefold() not in bound.element.text.casefold():
                raise NotYet("changed", "its list changed under the pointer")
            await self.step.authorize(bound)
            try:
                await pointer.click_on(self.step, bound, Click(times=times))
            except NotYet as miss:
                if miss.reason not in _PASSING or deadline.left_ms <= 0:
                    raise
                await self.call("nextFrame")
                continue
            except OutcomeUnknown as error:
                # Widgets often act on the press and are gone by the release. Reading back settles it.
                if error.reason != "interrupted":
                    raise
            return

    @contextlib.asynccontextmanager
    async def keyboard(self, part: int, *, length: int = 1, select: bool = False) -> AsyncIterator[tuple[Input, bool]]:
        """Input for the part, which has the focus, and whether it is empty."""
        bound = await self.part(part)
        await self.step.authorize(bound)
        async with guarded(self.step, bound, "text", "widgetFocus", length=length, select=select) as guard:
            yield guard.input, guard.ready["empty"]
            report = await guard.finish("disarm")
        if stopped := (report or {}).get("stopped") or guard.stopped_elsewhere:
            raise NotYet("focus_lost", f"typing was stopped, because {stopped}")

    async def keys(self, part: int, *chords: str) -> None:
        async with self.keyboard(part, length=len(chords)) as (given, _):
            for chord in chords:
                await given.press(chord)

    async def confirm(self, part: int) -> None:
        """Enter without its character: the widget hears it, and the browser submits no form."""
        async with self.keyboard(part) as (given, _):
            down, up = events_for("Enter")
            await given.key_event({**down, "type": "rawKeyDown", "text": "", "unmodifiedText": ""})
            await given.key_event(up)

    async def write(self, part: int, text: str, *, by_keys: bool = False) -> None:
        """Replace a field's text."""
        async with self.keyboard(part, length=len(text), select=True) as (given, empty):
            if not text and not empty:  # In an empty field, Backspace would remove a chip.
                await given.press("Backspace")
            if text[:-1] and not by_keys:
                await given.insert(text[:-1])
            await send_keys(given, text if by_keys else text[-1:])

    async def close(self, view: str, *, escape: bool = True) -> View:
        """Put away what is still open. Escape goes only to an open pop-up, or it would close the dialog around."""
        self._latest = None  # One more frame, in which the widget may take the value back.
        seen = await self.until(view, lambda now: not now["open"] or now["expanded"], 150)
        if seen["open"] and self.pattern != "list":
            if escape:
                self.escaped = True
                with contextlib.suppress(NotYet):
                    await self.keys(seen["field"] if seen["focus"] is None else seen["focus"], "Escape")
                seen = await self.until(view, lambda now: not now["open"], 400)
            if seen["open"]:
                await self.change("widgetBlur")
                seen = await self.until(view, lambda now: not now["open"], 300)
        return seen
