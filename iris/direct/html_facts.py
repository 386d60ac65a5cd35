"""The facts of an HTML answer: what its forms would send, the record that shows a key, and its tokens and texts."""

from __future__ import annotations

import contextlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import parse_qsl, unquote, urljoin, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from iris.direct.structure import Fields
from iris.equivalence import squeezed

Scope = dict[str, Any]
Scopes = dict[str, Scope]
LISTED = "listed "
FORM = "form "
_RECORDS = ("tr", "li", "option", "article", "dt")
_MARKS = ("mark", "span", "b", "strong", "em")
_CONTROLS = "input[name], select[name], textarea[name]"
_CONSTRAINTS = ("type", "required", "pattern", "min", "max", "step", "minlength", "maxlength", "disabled", "readonly")
_CODE = re.compile(r"[\w.+/=-]*\d[\w+/=-]*")
_LITERAL = re.compile(r"""(?<=["'])[^"'\s<>]{6,2000}(?=["'])|(?<=[:=(])\s?\d{1,18}(?=\s*[,;)}])""")
_LONGEST_LABEL, _LARGEST_CARD = 120, 60
_NOTHING = (None,)
_CARD_LEVELS, _CONTEXT = 4, 32


def only_unique(pairs: Iterable[tuple[str, Any]], *, twins: bool = True) -> dict[str, Any]:
    """Without the names that stand for several things. With `twins`, several that are equal count as one."""
    found, doubtful = dict[str, Any](), set[str]()
    for name, value in pairs:
        if name in found and not (twins and found[name] == value):
            doubtful.add(name)
        found[name] = value
    return {name: value for name, value in found.items() if name not in doubtful}


def address_parts(url: str) -> Iterator[tuple[str, str]]:
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        yield from ((f"/{at}", unquote(segment)) for at, segment in enumerate(parts.path.split("/")) if segment)
        yield from only_unique((f"?.{name}", value) for name, value in parse_qsl(parts.query)).items()


def is_part(place: str) -> bool:
    """Whether a fact is only a number that was cut out of another."""
    return bool(re.search(r"#\d$", place))


def without_codes(text: str) -> str:
    return re.sub(r"[\w+/=-]*\d[\w+/=-]*|[A-Za-z_-]{24,}", "#", text) if text else text


def _text(node: LexborNode) -> str:
    return squeezed(node.text())


