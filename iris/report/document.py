"""Lay the report out: the outcome first, then the page, the heals and the steps."""

from __future__ import annotations

import difflib
import itertools
import re
import string
from collections.abc import Iterator
from pathlib import Path

from iris.batch.results import StepResult, doubt
from iris.lessons.tree import without_turns
from iris.mapper.elements import MappedElement
from iris.markup import Content, Html, duration, el, facts, join, lines, page
from iris.report import pictures, rivals
from iris.report.advice import cause, remedies, row_line, sentence
from iris.report.pictures import Mark
from iris.report.stored_run import StoredRun
from iris.report.timeline import action_of, evidence, how_matched, shown, timeline
from iris.text import clipped, counted, quoted
from iris.traces.records import epoch, iso

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
_HEADLINES = {
    "ambiguous": "is ambiguous",
    "not_found": "found no target",
    "covered": "is blocked by something in the way",
    "drift": "met a changed page",
    "gate_denied": "was denied by the gate",
}
_STATES = ("disabled", "readonly", "covered", "inert")
_MAX_SKETCHES = 6


def document(run: StoredRun, *, in_dashboard: bool = False) -> str:
    word = {"ok": "Passed", "failed": "Failed", "running": "Unfinished", "unconfirmed": "Not confirmed"}[run.outcome]
    policy = el("meta", http_equiv="Content-Security-Policy", content=_POLICY)
    style = el("style", Html(Path(__file__).with_name("style.css").read_text(encoding="utf-8")))
    main = el(
        "main",
        (el("p.note", note) for note in dict.fromkeys(run.notes)),
        row_line(run, in_dashboard=in_dashboard),
        _outcome(run),
        _section("Heals", (_heal(run, step) for step in run.healed)),
        _section("Steps", timeline(run.steps)),
        _section("Outputs", run.outputs and facts(((k, shown(v)) for k, v in run.outputs.items()), "facts.card")),
        _section("Other pages" if run.scene or run.failed else "Pages", _sketches(run)),
    )
    about = [
        ("Trace", el("code", run.trace.trace_id)),
        ("Transaction", run.transaction_id and shown(run.transaction_id)),
    ]
    footer = el("footer", facts(about, "about"))
    return page(f"{word}: {clipped(run.trace.agent_name, 200)}", (policy, style), _header(run, word), main, footer)


def _section(title: str, content: Content) -> Html | None:
    body = join(content)
    return el("section", el("h2", title), body) if body else None


def _header(run: StoredRun, word: str) -> Html:
    steps = [step for step in run.steps if step.step and step.status != "skipped"]
    done = sum(step.status == "done" for step in steps)
    writes = [write for step in run.steps for write in step.effects.writes]
    held = sum(bool(write.blocked) for write in writes)
    latency_ms = run.trace.latency_ms
    figures = [
        (
            "Steps done",
            str(done) if run.status == "running" or run.said("reason") == "killed" else f"{done} of {len(steps)}",
        ),
        ("Skipped", sum(step.status == "skipped" for step in run.steps) or None),
        ("Healed", str(len(run.healed))),
        ("Writes sent", f"{len(writes) - held}" + (f", {held} held" if held else "")),
        ("Took", None if latency_ms is None else duration(latency_ms)),
        ("Started", iso(epoch(run.trace.timestamp))[:19].replace("T", " ") + " UTC"),
    ]
    badges = el(f"span.badge.{run.outcome}", word), el("span.badge", "Dry run") if run.said("dry_run") else None
    title = el("div.title", el("h1", clipped(run.trace.agent_name, 200)), badges)
    return el("header", el("div", el("p.brand", el("i"), "Iris run report"), title), facts(figures, "figures"))


def _done_mark(step: StepResult, element: MappedElement) -> Mark:
    return Mark(without_turns(step.path), "healed" if step.heal else "done", element)


def _done(run: StoredRun) -> list[tuple[StepResult, MappedElement]]:
    """The steps to mark, each with its element. Of one in a loop, only its last turn."""
    last = {without_turns(step.path): step for step in run.steps if step.status == "done" and step.element}
    return [(step, step.element) for step in run.steps if step.element and last.get(without_turns(step.path)) is step]


