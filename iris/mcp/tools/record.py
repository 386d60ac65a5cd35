"""`iris_record`: make a lesson of what was done, name its parameters, answer its questions, and edit its steps."""

from __future__ import annotations

import contextlib
import shlex
from collections.abc import Mapping, Sequence

from iris.errors import GateDenied, UsageError
from iris.lessons import editing, parameters
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.tree import every_step, walk
from iris.matching import context_of
from iris.mcp import arguments
from iris.mcp.clients import Client
from iris.mcp.hints import hint
from iris.mcp.replies import Reply
from iris.mcp.tools.lessons import questions, shown, signature
from iris.text import counted, quoted


def _bad(message: str) -> UsageError:
    return UsageError(message, reason="bad_argument")


def _free_name(client: Client, name: str | None, overwrite: bool) -> str:
    if not name:
        raise _bad('Give the lesson a `name`, such as "add_user".')
    if client.lessons.path(name).exists() and not overwrite:
        raise UsageError(
            f"There is a lesson {quoted(name)} already. Choose another name, or {hint('overwrite')}.",
            reason="lesson_exists",
        )
    return name


def _answered(lesson: BrowserLesson, answers: Sequence[str]) -> BrowserLesson:
    numbers = [number for number, gap in enumerate(lesson.gaps, 1) if not gap.accepted]
    if len(answers) > len(numbers):
        raise _bad(f"It has {counted(len(numbers), 'question')}, and {counted(len(answers), 'answer')} came.")
    for number, answer in reversed(list(zip(numbers, answers, strict=False))):  # An answer may take its gap away.
        lesson = editing.answer_gap(lesson, number, answer == "yes")
    return lesson


def _named(lesson: BrowserLesson, names: Mapping[str, str]) -> BrowserLesson:
    """Each name goes to the parameter that held its value, else to the one so called, else to a click on that text."""
    known, renames, picks = parameters.parameter_names(lesson), {}, {}
    for new, value in names.items():
        held = [old for old, parameter in lesson.parameters.items() if parameter.default == value]
        olds = ([new] if new in held else held) or [old for old in known if old == value]
        clicks = [at for at, step in walk(lesson) if step.element_name == value and editing.may_become_a_pick(step)]
        if len(olds) == 1 and olds[0] not in renames:
            renames[olds[0]] = new
        elif len(clicks) == 1 and not olds:
            picks[new] = clicks[0]
        else:  # The value is not echoed, as it may be a password.
            found = "several fit" if olds or clicks else "no parameter or click had that value"
            way_out = f"Give its present name in place of the value: {signature(lesson)}."
            raise _bad(f"Nothing can be named {quoted(new)}: {found}. {way_out}")
    for at, old in enumerate(renames):  # By way of a spare name, so that two can change places.
        lesson = editing.rename_parameter(lesson, old, f"renaming_{at}")
    for at, new in enumerate(renames.values()):
        lesson = editing.rename_parameter(lesson, f"renaming_{at}", new)
    for new, path in picks.items():
        lesson = editing.make_parameter(lesson, path, new)
    return lesson


def _amended(client: Client, lesson: BrowserLesson, given: arguments.Record) -> BrowserLesson:
    lesson.description = client.masker.text(given.description) or lesson.description
    return _named(_answered(lesson, given.answers), given.params or {})


def _with_step_changed(client: Client, lesson: BrowserLesson, step: str, change: object) -> BrowserLesson:
    if change == "remove":
        return editing.remove_step(lesson, step)
    if not isinstance(change, dict):
        return editing.answer_gap(lesson, int(step) if step.isdecimal() else 0, change == "yes")
    fields = dict(change)
    if ref := fields.pop("element_ref", None):  # A ref means nothing on another day.
        element = client.view.last_map().find_by_ref(str(ref))
        if element is None:
            raise UsageError(f"{quoted(str(ref))} is not a ref of the last map.", reason="unknown_ref")
        context = context_of(element, client.view.last_map().elements)
        described = {"element_name": element.name, "element_context": context}
        fields |= {"element_role": element.role} | {
            key: parameters.literal(text) if text else None for key, text in described.items()
        }
    return editing.change_step(lesson, step, **fields)


