"""The options that a job was given, which hold for each resumption that does not give them again."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from iris.files import encoding_of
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


def still_fitting(kept: Mapping[str, Any], data: Path) -> dict[str, Any]:
    """Without what described the file, if it has since been saved in another way."""
    options = dict(kept)
    if data.suffix.lower() not in (".xlsx", ".xlsm"):
        options.pop("sheet", None)
    with contextlib.suppress(OSError):  # Reading its rows will say why.
        if "encoding" in options and data.is_file() and encoding_of(data.read_bytes()) not in (None, "cp1252"):
            del options["encoding"]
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
