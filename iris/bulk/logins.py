"""A worker's login, and the signs that it has lapsed."""

from __future__ import annotations

import contextlib
from urllib.parse import urlsplit

from iris.batch.results import RunResult
from iris.bulk.contexts import LoginState
from iris.bulk.records import Instructions
from iris.errors import IrisError
from iris.runtime.session import Session


class Login:
    def __init__(self, state: LoginState, result: RunResult | None = None) -> None:
        self.state = state or {}
        steps = (result.start, *result.steps) if result else ()
        asked_at = next((step.url for step in steps if step and step.element), None)
        self._path = asked_at and urlsplit(asked_at).path

    def has_lapsed(self, result: RunResult) -> bool:
        """Whether a row ended up on the page where the set-up lesson logged in."""
        return bool(self._path) and urlsplit(result.url).path == self._path

    def was_renewed(self, result: RunResult) -> bool:
        """Whether a row's handler had to log in there. The rows after it would each have to do the same."""
        return any(
            step.acted and "handler" in step.path and urlsplit(step.url).path == self._path for step in result.steps
        )

    async def turned_away(self, session: Session, instructions: Instructions) -> bool:
        """Whether a write was redirected straight to that page, and the page asks for what the set-up lesson gives."""
        hops = (
            r.next_hop for r in session.workspace.activity.aftermath.writes if r.next_hop and not r.next_hop.next_hop
        )
        if not (instructions.setup and any(urlsplit(hop.url).path == self._path for hop in hops)):
            return False
        with contextlib.suppress(IrisError):
            match = await session.match(instructions.setup, instructions.setup_params)
            return match.executable and any(each.element and not each.deferred for each in match.matches)
        return False
