"""Read a run back out of the trace store. A part that is missing or damaged costs only that part."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from iris.batch.results import Scene, StepResult, Verification
from iris.errors import UsageError
from iris.frozen import Frozen
from iris.lessons.tree import without_turns
from iris.text import quoted
from iris.traces.records import Span, Trace
from iris.traces.store import TraceStore

_PNG_IN_BASE64 = re.compile(r"iVBORw0KGgo[A-Za-z0-9+/=]*")


class JobRow(Frozen):
    """The row of a bulk job that a run was for."""

    id: str
    name: str
    out: str
    row: int
    arguments: tuple[str, ...]


@dataclass(frozen=True)
class StoredRun:
    trace: Trace
    steps: list[StepResult]
    scene: Scene | None
    verification: Verification | None
    outputs: dict[str, Any]
    transaction_id: str | None
    notes: list[str]
    """What could not be read."""

    def said(self, key: str) -> str:
        return str(self.trace.metadata.get(key) or "")

    @property
    def status(self) -> str:
        return self.said("status") if self.said("status") in ("ok", "failed") else "running"

    @property
    def job(self) -> JobRow | None:
        with suppress(ValueError):
            return JobRow.model_validate(self.trace.metadata.get("job"))
        return None

    @property
    def exposure(self) -> str:
        """Of a row: "none", "reads" or "writes". One that never ended has not said how far it got."""
        return "writes" if self.status == "running" or self.said("reason") == "killed" else self.said("exposure")

    @property
    def has_values(self) -> bool:
        return '"parameters": []' not in (self.trace.input or "")

    @property
    def doubted(self) -> list[str]:
        """The paths of the writes that nothing confirms, in a run that ran to its end."""
        whole = self.status == "ok" and not self.said("dry_run") and all(s.status != "not_run" for s in self.steps)
        return [str(path) for path in self.trace.metadata.get("unconfirmed") or ()] if whole else []

    @property
    def outcome(self) -> str:
        return "unconfirmed" if self.doubted else self.status

    @property
    def failed(self) -> StepResult | None:
        return next((step for step in self.steps if step.status in ("failed", "unknown")), None)

    @property
    def healed(self) -> list[StepResult]:
        """Of a step in a loop, its first heal."""
        firsts: dict[str, StepResult] = {}
        for step in self.steps:
            if step.heal and step.status == "done":
                firsts.setdefault(without_turns(step.path), step)
        return list(firsts.values())


def read_run(store: TraceStore, trace_id: str) -> StoredRun:
    trace = store.get_trace(trace_id)
    if trace is None:
        message = f"There is no run {quoted(trace_id)} in {store.path}. `iris dashboard` lists those there are."
        raise UsageError(message, reason="unknown_run")
    if trace.framework != "iris":
        message = f"Trace {quoted(trace_id)} is not a browser run, so it has no report. See it in `iris dashboard`."
        raise UsageError(message, reason="not_a_run")
    notes: list[str] = []
    receipts = [_receipt(span, notes) for span in store.get_spans(trace_id)]
    with suppress(ValueError, TypeError):
        receipts += map(StepResult.model_validate, trace.metadata.get("not_run") or ())
    verification, outputs = None, {}
    with suppress(ValueError):
        verification = Verification.model_validate(trace.metadata.get("verification"))
    with suppress(ValueError, TypeError):
        outputs = dict(json.loads(trace.output or "{}"))
    return StoredRun(
        trace=trace,
        steps=sorted(filter(None, receipts), key=lambda receipt: receipt.step),
        scene=_scene(store.attachment(trace_id, "scene"), notes),
        verification=verification,
        outputs=outputs,
        transaction_id=next((v.transaction_id for v in store.get_verdicts(trace_id) if v.transaction_id), None),
        notes=notes,
    )


def _receipt(span: Span, notes: list[str]) -> StepResult | None:
    with suppress(ValueError, KeyError):
        return StepResult.model_validate_json(span.attributes["iris.receipt"])
    notes.append(f"The receipt of a {quoted(span.name)} step cannot be read. A newer Iris may have written it.")
    outline = {"step": span.attributes.get("iris.step"), "status": span.attributes.get("iris.status")}
    with suppress(ValueError):
        return StepResult.model_validate({**outline, "action_type": span.name, "message": span.status_message or ""})
    return None


def _scene(data: bytes | None, notes: list[str]) -> Scene | None:
    if data is None:
        return None
    with suppress(ValueError, AttributeError):
        content = json.loads(data)
        if content.get("format_version", 1) != 1:
            notes.append("The picture of the page was kept by a newer Iris. Upgrade Iris to see it.")
            return None
        scene = Scene.model_validate(content)
        sized = scene.viewport.width > 0 and scene.viewport.height > 0
        if sized and (not scene.screenshot or _PNG_IN_BASE64.fullmatch(scene.screenshot)):
            return scene
    notes.append("The picture of the page is damaged.")
    return None
