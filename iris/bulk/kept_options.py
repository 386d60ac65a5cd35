"""The options that a job was given, which hold for each resumption that does not give them again."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from iris.bulk.input.checking import file_stamp
from iris.bulk.records import Job
from iris.masking import Masker, names_a_secret
from iris.page.redaction import masked_url

P = ParamSpec("P")
T = TypeVar("T")

NAMED = "_named"


def noting_keywords(function: Callable[P, T]) -> Callable[P, T]:
    """Adds the keyword `NAMED`: those that the caller used. A default and the same value on purpose then differ."""

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        kwargs[NAMED] = frozenset(kwargs)
        return function(*args, **kwargs)

    return call


def given(options: Mapping[str, Any], named: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name in named and value not in (None, (), [], {})}


def still_fitting(job: Job, data: Path) -> dict[str, Any]:
    """Its options, without those that described the file, if that has been saved again since."""
    options = dict(job.options)
    if data.suffix.lower() not in (".xlsx", ".xlsm"):
        options.pop("sheet", None)
    with contextlib.suppress(OSError):  # Reading its rows will say why.
        if file_stamp(data) != job.file_stamp:
            options.pop("encoding", None)
            options.pop("hidden_rows", None)
    return options


def to_keep(options: Mapping[str, Any], secret_names: Collection[str]) -> dict[str, Any]:
    """What can be stored: no secret, and no lesson or login that was given as an object."""
    kept = {name: value for name, value in options.items() if not _holds_a_secret(value)}
    for name in ("setup", "storage_state"):
        if isinstance(place := kept.pop(name, None), str | os.PathLike):
            is_name = name == "setup" and not (os.path.isfile(place) and Path(place).suffix)
            kept[name] = os.fspath(place) if is_name else str(Path(place).expanduser().absolute())
    kept["params"] = {
        name: value
        for name, value in options.get("params", {}).items()
        if not (name in secret_names or names_a_secret(name) or _holds_a_secret(value))
    }
    return given(kept, kept)


def _holds_a_secret(value: object) -> bool:
    return isinstance(value, str) and masked_url(value, Masker()) != value
