"""Make a lesson of a log. Pure: nothing here touches a page, or changes the log."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from iris.batch.plan import pinned_fields
from iris.capture.entries import Capture
from iris.inference import copies, targets, widgets
from iris.inference.consequences import add_expectations
from iris.inference.dismissals import mark_dismissals
from iris.inference.events import Event
from iris.inference.gaps import gap_of, offer_a_pick, unexplained_text, unseen_keys
from iris.inference.issued import issued_by
from iris.inference.pagers import fold_page_turns
from iris.inference.parameters import Values
from iris.inference.personal import without_numbers
from iris.inference.proofs import ShownProof, first_of_proof, split_proof
from iris.inference.reading import Reading, read
from iris.inference.rehearsal import rehearse
from iris.inference.tidying import tidied
from iris.inference.traffic import Traffic
from iris.lessons.browser_schema import FORMAT_VERSION, BrowserLesson, BrowserLessonStep, Evidence, TextPlace
from iris.lessons.browser_schema import BrowserActionType as Action
from iris.lessons.logins import Login, login_length
from iris.lessons.parameters import literal
from iris.lessons.steps import OpenTab, with_address
from iris.masking import MASK, Masker
from iris.matching import roles
from iris.url_tokens import without_visit_state

_PAGES = ("http", "https", "file")
_LONGEST_PROMPT = 80


@dataclass(frozen=True)
class Inference:
    lesson: BrowserLesson
    events: list[Event]
    """Every one that the capture has."""
    steps: list[tuple[Event, BrowserLessonStep]]
    proof: ShownProof | None = None
    login: Login | None = None


def lesson_from(name: str, capture: Capture, masker: Masker, known: Mapping[str, str] | None = None) -> BrowserLesson:
    return infer(name, capture, masker, known).lesson


def infer(name: str, capture: Capture, masker: Masker, known: Mapping[str, str] | None = None) -> Inference:
    """`known` gives the parameter's name for each value that has one already."""
    reading = read(capture)
    events, start_url, first_tab, start = tidied(reading.events), reading.start_url, reading.first_tab, None
    for event in events:
        event.parameter = event.parameter or (None if event.given else (known or {}).get(event.value or ""))
    if events and events[0].action is Action.NAVIGATE and not _opens_dialog(events):
        start_url, first_tab, start = events[0].value or "", events[0].tab, events.pop(0).aftermath
    values = Values(events, masker, start_url, Traffic(events, [reading.unprompted, *filter(None, [start])]))
    lesson = BrowserLesson(name=name, format_version=FORMAT_VERSION)
    if urlsplit(start_url).scheme in _PAGES:
        lesson.start_url = values.url(without_visit_state(start_url))
        lesson.domain, lesson.url_pattern = urlsplit(start_url).hostname, _pattern(lesson.start_url)
    for event, following in itertools.pairwise(events):
        event.gap = event.gap or "unexplained_text" * unexplained_text(event, following, values)
    done: list[tuple[Event, BrowserLessonStep]] = []
    copied: list[tuple[Event, str]] = []
    for event in _with_tab_changes(events, first_tab, reading):
        step = None if event.lost else widgets.step_for(event, values) or _step(event, values, copied)
        if step and step.action_value is None and event.action is Action.TYPE:
            event, step = replace(event, gap="pasted_changed"), _step(event, values, [])
        if event.aftermath and event.aftermath.downloads and not (event.clicks or event.given):
            event = replace(event, gap=event.gap or "download")
        if step:
            fold_page_turns(done, event, step)
            if step.evidence and event.target:
                _note_habits(step.evidence, event, done[-1][0] if done else None, events)
                if step.evidence.shows_value and not step.follows:
                    step.element_name, step.evidence.text = None, ""
                    step.element_context = literal(step.evidence.context.partition(" | ")[0]) or None
            recorded = {name: each.default or "" for name, each in values.parameters.items()}
            recorded |= {entry.placeholder[2:-2]: entry.text for entry in values.dependencies.entries}
            event.gap = event.gap or rehearse(step, event, recorded)
        if event.gap and (gap := gap_of(event, len(done), masker)) not in lesson.gaps:
            lesson.gaps.append(gap)
            if event.gap == "unknown_record":
                offer_a_pick(gap, event, values)
        if step is None:
            continue
        if step.has_target:
            # Another value's row may come only with the search for it.
            searched = pinned_fields(step) and not (step.follows and step.follows[0].by == "pick")
            seen = event.target if step.evidence and not (searched or step.pager) else None
            step.on_start_page = bool(seen and seen.since <= events[0].serial)
        if not step.output and (issue := issued_by(event, events)):
            event.output, event.issued = issue.text, issue.where
            step.output = values.issue(event, issue.label)
            event.note("issued_by_the_site", f"a later step uses the number, which is the output {step.output}")
        step.order = len(done)
        done.append((event, step))
    lesson.start_data = add_expectations(done, values, reading, start)
    mark_dismissals(done)
    lesson.gaps += unseen_keys(done, masker)
    lesson.steps, lesson.parameters = [step for _, step in done], values.parameters
    lesson, proof, login = without_numbers(lesson, values.personal), None, None
    if (at := first_of_proof(reading.events, done)) is not None:
        lesson, proof = split_proof(lesson, at)
    if 0 < (length := login_length(lesson)) < len(lesson.steps) and urlsplit(done[length][0].url).scheme in _PAGES:
        then_at = literal(masker.text(without_visit_state(done[length][0].url)))
        login = Login(length, then_at, _pattern(then_at)) if MASK not in then_at else None
    return Inference(lesson, reading.events, done, proof, login)


