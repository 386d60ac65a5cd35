"""A capture as a file: one JSON object a line, without secrets, readable by its owner alone.

The first line has the version. Each element is written once, and a snapshot lists its elements by number.
"""

from __future__ import annotations

import copy
import json
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from iris.capture import entries
from iris.capture.entries import Capture, Entry, Gesture, OwnStep, Snapshot
from iris.errors import UsageError
from iris.files import write_atomically
from iris.mapper.elements import MappedElement
from iris.masking import MASK, Masker, each_text, names_a_secret
from iris.page.traffic import Aftermath, Request
from iris.port import Json
from iris.wire.fields import answer_fields, fields_of

FORMAT_VERSION = 1
_KINDS = {kind.__name__: kind for kind in vars(entries).values() if isinstance(kind, type) and issubclass(kind, Entry)}
_SHORTEST_TOKEN = 8


@dataclass(frozen=True)
class CaptureFile:
    name: str
    capture: Capture
    secrets: list[str]
    """What stands in for each secret. Two places that held the same secret hold the same stand-in."""
    run: Json | None = None
    """Of a replay: its lesson and its values."""


@cache
def _adapter(kind: str) -> TypeAdapter[Any]:
    return TypeAdapter(_KINDS[kind])


def _messages(capture: Capture) -> Iterator[Request]:
    for after in capture.latest_effects():
        yield from (*after.requests, *after.blocked, *after.socket_sent, *after.socket_received)


def _typed_secrets(capture: Capture, known: Masker) -> dict[Entry, str]:
    """Each report of a secret, and of each part of it as it was typed, with the whole secret."""
    found: dict[Entry, str] = {}
    whole = None
    for entry in reversed(capture.entries):
        if isinstance(entry, OwnStep) and entry.secret and entry.value:
            found[entry] = entry.value
        elif isinstance(entry, Gesture) and entry.report["record"] == "text":
            value = entry.report["value"]
            whole = whole or (value if entry.report["secret"] or value in known.secrets else None)
            found |= {entry: whole} if whole else {}
        elif isinstance(entry, Gesture) and entry.report["record"] == "type":
            whole = None
    return found


def _hiding(secrets: dict[str, str], others: Masker) -> Callable[[str], str]:
    maskers = [(Masker(secret), secrets[secret]) for secret in sorted(secrets, key=len, reverse=True)]

    @cache
    def hide(text: str) -> str:
        for masker, stand_in in maskers:
            if (masked := masker.known(text)) != text:
                text = masked.replace(MASK, stand_in)
        return others.text(text)

    return hide


def _dumped(element: MappedElement, hide: Callable[[str], str]) -> Json:
    data = each_text({**element.model_dump(mode="json", exclude_defaults=True), "record": element.record}, hide)
    if "type" in element.attributes:  # The vocabulary of HTML gives nothing away, even if the password is "password".
        data["attributes"]["type"] = element.attributes["type"]
    return {**data, "role": element.role, "tag": element.tag, "path": element.path}


def _lines(name: str, capture: Capture, known: Masker, run: Json | None) -> Iterator[Json]:
    typed, others = _typed_secrets(capture, known), copy.deepcopy(known)
    secrets = {text: f"hidden-{at}-value" for at, text in enumerate(dict.fromkeys([*known.secrets, *typed.values()]))}
    for entry in typed:
        others.add(entry.report["value"] if isinstance(entry, Gesture) else "")
    for request in _messages(capture):
        for place, text in (*fields_of(request), *answer_fields(request)):
            others.add(text if len(text) >= _SHORTEST_TOKEN and names_a_secret(place) else "")
    hide, numbers = _hiding(secrets, others), dict[int, int]()
    yield {"format_version": FORMAT_VERSION, "name": name, "secrets": [*secrets.values()], "run": each_text(run, hide)}
    for entry in capture.entries:
        after = entry.effects and replace(
            entry.effects, requests=[r for r in entry.effects.requests if not r.redirected]
        )
        bare = replace(entry, snapshot=None, effects=after)
        data = each_text(_adapter(type(entry).__name__).dump_python(bare, mode="json", exclude_defaults=True), hide)
        if isinstance(entry, OwnStep):
            data |= {key: _dumped(element, hide) for key in ("target", "drop") if (element := getattr(entry, key))}
        if entry in typed:  # A short one is masked nowhere else.
            data.get("report", data)["value"] = secrets[typed[entry]]
            data.get("step", {})["action_value"] = secrets[typed[entry]]
        if snapshot := entry.snapshot:
            new = [element for element in snapshot.elements if id(element) not in numbers]
            numbers |= {id(element): at for at, element in enumerate(new, len(numbers))}
            data["new_elements"] = [_dumped(element, hide) for element in new]
            data["snapshot"] = [[numbers[id(each)] for each in snapshot.elements], snapshot.own, snapshot.document]
        yield {"entry": type(entry).__name__, **data}


def write_capture(
    path: str | os.PathLike[str], name: str, capture: Capture, masker: Masker, run: Json | None = None
) -> None:
    content = "".join(json.dumps(line) + "\n" for line in _lines(name, capture, masker, run))
    write_atomically(Path(path), content.encode(), private=True)


def _with_hops(after: Aftermath) -> None:
    for request in list(after.requests):
        while request.next_hop:
            after.requests.append(request := request.next_hop)
    after.requests.sort(key=lambda request: request.started_ms)


def _entry(data: Json, elements: list[MappedElement]) -> Entry:
    elements += map(MappedElement.model_validate, data.pop("new_elements", ()))
    listed = data.pop("snapshot", None)
    entry: Entry = _adapter(data.pop("entry")).validate_python(data)
    if entry.effects:
        _with_hops(entry.effects)
    return replace(entry, snapshot=Snapshot([elements[at] for at in listed[0]], *listed[1:])) if listed else entry


def read_capture(path: str | os.PathLike[str]) -> CaptureFile:
    way_out = "Make one with `iris record NAME URL --capture FILE`."
    try:
        lines = [line for line in Path(path).read_text("utf-8-sig").split("\n") if line.strip()]
        head, elements = json.loads(lines[0]), list[MappedElement]()
        if head["format_version"] > FORMAT_VERSION:
            raise UsageError(f"{path} was written by a newer Iris. Upgrade Iris to read it.", reason="newer_format")
        capture = Capture([_entry(json.loads(line), elements) for line in lines[1:]])
        return CaptureFile(head["name"], capture, head["secrets"], head["run"])
    except FileNotFoundError:
        raise UsageError(f"There is no file {path}. {way_out}", reason="file_not_found") from None
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.", reason="file_error") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise UsageError(f"{path} is not a capture, or is damaged. {way_out}", reason="bad_recording") from None
