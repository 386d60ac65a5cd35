"""Typed values become parameters, later steps follow them, and no secret is left in what is kept."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from urllib.parse import quote, quote_plus, unquote_plus, urlsplit

from iris.inference.dependencies import Dependencies, Entry
from iris.inference.events import Event
from iris.inference.names import first_name, label_of, name_for, snake_case
from iris.inference.personal import is_personal_number
from iris.inference.picks import Pick
from iris.inference.traffic import Traffic
from iris.lessons.browser_schema import BrowserActionType as Action
from iris.lessons.browser_schema import Evidence, Parameter, RecordKey
from iris.lessons.parameters import literal, recorded_mark
from iris.masking import MASK, URL_PAIR, Masker, names_a_secret, replace_tokens
from iris.matching.records import OWN_NAME

_NO_PASSWORD = frozenset(("key", "token", "secret", "pin", "code"))
_LONGEST_MESSAGE = 200
_MOST_OPTIONS = 25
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


def _is_secret(event: Event) -> bool:
    if event.action is Action.UPLOAD:
        return False
    attributes = event.target.element.attributes if event.target else {}
    hints = (label_of(event), *(attributes.get(key) for key in ("type", "id", "name")))
    return event.secret or any(map(names_a_secret, hints))


class Values:
    def __init__(self, events: Sequence[Event], masker: Masker, start_url: str, traffic: Traffic) -> None:
        self.traffic = traffic
        self.parameters: dict[str, Parameter] = {}
        self._masker, self._start_url = masker, start_url
        self._events = events
        self.personal: set[str] = set()
        self.dependencies = Dependencies(events)
        self._entered: dict[str, list[Entry]] = {}
        self._names: dict[str, str] = {}
        self._followed: dict[str, tuple[str, Event]] = {}
        """For the steps so far: each value's name, and the event that brought it."""
        self._outputs = {event.given.output for event in events if event.given and event.given.output}
        self._secret_labels: dict[str, str] = {}
        self.texts = {text for event in events if (text := entered(event) or event.output)}
        for event in events:
            if (text := entered(event)) and _is_secret(event):
                masker.add(text)
                self._secret_labels.setdefault(text, event.parameter or snake_case(label_of(event)))

    @property
    def secrets(self) -> list[str]:
        return self._masker.secrets

    def reveals(self, text: str) -> bool:
        return self._masker.text(text) != text

    def _declare(self, text: str, label: str, *, secret: bool = False, afresh: bool = False) -> str:
        if afresh or text not in self._names:
            secret = secret or text in self._secret_labels or self.reveals(text)
            base = label if afresh else self._secret_labels.get(text) or label
            base = (
                base if base and (not self.reveals(base) or names_a_secret(base)) else "secret" if secret else "value"
            )
            name = self._names[text] = self.free_name(base)
            self.parameters[name] = (
                Parameter(secret=True) if secret else Parameter(default=text, recorded=recorded_mark(text))
            )
        return f"{{{{{self._names[text]}}}}}"

    def enter(self, event: Event) -> str | None:
        """The placeholder for the data that the step gave, which the steps after it follow."""
        entries = self.dependencies.entries
        if event.action is Action.EXTRACT and event.given and (name := event.given.output):
            self._followed = {text: pair for text, pair in self._followed.items() if pair[0] != name}
            entries[:] = [entry for entry in entries if entry.placeholder != f"{{{{{name}}}}}"]
            if event.output and _is_followed(read := Entry(event.output, f"{{{{{name}}}}}", event)):
                self._followed.setdefault(event.output, (name, event))
                entries.append(read)
        if (text := entered(event)) is None:
            return None
        source = self.source(text)
        asked_for = (
            event.element is not None and event.types and not event.parameter and _dictates(event.element.name, text)
        )
        if asked_for and not source:
            event.note("dictated", "the field's label says what to type")
            return None
        if source and (
            asked_for
            or (
                source.action in (Action.EXTRACT, Action.HOVER)
                and Entry(text, "", event).is_telling
                and (source.action is Action.EXTRACT or Entry(text, "", event).looks_like_search)
            )
        ):
            placeholder = f"{{{{{self._followed[text][0]}}}}}"
            entries.append(Entry(text, placeholder, event))
            return placeholder
        earlier = self._entered.setdefault(text, [])
        secret = text in self._secret_labels or self.reveals(text)
        repeats = self._is_same_secret if secret else _is_same_datum
        placeholder = next((each.placeholder for each in earlier if _named_alike(each, event, repeats)), "")
        if not placeholder:
            label = event.parameter or (snake_case(label_of(event)) if secret else name_for(event, text, self.traffic))
            placeholder = self._declare(text, label, afresh=bool(earlier))
            parameter = self.parameters[placeholder[2:-2]]
            if secret:
                # A second password has a number, and so a variable of its own already.
                parameter.new = placeholder[2:-2] == label and not event.parameter and self._is_being_set(event)
            elif like := next((each for each in earlier if not event.parameter and _is_copy(each, event)), None):
                parameter.default, parameter.recorded, parameter.same_as = None, None, like.placeholder[2:-2]
            elif _is_choice(event):
                parameter.recorded, parameter.picked = None, True
                parameter.options = self._options(event.element.options if event.element else ())
            elif is_personal_number(label_of(event), text):
                parameter.default = parameter.recorded = None
                self.personal.add(text)
            event.note(
                "picked_value" if parameter.picked else "typed_value", f"it is the parameter {placeholder[2:-2]}"
            )
        earlier.append(entry := Entry(text, placeholder, event))
        if not self.parameters[name := placeholder[2:-2]].secret:
            entries.append(entry)
            if _is_followed(entry):
                self._followed[text] = (name, event)
        return placeholder

    def free_name(self, base: str) -> str:
        names = (f"{base}_{number}" if number > 1 else base for number in itertools.count(1))
        return next(name for name in names if name not in self.parameters and name not in self._outputs)

    def _options(self, offered: Sequence[str]) -> list[str]:
        return (
            [label for label in offered if label and not self.reveals(label)] if len(offered) <= _MOST_OPTIONS else []
        )

    def pick(self, event: Event, pick: Pick, *, required: bool = False) -> RecordKey:
        """A parameter for what was picked, which the steps after it follow."""
        data = {parameter.default for parameter in self.parameters.values()}
        name = self.free_name(first_name((label for label in pick.labels if label not in data), "choice"))
        mark = recorded_mark(pick.text) if required else None
        self.parameters[name] = Parameter(default=pick.text, picked=not required, recorded=mark)
        self.parameters[name].options = self._options(pick.options)
        event.note(pick.rule, f"it was picked among its like, and is the parameter {name}")
        if pick.key.column != OWN_NAME:  # A record, and not a value for a form.
            self.dependencies.keys.add(f"{{{{{name}}}}}")
        if pick.key.column != OWN_NAME or event.had_effect:
            self.follow(replace(event, action=Action.HOVER), name, pick.text)
        return pick.key.model_copy(update={"value": f"{{{{{name}}}}}"})

    def setting(self, event: Event) -> str:
        """A parameter for a box that stands alone. It is "true" or "false"."""
        name = event.parameter or self.free_name(name_for(event, "", self.traffic))
        self.parameters[name] = Parameter(default=event.value, picked=True)
        event.note("box_alone", f"it is the parameter {name}")
        return f"{{{{{name}}}}}"

    def follow(self, event: Event, name: str, text: str) -> None:
        self.dependencies.entries.append(entry := Entry(text, f"{{{{{name}}}}}", event))
        if _is_followed(entry):
            self._followed[text] = name, event

    def issue(self, event: Event, label: str) -> str:
        """An output for a number that the site gave out."""
        self._outputs.add(name := self.free_name(first_name([label], "number")))
        self.follow(replace(event, action=Action.EXTRACT), name, event.output or "")
        return name

    def _beside(self, event: Event) -> list[Event]:
        """The other fields of its form that were typed into."""
        typed = (
            each for each in self._events if each.action is Action.TYPE and entered(each) and _same_form(each, event)
        )
        return [each for each in typed if _field_path(each) != _field_path(event)]

    def _is_being_set(self, event: Event) -> bool:
        """Whether it is a password that an account is given, as opposed to one that logs in."""
        if not _is_password(event) or _autocomplete(event) == "current-password" or "new" in _label_words(event):
            return False
        beside = self._beside(event)
        if _autocomplete(event) == "new-password" or any(_is_password(e) and e.value == event.value for e in beside):
            return True
        # A form that asks for more than who you are makes an account.
        more = len({_field_path(each) for each in beside if not _is_secret(each)}) > 1
        return more and not _label_words(event) & _NO_PASSWORD

    def _is_same_secret(self, earlier: Entry, event: Event) -> bool:
        """The operator may have given a new user their own password while recording."""
        if _same_form(earlier.event, event) or not _is_password(event):
            return True
        known = {each.value for each in self._beside(earlier.event)}
        return not self._is_being_set(event) and all(each.value in known for each in self._beside(event)[:1])

    def key(self, key: RecordKey) -> RecordKey:
        return RecordKey(**self._masker.data(key.model_dump(exclude={"value", "by"})), value=key.value, by=key.by)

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
        for title in self.dependencies.titles:  # Another value's record has another name.
            text = text.partition(title)[0]
        return self.template(text).strip() or None

    def url(self, url: str) -> str:
        """An address to open. Its tokens become secrets, and its parts that were typed before follow."""
        slots: list[str] = []

        def slot(placeholder: str) -> str:
            slots.append(placeholder)
            return f"\0{len(slots) - 1}\0"

        def token(value: str, name: str) -> str:
            self._masker.add(value)
            return slot(self._declare(value, snake_case(name), secret=True))

        def pair(found: re.Match[str]) -> str:
            value = unquote_plus(found[3])
            if "\0" not in value and self.reveals(value):
                return found[1] + token(value, found[2])
            return found[1] + slot(f"{{{{{self._followed[value][0]}}}}}") if value in self._followed else found[0]

        url = URL_PAIR.sub(pair, replace_tokens(url, token))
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
    fields, attributes = masker.data(evidence.model_dump()), evidence.attributes
    # The vocabulary of HTML gives nothing away, even where the password is "password".
    fields["attributes"] |= {key: attributes[key] for key in ("type",) if key in attributes}
    return Evidence(**{**fields, "tag": evidence.tag, "path": evidence.path})


