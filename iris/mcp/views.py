"""A map in few tokens: what an action led to, what it changed, what a search found. Each says what it leaves out."""

from __future__ import annotations

import itertools
import re
from collections import Counter

from iris.mapper import text as page_text
from iris.mapper.difference import MapDiff
from iris.mapper.elements import Line, MappedElement
from iris.mapper.page_map import PageMap
from iris.mapper.svg import draw
from iris.mapper.text import abridged, elements_in, estimate_tokens, line_texts, tag
from iris.mcp.hints import hint
from iris.mcp.replies import MAX_TOKENS, clipped, fits, leading
from iris.text import counted, quoted

GLANCE_TOKENS = 1_000
"""For the page that an action led to. Messages, the viewport and a form's controls may go beyond it."""
_ESSENTIAL_TOKENS = 2_500
_NOTE_TOKENS = 50
_LONG_RUN, _KEPT_OF_RUN = 10, 4
_TALLEST_ROW = 4
_FEW_COVERED = 3
_LONGEST_LINE_TOKENS = 600
_MESSAGES = ("alert", "status")
_LANDMARKS = ("banner", "complementary", "contentinfo", "form", "main", "navigation", "region", "search")
_AROUND = ("navigation", "banner", "contentinfo")
# A few links cost less than the call that finds one again.
_FEW_LINKS = 10
_OUTLINES = (*_LANDMARKS, "list", "table")


def heading(page_map: PageMap) -> str:
    return page_text.heading(page_map, page_map.warnings)


def _without_outlines(page_map: PageMap) -> list[tuple[Line, str]]:
    """A region's own tag only repeats what follows it."""
    outlines = {at for at, e in enumerate(page_map.elements) if not e.interactive and e.role in _OUTLINES}
    lines = [
        line.model_copy(update={"parts": tuple(part for part in line.parts if part not in outlines)})
        for line in page_map.lines
    ]
    bare = page_map.model_copy(update={"lines": lines})
    return [(line, clipped(text, _LONGEST_LINE_TOKENS)) for line, text in line_texts(bare)]


def _surplus(page_map: PageMap, lines: list[tuple[Line, str]]) -> set[int]:
    """All but the first rows of a long table, and the options of a long list that is out of view."""

    def shape(line: Line) -> tuple[bool, tuple[str, ...]] | None:
        """Whether it makes a row, and its roles. None for a form's line."""
        roles = tuple(element.role for element in elements_in(page_map, line))
        if len(roles) == 1 and roles[0] in ("textbox", "combobox", "spinbutton"):
            return None
        has_cells = any(isinstance(part, str) and "|" in part.split() for part in line.parts)
        return has_cells or (roles == ("option",) and not line.in_view), roles

    shapes, surplus = [shape(line) for line, _ in lines], set[int]()
    for height in range(1, _TALLEST_ROW + 1):  # A row may take several lines.
        alike = [at >= height and bool(each) and each == shapes[at - height] for at, each in enumerate(shapes)]
        for repeats, group in itertools.groupby(range(len(lines)), alike.__getitem__):
            run = list(group)
            is_table = repeats and any(each and each[0] for each in shapes[run[0] : run[0] + height])
            if is_table and len(run) >= (_LONG_RUN - 1) * height:
                surplus.update(run[(_KEPT_OF_RUN - 1) * height :])
    return surplus


def with_addresses(text: str, page_map: PageMap, wanted: bool) -> str:
    """After the text, where each of its links leads."""
    shown = set(re.findall(r"\[(e\d+) ", text)) if wanted else set()
    links = [
        f"{e.ref_id} {quoted(e.attributes['href'], 200)}"
        for e in page_map.elements
        if e.ref_id in shown and "href" in e.attributes
    ]
    return "\n".join([text, "Addresses:", *links]) if links else text


