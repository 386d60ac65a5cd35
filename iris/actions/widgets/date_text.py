"""ISO dates and times, and how a field would write them. Pure: nothing here touches a page."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import date, time

from iris.errors import Refusal
from iris.text import quoted

_MOMENT = r"(?:(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?))?|(\d\d:\d\d(?::\d\d)?))"
_VALUE = re.compile(rf"{_MOMENT}(?:\s*(?:/|\n|\.\.|\s-\s|–|\sto\s)\s*{_MOMENT})?")
# As placeholders spell them: dd/mm/yyyy, TT.MM.JJJJ, jj/mm/aaaa.
_HINT = re.compile(r"(?<!\w)(([^\W\d])\2{0,3})(\W{1,2})(([^\W\d])\5{0,3})(\W{1,2})(([^\W\d])\8{0,3})(?!\w)")
_SAMPLE = re.compile(r"(?<!\d)(\d{1,4})([./-] ?)(\d\d?)([./-] ?)(\d{1,4})(?!\d)")


@dataclass(frozen=True)
class Moment:
    day: date | None
    clock: time | None

    @property
    def month(self) -> int:
        """Counted from the year 0."""
        assert self.day
        return self.day.year * 12 + self.day.month - 1


def is_iso(value: str) -> bool:
    return bool(_VALUE.fullmatch(value.strip()))


def moments_in(value: str) -> list[Moment]:
    """One, or the two ends of a range."""
    try:
        return [
            Moment(date.fromisoformat(day) if day else None, time.fromisoformat(at or alone) if at or alone else None)
            for day, at, alone in re.findall(_MOMENT, value)
        ]
    except ValueError:
        raise Refusal("bad_value", f"{quoted(value)} is no date or time") from None


def _layout(placeholder: str, sample: str) -> tuple[str, list[int], list[str]] | None:
    """The order of day, month and year, their widths, and what stands between them."""
    if hint := _HINT.search(placeholder):
        runs = [hint[1].lower(), hint[4].lower(), hint[7].lower()]
        months = [at for at, run in enumerate(runs) if run[0] in "mм" and len(run) < 3]
        year = 0 if len(runs[0]) == 4 or runs[0][0] == "y" else 2
        if len(months) == 1 and months[0] != year:
            order = "".join("y" if at == year else "m" if at in months else "d" for at in range(3))
            return order, [len(run) for run in runs], [hint[3], hint[6]]
    for found in filter(None, (_SAMPLE.search(sample), _SAMPLE.search(placeholder))):
        first, second, third = found[1], found[3], found[5]
        padded = 1 if min(len(first), len(second), len(third)) == 1 else 2
        if len(first) == 4:
            return "ymd", [4, padded, padded], [found[2], found[4]]
        if int(first) > 12 or int(second) > 12 or found[2].startswith("."):
            return "mdy" if int(second) > 12 else "dmy", [padded, padded, len(third)], [found[2], found[4]]
    return None


def clarified(sample: str, month: int) -> str:
    """A date like the sample, which is known to be in this month, whose day cannot be taken for a month."""
    found = _SAMPLE.search(sample)
    if not found or len(found[1]) > 2 or (int(found[1]) == month) == (int(found[3]) == month):
        return sample
    day = 3 if int(found[1]) == month else 1
    return f"{sample[: found.start(day)]}28{sample[found.end(day) :]}"


def knows_format(placeholder: str, sample: str) -> bool:
    return _layout(placeholder, sample) is not None


def is_unclear(placeholder: str, sample: str) -> bool:
    """Whether the field holds a date such as 03/04/2025, and nothing says which number is the day."""
    return bool(_SAMPLE.search(sample)) and not knows_format(placeholder, sample)


def written(moment: Moment, placeholder: str, sample: str) -> str:
    """As the field's placeholder or its present text is written, and otherwise in the ISO form."""
    texts = []
    if day := moment.day:
        order, widths, marks = _layout(placeholder, sample) or ("ymd", [4, 2, 2], ["-", "-"])
        numbers = {"y": day.year if widths[order.index("y")] > 2 else day.year % 100, "m": day.month, "d": day.day}
        first, second, third = (f"{numbers[kind]:0{width}}" for kind, width in zip(order, widths, strict=True))
        texts.append(f"{first}{marks[0]}{second}{marks[1]}{third}")
    if (clock := moment.clock) is not None:
        model = f"{sample} {placeholder}"
        seconds = f":{clock.second:02}" if clock.second or re.search(r":\w\w:\w\w", model) else ""
        if half := re.search(r"(?<=[\dms])( ?)(?:[ap]m|aa?)\b", model, re.IGNORECASE):
            hour = f"{clock.hour % 12 or 12:0{1 if re.search(r'(?<![0-9h])[0-9h]:', model) else 2}}"
            period = "AM" if clock.hour < 12 else "PM"
            texts.append(f"{hour}:{clock.minute:02}{seconds}{half[1]}{period.lower() if 'm' in half[0] else period}")
        else:
            texts.append(f"{clock.hour:02}:{clock.minute:02}{seconds}")
    return " ".join(texts)


def example_of(text: str, value: str) -> str:
    """A fixed date in the form in which a field wrote this one, if that form is clear. It keeps nobody's birthday."""
    moment = moments_in(value)[0]
    sample = clarified(text, moment.day.month) if moment.day else ""
    clear = knows_format("", sample) and _SAMPLE.fullmatch(text.strip())
    return written(Moment(date(2000, 1, 28), None), "", sample) if clear else ""


def in_order(text: str, moments: list[Moment], placeholder: str, sample: str) -> bool:
    """Whether no date in the text has its day and month the other way round, as far as their order is known."""
    shown, days = list(_SAMPLE.finditer(text)), [moment.day for moment in moments if moment.day]
    for found, day in zip(shown, days, strict=True) if len(shown) == len(days) else ():
        layout = _layout("", found[0]) if len(found[1]) == 4 else _layout(placeholder, sample)
        if (
            layout
            and (layout[0] == "ymd") == (len(found[1]) == 4)
            and int(found[1 + 2 * layout[0].index("m")]) != day.month
        ):
            return False
    return True


def agrees(numbers: list[int], text: str, moments: list[Moment]) -> bool:
    """Whether a field's text, with these numbers in it, can be these moments in some order of day and month."""
    for moment in moments:
        rest, needed = list(numbers), []
        if day := moment.day:
            needed += [day.day, day.month]
            if len(numbers) > 2 * len(moments):
                needed.append(day.year if any(number > 999 for number in numbers) else day.year % 100)
        if (clock := moment.clock) is not None:
            halves = [half.lower() for half in re.findall(r"(?<![^\W\d])([ap])\.?m\b", text, re.IGNORECASE)]
            if halves and ("a" if clock.hour < 12 else "p") not in halves:
                return False
            needed += [clock.hour % 12 or 12 if halves else clock.hour, clock.minute]
        for number in needed:
            if number not in rest:
                return False
            rest.remove(number)
    return True
