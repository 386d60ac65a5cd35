"""Hold requests, for the policy and for dry runs.

This works on the browser's own session, since a page's session misses pop-ups and service workers, and Playwright's
routes miss redirects and beacons. Letting go would send whatever is held, so it lasts until the session closes.
"""

from __future__ import annotations

import contextlib
import json
import re
import time
import weakref
from collections.abc import Awaitable, Callable

from iris.errors import IrisError
from iris.lessons.conditions import path_matches
from iris.masking import Masker
from iris.page.redaction import masked_url
from iris.page.tab import Tab
from iris.page.traffic import WRONG_DATA, Request
from iris.page.workspace import Workspace
from iris.policy.rules import Rules
from iris.policy.sockets import SocketGuard
from iris.port import Channel, Json, ProtocolError
from iris.text import quoted
from iris.urls import globbed, origin_in, url_matches
from iris.wire.fields import readable_body

DRY_RUN = "this is a dry run"
READ_ONLY = "the policy is read-only"
NOT_APPROVED = "it needs a person's approval (`confirm_writes`), and did not get it"
_TIMEOUT_MS = 5_000
_BODY_LIMIT = 100_000
_REPLY_MS = 3_000
_EVERYTHING = {"patterns": [{"urlPattern": "*"}]}
_DATA = {"patterns": [{"resourceType": kind} for kind in ("Document", "XHR", "Fetch", "Ping")]}
_NOTHING = {"patterns": [{"urlPattern": "iris:never"}]}

# Sessions that share a browser each see all of its requests.
_interceptors: weakref.WeakSet[Interceptor] = weakref.WeakSet()


def policy_objection(rules: Rules, request: Request) -> str | None:
    """Why the policy holds a request back, if it does."""
    policy = rules.policy
    if (request.writes or request.type == "Document") and not rules.allows_origin(request.url):
        return f"the policy's `allow_origins` does not allow {quoted(masked_url(request.url, Masker()), 200)}"
    if request.writes and policy.read_only and not url_matches(request.url, policy.allow_writes, generously=False):
        return READ_ONLY
    return NOT_APPROVED if request.writes and url_matches(request.url, policy.confirm_writes, generously=True) else None


