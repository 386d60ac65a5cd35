"""Write down the steps that Iris does itself. This reads only the maps that the steps took anyway."""

from __future__ import annotations

import contextlib
import weakref
from dataclasses import dataclass
from typing import Any

from iris.actions.context import StepContext
from iris.capture.entries import Capture, OwnStep, Snapshot
from iris.errors import IrisError
from iris.lessons import parameters
from iris.lessons.steps import Click, CloseTab, OpenTab, Save, SwitchTab
from iris.matching.roles import BOXES
from iris.page.workspace import Workspace
from iris.port import PagePort


@dataclass(frozen=True)
class _Before:
    """How things stood as a step was let at the page."""

    page: PagePort
    at_ms: float
    checked: bool | None = None


class OwnSteps:
    def __init__(self, workspace: Workspace, capture: Capture) -> None:
        self._workspace, self._capture = workspace, capture
        self._begun: weakref.WeakKeyDictionary[StepContext, _Before] = weakref.WeakKeyDictionary()

    async def before(self, step: StepContext) -> None:
        checked, bound = None, step.bound
        plain = step.command == Click() and step.filled.ticks is None
        if plain and bound and (bound.element.role in BOXES or bound.element.tag == "label"):
            with contextlib.suppress(IrisError):
                checked = (await bound.touched.call("ticked")).get("checked")
        self._capture.tab_of(self._workspace.page)
        self._begun[step] = _Before(self._workspace.page, self._workspace.clock.now_ms(), checked)

    def after(self, done: StepContext, output: Any) -> None:
        workspace, bound, written = self._workspace, done.bound, done.template.action_value
        before = self._begun.pop(done, None) or _Before(workspace.page, workspace.clock.now_ms())
        page = workspace.page if isinstance(done.command, OpenTab | CloseTab | SwitchTab) else before.page
        # A file's name is kept as it was written, not as it was resolved against this machine's folders.
        as_written = isinstance(done.command, Save) and "{{" not in (written or "")
        elements = bound.survey.page_map.elements if bound else []
        snapshot = Snapshot(elements, len(elements), bound.survey.frames[0].document.unique_id) if bound else None
        self._capture.add(
            OwnStep(
                tab=self._capture.tab_of(page),
                url=done.url,
                at_ms=before.at_ms,
                snapshot=snapshot,
                effects=done.aftermath if done.began else None,
                step=done.filled,
                value=written if as_written else done.value,
                parameter=parameters.whole_name(written),
                secret=done.secret,
                output=output if isinstance(output, str) else None,
                target=bound.element if bound else None,
                drop=done.drop.element if done.drop else None,
                was_checked=before.checked,
            )
        )
