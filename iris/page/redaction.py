"""Mask secrets in the values that leave the runtime."""

from __future__ import annotations

import re
from typing import TypeVar
from urllib.parse import unquote, unquote_plus

from pydantic import BaseModel

from iris.mapper.page_map import PageMap
from iris.masking import MASK, URL_PASSWORD, Masker, names_a_secret

M = TypeVar("M", bound=BaseModel)

_FORM_PAIR = re.compile(r"((?:^|[?&#\n])([^=&?#/\s]{1,100})=)([^&#\r\n]*)")
_JSON_PAIR = re.compile(r'("([^"]{1,100})"\s*:\s*")((?:[^"\\]|\\.)*)')
_JSON_NUMBER = re.compile(r'("([^"]{1,100})"\s*:\s*)(\d+)')
_PART = re.compile(r'(name="([^"]{1,100})"\r?\n\r?\n)([^\r\n]*)')
_SHOWN_BODY = 2_000
# Iris's own vocabulary, which a password such as "button" or "done" must not rewrite.
_STRUCTURAL = frozenset({"ref_id", "role", "tag", "status", "strategy", "reason", "trace_id", "method", "screenshot"})


def _by_name(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda pair: pair[1] + MASK if pair[3] and names_a_secret(pair[2]) else pair[0], text)


def masked_body(body: str | None, masker: Masker) -> str | None:
    """Known secrets, and the value of any field that is named like one."""
    if body is None:
        return None
    body = masker.text(body)  # First, as masking by name could cut a known secret in two.
    for pattern in (_PART, _JSON_PAIR, _JSON_NUMBER, _FORM_PAIR):
        body = _by_name(pattern, body)
    return body[:_SHOWN_BODY]


def masked_url(url: str, masker: Masker) -> str:
    url = masker.text(url)
    return URL_PASSWORD.sub(rf"\1{MASK}", _by_name(_FORM_PAIR, url)) if "=" in url or "@" in url else url


def secrets_in(url: str) -> list[str]:
    """The passwords that someone wrote into a URL, which the site may go on to show."""
    named = [unquote_plus(value) for _, name, value in _FORM_PAIR.findall(url) if names_a_secret(name)]
    return named + [unquote(password) for _, password in URL_PASSWORD.findall(url)]


def masked(model: M, masker: Masker) -> M:
    """The model itself if it holds no secret, else a masked copy."""
    if not masker:
        return model
    changes = {}
    for name, value in model.__dict__.items():
        if value and name not in _STRUCTURAL:
            hidden = masker.excerpt(value) if name == "nearby_text" else _masked_value(value, masker)
            if hidden is not value:
                changes[name] = hidden
    return model.model_copy(update=changes) if changes else model


def _masked_value(value: object, masker: Masker) -> object:
    if type(value) is str:
        return masker.text(value)
    if isinstance(value, BaseModel):
        return masked(value, masker)
    if isinstance(value, list | tuple):
        items = [_masked_value(item, masker) for item in value]
        return value if all(new is old for new, old in zip(items, value, strict=True)) else type(value)(items)
    if isinstance(value, dict):
        pairs = {key: _masked_value(item, masker) for key, item in value.items()}
        return value if all(pairs[key] is item for key, item in value.items()) else pairs
    return value


def masked_map(page_map: PageMap, masker: Masker) -> PageMap:
    fields = {name: getattr(page_map, name) for name in PageMap.model_fields}
    if masker:
        fields = {name: _masked_value(value, masker) for name, value in fields.items()}
    return PageMap.model_construct(**{**fields, "url": masked_url(page_map.url, masker)})
