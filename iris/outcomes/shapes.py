"""The shape of an answer, and what it means that another answer has another.

A shape maps each key to the kind of its value. It keeps booleans, and no other value: a short word is a digest.
"""

from __future__ import annotations

import re
from collections import Counter
from enum import Enum
from itertools import islice
from typing import Any

from iris.outcomes.payloads import is_telling, leaves, parse_json, squeezed
from iris.outcomes.wording import Data, digest, sounds_done, sounds_failed
from iris.page.traffic import Request

Shape = dict[str, str]
TYPE = "$"
_MOST_KEYS = 24
_SMALL = 3
_SHORT_TEXT = 200
_BOOLEANS = ("true", "false")
_NOTHING = ("null", "empty", "0", "false")
_WORD = re.compile(r"[^\W\d]{1,24}")
# Names that make a difference weigh more. None of them confirms anything.
_ERROR_KEY = re.compile(
    r"(^|[._-])(err(or)?s?(_?(message|msg|code)s?)?|failed|failures?|exception|fault)$", re.IGNORECASE
)
_VERDICT_KEY = re.compile(
    r"(^|[._-])(is_?)?(ok|success(ful)?|status(_?code)?|state|result|code|valid|saved)$", re.IGNORECASE
)


class Sign(Enum):
    CONFIRMS = "confirms"
    """It agrees, in something that tells success from refusal."""
    SILENT = "silent"
    """It agrees, but a refusal might look the same."""
    REWORDED = "reworded"
    ABSENT = "absent"
    DIFFERS = "differs"
    CONTRADICTS = "contradicts"


def _kind(place: str, value: Any, data: Data) -> str:
    if isinstance(value, bool) or value is None:
        return "null" if value is None else str(value).lower()
    if isinstance(value, int | float):
        coded = _VERDICT_KEY.search(place) and isinstance(value, int) and 100 <= value < 600
        return f"{value // 100}xx" if coded else "number" if value else "0"
    if not value or not isinstance(value, str):
        return "list" if value else "empty"
    if any(squeezed(value) == squeezed(text) for text in data.named.values() if is_telling(text)):
        return "echo"
    words = data.words(value) if len(value) <= _SHORT_TEXT else ()
    token = _WORD.fullmatch(value) and (value.islower() or value.isupper() or value.istitle())
    return f"word:{digest(words)}" if words and (token or " " in value or not value.isascii()) else "text"


def _pruned(value: Any, depth: int = 0) -> Any:
    """A list of records says only that it is there. A short mixed one is a tuple, as in a socket's frames."""
    if isinstance(value, dict):
        return {key: _pruned(item, depth + 1) for key, item in islice(value.items(), 60)} if depth < 5 else [0]
    if isinstance(value, list) and value:
        if not depth and (len(value) == 1 or (len(value) <= 6 and len(set(map(type, value))) > 1)):
            return {f"_{at}": _pruned(item, depth + 1) for at, item in enumerate(value)}
        return _LIST
    return value


_LIST = ("list",)


def _entries(text: str) -> list[tuple[str, Any]] | None:
    parsed = parse_json(text)
    if parsed is None:
        return None
    found = [(place, value) for place, value in leaves(_pruned(parsed)) if place or parsed]
    return sorted(found, key=lambda pair: (pair[0].count("."), not isinstance(pair[1], bool)))[:_MOST_KEYS]


def shape_of(answer: Request, data: Data) -> Shape:
    """With only `TYPE` if the body is not known: it was too large, or streamed, or went with its page."""
    text = answer.answer
    if answer.mime == "binary" or not (text and text.strip()):
        return {TYPE: "unread" if text is None and answer.status != 204 else "binary" if text else "none"}
    if (entries := _entries(text)) is not None:
        kinds = {place or "_": _kind(place, value, data) for place, value in entries}
        return {TYPE: "json", **{place: kind for place, kind in kinds.items() if not data.names_data(place)}}
    html = bool(re.search(r"</\w+>|<(!doctype|input|br|img)\b", text[:5_000], re.IGNORECASE))
    said = re.sub(r"(?is)<(script|style)\b.*?</\1>|<[^>]*>", " ", text) if html and len(text) < 20_000 else text
    shape = {TYPE: "html" if html else "text"}
    if len(said.strip()) <= _SHORT_TEXT and not re.fullmatch(r"[!-~]{12,}", said.strip()):  # That would be a token.
        shape["_"] = f"word:{digest(data.words(said))}"
    return shape


def texts_in(answer: Request) -> list[str]:
    """The names and codes in a JSON answer, which a message may repeat."""
    values = (value for _, value in _entries(answer.answer or "") or () if isinstance(value, str))
    return [
        value
        for value in values
        if len(value) <= 40 and all(word[0].isupper() or word[0].isdigit() for word in value.split())
    ]


