"""The settings for a row on a worker: its own policy holds, and so does that of the machine that started the job."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from iris.bulk.records import Instructions
from iris.settings import Policy, SecretBinding, Settings
from iris.urls import origin_in

T = TypeVar("T")

SHARED_SETTINGS = {
    "timeout_ms",
    "navigation_timeout_ms",
    "base_url",
    "min_coverage",
    "min_confidence",
    "checkpoint_every",
}


def settings_for(own: Settings, instructions: Instructions) -> Settings:
    secrets = dict(own.secrets)
    for name, origins in instructions.secret_origins.items():
        # Which variable a secret is read from is for the worker alone to say.
        binding = secrets.get(name, SecretBinding())
        both = _common(binding.origins, origins, origin_in)
        secrets[name] = binding.model_copy(update={"origins": both})
    secrets |= {name: secrets[name].model_copy(update={"totp": True}) for name in instructions.seeds}
    shared = {name: value for name, value in instructions.settings.items() if name in SHARED_SETTINGS}
    return own.model_copy(update={**shared, "policy": strictest(own.policy, instructions.policy), "secrets": secrets})


def strictest(own: Policy, other: Policy) -> Policy:
    if own == other:
        return own
    writes = [policy.allow_writes if policy.read_only else None for policy in (own, other)]
    files = [p.allow_file_urls if p.allow_origins is None else bool(p.allow_file_urls) for p in (own, other)]
    return Policy(
        allow_origins=_common(own.allow_origins, other.allow_origins, origin_in),
        confirm_writes=own.confirm_writes + other.confirm_writes,
        confirm_elements=own.confirm_elements + other.confirm_elements,
        deny_elements=own.deny_elements + other.deny_elements,
        read_only=own.read_only or other.read_only,
        allow_writes=_common(writes[0], writes[1], lambda pattern, patterns: pattern in patterns) or (),
        upload_dirs=_common(own.upload_dirs, other.upload_dirs, _within),
        download_dir=own.download_dir or other.download_dir,
        allow_file_urls=min((allowed for allowed in files if allowed is not None), default=None),
    )


def _within(folder: Path, folders: Sequence[Path]) -> bool:
    return ".." not in folder.parts and any(map(folder.is_relative_to, folders))


def _common(
    one: tuple[T, ...] | None, other: tuple[T, ...] | None, covered: Callable[[T, Sequence[T]], bool]
) -> tuple[T, ...] | None:
    """What both lists allow, where None allows everything."""
    if one is None or other is None or one == other:
        return other if one is None else one
    return tuple(dict.fromkeys([*(x for x in one if covered(x, other)), *(x for x in other if covered(x, one))]))
