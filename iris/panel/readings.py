"""Make an `assert` or `extract` step of a picked element. Its target is tried on the page before it is offered."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from iris.actions.binding import decide, focus_for
from iris.errors import UsageError
from iris.inference.names import snake_case
from iris.lessons.browser_schema import BrowserLessonStep
from iris.lessons.files import step_from
from iris.lessons.parameters import fill, literal
from iris.mapper.elements import MappedElement
from iris.matching import context_of
from iris.page.workspace import Workspace
from iris.panel.picker import Picked, Picker
from iris.port import Json


@dataclass
class Reading:
    """A step that the person is still filling in."""

    kind: str
    """One of "check", "value", "table" and "list"."""
    picked: Picked
    target: Json
    name: str = ""
    text: str = ""
    condition: str = "contains"
    by_position: bool = False
    fields: list[Json] = field(default_factory=list)
    count: int = 0
    guesses: int = 1
    level: int = 0
    next: Json | None = None

    def take(self, form: Mapping[str, str]) -> None:
        self.name, self.text = form.get("name", self.name).strip(), form.get("text", self.text)
        for at, each in enumerate(self.fields):
            each["label"] = form.get(f"field{at}", each["label"]).strip()

    def step(self) -> BrowserLessonStep:
        """Without `next`, so that trying it leaves the page where it is."""
        if self.kind == "check":
            value = literal(self.text) if self.condition in ("contains", "equals") else None
            return step_from(
                {"action_type": "assert", "condition": self.condition, "action_value": value} | self.target
            )
        kept = [each for each in self.fields if each["label"]]
        fields = {each["label"]: {"element_selector": each["selector"], "action_value": each["what"]} for each in kept}
        if self.kind == "list" and not 0 < len(fields) == len(kept):
            raise UsageError("Keep at least one field, and give each its own name.", reason="bad_argument")
        how = {"action_value": "table"} if self.kind == "table" else {"fields": fields or None}
        return step_from({"action_type": "extract", "output": self.name, **how, **self.target})


def _unused(name: str, taken: Collection[str]) -> str:
    return next(each for each in (name, *(f"{name}_{n}" for n in range(2, len(taken) + 3))) if each not in taken)


async def _first_that_binds(workspace: Workspace, element: MappedElement, targets: list[Json]) -> Json | None:
    for target in targets:
        target = {name: literal(text) for name, text in target.items() if text}
        step = fill(step_from({"action_type": "extract", **target}), {})
        found = (await decide(workspace, await workspace.survey(focus_for(step)), step)).element
        if found and (found.path, found.frame) == (element.path, element.frame):
            return target
    return None


async def target_for(
    workspace: Workspace, element: MappedElement, seen: Json, values: Collection[str]
) -> tuple[Json, bool]:
    """How to name an element whose text will be other, and whether that is only by its position.

    A row is known by one of `values`, which the lesson was given, before any other of its texts.
    """
    row: Json = seen["row"] or {"keys": []}
    given = {value.casefold() for value in values}
    keys = sorted(row["keys"], key=lambda key: key.casefold() not in given)[:3]
    rows = [{"element_selector": row["selector"], "element_context": key} for key in keys]
    own: list[Json] = [{"element_role": element.role, "element_name": element.name}] if seen["field"] else []
    own += [{"element_selector": seen["stable"]}] if seen["stable"] else []
    ways = [*rows, *own] if keys and keys[0].casefold() in given else [*own, *rows]
    target = await _first_that_binds(workspace, element, ways)
    return target or {"element_selector": literal(element.selector)}, target is None


async def needs_selector(workspace: Workspace, element: MappedElement) -> bool:
    """Whether its role, name and context would still leave it tied with a twin."""
    context = context_of(element, workspace.latest.page_map.elements) if workspace.latest else None
    named = {"element_role": element.role, "element_name": element.name, "element_context": context}
    return await _first_that_binds(workspace, element, [named]) is None


async def control_for(workspace: Workspace, picker: Picker, picked: Picked) -> Json:
    element, seen = await picker.element(picked, "control")
    named = {"element_role": element.role if element.interactive else None, "element_name": element.name}
    context = context_of(element, workspace.latest.page_map.elements) if workspace.latest else None
    ways: list[Json] = [named, {**named, "element_context": context}] if element.name else []
    ways += [{**named, "element_selector": selector} for selector in (seen["stable"], element.selector) if selector]
    if target := await _first_that_binds(workspace, element, ways):
        return target
    raise UsageError("Iris cannot tell that control from the others.", reason="bad_target")


async def list_of(picked: Picked, name: str, level: int = 0) -> Reading:
    found: dict[str, Any] | None = await picked.call("list", level=level)
    if not found or not found["fields"]:
        raise UsageError("Nothing like it stands beside that. Pick something in one item.", reason="bad_target")
    labels: list[str] = []
    for each in found["fields"]:
        labels.append(_unused(snake_case(each["label"]) or "text", labels))
        each["label"] = labels[-1]
    facts = {key: found[key] for key in ("fields", "count", "guesses")}
    return Reading("list", picked, {"element_selector": found["selector"]}, name, level=level, **facts)


async def reading_of(
    workspace: Workspace, picker: Picker, picked: Picked, kind: str, values: Collection[str], taken: Collection[str]
) -> Reading:
    """`taken` holds the names that the lesson uses already."""
    if kind == "list":
        if workspace.page is not picked.tab.page:
            await workspace.switch(picked.tab.page)
        return await list_of(picked, _unused("items", taken))
    element, seen = await picker.element(picked, "table" if kind == "table" else "value")
    target, by_position = await target_for(workspace, element, seen, values)
    label = snake_case(element.name if seen["field"] else element.attributes.get("id", ""))
    name = _unused("rows" if kind == "table" else label or "value", taken)
    reading = Reading(kind, picked, target, name, "" if kind == "table" else seen["text"], by_position=by_position)
    if kind == "check" and seen["checked"] is not None:
        reading.condition = "checked" if seen["checked"] else "unchecked"
    elif kind == "check" and (seen["field"] or not reading.text):
        reading.condition = "equals" if reading.text else "visible"
    elif kind == "check" and by_position:  # A message is known by its words, wherever a redesign puts it.
        reading.target, reading.by_position = {}, False
    await picker.mark([element], numbered=False)
    return reading
