"""Elements that no map lists, such as options and days, bound so that they can be authorised and pressed."""

from __future__ import annotations

from dataclasses import dataclass

from iris.actions.context import Bound, expect
from iris.mapper.elements import MappedElement
from iris.page.frames import Frame
from iris.page.survey import Survey


@dataclass(frozen=True)
class Part(Bound):
    home: Frame | None = None

    @property
    def frame(self) -> Frame:
        return self.home or self.survey.frames[0]

    @property
    def touched(self) -> Part:
        return self


async def part_of(survey: Survey, frame: Frame, part: int, *, item: bool = False) -> Part:
    record = expect(await survey.tab.call(frame.document, "widgetPart", {"id": part, "item": item}))
    element = MappedElement(**record, frame=frame.url if frame.parent else "")
    return Part(survey, element.model_copy(update={"bounds": frame.transform.box(element.bounds)}), home=frame)