class Interceptor:
    def __init__(self, workspace: Workspace, rules: Rules, approve: Callable[[Request], Awaitable[bool]]) -> None:
        self._workspace, self._rules, self._approve = workspace, rules, approve
        self.dry_run: tuple[str, ...] | None = None
        """The writes that may pass, while a dry run blocks the rest."""
        self.writing_reads: tuple[str, ...] = ()
        """The paths at which a contract knows a GET to be a write, which a dry run therefore holds too."""
        self.lets_pass: Callable[[Request], bool] | None = None
        """While a proof runs, it alone says which requests the dry run lets leave."""
        self.before_send: Callable[[Request], None] | None = None
        """Told of each request that is about to be let go. It may raise an IrisError, which keeps the request back."""
        self.revalidates = False
        """The cache is an earlier run's, so pages and data are asked for again, as on a reload."""
        self._is_stale: Callable[[Request], object] | None = None
        self._only_vetting = False
        self._channel: Channel | None = None
        self._context_id = ""
        self._held: set[str] = set()
        self._leaving = False
        self._replies: dict[str, Json] = {}
        self.sockets = SocketGuard(workspace, self._judge_message)
        _interceptors.add(self)

    async def vet(self, is_stale: Callable[[Request], object], *, sockets: bool) -> None:
        """Hold back the requests for which `is_stale` is true, until `end_vetting`."""
        self._is_stale = is_stale
        if sockets:
            await self.sockets.start()
        if self._channel is None:
            await self.start(_DATA)
            self._only_vetting = True

    async def end_vetting(self) -> None:
        """Where no policy needs them held, requests go their own way again."""
        self._is_stale = None
        if not self.judges_messages:
            await self.sockets.stop(release=True)
        if self._only_vetting and (channel := self._channel):
            self._channel, self._only_vetting = None, False
            with contextlib.suppress(IrisError):
                await channel.detach()

    async def start(self, patterns: Json = _EVERYTHING) -> None:
        if self._channel is not None:
            return
        tab = await self._workspace.tab()
        self._context_id = tab.context_id
        channel = await self._workspace.port.browser_channel()
        channel.serve("Fetch.requestPaused", self._on_paused)
        channel.on("Target.receivedMessageFromTarget", self._on_reply)
        self._channel = channel
        try:
            await channel.send("Fetch.enable", patterns, timeout_ms=_TIMEOUT_MS)
            for page in self._workspace.pages:
                await self._reach_open_documents(await self._workspace.tab(page))
            await self._reach_running_workers(channel)
        except BaseException:
            await channel.detach()
            self._channel = None
            raise

    async def _reach_open_documents(self, tab: Tab) -> None:
        """A loaded document keeps its way to the network. Enabling Fetch on its own session renews that."""
        await tab.join_frames()
        for channel in tab.channels:
            if not channel.closed:
                await tab.send("Fetch.enable", _NOTHING, channel)

    async def _reach_running_workers(self, channel: Channel) -> None:
        """The same for service workers. These sessions end with the browser's."""
        for target in (await channel.send("Target.getTargets", timeout_ms=_TIMEOUT_MS))["targetInfos"]:
            if target.get("browserContextId", "") == self._context_id and target["type"] == "service_worker":
                with contextlib.suppress(ProtocolError):  # It has stopped since.
                    await self._ask_target(channel, target, "Fetch.enable", _NOTHING)

    def _objection(self, request: Request) -> str | None:
        objection = policy_objection(self._rules, request)
        if objection not in (None, READ_ONLY, NOT_APPROVED):
            return objection
        if self.lets_pass and not self.lets_pass(request):
            return DRY_RUN
        if not request.writes:
            known = self.dry_run is not None and any(path_matches(path, request.url) for path in self.writing_reads)
            return DRY_RUN if known and not url_matches(request.url, self.dry_run or (), generously=False) else None
        may_leave = self.dry_run is None or self.lets_pass or url_matches(request.url, self.dry_run, generously=False)
        return objection if may_leave or objection == READ_ONLY else DRY_RUN

    @property
    def judges_messages(self) -> bool:
        policy = self._rules.policy
        return self.dry_run is not None or policy.read_only or bool(policy.confirm_writes)

    def objection_to_socket(self, url: str, text: str = "") -> str | None:
        """Patterns know a socket by its address with `http` for `ws`. To hold a message, its text counts as well."""
        objection = self._objection(Request("POST", re.sub(r"^ws", "http", url), "WebSocket"))
        named = any(globbed(text, pattern) for pattern in self._rules.policy.confirm_writes)
        return objection or (NOT_APPROVED if named else None)

    async def _judge_message(self, request: Request) -> str | None:
        objection = self.objection_to_socket(request.url, request.payload) if self.judges_messages else None
        objection = objection or (WRONG_DATA if self._is_stale and self._is_stale(request) else None)
        return None if objection == NOT_APPROVED and not self._leaving and await self._approve(request) else objection

    def _knows(self, frame_id: str) -> bool:
        return any(frame_id in tab.frame_ids for tab in self._workspace.tabs)

    async def _is_ours(self, channel: Channel, frame_id: str) -> bool:
        """A request of unknown ownership counts as ours: the policy never fails open."""
        if not frame_id or self._knows(frame_id):
            return True
        with contextlib.suppress(IrisError):
            targets = (await channel.send("Target.getTargets", timeout_ms=_TIMEOUT_MS))["targetInfos"]
            foreign = [target for target in targets if target.get("browserContextId", "") != self._context_id]
            if any(target["targetId"] == frame_id for target in targets):
                return not any(target["targetId"] == frame_id for target in foreign)
            if any(other._knows(frame_id) for other in _interceptors if other._context_id != self._context_id):
                return False
            for target in foreign:
                if target["type"] in ("page", "iframe") and await self._has_frame(channel, target, frame_id):
                    return False
        return True

    async def _has_frame(self, channel: Channel, target: Json, frame_id: str) -> bool:
        """A frame that shares its parent's process is no target, and only the parent can tell of it."""
        with contextlib.suppress(IrisError):
            session, reply = await self._ask_target(channel, target, "Page.getFrameTree", {})
            await channel.send("Target.detachFromTarget", session, timeout_ms=_TIMEOUT_MS)
            return frame_id in _frame_ids(reply.get("frameTree", {}))
        return False

    async def _ask_target(self, channel: Channel, target: Json, method: str, params: Json) -> tuple[Json, Json]:
        """Command a target that Playwright gives no session for. Gives the session, and the reply if one came."""
        session = await channel.send("Target.attachToTarget", {"targetId": target["targetId"]}, timeout_ms=_TIMEOUT_MS)
        message = json.dumps({"id": 1, "method": method, "params": params})
        await channel.send("Target.sendMessageToTarget", {**session, "message": message}, timeout_ms=_TIMEOUT_MS)
        deadline = time.monotonic() + _REPLY_MS / 1000  # The workspace's clock stops while a person is asked.
        while session["sessionId"] not in self._replies and time.monotonic() < deadline:
            await self._workspace.port.pause(5)
        return session, self._replies.pop(session["sessionId"], {})

    def _on_reply(self, event: Json) -> None:
        if (message := json.loads(event["message"])).get("id") == 1:
            self._replies[event["sessionId"]] = message.get("result", {})

    async def _on_paused(self, event: Json) -> None:
        channel, key, sent = self._channel, event["requestId"], event["request"]
        if channel is None:
            return
        request = self._workspace.activity.request_of(sent, event["resourceType"], event.get("frameId", ""))
        aftermath = self._workspace.activity.aftermath
        request.on_load = bool(aftermath.documents) and request.type != "Document"
        objection = self._objection(request) or (WRONG_DATA if self._is_stale and self._is_stale(request) else None)
        self._held.add(key)
        try:
            if objection and not await self._is_ours(channel, request.frame_id):
                objection = None
            if objection:
                request.body = readable_body(request)[:_BODY_LIMIT] or None
            if objection == NOT_APPROVED and not self._leaving and await self._approve(request):
                objection = None
            if objection is None and self.before_send:
                objection = "it could not be vetted"  # This stands if the hook breaks.
                try:
                    self.before_send(request)
                    objection = None
                except IrisError as error:
                    objection = str(error)
        finally:
            if key in self._held:
                self._held.remove(key)
                if objection:
                    request.blocked = objection
                    aftermath.blocked.append(request)
                    # After a redirect the id may still stand for the hop before, which did go out.
                    watched = self._workspace.activity.open.get(event.get("networkId", ""))
                    if watched and "redirectedRequestId" not in event and watched.url == request.url:
                        watched.blocked = objection
                await self._answer(channel, key, allow=objection is None, **self._afresh(request, sent))

    def _afresh(self, request: Request, sent: Json) -> Json:
        # To another origin, the header would make a script's request need that origin's leave.
        own = request.type == "Document" or (request.fetches_data and origin_in(request.url, [self._workspace.url]))
        if not (self.revalidates and own) or request.writes:
            return {}
        headers = {"cache-control": "max-age=0", **{name.lower(): value for name, value in sent["headers"].items()}}
        return {"headers": [{"name": name, "value": value} for name, value in headers.items()]}

    async def _answer(self, channel: Channel, key: str, *, allow: bool, **changes: Json) -> None:
        # An aborted navigation leaves the page as it was, where any other failure shows an error page.
        method, more = ("continueRequest", changes) if allow else ("failRequest", {"errorReason": "Aborted"})
        with contextlib.suppress(IrisError):  # The page gave the request up.
            await channel.send(f"Fetch.{method}", {"requestId": key, **more}, timeout_ms=_TIMEOUT_MS)

    async def fail_held(self) -> None:
        """Before leaving. From here on nobody is asked, so nothing more is held."""
        self._leaving = True
        while self._held and self._channel:
            await self._answer(self._channel, self._held.pop(), allow=False)

    @property
    def active(self) -> bool:
        return self._channel is not None

    async def stop(self) -> None:
        await self.fail_held()
        await self.sockets.stop(release=False)
        _interceptors.discard(self)
        if self._channel:
            await self._channel.detach()


def _frame_ids(tree: Json) -> set[str]:
    inner = (_frame_ids(child) for child in tree.get("childFrames", ()))
    return {tree["frame"]["id"]}.union(*inner) if tree else set()
