"""Look at a page before the gate is open. Nothing can be changed: it has a context of its own, and sends no write."""

from __future__ import annotations

from iris.actions.input import Input
from iris.errors import GateDenied, IrisError, Refusal
from iris.mapper.page_map import PageMap
from iris.page.redaction import masked_url
from iris.runtime import addresses
from iris.runtime.session import Session
from iris.sentinel.gate import Sentinel
from iris.settings import Settings
from iris.text import quoted

_DATA_WAIT_MS = 2_000
_UNSURE = (4, 5)


def check_preflight(sentinel: Sentinel) -> None:
    """A PREFLIGHT is needed, however unsure."""
    verdict = sentinel.verdict("preview")
    if not (verdict.allowed or verdict.rule in _UNSURE):
        raise GateDenied(verdict.message, reason="gate_denied" if verdict.rule else verdict.reason, rule=verdict.rule)


def without_writes(settings: Settings) -> Settings:
    policy = settings.policy.model_copy(update={"read_only": True, "allow_writes": ()})
    return settings.model_copy(update={"policy": policy})


async def preview(session: Session, url: str) -> PageMap:
    """`session` has `without_writes` settings and a new context with no login. It is closed afterwards."""
    workspace, settings = session.workspace, session.settings
    try:
        url = addresses.resolve(url, base_url=addresses.checked_base(settings.base_url), home=None, current="")
        session.enforcer.rules.check_url(url)
        session.enforcer.interceptor.sockets.holds_all = True
        await session.open()
        after = workspace.activity.begin_step()
        error = (await Input(workspace, None).navigate(url, settings.load_timeout_ms)).get("errorText")
        if error:
            stopped = [request.blocked for request in after.blocked if request.type == "Document"]
            raise Refusal("policy_denied" if stopped else "navigation_failed", stopped[0] or "" if stopped else error)
        await workspace.wait_until(lambda: after.navigation, settings.load_timeout_ms)
        await workspace.arrive()
        await workspace.wait_until(lambda: not workspace.activity.loading_data(_DATA_WAIT_MS), _DATA_WAIT_MS)
        return await session.map()
    except Refusal as refusal:
        message = f"{quoted(masked_url(url, session.masker), 200)} cannot be shown: {refusal.detail}."
        raise IrisError(message, reason=refusal.reason, remedies=refusal.remedies) from None
    finally:
        await session.close()
