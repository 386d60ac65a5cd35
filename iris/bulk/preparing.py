"""Turn a caller's arguments into a job, with every check that needs no browser."""

from __future__ import annotations

import hashlib
import json
import math
import os
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from iris.bulk.input.checking import CheckedRows, Duplicates
from iris.bulk.input.table import HiddenRows, Table
from iris.bulk.policies import SHARED_SETTINGS
from iris.bulk.records import Instructions, Job
from iris.bulk.store import JobStore
from iris.direct.values import extremes
from iris.errors import UsageError
from iris.lessons import parameters
from iris.lessons.browser_schema import BrowserLesson, Parameter
from iris.lessons.calls import first_address, outputs_of, secrets_passed_on
from iris.lessons.files import stable_json
from iris.lessons.gaps import check_gaps
from iris.lessons.recorded_values import check_own_passwords
from iris.lessons.storage import LessonStore
from iris.lessons.tree import every_step
from iris.lessons.values import as_text
from iris.masking import Masker
from iris.page.redaction import masked_url
from iris.runtime import addresses
from iris.runtime.setup import named_setup
from iris.settings import Settings
from iris.text import did_you_mean, quoted, similar

PathLike = str | os.PathLike[str]
Rate = float | str | Mapping[str, float | str] | None

_MINUTES_IN = {"s": 1 / 60, "m": 1, "h": 60, "d": 1440}
_APPROVAL_WAIT_S = 3_600


@dataclass(frozen=True)
class Prepared:
    job: Job
    instructions: Instructions
    rows: CheckedRows


def bad_argument(message: str) -> UsageError:
    return UsageError(message, reason="bad_argument")