def _edit(client: Client, given: arguments.Record) -> Reply:
    changes = given.step and (given.change in ("remove", "yes", "no") or isinstance(given.change, dict))
    amends = (given.params or given.answers or given.description) and not (given.step or given.change)
    if not (given.name and (changes or amends)):
        raise _bad('`edit` needs `name`, and `params`, `answers`, or a `step` with a `change`: new fields or "remove".')
    verdict = client.sentinel.verdict("record")
    # As with saving, a closed transaction may still finish its own lesson.
    own = amends and verdict.rule == 2 and client.session and client.draft.saved_as == given.name
    if not (verdict.allowed or own):
        raise GateDenied(verdict.message, rule=verdict.rule)
    lesson = client.lessons.load(given.name)
    if given.step:
        lesson = _with_step_changed(client, lesson, given.step, given.change)
    client.lessons.save(lesson := _amended(client, lesson, given))
    return shown(lesson)


async def _from_history(client: Client, name: str, last: int | None) -> BrowserLesson:
    draft = client.draft
    if last is None and not draft.unsaved:
        since = " since the last save" * bool(draft.saved_as)
        raise UsageError(f"No step was done{since}, so there is nothing to save.", reason="nothing_recorded")
    if last is not None and last > len(draft.history):
        raise _bad(
            f"The last {last} steps cannot be saved: this browser remembers {len(draft.history)}, and a lesson's run "
            "or a discard begins anew. Nothing was saved. Ask for fewer, or do the whole job again."
        )
    return await draft.history.lesson(name, last=last or draft.unsaved)


def _command(client: Client, lesson: BrowserLesson) -> str:
    """What runs it in a shell, with a blank for each value that it needs."""
    secrets, variables, words = parameters.secret_names(lesson), [], ["iris", "run", lesson.name]
    for name, each in lesson.parameters.items():
        if name in secrets and parameters.secret_source(name, lesson) not in client.settings.secrets:
            variables.append(f"{parameters.secret_variable(name, lesson)}=...")
        elif not (name in secrets or each.same_as or parameters.may_default(lesson, name)):
            words += "--param", f"{name}=..."
    return shlex.join([*dict.fromkeys(variables), *words])


def _saved(client: Client, lesson: BrowserLesson, replaced: int | None = None) -> Reply:
    instead = "" if replaced is None else f", in place of a lesson of {counted(replaced, 'step')}"
    text, command = (
        f"Saved {counted(len(lesson.steps), 'step')} as {signature(lesson)}{instead}.",
        _command(client, lesson),
    )
    facts = {"lesson": lesson.name, "steps": len(lesson.steps), "parameters": parameters.parameter_names(lesson)}
    return Reply(f"{text} {questions(lesson) or hint('run', command)}", facts=facts)


async def _save(client: Client, given: arguments.Record) -> Reply:
    draft, store = client.draft, client.lessons
    if draft.recording:
        name, description, recording = draft.recording
        if given.name not in (None, name):
            name = _free_name(client, given.name, given.overwrite)
        draft.recording = None
        lesson = await recording.stop()
        lesson.description = client.masker.text(description) or lesson.description
    elif given.action == "stop":
        raise UsageError('Nothing is being recorded. action="save" keeps what was just done.', reason="not_recording")
    elif given.name and given.name == draft.saved_as and not (draft.unsaved or given.last):
        store.save(lesson := _amended(client, store.load(given.name), given))
        return _saved(client, lesson)
    else:
        name, recording = _free_name(client, given.name, given.overwrite), None
        lesson = await _from_history(client, name, given.last)
    if not lesson.steps:
        raise UsageError("No step was done, so there is nothing to save. Act first.", reason="nothing_recorded")
    lesson.name, replaced = name, None
    try:
        lesson = _amended(client, lesson, given)
    except UsageError as error:
        if recording is None:
            raise UsageError(f"{error.detail} Nothing was saved.", reason=error.reason) from None
        client.notify(f"No name or answer was taken. {error.detail}")  # A person's recording cannot be saved twice.
    with contextlib.suppress(UsageError):
        replaced = len(every_step(store.load(name)))
    store.save(lesson)
    _tell_of_omissions(client, name, given.last if recording is None else len(lesson.steps))
    draft.note_saved(name, given.last or draft.unsaved)
    return _saved(client, lesson, replaced)


def _tell_of_omissions(client: Client, name: str, last: int | None) -> None:
    draft = client.draft
    if draft.scripted:
        client.notify("What your script did is not in the lesson, which may not work without it.")
    if client.last_run and not client.last_run.ok:
        client.notify("The last action failed, and is not in the lesson. Is the job done?")
    if last is None and name == draft.saved_as and (both := draft.saved + draft.unsaved) <= len(draft.history):
        client.notify(f"To keep the steps of the earlier save too, save it again and {hint('last', str(both))}.")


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
    return await _save(client, given)
