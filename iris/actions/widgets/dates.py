"""Dates, times and ranges: by the field's segments, by its calendar, or typed in its own format."""

from __future__ import annotations

import contextlib
import re
from collections import Counter

from iris.actions.text_entry import send_keys
from iris.actions.widgets import choices, date_text, native
from iris.actions.widgets.date_text import Moment
from iris.actions.widgets.handle import View, Widget
from iris.errors import NotYet, Refusal
from iris.text import quoted

_OPENING_MS = 350
_TURNING_MS = 800
_FOLLOWING_MS = 150
_FAR_MONTHS = 14
_MOST_TURNS = 1_500
# The year and the month limit the day, so they go in first.
_SEGMENT_ORDER = ("year", "month", "day", "hour", "minute", "second", "period")
_CONFIRMS = re.compile(r"ok(ay)?|apply|done|confirm|select", re.IGNORECASE)


def _text(view: View) -> str:
    return " ".join(filter(None, (*(each["text"] for each in view["inputs"]), *view["shown"])))


async def set_date(widget: Widget, value: str) -> None:
    moments = date_text.moments_in(value)
    view = await widget.look("calendar")
    sample = view["inputs"][0]["text"] if view["inputs"] else ""
    if widget.heard or widget.pattern == "popup":
        view = await _open(widget, view)
    if view["months"]:  # A calendar opens on the month of its field's date.
        sample = date_text.clarified(sample, view["months"][0]["month"] % 12 + 1)
    timed = any(moment.clock is not None for moment in moments)
    if view["months"] and not (timed and widget.typable):
        await _by_calendar(widget, view, moments, sample)
    elif widget.typable and (view["months"] or timed or widget.bound.element.role != "combobox" or not view["open"]):
        await _by_typing(widget, view, moments, sample)
    else:  # A list of dates or of times.
        return await choices.choose(widget, await _as_listed(widget, value, moments))

    def agrees(now: View) -> bool:
        in_order = date_text.in_order(_text(now), moments, widget.placeholder, sample)
        return in_order and date_text.agrees(now["numbers"], _text(now), moments)

    view = await widget.until("calendar", agrees, _TURNING_MS)
    if not agrees(view):
        view = await widget.until("calendar", agrees)
    if not (agrees(view) or view["gone"]):
        raise Refusal("no_effect", f"it shows {quoted(_text(view))} instead of {quoted(value)}")


async def _as_listed(widget: Widget, value: str, moments: list[Moment]) -> str:
    labels = [item["names"][0] for item in (await widget.look("choice"))["items"]]
    spelt = (date_text.written(moments[0], "", label) for label in labels)
    return next((text for text in spelt if text in labels), value)


async def _open(widget: Widget, view: View) -> View:
    for way in ("surface", "opener"):
        if not (view["open"] or view["months"]) and view[way] is not None:
            await widget.press(view[way])
            patient = not widget.typable or way == "opener" or widget.pattern == "popup"
            view = await widget.until("calendar", lambda now: now["open"], _TURNING_MS if patient else _OPENING_MS)
    return await widget.until("calendar", lambda now: now["months"], _OPENING_MS) if view["open"] else view


async def _by_typing(widget: Widget, view: View, moments: list[Moment], sample: str) -> None:
    if moments[0].day and date_text.is_unclear(widget.placeholder, sample):
        raise Refusal("bad_value", f"nothing says which number of {quoted(sample)} is the day. Use `type`")
    texts = [date_text.written(moment, widget.placeholder, sample) for moment in moments]
    fields = [each["id"] for each in view["inputs"]] if len(view["inputs"]) == len(texts) else [widget.field]
    if len(fields) < len(texts):
        between = re.search(r"\s(\S{1,3})\s(?=\d)", sample)
        texts = [f" {between[1] if between else '-'} ".join(texts)]
    for field, text in zip(fields, texts, strict=True):
        await widget.write(field, text, by_keys=widget.heard)
        if (await widget.look("calendar", wait=True))["open"]:
            await widget.confirm(field)
    if widget.heard:  # Only then does a picker say whether it took the text.
        await widget.change("widgetBlur")
        await widget.close("calendar")


