"""The alternative selectors of a Chrome DevTools Recorder step, as one description of an element."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from iris.masking import names_a_secret

_ARIA_ATTRIBUTE = re.compile(r"""\[\s*(role|name)\s*=\s*(?:"([^"]*)"|'([^']*)')\s*\]""")
_XPATH_STEP = re.compile(r'(//?)([\w-]+|\*)(?:\[(\d+)\]|\[@([\w-]+)="([^"\\]*)"\])?')
_FIELD_HINT = re.compile(r"""(?:#|\[(?:name|data-[\w-]+)=["']?)([\w-]+)["']?\]?$""")
_FOREIGN = re.compile(r"(aria|text|xpath)/")
_FIELD_TAG = re.compile(r"(^|[ >])(input|textarea|select)\b(?!-)[^ >]*$")
# The parts of a control that a click lands on, in Chromium's words.
_DECORATION = {"", "generic", "none", "image", "img", "paragraph", "strong", "emphasis", "statictext", "labeltext"}
_ROLES = {
    "image": "img",
    "disclosuretriangle": "button",
    "date": "textbox",
    "datetime": "textbox",
    "inputtime": "textbox",
}
# The Recorder cuts longer text down to what makes it unique, so only shorter text is surely a whole name.
_WHOLE_TEXT = 12


@dataclass(frozen=True)
class Described:
    role: str = ""
    name: str = ""
    context: str = ""
    css: str = ""
    text: str = ""
    """From a text selector. For a field this is its value, so it may be a password."""
    secret: bool = False

    def same_element(self, other: Described | None) -> bool:
        if other is None:
            return False
        if self.css and other.css:
            return self.css == other.css
        return bool(self.name or self.role) and (self.role, self.name, self.context) == (
            other.role,
            other.name,
            other.context,
        )

    @property
    def label(self) -> str:
        """What to call a value typed here."""
        hint = _FIELD_HINT.search(self.css)
        return self.name or (hint[1].removeprefix("id_") if hint else "")


def describe(selectors: Sequence[str | Sequence[str]]) -> Described:
    """A selector that is a list goes from an ancestor or shadow host down to the element."""
    role = name = context = css = text = from_xpath = ""
    addresses = []
    for chain in ([selector] if isinstance(selector, str) else selector for selector in selectors if selector):
        kind, slash, rest = chain[-1].partition("/")
        if slash and kind == "aria":
            if not (role or name):
                role, name, context = _from_aria(chain)
        elif slash and kind == "text":
            text = text or rest.strip()
        elif slash and kind == "xpath":
            from_xpath = from_xpath or _chained([_from_xpath(part.partition("/")[2]) for part in chain])
            addresses.append(rest)
        else:
            addresses.append(chain[-1].removeprefix("pierce/"))
            css = css or _chained([part.removeprefix("pierce/") for part in chain if not _FOREIGN.match(part)])
    css = css or from_xpath
    if _FIELD_TAG.search(css) or _FIELD_TAG.search(from_xpath):
        text = ""  # It is the field's content.
    if name and not (css or role) and name.isprintable():
        css = f"[aria-label={json.dumps(name, ensure_ascii=False)}]"  # A plain element is mapped only when asked for.
    secret = any(map(names_a_secret, (name, *addresses)))
    return Described(role, name, context, css, text if len(text) < _WHOLE_TEXT or not css else "", secret)


def _chained(parts: Sequence[str]) -> str:
    """Each part is looked for in the shadow root of the one before."""
    return " >> ".join(parts) if all(parts) else ""


def _from_aria(chain: Sequence[str]) -> tuple[str, str, str]:
    parts = []
    for selector in (part.removeprefix("aria/") for part in chain if part.startswith("aria/")):
        attributes = {key: double or single for key, double, single in _ARIA_ATTRIBUTE.findall(selector)}
        name = attributes.get("name") or _ARIA_ATTRIBUTE.sub("", selector)
        parts.append((attributes.get("role", "").lower(), " ".join(name.split())))
    while len(parts) > 1 and not parts[-1][1] and parts[-1][0] in _DECORATION:
        parts.pop()
    role, name = parts.pop()
    if not name and (role in _DECORATION or role in ("main", "navigation", "banner", "contentinfo", "form")):
        return "", "", ""
    role = _ROLES.get(role, "" if role in _DECORATION else role)
    return role, name, next((above for _, above in reversed(parts) if above and above != name), "")


def _from_xpath(xpath: str) -> str:
    """The Recorder writes only tags, positions and one attribute. Anything else gives ""."""
    if _XPATH_STEP.sub("", xpath):
        return ""
    css = ""
    for slashes, tag, position, attribute, value in _XPATH_STEP.findall(xpath):
        css += (" " if slashes == "//" else " > ") if css else ""
        nth = f":nth-{'child' if tag == '*' else 'of-type'}({position})" if position else ""
        css += f'{tag.strip("*")}[{attribute}="{value}"]' if attribute else tag + nth
    return css
