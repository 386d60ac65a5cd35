"""`iris_lessons`, and how a lesson is shown to a model."""

from __future__ import annotations

import shlex

from iris.lessons import parameters
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.gaps import open_gaps
from iris.lessons.tree import depth, every_step
from iris.lessons.wording import describe_outcome, describe_step, outline
from iris.mcp import arguments
from iris.mcp.clients import Client
from iris.mcp.hints import hint
from iris.mcp.replies import MAX_TOKENS, Reply, defused, leading
from iris.text import counted, printable, quoted

_MOST_LISTED = 200


def signature(lesson: BrowserLesson) -> str:
    """Like `add_user(username="maria", group="Staff", password: secret) [give username]`."""
    lesson = parameters.masked(lesson)
    secrets = parameters.secret_names(lesson)

    def one(name: str) -> str:
        declared = lesson.parameters.get(name)
        if name in secrets:
            return f"{name}: secret"
        if declared and declared.skip_if_empty and declared.default is None:
            return f"{name}: optional"
        if declared and declared.same_as:
            return f"{name}=<{declared.same_as}>"
        if declared is None or declared.default is None:
            return name
        return f"{name}={quoted(declared.default, 40)}"

    names = parameters.parameter_names(lesson)
    recorded = (name for name in names if name in lesson.parameters and lesson.parameters[name].default is not None)
    examples = ", ".join(name for name in recorded if not parameters.may_default(lesson, name))
    return defused(printable(f"{lesson.name}({', '.join(map(one, names))})" + f" [give {examples}]" * bool(examples)))


def questions(lesson: BrowserLesson) -> str:
    """What keeps the lesson from running, and how to answer. Empty if nothing does."""
    if not (gaps := open_gaps(lesson)):
        return ""
    asked = (f"{printable(str(gap))[:300]}{'' if gap.question else '. Run it without that?'}" for gap in gaps)
    listed = "".join(f"\n  {number}. {text}" for number, text in enumerate(asked, 1))
    way_out = hint("answer", shlex.quote(lesson.name))
    return defused(f"It has {counted(len(gaps), 'gap')}, so it does not run yet:{listed}\n{way_out}")


def _line(lesson: BrowserLesson) -> str:
    about = parameters.masked(lesson).description
    place = f" on {printable(lesson.domain)[:80]}" if lesson.domain else ""
    return f"{signature(lesson)[:400]}, {len(every_step(lesson))} steps{place}" + (
        f": {quoted(about, 160)}" if about else ""
    )


def _within_budget(head: list[str], lines: list[str], total: int, noun: str, advice: str = "") -> Reply:
    kept = leading(lines, MAX_TOKENS - 300)
    note = [f"(Left out: {total - len(kept)} more {noun}.{advice})"] if len(kept) < total else []
    return Reply(defused("\n".join([*head, *kept, *note])))


def shown(lesson: BrowserLesson) -> Reply:
    safe = parameters.masked(lesson)
    head = [_line(lesson), *([f"Starts at {quoted(safe.start_url, 200)}"] if safe.start_url else [])]
    head += (f"{name}: {quoted(p.description, 160)}" for name, p in safe.parameters.items() if p.description)
    head += filter(None, [questions(safe)])
    steps = [
        (f"{heading}\n" if heading else "")
        + f"{' ' * (depth(path) - 1)}{path}. {describe_step(step)}"
        + (f" ({outcome})" if (outcome := describe_outcome(step)) else "")
        for path, step, heading in outline(safe)
    ]
    return _within_budget(head, steps, len(steps), "steps")


async def lessons(client: Client, given: arguments.Lessons, _: object) -> Reply:
    store, words = client.lessons, given.query or given.name
    if given.name and given.action in (None, "show"):
        return shown(store.load(given.name))
    if address := given.url or (words if words and "://" in words else None):
        found = store.search_by_url(address)
    elif words:
        found = store.search(words)
    else:
        names, broken = store.list_lessons(), store.problems()
        head = [f"Cannot be read: {', '.join(map(quoted, list(broken)[:5]))}. Show one to see why."] if broken else []
        if not names:
            return Reply("\n".join(["No lessons yet. Do a job with iris_act, then save it with iris_record.", *head]))
        lines = [_line(store.load(name)) for name in names[:_MOST_LISTED]]
        return _within_budget(head, lines, len(names), "lessons", " Search with `query` or `url`.")
    if not found:
        return Reply("No lesson matches. Without arguments, this lists all.")
    return _within_budget([], [_line(lesson) for lesson in found[:_MOST_LISTED]], len(found), "lessons", " Add words.")
