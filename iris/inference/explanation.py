"""Say which rule made each decision, and on what evidence."""

from __future__ import annotations

from collections.abc import Iterator

from iris.inference.events import Event
from iris.inference.lesson import Inference
from iris.lessons.wording import describe_step
from iris.masking import Masker
from iris.text import printable, quoted


def _decisions(event: Event) -> Iterator[str]:
    return (f"       {rule}: {evidence}" for rule, evidence in event.decisions)


def explain(inference: Inference, masker: Masker) -> list[str]:
    """Each step with its decisions, and between the steps the gestures that made none."""
    made = {id(event.decisions) for event, _ in inference.steps}
    left_out = [event for event in inference.events if id(event.decisions) not in made and event.decisions]
    lines: list[str] = []
    for number, (event, step) in [*enumerate(inference.steps, 1), (0, (None, None))]:
        while left_out and (event is None or left_out[0].serial < event.serial):
            gone = left_out.pop(0)
            what = f"{gone.element.role} {quoted(gone.element.name, 40)}" if gone.element else ""
            lines += [f"  -  no step for {gone.action.value} {what}".rstrip(), *_decisions(gone)]
        if event and step:
            lines += [f"{number:>3}. {describe_step(step)}", *_decisions(event)]
    return [printable(masker.text(line)) for line in lines]
