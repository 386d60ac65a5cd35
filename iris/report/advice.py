"""What a failed run's reader should know first, and what to do about it."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from iris.batch.results import StepResult
from iris.markup import Content, Html, el, join
from iris.remedies import BULK, COMMAND_LINE, WORDING, Remedy, worded
from iris.report.stored_run import StoredRun

_REQUEST = re.compile(r'\b(GET|POST|PUT|PATCH|DELETE|WS|led to) "')
_SITE_SAYS = re.compile(r'The (?:page says|site answered) ".*"')
_PLAIN = {
    "verification_failed": "The site did not answer as it did when the job was recorded.",
    "wrong_data": "The page was about to send other values than this run's.",
    "sent_twice": "The connection dropped, and the browser may have sent the same thing twice.",
    "signed_out": "The site asked for a login.",
    "rate_limited": "The site asked Iris to slow down.",
    "unavailable": "The site is unavailable for now.",
    "policy_denied": "The policy in iris.toml does not allow what this step sends.",
    "not_approved": "What this step sends needs a person's approval, and did not get it.",
}
_WROTE = {
    "none": "It sent nothing to the site.",
    "reads": "It opened pages and sent no form. A few sites save on that alone, so it may have written.",
    "writes": "It may have written. Look on the site before you run it again.",
}


def sentence(text: str) -> Html:
    """Iris's own words, in which backticks set off code."""
    text = text[:1].upper() + text[1:] + ("" if text.endswith((".", "?", ":")) else ".")
    return join(el("code", part) if at % 2 else part for at, part in enumerate(re.split(r"`([^`\n]+)`", text)))


def plain_words(message: str, reason: str | None, status: str) -> str | None:
    """For a message about requests and addresses, which is for whoever mends the lesson. None for any other."""
    if not _REQUEST.search(message):
        return None
    lost = status == "unknown" and reason != "sent_twice" and "Iris sent it, and the site's answer never came."
    said = _SITE_SAYS.search(message)
    return (lost or _PLAIN.get(reason or "", "The site did not take it.")) + (f" {said[0]}" if said else "")


def cause(failed: StepResult) -> Iterator[Content]:
    message = failed.message.partition("\nThese lines")[0]
    if plain := plain_words(message, failed.reason, failed.status):
        yield el("p.lead", plain), el("details.more", el("summary", "Details"), el("p", sentence(message)))
    elif message:
        yield el("p.lead", sentence(message))


def remedies(run: StoredRun) -> Iterator[Content]:
    job, stored = run.job, run.trace.metadata.get("remedies")
    lesson, *flags = (*job.arguments, "--row", str(job.row)) if job and job.arguments else (run.trace.agent_name,)
    own = None if run.said("loose") else BULK if job else COMMAND_LINE
    for pair in stored if isinstance(stored, list) else ():
        if isinstance(pair, list) and len(pair) == 2 and str(pair[0]) in WORDING:
            words, _, lines = worded("", [Remedy(*map(str, pair))], own, lesson, flags).strip().partition("\n")
            same = " Give it this run's --param values." * ("iris fix" in words and not job and run.has_values)
            yield words and el("p.advice", sentence(words), same), lines and el("pre", lines)
    if job and job.arguments and run.exposure != "none" and (run.outcome != "ok" or run.doubted):
        for case, answer in {"If the site has it": "--mark-done", "If not": "--retry"}.items():
            command = ["iris", "run", *job.arguments, answer, str(job.row), *["--resume"] * (answer == "--retry")]
            yield el("p.quiet.more", case), el("pre", shlex.join(command))


def row_line(run: StoredRun, *, in_dashboard: bool) -> Html | None:
    if not (job := run.job):
        return None
    file = Path(job.out)
    place = f"/jobs/{quote(job.id)}" if in_dashboard else file.as_uri() if file.is_absolute() else None
    wrote = _WROTE.get(run.exposure) if run.outcome != "ok" else None
    return el(
        "p.note" if wrote else "p.quiet",
        f"Row {job.row} of the job ",
        el("a", Path(job.name).name, href=place),
        ". ",
        wrote,
    )