def _note_habits(evidence: Evidence, event: Event, previous: Event | None, events: Sequence[Event]) -> None:
    later = [each for each in events if each.serial > event.serial][:2]
    evidence.focused = previous is not None and targets.was_given_the_focus(event, previous)
    evidence.turns_on, evidence.turns_off = targets.classes_turned(event, later)
    if targets.shows_its_value(event, later):
        evidence.shows_value = event.shows_value = True
        event.note("shows_its_value", "its name became what was chosen, so it is known by its label")


def _opens_dialog(events: Sequence[Event]) -> bool:
    return len(events) > 1 and events[1].action is Action.DIALOG


def _pattern(start_url: str) -> str | None:
    """The start page on any port, with any ids."""
    parts = urlsplit(start_url.partition("{{")[0])
    if not parts.hostname or start_url.partition("{{")[0].endswith(":"):
        return None
    segments = ("[^/]+" if segment.isdigit() else _escape(segment) for segment in parts.path.split("/"))
    return (_escape(parts.hostname) + (r"(:\d+)?" if parts.port else "") + "/".join(segments))[:500].rstrip("\\")


def _escape(text: str) -> str:
    return re.sub(r"[.^$*+?()\[\]{}|\\]", r"\\\g<0>", text)


def _with_tab_changes(events: Sequence[Event], current: int, reading: Reading) -> Iterator[Event]:
    """Playwright and people change tabs without a step."""
    opened: list[int | str] = [current]
    # A tab that was opened in the background is known by its address until it is entered.
    for at, event in enumerate(events):
        page, opener = event.tab, reading.openers.get(event.tab)
        if page != current and event.action not in (Action.TAB, Action.DIALOG):
            # A pop-up that closes itself hands back to its opener.
            closed = current in reading.closed and all(later.tab != current for later in events[at:])
            if closed:
                opened.remove(current)
            if page in opened:
                if not (closed and reading.openers.get(current) == page):
                    yield Event(Action.TAB, str(opened.index(page) + 1))
            elif waiting := [at for at, each in enumerate(opened) if isinstance(each, str)]:
                place = next((at for at in waiting if opened[at] == event.url), waiting[-1])
                if opener and opened[place] != event.url:
                    yield Event(Action.TAB, "latest")
                else:
                    opened[place] = page
                    yield Event(Action.TAB, str(place + 1))
            elif opener:
                yield Event(Action.TAB, "latest")
            elif event.action is Action.NAVIGATE:
                event = replace(event, action=Action.TAB, value=OpenTab(event.value or "").as_value())
            else:
                yield Event(Action.TAB, OpenTab(event.url).as_value())
        if event.action is Action.TAB and event.value == "close" and current in opened:
            opened.remove(current)
        if event.action is not Action.DIALOG:
            current = page
            opened += [] if page in opened else [page]
        opened += [event.opens_tab] if event.opens_tab else []
        yield event


