"""Run a user's JavaScript in the page's own world. It is noetic only if V8 proves that it has no side effect."""

from __future__ import annotations

import contextlib
import json
import math
import re
from collections.abc import Callable
from typing import Any

from iris.errors import IrisError, Refusal, UsageError
from iris.masking import Masker
from iris.page.redaction import masked_url
from iris.page.tab import DocumentGone, Tab
from iris.policy.enforcement import Enforcer
from iris.policy.interception import NOT_APPROVED
from iris.policy.rules import denied
from iris.port import Json, PortTimeout, ProtocolError
from iris.text import quoted
from iris.traces.refusals import keeping_refusals

_GROUP = "iris-script"
_UNSERIALISABLE = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf, "-0": -0.0}
# V8 lifts its guard before it runs the jobs that a promise has queued.
_QUEUES_WORK = re.compile(r"\basync\s*[\w(*\[/]|\bPromise\s*[.(\[]|\bfromAsync\b")
# A password field's value must not come back just because a script asked for it.
_PASSWORDS = """JSON.stringify((function within(root) {
  return [...root.querySelectorAll("*")].flatMap((node) =>
    node.shadowRoot ? within(node.shadowRoot) : node.type === "password" ? [String(node.value)] : []);
})(document))"""


class _Unproven(Exception):
    """V8 stopped the script before its first side effect."""


async def evaluate(enforcer: Enforcer, script: str, *, noetic_only: bool = False) -> Any:
    """The script is an expression, statements whose last value counts, or a function to call."""
    if not isinstance(script, str):
        raise UsageError(f"A script is text, not {type(script).__name__}.", reason="bad_argument")
    tab = await enforcer.workspace.arrive()
    await _learn_passwords(tab, enforcer.masker)
    try:
        try:
            reply = await _run(tab, script, guarded=True)
        except _Unproven:
            if noetic_only:
                raise IrisError(
                    "V8 cannot prove that this script only reads, so it was not run. Simplify it, or use an action.",
                    reason="praxic_script",
                ) from None
            with keeping_refusals(
                enforcer.traces, "evaluate", masked_url(tab.url, enforcer.masker), enforcer.masker.text
            ):
                reply = await _run_through_gate(enforcer, tab, script)
    finally:
        await tab.channel.post("Runtime.releaseObjectGroup", {"objectGroup": _GROUP})
    if problem := _exception(reply):
        raise IrisError(f"The script threw {quoted(enforcer.masker.text(problem), 300)}.", reason="script_error")
    result = reply["result"]
    if special := result.get("unserializableValue"):
        return _UNSERIALISABLE[special] if special in _UNSERIALISABLE else int(special.rstrip("n"))
    return _masked(result.get("value"), enforcer.masker.text if enforcer.rules.untrusted else enforcer.masker.known)


async def _learn_passwords(tab: Tab, masker: Masker) -> None:
    await tab.document()
    for document in list(tab.documents.values()):
        with contextlib.suppress(DocumentGone):
            for password in json.loads((await tab.evaluate(document, _PASSWORDS))["value"]):
                masker.add(password)


async def _run_through_gate(enforcer: Enforcer, tab: Tab, script: str) -> Json:
    workspace, rules = enforcer.workspace, enforcer.rules
    enforcer.gate("evaluate")
    try:
        if rules.policy.deny_elements or rules.policy.confirm_elements:
            raise denied("a script that may write could get around the policy's rules for elements")
        if not rules.allows_origin(tab.url):
            rules.check_url(tab.url)
        await enforcer.note_input(tab)
    except Refusal as refusal:
        raise IrisError(enforcer.masker.text(f"The script was not run: {refusal}."), reason=refusal.reason) from None
    await enforcer.watch_requests()
    aftermath = workspace.activity.begin_step()
    reply = await _run(tab, script, guarded=False)
    if enforcer.interceptor.active:
        # A request that the script did not wait for is still to be judged.
        with contextlib.suppress(DocumentGone):
            if not tab.loading.leaving:
                await tab.call(await tab.document(), "finish")
        await workspace.wait_until(lambda: all(write.answered for write in aftermath.writes), tab.timeout_ms)
    await workspace.arrive()
    for request in aftermath.blocked:
        if request.type != "Ping" and (request.writes or request.frame_id == tab.frame_id):
            url = quoted(masked_url(request.url, enforcer.masker), 200)
            raise IrisError(
                enforcer.masker.text(f"The script ran, but {request.method} {url} was not sent: {request.blocked}."),
                reason="not_approved" if request.blocked == NOT_APPROVED else "policy_denied",
            )
    return reply


