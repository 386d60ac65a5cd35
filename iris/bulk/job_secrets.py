"""Keep every row's secrets out of every other row's trace, report and result.

A site may show one row the password of another. A job has too many to give them all to each row's masker, so they
are looked up in whatever is about to be kept, and only those that are found are masked.
"""

from __future__ import annotations

import bisect
import contextlib
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote_plus

from pydantic import BaseModel

from iris.masking import Masker
from iris.settings import Settings
from iris.traces.records import Span, Trace
from iris.traces.store import TraceStore

M = TypeVar("M", bound=BaseModel)

SEPARATOR = "\x00"
"""Between a column's values. No cell may hold it."""
# Among thousands of shorter ones, some would equal any year or amount on the page.
_SHORTEST = 6
# Iris's own ids, times and words, which no password may rewrite.
_STRUCTURAL = frozenset(
    (
        "trace_id",
        "span_id",
        "start_time",
        "end_time",
        "timestamp",
        "status",
        "role",
        "reason",
        "action_type",
        "strategy",
    )
)


class JobSecrets:
    def __init__(self) -> None:
        self._columns: Mapping[str, str] = {}
        self._names: set[str] = set()
        self._sorted: list[str] = []
        self._lengths: set[int] = set()
        self._starts: set[str] = set()
        self._params: Mapping[str, str] = {}
        self._masker = Masker()

    def begin_row(
        self, columns: Mapping[str, str], names: Iterable[str], params: Mapping[str, str], masker: Masker
    ) -> None:
        """`names` are the parameters known to be secret. Any of `params` that reaches the row's `masker` is too."""
        if columns is not self._columns:
            self._columns, self._names, self._sorted, self._lengths, self._starts = columns, set(), [], set(), set()
        self._params, self._masker = params, masker
        self._learn(names)

    def _learn(self, names: Iterable[str]) -> None:
        for name in set(names) - self._names:
            self._names.add(name)
            values = [value for value in self._columns.get(name, "").split(SEPARATOR) if len(value) >= _SHORTEST]
            self._sorted = sorted([*self._sorted, *values])
            self._lengths.update(map(len, values))
            self._starts.update(value[:_SHORTEST] for value in values)

    @property
    def any(self) -> bool:
        known = self._masker.secrets
        self._learn(name for name, text in self._params.items() if text in known)
        return bool(self._sorted)

    def found_in(self, value: object) -> set[str]:
        """The job's secrets in some plain data."""
        texts = _texts(value) if self.any else ()
        return {secret for text in texts for each in {text, unquote_plus(text)} for secret in self._in_text(each)}

    def _in_text(self, text: str) -> Iterator[str]:
        for at in (at for at in range(len(text)) if text[at : at + _SHORTEST] in self._starts):
            for length in self._lengths:
                part, cut, _ = text[at : at + length].partition("…")
                place = bisect.bisect_left(self._sorted, part)
                for secret in self._sorted[place : place + 1]:
                    if secret == part or (cut and len(part) >= _SHORTEST and secret.startswith(part)):
                        yield secret

    def without(self, model: M) -> M:
        if not (self.any and (found := self.found_in(data := model.model_dump()))):
            return model
        masker = Masker()
        for secret in found:
            masker.add(secret)
        return model.model_validate(_masked(data, masker))


def _parts(text: str) -> Any:
    """A trace holds receipts and outputs as JSON in a string."""
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(text) if text.startswith("{") else None
    return None


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield from _texts(parts) if (parts := _parts(value)) else [value]
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ():
        yield from _texts(item)


def _masked(value: Any, masker: Masker) -> Any:
    if isinstance(value, str):
        return json.dumps(_masked(parts, masker)) if (parts := _parts(value)) else masker.known(value)
    if isinstance(value, dict):
        return {key: item if key in _STRUCTURAL else _masked(item, masker) for key, item in value.items()}
    return [_masked(item, masker) for item in value] if isinstance(value, list | tuple) else value


class RowTraces(TraceStore):
    """Nothing reaches the disk with a secret of the job in it."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(
            settings.path(settings.db_path),
            tenant=settings.tenant,
            timeout_ms=settings.timeout_ms,
            retention_days=settings.retention_days,
            mask_personal_data=settings.mask_personal_data,
        )
        self.secrets = JobSecrets()

    def save_trace(self, trace: Trace) -> None:
        super().save_trace(self.secrets.without(trace))

    def save_span(self, trace_id: str, span: Span) -> None:
        super().save_span(trace_id, self.secrets.without(span))

    def rescue(self, trace: Trace, spans: Iterable[Span] = ()) -> Path | None:
        return super().rescue(self.secrets.without(trace), map(self.secrets.without, spans))
