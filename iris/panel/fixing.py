"""The panel of `iris fix`: where the run stopped, the ways on, and in the end what has changed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from iris.batch.results import StepResult, doubt
from iris.errors import UsageError
from iris.lessons.parameters import masked
from iris.lessons.tree import walk
from iris.lessons.wording import describe_step
from iris.markup import Content, Html, el
from iris.panel.picker import Picked
from iris.panel.repair import WAYS, Repair
from iris.panel.window import Message, Panel, button, numbered, step_words
from iris.runtime.options import Options
from iris.sync_api import Browser
from iris.text import clipped, quoted

_POLL_MS = 100
_MARKS = {"done": "✓", "skipped": "–", "failed": "!", "unknown": "?"}
_CHANGES = {"+": "came", "-": "went", "~": "changed"}


class FixPanel(Panel):
    def __init__(self, browser: Browser, repair: Repair) -> None:
        super().__init__(browser, repair.original.name)
        self._repair, self._picker = repair, repair.picker
        self._steps = list(walk(masked(repair.original).model_copy(update={"proof": []})))
        self._statuses: dict[str, str] = {}
        self._running = True
        self._count: int | None = None
        self._changes: list[str] | None = None
        self.saved = False
        self._handlers |= {
            "candidate": lambda m: self._go_on(lambda: repair.choose(repair.candidates[int(m.of)])),
            "way": lambda m: self._go_on(lambda: repair.take(m.of)),
            "pick": lambda _: self._start_picking("control"),
            "cancel": self._cancel,
            "hand": lambda _: None if repair.by_hand else repair.begin_by_hand(),
            "count": lambda m: setattr(self, "_count", int(m.value)),
            "done": lambda _: self._go_on(lambda: repair.end_by_hand(self._count)),
            "save": lambda _: self._save(),
            "close": lambda _: setattr(self, "finished", True),
        }
        # Without a listener, Playwright would dismiss each dialog before the person saw it.
        browser.page.context.on("dialog", lambda _: None)

    def start(self, options: Options) -> None:
        def on_step(step: StepResult) -> None:
            self._statuses[step.path] = step.status
            self.show()
            if options.on_step:
                options.on_step(step)

        asked = replace(options, on_step=on_step, cancelled=lambda: self.window.closed)
        self._go_on(lambda: self._repair.start(asked))
        self.show()

    def attend(self) -> bool:
        by_hand = self._repair.by_hand
        self._do(by_hand.recording.attend(_POLL_MS) if by_hand else self._session.port.pause(_POLL_MS))
        return super().attend() and bool(self._session.workspace.pages)

    def _go_on(self, work: Callable[[], None]) -> None:
        repair, self._running = self._repair, True
        self._stop_picking()
        self.show()
        try:
            work()
        except UsageError:
            repair.mark()
            raise
        finally:
            self._running = False
            self.window.messages.clear()  # A second press was meant for the failure that is over.
        self._statuses, self._count = {step.path: step.status for step in repair.result.steps}, None
        if repair.error is None:
            self._changes = repair.changes()
            if self._changes and repair.result.confirmed:
                self._save()
        self.window.bring_to_front()

    def _save(self) -> None:
        if not self.saved:
            self._repair.save()
            self.saved = True

    def _cancel(self, _: Message) -> None:
        self._stop_picking()
        self._repair.mark()

    def _take(self, picked: Picked) -> None:
        self._go_on(lambda: self._repair.choose(picked))

    def _view(self) -> dict[str, Content]:
        task: Content = None
        if self._running:
            status = "Running", "busy"
        elif self._changes is not None:
            task, status = self._outcome(self._changes), ("Saved", "good") if self.saved else ("Finished", "busy")
        elif self._repair.by_hand:
            task, status = self._by_hand(), ("Recording", "live")
        elif self._picking:
            task, status = (
                self._picking_view("Pick the element", "Click what this step should use."),
                ("Stopped", "warn"),
            )
        else:
            task, status = self._failure(), ("Stopped", "warn")
        rows = (
            el(f"li.{(state := self._statuses.get(path, 'not_run'))}", el("b.number", path), step_words(step),
               el("b.mark", _MARKS[state], role="img", aria_label=state) if state in _MARKS else None)
            for path, step in self._steps
        )  # fmt: skip
        close = button("Close" if self.saved or self._changes == [] else "Close without saving", "close")
        steps = None if self._changes else (el("h2", "Steps"), el("ol.list", rows))
        return {"head": self._head(*status), "task": task, "steps": steps, "foot": el("div.row", close)}

    def _failure(self) -> Html:
        repair = self._repair
        if not (failed := repair.failed):
            return el("section.card", el("h2", "The run cannot go on"), el("p", repair.error and repair.error.detail))
        ways = [button("Pick it on the page", "pick")] * repair.may_choose
        ways += [button("Do this part by hand", "hand")] * bool(repair.rest)
        ways += (button(WAYS[way], "way", way) for way in repair.ways())
        return el(
            "section.card",
            el("h2", f"Step {failed.path} needs you" if failed.step else "The start page did not open",
               tabindex="-1", data_first=True),
            el("p.words", el("b", failed.action_type.value.replace("_", " ")), " ", failed.wanted),
            el("p.quiet", failed.message[:1].upper(), failed.message[1:].rstrip("."), "."),
            el("p.note", "It reached the page, so look at the site first.") if repair.may_have_written else None,
            el("h3", "Use one of these") if repair.candidates else None,
            numbered([element.describe() for element in repair.candidates], "candidate"),
            el("div.ways", ways),
        )  # fmt: skip

    def _by_hand(self) -> Html:
        repair = self._repair
        part, least, likely = repair.by_hand_so_far()
        count, shown = max(least, likely if self._count is None else self._count), dict(self._steps)
        places = [clipped(f"{path}. {describe_step(shown[path])}", 48) for path, _ in repair.rest] + ["The end"]
        options = (
            el("option", text, value=str(at), selected=at == count) for at, text in enumerate(places) if at >= least
        )
        values = ", ".join(f"{name} {quoted(value, 40)}" for name, value in repair.shown_values.items())
        return el(
            "section.card",
            el("h2", "Do this part in the page", tabindex="-1", id="by-hand", data_first=True),
            el("p.quiet", f"This run's values: {values}.") if values else None,
            el("ol.list", (el("li", el("b.number", "+"), step_words(step)) for step in part.steps))
            if part.steps
            else el("p.empty", "Each step appears here."),
            (el("p.note", f"Not recorded: {gap.description}.") for gap in part.gaps),
            el("label", "Then go on from", **{"for": "count"}),
            el("select", options, id="count", data_do="count"),
            el("div.row", button("Go on", "done", kind="primary")),
        )

    def _outcome(self, changes: list[str]) -> Html:
        result = self._repair.result
        title = "The lesson is repaired" if self.saved else "Not confirmed" if changes else "The lesson is unchanged"
        if self.saved:
            words = f"{'The run is confirmed. ' * result.confirmed}Saved to {self._repair.file.name}."
        else:
            words = "Every step ran." if result.confirmed else doubt(result.unconfirmed, {}).partition(". ")[0] + "."
        lines = (el(f"li.{_CHANGES[line[0]]}", line) for line in changes)
        anyway = el("div.row", button("I checked the site: save", "save")) if changes and not self.saved else None
        heading = el("h2", title, tabindex="-1", data_first=True)
        return el("section.card", heading, el("p", words), el("ul.changes", lines) if changes else None, anyway)
