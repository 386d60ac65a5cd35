"""The SDK's server with Iris's tools in it. Whatever goes wrong in a call becomes an error that a model can read."""

from __future__ import annotations

import asyncio
import importlib
import logging
from functools import partial
from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.types import CallToolResult, InputRequiredResult
from mcp.types import Tool as ListedTool

from iris import __version__
from iris.errors import IrisError, UsageError
from iris.mcp import catalog
from iris.mcp.browsers import Browsers
from iris.mcp.clients import CALLER, Caller, Clients, Handler
from iris.mcp.flags import Config
from iris.mcp.replies import Reply, failure
from iris.settings import Settings

_log = logging.getLogger(__name__)


class IrisServer(MCPServer[Any]):
    def __init__(self, settings: Settings, config: Config, browsers: Browsers) -> None:
        browser = config.tools != "eval"
        instructions = catalog.instructions(settings, config.no_browser) if browser else None
        super().__init__("iris", version=__version__, instructions=instructions, log_level="WARNING")
        self.clients = Clients(settings, config, browsers)
        self._over_http = config.http
        self._tools = catalog.tools(config.no_browser) if browser else {}
        if config.tools != "browser":
            from iris.evaluation.tools import register

            register(self, settings)

    async def list_tools(self) -> list[ListedTool]:
        if "iris_act" in self._tools:  # Load the runtime while the model reads the list.
            asyncio.get_running_loop().call_later(0.05, _handler, self._tools["iris_act"])
        return [*(tool.listed(self._over_http) for tool in self._tools.values()), *await super().list_tools()]

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        if name not in self._tools or context is None:
            return await super().call_tool(name, arguments, context)
        client, notices = None, []
        try:
            given = dict(arguments)
            caller = self._caller(context, given.pop("session", None))
            tool = self._tools[name]
            parsed = tool.arguments.parse(name, given)
            client = await self.clients.admit(caller.key)
            if caller.unnamed:
                notices.append(f'Pass session="{caller.key}" in each later call, to keep this browser and gate.')
            with client.in_use():
                work = partial(client.attempt, _handler(tool), parsed)
                reply = await (client.calls.call(tool, parsed, work, context) if tool.takes_turn else work(None))
        except IrisError as error:
            reply = failure(error)
        except Exception as error:
            _log.exception("%s failed", name)
            message = f"Iris met an unexpected {type(error).__name__}. Look at the page before repeating an action."
            reply = failure(IrisError(message, reason="internal_error"))
        if not isinstance(reply, Reply):
            return reply
        return reply.to_result([*notices, *(client.take_notices() if client else ())])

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


def _handler(tool: catalog.Tool) -> Handler:
    module, _, function = tool.home.rpartition(".")
    return getattr(importlib.import_module(f"iris.mcp.{module}"), function)  # type: ignore[no-any-return]
