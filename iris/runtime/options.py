"""What a caller can ask of a run, checked before a browser is started."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from iris.batch.results import StepResult
from iris.browser_options import BrowserOptions
from iris.errors import UsageError
from iris.files import write_atomically
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep
from iris.lessons.gaps import check_gaps
from iris.lessons.storage import LessonStore
from iris.masking import Masker
from iris.runtime.scope import Scope
from iris.runtime.setup import LessonSource, with_setup
from iris.settings import Settings, load_settings

Heal = Literal["off", "report", "update"]
OnStep = Callable[[StepResult], object]


@dataclass(frozen=True)
class Options:
    base_url: str | None = None
    heal: bool = True
    dry_run: bool = False
    allow_writes: Sequence[str] = ()
    on_step: OnStep | None = None
    before_step: Callable[[tuple[StepResult, BrowserLessonStep]], object] | None = None
    """Given a praxic step and its receipt once it is authorised, before any input. It may raise an IrisError."""
    cancelled: Callable[[], bool] | None = None
    whole: bool = True
    """A lesson's run, which is gated as one, checked for coverage and verified; not loose actions."""
    open_start: bool = False
    called: Mapping[str, BrowserLesson] | None = None
    """The lessons that it calls, where they are not to be found in the store."""
    claim_code: Callable[[str], bool] | None = None
    """True for the first of several machines that asks for a one-time code's period."""
    capture: str | os.PathLike[str] | None = None
    proving: bool = False
    """It is a lesson's proof."""
    proves: bool = True
    """A write in doubt is to be settled by the lesson's proof."""
    setup: LessonSource | Literal[False] | None = None
    """The lesson that logs in first. By default the one that the lesson names; False if the caller has logged in."""
    labels: Callable[[], Mapping[str, Any]] | None = None
    """More for the trace's metadata, asked for as the run begins and as it ends."""
    around_step: Callable[[StepResult], AbstractContextManager[object]] | None = None
    """Entered for each step, with its receipt as one that has not run."""


def replay_options(
    base_url: str | None = None,
    heal: Heal = "report",
    dry_run: bool = False,
    allow_writes: Sequence[str] = (),
    on_step: OnStep | None = None,
    capture: str | os.PathLike[str] | None = None,
    setup: LessonSource | None = None,
) -> Options:
    if heal not in ("off", "report", "update"):
        raise UsageError(f'`heal` must be "off", "report" or "update", not {heal!r}.', reason="bad_argument")
    if allow_writes and not dry_run:
        raise UsageError(
            "`allow_writes` names the writes that a dry run lets pass. Add `dry_run`.", reason="bad_argument"
        )
    patterns = (allow_writes,) if isinstance(allow_writes, str) else tuple(allow_writes)
    if capture is not None:
        write_atomically(Path(capture), b"", private=True)  # A bad path must be known before anything is written.
    return Options(base_url, heal != "off", dry_run, patterns, on_step, open_start=True, capture=capture, setup=setup)


def caller_settings(launching: bool = False, /, **arguments: Any) -> Settings:
    for name in {"policy", "secrets"} & arguments.keys():
        raise UsageError(f"`{name}` is the operator's, and is set only in iris.toml.", reason="bad_setting")
    for name in {"browser", *BrowserOptions.model_fields} & arguments.keys() if not launching else ():
        raise UsageError(f"`{name}` is for `launch`: a browser that is running keeps its own.", reason="bad_setting")
    options = {name: arguments.pop(name) for name in BrowserOptions.model_fields if arguments.get(name) is not None}
    others = {name: value for name, value in arguments.items() if name not in BrowserOptions.model_fields}
    return load_settings(**{"browser": options, **others})


def checked_lesson(
    source: LessonSource,
    params: Mapping[str, Any] | None,
    options: Mapping[str, Any],
    setup: LessonSource | None = None,
) -> BrowserLesson:
    """The lesson, if it can be read and has all its parameters. So must its set-up lesson, if that is sure to run."""
    settings = load_settings(**{name: value for name, value in options.items() if name in Settings.model_fields})
    lessons = LessonStore(settings.path(settings.lessons_dir))
    check_gaps(lesson := lessons.resolve(source))
    first, own = with_setup(lessons, lesson, source, params, setup)
    Scope(lesson, own, settings, Masker(), lessons.called_by(lesson, source))
    if first and (setup or not (options.get("storage_state") or options.get("profile"))):
        Scope(first.lesson, first.params, settings, Masker(), lessons.called_by(first.lesson, first.source))
    return lesson
