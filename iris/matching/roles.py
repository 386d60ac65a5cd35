"""Which roles may stand in for the one a step names."""

from __future__ import annotations

from iris.lessons.browser_schema import BrowserActionType as Action
from iris.lessons.browser_schema import BrowserLessonStep
from iris.mapper.elements import MappedElement

_TEXT_FIELDS = frozenset({"textbox", "searchbox"})
_TYPED = _TEXT_FIELDS | {"combobox", "spinbutton"}
_TICKED = frozenset({"checkbox", "switch", "menuitemcheckbox"})
_FIELDS = _TYPED | _TICKED | {"listbox", "slider", "radio", "radiogroup", "menuitemradio"}
_MENU_ITEMS = frozenset({"menuitem", "menuitemcheckbox", "menuitemradio"})
_PRESSED = _MENU_ITEMS | {"button", "link", "clickable", "tab", "treeitem", "option"}

_ALIASES = {"image": "img"}
# Roles that the author of a step cannot tell apart by looking.
_CONFUSED = (
    _TEXT_FIELDS,
    _MENU_ITEMS,
    frozenset({"img", "image"}),
    frozenset({"checkbox", "switch"}),
    frozenset({"dialog", "alertdialog"}),
    frozenset({"table", "grid"}),
    frozenset({"cell", "gridcell"}),
)
# Roles that a redesign swaps while the control keeps its job.
_REDESIGNED = (
    _PRESSED,
    _TYPED,
    _TICKED,
    frozenset({"combobox", "listbox"}),
    frozenset({"radio", "menuitemradio"}),
    frozenset({"slider", "spinbutton"}),
    frozenset({"text", "heading", "clickable"}),
    frozenset({"status", "alert", "text"}),
)

# What stands beside one of these is its fellow items, not a row that it belongs to.
ITEMS = _MENU_ITEMS | {"tab", "option"}
BOXES = _TICKED
CHOICES = _TICKED | {"option", "radio", "menuitemradio"}
EXTRACTING = Action.EXTRACT
READING = frozenset({Action.EXTRACT, Action.ASSERT, Action.WAIT})
FILLING = frozenset({Action.TYPE, Action.FORM_INPUT})


def canonical(role: str | None) -> str:
    role = (role or "").strip().lower()
    return _ALIASES.get(role, role)


def confused_with(step: BrowserLessonStep) -> frozenset[str]:
    """The step's role and those that a person may have meant by it."""
    role = canonical(step.element_role)
    family = frozenset({role}).union(*(roles for roles in _CONFUSED if role in roles))
    return family | _TYPED if step.action_type in FILLING and role in _TEXT_FIELDS else family


def redesigned_as(step: BrowserLessonStep) -> frozenset[str]:
    """The step's role and those that its element may have after a redesign."""
    role = canonical(step.element_role)
    family = confused_with(step).union(*(roles for roles in _REDESIGNED if role in roles))
    # An editor's surface is often a bare `div` in one version and a text box in the next.
    return family | _TEXT_FIELDS if role == "clickable" else family


def can_take(step: BrowserLessonStep, element: MappedElement) -> bool:
    """Whether the step's action can mean this element: a value goes to a field, never to its label."""
    if step.action_type not in FILLING:
        return True
    if element.role == canonical(step.element_role):
        return element.role != "text"
    if element.role == "group" and element.interactive:  # A date that is typed in segments.
        return True
    if step.action_type is Action.TYPE and not step.by_value:
        return element.role in _TYPED and element.tag != "select" and not element.options
    return element.role in _FIELDS or (element.role == "button" and element.expanded is not None)


def is_control(element: MappedElement) -> bool:
    return element.interactive and element.role not in ("text", "heading")


def is_field(element: MappedElement) -> bool:
    """Whether it holds a value, as opposed to being pressed or ticked."""
    return element.role in _TYPED or element.role in ("listbox", "slider")


def holds_value(element: MappedElement) -> bool:
    return element.role in _FIELDS
