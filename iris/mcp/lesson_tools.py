"""`--lesson-tools`: which lessons are tools just now, and one call of such a tool, with the login that it needs."""

from __future__ import annotations

import contextlib
import fnmatch
import logging
from dataclasses import replace
from functools import partial
from typing import Any

from iris.batch.results import RunResult
from iris.errors import IrisError, UsageError
from iris.lessons import parameters
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.gaps import check_gaps
from iris.lessons.storage import LessonStore
from iris.mcp import arguments
from iris.mcp.clients import Client
from iris.mcp.exchange import Job
from iris.mcp.flags import Config
from iris.mcp.lesson_schema import LessonTool, lesson_tool
from iris.mcp.replies import Reply
from iris.mcp.tools.act import replay
from iris.mcp.tools.assess import with_go_ahead
from iris.mcp.tools.match import with_named_secrets
from iris.runtime.options import replay_options
from iris.runtime.setup import was_shut_out
from iris.settings import Settings
from iris.text import quoted

_log = logging.getLogger(__name__)


class Setup:
    """The lesson that logs in. It is read once, so no client can edit it, and may therefore use unbound secrets."""

    def __init__(self, source: str, store: LessonStore, settings: Settings) -> None:
        self.lesson = store.resolve(source)
        self.options = replace(replay_options(), called=store.called_by(self.lesson, source), setup=False)
        check_gaps(self.lesson)
        try:
            values = parameters.resolve_values(self.lesson, {}, settings)
        except UsageError as error:
            ways = [remedy for remedy in error.remedies if remedy.kind == "set_secret"]
            message = f"{error.detail} A --setup lesson takes only its defaults and stored secrets."
            raise UsageError(message, reason=error.reason, remedies=ways) from None
        self.params = {name: values[name] for name in parameters.secret_names(self.lesson) & values.keys()}


class LessonTools:
    def __init__(self, settings: Settings, config: Config) -> None:
        self._settings, self._config = settings, config
        self._store = LessonStore(settings.path(settings.lessons_dir))
        self._setup = Setup(config.setup, self._store, settings) if config.setup else None
        self._stamp: object = None
        self._tools: dict[str, LessonTool] = {}

    def current(self) -> dict[str, LessonTool]:
        """By the tool's name. The lessons are read again only when a file has changed."""
        stamp = set()
        for file in self._store.folder.glob("*.json"):
            with contextlib.suppress(OSError):
                status = file.stat()
                stamp.add((file.name, status.st_ino, status.st_mtime_ns, status.st_size))
        if stamp != self._stamp:
            tools = filter(None, map(self._read, sorted(name.removesuffix(".json") for name, *_ in stamp)))
            self._stamp, self._tools = stamp, {tool.listing["name"]: tool for tool in tools}
        return self._tools

    def _read(self, name: str) -> LessonTool | None:
        is_setup = self._setup is not None and name == self._setup.lesson.name
        if is_setup or name.startswith(".") or not fnmatch.fnmatchcase(name, self._config.lesson_tools or ""):
            return None
        try:
            lesson = self._store.load(name)
            called = self._store.called_by(lesson)
            for each in (lesson, *called.values()):
                check_gaps(each)
            return lesson_tool(lesson, called, self._settings)
        except UsageError as error:
            _log.warning("%s is not served as a tool. %s", quoted(name), error)
            return None

    async def call(self, tool: LessonTool, client: Client, given: arguments.Match, job: Job) -> Reply:
        lesson, params = with_named_secrets(client, tool.lesson, given.params)
        parameters.resolve_values(lesson, params, self._settings)  # A bad value is told before anything logs in.
        work = partial(self._run, tool, client, job, lesson, params)
        if self._config.browser_tools:
            return await work()
        # Such a client cannot assess. Serving it the lesson was the operator's go-ahead.
        return await with_go_ahead(client, f"Replay {lesson.name}", work)

    async def _run(
        self, tool: LessonTool, client: Client, job: Job, lesson: BrowserLesson, params: dict[str, Any]
    ) -> Reply:
        session, options = await client.browser(), replace(replay_options(), called=tool.called)
        if self._setup is None or lesson.setup not in (None, self._setup.lesson.name):
            return await replay(client, job, lesson, params, options)  # The runtime runs any that the lesson names.
        options, may_have_login = replace(options, setup=False), self._config.state or not client.owns_cookies
        just_now = client.logged_in is not session and not may_have_login
        if just_now and (failure := await self._log_in(self._setup, client, job)):
            return failure
        reply = await replay(client, job, lesson, params, options)
        result = reply.facts
        if not (isinstance(result, RunResult) and result.reason == "signed_out"):
            return reply
        client.logged_in = None
        if just_now or not was_shut_out(result):  # What may have written is never repeated.
            return reply
        return await self._log_in(self._setup, client, job) or await replay(client, job, lesson, params, options)

    async def _log_in(self, setup: Setup, client: Client, job: Job) -> Reply | None:
        """The failure, if there is one."""
        reply = await replay(client, job, setup.lesson, setup.params, setup.options, quietly=True)
        if reply.error is None:
            client.logged_in = client.session
            return None
        if reply.error.reason in ("gate_denied", "policy_denied", "cancelled"):
            return reply
        error = IrisError(
            f"{quoted(setup.lesson.name)} did not log in, so the job was not begun.", reason="login_failed"
        )
        return replace(reply, text=f"{error.reason}: {error}\n{reply.text}", error=error)
