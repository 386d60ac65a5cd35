"""Mask secrets in the values that leave the runtime."""

from __future__ import annotations

import contextlib
import itertools
import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from pydantic import BaseModel

from iris.mapper.elements import Line
from iris.mapper.page_map import MappedElement, PageMap
from iris.masking import MASK, Masker, names_a_secret
from iris.page.survey import Survey
from iris.page.tab import DocumentGone

M = TypeVar("M", bound=BaseModel)

_FORM_PAIR = re.compile(r"((?:^|[?&#\n])([^=&?#/\s]{1,100})=)([^&#\r\n]*)")
_JSON_PAIR = re.compile(r'("([^"]{1,100})"\s*:\s*")((?:[^"\\]|\\.)*)')
_JSON_NUMBER = re.compile(r'("([^"]{1,100})"\s*:\s*)(\d+)')
_PART = re.compile(r'(name="([^"]{1,100})"\r?\n\r?\n)([^\r\n]*)')
_SHOWN_BODY = 2_000
# Iris's own vocabulary, which a password such as "button" or "done" must not rewrite.
_STRUCTURAL = frozenset(
    {"ref_id", "role", "tag", "status", "strategy", "reason", "trace_id", "method", "screenshot", "digest"}
)


def _by_name(pattern: re.Pattern[str], text: str, masker: Masker) -> str:
    def hidden(pair: re.Match[str]) -> str:
        return pair[1] + MASK if pair[3] and (names_a_secret(pair[2]) or pair[3] in masker.short) else pair[0]

    return pattern.sub(hidden, text)


def masked_fields(body: str, masker: Masker) -> str:
    """Known secrets, and the value of any field that is named like one."""
    body = masker.known(body)  # First, as masking by name could cut a known secret in two.
    for pattern in (_PART, _JSON_PAIR, _JSON_NUMBER, _FORM_PAIR):
        body = _by_name(pattern, body, masker)
    return body


def masked_body(body: str | None, masker: Masker) -> str | None:
    """Its start, to show."""
    return None if body is None else masker.text(masked_fields(body, masker)[: 2 * _SHOWN_BODY])[:_SHOWN_BODY]


def masked_url(url: str, masker: Masker) -> str:
    url = masker.known(url)
    return masker.text(_by_name(_FORM_PAIR, url, masker) if "=" in url else url)


def masked(model: M, masker: Masker) -> M:
    """The model itself if it holds no secret, else a masked copy."""
    changes = {}
    for name, value in model.__dict__.items():
        if value and name not in _STRUCTURAL:
            if name == "output":
                hidden = masker.output(value)
            else:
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


def _texts(element: MappedElement) -> tuple[str, ...]:
    own = (element.name, element.context, element.text, element.nearby_text, element.value or "", element.frame)
    return (*own, *element.sections, *element.options, *element.attributes.values())


def _all_texts(element: MappedElement) -> tuple[str, ...]:
    """With those that are made of others, and can only hold a secret that Iris was told of."""
    return (*_texts(element), element.selector, element.path, element.record)


def _words(line: Line) -> list[str]:
    return [part for part in line.parts if type(part) is str]


class MapMasker:
    """Looks at each distinct text once, and not at all at what the last map had too."""

    def __init__(self, masker: Masker) -> None:
        self._masker = masker
        self._secrets: list[str] = []
        self._plain_texts: set[str] = set()
        self._plain_models: dict[int, BaseModel] = {}

    def __call__(self, page_map: PageMap) -> PageMap:
        masker = self._masker
        if masker.secrets != self._secrets:
            self._secrets, self._plain_texts, self._plain_models = masker.secrets, set(), {}
        fields = {name: getattr(page_map, name) for name in PageMap.model_fields}
        elements, lines = fields.pop("elements"), fields.pop("lines")
        fields = {name: each if name == "fingerprint" else _masked_value(each, masker) for name, each in fields.items()}
        texts: set[str] = set()
        fields["elements"] = self._shown(elements, _all_texts if masker else _texts, texts)
        fields["lines"] = self._shown(lines, _words, texts)
        shown = fields["elements"] + fields["lines"]
        self._plain_models = dict(zip(map(id, shown), shown, strict=True))
        if len(texts) > len(self._plain_texts) / 2:
            self._plain_texts = texts
        return PageMap.model_construct(**{**fields, "url": masked_url(page_map.url, masker)})

    def _shown(self, models: list[M], texts_of: Callable[[M], Iterable[str]], plain: set[str]) -> list[M]:
        """Adds the texts that it finds to have no secret to `plain`."""
        masker, known = self._masker, self._plain_models
        texts = set(itertools.chain.from_iterable(texts_of(model) for model in models if id(model) not in known))
        suspects = filter(masker.sign.search, texts - self._plain_texts)
        secret = {text for text in suspects if masker.excerpt(text) != text}
        plain |= texts - secret
        if not secret:
            return list(models)
        return [m if id(m) in known or secret.isdisjoint(texts_of(m)) else masked(m, masker) for m in models]


async def learn_passwords(survey: Survey, masker: Masker) -> None:
    """What is in a password field is a secret, whoever put it there, and the page may repeat it."""
    filled = (element for element in survey.page_map.elements if element.value == MASK)
    for document in {survey.frame_of(element).document for element in filled}:
        with contextlib.suppress(DocumentGone):
            for password in await survey.tab.call(document, "passwords"):
                masker.add(password)
