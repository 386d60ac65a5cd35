"""The panel of `iris record`: the lesson as it grows, and what a person can do to it meanwhile."""

from __future__ import annotations

import contextlib
import time

from iris.capture.entries import OwnStep
from iris.errors import IrisError, UsageError
from iris.inference.proofs import BEGINS_PROOF
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep, DropTarget, Gap
from iris.lessons.editing import may_become_a_pick
from iris.lessons.logins import login_length
from iris.lessons.parameters import fill_url, literal, secret_variable
from iris.lessons.steps import navigation_to
from iris.lessons.wording import describe_target
from iris.markup import Content, Html, el
from iris.panel import readings
from iris.panel.draft import Draft, Setting, picked_by
from iris.panel.picker import Picked
from iris.panel.readings import Reading
from iris.panel.window import Message, Panel, button, step_words
from iris.recorder import Recording
from iris.sync_api import Browser
from iris.text import counted, quoted

# The button, the heading, and what to point at.
_READINGS = {
    "check": ("Check", "Check the page", "Click what must be there when this point is reached."),
    "value": ("Value", "Read a value", "Click the text or field to read."),
    "table": ("Table", "Read a table", "Click anywhere in the table."),
    "list": ("List", "Read a list", "Click one item as an example."),
    "next": ("", "Go through the pages", "Click the control that shows the next page."),
}
_KINDS = {"parameter": "Parameter", "secret": "Secret", "fixed": "Fixed value"}
# Making the lesson of a long recording takes time, which the page must not have to wait for.
_IDLE_FACTOR = 5


