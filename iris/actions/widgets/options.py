"""Find one option in a widget's list: open it, search it, scroll it, and follow a path through its branches.

The option is the one with exactly that label. Two of them are a refusal, and so is none.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence

from iris.actions.widgets.handle import View, Widget
from iris.errors import NotYet, Refusal
from iris.text import quoted

Item = View
Scope = Callable[[View], Sequence[Item]]
_PATH = re.compile(r"\s+[/>›»]\s+")
_GLANCE_MS = 100
_OPENING_MS = 700
_LIST_MS = 400
_MOST_BRANCHES = 60


def plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()


def path_of(label: str) -> list[str]:
    return _PATH.split(label.strip())


def _every(view: View) -> Sequence[Item]:
    return view["items"]  # type: ignore[no-any-return]


def named(items: Sequence[Item], label: str) -> list[Item]:
    """By the whole text as written, then in any case, then by the first line of an item that has several."""
    wanted = plain(label)
    return (
        [item for item in items if item["names"][0] == label]
        or [item for item in items if plain(item["names"][0]) == wanted]
        or [item for item in items if wanted in map(plain, item["names"])]
    )


class Options:
    def __init__(self, widget: Widget) -> None:
        self._widget = widget
        self.seen: dict[str, str] = {}
        """Every label that the list has offered, by its plain form."""
        self.typed = ""

    async def until(self, test: Callable[[View], object], most_ms: float | None = None) -> View:
        def noting(view: View) -> object:
            self.seen.update((plain(item["names"][0]), item["names"][0]) for item in view["items"])
            return test(view)

        return await self._widget.until("choice", noting, most_ms)

    async def open(self, *, to_search: bool = False) -> View:
        widget, view = self._widget, await self.until(lambda _: True)
        if view["items"] or (view["open"] and view["expanded"]):
            return view
        if view["surface"] is not None:
            await widget.press(view["surface"])
            # A field that takes text may show nothing until there is some, and a search needs no list to start from.
            view = await self.until(lambda now: now["open"], _GLANCE_MS)
            if view["expanded"] or not (widget.typable and to_search):
                view = await self.until(lambda now: now["open"], _LIST_MS if widget.typable else _OPENING_MS)
        if not (view["open"] or view["expanded"] or widget.typable):
            await (widget.keys(view["field"], "ArrowDown") if view["opener"] is None else widget.press(view["opener"]))
        return view if widget.typable else await self.until(lambda now: now["items"] or now["search"] is not None)

    async def search(self, view: View, text: str) -> None:
        await self._widget.write(view["search"], text)
        self.typed = text

    async def find(self, label: str, *, most_ms: float | None = None) -> Item:
        """The option, drawn and ready to be pressed."""
        path = path_of(label)
        view = await self.open(to_search=len(path) == 1)
        if len(path) > 1 and not named(view["items"], label):
            view = await self.until(lambda now: now["items"], _LIST_MS)
            if named(view["items"], path[0]) or view["search"] is None:
                found = await self._follow(view, path) or named(view["items"], label)
                return self._only(found or await self._scroll_to(label, _every), label)
        found = named(view["items"], label)
        if not found and view["search"] is not None:
            found = await self._search_for(view, label, most_ms or self._widget.timeout_ms)
        elif not found:
            found = await self._scroll_to(label, _every) or await self._unfold_to(label)
            found = found or named((await self.until(lambda now: named(now["items"], label)))["items"], label)
        return self._only(found, label)

    def _only(self, found: Sequence[Item], label: str) -> Item:
        usable = [item for item in found if not item["disabled"]]
        if len(usable) > 1:
            raise Refusal("ambiguous", f"{len(usable)} of its options are named {quoted(label)}")
        if usable:
            return usable[0]
        if found:
            raise Refusal("disabled", f"its option {quoted(label)} is disabled")
        labels = [quoted(each, 40) for each in self.seen.values()]
        offers = (", ".join(labels[:12]) or "none") + (" and more" if len(labels) > 12 else "")
        free = ". To enter text that is not among them, use `type`" if self._widget.typable else ""
        raise Refusal("no_option", f"it has no option {quoted(label)}; it offers {offers}{free}")

    async def _search_for(self, view: View, label: str, most_ms: float) -> list[Item]:
        """A label may say more than the search knows of, as "Ann Lee (Sales)" does, so its start is tried too."""
        leaf = path_of(label)[-1]
        queries = list(dict.fromkeys((label, leaf, re.split(r"(?<=\w\w)[^\w']", leaf)[0])))
        for query in queries:
            await self.search(view, query)
            share = most_ms / 2 if query == label and len(queries) > 1 else most_ms / len(queries)
            deadline = self._widget.deadline(share)
            while True:
                view = await self.until(lambda now: named(now["items"], label), min(share, _OPENING_MS))
                if found := named(view["items"], label) or await self._scroll_to(label, _every):
                    return found
                busy = view["loading"] or self._widget.step.workspace.activity.loading_data(most_ms)
                if deadline.left_ms <= 0 and not (busy and deadline.spent_ms < most_ms):
                    break
            if view["search"] is None:
                break
        return []

    async def _scroll_to(self, label: str, scope: Scope) -> list[Item]:
        """A long list draws only what is in view, or loads more at its end."""
        widget, view, to = self._widget, await self.until(lambda _: True), "start"
        deadline = widget.deadline()
        while not (found := named(scope(view), label)) and view["scroller"] is not None:
            drawn, known = [item["names"] for item in view["items"]], len(self.seen)
            moved = (await widget.change("widgetScroll", id=view["scroller"], to=to))["moved"]
            ended = not moved and to == "next"

            def redrawn(now: View, drawn: list[object] = drawn) -> bool:
                return [item["names"] for item in now["items"]] != drawn

            view, to = await self.until(redrawn, _LIST_MS if ended else 1), "next"
            if (ended and not redrawn(view)) or deadline.spent_ms > widget.timeout_ms * 6:
                return named(scope(view), label) if len(self.seen) > known else []
        return found

    async def _unfold_to(self, label: str) -> list[Item]:
        """Open the closed branches of a tree, all of them, since the label may be in more than one."""
        view, opened = await self.until(lambda _: True), set[int]()
        while len(opened) < _MOST_BRANCHES:
            branch = next((i for i in view["items"] if i["expander"] is not None and i["id"] not in opened), None)
            if branch is None:
                break
            opened.add(branch["id"])
            view = await self._unfold(view, branch)
        return named(view["items"], label)

    async def _unfold(self, view: View, branch: Item) -> View:
        await self._widget.press(branch["expander"])
        return await self.until(lambda now: len(now["items"]) != len(view["items"]), _OPENING_MS)

    async def _follow(self, view: View, path: list[str]) -> list[Item]:
        scope: Scope = _every
        for depth, name in enumerate(path):

            def offered(now: View, name: str = name, scope: Scope = scope) -> list[Item]:
                return named(scope(now), name)

            view = await self.until(offered, None if depth else _LIST_MS)
            found = offered(view) or await self._scroll_to(name, scope)
            if depth == len(path) - 1 or not found:
                return found
            # "Europe / Europe": of two with one name, the branch is the one further out.
            branch = self._only([item for item in found if item["left"] == min(i["left"] for i in found)], name)
            if branch["role"] != "treeitem":
                await self._widget.press(branch["id"], says=branch["names"][0])
            elif branch["expander"] is not None:
                await self._unfold(view, branch)
            scope = _children_of(branch)
        raise NotYet("no_option", "its path is empty")


def _children_of(branch: Item) -> Scope:
    """In a tree they follow it, indented. In a cascade they are in a list of their own, further on."""

    def children(view: View) -> list[Item]:
        items = view["items"]
        same = (at for at, item in enumerate(items) if item["names"] == branch["names"])
        at = next((at for at in same if abs(items[at]["left"] - branch["left"]) < 6), None)
        if at is None:
            return [] if branch["role"] == "treeitem" else list(items)
        own, later = items[at], items[at + 1 :]
        if branch["role"] != "treeitem":
            return [item for item in later if item["list"] != own["list"] or item["left"] > own["left"] + 4]
        end = next((at for at, item in enumerate(later) if item["left"] <= own["left"] + 4), len(later))
        return list(later[:end])

    return children
