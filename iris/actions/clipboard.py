"""Press a page's "Copy" button, and take what it copies."""

from __future__ import annotations

import contextlib

from iris.actions.binding import on_target, retry
from iris.actions.context import Bound, StepContext
from iris.actions.pointer import click_on
from iris.errors import IrisError, NotYet, Refusal
from iris.lessons.steps import Command
from iris.mapper.bundle import link


async def copy(step: StepContext, _: Command) -> str:
    async def attempt(bound: Bound) -> str:
        tab, document = bound.tab, bound.frame.document

        async def copied() -> str:
            if text := (await tab.call(document, "copiedText"))["text"]:
                return str(text)
            raise NotYet("no_effect", "it was clicked, but copied no text")

        await tab.call(document, "beginCopy")
        try:
            world = tab.page_contexts.get(document.frame_id)
            watch = {"expression": f"{link('act/clipboard')}.watch()", "uniqueContextId": world}
            await tab.send("Runtime.evaluate", watch, document.channel)
            await click_on(step, bound)
            try:
                return await retry(step, copied)
            except NotYet as miss:
                raise Refusal(miss.reason, str(miss)) from None
        finally:
            with contextlib.suppress(IrisError):
                await tab.call(document, "endCopy")

    return await on_target(step, attempt)
