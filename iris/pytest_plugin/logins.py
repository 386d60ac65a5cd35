"""Log in once by a lesson, and hand the state to later tests. It is kept in memory, and never written."""

from __future__ import annotations

from typing import Any, NamedTuple

from iris.errors import IrisError, ReplayError
from iris.lessons.parameters import resolve_values
from iris.pytest_plugin.watching import merged
from iris.runtime.session import LessonSource, Params
from iris.sync_api import Browser, run_on, session_of
from iris.text import quoted


class _Login(NamedTuple):
    state: Any
    url: str
    secrets: list[str]


class Logins:
    def __init__(self) -> None:
        self._known: dict[object, _Login | str] = {}

    def log_in(self, browser: Browser, source: LessonSource, /, params: Params = None, **more_params: Any) -> None:
        """Either way the page ends up where the lesson leaves it, so no test depends on being the first."""
        __tracebackhide__ = True
        session, lesson, params = session_of(browser), browser.lessons.resolve(source), merged(params, more_params)
        values = resolve_values(lesson, params, session.settings)
        key = lesson.name, lesson.start_url, session.settings.base_url, frozenset(values.items())
        known = self._known.get(key)
        if isinstance(known, str):
            # Trying a wrong password in every test could lock the account.
            message = f"The login {quoted(lesson.name)} failed in an earlier test, and was not tried again.\n{known}"
            raise IrisError(message, reason="login_failed")
        if known:
            for secret in known.secrets:
                session.masker.add(secret)
            browser.page.context.set_storage_state(known.state)
            run_on(browser, session.port.restore_session_storage(known.state))
            browser.navigate(known.url)
            return
        try:
            browser.replay(source, params)
        except ReplayError as error:
            self._known[key] = str(error) + (f"\nReport: {error.result.report}" if error.result.report else "")
            raise
        state = run_on(browser, session.port.storage_state())
        self._known[key] = _Login(state, browser.page.url, session.masker.secrets)
