"""The values that pass between a job's driver, its store and its workers."""

from __future__ import annotations

from enum import IntEnum
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, SkipValidation

from iris.frozen import Frozen
from iris.lessons.browser_schema import BrowserLesson
from iris.policy.rules import Approval
from iris.settings import Policy

State = Literal["pending", "running", "waiting", "done", "unconfirmed", "failed", "unknown", "duplicate", "denied"]
Status = Literal["done", "unconfirmed", "failed", "unknown", "skipped"]


class Exposure(IntEnum):
    """How far a row has gone towards changing the site. Past NONE, only a person may have it run again."""

    NONE = 0
    READS = 1
    """Only GET requests have left, which a site may yet take for a write."""
    WRITES = 2


class Job(Frozen):
    """What the store keeps of a job. It holds no secret."""

    name: str
    id: str
    """Random, so that a job that was started afresh is out of reach of its old workers."""
    run: str = ""
    """Changes with each resumption. Only the current run's workers can claim a row."""
    lesson: str
    base_url: str | None = None
    lesson_digest: str = ""
    data_digest: str = ""
    file_stamp: tuple[int, int] | None = None
    """The data file's size and time of change."""
    columns: tuple[str, ...] = ()
    """Those of the data that the results repeat."""
    column_for: dict[str, str] = Field(default_factory=dict)
    suspect_columns: tuple[str, ...] = ()
    """Their cells look like secrets. They are masked unless a run has entered them into an ordinary field."""
    outputs: tuple[str, ...] = ()
    max_failures: int = 0
    windows_file: bool = False
    parameters: tuple[str, ...] | None = None
    """Those that columns fill, and that its rows' keys are therefore made of. An old record may lack them."""
    options: dict[str, Any] = Field(default_factory=dict)
    """The arguments of `run_rows` that a resumption keeps."""
    arguments: tuple[str, ...] = ()
    """What names this job to `iris run`, in the project's folder."""
    out: str = ""
    started_at: float = 0
    has_proof: bool = False


class Instructions(Frozen):
    """What a worker needs for every row. It may hold secrets, so it is kept only while a run lasts."""

    format_version: int = 2
    lesson: BrowserLesson
    params: dict[str, str] = Field(default_factory=dict)
    column_values: dict[str, str] = Field(default_factory=dict)
    """All rows' values, joined, for each parameter that is secret or may turn out so."""
    called: dict[str, BrowserLesson] = Field(default_factory=dict)
    """The lessons that it and the set-up lesson call."""
    setup: BrowserLesson | None = None
    setup_params: dict[str, str] = Field(default_factory=dict)
    storage_state: dict[str, Any] | None = None
    heal: bool = True
    harmless: tuple[str, ...] = ()
    rates: dict[str, float] = Field(default_factory=dict)
    """Rows a minute, by origin; `*` is each of the others."""
    approval_wait_s: float = 0
    allow_writes: tuple[str, ...] | None = None
    """Set for a dry run, which holds back every other write."""
    direct: bool = False
    extremes: dict[str, list[dict[str, str]]] = Field(default_factory=dict)
    """For direct rows: the values near each end of the columns, to try on the page."""
    alike: tuple[str, ...] = ()
    """Digests of the values that the proof looks for, where several rows have the same."""
    policy: Policy = Field(default_factory=Policy)
    secret_origins: dict[str, tuple[str, ...] | None] = Field(default_factory=dict)
    seeds: tuple[str, ...] = ()
    """The secrets that give one-time codes. A worker that did not know would type the seed itself."""
    settings: dict[str, Any] = Field(default_factory=dict)


class NewRow(Frozen):
    key: str
    """Comes from the row's values and not from its place, so a file may be sorted or added to between runs."""
    number: int
    cells: dict[str, str]
    """Those that the store keeps: the key's."""
    marks: dict[str, str] = Field(default_factory=dict)
    params: SkipValidation[dict[str, str]]
    """Any may be a secret, so they are kept only while a run lasts. Validation would make a `NumberText` plain."""
    shown: dict[str, str] = Field(default_factory=dict)
    """The cells for the results file, with secrets masked. They are never stored."""
    duplicate_of: int | None = None
    changed: bool = False
    """It has run with other values, and is set aside until a person settles it."""


class Claimed(Frozen):
    params: SkipValidation[dict[str, str]]
    approved: tuple[str, ...] = ()
    number: int = 0


class Question(Frozen):
    id: str
    approval: Approval
    repeats_reads: bool = False


class Outcome(Frozen):
    reason: str = ""
    message: str = ""
    outputs: dict[str, Any] = Field(default_factory=dict)
    report: str = ""
    trace_id: str = ""
    worker: str = ""
    via: Literal["", "browser", "direct"] = ""
    confirmed: bool | None = None
    """None for a row that did not reach its end, or did so before this was kept."""
    beyond_proof: bool = False
    """A proof that holds would not show that the row was done, and done once."""
    secret_params: tuple[str, ...] = ()
    """Those that the run treated as secrets, as it does whatever is typed into a password field."""
    entered: dict[str, str] = Field(default_factory=dict)
    """The row's values that the run used openly."""


class StoredRow(Frozen):
    key: str
    number: int
    """0 for a row that has run and has since left the file."""
    cells: dict[str, str]
    state: State
    exposure: Exposure
    outcome: Outcome
    question: Question | None
    marks: dict[str, str]
    changed: bool

    @property
    def spent(self) -> bool:
        """Whether it has run to its end, or may have written."""
        return self.state in ("done", "unconfirmed") or bool(self.exposure)


class JobResult(Frozen):
    """What a job has come to. Rows are numbered as in the data file."""

    format_version: int = 1
    job: str
    out: Path
    ok: bool
    """Every row ran to its end, or was left out on purpose."""
    confirmed: bool = False
    """It is `ok`, and no row is unconfirmed."""
    total: int
    done: int
    failed: int
    unknown: int
    skipped: int
    unconfirmed: int = 0
    """How many rows ran to their end with no evidence that their writes succeeded. They are not among the done."""
    to_check: tuple[int, ...] = ()
    """Those rows."""
    set_aside: tuple[int, ...] = ()
    """Rows that have run, and have other values now. They count as skipped."""
    to_settle: tuple[int, ...] = ()
    """Failed and unknown rows that may have written. They run again only if a person says so."""
    to_approve: dict[int, str] = Field(default_factory=dict)
    """The question that each waiting row asks."""
    first_failure: str = ""
    stopped: str = ""
    """Why the job stopped early, if it did."""
    direct: int = 0
    """How many rows were sent with no page."""
    not_direct: str = ""
    """Why `direct` was given up, or has yet to send a row."""
    dry_run: bool = False
    rehearsed: dict[int, str] = Field(default_factory=dict)
    """In a dry run, what each row would send, or why it would fail. `done` then counts those that would go through."""
