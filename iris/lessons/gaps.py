"""What a recording saw and cannot replay. A lesson does not run while it has such a gap that nobody has accepted."""

from __future__ import annotations

from iris.errors import UsageError
from iris.lessons.browser_schema import BrowserLesson, Gap
from iris.remedies import Remedy
from iris.text import counted, printable, quoted

_MOST_SHOWN = 10


def open_gaps(lesson: BrowserLesson) -> list[Gap]:
    return [gap for gap in lesson.gaps if not gap.accepted]


def gap_error(lesson: BrowserLesson) -> UsageError | None:
    """Why the lesson does not run yet, if so."""
    if not (gaps := open_gaps(lesson)):
        return None
    listed = "".join(f"\n  {printable(str(gap))[:300]}" for gap in gaps[:_MOST_SHOWN])
    numbers = (at for at, gap in enumerate(lesson.gaps, 1) if gap.question and not gap.accepted)
    asked = [Remedy("answer_gap", f"{quoted(lesson.name)} answer {number}") for number in numbers]
    return UsageError(
        f"Lesson {quoted(lesson.name)} has {counted(len(gaps), 'gap')}, so it does not run yet:{listed}",
        reason="lesson_has_gaps",
        remedies=[*asked[:1], Remedy("accept_gaps", quoted(lesson.name))],
    )


def check_gaps(lesson: BrowserLesson) -> None:
    if error := gap_error(lesson):
        raise error