def _navigation(page_map: PageMap) -> dict[str, list[Line]]:
    """The lines of links in each of a page's menus, headers and footers, by what they say."""
    regions: dict[str, list[Line]] = {}
    outlines = [e for e in page_map.elements if e.role in _AROUND and not e.interactive]
    for line in page_map.lines:
        inside = [e for e in elements_in(page_map, line) if e.interactive]
        if inside and all(e.role == "link" for e in inside):
            marks = (*_AROUND, *(outline.name for outline in outlines))
            if region := next((name for name in reversed(inside[0].sections) if name in marks), None):
                regions.setdefault(region, []).append(line)

    def saying(lines: list[Line]) -> str:
        return repr(
            [[part if isinstance(part, str) else page_map.elements[part].name for part in line.parts] for line in lines]
        )

    return {saying(lines): lines for lines in regions.values()}


def _without_known_navigation(page_map: PageMap, earlier: PageMap | None) -> tuple[PageMap, str]:
    known = _navigation(earlier) if earlier else {}
    same = {id(line) for saying, lines in _navigation(page_map).items() if saying in known for line in lines}
    links = sum(len(elements_in(page_map, line)) for line in page_map.lines if id(line) in same)
    if links < _FEW_LINKS:
        return page_map, ""
    rest = page_map.model_copy(update={"lines": [line for line in page_map.lines if id(line) not in same]})
    return rest, f"\n(Left out: {links} navigation links, as on the last page. Target one by name.)"


def overview(page_map: PageMap, max_tokens: int | None = None) -> str:
    """A small page whole. Of a large one: messages, the viewport, the controls of its forms, then what else fits."""
    if max_tokens is not None:
        return page_map.to_text(max_tokens)
    head, lines = heading(page_map), _without_outlines(page_map)
    whole = "\n".join([head, *(text for _, text in lines)])
    if fits(whole, GLANCE_TOKENS + 200):
        return whole
    surplus = _surplus(page_map, lines)

    def rank(at: int) -> int:
        line = lines[at][0]
        inside = elements_in(page_map, line)
        if any(e.role in _MESSAGES or (e.in_dialog and line.in_view and at not in surplus) for e in inside):
            return 0
        if at in surplus:
            return 5
        if line.in_view:
            return 1
        if any(e.interactive and e.role not in ("link", "option", "clickable") and not e.inert for e in inside):
            return 2
        return 3 if line.y >= 0 else 4

    kept, spent = set(), estimate_tokens(head) + _NOTE_TOKENS
    for level, at in sorted((rank(at), at) for at in range(len(lines))):
        spent += estimate_tokens(lines[at][1]) + 2
        if level == 5 or spent > (_ESSENTIAL_TOKENS if level <= 2 else GLANCE_TOKENS):
            break
        kept.add(at)
    if len(kept) == len(lines):
        return whole
    texts = {at: lines[at][1] for at in kept}
    return f"{head}\n{abridged(page_map, [line for line, _ in lines], texts, hint('find_or_map'))}"


def _as_covered_before(earlier: PageMap, later: PageMap) -> tuple[PageMap, str]:
    """A dialog covers a whole page, which is said in one line. The earlier map is made to agree with the later."""
    now = {element.ref_id: element for element in later.elements}
    pairs = [(old, now.get(old.ref_id, old)) for old in earlier.elements]

    def hidden(element: MappedElement) -> bool:
        return element.covered or element.inert

    turned = [new for old, new in pairs if hidden(old) != hidden(new) and not (old.offscreen or new.offscreen)]
    if len(turned) <= _FEW_COVERED:
        return earlier, ""
    elements = [old.model_copy(update={"covered": new.covered, "inert": new.inert}) for old, new in pairs]
    counts = Counter("now covered" if hidden(element) else "no longer covered" for element in turned)
    said = "; ".join(f"{counted(count, 'element')} {state}" for state, count in counts.items())
    return earlier.model_copy(update={"elements": elements}), f"\n({said}.)"


def _new_part(later: PageMap, difference: MapDiff) -> str:
    """Too much is new to list it all. The lines that were shown before still hold, with their refs."""
    added = set(difference.added_lines)
    rendered, fresh = line_texts(later), {element.ref_id for element in difference.changed}
    lines = [
        line for line, text in rendered if text in added or any(e.ref_id in fresh for e in elements_in(later, line))
    ]
    if (same := len(rendered) - len(lines)) < _FEW_LINKS:
        return overview(later)
    return f"{overview(later.model_copy(update={'lines': lines}))}\n(Left out: {same} lines that have not changed.)"


