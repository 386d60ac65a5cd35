"""What a person would write over a parameter's column."""

from __future__ import annotations

import re
from collections.abc import Iterable

from iris.inference.events import Event
from iris.inference.traffic import UNNAMED, Traffic
from iris.inference.views import RecordedTarget
from iris.mapper.elements import MappedElement
from iris.matching import dom, roles

_NAME_WORDS = 5
# What a field shows while it is empty, or a word that only joins it to the one before.
_SAY_NOTHING = frozenset("none all any null text optional required select choose as in of or and".split())  # noqa: SIM905
_KINDS = {"date": "date", "time": "time", "datetime-local": "date", "month": "month", "email": "email", "tel": "phone",
          "url": "url", "search": "search", "file": "file", "number": "number"}  # fmt: skip


def snake_case(label: str) -> str:
    label = re.sub(r"(?<=\w)['’]|(?<=\S)\s*\(.*?\)", "", re.sub(r"\b([Ee])-(?=mail)", r"\1", label))
    if " " not in label.strip():
        label = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", label.removeprefix("id_"))
    return "_".join(re.findall(r"[^\W_]+", label.lower())[:_NAME_WORDS])[:40].strip("_")


def label_of(event: Event) -> str:
    """The field's label, else its placeholder, name or id."""
    if (element := event.element) is None:
        return event.prompt
    hints = [element.attributes.get(key, "") for key in ("placeholder", "name", "id")]
    labels = [*hints, element.name] if element.name_inferred and element.role == "listbox" else [element.name, *hints]
    return next((label for label in labels if re.search(r"[^\W\d_]", label)), "")


def first_name(labels: Iterable[str], otherwise: str) -> str:
    """The first label that is a word. One letter is an icon."""
    names = (name for label in labels if (name := snake_case(label)) not in _SAY_NOTHING)
    return next((name for name in names if re.search(r"[^\W\d_]{2}|[^\x00-\x7f]", name)), otherwise)


def is_named_by_value(element: MappedElement) -> bool:
    return (
        element.role == "combobox" and element.tag != "select" and bool(element.name) and element.name == element.value
    )


def _is_form_in_rows(seen: RecordedTarget) -> bool:
    """Fields of several kinds under one heading. A column of records has fields of one kind."""
    element = seen.element
    under = (e for e in seen.view.elements if e.name == element.name and dom.in_row(e.path) and roles.is_field(e))
    return len({(e.tag, e.attributes.get("type"), e.attributes.get("class")) for e in under}) > 1


def name_for(event: Event, text: str, traffic: Traffic) -> str:
    """A label that Iris had to guess from a heading or a sentence gives way to what the site calls the field."""
    element, label = event.element, label_of(event)
    if element is None:
        return first_name([label], "answer")
    shows_value = (text and text in label) or (event.meant or {}).get("shows") or is_named_by_value(element)
    label = "" if shows_value else label
    heading = element.name_inferred and any(section.startswith(element.name) for section in element.sections)
    prompts = element.name == element.attributes.get("placeholder") or label.endswith(".")
    sentence = len(label.split()) > (2 if prompts else _NAME_WORDS - element.name_inferred)
    own = " ".join(dom.ID_WORDS[re.sub(r".*\[(\w+)\].*", r"\1", element.attributes.get("name", ""))])
    kind = _KINDS.get(element.attributes.get("type", ""), "") or "search" * (element.role == "searchbox")
    searches = kind == "search" or "search" in f"{label} {element.sections[:1]} {element.attributes}".casefold()
    calls = ("search" * searches, traffic.field_with(text, event).replace(UNNAMED, ""), own, kind)
    beside = element.context.partition(" | ")[0] * (len(element.context.partition(" | ")[0].split()) < 3)
    # A label that is only the field's name in the markup gives way to the words beside it.
    coded = snake_case(label) in (snake_case(element.attributes.get(key, "")) for key in ("id", "name"))
    coded = coded and label not in element.nearby_text
    # So does a column's heading, where each row has another field.
    headed = bool(event.target and _is_form_in_rows(event.target))
    gives_way = (coded or headed) and element.name_inferred and beside not in element.sections
    first = (beside, label) if gives_way else (label,)
    labels = (*calls, label) if heading or sentence else (*first, *calls, beside)
    return first_name(labels, "file" if event.uploads else "value")