async def _by_calendar(widget: Widget, view: View, moments: list[Moment], sample: str) -> None:
    turns: dict[str, int] = {}
    # The recorded form only gets near the month. The day is pressed, so a form that has changed does no harm.
    sample = sample or (evidence.date_like if (evidence := widget.step.filled.evidence) else "")
    for moment in moments:
        if not moment.day:
            raise Refusal("bad_value", "it takes a date, such as 2031-03-09")
        view = await _open(widget, await widget.until("calendar", lambda _: True))
        if view["months"] and abs(moment.month - view["months"][0]["month"]) > _FAR_MONTHS:
            view = await _jump(widget, view, moment, sample if len(moments) == 1 else None)
        await _press_day(widget, await _turn_to(widget, view, moment, turns), moment)
    view = await widget.until("calendar", lambda now: not now["open"], _OPENING_MS)
    # Some calendars stay open with the day marked, and keep it only on a button below.
    confirms = [button for button in view["buttons"] if _CONFIRMS.fullmatch(button["text"])]
    if view["months"] and len(confirms) == 1:
        await widget.press(confirms[0]["id"], says=confirms[0]["text"])
    await widget.close("calendar")


async def _press_day(widget: Widget, view: View, moment: Moment) -> None:
    assert moment.day
    deadline = widget.deadline()
    while True:
        days = next((month["days"] for month in view["months"] if month["month"] == moment.month), None)
        if not days or (day := days[moment.day.day - 1]) is None:
            await widget.close("calendar")
            raise Refusal("disabled", f"its calendar does not offer {moment.day}")
        try:
            return await widget.press(day, says=str(moment.day.day))
        except NotYet:
            if deadline.left_ms <= 0:
                raise
            view = await widget.until("calendar", lambda now: now["months"])


async def _jump(widget: Widget, view: View, moment: Moment, sample: str | None) -> View:
    """Get near a far month without paging: by the calendar's field for the year, or by typing the date."""
    assert moment.day
    before, year = view["months"][0]["month"], str(moment.day.year)

    def moved(now: View) -> bool:
        return bool(now["months"]) and now["months"][0]["month"] != before

    if view["year"] is not None and (field := await widget.part(view["year"])).element.tag == "select":
        with contextlib.suppress(NotYet):
            await native.pick(widget.step, field, year)
    elif view["year"] is not None:
        await widget.write(view["year"], year)
    elif widget.typable and sample is not None and date_text.knows_format(widget.placeholder, sample):
        await widget.write(widget.field, date_text.written(moment, widget.placeholder, sample))
        if not moved(await widget.until("calendar", moved, _FOLLOWING_MS)):  # Some read their field only as it is left.
            await widget.change("widgetBlur")
            return await _open(widget, await widget.until("calendar", lambda now: not now["open"], _FOLLOWING_MS))
    else:
        return view
    return await _open(widget, await widget.until("calendar", moved, 500))


async def _turn_to(widget: Widget, view: View, moment: Moment, turns: dict[str, int]) -> View:
    """Page the calendar. `turns` holds how many months each arrow has been seen to turn it."""
    for _ in range(_MOST_TURNS):
        shown = [month["month"] for month in view["months"]]
        if moment.month in shown:
            return view
        if not shown:
            break
        away = moment.month - (shown[0] if moment.month < shown[0] else shown[-1])
        left = [(abs(away - turns.get(arrow["key"], arrow["guess"])), at) for at, arrow in enumerate(view["arrows"])]
        untried = [arrow for arrow in view["arrows"] if arrow["key"] not in turns]
        if left and min(left)[0] < abs(away):
            arrow = view["arrows"][min(left)[1]]
        elif untried and not any(turn * away > 0 and abs(turn) == 1 for turn in turns.values()):
            arrow = untried[-1 if away > 0 else 0]
        else:
            break
        with contextlib.suppress(NotYet):
            await widget.press(arrow["id"])

        def turned(now: View, first: int = shown[0]) -> bool:
            return bool(now["months"]) and now["months"][0]["month"] != first

        view = await widget.until("calendar", turned, _TURNING_MS)
        turns[arrow["key"]] = view["months"][0]["month"] - shown[0] if view["months"] else 0
        if not view["months"]:  # It was the switch to another view.
            with contextlib.suppress(NotYet):
                await widget.press(arrow["id"])
            view = await widget.until("calendar", lambda now: now["months"], _TURNING_MS)
    await widget.close("calendar")
    raise Refusal("no_option", f"its calendar cannot be turned to {moment.day:%Y-%m}")


