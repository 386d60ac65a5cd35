"""The steps on a timeline. Each opens to its receipt."""

from __future__ import annotations

import itertools
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from iris.batch.results import Effects, GateVerdict, StepResult, Write, skipped
from iris.lessons.steps import ACTIONS
from iris.lessons.tree import without_turns
from iris.markup import Content, Html, duration, el, facts, join, lines
from iris.text import clipped, counted, quoted

_STATUS = {
    "done": "Done",
    "failed": "Failed",
    "unknown": "Unknown",
    "not_run": "Not run",
    "skipped": "Skipped",
    "stopped": "Stopped",
}
_STRATEGY = {
    "ref_id": "its ref",
    "selector": "its selector",
    "role_name": "role and name",
    "role_proximity": "role and surroundings",
    "fuzzy_name": "a similar name",
}
_VERDICT = {
    "noetic": "it only observes",
    "ledger_unreadable": "the ledger could not be read",
    "go_ahead": "a person gave the go-ahead",
    "confident_preflight": "the PREFLIGHT was confident",
    "check_proceed": "the CHECK said proceed",
}
_MAX_SHOWN = 4_000
_TURN = re.compile(r"(?<!\w)\d+\[(\d+)]")
_SHORT_LOOP = 4


def action_of(step: StepResult) -> str:
    return "open" if step.path.rpartition(".")[2] == "0" else step.action_type.value.replace("_", " ")


def shown(value: Any) -> Html:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return el("code", clipped(text, _MAX_SHOWN) or '""')


def evidence(step: StepResult) -> Html:
    return join(el("span.chip", phrase) for phrase in step.evidence)


def how_matched(step: StepResult) -> str | None:
    return step.strategy and f"by {_STRATEGY[step.strategy]}, with confidence {step.confidence or 0:.2f}"


def _gate(verdict: GateVerdict | None) -> str:
    if verdict is None:
        return "Not asked"
    rule = f" by rule {verdict.rule}" if verdict.rule else ""
    why = f": {_VERDICT[verdict.reason]}" if verdict.reason in _VERDICT else ""
    return f"{'Allowed' if verdict.allowed else 'Denied'}{rule}{why}"


def _effects(effects: Effects) -> Iterator[Content]:
    for write in effects.writes:
        answer = f"not sent: {write.blocked}" if write.blocked else str(write.status or "no answer")
        kind = "warn" if write.blocked or not write.status else "bad" if write.status >= 400 else "good"
        yield shown(f"{write.method} {write.url}"), " ", el(f"span.chip.{kind}", answer)
        if write.body:
            yield "It would have sent ", shown(write.body)
    for dialog in effects.dialogs:
        yield f"{'Accepted' if dialog.accepted else 'Dismissed'} the {dialog.type} {quoted(dialog.message, 500)}"
    named = {
        "Went to ": [effects.navigation] if effects.navigation else [],
        "Opened a tab at ": effects.tabs,
        "Downloaded ": effects.downloads,
        "The policy blocked ": effects.blocked,
    }
    yield from ((words, shown(place)) for words, places in named.items() for place in places)


def _receipt(step: StepResult) -> Html:
    element = step.element
    return facts(
        [
            ("Problem", step.message),
            ("Element", element and (element.describe(), " ", el("code", element.ref_id))),
            ("Selector", element and element.selector and shown(element.selector)),
            ("Frame", element and element.frame and shown(element.frame)),
            ("Matched", how_matched(step)),
            ("Evidence", evidence(step)),
            ("Value", shown(step.value) if step.value is not None else None),
            ("Output", shown(step.output) if step.output is not None else None),
            ("Gate", _gate(step.verdict)),
            ("Followed by", lines(_effects(step.effects))),
            ("On page", step.url and shown(step.url)),
        ]
    )


def _place(path: str, label: str = "") -> Html | None:
    """A step inside another is indented, and begins with its path."""
    depth = min(len(re.findall(r"\.\d", path)), 6)
    return el("span.path", label or path, style=f"margin-left:{depth - 1}.2em") if depth else None


def _turns_of(path: str) -> list[tuple[str, int]]:
    """Each loop around a step, from the outermost, with the turn."""
    return [(path[: found.start(1) - 1], int(found[1])) for found in _TURN.finditer(path)]


