"""Whether what followed a step is what followed it when it was recorded."""

from __future__ import annotations

import re
from urllib.parse import urlsplit

from iris.actions.binding import retry
from iris.actions.context import StepContext
from iris.actions.settling import is_own_write
from iris.errors import NotYet, Refusal
from iris.lessons.browser_schema import Expectation
from iris.lessons.conditions import path_matches
from iris.mapper.elements import MappedElement
from iris.mapper.page_map import PageMap
from iris.page.survey import Focus, Survey
from iris.port import PortClosed
from iris.text import quoted


def _words(text: str) -> set[str]:
    """Without numbers and codes."""
    return {word for word in re.findall(r"\w+", text.casefold()) if word.isalpha()}


_NEGATIONS = _words(
    "not no never cannot failed failure error errors unable invalid t already denied declined rejected wrong incorrect "
    "nicht fehler pas erreur"
)
_SUCCESSES = _words(
    "success successful successfully saved added created updated changed deleted removed sent submitted placed thanks "
    "thank confirmed received registered subscribed booked uploaded published approved archived done welcome "
    "erfolgreich gespeichert danke succès enregistré merci éxito guardado gracias sucesso obrigado"
)
_ERROR_CLASS = re.compile(r"error|danger|invalid|negative", re.IGNORECASE)
ERROR_SELECTOR = ".error,.errors,.field-error,.form-error"
"""Complaints that a map takes for plain text."""
_MESSAGES = Focus(listeners=(), selectors=frozenset({ERROR_SELECTOR}))


def says(message: str, expected: str) -> bool:
    """Most of the same words, and no new word of failure."""
    have, want = _words(message), _words(expected)
    return len(have & want) >= 0.7 * len(want) and have & _NEGATIONS <= want


def confirms(text: str) -> bool:
    """Whether a message reports a success."""
    words = _words(text)
    return bool(words & _SUCCESSES) and not words & _NEGATIONS


def is_verdict(word: str) -> bool:
    """Whether a word says how things went."""
    return word.casefold() in _SUCCESSES | _NEGATIONS


def complains(element: MappedElement) -> bool:
    """Whether an element is a message that something went wrong."""
    if element.role not in ("alert", "status", "text", "list") or not element.name:
        return False
    styled = bool(_ERROR_CLASS.search(element.attributes.get("class", "")))
    return styled or (element.role == "alert" and bool(_words(element.name) & _NEGATIONS))


def alerts(page_map: PageMap) -> str:
    texts = [
        quoted(element.name, 120) for element in page_map.elements if element.role == "alert" or complains(element)
    ]
    return f". The page says {', '.join(texts[:3])}" if texts else ""


def _unmet_write(step: StepContext, expect: Expectation) -> Refusal | None:
    for expected in expect.writes:
        sent = [
            w
            for w in step.aftermath.writes
            if w.method == expected.method.upper() and path_matches(expected.url, w.url)
        ]
        what = f"{expected.method} {quoted(expected.url)}"
        if not sent or not all(write.answered for write in sent):
            return NotYet("verification_failed", f"{what} should have followed, and did not")
        statuses = [write.status or 0 for write in sent]
        if expected.status and expected.status // 100 not in {status // 100 for status in statuses}:
            return Refusal(
                "verification_failed", f"{what} was answered {statuses[-1]}, not {expected.status} as recorded"
            )
    return None


def _is_new(step: StepContext, text: str) -> bool:
    """Whether a message has come since the step found its target."""
    before = step.bound.survey if step.bound else None
    if before is None or not before.alive:
        return True
    return all(element.name != text for element in before.page_map.elements)


def _texts(page_map: PageMap) -> list[str]:
    lines = (" ".join(part for part in line.parts if isinstance(part, str)) for line in page_map.lines)
    return [*(element.name for element in page_map.elements if not element.interactive), *lines]


def _came_back(step: StepContext, survey: Survey, expected: str | None = None) -> bool:
    """Whether the page complains of what was sent, in words that the recording did not meet."""
    elements = survey.page_map.elements
    complaints = [e for e in elements if complains(e) and _is_new(step, e.name)]
    if expected and any(says(complaint.name, expected) for complaint in complaints):
        return False
    if any(write.type == "Document" for write in step.aftermath.writes):
        return bool(complaints) or any(element.invalid for element in elements)
    # Plain text was not on the step's own map, so it cannot be known to be new.
    return any(complaint.role in ("alert", "status") for complaint in complaints)


def _has_message(step: StepContext, survey: Survey, expected: str) -> bool:
    if any(says(text, expected) for text in _texts(survey.page_map)):
        return True
    # A redesign rewords a success, but it does not turn it into a complaint.
    fresh = [e for e in survey.page_map.elements if e.role in ("alert", "status") and _is_new(step, e.name)]
    return confirms(expected) and any(confirms(e.name) for e in fresh) and not any(map(complains, fresh))


async def confirm(step: StepContext) -> int:
    """Wait for the step's expectations, and say how many there were. Raises Refusal for one that is not met."""
    expect = step.filled.expect
    if expect is None:
        return 0
    workspace = step.workspace
    stays = bool(expect.writes) and not expect.url

    async def attempt() -> None:
        await workspace.arrive()
        if unmet := _unmet_write(step, expect):
            raise unmet
        if expect.url and not path_matches(expect.url, workspace.url):
            raise NotYet("verification_failed", f"it led to {quoted(workspace.url, 200)}, not {quoted(expect.url)}")
        if not (expect.message or stays):
            return
        popup = workspace.page.opener is not None
        try:
            survey = await workspace.survey(_MESSAGES)
        except PortClosed:
            if not popup:
                raise
            raise NotYet("verification_failed", "its pop-up closed before it could be read") from None
        if stays and _came_back(step, survey, expect.message):
            raise Refusal("verification_failed", "the form came back with errors")
        if expect.message and not _has_message(step, survey, expect.message):
            raise NotYet("verification_failed", f"the message {quoted(expect.message)} did not appear")

    try:
        await retry(step, attempt, step.deadline.renewed())
    except Refusal as refusal:
        raise Refusal(refusal.reason, f"{refusal}{alerts((await workspace.survey(_MESSAGES)).page_map)}") from None
    return len(expect.writes) + bool(expect.url) + bool(expect.message)


async def problems_at_end(step: StepContext) -> list[str]:
    """For the last step that acted, where nothing was recorded: signs that its write achieved nothing."""
    writes = [write for write in step.aftermath.writes if is_own_write(write, step.url) and not write.blocked]
    if step.filled.expect or not writes:
        return []
    last = writes[-1]
    if (last.status or 0) >= 400:
        return [f"step {step.path} sent {last.method} {quoted(last.url, 200)}, which was answered {last.status}"]
    if last.error and last.status is None and last.error != "net::ERR_ABORTED":
        return [f"step {step.path} sent {last.method} {quoted(last.url, 200)}, which failed ({last.error})"]
    if last.type == "Document" and last.status == 200 and urlsplit(step.workspace.url).path == urlsplit(step.url).path:
        survey = await step.workspace.survey(_MESSAGES)
        if _came_back(step, survey):
            return [f"the form of step {step.path} came back with errors{alerts(survey.page_map)}"]
    return []
