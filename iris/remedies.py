"""Ways out of a failure, as data. Each front end words them for its own users, and drops those it does not offer.

Standard library only: the Claude Code hook runs this file too.
"""

from __future__ import annotations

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
    "clear_the_way": "Iris clicks nothing it was not taught: add a step that clears the way.",
    "allow_healing": "Allow healing, or update the lesson.",
    "accept_dialog": 'To accept it, follow the step with a `dialog` step (in Python, pass dialog="accept").',
    "give_base_url": "Begin it with https://, or give `base_url` (on the command line, --base-url).",
    "use_evaluate": "Use `evaluate`.",
    "list_lessons": "`iris lessons` lists those there are.",
    "record_lesson": "Record one with `iris record NAME URL`.",
    "accept_gaps": "\nRecord it another way, or add the missing steps and delete the entry from `gaps`. "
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
"""For Python and the command line. `{0}` is the subject."""


def worded(detail: str, remedies: Iterable[Remedy], own: Mapping[str, str] | None = None) -> str:
    """A message with its remedies. `own` holds a front end's words where they differ; "" drops a remedy."""
    wording = {**WORDING, **(own or {})}
    sentences = (wording[remedy.kind].format(remedy.subject) for remedy in remedies)
    return detail + "".join(text if text[0] == "\n" else f" {text}" for text in sentences if text)
