"""Settings: arguments, then `IRIS_*` variables, then `iris.toml`.

The policy and the secrets' origins come from the file alone, so that no caller can loosen them.
"""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from iris.browser_options import BrowserOptions
from iris.errors import UsageError
from iris.files import encoding_of
from iris.files import find_project_dir as find_project_dir
from iris.model_errors import problems
from iris.text import did_you_mean, similar

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_FILE_ONLY = {"policy", "secrets", "eval", "browser"}


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


def _is_origin(value: str) -> bool:
    try:
        parts = urlsplit(value)
        host = (parts.hostname or "").removeprefix("*.").encode("idna").decode()
        extras = parts.path.strip("/") or parts.query or parts.fragment or parts.username or parts.port == 0
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(re.fullmatch(r"[\w.:-]+", host)) and not extras


def _origins(values: tuple[str, ...] | None) -> tuple[str, ...] | None:
    for value in values or ():
        if not _is_origin(value):
            raise ValueError(f'"{value}" is not an origin; write "https://shop.example" or "https://*.shop.example"')
    return values


def _url_globs(values: tuple[str, ...]) -> tuple[str, ...]:
    """One that could match no URL would hold nothing, and nobody would notice."""
    for value in values:
        if not re.fullmatch(r"(?i)([*/]|(https?|http\*)://[^/])[^\\{}|#]*", value) or value != value.strip():
            raise ValueError(
                f'"{value}" is not a URL glob; write "*/delete/*", "/admin/*" or "https://shop.example/*". '
                "Only * is special"
            )
    return values


class Policy(_Table):
    """The operator's lock."""

    allow_origins: tuple[str, ...] | None = None
    confirm_writes: tuple[str, ...] = ()
    confirm_elements: tuple[str, ...] = ()
    deny_elements: tuple[str, ...] = ()
    read_only: bool = False
    allow_writes: tuple[str, ...] = ()
    upload_dirs: tuple[Path, ...] | None = None
    download_dir: Path | None = None
    allow_file_urls: bool | None = None

    _check_origins = field_validator("allow_origins")(_origins)
    _check_globs = field_validator("confirm_writes", "allow_writes")(_url_globs)

    @model_validator(mode="after")
    def _allow_writes_has_an_effect(self) -> Policy:
        if self.allow_writes and "read_only" not in self.model_fields_set:
            raise ValueError("`allow_writes` lists the exceptions to `read_only`; add `read_only = true`")
        return self


class SecretBinding(_Table):
    """Where a named secret's value comes from, and the origins it may be typed on."""

    env: str | None = None
    origins: tuple[str, ...] | None = None
    totp: bool = False
    """It holds a seed, and stands for a fresh one-time code."""

    _check_origins = field_validator("origins")(_origins)


class Settings(_Table):
    project_dir: Path
    chromium: str | None = None
    headless: bool = True
    sandbox: bool | None = None
    timeout_ms: int = Field(5_000, gt=0)
    navigation_timeout_ms: int | None = Field(None, gt=0)
    base_url: str | None = None
    min_coverage: float = Field(0.7, ge=0, le=1)
    min_confidence: float = Field(0.4, ge=0, le=1)
    checkpoint_every: int = Field(5, gt=0)
    on_error: Literal["deny", "allow"] = "deny"
    lessons_dir: Path = Path(".empirica/iris-lessons")
    db_path: Path = Path(".empirica/iris/traces.db")
    tenant: str = Field("local", min_length=1)
    retention_days: float | None = Field(None, gt=0)
    mask_personal_data: bool = False
    encoding: str | None = None
    """Of data files that have no byte-order mark, if it is not UTF-8."""
    browser: BrowserOptions = Field(default_factory=BrowserOptions, repr=False)
    policy: Policy = Field(default_factory=Policy)
    secrets: dict[str, SecretBinding] = Field(default_factory=dict)
    eval: dict[str, Any] = Field(default_factory=dict)

    @field_validator("eval")
    @classmethod
    def _holds_no_policy(cls, table: dict[str, Any]) -> dict[str, Any]:
        """A line added at the end of the file lands in the last table, and this one takes any key."""
        for key, value in table.items():
            if key in (*Policy.model_fields, "policy", "secrets"):
                raise ValueError(f"`{key}` has no effect here; the policy goes under [policy]")
            for inner in value if isinstance(value, list) else [value]:
                if isinstance(inner, dict):
                    cls._holds_no_policy(inner)
        return table

    @property
    def download_folder(self) -> Path:
        return self.path(self.policy.download_dir) if self.policy.download_dir else self.state_dir / "downloads"

    @property
    def state_dir(self) -> Path:
        """Iris's own files: the embedded ledger, reports, downloads."""
        return self.project_dir / ".empirica" / "iris"

    @property
    def load_timeout_ms(self) -> int:
        """How long a page may take to arrive."""
        return self.navigation_timeout_ms or max(4 * self.timeout_ms, 5_000)

    def path(self, path: Path) -> Path:
        """A configured path, which is relative to the project folder."""
        return self.project_dir / path.expanduser()


