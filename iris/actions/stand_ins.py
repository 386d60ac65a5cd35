"""Run a function of `js/src/act/page-files.js` in the page's own world, while one authorised step lasts."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from iris.actions.context import Bound
from iris.mapper.bundle import link
from iris.page.tab import DocumentGone
from iris.port import Json, PortClosed, ProtocolError

Call = Callable[..., Awaitable[Any]]
"""Calls a method of what the function gave. None if the document has gone."""


@contextlib.asynccontextmanager
async def stand_in(bound: Bound, name: str) -> AsyncIterator[Call]:
    tab, document = bound.tab, bound.frame.document
    made: Json = {}

    async def send(method: str, params: Json) -> Json:
        with contextlib.suppress(DocumentGone, ProtocolError, PortClosed):
            return (await tab.send(method, params, document.channel, extra_ms=1_000))["result"]  # type: ignore[no-any-return]
        return {}

    def calling(method: str, *arguments: Any) -> Json:
        return {
            "objectId": made["objectId"],
            "functionDeclaration": f"function (...given) {{ return this.{method}(...given); }}",
            "arguments": [{"value": each} for each in arguments],
            "awaitPromise": True,
        }

    async def call(method: str, *arguments: Any) -> Any:
        return (await send("Runtime.callFunctionOn", calling(method, *arguments))).get("value") if made else None

    if context := tab.page_contexts.get(document.frame_id):
        expression = f"{link('act/page-files')}.{name}()"
        result = await send("Runtime.evaluate", {"expression": expression, "uniqueContextId": context})
        made = result if "objectId" in result else {}
    try:
        yield call
    finally:
        if made:  # Not waited for, as a page that is leaving answers nothing.
            await document.channel.post("Runtime.callFunctionOn", calling("stop"))
            await document.channel.post("Runtime.releaseObject", {"objectId": made["objectId"]})