def _around(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None and node.is_element_node:
        yield node
        node = node.parent


def _nth(node: LexborNode) -> int:
    count, other = 0, node.prev
    while other is not None:
        count, other = count + (other.tag == node.tag), other.prev
    return count


def _path(node: LexborNode) -> str:
    """The same for the same cell of another row."""
    names = (
        f"{at.tag}{_nth(at) if at.tag in ('td', 'th') else at.attrs.get('name') or '' if at.tag == 'select' else ''}"
        for at in _around(node)
    )
    return "<".join(names)


def _option_value(option: LexborNode) -> str:
    return option.attrs.get("value") or "" if "value" in option.attrs else _text(option)


def _sent_by(control: LexborNode) -> list[str]:
    """As the HTML standard builds a form's entry list (4.10.22.4), with no button."""
    attrs, kind = control.attributes, (control.attrs.get("type") or "").lower()
    if "disabled" in attrs or kind in ("submit", "button", "image", "reset", "file"):
        return []
    if control.tag == "select":
        chosen = control.css("option[selected]")
        if "multiple" not in attrs:
            chosen = chosen[-1:] or control.css("option:not([disabled])")[:1]
        return [_option_value(option) for option in chosen if "disabled" not in option.attrs]
    if kind in ("checkbox", "radio"):
        return [attrs["value"] or "" if "value" in attrs else "on"] * ("checked" in attrs)
    return [re.sub(r"\r?\n", "\r\n", control.text() if control.tag == "textarea" else attrs.get("value") or "")]


def _with_parts(place: str, text: str) -> Iterator[tuple[str, str]]:
    yield place, text
    if "/" in text or "?" in text:
        yield from ((place + part, value) for part, value in address_parts(text))
    elif not text.isdecimal():
        yield from ((f"{place}#{at}", number) for at, number in enumerate(re.findall(r"\d+", text)[:3]))


def _record_facts(node: LexborNode, key: str, place: str = "") -> Iterator[tuple[str, str]]:
    for name, value in node.attributes.items():
        text = value or ""
        yield from (
            [(f"{place}.class", without_codes(text))] if name == "class" else _with_parts(f"{place}.{name}", text)
        )
    if own := squeezed(node.text(deep=False)):
        yield from _with_parts(f"{place}.", own)
    seen = Counter[str | None]()
    for child in node.iter():
        seen[child.tag] += 1
        marks_key = child.tag in _MARKS and child.attributes.keys() <= {"class"} and _text(child) in key.split()
        if child.is_element_node and child.tag != "svg" and not marks_key:
            yield from _record_facts(child, key, f"{place}/{child.tag}{seen[child.tag]}")


def _holders(node: LexborNode, key: str, word: str) -> Iterator[LexborNode]:
    """The innermost elements whose text has the key."""
    inner = [
        c for c in node.iter() if c.tag not in ("script", "style", "textarea") and word in c.text() and key in _text(c)
    ]
    for child in inner:
        yield from _holders(child, key, word)
    if not inner and key in (text := _text(node)) and len(text) < len(key) + _LONGEST_LABEL:
        yield node


def _edges(text: str, key: str) -> str | None:
    """The punctuation around a key that is a part of a text. None if it runs on into other words."""
    before, _, after = text.partition(key)
    if re.search(r"\w\s*$|\w[-./@']$", before) or re.match(r"\s*\w|[-./@']\w", after):
        return None
    return "{}".join(re.sub(r"[\w\s]", "", side) for side in (before, after))


class Page:
    def __init__(self, html: str, url: str) -> None:
        self.tree, self._url = LexborHTMLParser(html), url

    def _forms(self) -> Iterator[tuple[str, LexborNode, list[LexborNode]]]:
        outside = self.tree.css("[form][name]")
        for form in self.tree.css("form"):
            attrs = form.attributes
            controls = [*form.css(_CONTROLS), *(c for c in outside if c.attrs.get("form") == attrs.get("id"))]
            first = " ".join(without_codes(control.attrs.get("name") or "") for control in controls[:2])
            yield f"{FORM}{attrs.get('method') or 'get'} {without_codes(attrs.get('id') or '')} {first}", form, controls

    def forms(self) -> Scopes:
        """Of forms that are alike, as those of a list's rows are, only what they have in common."""
        found: dict[str, list[tuple[str, Any]]] = {}
        for scope, form, controls in self._forms():
            sent = ((c.attrs.get("name") or "", value) for c in controls for value in _sent_by(c) or _NOTHING)
            facts = found.setdefault(scope, [])
            for name, values in Fields.of(sent).items():
                facts += [(f".{name}", values), *[(f".{name}.0", value) for value in values[:1]] * (len(values) == 1)]
            facts += ((f"action{at}", text) for at, text in address_parts(urljoin(self._url, form.attrs.get("action"))))
        return {scope: only_unique(facts) for scope, facts in found.items()}

    def outline(self, forms: Iterable[str]) -> dict[str, object]:
        """What decides how the page treats a value: its scripts, and the fields of these forms, or else all."""
        wanted = set(forms)
        controls = [c for scope, _, own in self._forms() if scope in wanted for c in own] if wanted else None
        fields = frozenset(
            (without_codes(c.attrs.get("name") or c.id or ""), *(c.attrs.get(name, "-") for name in _CONSTRAINTS))
            for c in controls or self.tree.css("input, select, textarea")
        )
        scripts = self.tree.css("script")
        return {
            "fields": fields,
            "files": frozenset(script.attrs.get("src") for script in scripts),
            "scripts": hash(tuple(_LITERAL.sub("", script.text()) for script in scripts)),
            "exact scripts": hash(tuple(script.text() for script in scripts)),
        }

    def records(self, key: str) -> Scopes:
        key, found = squeezed(key), []
        for holder in _holders(self.tree.body, key, max(key.split(), key=len)) if self.tree.body else ():
            if (edges := _edges(_text(holder), key)) is not None:
                record, listed = self._record_around(holder)
                found.append((f"{LISTED * listed}{_path(holder)} {edges}", record))
        return {scope: dict(_record_facts(record, key)) for scope, record in only_unique(found, twins=False).items()}

    def _record_around(self, holder: LexborNode) -> tuple[LexborNode, bool]:
        """A row or an item; else a card, which has a link or a control and may have others like it beside it."""
        if row := next((at for at in _around(holder) if at.tag in _RECORDS or at.attrs.get("role") == "row"), None):
            return row, True
        for at in list(_around(holder))[:_CARD_LEVELS]:
            if len(at.css("*")) > _LARGEST_CARD or at.tag in ("body", "main"):
                break
            if at.css_first("a[href], button, input") is not None:
                return at, True
        return holder, False

    def others(self, values: Iterable[str]) -> Scopes:
        tree, hidden = self.tree, sorted(filter(None, values), key=len, reverse=True)

        def general(text: str) -> str:
            for value in hidden:
                text = text.replace(value, "#") if len(value) > 2 else text
            return without_codes(text)

        named = [(f".{n.attrs.get('name')}", n.attrs.get("content")) for n in tree.css("meta[name]")]
        named += (
            (f".{n.attrs.get('name') or n.id or _path(n)}", n.attrs.get("value")) for n in tree.css("input[value]")
        )
        for node in tree.css("html, body, [id]"):
            place = without_codes(node.id or node.tag or "")
            named += ((f"{place}.{name}", v) for name, v in node.attributes.items() if name.startswith("data-"))
        for link in tree.css("a[href]"):
            label = general(_text(link))[:_CONTEXT]
            named += ((f"link {label}{at}", text) for at, text in address_parts(link.attrs.get("href") or ""))
        tokens = (
            (without_codes(code[max(found.start() - _CONTEXT * 4, 0) : found.start()])[-_CONTEXT:], found[0].strip())
            for code in (script.text() for script in tree.css("script:not([src])"))
            for found in _LITERAL.finditer(code)
        )
        texts: list[tuple[str, str]] = []
        for node in tree.css("body :not(script, style, td, option, tr, tbody, table)"):
            if own := squeezed(node.text(deep=False))[:200]:
                texts.append((f"{_path(node)}#{without_codes(node.id or '')}.{node.attrs.get('class')}", _text(node)))
                texts += ((f"{general(own)}#{at}", code) for at, code in enumerate(_CODE.findall(own)))
        return {"markup": only_unique(named), "script": only_unique(tokens), "text": only_unique(texts)}
