"""What both panels share: the window, its messages, picking, and the parts of a view."""

from __future__ import annotations

import re
from collections.abc import Callable, Coroutine, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from iris.browser.side_window import SideWindow
from iris.errors import IrisError
from iris.lessons.browser_schema import BrowserLessonStep
from iris.lessons.parameters import pieces
from iris.lessons.wording import describe_outcome, describe_step
from iris.mapper.bundle import link
from iris.markup import Content, Html, el, join, page
from iris.panel.picker import Picked, Picker
from iris.sync_api import Browser, run_on, session_of

T = TypeVar("T")
_QUOTED_NAME = re.compile(r'"(\{\{[\w.]+\}\})"')
_VERBS = {"assert": "check", "extract": "read", "navigate": "open", "form_input": "set"}
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


class Message(NamedTuple):
    """What was pressed or changed in the window."""

    do: str
    of: str
    value: str
    form: Mapping[str, str]


def button(label: Content, do: str, of: object = "", kind: str = "", **attributes: object) -> Html:
    """`kind` is a class. Only a "primary" one is what Enter presses in a form."""
    how = {"id": f"{do}{of}", "type": "submit" if kind == "primary" else "button", "data_do": do, "data_of": str(of)}
    return el(f"button.{kind}", label, **(how | attributes))


def numbered(labels: Sequence[str], do: str) -> Html:
    """Buttons with the numbers that their elements have on the page."""
    items = (
        el("li", button([el("b.number", at), " ", el("span", text)], do, at - 1)) for at, text in enumerate(labels, 1)
    )
    return el("ol.choices", items) if labels else Html()


def step_words(step: BrowserLessonStep) -> Html:
    selector = step.element_selector if step.element_context and not step.element_name else None
    plain_step = step.model_copy(update={"optional": False} | ({"element_selector": None} if selector else {}))
    action, _, rest = describe_step(plain_step).partition(" ")
    words = ([plain, name and el("code", name)] for plain, name in pieces(_QUOTED_NAME.sub(r"\1", rest)))
    saves = step.needs_a_write
    outcome = el("details", el("summary", "Saves to the site"), el("small", describe_outcome(step))) if saves else None
    return el("div.words", el("b", _VERBS.get(action, action.replace("_", " "))), " ", words, outcome, title=selector)


class Panel:
    def __init__(self, browser: Browser, title: str) -> None:
        self._browser, self._session = browser, session_of(browser)
        self._picker, self._title = Picker(self._session.workspace), title
        self._handlers: dict[str, Callable[[Message], object]] = {"find": self._find, "found": self._choose_found}
        self._shown: dict[str, str] = {}
        self._notice, self._trouble = "", False
        self._picking = ""
        """What the person is asked to point at."""
        self._found: list[Picked] | None = None
        self.finished = False
        style = Html((Path(__file__).parent / "style.css").read_text(encoding="utf-8"))
        head = [el("meta", http_equiv="Content-Security-Policy", content=_POLICY), el("style", style)]
        main = el("main", (el("div", id=part) for part in ("task", "steps", "proof", "parameters")), tabindex="0")
        body = el("header", id="head"), el("div", id="notice", role="status"), main, el("footer", id="foot")
        self.window = SideWindow(browser.page, page(title, head, body), link("panel/panel"))

    def _do(self, work: Coroutine[Any, Any, T]) -> T:
        return run_on(self._browser, work)

    def attend(self) -> bool:
        """Do what the person has asked for, and show how things stand. False once they are done."""
        try:
            while self.window.messages and not self.finished:
                message = Message(**self.window.messages.popleft())
                self._notice, self._trouble = "", False
                self._handlers[message.do](message)
            if self._picker.cancelled:
                self._handlers["cancel"](Message("cancel", "", "", {}))
            elif picked := self._do(self._picker.clicked()):
                self._notice = ""
                self._take(picked)
                self.window.bring_to_front()
        except IrisError as error:
            self._notice, self._trouble = error.detail, True
        self.show()
        return not (self.finished or self.window.closed)

    def show(self) -> None:
        notice = el("p.bad" if self._trouble else "p", self._session.masker.text(self._notice)) if self._notice else ""
        try:
            view = {"notice": notice, **self._view()}
        except IrisError as error:  # What the person has done must outlive a view that cannot be made.
            view = {"notice": el("p.bad", error.detail)}
        parts = {name: str(join(part)) for name, part in view.items()}
        if changed := {name: html for name, html in parts.items() if self._shown.get(name) != html}:
            self.window.show(changed)
        self._shown = parts

    def _view(self) -> dict[str, Content]:
        raise NotImplementedError

    def _take(self, picked: Picked) -> None:
        raise NotImplementedError

    def _head(self, status: str, tone: str) -> Content:
        brand = el("p.brand", el("i"), "Iris")
        return el("div", brand, el("h1", self._title)), el(f"p.badge.{tone}", status)

    def _start_picking(self, what: str) -> None:
        self._do(self._picker.unmark())
        self._do(self._picker.begin())
        self._picking, self._found = what, None

    def _stop_picking(self) -> None:
        self._picking, self._found = "", None
        self._do(self._picker.end())

    def _find(self, message: Message) -> None:
        self._found = self._do(self._picker.search(message.form["words"]))

    def _choose_found(self, message: Message) -> None:
        if self._found:
            self._take(self._found[int(message.of)])

    def _picking_view(self, title: str, advice: str) -> Html:
        field = el("input", type="text", name="words", id="words", data_first=True, autocomplete="off")
        found = [self._session.masker.text(each.words) for each in self._found or ()]
        return el(
            "form.card",
            el("h2", title),
            el("p", advice, " The click does not reach the page."),
            el("label", "Or find it by its words", **{"for": "words"}),
            el("div.row", field, button("Find", "find", kind="primary")),
            el("p.quiet", "Nothing on the page has those words.") if self._found == [] else numbered(found, "found"),
            el("div.row", button("Cancel", "cancel")),
        )
