"""Which values the page is known to accept.

Its scripts may check anything, so a value passes only if it is like those that the page has sent: within their range,
with no character or trait that they lacked, and in their format if they have one.
"""

from __future__ import annotations

import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Literal

from iris.equivalence import dates, numbers

Beyond = Literal["above", "below", "unlike"]
SHARES = (1.0, 0.9, 0.6)
"""How far towards each end of a column the values of its trials lie."""


@dataclass(frozen=True)
class FieldCheck:
    """What a field's markup asks of its value, beyond a range."""

    pattern: str = ""
    step: str = ""
    base: str = ""


class Seen:
    """What some feature has been. One that seldom repeats itself is data, and says nothing of the next."""

    def __init__(self, values: Iterable[Hashable] = ()) -> None:
        self._count, self._values = 0, set[Hashable]()
        for value in values:
            self.add(value)

    def add(self, value: Hashable) -> None:
        self._count += 1
        self._values.add(value)

    def allows(self, value: Hashable) -> bool:
        return value in self._values or len(self._values) > max(1, self._count // 2)


def measure(text: str) -> tuple[str, Decimal]:
    """What kind of size a value has, and that size."""
    if len(days := set(dates(text).values())) == 1:
        return "date", Decimal(days.pop().toordinal())
    if found := numbers(text):
        return "number", min(found, key=abs)
    return "length", Decimal(len(text))


def _check_digits(text: str) -> Iterator[str]:
    """The usual schemes that a code fails: those of cards, goods and bank accounts."""
    code = re.sub(r"[ -]", "", text)
    if re.fullmatch(r"[0-9]{8,40}", code):
        digits = list(map(int, reversed(code)))
        yield "Luhn" * bool((sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10)
        yield "EAN" * bool((sum(digits[::2]) + 3 * sum(digits[1::2])) % 10)
    if re.fullmatch(r"[A-Za-z]{2}[0-9]{2}[A-Za-z0-9]{8,30}", code):
        yield "IBAN" * (int("".join(str(int(char, 36)) for char in code[4:] + code[:4])) % 97 != 1)


def _classes(text: str) -> str:
    def of(char: str) -> str:
        if char.isascii():
            return "A" if char.isupper() else "a" if char.islower() else "9" if char.isdigit() else char
        return f"<{unicodedata.name(char, '').partition(' ')[0]}>" if char.isalpha() else char

    return "".join(map(of, text))


def _traits(text: str) -> set[str]:
    classes, (kind, size) = _classes(text), measure(text)
    traits = {kind, f"begins {classes[:1]}", f"ends {classes[-1:]}", *_check_digits(text)}
    traits.update(re.findall(r"[Aa9]|<\w*>|[^Aa9<]+|<", classes))
    if kind == "date":
        traits |= {classes, "weekend" * (size % 7 in (0, 6))}
    elif kind == "number":
        decimals = re.search(r"[.,](\d*)\D*$", text)
        traits |= {f"{len(decimals[1])} decimals", "ends in 0" * decimals[1].endswith("0")} if decimals else {"whole"}
        traits |= {"zero" * (not size), "begins with 0" * bool(re.match(r"0\d", text)), "no fives" * bool(size % 5)}
    return traits | {""}


def _formats(text: str) -> tuple[str, ...]:
    classes = _classes(text)
    if measure(text)[0] != "length":
        return "", "", re.sub(r"[\d.,' -]", "", text)  # A unit or a currency.
    return text, classes, re.sub(r"9+", "9", re.sub(r"(?:[Aa ]|<\w*>)+", "a", classes))


def _passes(check: FieldCheck, text: str) -> bool:
    try:
        stepped = not (text and check.step) or not (Decimal(text) - Decimal(check.base or 0)) % Decimal(check.step)
        return stepped and (not (text and check.pattern) or bool(re.fullmatch(check.pattern, text, re.ASCII)))
    except (InvalidOperation, re.error):
        return False


class Accepted:
    def __init__(self, options: Collection[str], keys: Collection[str]) -> None:
        """A key is checked by finding its record, so only its characters count here."""
        self.options, self.keys = options, keys
        self.checks: dict[str, FieldCheck] = {}
        self._traits: defaultdict[object, set[object]] = defaultdict(set)
        self._always: dict[str, set[str]] = {}
        self._formats: defaultdict[tuple[str, int], Seen] = defaultdict(Seen)
        self._ranges: dict[tuple[str, str], tuple[Decimal, Decimal]] = {}

    def entered(self, values: Mapping[str, str]) -> dict[str, str]:
        return {name: text for name, text in values.items() if name not in self.options and name not in self.keys}

    def _all_traits(self, values: Mapping[str, str]) -> Iterator[tuple[object, Collection[object]]]:
        for name, text in values.items():
            yield (
                name,
                {text}
                if name in self.options
                else {*re.findall(r"[^\w ]", text), bool(text)}
                if name in self.keys
                else _traits(text),
            )
        # A form may want an end after its start, or a repeated value to be the same.
        entered = self.entered(values)
        for (one, (kind, size)), (other, (same, other_size)) in itertools.combinations(
            ((n, measure(t)) for n, t in entered.items()), 2
        ):
            yield (
                (one, other),
                {size.compare(other_size) if kind == same != "length" else entered[one] == entered[other]},
            )

    def add(self, values: Mapping[str, str]) -> None:
        for name, traits in self._all_traits(values):
            self._traits[name].update(traits)
        for name, text in self.entered(values).items():
            marks, (kind, size) = set(re.findall(r"[^\w]", text)), measure(text)
            self._always[name] = self._always.get(name, marks) & marks
            low, high = self._ranges.get((name, kind), (size, size))
            self._ranges[name, kind] = min(low, size), max(high, size)
            for at, each in enumerate(_formats(text)):
                self._formats[name, at].add(each)

    def beyond(self, values: Mapping[str, str]) -> Beyond | None:
        """How a row lies outside. A range comes first, since one trial can widen it for all the rows to come."""
        entered = self.entered(values)
        for name, text in entered.items():
            kind, size = measure(text)
            low, high = self._ranges.get((name, kind), (size, size))
            if not low <= size <= high:
                return "above" if size > high else "below"
        alike = all(self._traits[name].issuperset(traits) for name, traits in self._all_traits(values)) and all(
            self._always[name] <= set(text)
            and _passes(self.checks.get(name, FieldCheck()), text)
            and all(self._formats[name, at].allows(each) for at, each in enumerate(_formats(text)))
            for name, text in entered.items()
        )
        return None if alike else "unlike"


def extremes(columns: Mapping[str, Collection[str]]) -> dict[str, list[dict[str, str]]]:
    """For "above" and "below", made-up rows with the values near that end of each column, the farthest first."""
    ordered = {}
    for name, texts in columns.items():
        sizes = sorted((*measure(text), text) for text in texts if text)
        kinds = [kind for kind, _, _ in sizes]
        usual = max(set(kinds), key=kinds.count, default="")
        ordered[name] = [text for kind, _, text in sizes if kind == usual]
    return {
        end: [
            {name: texts[::way][round(share * (len(texts) - 1))] for name, texts in ordered.items() if texts}
            for share in SHARES
        ]
        for end, way in (("above", 1), ("below", -1))
    }
