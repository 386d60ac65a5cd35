"""What a job keeps of a cell in place of its text: enough to know it again, and nothing to read."""

from __future__ import annotations

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable, Mapping

from iris.bulk.input.table import folded

_LOOSE_DIGITS = 16
# Enough to notice that a secret has changed, and far too few to confirm a guess at it.
_SECRET_DIGITS = 3


def digest(value: object) -> bytes:
    return hashlib.blake2b(json.dumps(value).encode(), digest_size=16).digest()


def mark(salt: str, text: str) -> str:
    plain = re.sub(r"^0+(?=.)|\.0+$", "", "".join(unicodedata.normalize("NFKC", text).casefold().split()))
    return digest([salt, plain]).hex()[:_LOOSE_DIGITS] + digest([salt, "exactly", text]).hex()[:8]


def secret_mark(salt: str, text: str) -> str:
    return digest([salt, "exactly", text]).hex()[:_SECRET_DIGITS]


def of_values(names: Iterable[str], values: Mapping[str, str]) -> str:
    """The same for rows that a person would say have the same values for these names."""
    return digest([loosely(mark("", values.get(name, ""))) for name in names]).hex()


def loosely(whole: str) -> str:
    """The part of a mark that outlasts what saving and retyping do: letter case, spaces and outer zeros."""
    return whole[:_LOOSE_DIGITS]


def shortened(mark: str) -> str:
    """The mark as it would be of a secret."""
    return mark[_LOOSE_DIGITS:][:_SECRET_DIGITS] or mark


def differ(one: str, other: str) -> bool:
    """Whether two marks are of different texts, even if only one was made of a secret."""
    return one != other if len(one) == len(other) else shortened(one) != shortened(other)


def of_parameter(name: str) -> str:
    """The name of a parameter's mark."""
    return f"={name}"


def of_column(column: str) -> str:
    """The name of the mark of a column that fills no parameter."""
    return f"#{folded(column) or column}"


def is_parameter(name: str) -> bool:
    return name.startswith("=")