async def _run(tab: Tab, script: str, *, guarded: bool) -> Json:
    """Evaluate once; then call what is a function, wait for what is a promise, and copy the value out."""

    async def send(method: str, **params: Any) -> Json:
        try:
            reply = await tab.send(method, params, extra_ms=500)
        except ProtocolError as error:
            if any(word in str(error) for word in ("navigated", "destroyed", "Cannot find context")):
                raise DocumentGone from None
            if "terminated" in str(error):
                raise _too_slow(tab) from None
            raise IrisError(f"The script gave no result: {error}.", reason="script_error") from None
        except PortTimeout:
            await tab.channel.post("Runtime.terminateExecution", {})
            raise _too_slow(tab) from None
        if guarded and "Possible side-effect in debug-evaluate" in _exception(reply):
            raise _Unproven
        return reply

    async def call(code: str, target: Json, **params: Any) -> Json:
        params.update(objectId=target["objectId"], functionDeclaration=code, throwOnSideEffect=guarded)
        return await send("Runtime.callFunctionOn", **params)

    def is_a(kind: str) -> bool:
        return "exceptionDetails" not in reply and kind in (reply["result"]["type"], reply["result"].get("subtype"))

    if guarded and _QUEUES_WORK.search(script):
        raise _Unproven
    options = {"objectGroup": _GROUP, "timeout": tab.patience_ms, "throwOnSideEffect": guarded}
    # An expression if it can be one. In a block, declarations stay local, and so are no side effect.
    expression = f"({script.strip().rstrip(';')}\n)"
    compiled = await send("Runtime.compileScript", expression=expression, sourceURL="", persistScript=False)
    source = f"{{{script}\n}}" if "exceptionDetails" in compiled else expression
    reply = await send("Runtime.evaluate", expression=source, **options)
    if is_a("function"):
        reply = await call("function () { return this(); }", reply["result"])
    if is_a("promise"):
        if guarded:  # What it goes on to do is out of the guard's sight.
            raise _Unproven
        while True:
            holds, held = tab.clock.holds, tab.clock.held
            try:
                promise = reply["result"]["objectId"]
                return await send("Runtime.awaitPromise", promiseObjectId=promise, returnByValue=True)
            except DocumentGone:
                if not held and tab.clock.holds == holds:  # A person's thinking is not the script's time.
                    raise
    if "exceptionDetails" in reply or "objectId" not in reply["result"]:
        return reply
    if not guarded and tab.loading.leaving:
        return {"result": {}}
    # Copying runs getters, and V8 guards only what a script runs, so the copy is made by one.
    copied = await call("function () { return JSON.stringify(this); }", reply["result"])
    if "exceptionDetails" in copied:
        return copied
    return {"result": {"value": json.loads(copied["result"].get("value", "null"))}}


def _too_slow(tab: Tab) -> IrisError:
    return IrisError(
        f"The script did not end within {tab.patience_ms / 1000:g} s. If it is only slow, raise `timeout_ms`.",
        reason="script_timeout",
    )


def _masked(value: Any, mask: Callable[[str], str]) -> Any:
    """Keys too, since here they are the page's text."""
    if isinstance(value, dict):
        return {mask(key): _masked(item, mask) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, mask) for item in value]
    return mask(value) if isinstance(value, str) else value


def _exception(reply: Json) -> str:
    details = reply.get("exceptionDetails")
    if not details:
        return ""
    thrown = details.get("exception", {})
    return str(thrown.get("description") or thrown.get("value") or details["text"]).partition("\n    at ")[0]
