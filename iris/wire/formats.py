"""Parse a body into dicts, lists and scalars. What has no structure stays text."""

from __future__ import annotations

import email
import html
import json
import re
from collections.abc import Iterable
from email.message import Message
from html.parser import HTMLParser
from typing import Any
from urllib.parse import parse_qsl
from xml.etree import ElementTree

_FORM = re.compile(r"[^\s=&]+=[^\s&]*(&[^\s=&]*(=[^\s&]*)?)*")
# What protocols put before a JSON record: a separator, a guard, a frame's number or tag, or an event's field names.
_FRAMING = re.compile(
    r"[\s\x1e]*(?:(?:event|id|retry):.*\s*)*(?:data: ?|\)\]\}',?\s*|a(?=\[)|[\da-f]+:|\d+(?:/[\w/-]*,\d*)?)?"
)
_MARKUP = re.compile(r"</\w+>|<(!doctype|input|br|img|p)\b", re.IGNORECASE)
_DECODER = json.JSONDecoder()


def json_records(text: str) -> Any:
    """An object or a list; several in a row are a list. None if the text does not begin with one."""
    records, at = [], 0
    while (framing := _FRAMING.match(text, at)) and text[framing.end() : framing.end() + 1] in ("{", "["):
        try:
            record, at = _DECODER.raw_decode(text, framing.end())
        except (ValueError, RecursionError):
            break
        records.append(record)
    whole = len(records) > 1 or not text[at:].strip("\x1e \t\r\n") or text[at] in "\r\n"
    return None if not (records and whole) else records if len(records) > 1 else records[0]


def _grouped(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    groups: dict[str, list[Any]] = {}
    for name, value in pairs:
        groups.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in groups.items()}


def _part(message: Message) -> Any:
    content: Any = message.get_payload()
    if message.get_content_type() == "multipart/form-data" and message.is_multipart():
        names = (str(part.get_param("name", "", "content-disposition")) for part in content)
        return _grouped(zip(names, (part.get_filename() or part.get_payload() for part in content), strict=True))
    if message.is_multipart():
        return [_part(part) for part in content]
    if message.get_content_type() != "application/http":
        return content
    first, _, rest = content.lstrip().partition("\n")
    inner, status = _part(email.message_from_string(rest)), re.match(r"HTTP/\S+ (\d{3})", first)
    return {"status": int(status[1]), "body": inner} if status else {"request": first.strip(), "body": inner}


def _element(element: ElementTree.Element) -> Any:
    children = _grouped((child.tag.rpartition("}")[2], _element(child)) for child in element)
    text = (element.text or "").strip()
    return {**element.attrib, **children, **({"_": text} if text else {})} if children or element.attrib else text


def form_fields(text: str, charset: str = "utf-8") -> dict[str, Any]:
    pairs = parse_qsl(text, keep_blank_values=True, encoding=charset)
    # A form sends a letter that its encoding lacks as a character reference.
    return _grouped(pairs if charset == "utf-8" else ((name, html.unescape(value)) for name, value in pairs))


def parse(text: str, content_type: str = "", charset: str = "utf-8") -> Any:
    if content_type.startswith("multipart/"):
        return _part(email.message_from_string(f"Content-Type: {content_type}\r\n\r\n{text}"))
    if (records := json_records(text)) is not None:
        return records
    if text.startswith("<?xml") or re.match(r"(text|application)/(soap\+)?xml", content_type):
        try:
            root = ElementTree.fromstring(text)
            return {root.tag.rpartition("}")[2]: _element(root)}
        except (ElementTree.ParseError, RecursionError, ValueError):
            return text
    return form_fields(text, charset) if _FORM.fullmatch(text) else text


class _Texts(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.texts: list[str] = []
        self.passwords = 0
        self._drawn = True

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._drawn = tag not in ("script", "style", "title", "textarea", "option")
        self.passwords += ("type", "password") in attrs

    def handle_endtag(self, tag: str) -> None:
        self._drawn = True

    def handle_data(self, data: str) -> None:
        self.texts += [data.strip()] * (self._drawn and bool(data.strip()))


def is_markup(text: str) -> bool:
    return bool(_MARKUP.search(text[:5_000]))


def read_markup(text: str) -> tuple[list[str], int]:
    """The texts that HTML draws outside its fields, and how many passwords it asks for."""
    reader = _Texts()
    reader.feed(text)
    reader.close()
    return reader.texts, reader.passwords
