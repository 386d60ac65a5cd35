"""What the store keeps: traces, their spans, and the gate's verdicts."""

from __future__ import annotations

import os
import re
import time
from datetime import datetime, timezone
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from iris.frozen import Frozen

SpanKind = Literal["INTERNAL", "SERVER", "CLIENT", "PRODUCER", "CONSUMER", "LLM", "TOOL"]
SpanStatus = Literal["UNSET", "OK", "ERROR"]


def new_trace_id() -> str:
    return os.urandom(16).hex()


def new_span_id() -> str:
    return os.urandom(8).hex()


def iso(epoch_seconds: float) -> str:
    """Like 2026-01-31T09:30:00.250Z."""
    return datetime.fromtimestamp(epoch_seconds, timezone.utc).isoformat(timespec="milliseconds")[:-6] + "Z"


def epoch(text: str) -> float:
    """Seconds for an ISO 8601 date or time. With no offset it is UTC."""
    # Python 3.10 reads only its own spelling: no Z, 3 or 6 decimals, a colon in the offset.
    plain = text.strip().upper().replace("Z", "+00:00")
    if len(plain) != 29 or plain[19] != "." or plain[23] not in "+-":
        plain = re.sub(r"[.,](\d+)", lambda found: "." + found[1][:6].ljust(6, "0"), plain)
        plain = re.sub(r"(:\d\d(?:\.\d+)?[+-]\d\d)(\d\d)?$", lambda found: f"{found[1]}:{found[2] or '00'}", plain)
    try:
        moment = datetime.fromisoformat(plain)
    except ValueError:
        raise ValueError(f"{text[:40]!r} is not an ISO 8601 time; write it like 2026-01-31T09:30:00Z") from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)).timestamp()


def _a_time(text: str) -> str:
    if not 0 <= epoch(text) < 2**63 / 1e9:
        raise ValueError(f"{text[:40]!r} is outside the years 1970 to 2262")
    return text


Time = Annotated[str, AfterValidator(_a_time)]
Amount = Annotated[float, Field(ge=0, le=1e15, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=0, le=10**15)]


class ToolCall(Frozen):
    tool_name: str
    input: Any = None
    output: Any = None
    latency_ms: Amount | None = None
    error: str | None = None


class Usage(Frozen):
    prompt_tokens: Count | None = None
    completion_tokens: Count | None = None
    total_tokens: Count | None = None


class SpanEvent(Frozen):
    name: str
    timestamp: Time
    attributes: dict[str, Any] = Field(default_factory=dict)


class Span(Frozen):
    span_id: str = Field(default_factory=new_span_id)
    parent_span_id: str | None = None
    name: str
    start_time: Time
    end_time: Time | None = None
    kind: SpanKind = "INTERNAL"
    status_code: SpanStatus = "UNSET"
    status_message: str | None = None
    attributes: dict[str, Any] = Field(default_factory=dict)
    events: tuple[SpanEvent, ...] = ()


class Trace(Frozen):
    """One execution of an agent. A browser run has the framework "iris" and its lesson's name as `agent_name`."""

    trace_id: str = Field(default_factory=new_trace_id)
    agent_name: str
    framework: str | None = None
    input: str | None = None
    output: str | None = None
    tool_calls: tuple[ToolCall, ...] | None = None
    latency_ms: Amount | None = None
    token_usage: Usage | None = None
    cost_usd: Amount | None = None
    metadata: dict[str, Any] = Field(default_factory=dict)
    timestamp: Time = Field(default_factory=lambda: iso(time.time()))
    created_at: str | None = None
    """When the store first saw it. Set on traces that are read back."""


class Verdict(Frozen):
    """The gate's answer to one praxic call."""

    timestamp: str
    call: str
    allowed: bool
    rule: int | None = None
    reason: str = ""
    trace_id: str | None = None
    transaction_id: str | None = None
    target: str = ""
    explanation: str = ""
    """With `target`, for a refusal outside any run. In a run, the step's receipt has both."""


def without_turns(path: str) -> str:
    """A step's place in its lesson, which is the same in every turn of a loop."""
    return re.sub(r"\[\d+\]", "", path)