def _suspects(failed: StepResult) -> list[tuple[Mark, str]]:
    """The failed step's target and its rivals, each with why it was not acted on."""
    target = [(Mark(failed.path, "target", failed.element), "")] if failed.element else []
    rivals = [c for c in failed.candidates if not failed.element or c.element.ref_id != failed.element.ref_id]
    letters = string.ascii_uppercase
    return target + [(Mark(letter, "rival", c.element), c.why) for letter, c in zip(letters, rivals, strict=False)]


def _is_away(mark: Mark) -> bool:
    """Of what the picture lacks. A rival was mapped as the run stopped, but a target may have changed since."""
    return mark.kind == "rival" or mark.element.offscreen


def _page(run: StoredRun) -> Html | None:
    scene, failed = run.scene, run.failed
    suspects = [mark for mark, _ in _suspects(failed)] if failed else []
    done = _done(run)
    if scene:
        marks = [_done_mark(step, seen) for step, element in done if (seen := pictures.in_scene(scene, element))]
        for mark in suspects:
            if seen := pictures.in_scene(scene, mark.element):
                marks.append(mark._replace(element=seen))
            elif _is_away(mark):
                marks.append(mark._replace(element=mark.element.model_copy(update={"offscreen": True})))
        return pictures.photograph(scene, marks)
    if failed is None:
        return None
    marks = [_done_mark(step, element) for step, element in done if step.url == failed.url] + suspects
    return pictures.sketch(failed.url, marks) if marks else None


def _sketches(run: StoredRun) -> Html | None:
    """The pages that the main picture does not show."""

    def pictured(step: StepResult, element: MappedElement) -> bool:
        if run.scene:
            return pictures.in_scene(run.scene, element) is not None
        return run.failed is not None and step.url == run.failed.url

    left = [pair for pair in _done(run) if not pictured(*pair)]
    visits = [
        pictures.sketch(url, [_done_mark(*pair) for pair in pairs])
        for url, pairs in itertools.groupby(left, key=lambda pair: pair[0].url)
    ]
    omitted = len(visits) - _MAX_SKETCHES
    note = el("p.quiet", f"Not drawn: {counted(omitted, 'earlier page')}.") if omitted > 0 else None
    return join(note, el("div.sketches", visits[-_MAX_SKETCHES:])) if visits else None


def _suspect(run: StoredRun, mark: Mark, why: str, difference: str) -> Html:
    element = mark.element
    seen = pictures.in_scene(run.scene, element)
    states = [state for state in _STATES if getattr(seen or element, state)]
    if run.scene and not seen:
        states += ["off screen"] * _is_away(mark)
    chips = (el("span.chip", state) for state in states)
    named = element.model_copy(update={"context": ""}).describe()
    context = element.context and el("p", f"in {quoted(element.context, 120)}")
    notes = context, difference and el("p", difference), why and el("p", sentence(why))
    words = el("div", named, " ", chips, notes, title=element.ref_id)
    return el("li", pictures.pin(mark), words)


def _messages(run: StoredRun) -> Html | None:
    """The page's own account of what went wrong is often the best one."""
    elements = run.scene.elements if run.scene else ()
    said = [e.name or e.text for e in elements if e.role in ("alert", "alertdialog", "status") and (e.name or e.text)]
    quotes = [el("blockquote", clipped(text, 300)) for text in list(dict.fromkeys(said))[:4]]
    return join(el("h3", "The page says"), quotes) if quotes else None


def _failure(run: StoredRun, failed: StepResult) -> Iterator[Content]:
    subject = f"Step {failed.path}" if failed.step else "Opening the start page"
    ending = "may have landed" if failed.status == "unknown" else _HEADLINES.get(failed.reason or "", "failed")
    yield el("h2", el("a", subject, href=f"#step-{failed.path}"), f" {ending}")
    if run.status == "running":
        yield el(
            "p.lead", "The run was killed during this step, or is still at it. Check the site before repeating it."
        )
    elif run.said("reason") == "killed":
        yield el("p.lead", "The run was killed during this step. Check the site before repeating it.")
    else:
        yield from cause(failed)
    if run.said("proof_says") == "did_not_hold":
        yield el("p.lead", "The lesson's proof did not find it on the site.")
    yield el("h3", "Wanted"), el("p.wanted", el("b", action_of(failed)), " ", failed.wanted)
    if suspects := _suspects(failed):
        yield el("h3", "Found" if failed.element or failed.reason == "ambiguous" else "Nearest candidates")
        tied, among = failed.reason == "ambiguous", [mark.element for mark, _ in suspects]
        told = ((mark, "" if tied else why, rivals.difference(mark.element, among)) for mark, why in suspects)
        yield el("ul.suspects", (_suspect(run, *each) for each in told))
        if (more := rivals.unlisted(failed, len(suspects))) > 0:
            yield el("p.more", f"And {more:,} more.")
    yield _messages(run)
    if failed.status == "failed" and not run.job:  # A row has a line of its own for this.
        yield el("p.advice", f"{subject} {'reached the page' if failed.acted else 'did nothing'}.")