class RecordingPanel(Panel):
    def __init__(self, browser: Browser, recording: Recording) -> None:
        super().__init__(browser, recording.name)
        self._recording, self._workspace = recording, self._session.workspace
        self._draft = draft = Draft(recording, self._workspace, self._session.masker)
        self._reading: Reading | None = None
        self._due = 0.0
        self.splits_login = True
        """Whether a login at the start is to be a lesson of its own."""
        self._handlers |= {
            "undo": self._undo,
            "pause": lambda _: self._do(draft.resume() if draft.paused else draft.pause()),
            "optional": lambda m: draft.set_optional(int(m.of), m.value == "true"),
            "picks": lambda m: draft.set_pick(int(m.of), m.value == "true"),
            "accept": lambda m: draft.accept_gap(m.of, m.value == "true"),
            "take_up": lambda m: draft.take_up(m.of),
            "rename": self._rename,
            "kind": lambda m: draft.set_kind(m.of, m.value),
            "login": lambda m: setattr(self, "splits_login", m.value == "true"),
            "proof": self._begin_proof,
            "pick": self._pick,
            "guess": self._guess_again,
            "add": self._add,
            "cancel": lambda _: self._cancel(),
            "save": lambda _: setattr(self, "finished", True),
        }
        self.show()

    def attend(self) -> bool:
        started = time.monotonic()
        if started < self._due and not (self.window.messages or self._picking):
            return not self.window.closed
        going = super().attend()
        self._due = time.monotonic() + min((time.monotonic() - started) * _IDLE_FACTOR, 1)
        return going

    def finish(self) -> BrowserLesson:
        """End the recording, and give its lesson as amended."""
        with contextlib.suppress(IrisError):  # The browser may have gone.
            self._stop_picking()
        self.window.close()
        return self._do(self._draft.finish())

    def _undo(self, _: Message) -> None:
        self._do(self._draft.undo())
        self._notice = "The step is gone, and the page is as it was. To put the page back unrecorded, pause."

    def _begin_proof(self, _: Message) -> None:
        """From the start page, since a later run knows nothing of the page on which this one ended."""
        lesson, login = self._draft.recorded, self._recording.login
        if self._recording.proof or self._draft.paused:
            return
        values = {name: parameter.default for name, parameter in lesson.parameters.items() if parameter.default}
        url = fill_url(login.then_at if login else lesson.start_url or "", values)
        self._do(self._session.act([navigation_to(literal(url)).model_copy(update={"id": BEGINS_PROOF})]))

    def _rename(self, message: Message) -> None:
        self._shown.pop("parameters", None)  # A refused name must not stay in its field.
        self._draft.rename(message.of, message.value.strip())

    def _pick(self, message: Message) -> None:
        if message.of != "next":
            self._reading = None
        elif self._reading:
            self._reading.take(message.form)
        self._start_picking(message.of)

    def _cancel(self) -> None:
        if self._picking != "next":
            self._reading = None
        self._stop_picking()
        self._do(self._picker.unmark())

    def _take(self, picked: Picked) -> None:
        if self._picking == "next" and self._reading:
            self._reading.next = self._do(readings.control_for(self._workspace, self._picker, picked))
        else:
            recorded = self._draft.recorded
            values = [parameter.default for parameter in recorded.parameters.values() if parameter.default]
            reading = readings.reading_of(self._workspace, self._picker, picked, self._picking, values, self._taken())
            self._reading = self._do(reading)
        self._stop_picking()

    def _taken(self) -> set[str]:
        recorded = self._draft.recorded
        outputs = (step.output for step in recorded.steps if step.output)
        return {*recorded.parameters, *outputs, *(setting.name for setting in self._draft.settings.values())}

    def _guess_again(self, message: Message) -> None:
        if reading := self._reading:
            self._reading = self._do(readings.list_of(reading.picked, message.form["name"], reading.level + 1))

    def _add(self, message: Message) -> None:
        """The step is recorded by being done, so one that cannot be done is never kept."""
        if not (reading := self._reading):
            return
        reading.take(message.form)
        if reading.kind != "check" and reading.name in self._taken():
            raise UsageError(f"The lesson uses {quoted(reading.name)} already.", reason="bad_argument")
        self._do(self._picker.unmark())
        output = self._do(self._session.act([reading.step()])).steps[0].output
        if reading.next:
            done = next(entry for entry in reversed(self._recording.capture.entries) if isinstance(entry, OwnStep))
            done.step.next = DropTarget(**reading.next)
        read = f"{counted(len(output), 'row')} on this page" if isinstance(output, list) else quoted(str(output))
        self._notice, self._reading = "The check holds." if reading.kind == "check" else f"Read {read}.", None

    def _view(self) -> dict[str, Content]:
        recorded, paused = self._draft.recorded, self._draft.paused
        lesson = self._draft.amended(recorded)
        task = self._picking_view(*_READINGS[self._picking][1:]) if self._picking else self._reading_view()
        tools = (
            button(label, "pick", kind, title=title, aria_disabled=paused and "true")
            for kind, (label, title, _) in _READINGS.items()
            if label
        )
        controls = (
            button("Undo", "undo", aria_disabled=not (lesson.steps or lesson.gaps) and "true"),
            button("Resume" if paused else "Pause", "pause", aria_disabled=bool(task) and "true"),
            button("Save lesson", "save", kind="primary"),
        )
        return {
            "head": self._head(*(("Paused", "warn") if paused else ("Recording", "live"))),
            "task": task,
            "steps": [_steps(lesson), self._login_view()],
            "proof": self._proof_view(lesson),
            "parameters": self._parameters(self._draft.with_picks(recorded), lesson),
            "foot": [
                el("p.note", proof.lacks) if (proof := self._recording.proof) and proof.lacks and not task else None,
                el("div.row.tools", el("span", "Add", id="tools"), tools, role="group", aria_labelledby="tools"),
                el("div.row", controls),
            ],
        }

    def _login_view(self) -> Content:
        if not (login := self._recording.login):
            return None
        words = f"Steps 1 to {login.steps} log in. Keep them as a lesson of their own, which runs once before the job."
        return _box(words, words, "login", "", 0, self.splits_login)

    def _proof_view(self, lesson: BrowserLesson) -> Content:
        if shown := self._recording.proof:
            rows = (
                el("li", el("b.number", at), step_words(step)) for at, step in enumerate(lesson.proof or shown.steps, 1)
            )
            ready = el("p.quiet", "When a run cannot tell whether it saved, Iris will look here.")
            return el("h2", "Proof"), el("ol.list", rows), None if shown.lacks else ready
        login = self._recording.login
        job = lesson.steps[login.steps if login else login_length(lesson) :]
        if lesson.start_url and any(step.needs_a_write for step in job):
            return button(
                "Show where you would check that it worked", "proof", aria_disabled=self._draft.paused and "true"
            )
        return None

    def _parameters(self, recorded: BrowserLesson, lesson: BrowserLesson) -> Content:
        rows = []
        for at, (name, parameter) in enumerate(recorded.parameters.items()):
            setting = self._draft.settings.get(name, Setting(name))
            kind = "secret" if parameter.secret else setting.kind
            own = {"data_of": name, "autocomplete": "off", "spellcheck": "false", "disabled": kind == "fixed"}
            field = el("input", type="text", id=f"name{at}", value=setting.name, data_do="rename", **own,
                       aria_label=f"Name of {name}")  # fmt: skip
            options = (el("option", label, value=key, selected=key == kind) for key, label in _KINDS.items())
            choice = el("select", options, id=f"kind{at}", data_do="kind", data_of=name, aria_label=f"Kind of {name}",
                        disabled=parameter.secret)  # fmt: skip
            if kind == "secret":
                note = f"Not saved. A run reads {secret_variable(setting.name, lesson)}, or the keychain."
            else:
                value = f"the same as {parameter.same_as}" if parameter.same_as else quoted(parameter.default or "")
                note = (
                    f"{'Always' if kind == 'fixed' else 'Recorded as' if parameter.recorded else 'By default'} {value}"
                )
            rows.append(el("li", el("div.row", field, choice), el("small", note)))
        return [el("h2", "Parameters"), el("ul.list.parameters", rows)] if rows else None

    def _reading_view(self) -> Html:
        if not (reading := self._reading):
            return Html()
        mask, body = self._session.masker.text, list[Content]()
        if reading.kind != "check":
            body += _field("Name of the result", "name", reading.name)
        elif reading.condition in ("contains", "equals"):
            body += _field("It must say" if reading.target else "The page must say", "text", reading.text)
        else:
            body.append(el("p", f"It must be {reading.condition}."))
        if reading.kind == "value":
            body.append(el("p.quiet", f"It now reads {quoted(mask(reading.text))}."))
        if reading.by_position:
            body.append(el("p.note", "Only its place on the page sets it apart, so a redesign may move it."))
        if reading.fields:
            body.append(el("p", f"{counted(reading.count, 'item')} on this page. Empty a name to leave its field out."))
            names = (
                el("input", type="text", name=f"field{at}", id=f"field{at}", value=each["label"],
                   aria_label=f"Name of field {at + 1}")
                for at, each in enumerate(reading.fields)
            )  # fmt: skip
            samples = (el("span", mask(each["sample"])) for each in reading.fields)
            body.append(el("div.fields", zip(names, samples, strict=True)))
        if reading.next:
            body.append(el("p", f"Then {describe_target(DropTarget(**reading.next))}, to the last page."))
        more = [button("Pick “Next”", "pick", "next")] * (reading.kind in ("table", "list"))
        more += [button("Other items", "guess")] * (reading.guesses > 1)
        last = el("div.row", button("Cancel", "cancel"), button("Add step", "add", kind="primary", data_first=True))
        return el("form.card", el("h2", _READINGS[reading.kind][1]), body, el("div.row", more) if more else None, last)