def load_settings(**arguments: Any) -> Settings:
    """Merge the three sources. An argument of None counts as not given."""
    given = {name: value for name, value in arguments.items() if value is not None}
    chosen = given.pop("project_dir", None) or os.environ.get("IRIS_PROJECT_DIR")
    project_dir = Path(chosen).expanduser().absolute() if chosen else find_project_dir()
    file = project_dir / "iris.toml"
    values = _read_toml(file)
    _refuse_policy_variables(values, file)
    sources = dict.fromkeys(values, str(file))
    for name in Settings.model_fields.keys() - _FILE_ONLY:
        if text := os.environ.get(f"IRIS_{name.upper()}"):
            values[name], sources[name] = text, f"IRIS_{name.upper()}"
    if isinstance(options := given.get("browser"), dict) and isinstance(values.get("browser", {}), dict):
        sources |= {f"browser.{name}": "the arguments" for name in options}
        values["browser"] = {**values.get("browser", {}), **given.pop("browser")}
    for name, value in given.items():
        values[name], sources[name] = value, "the arguments"
    try:
        return Settings.model_validate({**values, "project_dir": project_dir})
    except ValidationError as error:
        raise UsageError(_explain(error, sources), reason="bad_setting") from None
    except RecursionError:
        raise _too_deep(file) from None


def _too_deep(file: Path) -> UsageError:
    return UsageError(f"{file} cannot be read: it is nested too deeply. Fix it or remove it.", reason="bad_setting")


def _refuse_policy_variables(values: dict[str, Any], file: Path) -> None:
    """With no policy in the file, someone who sets one of these would believe in a lock that is not there."""
    if "policy" not in values:
        for name in sorted(os.environ):
            key = name.removeprefix("IRIS_").lower()
            if name.startswith("IRIS_") and (key in Policy.model_fields or key.partition("_")[0] == "policy"):
                raise UsageError(
                    f"{name} has no effect: the policy is read only from [policy] in {file}. Move it there.",
                    reason="bad_setting",
                )


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        data = file.read_bytes()
        return tomllib.loads(data.decode(encoding_of(data)))
    except FileNotFoundError:
        if file.is_symlink():
            raise UsageError(f"{file} links to nothing. Fix it or remove it.", reason="bad_setting") from None
        return {}
    except RecursionError:
        raise _too_deep(file) from None
    except (OSError, ValueError) as error:
        raise UsageError(f"{file} cannot be read: {error}. Fix it or remove it.", reason="bad_setting") from None


def _explain(error: ValidationError, sources: dict[str, str]) -> str:
    first = problems(error)[0]
    name, key, source = first.field, str(first.path[-1]), sources.get(str(first.path[0]), "the settings")
    source = sources.get(".".join(map(str, first.path[:2])), source)
    if first.kind == "tuple_type":
        return f'Setting `{name}` in {source} must be a list, as in {key} = ["..."].'
    if first.kind != "extra_forbidden" or (first.path[0] == "browser" and len(first.path) > 2):
        return f"Setting `{name}` in {source}: {first.message}."
    known = [
        *Settings.model_fields,
        *(f"browser.{key}" for key in BrowserOptions.model_fields),
        *(f"policy.{key}" for key in Policy.model_fields),
        *(f"secrets.NAME.{key}" for key in SecretBinding.model_fields),
    ]
    near = similar(key, known, key=lambda setting: setting.rpartition(".")[2].lower())
    hint = did_you_mean(near) or f"Known settings: {', '.join(known)}."
    return f"Unknown setting `{name}` in {source}. {hint}"
