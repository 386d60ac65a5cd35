"""`[browser]` in iris.toml, and the same keywords of `launch`, under Playwright's own names.

Text here may hold `{{NAME}}` for a secret, which `iris.browser.options` fills in as a browser starts.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, hide_input_in_errors=True)


class Proxy(_Table):
    server: str = Field(min_length=1)
    bypass: str | None = None
    username: str | None = None
    password: str | None = None


class Credentials(_Table):
    username: str
    password: str
    origin: str | None = None
    send: Literal["always", "unauthorized"] | None = None


class Certificate(_Table):
    origin: str
    certPath: Path | None = None
    keyPath: Path | None = None
    pfxPath: Path | None = None
    cert: str | None = None
    key: str | None = None
    pfx: bytes | None = None
    passphrase: str | None = None


class Geolocation(_Table):
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)
    accuracy: float | None = Field(None, ge=0)


class Size(_Table):
    width: int = Field(gt=0)
    height: int = Field(gt=0)

    @model_validator(mode="before")
    @classmethod
    def _from_pair(cls, value: Any) -> Any:
        if isinstance(value, list | tuple) and len(value) == 2:
            return {"width": value[0], "height": value[1]}
        if not isinstance(value, dict | Size):
            raise ValueError("give a width and a height, as in [1280, 720]")
        return value


class BrowserOptions(_Table):
    proxy: Proxy | None = None
    extra_http_headers: dict[str, str] | None = None
    http_credentials: tuple[Credentials, ...] | None = None
    ignore_https_errors: bool | None = None
    client_certificates: tuple[Certificate, ...] | None = None
    locale: str | None = None
    timezone_id: str | None = None
    geolocation: Geolocation | None = None
    permissions: tuple[str, ...] | None = None
    user_agent: str | None = None
    color_scheme: Literal["light", "dark", "no-preference", "null"] | None = None
    viewport: Size | None = None
    device: str | None = None

    @field_validator("proxy", mode="before")
    @classmethod
    def _server_alone(cls, value: Any) -> Any:
        return {"server": value} if isinstance(value, str) else value

    @field_validator("http_credentials", "client_certificates", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return [value] if isinstance(value, dict) else value

    @field_validator("extra_http_headers")
    @classmethod
    def _header_names(cls, headers: dict[str, str] | None) -> dict[str, str] | None:
        if not all(re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) for name in headers or ()):
            raise ValueError("a header's name has only letters, digits and hyphens, as in X-Api-Key")
        return headers
