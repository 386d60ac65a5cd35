"""What a lesson is: the versioned format of a lesson file."""

from __future__ import annotations

import importlib
import re
from enum import Enum
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from iris.mapper.elements import Bounds

FORMAT_VERSION = 3
MAX_TURNS = 100_000


class BrowserActionType(str, Enum):
    CLICK = "click"
    HOVER = "hover"
    TYPE = "type"
    FORM_INPUT = "form_input"
    NAVIGATE = "navigate"
    KEY = "key"
    SCROLL = "scroll"
    WAIT = "wait"
    SCREENSHOT = "screenshot"
    DOUBLE_CLICK = "double_click"
    RIGHT_CLICK = "right_click"
    DRAG = "drag"  # onto `to`, or by "dx,dy" pixels
    UPLOAD = "upload"  # file paths, one a line; the target is a file field or what opens the chooser
    DOWNLOAD = "download"  # clicks the target and saves what arrives, under the given name if any
    DIALOG = "dialog"  # answers the previous step's dialog: "accept", "dismiss" or "accept:TEXT"
    TAB = "tab"  # "new", "new:URL", "close", "latest", a position from 1, or part of a title or URL
    BACK = "back"
    FORWARD = "forward"
    RELOAD = "reload"
    RESIZE = "resize"  # "WIDTHxHEIGHT"
    EXTRACT = "extract"  # "text" (the default), "value", "table", "url", "title" or "@attribute", into `output`
    ASSERT = "assert"  # `condition` holds for the target, or the page
    APPEND = "append"  # types at the end, and keeps what is there
    SELECT_TEXT = "select_text"  # that text in a field or editor, or all of it
    COPY = "copy"  # clicks the target, and takes what the page copies into `output`
    DRAW = "draw"  # a stroke from `offset`, through "dx,dy dx,dy ..." from there
    IF = "if"  # `steps` if `when` holds, else `else_steps`
    FOR_EACH = "for_each"  # `steps` for each of `items`, which they know `as` a name
    REPEAT = "repeat"  # `steps` while `when` holds, `max_times` at most
    CALL = "call"  # another `lesson`, with `params`
    PDF = "pdf"  # prints the page, under the given name if any
    HAND_OVER = "hand_over"  # what a person is to do; the target, if any, shows once it is done

    @classmethod
    def _missing_(cls, value: object) -> BrowserActionType | None:
        """Accept "CLICK", "doubleClick" and "form-input"."""
        letters = re.sub(r"[\s_-]", "", str(value)).lower()
        return next((member for member in cls if member.value.replace("_", "") == letters), None)


Condition = Literal[
    "contains", "equals", "visible", "absent", "checked", "unchecked", "enabled", "disabled", "url", "title",
    "matches", "count", "greater", "less",
]  # fmt: skip


class _Model(BaseModel):
    model_config = ConfigDict(
        extra="forbid", defer_build=True, hide_input_in_errors=True, populate_by_name=True, serialize_by_alias=True
    )


def _as_text(value: Any) -> Any:
    """People write `2` and `true` where the format has text."""
    return str(value).lower() if isinstance(value, bool | int | float) else value


class Evidence(_Model):
    """What else was true of the element when it was recorded, for finding it after a redesign."""

    tag: str = ""
    attributes: dict[str, str] = Field(default_factory=dict)
    text: str = ""
    context: str = ""
    sections: list[str] = Field(default_factory=list)
    path: str = ""
    nearby_text: str = ""
    frame: str = ""
    name_inferred: bool = False
    twins: int = 0
    """How many other elements had the same role and name."""
    shows_value: bool = False
    """Its name is the value that it holds, so the label beside it is what tells it."""
    turns_on: list[str] = Field(default_factory=list)
    """Of a switch with no role: the classes that the click gave it. One that has them is not clicked."""
    turns_off: list[str] = Field(default_factory=list)
    focused: bool = False
    """The step before it left the focus there, which finds a field whose name is only a guess."""
    placed: bool = False
    """It belongs to no record, so its place in the page may tell it from those twins."""
    date_like: str = ""
    """Of a date field: 28 January 2000, as the field writes it."""


