"""When an element is missing because the site is down, busy or asking for a login, say that instead."""

from __future__ import annotations

import contextlib

from iris.actions.context import StepContext
from iris.errors import IrisError, NotYet, Refusal
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.parameters import types_a_secret
from iris.lessons.tree import every_step
from iris.outcomes.faults import Fault, outage
from iris.outcomes.tracking import SIGNED_OUT
from iris.text import quoted

_MISSING = ("not_found", "not_executable", "assertion_failed", "drift")
_MOST_LOGIN_FIELDS = 4


def _refusal(fault: Fault) -> Refusal:
    detail = f"{quoted(fault.request.url.partition('?')[0], 200)} {fault.detail}"
    return Refusal(fault.reason, detail, remedies=[SIGNED_OUT] * (fault.reason == "signed_out"))


def page_refused(step: StepContext) -> Refusal | None:
    """The page itself is the site's refusal, so waiting for an element on it is no use."""
    fault = outage(step.workspace.activity.aftermath)
    own = fault and fault.request.type == "Document" and fault.request.url == step.workspace.url
    return _refusal(fault) if fault and own and fault.reason != "signed_out" else None


async def explained(miss: NotYet, step: StepContext, lesson: BrowserLesson) -> IrisError:
    if miss.reason not in _MISSING or step.sent:
        return miss
    if (fault := outage(step.workspace.activity.aftermath)) and fault.reason != "signed_out":
        return _refusal(fault)
    # A lesson that logs in expects that page, and a single action has no other to expect.
    if (len(lesson.steps) > 1 or lesson.start_url) and not any(map(types_a_secret, every_step(lesson))):
        with contextlib.suppress(IrisError):
            tab = await step.workspace.arrive()
            page = await tab.call(await tab.document(), "arrival")
            if page["login"] and len(page["fields"]) <= _MOST_LOGIN_FIELDS:
                return Refusal("signed_out", "the site shows a login page", remedies=[SIGNED_OUT])
    return _refusal(fault) if fault and fault.request.type == "Document" else miss
