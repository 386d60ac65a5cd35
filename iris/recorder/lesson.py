"""Make a lesson of a log. Pure: nothing here touches a page, or changes the log."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from iris.batch.plan import pinned_fields
from iris.lessons.browser_schema import FORMAT_VERSION, BrowserLesson, BrowserLessonStep
from iris.lessons.browser_schema import BrowserActionType as Action
from iris.lessons.parameters import literal
from iris.lessons.steps import OpenTab, with_address
from iris.masking import Masker
from iris.page.traffic import Request
from iris.port import PagePort
from iris.recorder import copies, targets, widgets
from iris.recorder.consequences import add_expectations
from iris.recorder.dismissals import mark_dismissals
from iris.recorder.event_log import Event
from iris.recorder.gaps import gap_of
from iris.recorder.parameters import Values

_PAGES = ("http", "https", "file")
_LONGEST_PROMPT = 80


def lesson_from(
    name: str,
    events: Sequence[Event],
    masker: Masker,
    *,
    start_url: str,
    first_page: PagePort | None,
    earlier: Iterable[Request] = (),
) -> BrowserLesson:
    events = list(events)
    if events and events[0].action is Action.NAVIGATE and not _opens_dialog(events):
        start_url, first_page = events[0].value or "", events.pop(0).page
    values = Values(events, masker, start_url)
    lesson = BrowserLesson(name=name, format_version=FORMAT_VERSION)
    if urlsplit(start_url).scheme in _PAGES:
        lesson.start_url = values.url(start_url)
        lesson.domain, lesson.url_pattern = urlsplit(start_url).hostname, _pattern(lesson.start_url)
    done = []
    copied: list[tuple[Event, str]] = []
    for event in _with_tab_changes(events, first_page):
        step = None if event.lost else widgets.step_for(event, values) or _step(event, values, copied)
        if step and step.action_value is None and event.action is Action.TYPE:
            event, step = replace(event, gap="pasted_changed"), _step(event, values, [])
        if event.aftermath and event.aftermath.downloads and not (event.clicks or event.given):
            event = replace(event, gap=event.gap or "download")
        if event.gap and (gap := gap_of(event, len(lesson.steps), masker)) not in lesson.gaps:
            lesson.gaps.append(gap)
        if step is None:
            continue
        step.order = len(lesson.steps)
        picked = bool(pinned_fields(step))
        if step.has_target:
            # Another value's row may come only with the search for it.
            seen = event.target if step.evidence and not picked else None
            step.on_start_page = bool(seen and seen.since <= events[0].serial)
        done.append((event, step))
        lesson.steps.append(step)
    add_expectations(done, masker, earlier)
    mark_dismissals(done)
    lesson.parameters = values.parameters
    return lesson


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


def _with_tab_changes(events: Sequence[Event], current: PagePort | None) -> Iterator[Event]:
    """Playwright and people change tabs without a step."""
    opened: list[PagePort | str | None] = [current]
    # A tab that was opened in the background is known by its address until it is entered.
    for at, event in enumerate(events):
        page = event.page
        if page is not current and event.action not in (Action.TAB, Action.DIALOG):
            # A pop-up that closes itself hands back to its opener.
            closed = current and current.gone and all(later.page is not current for later in events[at:])
            if closed:
                opened.remove(current)
            if page in opened:
                if not (closed and current and current.opener is page):
                    yield Event(Action.TAB, str(opened.index(page) + 1))
            elif waiting := [at for at, each in enumerate(opened) if isinstance(each, str)]:
                place = next((at for at in waiting if opened[at] == event.url), waiting[-1])
                if page and page.opener and opened[place] != event.url:
                    yield Event(Action.TAB, "latest")
                else:
                    opened[place] = page
                    yield Event(Action.TAB, str(place + 1))
            elif page and page.opener:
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
    if given:
        for field in ("offset", "modifiers", "hold_ms", "ticks", "between", "by_value"):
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
    if placeholder := values.enter(event):
        step.action_value = f"accept:{placeholder}" if action is Action.DIALOG else placeholder
    elif opened := with_address(action, value, values.url):
        step.action_value = opened
    elif value and action in (Action.ASSERT, Action.DOWNLOAD, Action.SCREENSHOT, Action.SELECT_TEXT, Action.APPEND):
        step.action_value = values.template(value)
    elif value is not None:
        step.action_value = literal(value)
    return step
