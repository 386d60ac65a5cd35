"""The PageMap: everything on a page at one moment, as plain data."""

from __future__ import annotations

import hashlib
from collections import Counter
from functools import cached_property
from typing import Any

from pydantic import computed_field

from iris.errors import UsageError
from iris.mapper import selectors
from iris.mapper.difference import MapDiff, compare
from iris.mapper.elements import Bounds, Line, MapContent, MappedElement, Viewport
from iris.mapper.svg import draw
from iris.mapper.text import listing, render, search_lines
from iris.text import quoted

__all__ = ["Bounds", "MapDiff", "MappedElement", "PageMap", "Viewport"]


class PageMap(MapContent):
    def __repr__(self) -> str:
        return f"PageMap(url={self.url!r}, elements={len(self.elements)})"

    @cached_property
    def svg(self) -> str:
        """A spatial index of the viewport: one labelled rectangle an element, coloured by role."""
        return draw(self.elements, self.viewport, self.title or self.url)

    @computed_field  # type: ignore[prop-decorator]
    @cached_property
    def content_hash(self) -> str:
        """SHA-256 of the elements' roles, names and positions."""
        rows = (
            f"{e.role}\0{e.name}\0{e.bounds.x}\0{e.bounds.y}\0{e.bounds.width}\0{e.bounds.height}"
            for e in self.elements
        )
        return hashlib.sha256("\n".join(rows).encode(errors="replace")).hexdigest()

    @cached_property
    def visible_text(self) -> str:
        """The page's words in reading order, without refs or states."""
        lines = self.lines or listing(self.elements)
        return "\n".join(" ".join(self._words(line)) for line in lines)

    @cached_property
    def warnings(self) -> list[str]:
        """Passages, hidden ones included, that read like instructions to a model."""
        from iris.screening.injection import find_injections

        return find_injections(f"{self.title}\n{self.visible_text}\n{self.hidden_text}")

    @cached_property
    def _by_ref(self) -> dict[str, MappedElement]:
        return {element.ref_id: element for element in self.elements}

    def _words(self, line: Line) -> list[str]:
        words = []
        for part in line.parts:
            if isinstance(part, str):
                words.append(part)
            elif (element := self.elements[part]).interactive or not self.lines:
                words += filter(None, ("" if element.name_inferred else element.name, element.text, element.value))
        return words

    def to_text(self, max_tokens: int | None = None, *, start: int | None = None) -> str:
        """Every control and all visible text, in reading order.

        Under `max_tokens`, the viewport is kept first and a last line says what is left out. `start` reads on from
        that line number instead.
        """
        if max_tokens is not None and max_tokens < 1:
            raise UsageError(f"`max_tokens` must be at least 1, not {max_tokens}.", reason="bad_argument")
        return render(self, self.warnings, max_tokens, start)

    def summary(self) -> dict[str, Any]:
        """A small description of the page, for a CHECK."""
        controls = [element for element in self.elements if element.interactive]
        return {
            "url": self.url[:300],
            "title": self.title[:120],
            "elements": len(self.elements),
            "roles": dict(Counter(element.role for element in controls).most_common(12)),
            "covered": sum(element.covered for element in controls),
            "dialogs": [e.name[:80] for e in self.elements if e.role in ("dialog", "alertdialog")][:3],
            "messages": [e.name[:120] for e in self.elements if e.role in ("alert", "status")][:3],
            "warnings": self.warnings[:3],
            "content_hash": self.content_hash,
        }

    def find_by_role(self, role: str) -> list[MappedElement]:
        return [element for element in self.elements if element.role == role]

    def find_by_name(self, name: str) -> list[MappedElement]:
        """Elements with exactly this name, controls before headings and regions."""
        return sorted((element for element in self.elements if element.name == name), key=lambda e: not e.interactive)

    def find_by_selector(self, css: str) -> list[MappedElement]:
        """Elements with this `selector`, or that a simple selector (tag, id, class, attribute) matches."""
        return [element for element in self.elements if selectors.matches(element, css)]

    def find_by_ref(self, ref_id: str) -> MappedElement | None:
        return self._by_ref.get(ref_id)

    def find_at_point(self, x: float, y: float) -> list[MappedElement]:
        """Elements whose box holds the point: those in front and the smallest first."""
        found = (element for element in self.elements if element.bounds.width and element.bounds.contains(x, y))
        return sorted(found, key=lambda e: (e.covered or e.inert, e.bounds.width * e.bounds.height))

    def find_nearest(self, x: float, y: float) -> MappedElement | None:
        """The control closest to the point; on a page without controls, the closest element."""
        drawn = [element for element in self.elements if element.bounds.width]
        return min(
            [element for element in drawn if element.interactive] or drawn,
            key=lambda e: (e.bounds.distance_to(x, y), e.bounds.width * e.bounds.height),
            default=None,
        )

    def search(self, query: str) -> PageMap:
        """The lines of the whole page that hold every word of the query, in text, names, roles or values."""
        return self._part(search_lines(self, query))

    def find(self, query: str) -> list[MappedElement]:
        """The elements of `search(query)`, those that the query names first."""
        words = query.casefold().split()

        def distance(element: MappedElement) -> tuple[bool, int]:
            own = f"{element.role} {element.name} {element.text}".casefold()
            return element.name.casefold().split() != words, sum(word not in own for word in words)

        return sorted(self.search(query).elements, key=distance)

    def region(self, area: Bounds | MappedElement | str) -> PageMap:
        """The part of the page inside a box, or inside an element given as itself or by its ref."""
        lines = self.lines or listing(self.elements)
        if isinstance(area, Bounds):
            box, holder = area, None
        else:
            ref = area if isinstance(area, str) else area.ref_id
            holder = self.find_by_ref(ref)
            if holder is None:
                raise UsageError(f"{quoted(ref)} is not a ref of this map. Map the page again.", reason="unknown_ref")
            box = holder.bounds

        def inside(element: MappedElement) -> bool:
            if holder and element.frame == holder.frame and element.path:
                return f"{element.path}/".startswith(f"{holder.path}/")
            return box.contains(*element.bounds.center)

        kept = []
        for line in lines:
            indexes = [part for part in line.parts if isinstance(part, int)]
            chosen = {index for index in indexes if inside(self.elements[index])}
            within = box.y - 1 <= line.y < box.y + box.height and box.x - 1 <= line.x < box.x + box.width
            if chosen or (within and not indexes):
                parts = tuple(part for part in line.parts if isinstance(part, str) or part in chosen)
                kept.append(line.model_copy(update={"parts": parts}))
        return self._part(kept)

    def diff(self, later: PageMap) -> MapDiff:
        """What changed from this map to a later one."""
        return compare(self, later)

    def _part(self, lines: list[Line]) -> PageMap:
        order = {index: None for line in lines for index in line.parts if isinstance(index, int)}
        moved = {index: at for at, index in enumerate(order)}
        return PageMap.model_construct(
            url=self.url,
            title=self.title,
            viewport=self.viewport,
            fingerprint=self.fingerprint,
            elements=[self.elements[index] for index in moved],
            lines=[
                line.model_copy(update={"parts": tuple(moved[p] if isinstance(p, int) else p for p in line.parts)})
                for line in lines
            ],
        )
