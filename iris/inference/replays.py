"""A replay as a capture: each step with what followed it, so that its verdicts can be worked out again."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from iris.capture.entries import Capture, OwnStep
from iris.capture.files import CaptureFile
from iris.lessons.browser_schema import BrowserLessonStep
from iris.lessons.parameters import fill, names_in, placeholders
from iris.lessons.steps import spec_of
from iris.lessons.wording import describe_step
from iris.outcomes.carried import Evidence
from iris.outcomes.judging import Verdict, judge
from iris.outcomes.wording import Data
from iris.page.traffic import Aftermath


def replay_capture(done: Iterable[tuple[BrowserLessonStep, Aftermath]]) -> Capture:
    capture, url = Capture(), ""
    for step, after in done:
        capture.add(OwnStep(url=url, step=step, effects=after))
        url = after.navigation or url
    return capture


def verdicts(file: CaptureFile) -> Iterator[tuple[str, Verdict]]:
    """For each step that has a contract for a write, its words and its verdict."""
    assert file.run
    values, typed = file.run["values"], set[str]()
    steps = [entry for entry in file.capture.entries if isinstance(entry, OwnStep)]
    data = Data(values, file.run["recorded"].values(), file.secrets)
    for at, done in enumerate(steps):
        typed.update(names_in(done.step.action_value) if spec_of(done.step).types else ())
        step = fill(done.step, values) if placeholders(done.step) <= values.keys() else done.step
        if step.expect and done.effects and step.needs_a_write:
            late = any(write.late for write in step.expect.writes)
            afters = [each.effects for each in steps[at : None if late else at + 1] if each.effects]
            seen = Evidence(afters, data, done.url, done.effects.navigation or done.url, file.run["recorded"], typed)
            yield describe_step(step), judge(step.expect, seen)
