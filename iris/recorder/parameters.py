"""Typed values become parameters, later steps follow them, and no secret is left in what is kept."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from urllib.parse import quote, quote_plus, unquote_plus, urlsplit

from iris.lessons.browser_schema import BrowserActionType as Action
from iris.lessons.browser_schema import Evidence, Parameter
from iris.lessons.parameters import literal
from iris.masking import MASK, Masker, names_a_secret
from iris.recorder.event_log import Event

_PAIR = re.compile(r"([?&#;]([^=&#?;\s]{1,100})=)([^&#;\s]+)")
_USERINFO = re.compile(r"(://[^/\s:@]*:)([^/\s]+)(?=@)")
_NAME_WORDS = 5
_LONGEST_MESSAGE = 200
# A mark that joins words into one address or code, so that "ann" is not found in "ann@example.com" or "ann-2".
_EDGE = r"(?<!\w)(?<!\w[@.+-]){}(?!\w)(?![@.+-]\w)"


def entered(event: Event) -> str | None:
    """The data that a step gave the page, if any."""
    value = event.value
    if event.action is Action.DIALOG:
        return (value or "").partition(":")[2] or None
    if event.action is Action.FORM_INPUT and event.target and event.target.element.checked is not None:
        return None
    return value or None if event.action in (Action.TYPE, Action.FORM_INPUT, Action.UPLOAD) else None


def _label(event: Event) -> str:
    if event.target is None:
        return event.prompt
    element = event.target.element
    hints = [element.attributes.get(key, "") for key in ("placeholder", "name", "id")]
    labels = [*hints, element.name] if element.name_inferred and element.role == "listbox" else [element.name, *hints]
    return next((label for label in labels if re.search(r"[^\W\d_]", label)), "")


def _is_secret(event: Event) -> bool:
    if event.action is Action.UPLOAD:
        return False
    attributes = event.target.element.attributes if event.target else {}
    hints = (_label(event), *(attributes.get(key) for key in ("type", "id", "name")))
    return event.secret or any(map(names_a_secret, hints))


def snake_case(label: str) -> str:
    label = re.sub(r"(?<=\w)['’]|(?<=\S)\s*\(.*?\)", "", re.sub(r"\b([Ee])-(?=mail)", r"\1", label))
    if " " not in label.strip():
        label = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", label.removeprefix("id_"))
    return "_".join(re.findall(r"[^\W_]+", label.lower())[:_NAME_WORDS])[:40].strip("_")


class Values:
    def __init__(self, events: Sequence[Event], masker: Masker, start_url: str) -> None:
        self.parameters: dict[str, Parameter] = {}
        self._masker, self._start_url = masker, start_url
        self._names: dict[str, str] = {}
        self._followed: dict[str, tuple[str, Event]] = {}
        """For the steps so far: each value's name, and the event that brought it."""
        self._outputs = {event.given.output for event in events if event.given and event.given.output}
        self._secret_labels: dict[str, str] = {}
        self.texts = {text for event in events if (text := entered(event) or event.output)}
        for event in events:
            if (text := entered(event)) and _is_secret(event):
                masker.add(text)
                self._secret_labels.setdefault(text, event.parameter or snake_case(_label(event)))

    def reveals(self, text: str) -> bool:
        return self._masker.text(text) != text

    def _declare(self, text: str, label: str, *, secret: bool = False) -> str:
        if text not in self._names:
            secret = secret or text in self._secret_labels or self.reveals(text)
            base = self._secret_labels.get(text) or label
            base = base if base and (not self.reveals(base) or names_a_secret(base)) else "secret" if secret else "text"
            names = (f"{base}_{number}" if number > 1 else base for number in itertools.count(1))
            name = next(name for name in names if name not in self.parameters and name not in self._outputs)
            self._names[text] = name
            self.parameters[name] = Parameter(secret=True) if secret else Parameter(default=text)
        return f"{{{{{self._names[text]}}}}}"

    def enter(self, event: Event) -> str | None:
        """The placeholder for the data that the step gave, which the steps after it follow."""
        if event.action is Action.EXTRACT and event.given and (name := event.given.output):
            self._followed = {text: pair for text, pair in self._followed.items() if pair[0] != name}
            if event.output and _is_telling(event.output):
                self._followed.setdefault(event.output, (name, event))
        if (text := entered(event)) is None:
            return None
        if text in self._followed:
            return f"{{{{{self._followed[text][0]}}}}}"
        fallback = "file" if event.action is Action.UPLOAD else ""
        placeholder = self._declare(text, event.parameter or snake_case(_label(event)) or fallback)
        if not self.parameters[self._names[text]].secret and _is_telling(text):
            self._followed[text] = (self._names[text], event)
        return placeholder

    def source(self, text: str) -> Event | None:
        """The earlier step that brought exactly this value."""
        return self._followed[text][1] if text in self._followed else None

    def template(self, text: str, *, follow: bool = True) -> str:
        """Text as a lesson keeps it, with placeholders for secrets and for whole values that were typed before."""
        secrets = [secret for secret in self._masker.secrets if secret in text]
        followed = [value for value in self._followed if follow and value in text]
        patterns = {value: _EDGE.format(re.escape(value)) for value in followed}
        patterns |= {secret: re.escape(secret) for secret in secrets}
        if not patterns:
            return literal(self._masker.text(text))
        pattern = "|".join(patterns[value] for value in sorted(patterns, key=len, reverse=True))
        parts = re.split(f"({pattern})", text)
        parts[::2] = [literal(self._masker.text(part)) for part in parts[::2]]
        parts[1::2] = [
            self._declare(part, "", secret=True) if part in secrets else f"{{{{{self._followed[part][0]}}}}}"
            for part in parts[1::2]
        ]
        return "".join(parts)

    def message(self, text: str) -> str | None:
        text = self._masker.text(text).replace(MASK, "")[:_LONGEST_MESSAGE]
        return self.template(text).strip() or None

    def url(self, url: str) -> str:
        """An address to open. Its tokens become secrets, and its parts that were typed before follow."""
        slots: list[str] = []

        def slot(placeholder: str) -> str:
            slots.append(placeholder)
            return f"\0{len(slots) - 1}\0"

        def pair(found: re.Match[str]) -> str:
            value = unquote_plus(found[3])
            if names_a_secret(found[2]) or self.reveals(value):
                self._masker.add(value)
                return found[1] + slot(self._declare(value, snake_case(found[2]), secret=True))
            return found[1] + slot(f"{{{{{self._followed[value][0]}}}}}") if value in self._followed else found[0]

        url = _USERINFO.sub(lambda at: at[1] + slot(self._declare(unquote_plus(at[2]), "password", secret=True)), url)
        url = _PAIR.sub(pair, url)
        for value, (name, _) in self._followed.items():
            segment = rf"(?<=[^/]/){re.escape(quote(value, safe=''))}(?=[/?#]|$)"
            if re.search(segment, url) and not re.search(segment, self._start_url):
                url = re.sub(segment, slot(f"{{{{{name}}}}}"), url)
        home = urlsplit(self._start_url)
        for secret in sorted(self._masker.secrets, key=len, reverse=True):
            # The password "admin" does not make a secret of /admin/.
            if not (secret.isalpha() and secret in f"{home.hostname}{home.path}"):
                for spelling in {secret, quote(secret, safe=""), quote(secret), quote_plus(secret)}:
                    if spelling in url:
                        url = url.replace(spelling, slot(self._declare(secret, "", secret=True)))
        return re.sub(r"\0(\d+)\0", lambda found: slots[int(found[1])], literal(url))

    def evidence(self, evidence: Evidence) -> Evidence:
        return without_secrets(evidence, self._masker)


def without_secrets(evidence: Evidence, masker: Masker) -> Evidence:
    def address(url: str) -> str:
        url = _USERINFO.sub(rf"\1{MASK}", url)
        return _PAIR.sub(lambda found: found[1] + MASK if names_a_secret(found[2]) else found[0], url)

    fields = evidence.model_dump()
    attributes = fields["attributes"]
    attributes |= {key: address(attributes[key]) for key in ("href", "src") if key in attributes}
    fields = masker.data({**fields, "frame": address(evidence.frame)})
    # The vocabulary of HTML gives nothing away, even where the password is "password".
    fields["attributes"] |= {key: attributes[key] for key in ("type",) if key in attributes}
    return Evidence(**{**fields, "tag": evidence.tag, "path": evidence.path})


def _is_telling(value: str) -> bool:
    """Whether meeting the value again is more than chance. A quantity of 2 has nothing to do with page 2."""
    return len(value) >= (2 if re.search(r"[^\W\d_]", value) else 3) and len(value) <= _LONGEST_MESSAGE
