"""Ways out of a failure, as data. Each front end words them for its own users, and drops those it does not offer.

Standard library only: the Claude Code hook runs this file too.
"""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping
from typing import NamedTuple


class Remedy(NamedTuple):
    kind: str
    """A key of `WORDING`."""
    subject: str = ""
    """The parameter, variable or other name that it is about."""


WORDING: Mapping[str, str] = {
    "add_context": "Add `element_context` to choose one.",
    "add_target_context": "Add a context to the target to choose one.",
    "narrow_context": "Narrow `element_context`, or resume with one of the candidates.",
    "choose_candidate": "Check the page, or resume with one of the candidates.",
    "repair": "Put the page right and resume, or edit the step.",
    "check_data": "Check the parameters, and what the site says.",
    "check_outcome": "Look at the page, then resume and say whether it `landed`.",
    "clear_the_way": "Iris clicks nothing it was not taught: add a step that clears the way.",
    "allow_healing": "Allow healing, or update the lesson.",
    "accept_dialog": 'To accept it, follow the step with a `dialog` step (in Python, pass dialog="accept").',
    "give_base_url": "Begin it with https://, or give `base_url` (on the command line, --base-url).",
    "use_evaluate": "Use `evaluate`.",
    "list_lessons": "`iris lessons` lists those there are.",
    "record_lesson": "Record one with `iris record NAME URL`.",
    "answer_gap": "\nTo answer: iris lessons edit {0} yes (or no)",
    "accept_gaps": "\nRecord it another way, or add the missing steps with `iris lessons edit` and accept it. "
    "To run it as it is: iris lessons accept {0}",
    "log_in_again": "The login seems to have lapsed: log in again.",
    "edit_policy": "\nThese lines in iris.toml would allow it:\n{0}",
    "be_there": "Run it from a terminal, with --headed if the page must be seen, or in Python pass `approve`.",
    "launch_again": "Launch it again.",
    "preflight": 'To lift it, call browser.sentinel.preflight("what you mean to do", know=..., uncertainty=...), '
    'or over MCP iris_assess(phase="preflight", know=..., uncertainty=..., intent="...").',
    "check": "To lift it, look at the page, then call browser.sentinel.check(know=..., uncertainty=...), "
    'or over MCP iris_assess(phase="check", know=..., uncertainty=...).',
    "give_parameter": "\n  {0}: pass --param {0}=VALUE",
    "set_secret": "\n  {0}",
    "give_params": "\nIn Python, pass params={{{0}: ...}}.",
}
"""For Python. `{0}` is the subject."""

_FIX = "`iris fix {lesson}{flags}`"
_CHOOSE = f"To choose the element, run {_FIX}."
_SAVED_LESSON = {
    "add_context": _CHOOSE,
    "narrow_context": _CHOOSE,
    "choose_candidate": f"Check the parameters and the page. {_CHOOSE}",
    "repair": f"If the site has changed, run {_FIX}.",
    "check_data": f"Check the parameters, and what the site says. If it has changed, run {_FIX}.",
    "check_outcome": "Look at the site before you run it again.",
    "clear_the_way": f"Iris clicks nothing it was not taught. To teach it to clear the way, run {_FIX}.",
    "accept_dialog": "To accept it, run `iris lessons edit {lesson} insert dialog value=accept --after {0}`.",
    "use_evaluate": "A lesson runs no scripts.",
    "launch_again": "Run it again.",
    "preflight": "",
    "check": "",
}
COMMAND_LINE: Mapping[str, str] = _SAVED_LESSON | {
    "allow_healing": "Allow healing with --heal report, or keep the change with --heal update.",
    "give_base_url": "Begin it with https://, or give --base-url.",
    "log_in_again": "The login seems to have lapsed: name the lesson that logs in with --setup.",
    "be_there": "Run it from a terminal, with --headed if the page must be seen.",
    "give_params": "",
}
PYTEST: Mapping[str, str] = _SAVED_LESSON | {
    "allow_healing": "Allow healing with --iris-heal=report, or keep the change with --iris-heal=update.",
    "give_base_url": "Begin it with https://, or give pytest --base-url.",
    "log_in_again": "The login seems to have lapsed: replay the lesson that logs in first.",
    "be_there": "A test cannot wait for a person: start it logged in, past that step.",
    "give_parameter": "\n  {0}: pass {0}=... to replay_lesson",
    "give_params": "",
    "preflight": WORDING["preflight"],
    "check": WORDING["check"],
}
"""For a lesson that a test replays. A test's own actions are Python."""
BULK: Mapping[str, str] = {
    **COMMAND_LINE,
    "add_context": f"Check that the row names one record. {_CHOOSE}",
    "narrow_context": f"Check that the row names one record. {_CHOOSE}",
    "choose_candidate": f"Check the row's values. If the site has changed, run {_FIX}.",
    "check_data": f"Check the row's values, and what the site says. If it has changed, run {_FIX}.",
    "check_outcome": "Look at the site, then answer for the row with --mark-done or --retry.",
    "allow_healing": "Allow healing with --heal report.",
    "be_there": "Do that step once, in a run with --save-state, and give the job --state.",
    "launch_again": "",
}


def worded(
    detail: str,
    remedies: Iterable[Remedy],
    own: Mapping[str, str] | None = None,
    lesson: str = "",
    flags: Iterable[str] = (),
) -> str:
    """A message with its remedies. `own` holds a front end's words where they differ; "" drops a remedy."""
    wording = {**WORDING, **(own or {})}
    named = shlex.quote(lesson) if lesson else "LESSON"
    more = "".join(f" {shlex.quote(flag)}" for flag in flags)
    sentences = (wording[remedy.kind].format(remedy.subject, lesson=named, flags=more) for remedy in remedies)
    return detail + "".join(text if text[0] == "\n" else f" {text}" for text in sentences if text)