def changes(earlier: PageMap | None, later: PageMap, max_tokens: int | None = None) -> str:
    """The difference, or the page anew where that says it better."""
    if earlier is None or not any(earlier.find_by_ref(element.ref_id) for element in later.elements):
        same = earlier and earlier.url == later.url and not (earlier.elements or later.elements or earlier.diff(later))
        rest, note = _without_known_navigation(later, earlier if max_tokens is None else None)
        return "No change." if same else overview(rest, max_tokens) + note
    earlier, covered = _as_covered_before(earlier, later)
    whole = difference = earlier.diff(later)
    fresh = {element.ref_id for element in (*difference.added, *difference.changed)}
    rendered = {text: line for line, text in line_texts(later)} if fresh else {}

    def news(text: str) -> str:
        """Of a line with many controls, only those that changed."""
        inside = elements_in(later, rendered[text]) if text in rendered else []
        tags = [tag(element) for element in inside if element.ref_id in fresh]
        return " ".join(tags) if tags and len(inside) - len(tags) > 5 else text

    added = [clipped(news(text), _LONGEST_LINE_TOKENS) for text in difference.added_lines]
    difference = difference.model_copy(update={"added_lines": added})
    if len(added) > 400 or not fits(difference.to_text(), max_tokens or GLANCE_TOKENS):
        return (_new_part(later, whole) if max_tokens is None else difference.to_text(max_tokens)) + covered
    warned = later.warnings and later.warnings != earlier.warnings
    text = difference.to_text() + covered if difference or not covered else covered.strip()
    return (f"{heading(later)}\n" if warned else "") + text


def outcome(page_map: PageMap, max_tokens: int) -> tuple[str, bool]:
    """Where a run ended, and whether that is the whole page."""
    head = heading(page_map)
    if len(page_map.lines) < max_tokens:
        whole = "\n".join([head, *(text for _, text in _without_outlines(page_map))])
        if fits(whole, max_tokens):
            return whole, True
    said = [e for e in page_map.elements if e.role in (*_MESSAGES, "dialog", "alertdialog") and e.name]
    lines = leading([f"{e.role}: {quoted(e.name, 160)}" for e in said[:3]], max_tokens // 2)
    return "\n".join([head, *lines, f"(Left out: the rest of the page.{hint('map')})"]), False


def found(page_map: PageMap, query: str, role: str | None, max_tokens: int) -> str | None:
    part, role = page_map.search(query), role and role.strip().lower()
    words = query.casefold().split()
    lines = []
    for line, text in line_texts(part):
        inside = [element for element in elements_in(part, line) if not role or element.role == role]
        named = [e for e in inside if all(word in f"{e.role} {e.name}".casefold() for word in words)]
        if role and not inside:
            continue
        if role or (named and len(inside) > 8):
            text = " ".join(tag(element, context=True) for element in named or inside)
        elif len(line.parts) == 1 and inside and inside[0].interactive:
            text = tag(inside[0], context=True)
        elif len(text) > 1_500:  # The start of a long paragraph may be far from the match.
            at = max(text.casefold().find(words[0]) - 200, 0)
            text = f"…{text[at : at + 1_200]}…"
        lines.append(clipped(text, min(_LONGEST_LINE_TOKENS, max_tokens - 40)))
    if not lines:
        return None
    kept = leading(lines, max_tokens - 25)
    more = len(lines) - len(kept)
    return "\n".join(kept) + (f"\n(Left out: {more} more matches. Add words, or raise max_tokens.)" if more else "")


def drawing(page_map: PageMap, max_tokens: int = MAX_TOKENS) -> tuple[str, int]:
    """The SVG, and how many elements of the viewport it had no room for. Controls are kept first."""
    if fits(page_map.svg, max_tokens):
        return page_map.svg, 0
    shown = sorted(
        (e for e in page_map.elements if not e.offscreen and e.bounds.width), key=lambda e: not e.interactive
    )
    count = len(shown)
    while True:
        svg = draw(shown[:count], page_map.viewport, page_map.title or page_map.url)
        if count == 0 or (cost := estimate_tokens(svg)) <= max_tokens:
            return svg, len(shown) - count
        count = min(count * max_tokens // cost, count - 1)
