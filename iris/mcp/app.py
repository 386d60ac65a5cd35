"""The SDK's server with Iris's tools in it."""

from __future__ import annotations

import asyncio
import base64
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from mcp.server.lowlevel import NotificationOptions
from mcp.server.mcpserver import Context, MCPServer
from mcp.types import CallToolResult, ContentBlock, ImageContent, InputRequiredResult, TextContent
from mcp.types import Tool as ListedTool

from iris import __version__
from iris.errors import UsageError
from iris.mcp import arguments as takes
from iris.mcp import catalog, elicitation, hints
from iris.mcp.browsers import Browsers
from iris.mcp.clients import CALLER, Caller, Clients, Handler
from iris.mcp.dispatch import failed, handler_of
from iris.mcp.flags import Config
from iris.mcp.list_changes import ListChanges
from iris.mcp.replies import Reply
from iris.settings import Settings

if TYPE_CHECKING:
    from iris.mcp.lesson_schema import LessonTool
    from iris.mcp.lesson_tools import LessonTools


class IrisServer(MCPServer[Any]):
    def __init__(self, settings: Settings, config: Config, browsers: Browsers) -> None:
        hints.choose("tools" if config.browser_tools else "lesson_tools")
        self._lessons: LessonTools | None = None
        self._changes: ListChanges | None = None
        watching: dict[str, Any] = {}
        if config.lesson_tools:
            from iris.mcp import lesson_tools

            self._lessons = lesson_tools.LessonTools(settings, config)
            self._changes = ListChanges(lambda: [tool.listing for tool in self._lesson_tools().values()])
            watching = {"subscriptions": self._changes.bus, "middleware": [self._changes]}
        instructions = catalog.instructions(settings, config)
        super().__init__("iris", version=__version__, instructions=instructions, log_level="WARNING", **watching)
        if config.lesson_tools:  # The SDK has no argument that promises these notices on the earlier protocols.
            server, promise = self._lowlevel_server, NotificationOptions(tools_changed=True)
            server.create_initialization_options = partial(server.create_initialization_options, promise)  # type: ignore[method-assign]
        self.clients = Clients(settings, config, browsers)
        self._over_http = config.http
        self._tools = catalog.tools(config.no_browser) if config.browser_tools else {}
        if config.tools in ("eval", "all"):
            from iris.evaluation.tools import register

            register(self, settings)

    def _lesson_tools(self) -> dict[str, LessonTool]:
        return self._lessons.current() if self._lessons else {}

    async def list_tools(self) -> list[ListedTool]:
        if "iris_act" in self._tools:  # Load the runtime while the model reads the list.
            asyncio.get_running_loop().call_later(0.05, handler_of, self._tools["iris_act"])
        own = [*(tool.listing() for tool in self._tools.values()), *(t.listing for t in self._lesson_tools().values())]
        return [*map(self._listed, own), *await super().list_tools()]

    def _listed(self, listing: dict[str, Any]) -> ListedTool:
        schema = listing["input_schema"]
        if self._over_http:  # The reply that gives one says what it is for.
            schema = {**schema, "properties": {**schema["properties"], "session": {"type": "string"}}}
        return ListedTool(**{**listing, "input_schema": schema})

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        lesson = None if name in self._tools else self._lesson_tools().get(name)
        if (name not in self._tools and lesson is None) or context is None:
            return await super().call_tool(name, arguments, context)
        client, notices = None, []
        try:
            given = dict(arguments)
            caller = self._caller(context, given.pop("session", None))
            tool, parsed, handler = self._chosen(name, given, lesson)
            client = await self.clients.admit(caller.key)
            if caller.unnamed:
                notices.append(f'Pass session="{caller.key}" in each later call, to keep this browser and gate.')
            with client.in_use():
                work = partial(client.attempt, handler, parsed)
                reply = await (elicitation.call(client, tool, parsed, work, context) if tool.takes_turn else work(None))
        except Exception as error:
            reply = failed(name, error)
        if self._changes and name == "iris_record":
            await self._changes.check()
        if not isinstance(reply, Reply):
            return reply
        return _result(reply, [*notices, *(client.take_notices() if client else ())], structured=lesson is not None)

    def _chosen(
        self, name: str, given: dict[str, Any], lesson: LessonTool | None
    ) -> tuple[catalog.Tool, takes.Arguments, Handler]:
        if lesson and self._lessons:
            parsed = takes.Match(lesson=lesson.lesson.name, params=lesson.params_from(given))
            return catalog.for_lesson(name), parsed, partial(self._lessons.call, lesson)
        tool = self._tools[name]
        return tool, tool.arguments.parse(name, given), handler_of(tool)

    def _caller(self, context: Context[Any, Any], handle: object) -> Caller:
        if not self._over_http:
            return Caller("stdio")
        caller: Caller = context.request_context.request.scope[CALLER]  # type: ignore[union-attr]
        if not handle or caller.key.startswith("session "):
            return caller
        if not isinstance(handle, str) or not self.clients.has(handle) or " " in handle:
            raise UsageError(
                "That `session` is unknown or has expired. Leave it out to start anew.", reason="no_session"
            )
        return Caller(handle)


def _result(reply: Reply, notices: Sequence[str], *, structured: bool) -> CallToolResult:
    texts = reply.texts(notices)
    blocks: list[ContentBlock] = [TextContent(text=text) for text in texts]
    if reply.png:
        blocks.append(ImageContent(data=base64.b64encode(reply.png).decode(), mime_type="image/png"))
    if reply.error or not structured:
        return CallToolResult(content=blocks, is_error=reply.error is not None)
    # Some clients show a model only this, so it has the headline and the notices too.
    facts = reply.as_json(only={"confirmed", "outputs"})
    message = "\n".join([texts[0].partition("\n<untrusted-page>")[0], *texts[1:]])
    return CallToolResult(content=blocks, structured_content={**facts, "message": message}, is_error=False)