def _verdict(run: StoredRun) -> Iterator[Content]:
    """The outcome of a run in which no single step is to blame."""
    if run.status == "running":
        yield el("h2", "The run has not finished")
        yield el("p.lead", "It is still going, or it was killed. The steps below are all that it did.")
    elif run.status == "failed":
        unverified = run.said("reason") == "verification_failed"
        yield el("h2", "The result is not what the lesson expects" if unverified else "The run failed")
        yield el("p.lead", sentence(run.said("message") or "no cause was recorded"))
        yield lines(map(sentence, run.verification.problems[1:])) if run.verification else None
        yield _messages(run)
    else:
        stopped = any(step.status == "not_run" for step in run.steps)
        headline = "The dry run stopped at its first write" if stopped else "Every step ran"
        if not stopped and any(step.status == "skipped" or not step.path.isdecimal() for step in run.steps):
            headline = "The lesson ran to its end"
        headline += ", but it is not confirmed" if run.doubted else ""
        yield el("h2", headline + (f", with {counted(len(run.healed), 'heal')}" if run.healed else ""))
        checked = run.verification.checked if run.verification else 0
        expected = f"{counted(checked, 'expectation')} of the lesson held. " if checked else None
        yield el("p.lead", expected, run.said("url") and ("It ended at ", shown(run.said("url"))))
        instead = said if isinstance(said := run.trace.metadata.get("instead"), dict) else {}
        yield el("p.advice", doubt(run.doubted, {k: str(v) for k, v in instead.items()})) if run.doubted else None
        yield el("p.lead", "Its proof found it on the site.") if run.said("proof_says") == "held" else None
        if run.healed:
            advice = "The page has changed since the lesson was written. To save the heals, run it with "
            flags = el("code", "--heal update"), ", or in pytest ", el("code", "--iris-heal=update"), "."
            yield el("p.advice", advice, flags)


def _outcome(run: StoredRun) -> Html:
    words = _failure(run, run.failed) if run.failed else _verdict(run)
    picture = _page(run)
    words = itertools.chain(words, remedies(run))
    return el(f"section.outcome.{run.outcome}.{'pictured' if picture else ''}", el("div.words", words), picture)


def _marked(tag: str, text: str) -> Html:
    before, words, after = text.partition(text.strip()) if text.strip() else (text, "", "")
    return join(before, words and el(tag, words), after)


def _changes(before: str, after: str) -> tuple[Html, Html]:
    """Both texts, with the words that differ marked."""
    old, new = (re.findall(r"\w+|\W", text[:600]) for text in (before, after))
    was, now = [], []
    for change, a, b, c, d in difflib.SequenceMatcher(str.isspace, old, new, autojunk=False).get_opcodes():
        gone, come = "".join(old[a:b]), "".join(new[c:d])
        was.append(gone if change == "equal" else _marked("del", gone))
        now.append(come if change == "equal" else _marked("ins", come))
    return join(was), join(now)


def _heal(run: StoredRun, step: StepResult) -> Html:
    assert step.heal
    was, now = _changes(step.heal.before, step.heal.after)
    close_up = step.element and pictures.close_up(run.scene, _done_mark(step, step.element))
    return el(
        "article.heal.card",
        el(
            "h3",
            el("a", f"Step {step.path}", href=f"#step-{step.path}"),
            step.heal.lesson and f" (step {step.heal.place} of {quoted(step.heal.lesson)})",
            f" · {action_of(step)} ",
            el("span.quiet", how_matched(step)),
        ),
        el("div.pair", facts([("Before", was), ("After", now)], "change"), close_up),
        el("div", evidence(step)),
    )
