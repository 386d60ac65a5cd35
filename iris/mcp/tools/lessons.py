"""`iris_record` and `iris_lessons`."""

from __future__ import annotations

from iris.errors import GateDenied, UsageError
from iris.lessons import editing, parameters
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.gaps import gap_error
from iris.lessons.tree import depth, every_step
from iris.lessons.wording import describe_outcome, describe_step, outline
from iris.matching import context_of
from iris.mcp import arguments
from iris.mcp.clients import Client
from iris.mcp.replies import MAX_TOKENS, Reply, defused, leading
from iris.text import printable, quoted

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
    shown = (name for name in names if name in lesson.parameters and lesson.parameters[name].default is not None)
    examples = ", ".join(name for name in shown if not parameters.may_default(lesson, name))
    return defused(printable(f"{lesson.name}({', '.join(map(one, names))})" + f" [give {examples}]" * bool(examples)))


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


def _shown(lesson: BrowserLesson) -> Reply:
    safe = parameters.masked(lesson)
    head = [_line(lesson), *([f"Starts at {quoted(safe.start_url, 200)}"] if safe.start_url else [])]
    head += (f"{name}: {quoted(p.description, 160)}" for name, p in safe.parameters.items() if p.description)
    head += [str(unfinished)] if (unfinished := gap_error(safe)) else []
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
        return _shown(store.load(given.name))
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


def _free_name(client: Client, name: str | None, overwrite: bool) -> str:
    if not name:
        raise UsageError('Give the lesson a `name`, such as "add_user".', reason="bad_argument")
    if client.lessons.path(name).exists() and not overwrite:
        raise UsageError(
            f"There is a lesson {quoted(name)} already. Choose another name, or pass overwrite=true.",
            reason="lesson_exists",
        )
    return name


def _questions(lesson: BrowserLesson) -> str:
    number = next((at for at, gap in enumerate(lesson.gaps, 1) if gap.question and not gap.accepted), 0)
    return f'\nOr answer here: iris_record(action="edit", name, step="{number}", change="yes" or "no").' * bool(number)


def _edit(client: Client, given: arguments.Record) -> Reply:
    if not (given.name and given.step and (given.change in ("remove", "yes", "no") or isinstance(given.change, dict))):
        raise UsageError(
            '`edit` needs `name`, `step`, and in `change` the new fields or "remove".', reason="bad_argument"
        )
    verdict = client.sentinel.verdict("record")
    if not verdict.allowed:
        raise GateDenied(verdict.message, rule=verdict.rule)
    lesson = client.lessons.load(given.name)
    if isinstance(given.change, dict):
        fields = dict(given.change)
        if ref := fields.pop("element_ref", None):  # A ref means nothing on another day.
            element = client.view.last_map().find_by_ref(str(ref))
            if element is None:
                raise UsageError(f"{quoted(str(ref))} is not a ref of the last map.", reason="unknown_ref")
            context = context_of(element, client.view.last_map().elements)
            described = {"element_name": element.name, "element_context": context}
            fields |= {"element_role": element.role} | {
                key: parameters.literal(text) if text else None for key, text in described.items()
            }
        lesson = editing.change_step(lesson, given.step, **fields)
    elif given.change == "remove":
        lesson = editing.remove_step(lesson, given.step)
    else:
        lesson = editing.answer_gap(lesson, int(given.step) if given.step.isdecimal() else 0, given.change == "yes")
    client.lessons.save(lesson)
    return _shown(lesson)


async def record(client: Client, given: arguments.Record, _: object) -> Reply:
    if given.action == "edit":
        return _edit(client, given)
    session = await client.browser()
    draft, under_way = client.draft, client.draft.recording
    if given.action == "discard":
        draft.clear()
        draft.recording = None
        if under_way:
            await under_way[2].abandon()
        return Reply("Discarded. A later save begins from here.")
    if given.action == "start":
        if under_way:
            raise UsageError(f"{quoted(under_way[0])} is being recorded. Stop or discard it.", reason="recording")
        name = _free_name(client, given.name, given.overwrite)
        draft.recording = name, given.description, await session.start_recording(name)
        draft.clear()
        return Reply(f'Recording {quoted(name)}. Do the job, then call iris_record(action="stop").')
    # What a transaction did may still be kept once it has closed.
    if not (client.sentinel.verdict("record").rule == 2 and (under_way or len(draft.history))):
        session.enforcer.gate("record")
    if under_way:
        name, description, recording = under_way
        if given.name not in (None, name):
            name = _free_name(client, given.name, given.overwrite)
        draft.recording = None
        lesson = await recording.stop()
    elif given.action == "stop":
        raise UsageError('Nothing is being recorded. action="save" keeps what was just done.', reason="not_recording")
    else:
        name, description = _free_name(client, given.name, given.overwrite), ""
        lesson = await draft.history.lesson(name, last=given.last)
    if not lesson.steps:
        raise UsageError("No step was done, so there is nothing to save. Act first.", reason="nothing_recorded")
    lesson.name, lesson.description = name, client.masker.text(given.description or description) or lesson.description
    client.lessons.save(lesson)
    if draft.scripted:
        client.notify("What your script did is not in the lesson, which may not work without it.")
    draft.clear()
    if unfinished := gap_error(lesson):
        return Reply(
            defused(f"Saved {len(lesson.steps)} steps as {signature(lesson)}. {unfinished}{_questions(lesson)}")
        )
    return Reply(f"Saved {len(lesson.steps)} steps as {signature(lesson)}. Run it with iris_execute(lesson, params).")