class RecordKey(_Model):
    """How a value that the lesson was given picks the row, card or link that a step acts on."""

    value: str
    """A placeholder, such as `{{search}}`."""
    by: Literal["text", "pick", "only_hit", "unknown"] = "text"
    """The record shows the value; or was picked among its like, and the value is its text; or is all that a search
    for the value leaves; or only `recorded` is known to work."""
    recorded: str | None = None
    column: str | None = None
    """Where the record shows the value: a heading, `#2`, a card's element, or an attribute such as `@a.href`."""
    columns: list[str] = Field(default_factory=list)
    """All the columns that the record had."""
    part: str | None = None
    """What surrounds the value, if it is not the whole cell: `* {}` for a surname, `{}@*` for a mailbox."""
    name: str | None = None
    """The element's name, if that comes from the record too: `*`, or `Delete *`."""
    name_column: str | None = None
    group: str | None = None
    """The field name that the boxes or radio buttons of a choice share."""
    list_length: int = 1
    """How many rows the only hit took up."""


class ExpectedWrite(_Model):
    method: str
    url: str
    """A path, in which `*` stands for anything within one segment."""
    status: int | None = None
    operation: str | None = None
    """The GraphQL operation or RPC method, where calls share an address."""
    carries: dict[str, list[str]] = Field(default_factory=dict)
    """For each parameter that it carried, the fields that held it. An empty name stands for the body as a whole."""
    led_to: str | None = None
    """The path that it was redirected to. `{id}` stands for a number or a UUID."""
    answer: dict[str, str] | None = None
    """The shape of its answer: each key with the kind of its value. A write without one has no contract."""
    report: dict[str, str] | None = None
    """For work that is done in the background, the shape of the last answer about it."""
    late: bool = False
    """It left only after later steps, as an autosave may."""
    optional: bool = False
    """It may be a read, a check or a draft. It need not leave and confirms nothing, but it must not fail."""
    names: list[str] = Field(default_factory=list)
    """The parameters that picked the record, and that were the whole of a field."""
    shared: bool = False
    """Other messages, such as drafts, go to the same address."""


class FreshRead(_Model):
    """What the page read once it had the answer to a write."""

    url: str
    shows: Literal["values", "all", "gone"] = "values"
    """The values of these parameters; or all that the write sent; or no longer the record that they name."""
    of: list[str] = Field(default_factory=list)


class PageChange(_Model):
    """How the page answered a write, besides `message`. Texts are kept as short digests."""

    style: str | None = None
    """The kind of place that held the message."""
    texts: list[str] = Field(default_factory=list)
    lists: list[str] = Field(default_factory=list)
    """The parameters that it went on to show in a row."""
    drawn_ahead: bool = False
    """It showed them before it had the answer, so only taking them back tells anything."""
    unlists: list[str] = Field(default_factory=list)
    """The parameters whose row it took away, once it had the answer."""
    read: FreshRead | None = None
    usual: list[str] = Field(default_factory=list)
    """All the messages that it showed."""
    form_goes: bool = False
    """The page that arrived no longer had the form."""
    later: bool = False
    """It came of a later answer, so the write's own is no proof."""
    login: bool = False
    """The page that arrived asked for a password."""


class Refresh(_Model):
    """What brought the page up to date before the next step."""

    reads: list[str] = Field(default_factory=list)
    after_ms: int = Field(0, ge=0, le=60_000)
    """How long after the input a timer changed the page."""
    by_value: bool = False
    """A read carried the value that was entered, as a search does."""
    streams: list[str] = Field(default_factory=list)
    """Reads that stayed open, and are not waited for."""
    on_load: list[str] = Field(default_factory=list)
    """The reads that a page made as it arrived."""


class Issued(_Model):
    """Where the site gave out the number that becomes the step's `output`."""

    between: tuple[str, str] | None = None
    """The words on each side of it in a message."""
    answer: str | None = None
    """Its key in the write's answer."""


class Expectation(_Model):
    """What followed the step when it was recorded."""

    url: str | None = None
    """The path it led to, in which `*` stands for anything within one segment."""
    message: str | None = None
    writes: list[ExpectedWrite] = Field(default_factory=list)
    page: PageChange | None = None
    refresh: Refresh | None = None
    holds: list[str] = Field(default_factory=list)
    """The parameters whose fields still held them as the step began."""
    background: list[str] = Field(default_factory=list)
    """Digests of the kinds of message that followed it and are not the job's writes, such as heartbeats."""
    shown: list[str] = Field(default_factory=list)
    """The parameters that a search took and its hit did not show. The record that the hit opened showed them."""
    issued: Issued | None = None
    or_earlier: bool = False
    """The step answers a warning. If none comes, all this must have followed the step before."""

    @property
    def needs_a_write(self) -> bool:
        return any(not write.optional for write in self.writes)


