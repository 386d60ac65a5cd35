"""Secrets in the system's keychain, through the `keyring` extra. Each project folder has its own."""

from __future__ import annotations

import contextlib
import importlib.util
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from iris.errors import UsageError

_NO_KEYCHAIN = "This system has no keychain that Iris can reach. Set the secret's environment variable instead."


def _service(project_dir: Path) -> str:
    return f"iris:{project_dir.resolve()}"


@contextlib.contextmanager
def _keyring() -> Iterator[Any]:
    try:
        import keyring
    except ImportError:
        message = "The keychain needs an extra: pip install 'empirica-iris[keyring]'"
        raise UsageError(message, reason="missing_extra") from None
    try:
        yield keyring
    except keyring.errors.NoKeyringError:
        raise UsageError(_NO_KEYCHAIN, reason="no_keychain") from None
    except keyring.errors.KeyringError as error:
        message = f"The keychain cannot be used: {error}. Unlock it, or set the secret's environment variable."
        raise UsageError(message, reason="keychain_failed") from None


def read(project_dir: Path, variable: str) -> str | None:
    """A secret goes by the name of its environment variable. None also where there is no keychain."""
    if importlib.util.find_spec("keyring") is None:
        return None
    with _keyring() as keyring, contextlib.suppress(keyring.errors.NoKeyringError):
        return keyring.get_password(_service(project_dir), variable) or None
    return None


def store(project_dir: Path, variable: str, value: str) -> None:
    with _keyring() as keyring:
        keyring.set_password(_service(project_dir), variable, value)
    if read(project_dir, variable) != value:  # A keychain that is switched off takes anything, and keeps nothing.
        raise UsageError(_NO_KEYCHAIN, reason="no_keychain")


def delete(project_dir: Path, variable: str) -> bool:
    """Whether it was there."""
    with _keyring() as keyring:
        if found := read(project_dir, variable) is not None:
            keyring.delete_password(_service(project_dir), variable)
    return found
