"""Keep a run in the trace store as it goes. A step is written as unknown before it acts, so a kill loses nothing."""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from iris.batch.results import RunResult, StepResult
from iris.errors import IrisError
from iris.masking import Masker, each_text, names_a_secret
from iris.page.redaction import masked
from iris.remedies import Remedy
from iris.runtime.calibration import tallies
from iris.runtime.options import Options
from iris.screening.personal_data import find_personal_data
from iris.sentinel.gate import Claim, Sentinel
from iris.traces.records import Span, Trace, iso, new_span_id, new_trace_id
from iris.traces.store import TraceStore


class Journal:
    def __init__(
        self, store: TraceStore, sentinel: Sentinel, lesson: str, parameter_names: list[str], options: Options
    ) -> None:
        self._store, self._sentinel = store, sentinel
        self._claim: Claim | None = None
        self.trace_id = new_trace_id()
        self.started_at = time.time()
        self._trace = Trace(
            trace_id=self.trace_id,
            agent_name=lesson,
            framework="iris",
            input=json.dumps({"parameters": parameter_names}),
            timestamp=iso(self.started_at),
            metadata={"status": "running", "lesson": lesson, "dry_run": options.dry_run, "loose": not options.whole},
        )
        self._labels = options.labels or dict
        self._trace.metadata.update(self._labels(), **({"proof": True} if options.proving else {}))
        self._keys = Masker()
        self._span_ids: dict[str, str] = {}
        self._written: dict[str, StepResult] = {}

    def begin(self) -> None:
        self._claim = self._sentinel.claim()
        self._store.save_trace(self._trace)

    def heals_saved(self) -> None:
        self._store._note_heals_saved(self.trace_id)

    def _note_keys(self, text: str, named: bool) -> str:
        spans = [(0, len(text))] if named and " " not in text else [f[1:] for f in find_personal_data(text, "api_key")]
        for start, end in spans:
            self._keys.add(text[start:end])
        return text

    def _span(self, receipt: StepResult) -> Span:
        started_at = receipt.started_at or time.time()
        if receipt.output:  # The caller gets a signed link or a key whole, and the store does not.
            named = receipt.element is not None and names_a_secret(receipt.element.name)
            each_text(receipt.output, lambda text: self._note_keys(text, named))
        if receipt.output or self._keys:
            receipt = masked(receipt, self._keys).model_copy(update={"output": self._keys.data(receipt.output)})
        return Span(
            span_id=self._span_ids.setdefault(receipt.path, new_span_id()),
            name=receipt.action_type.value,
            start_time=iso(started_at),
            end_time=iso(started_at + receipt.duration_ms / 1000),
            status_code="OK" if receipt.status in ("done", "skipped") else "ERROR" if receipt.reason else "UNSET",
            status_message=receipt.message or None,
            attributes={
                "iris.step": receipt.step,
                "iris.path": receipt.path,
                "iris.status": receipt.status,
                "iris.receipt": receipt.model_dump_json(exclude_defaults=True),
            },
        )

    def step(self, receipt: StepResult, output_name: str | None = None) -> None:
        if receipt.output and names_a_secret(output_name):
            each_text(receipt.output, partial(self._note_keys, named=True))
        self._store.save_span(self.trace_id, self._span(receipt))
        self._written[receipt.path] = receipt

    def finish(self, result: RunResult, remedies: Sequence[Remedy] = (), *, patient: bool = True) -> IrisError | None:
        """Write the outcome. If the store refuses, the trace is spooled beside it and the refusal is returned."""
        metadata: dict[str, Any] = {
            **self._trace.metadata,
            **self._labels(),
            **result.model_dump(
                mode="json", include={"url", "reason", "message", "verification", "confirmed", "unconfirmed", "instead"}
            ),
            "status": "ok" if result.ok else "failed",
            "remedies": [*map(list, remedies)],
            **({"proof_says": result.proof} if result.proof else {}),
            "heals": [heal.model_dump() for heal in result.heals],
            "not_run": [
                s.model_dump(mode="json", exclude_defaults=True) for s in result.steps if s.status == "not_run"
            ],
        }
        receipts = [step for step in (result.start, *result.steps) if step and step.status != "not_run"]
        if claim := self._claim:
            # A resumed run's earlier steps were counted in its earlier trace.
            own = [step for step in receipts if step.started_at >= self.started_at]
            metadata["claims"] = [{**claim._asdict(), **tally} for tally in tallies(own)]
        for name, output in result.outputs.items():
            each_text(output, partial(self._note_keys, named=names_a_secret(name)))
        changes = {
            "output": json.dumps(self._keys.data(result.outputs)),
            "latency_ms": result.duration_ms,
            "metadata": metadata,
        }
        trace = self._trace.model_copy(update=changes)
        refusal = None
        try:
            if patient:
                self._store.finish(
                    trace, [self._span(step) for step in receipts if self._written.get(step.path) != step]
                )
                return None
        except IrisError as error:
            refusal = error
        self._store.rescue(trace, [self._span(step) for step in receipts])
        return refusal