def _folds(steps: Sequence[StepResult]) -> list[str | None]:
    """For each step, the loop whose summary stands for it, if one does.

    A long loop shows its last turn, and each turn in which a step first ran, was skipped, healed or failed.
    """
    turns = [_turns_of(step.path) for step in steps]
    last = {loop: turn for around in turns for loop, turn in around}
    firsts: dict[object, list[tuple[str, int]]] = {}
    for step, around in zip(steps, turns, strict=True):
        firsts.setdefault((without_turns(step.path), step.status, bool(step.heal)), around)
    kept = {*last.items(), *itertools.chain(*firsts.values())}
    return [
        next((loop for loop, turn in around if last[loop] > _SHORT_LOOP and (loop, turn) not in kept), None)
        for around in turns
    ]


def _summary(loop: str, steps: Sequence[StepResult]) -> Html:
    first, last = (dict(_turns_of(step.path))[loop] for step in (steps[0], steps[-1]))
    done = sum(step.status == "done" for step in steps)
    writes = sum(len(step.effects.writes) for step in steps)
    turns = counted(last - first + 1, "more turn")
    words = f"{turns}: {counted(done, 'step')} done{skipped(steps)}, {counted(writes, 'write')}"
    span = f"{loop}[{first}]" if first == last else f"{loop}[{first}-{last}]"
    return el("li.folded", el("div.row", el("span.number"), el("span.what", _place(f"{span}.1", span), words)))


def _fate(write: Write) -> str:
    if write.blocked or not write.status:
        return "write held back" if write.blocked else "write got no answer"
    return "write refused" if write.status >= 400 else "write sent"


def _row(step: StepResult, origin: float, total_ms: float) -> Html:
    denied = step.verdict is not None and not step.verdict.allowed
    kind = "healed" if step.heal and step.status == "done" else step.status
    word = "Denied" if denied else "Healed" if kind == "healed" else _STATUS[step.status]
    value = f" ← {quoted(step.value, 40)}" if step.value is not None and step.element else None
    if ACTIONS[step.action_type].has_steps and step.status in ("done", "stopped") and step.output is not None:
        came_to = ("no", "yes")[step.output] if isinstance(step.output, bool) else counted(step.output, "turn")
        value = f" → {came_to}"
    writes = step.effects.writes
    wrote = writes and _fate(writes[0])
    what = el(
        "span.what",
        _place(step.path),
        el("b", action_of(step)),
        " ",
        step.wanted,
        value and el("span.quiet", value),
        (" ", el("span.chip", wrote, f" +{len(writes) - 1}" if writes[1:] else None)) if wrote else None,
    )
    head = el("span.number", step.path if step.path.isdecimal() else None), what, el(f"span.badge.{kind}", word)
    if step.status == "not_run":
        return el("li.not_run", el("div.row", head), id=f"step-{step.path}")
    left = min(max((step.started_at - origin) * 1000 / total_ms, 0), 0.99) * 100
    width = min(step.duration_ms / total_ms * 100, 100 - left)
    bar = el("span.track", el(f"i.{kind}", style=f"left:{left:.2f}%;width:{width:.2f}%"))
    summary = el("summary.row", head, bar, el("span.time", duration(step.duration_ms)))
    return el(
        "li",
        el("details", summary, _receipt(step), open=None if step.status in ("done", "skipped") else ""),
        id=f"step-{step.path}",
    )


def timeline(steps: Sequence[StepResult]) -> Html:
    if not steps:
        return el("p.quiet", "No step was reached.")
    timed = [step for step in steps if step.started_at]
    origin = min((step.started_at for step in timed), default=0.0)
    total_ms = max([1.0, *((step.started_at - origin) * 1000 + step.duration_ms for step in timed)])
    rows: list[Html] = []
    for loop, pairs in itertools.groupby(zip(_folds(steps), steps, strict=True), key=lambda pair: pair[0]):
        run = [step for _, step in pairs]
        rows += [_summary(loop, run)] if loop else (_row(step, origin, total_ms) for step in run)
    return el("ol.steps", rows)