def _is_setting(event: Event, step: BrowserLessonStep) -> bool:
    """A box that stands alone. One that belongs to a record or to a choice says which, and is always ticked."""
    box = event.action is Action.FORM_INPUT and event.element is not None and event.element.role in roles.BOXES
    return box and not pinned_fields(step)


def _step(event: Event, values: Values, copied: list[tuple[Event, str]]) -> BrowserLessonStep:
    """`copied` holds the events so far whose text is pasted, each with the name of its output."""
    action, value, given = event.action, event.value, event.given
    if action is Action.CLICK and event.aftermath and event.aftermath.downloads:
        action = Action.DOWNLOAD
    elif action is Action.CLICK and event.pasted_into:
        action = Action.COPY
    elif event.edit and event.edit.kind == "append":
        action = Action.APPEND
    step = BrowserLessonStep(action_type=action, offset=event.offset, hold_ms=event.hold_ms, between=event.between)
    step.modifiers, step.ticks = list(event.modifiers) or None, event.ticks
    step.on_press = (event.unclicked and event.clicks and not (event.element and roles.is_field(event.element))) or None
    if given:
        for field in ("place", "on_press", "offset", "modifiers", "hold_ms", "ticks", "between", "by_value"):
            if getattr(given, field) is not None:
                setattr(step, field, getattr(given, field))
        step.output, step.condition = given.output, given.condition
        step.fields, step.next = given.fields, given.next
        step.timeout_ms = given.timeout_ms if action is not Action.WAIT or not value else None
    if action is Action.DIALOG:
        # It is looked for as part of what the dialog says, so it ends before any number.
        opening = re.split(r"\S*\d|\n", event.prompt)[0]
        step.element_name = values.message(opening if len(opening) <= _LONGEST_PROMPT else opening.rsplit(" ", 1)[0])
    elif event.blank and event.target:
        element = event.target.element
        step.element_selector = "body" if element.tag in ("html", "body") else literal(element.selector)
    else:
        targets.describe(step, event, values)
    if event.pasted_into:
        step.output = f"copied_{len(copied) + 1}" if copied else "copied"
        copied.append((event, step.output))
        values.enter(replace(event, action=Action.EXTRACT, given=step))
        if action is Action.EXTRACT:
            copies.reading(step, event)
        return step
    pastes = [(copy.output or "", name) for copy, name in copied if event.node in copy.pasted_into]
    if event.action is Action.TYPE and pastes:
        step.action_value = copies.with_pastes(value or "", pastes)
        return step
    if event.drop:
        step.to = targets.drop_target(event.drop, event, values)
    if event.edit and event.edit.kind == "append" and not event.edit.rich:
        (left, right), step.place = event.edit.spacing, event.edit.place or (TextPlace() if event.meant else None)
        step.action_value = left + (values.enter(event) or literal(value or "")) + right
    elif _is_setting(event, step):
        step.action_value = values.setting(event)
    elif placeholder := values.enter(event):
        step.action_value = f"accept:{placeholder}" if action is Action.DIALOG else placeholder
    elif opened := with_address(action, value, values.url):
        step.action_value = opened
    elif value and action in (Action.ASSERT, Action.DOWNLOAD, Action.SCREENSHOT, Action.SELECT_TEXT, Action.APPEND):
        step.action_value = values.template(value)
    elif value is not None:
        step.action_value = literal(value)
    return step
