"""Check a caller's arguments against their annotations."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import ParamSpec, TypeVar, get_type_hints

from pydantic import TypeAdapter, ValidationError

from iris.errors import IrisError, UsageError
from iris.model_errors import problems

P = ParamSpec("P")
T = TypeVar("T")


def checked(function: Callable[P, T]) -> Callable[P, T]:
    """Validate each argument against its annotation, which also turns plain dicts into models."""
    signature = inspect.signature(function)

    @functools.cache
    def adapter(name: str) -> TypeAdapter[object]:
        return TypeAdapter(get_type_hints(function, include_extras=True)[name])

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        bound = signature.bind(*args, **kwargs)
        for name, value in bound.arguments.items():
            try:
                bound.arguments[name] = value if name == "self" else adapter(name).validate_python(value)
            except ValidationError as error:
                raise UsageError(f"Bad argument {problems(error, name)[0]}.", reason="bad_argument") from None
        return function(*bound.args, **bound.kwargs)

    return call


def missing_extra(what: str) -> IrisError:
    return UsageError(f'{what} needs the eval extra: pip install "empirica-iris[eval]".', reason="missing_extra")