def _for_segments(segments: list[View], value: str) -> list[str | None]:
    """What to type in each segment. None leaves it as it is."""
    if not date_text.is_iso(value):  # As a person would type it, in the field's own order.
        tokens = re.findall(r"\d+|[^\W\d]+", value)
        if len(tokens) == 1:
            widths = "".join(r"(\d{4})" if each["kind"] == "year" else r"(\d\d)" for each in segments)
            tokens = list(packed.groups()) if (packed := re.fullmatch(widths, value.strip())) else tokens
        if len(tokens) != len(segments) or any(
            token.isdigit() == (each["kind"] == "period") for token, each in zip(tokens, segments, strict=True)
        ):
            raise Refusal(
                "bad_value", f"it takes an ISO date or time, such as 2031-03-09 or 14:30, not {quoted(value)}"
            )
        return list(tokens)
    moments, counts = date_text.moments_in(value), Counter[str]()
    halves = any(each["kind"] == "period" for each in segments)
    texts: list[str | None] = []
    for kind in (each["kind"] for each in segments):
        if counts[kind] >= len(moments):
            raise Refusal("bad_value", "it takes a range, such as 2031-03-09/2031-03-12")
        day, clock = moments[counts[kind]].day, moments[counts[kind]].clock
        counts[kind] += 1
        known = {"year": f"{day.year:04}", "month": f"{day.month:02}", "day": f"{day.day:02}"} if day else {}
        if clock is not None:
            hour = clock.hour % 12 or 12 if halves else clock.hour
            known |= {"hour": f"{hour:02}", "minute": f"{clock.minute:02}", "second": f"{clock.second:02}"}
            known["period"] = "AM" if clock.hour < 12 else "PM"
        texts.append(known.get(kind))
    lacks = (moments[0].day and not counts["day"]) or (moments[0].clock is not None and not counts["hour"])
    if lacks or max(counts.values()) < len(moments):
        raise Refusal("bad_value", f"it has no place for all of {quoted(value)}")
    return texts


def _has(segment: View, text: str | None) -> bool:
    if text is None or text.isdigit():
        return text is None or segment["number"] == int(text)
    return bool(segment["text"].lower().startswith(text[0].lower()))


async def set_segments(widget: Widget, value: str) -> None:
    segments = (await widget.look("segments"))["segments"]
    if not value.strip():
        for segment in reversed(segments):
            await widget.keys(segment["id"], *["Backspace"] * (4 if segment["kind"] == "year" else 2))
        texts: list[str | None] = []
    else:
        texts = _for_segments(segments, value)
    for at in sorted(range(len(texts)), key=lambda at: _SEGMENT_ORDER.index(segments[at]["kind"])):
        segment, text = (await widget.look("segments", wait=True))["segments"][at], texts[at]
        if text is not None and not _has(segment, text):
            async with widget.keyboard(segment["id"], length=len(text)) as (given, _):
                await send_keys(given, text if text.isdigit() else text[0])
    await widget.change("widgetBlur")

    def holds(view: View) -> bool:
        if not texts:
            return all(segment["number"] is None for segment in view["segments"])
        return len(view["segments"]) == len(texts) and all(map(_has, view["segments"], texts))

    if not holds(view := await widget.until("segments", holds, _TURNING_MS)):
        shown = " ".join(segment["text"] for segment in view["segments"])
        raise Refusal("no_effect", f"it shows {quoted(shown)} instead of {quoted(value)}")
