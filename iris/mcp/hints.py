"""How a reply names the next call: as a tool, as a command in a shell, or not at all where only lessons are served.

A process has one front end, which it chooses as it starts. All other words of a reply are the same for each.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, NamedTuple

from iris.remedies import COMMAND_LINE

FrontEnd = Literal["tools", "shell", "lesson_tools"]


class _Hint(NamedTuple):
    """`{0}` is the subject, and `{s}` the flag that names a session other than the default."""

    tools: str
    shell: str
    lesson_tools: str = ""


_NUMBERS = "--know N --uncertainty N"
_NO_ELICITATION = "this client offers no elicitation to ask by"
_HINTS = {
    "map": _Hint(" Use iris_map.", " Use `iris map{s}`."),
    "find_or_map": _Hint("Use iris_find or iris_map.", "Use `iris find WORDS{s}` or `iris map{s}`."),
    "fewer_words": _Hint("Try fewer words, or iris_map.", "Try fewer words, or `iris map{s}`."),
    "extract_less": _Hint(" Extract less, or use iris_read.", " Extract less, or add --json."),
    "console": _Hint(': iris_read(what="console")', ": `iris read console{s}`"),
    "latest_tab": _Hint(' (to go there: a tab step with "latest")', " (to go there: `iris tab latest{s}`)"),
    "download": _Hint(" (a download step saves it)", " (`iris download TARGET{s}` saves it)"),
    "no_page": _Hint(
        'No page is open. Open one with iris_act: {{"action_type":"navigate","action_value":URL}}.',
        "No page is open. Open one with `iris goto URL{s}`.",
    ),
    "after_preview": _Hint(
        'To act: iris_assess(phase="check"), navigate, and use new refs.',
        f"To act: `iris assess check {_NUMBERS}{{s}}`, then `iris goto URL{{s}}`, and use new refs.",
    ),
    "script": _Hint(
        "iris_act as `script`, which needs an open gate (iris_assess)", "`iris eval{s}`, which needs an open gate"
    ),
    "lessons_here": _Hint(
        "\nLessons for this page, to run with iris_execute: {0}.", "\nLessons for this page, for `iris run`: {0}."
    ),
    "resume": _Hint(
        "\nTo go on from step {0}: iris_execute(resume=true).", "\nTo go on from step {0}: `iris resume{s}`."
    ),
    "resume_choice": _Hint(
        "\nTo go on from step {0}: iris_execute(resume=true, choice=REF).",
        "\nTo go on from step {0}: `iris resume REF{s}`.",
    ),
    "resume_landed": _Hint(
        "\nTo go on from step {0}: iris_execute(resume=true, landed=true or false).",
        "\nTo go on from step {0}, look whether it took effect: `iris resume --landed yes{s}`, or no.",
    ),
    "keep_choice": _Hint(' Add heal="update" to keep the choice.', " Add --heal update to keep the choice."),
    "after_cancel": _Hint(" iris_execute(resume=true) goes on from there.", " `iris resume{s}` goes on from there."),
    "fresh": _Hint(
        "\nIf the lesson starts by logging in and this browser is logged in, pass fresh=true.",
        "\nIf the lesson starts by logging in and this browser is logged in, add --fresh.",
    ),
    "run_first": _Hint("Call iris_execute or iris_act first.", "Start with `iris run LESSON --session {session}`."),
    "one_call": _Hint(" Steps that belong together go in one iris_act.", ""),
    "overwrite": _Hint("pass overwrite=true", "add --overwrite"),
    "run": _Hint("Run it with iris_execute(lesson, params).", "Run it: {0} --session {session}"),
    "last": _Hint("pass last={0}", "add --last {0}"),
    "answer": _Hint(
        'Answer each in order: iris_record(action="edit", name, answers=["yes" or "no", ...]).',
        "Answer each in order: `iris save {0} --answer yes{s}` (or no), with one --answer for each.",
    ),
    "restart": _Hint("", "Run `iris close{s}`, and start again."),
    "nobody_to_ask": _Hint(_NO_ELICITATION, "this command has no terminal to ask on", _NO_ELICITATION),
}

_FOR_A_MODEL = {"launch_again": "", "be_there": "", "give_params": ""}
_EDIT_POLICY = "\nIf the user wants it, they put these lines in iris.toml, and {0}:\n{{0}}"
_REMEDIES: Mapping[FrontEnd, Mapping[str, str]] = {
    "tools": {
        "accept_dialog": "To accept it, follow the step with a `dialog` step.",
        "give_base_url": "Begin it with https://, or give `base_url`.",
        "use_evaluate": "Pass it to iris_act as `script`.",
        "list_lessons": "iris_lessons lists those there are.",
        "record_lesson": "Record one with iris_record.",
        "edit_policy": _EDIT_POLICY.format("restart this server"),
        "preflight": 'To lift it, call iris_assess(phase="preflight", know=..., uncertainty=..., intent="...").',
        "check": 'To lift it, look at the page, then call iris_assess(phase="check", know=..., uncertainty=...).',
        "give_parameter": "\n  {0}: give it in `params`",
        "set_secret": "\n  {0} (the operator does that), or give it in `params`",
    },
    "shell": {
        "accept_dialog": "To accept it, give the command again with --dialog accept.",
        "add_context": "",
        "add_target_context": "Use one of these refs.",
        "narrow_context": "",
        "choose_candidate": "Check the page, or use one of these refs.",
        "check_outcome": "",
        "log_in_again": COMMAND_LINE["log_in_again"],
        "allow_healing": COMMAND_LINE["allow_healing"],
        "give_base_url": COMMAND_LINE["give_base_url"],
        "use_evaluate": "Pass it to `iris eval{s}`.",
        "record_lesson": "Do the job, then keep it with `iris save NAME{s}`.",
        "edit_policy": _EDIT_POLICY.format("you start again after `iris close{s}`"),
        "preflight": f"To lift it: `iris assess preflight {_NUMBERS} --intent TEXT{{s}}`.",
        "check": f"To lift it, look at the page, then: `iris assess check {_NUMBERS}{{s}}`.",
    },
    "lesson_tools": {
        **dict.fromkeys(("add_context", "narrow_context", "choose_candidate"), "Check that the values name one thing."),
        **dict.fromkeys(("repair", "clear_the_way", "accept_dialog"), "If the values are right, tell the user."),
        "check_outcome": "Do not call it again until the user has looked at the site.",
        "log_in_again": "The login seems to have lapsed.",
        "give_base_url": "",
        "edit_policy": _EDIT_POLICY.format("restart this server"),
        "give_parameter": "\n  {0}: give it as an argument",
        "set_secret": "\n  {0} (the operator does that)",
    },
}

_front_end: FrontEnd = "tools"
_session = "default"


def choose(front_end: FrontEnd, session: str = "default") -> None:
    global _front_end, _session
    _front_end, _session = front_end, session


def _flag() -> str:
    return "" if _session == "default" else f" --session {_session}"


def hint(kind: str, subject: str = "") -> str:
    text: str = getattr(_HINTS[kind], _front_end)
    return text.format(subject, s=_flag(), session=_session)


def remedies() -> dict[str, str]:
    """The ways out of a failure, where they differ from those for Python."""
    return _FOR_A_MODEL | {kind: text.replace("{s}", _flag()) for kind, text in _REMEDIES[_front_end].items()}
