"""Selects, autocompletes, multi-selects, tag boxes, cascades, trees and menus: make them hold exactly these labels."""

from __future__ import annotations

import contextlib
import re

from iris.actions.widgets.handle import View, Widget
from iris.actions.widgets.options import Item, Options, named, path_of, plain
from iris.errors import NotYet, Refusal
from iris.page.tab import DocumentGone
from iris.text import quoted

_SHOWING_MS = 1_200
_SUGGESTING_MS = 700
_ATTEMPTS = 3
_STEPS = re.compile(r"\s*[/>›»]\s*")


def _is(shown: str, label: str) -> bool:
    """A path may be shown with other marks between its steps."""
    path = [plain(name) for name in path_of(label)]
    return plain(shown) == plain(label) or _STEPS.split(plain(shown)) == path


class _Choice:
    def __init__(self, widget: Widget, value: str) -> None:
        self._widget, self._options = widget, Options(widget)
        self._wanted = list(dict.fromkeys(filter(None, map(str.strip, value.splitlines()))))
        self._listed = "\n" in value
        self._several = self._listed
        self._invents = value.endswith("\n")
        """It is meant as tags, so a list is not waited for long."""
        self._picked: dict[str, Item] = {}
        self._at_first: list[str] = []
        self._ticked: dict[str, str] = {}
        """What a list of several has marked as chosen, which a closed one may only count."""

    def _shown(self, view: View, *, typed: bool) -> list[str]:
        """Text in a field that is being `typed` in is a value only once an option has been pressed."""
        texts = [*view["shown"], *view["twin"], *(each["text"] for each in view["inputs"] if typed and each["text"])]
        seen = self._options.seen
        lists = [list(map(str.strip, text.split(","))) for text in texts if "," in text and plain(text) not in seen]
        self._several |= view["multiple"] or any(all(plain(part) in seen for part in parts) for parts in lists)
        self._several |= len({plain(text).rstrip(",") for text in view["shown"]} & seen.keys()) > 1
        return [*texts, *(part for parts in lists if self._several for part in parts if part)]

    def _note(self, view: View) -> None:
        if view["shows"] and view["multiple"]:
            return self._ticked.clear()
        for item in view["items"] if view["multiple"] or self._widget.pattern == "list" else ():
            self._ticked.pop(plain(item["names"][0]), None)
            if item["chosen"]:
                self._ticked[plain(item["names"][0])] = item["names"][0]

    def _holds(self, view: View, label: str) -> bool:
        self._note(view)
        picked = self._picked.get(label)
        names = [label, *(picked["names"] if picked else ())]
        settled = not self._widget.typable or view["focus"] is None
        closed_on_it = picked is not None and not (view["open"] and view["expanded"] and view["multiple"])
        shown = self._shown(view, typed=closed_on_it or (settled and not self._options.typed))
        if any(_is(text, name) for text in shown for name in names) or self._ticked.keys() & map(plain, names):
            return True
        # It may show more or less than the option said: "Portugal (PT)", or "Ann Lee" for "Ann Lee, Sales".
        fresh = (plain(text) for text in shown if picked and text not in (*self._at_first, self._options.typed))
        return any(_within(plain(label), text) for text in fresh if text not in self._options.seen)

    def _extras(self, view: View) -> list[str]:
        self._note(view)
        chips = [chip["text"] for chip in view["chips"]]
        # Beside a value that is no chip, a chip is a badge or a hint.
        chipped = not self._wanted or any(_is(chip, label) for chip in chips for label in self._wanted)
        held = [*(chips if chipped or self._several else ()), *self._ticked.values(), *view["twin"]]
        shown = self._shown(view, typed=not (self._wanted and self._widget.typable))
        if self._several or not self._wanted:
            held += [text for text in shown if plain(text) in self._options.seen]
        names = [*self._wanted, *(name for item in self._picked.values() for name in item["names"])]
        return [text for text in held if not any(_is(text, name) or _is(name, text) for name in names)]

    async def set(self) -> None:
        widget, view = self._widget, await self._options.until(lambda _: True)
        self._at_first = self._shown(view, typed=True)
        try:
            # Only its list can tell what a widget holds that shows "Red, Green", or a count.
            if self._listed or not self._wanted or any("," in text for text in view["shown"]):
                view = await self._options.open()
            for _ in range(_ATTEMPTS):
                for label in self._wanted:
                    if not self._holds(view, label):
                        view = await self._add(label)
                if not (extras := self._extras(view)):
                    break
                for extra in dict.fromkeys(extras):
                    view = await self._remove(extra)
        except Refusal:
            with contextlib.suppress(Refusal):
                await self._withdraw()
            raise
        except DocumentGone:
            if self._picked:  # The page took the choice and moved on.
                return
            raise
        with contextlib.suppress(DocumentGone):
            if not widget.left:
                await self._verify(await self._close())

    async def _close(self) -> View:
        """To some lists Escape means "cancel". Such a list is filled again, and left instead."""
        view = await self._widget.close("choice")
        lost = [label for label in self._picked if not (view["gone"] or self._holds(view, label))]
        if not (lost and self._widget.escaped):
            return view
        for label in lost:
            await self._add(label)
        return await self._widget.close("choice", escape=False)

    async def _withdraw(self) -> None:
        """Leave no search text behind, which the widget might take for a value when it loses the focus."""
        view = await self._widget.look("choice")
        if self._options.typed and view["query"] == self._options.typed:
            own = view["search"] == view["field"] and view["inputs"] and not (view["shown"] or self._picked)
            await self._widget.write(view["search"], self._at_first[0] if own and self._at_first else "")
        await self._widget.close("choice")

    async def _verify(self, view: View) -> None:
        if view["gone"]:
            return
        missing = [label for label in self._wanted if not self._holds(view, label)]
        if extras := self._extras(view):
            raise Refusal("no_effect", f"it also holds {quoted(extras[0])}")
        if missing:
            raise self._not_kept(view, missing[0])

    def _not_kept(self, view: View, label: str) -> Refusal:
        shown = ", ".join(dict.fromkeys(self._shown(view, typed=True)))
        return Refusal("no_effect", f"{quoted(label)} was picked, but it shows {quoted(shown)}")

    async def _add(self, label: str) -> View:
        widget, options = self._widget, self._options
        view = await options.until(lambda _: True)
        # The role may be on a shell around the field that takes the text.
        typable = widget.typable or (self._invents and view["search"] is not None)
        tags = typable and (self._listed or bool(view["chips"]))
        if tags and widget.pattern == "text":
            return await self._create(label)
        try:
            item = await self._press(label, _SHOWING_MS if tags and self._invents else None)
        except Refusal as refusal:
            view = await widget.look("choice")
            # With any option on offer, Enter would take that one.
            if refusal.reason != "no_option" or not tags or (view["items"] and not _only_echoes(view, label)):
                raise
            return await self._create(label)
        if widget.left:
            raise DocumentGone
        stateless = item["chosen"] is None and widget.pattern == "list"
        if stateless or (item["role"] == "menuitem" and widget.bound.element.role == "button"):
            self._ticked[plain(label)] = label  # A command has no value to read.
        view = await options.until(lambda now: now["gone"] or self._holds(now, label), _SHOWING_MS)
        if not (view["gone"] or self._holds(view, label)) and item["chosen"] is not None:
            view = await self._ask_list(label)
        if not (view["gone"] or self._holds(view, label)):
            view = await options.until(lambda now: self._holds(now, label))
            if not self._holds(view, label):
                raise self._not_kept(view, label)
        return view

    async def _press(self, label: str, most_ms: float | None) -> Item:
        deadline = self._widget.deadline()
        while True:
            item = await self._options.find(label, most_ms=most_ms)
            view = await self._options.until(lambda _: True)
            # Pressing what a list of several has ticked would clear it.
            if item["chosen"] and ((view["multiple"] and not view["shows"]) or item["role"] == "menuitemradio"):
                self._ticked[plain(label)] = label
                return item
            try:
                self._picked[label] = item
                await self._widget.press(item["id"], says=item["names"][0])
                return item
            except Refusal as miss:
                del self._picked[label]
                if not isinstance(miss, NotYet) or deadline.left_ms <= 0:
                    raise

    async def _ask_list(self, label: str) -> View:
        """A menu's button need not show the choice. Opened afresh, its list does."""
        if self._widget.pattern != "list":
            await self._widget.close("choice")
        view = await self._options.open()
        chosen = [item for item in named(view["items"], path_of(label)[-1]) if item["chosen"]]
        others = {plain(text) for text in self._shown(view, typed=True)} & self._options.seen.keys()
        if chosen and (view["multiple"] or not others):
            self._ticked[plain(label)] = label
        return view

    async def _create(self, label: str) -> View:
        widget, view = self._widget, await self._widget.look("choice")
        await self._options.search(view, label)
        await widget.confirm(view["search"])
        view = await self._options.until(lambda now: self._holds(now, label), _SHOWING_MS)
        if not self._holds(view, label):
            raise Refusal("no_option", f"it neither offers {quoted(label)} nor takes it as a new tag")
        return view

    async def _remove(self, label: str) -> View:
        widget, options = self._widget, self._options
        view = await options.until(lambda _: True)
        if label not in self._extras(view):
            return view
        remover = next((chip["remover"] for chip in view["chips"] if chip["text"] == label), None)
        if remover is not None:
            await widget.close("choice")
            await widget.press(remover)
            self._ticked.pop(plain(label), None)
        elif found := named((view := await options.open())["items"], label):
            await widget.press(found[0]["id"], says=found[0]["names"][0])
        elif view["search"] is not None:
            # Backspace takes the last chip. Those that go with it are added again.
            await widget.write(view["search"], "")
            for _ in view["chips"]:
                await widget.keys(view["search"], "Backspace")
                if label not in self._extras(await widget.look("choice", wait=True)):
                    break
        view = await options.until(lambda now: label not in self._extras(now), _SHOWING_MS)
        if label in self._extras(view):
            raise Refusal("no_effect", f"it also holds {quoted(label)}, which could not be removed")
        return view


def _within(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return bool(short and re.search(rf"(?<!\w){re.escape(short)}(?!\w)", long))


def _only_echoes(view: View, label: str) -> bool:
    """Whether all that the list shows is an offer to add the text, which it then quotes."""
    return len(view["items"]) == 1 and bool(
        re.search(
            rf"""["“„«']{re.escape(label)}["”“»']|\s{re.escape(label)}\s?(…|\.\.\.)$""", view["items"][0]["names"][0]
        )
    )


async def choose(widget: Widget, value: str) -> None:
    await _Choice(widget, value).set()


async def accept_suggestion(widget: Widget, value: str) -> None:
    """For a text field that says nothing of a list, but may have opened one for what was typed in it."""
    if not (value and widget.typable and widget.keyed) or widget.left:
        return
    options = Options(widget)
    view = await options.until(lambda now: named(now["items"], value), _SUGGESTING_MS)
    if not named(view["items"], value) and widget.step.workspace.activity.loading_data(_SUGGESTING_MS * 2):
        view = await options.until(lambda now: now["items"])
    if len(found := named(view["items"], value)) == 1:
        await widget.press(found[0]["id"], says=found[0]["names"][0])
