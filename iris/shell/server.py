"""Serve one session's commands. Each is a call of an MCP tool, by the session's one client."""

from __future__ import annotations

import asyncio
import base64
import contextlib
import json
import os
import socket
from collections.abc import Mapping
from functools import partial
from typing import Any, cast

from iris import __version__
from iris.batch.results import RunResult
from iris.errors import UsageError
from iris.lessons.parameters import secret_variables
from iris.mcp import arguments, catalog
from iris.mcp.approvals import Question
from iris.mcp.browsers import Browsers
from iris.mcp.clients import Clients, Handler
from iris.mcp.dispatch import failed, handler_of
from iris.mcp.exchange import Job
from iris.mcp.flags import Config
from iris.mcp.hints import hint
from iris.mcp.replies import Reply
from iris.mcp.tools.act import execute
from iris.mcp.tools.assess import with_go_ahead
from iris.page.redaction import masked_url
from iris.settings import Settings
from iris.shell.client import Message
from iris.shell.sessions import IDLE_S

_LONGEST_REQUEST = 16 * 2**20
_TOOLS = catalog.tools(no_browser=False)


class _Command:
    """The connection of one command."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._answers: asyncio.Queue[Message] = asyncio.Queue()

    async def receive(self) -> Message | None:
        with contextlib.suppress(ValueError, ConnectionError):
            return dict(json.loads(await self._reader.readline()))
        return None

    def send(self, message: Message) -> None:
        self._writer.write(json.dumps(message).encode() + b"\n")

    async def listen(self) -> None:
        """Until the command has gone."""
        while (answer := await self.receive()) is not None:
            self._answers.put_nowait(answer)

    async def ask(self, question: Question) -> bool:
        self.send({"question": question.text, "token": question.token})
        while (answer := await self._answers.get()).get("token") != question.token:
            pass  # A late answer to an earlier question approves nothing.
        return answer.get("yes") is True


class Server:
    def __init__(
        self, settings: Settings, config: Config, browsers: Browsers, options: Message, stop: asyncio.Event
    ) -> None:
        self._settings, self._options, self._stop = settings, options, stop
        self._clients = Clients(settings, config, browsers)
        self._client = self._clients.get("shell")
        self._toml = self._read_toml()
        self._connections: set[asyncio.Task[Any]] = set()

    async def serve(self, listener: socket.socket) -> None:
        server = await asyncio.start_unix_server(self._connected, sock=listener, limit=_LONGEST_REQUEST)
        limit_s = self._options.get("idle_timeout_s") or IDLE_S
        try:
            while not self._stop.is_set() and (left_s := limit_s - self._client.idle_s) > 0:
                with contextlib.suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(self._stop.wait(), left_s)
        finally:
            server.close()
            await self._clients.close()
            if self._connections:  # A command that was cut short is told so.
                await asyncio.wait(self._connections, timeout=1)

    async def _connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        command, task = _Command(reader, writer), asyncio.current_task()
        assert task
        self._connections.add(task)
        task.add_done_callback(self._connections.discard)
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            if (request := await command.receive()) is None:
                return
            command.send({})
            work, gone = asyncio.ensure_future(self._answer(request, command)), asyncio.ensure_future(command.listen())
            await asyncio.wait([work, gone], return_when=asyncio.FIRST_COMPLETED)
            gone.cancel()
            if not work.cancel():  # Ctrl-C stops a run before its next input.
                command.send(work.result())
                await writer.drain()

    async def _answer(self, request: Message, command: _Command) -> Message:
        client = self._client
        if request.get("command") == "close":
            self._stop.set()
            return {"ok": True}
        if request.get("command") == "status":
            url = masked_url(client.session.workspace.url, client.masker) if client.session else None
            gate_open = client.sentinel.verdict("execute").allowed
            return {"ok": True, "url": url, "gate_open": gate_open, "idle_s": round(client.idle_s)}
        try:
            with client.in_use():
                reply = await self._call(request, command)
        except Exception as error:
            reply = failed(str(request.get("tool")), error)
        return {
            "ok": reply.error is None,
            "code": _exit_code(reply),
            "reason": reply.error and reply.error.reason,
            "text": "\n".join(reply.texts(client.take_notices())),
            "facts": reply.as_json() if request.get("facts") else {},
            "png": reply.png and base64.b64encode(reply.png).decode(),
        }

    async def _call(self, request: Message, command: _Command) -> Reply:
        client, tool = self._client, _TOOLS[request["tool"]]
        self._check_fit(request, tool)
        given = tool.arguments.parse(request["verb"], request["arguments"])
        if not tool.takes_turn:
            return await client.attempt(handler_of(tool), given, None)
        job = client.calls.begin(tool, given, partial(self._work, request))
        client.approvals.can_ask = request["can_ask"]
        reply = await client.calls.follow(job, _no_progress, command.ask)
        assert isinstance(reply, Reply)
        return reply

    async def _work(self, request: Message, job: Job) -> Reply:
        """`iris run` is a go-ahead, and so is going on with it. Loose steps stay under the agent's own gate."""
        client, given, save_state = self._client, job.arguments, request.get("save_state")
        handler = partial(execute, setup=request["setup"]) if request.get("setup") else handler_of(job.tool)
        work, stopped = partial(client.attempt, cast(Handler, handler), given, job), client.stopped
        lesson = given.lesson if isinstance(given, arguments.Execute) else None
        self._take_secrets(request["environment"], only=lesson is not None)
        if isinstance(given, arguments.Execute) and given.resume and stopped and stopped.verification:
            lesson = stopped.lesson
        if lesson is None:
            return await work()
        with client.trusted():
            reply = await with_go_ahead(client, f"Replay {lesson}", work)
        if save_state and reply.error is None and client.session:
            try:
                await client.session.save_state(save_state)
            except UsageError as error:  # The run is done, and must not look as if it were not.
                client.notify(f"The login was not saved. {error.detail}")
        return reply

    def _check_fit(self, request: Message, tool: catalog.Tool) -> None:
        """A session keeps the code, the flags and the policy that it began with, and never hides that."""
        changed = [name for name, value in request["options"].items() if value != self._options.get(name)]
        if request["version"] != __version__:
            problem = f"This session runs Iris {__version__}, and the command is {request['version']}."
        elif changed:
            problem = f"This session is open already, and not with that --{changed[0].replace('_', '-')}."
        elif tool.name in ("iris_act", "iris_execute") and self._read_toml() != self._toml:
            problem = "iris.toml has changed since this session began."
        else:
            return
        raise UsageError(f"{problem} Nothing was done. {hint('restart')}", reason="bad_setting")

    def _read_toml(self) -> bytes | None:
        with contextlib.suppress(OSError):
            return (self._settings.project_dir / "iris.toml").read_bytes()
        return None

    def _take_secrets(self, environment: Mapping[str, str], *, only: bool) -> None:
        """An agent's shell may set a variable for one command only, so a secret that is bound to its site is kept.

        A run gets the others `only` from its own command: an earlier one's password may be for another site.
        """
        secrets = self._settings.secrets.items()
        variables = {name: set(secret_variables(name, self._settings)) for name, _ in secrets}
        named = set().union(*variables.values())
        bound = set().union(*(variables[name] for name, binding in secrets if binding.origins is not None))
        for name in {*os.environ, *environment}:
            if not (name.startswith("IRIS_SECRET_") or name in named):
                continue
            if name in environment:
                os.environ[name] = environment[name]
            elif only and name not in bound:
                del os.environ[name]


async def _no_progress(*_: object) -> None:
    pass


def _exit_code(reply: Reply) -> int:
    if reply.error:
        return 2 if isinstance(reply.error, UsageError) else 1
    run = reply.facts
    return 3 if isinstance(run, RunResult) and run.verification and not (run.confirmed or run.dry_run) else 0