def prepare(
    source: PathLike | BrowserLesson,
    data: PathLike,
    name: str,
    settings: Settings,
    *,
    params: Mapping[str, Any] | None,
    setup: PathLike | BrowserLesson | None,
    storage_state: PathLike | dict[str, Any] | None,
    heal: str,
    rate: Rate,
    max_failures: int,
    duplicates: Duplicates,
    harmless: Sequence[str],
    sheet: str | None,
    encoding: str | None,
    hidden_rows: HiddenRows,
    columns: Mapping[str, str] | None,
    ignore_columns: Sequence[str],
    key: Sequence[str],
    direct: bool,
    kept_params: Mapping[str, str],
    run_here: bool,
) -> Prepared:
    if heal not in ("off", "report"):
        raise bad_argument('For rows, `heal` is "off" or "report". Update the lesson with a single run first.')
    if duplicates not in ("run", "skip", "refuse"):
        raise bad_argument(f'`duplicates` is "run", "skip" or "refuse", not {duplicates!r}.')
    if not isinstance(max_failures, int) or max_failures < 0:
        raise bad_argument("`max_failures` is a whole number, or 0 never to stop.")
    lessons = LessonStore(settings.path(settings.lessons_dir))
    lesson = lessons.resolve(source)
    setup = setup or (None if storage_state else named_setup(lessons, lesson, source))
    first = None if setup is None else lessons.resolve(setup)
    called = lessons.called_by(lesson, source) | (lessons.called_by(first, setup) if first else {})
    base_url = addresses.checked_base(settings.base_url)
    for each in filter(None, (first, lesson)):
        check_gaps(each)
        _check_start(each, called, base_url)
    lesson, first = _with_secrets_of_calls(lesson, called), first and _with_secrets_of_calls(first, called)
    _check_calls([lesson, *filter(None, [first]), *called.values()], called, settings, run_here=run_here)
    names, first_names = parameters.column_names(lesson), parameters.column_names(first) if first else []
    kept = {k: v for k, v in kept_params.items() if k in names or k in first_names}
    params = kept | {k: v for k, v in (params or {}).items() if v is not None}
    given = _as_text(lesson, {k: v for k, v in params.items() if k in names or k not in first_names}, settings)
    # A lesson that names its own login never lends it a value: the user who is added is not the one who logs in.
    theirs = set(first_names).difference(names if first and first.name == lesson.setup else ())
    first_given = _as_text(first, {k: v for k, v in params.items() if k in theirs}, settings) if first else {}
    if first:
        elsewhere = () if run_here else (parameters.secret_names(first) | settings.secrets.keys()) & set(first_names)
        parameters.resolve_values(first, {**dict.fromkeys(elsewhere, ""), **first_given}, settings)
    for unknown in sorted((columns or {}).keys() - set(names)):
        hint = did_you_mean(similar(unknown, names), quoted) or f"It takes: {', '.join(names)}."
        raise UsageError(
            f"--column names {quoted(unknown)}, which is no parameter of {quoted(lesson.name)}. {hint}",
            reason="unknown_parameter",
        )
    table = Table(
        data,
        names,
        sheet=sheet,
        encoding=encoding or settings.encoding,
        hidden_rows=hidden_rows,
        chosen=columns,
        ignored=_several(ignore_columns),
    )
    rows = CheckedRows(table, lesson, given, settings, duplicates=duplicates, key=_several(key), run_here=run_here)
    if first:
        check_own_passwords(lesson, first, rows.columns.keys(), given.keys())
    instructions = Instructions(
        lesson=lesson,
        called=called,
        params=given,
        column_values=rows.column_values(),
        setup=first,
        setup_params=first_given,
        storage_state=_login_state(storage_state),
        heal=heal != "off",
        harmless=_several(harmless),
        rates=_rates(rate),
        approval_wait_s=0 if run_here else _APPROVAL_WAIT_S,
        direct=direct,
        extremes=_extremes(rows) if direct else {},
        alike=rows.alike,
        policy=settings.policy,
        secret_origins={secret: binding.origins for secret, binding in settings.secrets.items()},
        seeds=tuple(secret for secret, binding in settings.secrets.items() if binding.totp),
        settings=settings.model_dump(include=SHARED_SETTINGS),
    )
    secret = parameters.secret_names(lesson) | settings.secrets.keys()
    shown = [stable_json(parameters.masked(lesson)), sorted(p for p in given.items() if p[0] not in secret)]
    shown += (stable_json(parameters.masked(other)) for other in called.values())
    job = Job(
        name=name,
        id=os.urandom(12).hex(),
        run=os.urandom(8).hex(),
        lesson=lesson.name,
        base_url=base_url and masked_url(base_url, Masker()).rstrip("/"),
        lesson_digest=hashlib.sha256(json.dumps(shown).encode()).hexdigest(),
        data_digest=rows.digest,
        file_stamp=rows.stamp,
        columns=tuple(rows.shown_columns),
        column_for=rows.columns,
        suspect_columns=tuple(rows.suspect_columns),
        outputs=tuple(outputs_of(every_step(lesson), called)),
        max_failures=max_failures,
        started_at=time.time(),
        has_proof=bool(lesson.proof),
        parameters=tuple(sorted(rows.columns)),
        windows_file=table.encoding != "utf-8",
    )
    return Prepared(job, instructions, rows)


def _extremes(rows: CheckedRows) -> dict[str, list[dict[str, str]]]:
    columns: dict[str, set[str]] = {}
    for name, text in (pair for row in rows.rows("") for pair in row.params.items()):
        columns.setdefault(name, set()).add(text)
    return extremes(columns)


def _several(texts: Sequence[str]) -> tuple[str, ...]:
    return (texts,) if isinstance(texts, str) else tuple(texts)


def _with_secrets_of_calls(lesson: BrowserLesson, called: Mapping[str, BrowserLesson]) -> BrowserLesson:
    """So that a column which ends up in a called lesson's secret is never stored."""
    secrets = {
        name: lesson.parameters.get(name, Parameter()).model_copy(update={"secret": True})
        for name in sorted(secrets_passed_on(lesson, called))
    }
    return lesson.model_copy(update={"parameters": lesson.parameters | secrets})


def _check_calls(
    lessons: Sequence[BrowserLesson], called: Mapping[str, BrowserLesson], settings: Settings, *, run_here: bool
) -> None:
    """What a called lesson lacks, every row would fail on."""
    for step in (step for lesson in lessons for step in every_step(lesson) if step.lesson):
        check_gaps(inner := called[step.lesson or ""])
        secrets = parameters.secret_names(inner, settings.secrets).intersection(parameters.parameter_names(inner))
        given = dict.fromkeys([*(step.params or ()), *(() if run_here else secrets)], "")
        parameters.resolve_values(inner, given, settings, outputs_of(every_step(inner), called))