def asks_for_password(answer: Request) -> bool:
    return len(re.findall(r"""type\s*=\s*["']?password""", answer.answer or "", re.IGNORECASE)) == 1


def reports_error(answer: Request) -> str | None:
    """The key by which a JSON answer says that it failed, as far as English shows."""
    for place, value in _entries(answer.answer or "") or ():
        if place.count(".") > 2 or (place.count(".") and not re.match(r"data\.|_\d|errors?\.|result\.", place)):
            continue
        error = any(map(_ERROR_KEY.search, (place, place.rpartition(".")[0]))) or place.endswith("serErrors")
        verdict = _VERDICT_KEY.search(place) and not place.endswith(("state", "code"))
        if (error and value and not (isinstance(value, str) and sounds_done(value))) or (
            verdict and (value is False or (isinstance(value, str) and len(value) < 12 and sounds_failed(value)))
        ):
            return place
    return None


def _by_name(shape: Shape) -> Shape:
    """By each value's own key, so that an envelope around the answer changes nothing."""
    return {place.rpartition(".")[2]: kind for place, kind in reversed(shape.items()) if place != TYPE}


def _family(kind: str) -> str:
    return "text" if kind.startswith("word:") else kind


def compare(recorded: Shape, now: Shape, sent: dict[str, str] | None = None) -> tuple[Sign, str]:
    """`sent` holds the request's own fields: a boolean that only repeats one of them is data."""
    types = recorded[TYPE], now[TYPE]
    if "unread" in types or types[0] == "none":
        return (
            (Sign.REWORDED, "it is no longer empty")
            if types == ("none", "json") and len(now) > 1
            else (Sign.SILENT, "")
        )
    if types[1] == "binary" != types[0]:  # Unreadable, so it shows neither success nor refusal.
        return Sign.SILENT, f"it is binary, not {types[0]} as recorded"
    if types[0] != types[1]:
        return Sign.DIFFERS, f"it is {types[1]}, not {types[0]} as recorded".replace("is none", "is empty")
    was, has = _by_name(recorded), _by_name(now)
    if types[0] != "json":
        both = "_" in was and "_" in has
        return (
            (Sign.SILENT, "")
            if not both
            else (Sign.CONFIRMS, "")
            if was == has
            else (Sign.REWORDED, "it says something else")
        )
    echoed = {key for key, kind in has.items() if kind in _BOOLEANS and (sent or {}).get(key) == kind}
    changed = {key for key in was.keys() & has.keys() if was[key] != has[key]} - echoed
    agreed = {key: kind for key, kind in was.items() if has.get(key) == kind}
    whole = len(agreed) >= 4 and "echo" in agreed.values()  # The record came back, and one flag of it is data.
    for key in sorted(changed):
        verdict, other_flags = bool(_VERDICT_KEY.search(key) or _ERROR_KEY.search(key)), "true" in agreed.values()
        flipped = was[key] in _BOOLEANS and (has[key] in _BOOLEANS or was[key] == "true")
        coded = was[key].endswith("xx") or (verdict and (was[key] in _NOTHING) != (has[key] in _NOTHING))
        if (flipped and (verdict or not (whole or other_flags))) or coded:
            return Sign.CONTRADICTS, f"its `{key}` is {_family(has[key])}, not {_family(was[key])} as recorded"
    lost = {key for key in was if was[key] not in (*_NOTHING, "list") and has.get(key, "null") in _NOTHING} - echoed
    gained = Counter(_family(kind) for key, kind in has.items() if key not in was)
    if (
        lost and not Counter(_family(was[key]) for key in lost) - gained
    ):  # Renamed, if more than text is left to show it.
        agreed |= {key: was[key] for key in lost if _family(was[key]) != "text"}
        lost = {key for key in lost if key not in agreed}
    telling = any(kind in ("true", "echo") for kind in agreed.values())
    if lost and not (telling and len(agreed) >= len(lost)) and len(agreed) < 3 * len(lost):
        return Sign.DIFFERS, f"it lacks `{min(lost)}`"
    filled = [key for key in changed if was[key] in _NOTHING and not whole and len(was) <= 2 * _SMALL]
    reworded = [
        key for key in changed if was[key].startswith("word:") and (len(was) <= _SMALL or _VERDICT_KEY.search(key))
    ]
    if (other := filled or reworded) and not ("true" in agreed.values() and not filled):
        grave = filled or _VERDICT_KEY.search(other[0])
        return Sign.DIFFERS if grave else Sign.REWORDED, f"its `{min(other)}` is not as recorded"
    if not telling and any(was[key].startswith("word:") for key in changed):  # It may be saying why it refused.
        return Sign.SILENT, ""
    if any(kind not in ("text", "null", "empty") for kind in agreed.values()):
        return Sign.CONFIRMS, ""
    return (Sign.REWORDED, f"it has gained `{min(has.keys() - was.keys())}`") if gained else (Sign.SILENT, "")