class DropTarget(_Model):
    """Where a drag ends, or the control that leads to a list's next page."""

    element_role: str | None = None
    element_name: str | None = None
    element_context: str | None = None
    element_selector: str | None = None
    element_ref: str | None = None


class ListField(_Model):
    """One value of each match of an `extract`. With no element, it is read from the match itself."""

    element_role: str | None = None
    element_name: str | None = None
    element_selector: str | None = None
    action_value: str | None = Field(None, pattern=r"^(text|value|@\S+)$")
    optional: bool = False
    """It may be missing from every match."""


class Offset(_Model):
    """Where on an element to press, in pixels from its top left corner."""

    x: float = Field(allow_inf_nan=False)
    y: float = Field(allow_inf_nan=False)
    size: tuple[float, float] | None = None
    """The element's size when the offset was taken. With it, no other point of the element will do."""
    bitmap: tuple[int, int] | None = None
    """A canvas's own size. While that stays, the offset is scaled with the element."""


class TextPlace(_Model):
    """Where in a text an addition goes, if not at its end."""

    line: int | None = Field(None, ge=0)
    """At the end of this line, counted from 1. With 0, at the very start."""
    after: str | None = Field(None, min_length=1)
    replacing: str | None = Field(None, min_length=1)


Modifier = Literal["Control", "Alt", "Meta", "Shift"]


class Parameter(_Model):
    default: str | None = None
    recorded: str | None = None
    """A digest of the value that was typed while recording. While `default` is that, a run must give its own."""
    picked: bool = False
    """It was picked among its like, so a run that gives no value takes the recorded pick."""
    options: list[str] = Field(default_factory=list)
    """What its drop-down offered while recording. A run may give any other."""
    secret: bool = False
    new: bool = False
    """A password that the lesson sets. It comes from `IRIS_SECRET_NEW_<NAME>`, never from the one that logs in."""
    same_as: str | None = None
    """An earlier parameter, whose value it takes unless it is given its own."""
    description: str = ""
    skip_if_empty: bool = False
    """The steps that enter it are skipped when it is empty, so the field keeps its value."""

    _text = field_validator("default", mode="before")(_as_text)


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


class When(_Model):
    """A condition: the fields of an `assert` step."""

    action_type: Literal["assert"] | None = None
    element_role: str | None = None
    element_name: str | None = None
    element_context: str | None = None
    element_selector: str | None = None
    subject: str | None = None
    condition: Condition | None = None
    action_value: str | None = None
    timeout_ms: int | None = Field(None, gt=0)

    _text = field_validator("action_value", "element_name", "element_context", "subject", mode="before")(_as_text)
    _any_case = field_validator("condition", "element_role", mode="before")(_lower)

    def as_step(self) -> BrowserLessonStep:
        return BrowserLessonStep(**{**dict(self), "action_type": BrowserActionType.ASSERT})


