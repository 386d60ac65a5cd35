"""The shape of an answer, and what it means that another answer has another.

A shape maps each key to the kind of its value. It keeps booleans, and no other value: a short text is a digest.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote

from iris.equivalence import folded, is_telling, same_value
from iris.outcomes.verdict import Answer
from iris.outcomes.wording import Data, digest, sounds_failed
from iris.page.traffic import SOCKET, Aftermath, Request
from iris.wire.classifier import is_batch
from iris.wire.fields import answer_fields, fields_of, holds_value, key_name, parsed
from iris.wire.formats import is_markup, json_records, read_markup

Shape = dict[str, str]
TYPE, _HEADERS = "$", "$names"
_MOST_KEYS, _SHORT_LIST, _SHORT_TEXT = 32, 8, 200
_RECORD = 6
"""An answer with more keys is a record, whose words and flags are its data."""
_BOOLEANS, _NOTHING = ("true", "false"), ("null", "empty", "0", "false")
_ITEM = re.compile(r"(|.*?\.)_\d(?:\.|$)")
_ACKNOWLEDGEMENTS = {status.phrase.casefold() for status in HTTPStatus} | {"true", "success"}
# These names only ever weaken a witness.
_ERROR_KEY = re.compile(r"(^|[._-])(\w*err(or)?s?(_?(message|msg|code)s?)?|failed|failures?|exception|fault)$", re.I)
_VERDICT_KEY = re.compile(r"(^|[._-])(is_?)?(ok|success(ful)?|status(_?code)?|state|result|code|valid|saved)$", re.I)
_BOOKKEEPING = re.compile(
    r"request|trace|correlation|span|took|time|date|duration|elapsed|version|jsonrpc|token|nonce", re.I
)


def _entries(value: Any, place: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """A short list may be a batch, with a verdict in each item. A long one says only that it is there."""
    if isinstance(value, str) and value[:1] in "{[":
        value = json_records(value) or value
    if isinstance(value, list) and value:
        yield place, value
        value = {f"_{at}": item for at, item in enumerate(value)} if len(value) <= _SHORT_LIST else None
    elif not (isinstance(value, dict) and value):
        yield place, value
    for key, item in list(value.items())[:60] if isinstance(value, dict) and depth < 6 else ():
        yield from _entries(item, f"{place}.{key_name(key)}".lstrip("."), depth + 1)


def _structure(answer: Request) -> list[tuple[str, Any]] | None:
    body = parsed(answer.answer or "", answer.mime)
    found = None if isinstance(body, str) else [pair for pair in _entries(body) if pair[0] or body]
    return found and sorted(found, key=lambda pair: (_depth(pair[0]), not isinstance(pair[1], bool)))


def _depth(place: str) -> int:
    return sum(not re.fullmatch(r"_\d", key) for key in place.split("."))


def _kind(place: str, value: Any, data: Data) -> str:
    if isinstance(value, bool) or value is None:
        return "null" if value is None else str(value).lower()
    if isinstance(value, int) and _VERDICT_KEY.search(place) and 100 <= value < 600:
        return f"{value // 100}xx"
    if not value or not isinstance(value, str | int | float):
        return "list" if value else "0" if value == 0 else "empty"
    if any(same_value(str(value), text) for text in data.named.values() if is_telling(text)):
        return "echo"
    if not isinstance(value, str):
        return "number"
    words = data.words(value) if len(value) <= _SHORT_TEXT and not re.fullmatch(r"[!-~]*\d[!-~]*", value) else ()
    spoken = " " in value or not value.isascii() or value.islower() or value.isupper() or value.istitle()
    return f"word:{digest(words)}" if words and spoken else "text"


def shape_of(answer: Request, data: Data) -> Shape:
    """With only `TYPE` if the body is not known: it was too large, or is still open, or went with its page."""
    text, told = answer.answer, [value for value in data.named.values() if is_telling(value)]
    shape = {_HEADERS: "echo"} if any(holds_value(unquote(answer.names), value) for value in told) else {}
    if answer.mime == "binary" or not (text and text.strip()):
        return shape | {TYPE: "unread" if text is None and answer.status != 204 else "binary" if text else "none"}
    if (entries := _structure(answer)) is not None:
        kinds = [(place or "_", _kind(place, value, data)) for place, value in entries if not data.names_data(place)]
        echo = [pair for pair in kinds[_MOST_KEYS:] if pair[1] == "echo"][:2]
        return {TYPE: "json", **dict(kinds[:_MOST_KEYS] + echo), **shape}
    texts = [each for _, each in answer_fields(answer)]
    shape[TYPE], said = "html" if is_markup(text) else "text", " ".join(texts).strip()
    if len(said) <= _SHORT_TEXT and not re.fullmatch(r"[!-~]{12,}", said):  # That would be a token.
        shape["_"] = f"word:{digest(data.words(said))}"
    return shape | ({"_echo": "echo"} if any(folded(each) == folded(value) for each in texts for value in told) else {})


def error_in(answer: Request) -> str | None:
    """The key by which an answer says that it failed, as far as protocols and English show."""
    for place, value in _structure(answer) or ():
        name = re.sub(r"(^|\.)_\d", "", place).strip(".")
        if name.count(".") > 2 or ("." in name and not re.match(r"(data|errors?|result|payload|body|actions)\.", name)):
            continue
        verdict = _VERDICT_KEY.search(name) and not name.endswith("code") and name != "state"
        refused = value is False or (isinstance(value, str) and len(value) < 12 and sounds_failed(value))
        status = name.endswith("status") and isinstance(value, int) and 400 <= value < 600
        listed = _ERROR_KEY.search(name.rpartition(".")[0])
        if (value and (_ERROR_KEY.search(name) or listed)) or (verdict and refused) or status:
            return name
    return None


def names_in_answer(answer: Request) -> list[str]:
    """The names and codes in it, which a message may repeat."""
    texts = [
        value for _, value in (_structure(answer) or ())[:_MOST_KEYS] if isinstance(value, str) and len(value) <= 40
    ]
    return [text for text in texts if all(word[0].isupper() or word[0].isdigit() for word in text.split())]


def asks_for_password(answer: Request) -> bool:
    return is_markup(answer.answer or "") and read_markup(answer.answer or "")[1] == 1


def answers_to(request: Request, afters: Sequence[Aftermath]) -> list[Request]:
    """On a socket any later frame may be the answer, so those that bear most on the message come first."""
    if request.method != SOCKET:
        return [request.last_hop]
    frames = [frame for after in afters for frame in after.socket_received if frame.frame_id == request.frame_id]
    usual = {re.sub(r"\d+", "", frame.payload[:80]) for frame in frames if frame.started_ms < request.started_ms}
    sent = {text for place, text in fields_of(request) if place[:1] not in "/?" or not place}

    def bearing(frame: Request) -> tuple[bool, bool, bool]:
        texts = {text for _, text in answer_fields(frame)}
        return re.sub(r"\d+", "", frame.payload[:80]) not in usual, bool(texts & {*_BOOLEANS}), bool(texts & sent)

    return sorted(
        [frame for frame in frames if frame.started_ms >= request.started_ms][:200], key=bearing, reverse=True
    )


def _family(kind: str) -> str:
    return "text" if kind.startswith("word:") else kind


def _aligned(recorded: Shape, now: Shape) -> tuple[Shape, set[str]]:
    """The new shape under the recorded keys, without any envelope; and the keys whose kind is there by another name."""
    by_name = {place.rpartition(".")[2]: place for place in reversed(now) if place not in recorded}
    found = {key: key if key in now else by_name.get(key.rpartition(".")[2], "") for key in recorded}
    spare = Counter(now[key] for key in now.keys() - found.values() if now[key] in ("true", "echo", "number"))
    aligned, renamed = {key: now[place] for key, place in found.items() if place}, set()
    for key in [key for key in recorded if key not in aligned and not _BOOKKEEPING.search(key)]:
        if spare[recorded[key]] > 0 and not any(map(_ERROR_KEY.search, now)):
            aligned[key], spare[recorded[key]] = recorded[key], spare[recorded[key]] - 1
            renamed.add(key)
    return aligned, renamed


def _lists(shape: Shape) -> dict[str, dict[str, str]]:
    """For each list, the part of the shape that its items have."""
    found: dict[str, dict[str, str]] = {}
    for key, kind in shape.items():
        if item := _ITEM.match(key):
            found.setdefault(item[1], {})[key] = kind
    return found


def _without_collections(recorded: Shape, now: Shape, sent: Request) -> tuple[Shape, Shape, bool]:
    """A list of the site's records comes with a refusal too, unlike a batch, whose items answer the request's own.

    Of such a list only flags are compared, and only while its length stays. Also gives whether one echoed the data.
    """
    was, has, left_out, echoed = _lists(recorded), _lists(now), set[str](), False
    for place in was.keys() | has.keys():
        old, new = was.get(place, {}), has.get(place, {})
        length, length_now = (len({key[len(place) :].partition(".")[0] for key in items}) for items in (old, new))
        had_echo = "echo" in old.values()
        if length != length_now or (had_echo and "echo" not in new.values()) or (length > 1 and not is_batch(sent)):
            flags = {key for key, kind in old.items() if kind in _BOOLEANS and length == length_now and not had_echo}
            left_out |= {*old, *new, *[place.rstrip(".") or "_"] * (length != 1)} - flags
            echoed |= had_echo
    kept = [{key: kind for key, kind in shape.items() if key not in left_out} for shape in (recorded, now)]
    return kept[0], kept[1], echoed


def compare(recorded: Shape, answer: Request, sent: Request, data: Data) -> tuple[Answer, str]:
    now = shape_of(answer, data)
    if (key := error_in(answer)) and not any(key in place and now.get(place) == recorded[place] for place in recorded):
        return Answer.AGAINST, f"it has `{key}`"
    # A word of the site's own stays one, though this run's data has it too.
    texts = [(place, text) for place, text in _structure(answer) or () if isinstance(text, str) and place in recorded]
    now |= {
        place: recorded[place] for place, text in texts if recorded[place] == f"word:{digest(Data({}).words(text))}"
    }
    recorded, now, echoed = _without_collections(recorded, now, sent)
    sign, why = _compare_shapes(recorded, now, answer, sent)
    # The list may have had the value before, so it says no more than a message does.
    listed = echoed and any(_kind("", text, data) == "echo" for _, text in answer_fields(answer))
    return (Answer.MESSAGE, "") if listed and sign is Answer.SILENT else (sign, why)


def _compare_shapes(recorded: Shape, now: Shape, answer: Request, sent: Request) -> tuple[Answer, str]:
    if recorded.get(_HEADERS) == now.get(_HEADERS) == "echo":
        return Answer.WITNESS, ""
    types = recorded[TYPE], now[TYPE]
    if types[0] in ("unread", "unseen", "none") or types[1] in ("unread", "binary"):
        grown = types == ("none", "json") and len(now) > 1
        return (Answer.REWORDED, "it is no longer empty") if grown else (Answer.SILENT, "")
    if types[0] != types[1]:
        return Answer.AGAINST, f"it is {types[1]}, not {types[0]} as recorded".replace("is none", "is empty")
    was, (has, renamed) = {key: kind for key, kind in recorded.items() if key[0] != TYPE}, _aligned(recorded, now)
    # A value that only repeats the request's own, as the id of an RPC does, tells nothing.
    asked = {(place.rpartition(".")[2], text) for place, text in fields_of(sent)}
    repeated = {name for place, text in answer_fields(answer) if (name := place.rpartition(".")[2], text) in asked}
    own = {key for key in was if key.rpartition(".")[2] not in repeated and not _BOOKKEEPING.search(key)}
    agreed = {key for key in was if has.get(key) == was[key] and (key in own or was[key] == "echo")}
    record = len(was) > _RECORD and len(agreed) > len(own) / 2
    changed = [key for key in sorted(own) if key in has and has[key] != was[key]]
    for key in changed:
        named = bool(_VERDICT_KEY.search(key) or _ERROR_KEY.search(key))
        turned = was[key] in _BOOLEANS and (has[key] in _BOOLEANS or was[key] == "true") and not record
        emptied = named and (was[key] in _NOTHING) != (has[key] in _NOTHING) and _depth(key) <= 2
        if turned or emptied or was[key].endswith("xx"):
            return Answer.AGAINST, f"its `{key}` is {_family(has[key])}, not {_family(was[key])} as recorded"
    proven = any(was[key] in ("true", "echo") for key in agreed)
    telling = [key for key in was if was[key] not in _NOTHING and (key in own or was[key] == "echo")]
    lost = [key for key in telling if has.get(key, "null") in _NOTHING]
    if lost and len(agreed) < len(lost) * (1 if proven else 3) and types[0] == "json":
        return Answer.AGAINST, f"it lacks `{min(lost)}`"
    reworded = [key for key in changed if "text" in (_family(was[key]), _family(has[key])) and was[key] != "echo"]
    reworded = [key for key in reworded if was[key] != "text" and (not record or _VERDICT_KEY.search(key))]
    reworded += [key for key in now.keys() - recorded.keys() if now[key].startswith("word:") and not (record or proven)]
    if reworded and not any(was[key] == "true" for key in agreed) and not (proven and types[0] != "json"):
        return Answer.REWORDED, f"its `{min(reworded)}` is not as recorded".replace("its `_` is", "its words are")
    # A refusal has flags and numbers of its own, so one under a new name tells nothing by itself.
    if item := next((key for key in sorted(renamed) if _ITEM.match(key) and was[key] != "echo"), None):
        return Answer.REWORDED, f"it lacks `{item}`"
    telling = [key for key in agreed if key not in renamed or (was[key] == "echo" and len(renamed) > 1)]
    if any(was[key] in ("true", "echo", "number") or (was[key] == "text" and key != "_") for key in telling):
        return Answer.WITNESS, ""
    said = {folded(text).strip('"') for _, text in answer_fields(answer)} - _ACKNOWLEDGEMENTS
    worded = any(was[key].startswith("word:") and was[key] != f"word:{digest(())}" for key in agreed) and bool(said)
    return Answer.MESSAGE if worded or any(was[key] == "2xx" for key in agreed) else Answer.SILENT, ""
