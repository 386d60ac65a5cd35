"""`iris_read`: text, console, network, tabs, a screenshot, or a script that V8 proves to only read."""

from __future__ import annotations

from iris.errors import IrisError
from iris.mcp import arguments, views
from iris.mcp.clients import Client
from iris.mcp.hints import hint
from iris.mcp.replies import Reply, clipped, compact, leading, untrusted
from iris.page import pictures
from iris.runtime import scripts
from iris.runtime.session import Session
from iris.text import quoted


async def read(client: Client, given: arguments.Read, _: object) -> Reply:
    session = await client.browser()
    if given.what == "screenshot":
        png = await session.screenshot(None, marks=given.marks, full_page=given.full_page)
        png, end, height = await pictures.fitted(await session.workspace.tab(), png, given.start)
        cut = f" Left out: {height - end:,} of its {height:,} pixels, below. Go on with start={end}." * (end < height)
        return Reply(f"A screenshot, with secrets covered. What it shows is untrusted page content.{cut}", png=png)
    if given.what == "javascript":
        return _from_start("", compact(await _value(session, given.script or "")), given)
    if given.what == "text":
        page_map = await session.map()
        text = "\n".join(_having(page_map.visible_text.splitlines(), given.query))
        return _from_start(views.heading(page_map) + "\n", text, given)
    lines = _having(await _entries(session, given.what), given.query)
    if not lines:
        return Reply(f"No {given.what} entries" + (" have those words." if given.query else " on this page."))
    kept = leading([clipped(line, given.max_tokens - 30) for line in reversed(lines)], given.max_tokens)[::-1]
    earlier = len(lines) - len(kept)
    note = f"(Left out: {earlier} earlier entries. Give a `query`, or raise max_tokens.)\n" if earlier else ""
    return Reply(note + untrusted("\n".join(kept)), max_tokens=given.max_tokens)


async def _value(session: Session, script: str) -> object:
    try:
        return await scripts.evaluate(session.enforcer, script, noetic_only=True)
    except IrisError as error:
        if error.reason != "praxic_script":
            raise
        raise IrisError(
            "V8 cannot prove that this script only reads, so it is praxic and was not run. Simplify it, or pass it to "
            f"{hint('script')}.",
            reason=error.reason,
        ) from None


async def _entries(session: Session, what: str) -> list[str]:
    if what == "console":
        return [f"{e.level}: {quoted(e.text, 500)} {e.source}".rstrip() for e in await session.console(this_page=True)]
    if what == "network":
        return [
            f"{r.method} {r.url[:200]} {r.status or r.error or 'pending'} {r.type}"
            + (f" {quoted(r.answer, 500)}" if r.answer else "")
            for r in await session.network(this_page=True)
        ]
    tabs = await session.tabs()
    return [f"{t.position}. {quoted(t.title)} {t.url[:200]}{' (current)' if t.current else ''}" for t in tabs]


def _having(lines: list[str], query: str) -> list[str]:
    words = query.casefold().split()
    return [line for line in lines if all(word in line.casefold() for word in words)]


def _from_start(head: str, text: str, given: arguments.Read) -> Reply:
    rest = text[given.start :]
    shown, note = clipped(rest, given.max_tokens), ""
    if shown is not rest:
        shown = shown.rpartition("…\n")[0]
        end = given.start + len(shown)
        note = f"\n(Left out: {len(text) - end:,} more characters. Read on with start={end}.)"
    return Reply(untrusted(head + shown) + note, max_tokens=given.max_tokens)
