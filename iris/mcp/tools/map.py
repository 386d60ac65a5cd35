"""`iris_map`, `iris_find` and `iris_stale`, and the mention of lessons on arriving at a page."""

from __future__ import annotations

import contextlib

from iris.errors import IrisError
from iris.mapper.page_map import PageMap
from iris.mcp import arguments, views
from iris.mcp.clients import Client
from iris.mcp.hints import hint
from iris.mcp.replies import Reply, data, untrusted
from iris.mcp.tools.lessons import signature
from iris.text import clipped, quoted

_MOST_MENTIONED = 3


def mention(client: Client, url: str) -> str:
    """The lessons for a page, said once for as long as they stay the same."""
    lessons = []
    with contextlib.suppress(IrisError):  # A broken store is for iris_lessons to report.
        lessons = client.lessons.search_by_url(url) if url != "about:blank" else []
    if not client.view.mention([lesson.name for lesson in lessons]):
        return ""
    listed = "; ".join(clipped(signature(lesson), 200) for lesson in lessons[:_MOST_MENTIONED])
    more = f", and {len(lessons) - _MOST_MENTIONED} more" if len(lessons) > _MOST_MENTIONED else ""
    return hint("lessons_here", listed + more)


def show_map(client: Client, page_map: PageMap, given: arguments.Map) -> Reply:
    client.view.saw(page_map)
    part = page_map if given.region is None else page_map.region(given.region)
    after = ""
    if given.format == "svg":
        text, missing = views.drawing(part, given.max_tokens)
        after = f"\n(Left out: {missing} elements. Map a region, or raise max_tokens.)" if missing else ""
    elif given.format == "diff":
        text = views.changes(client.view.shown, page_map, given.max_tokens)
    else:
        text = views.with_addresses(part.to_text(given.max_tokens, start=given.start), part, given.links)
    if given.format != "svg" and given.region is None:
        client.view.showed(page_map)
    if page_map.url == "about:blank" and not page_map.elements and client.session:
        after = f"\n{hint('no_page')}"
    facts = {"svg": text} if given.format == "svg" else part
    return Reply(untrusted(text) + after + mention(client, page_map.url), max_tokens=given.max_tokens, facts=facts)


def show_found(page_map: PageMap, given: arguments.Find) -> Reply:
    text = views.found(page_map, given.query, given.role, given.max_tokens)
    if text is None:
        wanted = " ".join(filter(None, (given.role and f"a {quoted(given.role, 40)} with", "all of those words")))
        advice = hint("no_page" if page_map.url == "about:blank" else "fewer_words")
        return Reply(f"No match: no line of the page has {wanted}. {advice}")
    return Reply(untrusted(views.with_addresses(text, page_map, given.links)), max_tokens=given.max_tokens)


async def map_page(client: Client, given: arguments.Preview, _: object) -> Reply:
    if given.url:
        page_map = await client.preview(given.url)
        text = views.with_addresses(page_map.to_text(given.max_tokens, start=given.start), page_map, given.links)
        note = f"A preview, logged out and with no writes. {hint('after_preview')}{mention(client, page_map.url)}"
        return Reply(f"{untrusted(text)}\n{note}", max_tokens=given.max_tokens, facts=page_map)
    return show_map(client, await (await client.browser()).map(), given)


async def find(client: Client, given: arguments.Find, _: object) -> Reply:
    return show_found(client.view.saw(await (await client.browser()).map()), given)


async def stale(client: Client, _given: object, _: object) -> Reply:
    page_map = client.view.last_map()
    return data({"stale": await (await client.browser()).stale(page_map)})