def _dictates(label: str, text: str) -> bool:
    """Whether a label asks for this very text, as in: Type "delete" to confirm."""
    return len(label.split()) > 2 and bool(re.search(rf"""["“„«'‘`]\s?{re.escape(text)}\s?["”“»'’`]""", label))


def _is_choice(event: Event) -> bool:
    """Whether the value was chosen from a list. A date, a number and a new tag are entered, however that is done."""
    if event.meant:
        return bool(event.meant["kind"] == "choice")
    element = event.element
    return element is not None and (
        element.tag == "select"
        or (event.action is Action.FORM_INPUT and element.role in ("listbox", "radiogroup", "button"))
    )


def _is_followed(entry: Entry) -> bool:
    return entry.is_telling and len(entry.text) <= _LONGEST_MESSAGE


def _named_alike(earlier: Entry, event: Event, otherwise: Callable[[Entry, Event], bool]) -> bool:
    if earlier.event.parameter and event.parameter:
        return earlier.event.parameter == event.parameter
    return not event.parameter and otherwise(earlier, event)


def _is_same_datum(earlier: Entry, event: Event) -> bool:
    """Whether a value that is entered again can only mean the same thing. Two fields may hold "1" by chance."""
    first = earlier.event
    if earlier.looks_like_search or Entry(earlier.text, "", event).looks_like_search or not event.target:
        return earlier.is_telling or (earlier.looks_like_search and _label_words(first) == _label_words(event))
    return earlier.is_telling and not _same_form(first, event) and _label_words(first) == _label_words(event)


def _is_copy(earlier: Entry, event: Event) -> bool:
    """Whether it was most likely copied: it names what an earlier form made, or confirms the field above."""
    if not earlier.is_telling or not _same_form(earlier.event, event):
        return earlier.is_telling
    return "@" in earlier.text or _label_words(earlier.event) < _label_words(event)


def _label_words(event: Event) -> frozenset[str]:
    return frozenset(snake_case(label_of(event)).split("_"))


def _field_path(event: Event) -> str:
    return event.target.element.path if event.target else ""


def _autocomplete(event: Event) -> str:
    return event.target.element.attributes.get("autocomplete", "").rpartition(" ")[2] if event.target else ""


def _is_password(event: Event) -> bool:
    typed = event.action is Action.TYPE and event.target is not None and event.target.element.attributes
    return bool(typed and (typed.get("type") == "password" or (event.secret and "password" in _autocomplete(event))))


def _same_form(one: Event, other: Event) -> bool:
    """Whether both fields were on the page together."""
    first, second = sorted((one, other), key=lambda event: event.serial)
    if not (first.target and second.target):
        return False
    return first is second or (first.document == second.document and second.target.since <= first.serial)
