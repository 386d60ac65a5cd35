"""The console's lines, with what is inside the objects that were logged."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, field

from iris.errors import IrisError
from iris.frozen import Frozen
from iris.port import Channel, Json

TEXT_LIMIT = 2_000
_READ_TIMEOUT_MS = 1_000
_AS_JSON = "function () { return JSON.stringify(this).slice(0, 2000); }"


class ConsoleEntry(Frozen):
    level: str
    text: str
    source: str = ""
    """The script and line that it came from."""


@dataclass
class ConsoleLine:
    level: str
    parts: list[str]
    channel: Channel
    at_ms: float
    source: str = ""
    nested: dict[int, str] = field(default_factory=dict)
    """The objects that have more in them than their preview shows, by their place among the parts."""

    async def text(self) -> str:
        while self.nested:
            at, object_id = self.nested.popitem()
            # A getter or a `toJSON` of the page's must not run just because someone reads the log.
            call = {"objectId": object_id, "functionDeclaration": _AS_JSON, "throwOnSideEffect": True}
            with contextlib.suppress(IrisError):
                reply = await self.channel.send("Runtime.callFunctionOn", call, timeout_ms=_READ_TIMEOUT_MS)
                self.parts[at] = self.parts[at] if "exceptionDetails" in reply else str(reply["result"].get("value"))
        return " ".join(self.parts)[:TEXT_LIMIT]


def logged(event: Json, channel: Channel, at_ms: float) -> ConsoleLine:
    frames, values = event.get("stackTrace", {}).get("callFrames", ()), event["args"][:20]
    nested = {at: value["objectId"] for at, value in enumerate(values) if _has_more(value)}
    return ConsoleLine(
        event["type"], [*map(_shown, values)], channel, at_ms, _source(frames[0] if frames else {}), nested
    )


def thrown(event: Json, channel: Channel, at_ms: float) -> ConsoleLine:
    details = event["exceptionDetails"]
    return ConsoleLine(
        "error", [_shown(details.get("exception") or {"value": details["text"]})], channel, at_ms, _source(details)
    )


def _source(place: Json) -> str:
    return f"{place['url'].partition('?')[0][:200]}:{place['lineNumber'] + 1}" if place.get("url") else ""


def _is_data(value: Json) -> bool:
    return "preview" in value and value.get("subtype") in (None, "array")


def _has_more(value: Json) -> bool:
    inside = value["preview"]["properties"] if _is_data(value) else ()
    return bool(inside) and (value["preview"]["overflow"] or any(each["type"] == "object" for each in inside))


def _shown(value: Json) -> str:
    if not _is_data(value):
        return str(value.get("value", value.get("description", value.get("type"))))[:TEXT_LIMIT]
    inside = value["preview"]["properties"]
    if value.get("subtype") == "array":
        return f"[{', '.join(each.get('value', '') for each in inside)}]"
    return "{" + ", ".join(f"{each['name']}: {each.get('value', '')}" for each in inside) + "}"
