"""A number as a workbook's format shows it (ECMA-376 part 1, 18.8.31), in a form that can be typed.

Zeros, percent signs and text that the format adds are kept, and so are digits that it rounds away. The currency,
thousands separators and accountants' brackets are left out, since a field for a number takes none of them.
"""

from __future__ import annotations

import operator
import re
from decimal import Decimal
from typing import NamedTuple

from iris.bulk.input import currencies
from iris.cell_values import NumberText

_TOKEN = re.compile(r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|(?P<padding>[_*].)|\[[^\]]*\]|general|e[+-]|.', re.I | re.S)
_TOKEN_TAG = re.compile(r"\[[^\]]*\]")
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]")
_TESTS = {"<=": operator.le, ">=": operator.ge, "<>": operator.ne, "<": operator.lt, ">": operator.gt, "=": operator.eq}
_PLAIN = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_DIGITS = ("0", "#", "?", "general", "@")


class _Token(NamedTuple):
    code: str
    """Empty for text that is shown as it is."""
    text: str


def shown_number(value: float, pattern: str) -> str:
    exact = Decimal(value) if isinstance(value, int) else Decimal(f"{value:.15g}")  # A workbook keeps 15 digits.
    sections = _sections(pattern)
    tokens = next((section for section in sections if _applies(section, exact)), sections[0])
    codes = [token.code for token in tokens]
    places = [at for at, code in enumerate(codes) if code in _DIGITS]
    if not places or not exact.is_finite() or {"e+", "e-"} & set(codes) or ("/" in codes and "?" in codes):
        return _with_value(format(exact, "f"), exact)  # Exponents and fractions only approximate it.
    first, end = places[0] - (places[0] > 0 and codes[places[0] - 1] == "."), places[-1] + 1
    thousands = next((count for count, code in enumerate(codes[end:]) if code != ","), len(codes) - end)
    scaled = abs(exact).scaleb(2 * codes.count("%") - 3 * thousands)
    whole, _, fraction = format(scaled, "f").partition(".")
    point = codes.index(".", first, end) if "." in codes[first:end] else end
    fraction = fraction.rstrip("0").ljust(codes[point:end].count("0"), "0")
    number = _filled(tokens[first:point], whole) + (f".{fraction}" if fraction else "")
    affixes = ["".join(token.text for token in part) for part in (tokens[:first], tokens[end:])]
    named = [currencies.written(affix, has_decimals=point < end) for affix in affixes]
    before, after = ("" if currency else affix for affix, currency in zip(affixes, named, strict=True))
    text = "-" * (exact < 0) + f"{before}{number}{after}".strip()
    currency = next(filter(None, (*map(currencies.tagged, _TOKEN_TAG.findall(pattern)), *named)), None)
    if currency is None:
        return _with_value(text, exact)
    # Whatever else the format adds or scales, an amount is its value.
    amount = currencies.Amount(text if _shows(text, exact) else format(exact, "f"), exact)
    amount.currency = currency
    return amount


def _shows(text: str, exact: Decimal) -> bool:
    return bool(_PLAIN.fullmatch(text)) and Decimal(text) == exact


def _with_value(text: str, exact: Decimal) -> str:
    return NumberText(text, exact) if _shows(text, exact) else text


def shown_text(value: str, pattern: str) -> str:
    tokens = _sections(pattern)[-1] if value and "@" in pattern else []
    shown = "".join(value if token.code == "@" else token.text for token in tokens)
    return shown.strip() if any(token.code == "@" for token in tokens) else value


def _sections(pattern: str) -> list[list[_Token]]:
    sections: list[list[_Token]] = [[]]
    for found in _TOKEN.finditer(pattern):
        code = found[0].lower()
        if code == ";":
            sections.append([])
        elif found.lastgroup:
            sections[-1].append(_Token("", found["quoted"] or found["escaped"] or ""))
        else:
            sections[-1].append(_Token(code, "" if code[0] in "[,." or code in _DIGITS else found[0]))
    return sections


def _applies(section: list[_Token], value: Decimal) -> bool:
    """The first section with no condition serves for negative numbers and zero too."""
    conditions = filter(None, (_CONDITION.fullmatch(token.code) for token in section))
    return all(_TESTS[found[1]](value, Decimal(found[2])) for found in conditions)


def _filled(tokens: list[_Token], whole: str) -> str:
    """The digits go into their places from the right, and any left over go in front."""
    digits, parts = list(whole), []
    for token in reversed(tokens):
        if token.code in _DIGITS:
            parts.append(digits.pop() if digits else "0" * (token.code == "0"))
        else:
            parts.append(token.text)
    return "".join([*digits, *reversed(parts)]).strip()