def _check_start(lesson: BrowserLesson, called: Mapping[str, BrowserLesson], base_url: str | None) -> None:
    """Each row begins on a blank page."""
    if not lesson.steps and not lesson.start_url:
        raise UsageError(f'Lesson "{lesson.name}" has no steps. Add some, or record it.', reason="bad_lesson")
    url = first_address(lesson, called) or base_url
    if not url:
        raise UsageError(
            f'Lesson "{lesson.name}" does not say where it starts. Give it a `start_url`, or pass --base-url.',
            reason="bad_url",
        )
    if not url.startswith("{{"):
        home = next(filter(None, map(addresses.home_of, (lesson, *called.values()))), None)
        addresses.resolve(url, base_url=base_url, home=home, current="")


def _as_text(lesson: BrowserLesson, params: Mapping[str, Any], settings: Settings) -> dict[str, str]:
    blanks = dict.fromkeys(parameters.parameter_names(lesson), "")
    values = parameters.resolve_values(lesson, {**blanks, **params}, settings)
    return {name: as_text(values[name]) for name in params}


def _login_state(state: PathLike | dict[str, Any] | None) -> dict[str, Any] | None:
    if state is None or isinstance(state, dict):
        return state
    from iris.browser.opening import _read_state

    return _read_state(Path(state).expanduser())


def _rates(rate: Rate) -> dict[str, float]:
    rates = {}
    for origin, value in (rate if isinstance(rate, Mapping) else {} if rate is None else {"*": rate}).items():
        found = re.fullmatch(
            r"(\d+\.?\d*|\.\d+)(?:/(s|sec|second|m|min|minute|h|hour|d|day))?", str(value).lower().replace(" ", "")
        )
        if not found or not 0 < float(found[1]) < math.inf:
            raise bad_argument(f'A rate is rows a minute, or like "2/s", "30/min" or "500/h"; not "{value}".')
        if origin != "*" and not re.fullmatch(r"https?://[^/?#\s]+/?", origin):
            raise bad_argument(f'A rate is for an origin like "https://shop.example", not "{origin}".')
        rates[origin] = float(found[1]) / _MINUTES_IN[(found[2] or "m")[0]]
    return rates


def continued(store: JobStore, new: Job, out: Path, *, resume: bool, restart: bool) -> tuple[Job, list[str]]:
    """The job to run, which keeps its id if it is resumed, and what the caller should know of it."""
    old = store.job(new.name)
    twins = (job for job in store.jobs_with_data(new.data_digest) if job.name != new.name)
    twin = next((j for j in twins if (j.lesson, j.base_url) == (new.lesson, new.base_url) and store.spent(j)), None)
    notes = [f"The job {twin.name} has run these rows before. They are run again."] if twin else []
    if restart:
        return new, notes
    if old is None:
        if resume and twin:
            raise _refusal(f"There is no job {new.name} to resume, but these rows have run in another. To go on with "
                           f"that one, add --job {twin.name}", "unknown_job")  # fmt: skip
        if out.exists() and out.stat().st_size:
            raise _refusal(
                f"{out} exists, and this store has no record of its job. If it is from a run in another folder or on "
                "another store, resume there. Otherwise choose another --out, or pass --restart to overwrite it",
                "unknown_job",
            )
        return new, notes
    spent = store.spent(old)
    if not resume:
        if spent:
            raise _refusal(
                f"The job {old.name} exists, and {spent} of its rows have run. Pass --resume to go on with it. For a "
                "new job, choose another --out; --restart forgets the old one, and runs every row again",
                "job_exists",
            )
        return new, notes
    if spent and (old.lesson, old.base_url) != (new.lesson, new.base_url):
        site = f"--base-url {old.base_url}" if old.base_url else "no --base-url"
        raise _refusal(
            f'The job {old.name} ran "{old.lesson}" with {site}. Resume with the same, or choose another --out',
            "job_changed",
        )
    changed = old.lesson_digest != new.lesson_digest
    notes = ["The lesson or its --param values have changed. Rows that have run are not run again."] * changed
    return new.model_copy(update={"id": old.id}), notes


def _refusal(message: str, reason: str) -> UsageError:
    return UsageError(f"{message}. Nothing ran.", reason=reason)