class BrowserLessonStep(_Model):
    order: int = 0
    action_type: BrowserActionType
    element_role: str | None = None
    element_name: str | None = None
    element_context: str | None = None
    element_selector: str | None = None
    element_ref: str | None = None
    element_bounds: Bounds | None = None
    element_frame: str | None = None
    """Only in this frame: "top", indexes from the top such as "0/1", or an address."""
    action_value: str | None = None
    point: tuple[float, float] | None = None
    """A viewport point to act on, for a canvas or a map. It names no element, so nothing checks its identity."""
    offset: Offset | None = None
    modifiers: list[Modifier] | None = None
    """Keys held during a press."""
    hold_ms: int | None = Field(None, gt=0, le=60_000)
    on_press: bool | None = None
    """The page acts as the button goes down, and replaces or covers the target before there is a click."""
    place: TextPlace | None = None
    ticks: bool | None = None
    """The click is for a box that the element stands for, and is left out if that is in this state already."""
    by_value: bool | None = None
    """A drop-down's option is looked for by its value first, and then by its label."""
    between: tuple[str, str] | None = None
    """An `extract` gives only what stands between these two texts. "" is the start, or the end."""
    to: DropTarget | None = None
    output: str | None = None
    fields: dict[str, ListField] | None = Field(None, min_length=1, max_length=200)
    next: DropTarget | None = None
    pager: DropTarget | None = None
    """What leads to the next page of the list, if the step's record is not on this one."""
    condition: Condition | None = None
    timeout_ms: int | None = Field(None, gt=0)
    description: str = ""
    on_start_page: bool | None = None
    """Recorded steps only: whether the target was already there when recording began."""
    follows: list[RecordKey] = Field(default_factory=list)
    evidence: Evidence | None = None
    expect: Expectation | None = None
    id: str | None = None
    """A name that stays when other steps are edited."""
    optional: bool = False
    """It is skipped if its target is not there."""
    subject: str | None = None
    """A value for an `assert` to judge, in place of an element."""
    when: When | None = None
    items: str | list[Any] | None = None
    as_: str | None = Field(None, alias="as")
    max_times: int | None = Field(None, gt=0, le=MAX_TURNS)
    lesson: str | None = None
    params: dict[str, Any] | None = None
    steps: list[BrowserLessonStep] | None = None
    else_steps: list[BrowserLessonStep] | None = None

    _text = field_validator("action_value", "element_name", "element_context", "subject", mode="before")(_as_text)
    _any_case = field_validator("condition", "element_role", mode="before")(_lower)

    @property
    def asserted_condition(self) -> Condition:
        """What an ASSERT step checks, with the default filled in."""
        return self.condition or ("contains" if self.action_value else "visible")

    @property
    def needs_a_write(self) -> bool:
        return self.expect is not None and self.expect.needs_a_write

    @property
    def has_target(self) -> bool:
        if self.action_type is BrowserActionType.DIALOG:  # its element_name is the expected message
            return False
        return bool(
            self.element_role or self.element_name or self.element_selector or self.element_ref or self.evidence
        )


class Gap(_Model):
    """Something that was done while recording, and that the steps do not repeat."""

    kind: str
    description: str = ""
    question: str = ""
    """What a person could say that would close it."""
    offer: RecordKey | None = None
    """With the answer "yes", the step follows this key, whose parameter every run must give."""
    after_step: int = 0
    """How many of the recorded steps came before it."""
    accepted: bool = False

    def __str__(self) -> str:
        place = f"After step {self.after_step}" if self.after_step else "At the start"
        return f"{place}: {self.description or self.kind}" + (f". {self.question}" if self.question else "")


class Handler(_Model):
    """Steps that run when their condition holds as another step is about to act, or is kept from acting."""

    when: When
    steps: list[BrowserLessonStep]
    max_times: int = Field(3, gt=0, le=100)
    """For any one step."""
    description: str = ""


class BrowserLesson(_Model):
    format_version: int = 1
    name: str
    description: str = ""
    domain: str | None = None
    url_pattern: str | None = None
    start_url: str | None = None
    """Opened before the first step. With `base_url`, its origin is replaced."""
    start_data: list[str] = Field(default_factory=list)
    """The reads that the start page made as it arrived. The first step waits for them."""
    setup: str | None = None
    """The name of the lesson that logs in before this one."""
    parameters: dict[str, Parameter] = Field(default_factory=dict)
    steps: list[BrowserLessonStep] = Field(default_factory=list)
    proof: list[BrowserLessonStep] = Field(default_factory=list)
    """Steps that look on the site for what a run wrote, and end in an `assert`. They settle a write in doubt."""
    no_contracts: bool = False
    """It was imported, or recorded in format 1, so a step with no contract may still write."""
    gaps: list[Gap] = Field(default_factory=list)
    handlers: list[Handler] = Field(default_factory=list)
    tags: list[str] = Field(default_factory=list)
    metadata: dict[str, Any] = Field(default_factory=dict)

    @property
    def lacks_contracts(self) -> bool:
        return self.no_contracts or self.format_version == 1

    def ordered_steps(self) -> list[BrowserLessonStep]:
        """The steps as they run: by `order`, and as listed where that ties."""
        return sorted(self.steps, key=lambda step: step.order)

    def accept_gaps(self) -> BrowserLesson:
        """Let this lesson run without what its gaps name. Gives it back, for saving."""
        for gap in self.gaps:
            gap.accepted = True
        return self

    def to_empirica(self) -> Any:
        """This lesson as an `empirica.core.lessons.schema.Lesson`, with secrets masked. Needs the `empirica` extra."""
        return importlib.import_module("iris.lessons.empirica_lesson").convert(self)  # That module builds on this.