def _field(label: str, name: str, value: str) -> list[Content]:
    field = el("input", type="text", name=name, id=name, value=value, data_first=True, autocomplete="off")
    return [el("label", label, **{"for": name}), field]


def _box(label: str, name: str, do: str, of: object, at: int, checked: bool) -> Html:
    box = el("input", type="checkbox", id=f"{do}{at}", data_do=do, data_of=str(of), checked=checked, aria_label=name)
    return el("label.box", box, label)


def _boxes(at: int, step: BrowserLessonStep, optional: Html) -> Html:
    """The button that writes is a command, and no pick."""
    writes = step.element_role == "button" and step.expect and step.expect.writes
    offered = picked_by(step) or (may_become_a_pick(step) and not writes)
    picks = _box("Parameter", f"Parameter: step {at + 1}", "picks", at, at, bool(picked_by(step)))
    return el("div.boxes", optional, picks if offered else None)


def _gap(at: int, gap: Gap) -> Html:
    lead, advice = ("A question: ", gap.question) if gap.question else ("Not recorded: ", "Undo it, or accept it.")
    yes = button("Yes", "take_up", str(gap), aria_label=f"Yes to question {at + 1}") if gap.offer else None
    words = el("div.words", el("b", lead), gap.description or gap.kind, el("small", advice), yes)
    return el(
        "li.gap", el("b.number", "!"), words, _box("Accept", f"Accept gap {at + 1}", "accept", gap, at, gap.accepted)
    )


def _steps(lesson: BrowserLesson) -> Content:
    rows: list[Content] = []
    for at in range(len(lesson.steps) + 1):
        rows += (_gap(number, gap) for number, gap in enumerate(lesson.gaps) if gap.after_step == at)
        for step in lesson.steps[at : at + 1]:
            box = _box("Optional", f"Optional: step {at + 1}", "optional", at, at, step.optional)
            boxes = _boxes(at, step, box) if step.has_target else None
            rows.append(el("li", el("b.number", at + 1), step_words(step), boxes))
    empty = el("p.empty", "Do the job in the browser window. Each step appears here.")
    return el("h2", "Steps"), el("ol.list", rows) if rows else empty
