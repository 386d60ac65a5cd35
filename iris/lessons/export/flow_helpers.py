"""What an exported script calls for conditions, loops, calls and handlers. Copied in parts, as `script_helpers` is."""

from __future__ import annotations

import time
from collections import ChainMap
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import pyotp
from playwright.sync_api import Error, Locator, Page

from iris.lessons.export.script_helpers import TIMEOUT_MS, meets, secret
from iris.lessons.values import as_list, as_text, look_up


class Values:
    """A placeholder's text by its name, such as "card.url" or "today+7". What is set goes into `own`."""

    def __init__(self, own: dict[str, Any], *outer: Any) -> None:
        self.own, self.known = own, ChainMap(own, *outer)

    def raw(self, name: str) -> Any:
        try:
            return look_up(name, self.known)
        except KeyError:
            raise KeyError(f"`{name}` has no value here: no step that ran has set it") from None

    def __getitem__(self, name: str) -> str:
        value = self.raw(name)
        return as_text(value() if callable(value) else value)

    def __setitem__(self, name: str, value: Any) -> None:
        self.own[name] = value


@cache
def codes_from(variable: str) -> Any:
    """What gives a one-time code that this run has not used, and that is still good when its form is sent."""
    if (seed := secret(variable)).isdecimal():
        return seed
    codes: Any = pyotp.parse_uri(seed) if seed.startswith("otpauth:") else pyotp.TOTP("".join(seed.split()))
    used = set()

    def take() -> str:
        while True:
            period, spent = divmod(int(time.time()), codes.interval)
            if period not in used and codes.interval - spent > min(3, codes.interval // 2):
                used.add(period)
                return str(codes.generate_otp(period))
            time.sleep(0.2)

    return take


def each_of(values: Values, items: Any, name: str, outputs: list[str]) -> Iterator[Values]:
    """The values of each turn. Afterwards each output is a list, with one item a turn."""
    if (listed := as_list(items)) is None:
        raise LookupError("the `items` of a loop are not a list")
    turns = [Values({}, {name: item}, values.known) for item in listed]
    yield from turns
    values.own.update({output: [turn.own.get(output) for turn in turns] for output in outputs})


def as_long_as(values: Values, when: Callable[[Values], bool], max_times: int, outputs: list[str]) -> Iterator[Values]:
    """The condition and the next turn see what the last turn read."""
    turns: list[Values] = []
    latest: dict[str, Any] = {}
    while when(turn := Values({}, latest, values.known)):
        if len(turns) == max_times:
            raise LookupError(f"a loop's condition still holds after {max_times} turns")
        turns.append(turn)
        yield turn
        latest |= turn.own
    values.own.update({output: [turn.own.get(output) for turn in turns] for output in outputs})


def is_so(found: list[Locator], condition: str, wanted: str) -> bool:
    if len(found) > 1:
        raise LookupError(f"{len(found)} elements fit the condition")
    return bool(found) and (condition == "visible" or meets(found[0], condition, wanted))


class Watch:
    """Follows the browser's requests, to know when a page has settled, and runs the handlers that are due."""

    def __init__(self, page: Page) -> None:
        self.lessons: list[tuple[str, list[tuple[Any, ...]]]] = []
        """Those that are running, each with its handlers: condition, steps, most runs, and the lessons it calls."""
        self._asked: dict[Any, float] = {}
        self._running: list[Any] = []
        self._redirected: Any = None
        self._entered_in: object = None
        page.context.on("request", self._on_request)
        page.context.on("requestfinished", self._on_end)
        page.context.on("requestfailed", self._on_end)

    def _on_request(self, request: Any) -> None:
        if request.resource_type in ("document", "fetch", "xhr"):
            self._asked[request] = time.monotonic()
        if request.method != "GET":
            self._entered_in = None
        if request.is_navigation_request():
            self._redirected = (self._redirected or request.redirected_from) if request.redirected_from else None

    def _on_end(self, request: Any) -> None:
        self._asked.pop(request, None)

    def entering(self, page: Page) -> None:
        self._entered_in = page.evaluate("performance.timeOrigin")

    def settle(self, page: Page) -> None:
        """Until requests are answered, nothing is busy, and the page has kept still for 0.4 s or never does."""
        read = "[document.body?.innerText, !!document.querySelector('[aria-busy=true]')]"
        began = changed = answered = time.monotonic()
        before = None
        while (now := time.monotonic()) < began + TIMEOUT_MS / 1000 and now < min(changed + 0.4, answered + 1.6):
            page.wait_for_timeout(50)
            try:
                text, busy = page.evaluate(read)
            except Error:
                text, busy = None, True  # the page is on its way elsewhere
            if busy or any(at > now - TIMEOUT_MS / 1000 for at in self._asked.values()):
                changed = answered = time.monotonic()
            elif text != before:
                changed, before = time.monotonic(), text

    def judge(self, page: Page, holds: Callable[[], object]) -> bool:
        """What is not seen may only be late."""
        self.settle(page)
        if self.attend(page):
            self.settle(page)
        return bool(holds())

    def attend(self, page: Page, ready: Callable[[], object] | None = None) -> bool:
        """Run the handlers that are due, also while waiting to be `ready`. True if any ran."""
        ran: list[Any] = []
        deadline = time.monotonic() + TIMEOUT_MS / 1000
        while any(handlers for _, handlers in self.lessons):
            page.wait_for_load_state("domcontentloaded")
            is_ready = ready is None or ready()
            if due := next(self._due(), None):
                if ran.count(due) == due[2]:
                    raise LookupError(f"a handler has run {due[2]} times, and its condition still holds")
                ran.append(due)
                self._run(page, due)
                deadline = time.monotonic() + TIMEOUT_MS / 1000
            elif is_ready or time.monotonic() > deadline:
                break
            else:
                page.wait_for_timeout(50)
        return bool(ran)

    def _due(self) -> Iterator[tuple[Any, ...]]:
        names = {name for name, _ in self.lessons}
        for handler in (handler for _, handlers in reversed(self.lessons) for handler in handlers):
            try:
                due = handler not in self._running and names.isdisjoint(handler[3]) and handler[0]()
            except (KeyError, Error):
                continue  # it names a value that is not set yet, or the page is on its way elsewhere
            if due:
                yield handler

    def _run(self, page: Page, handler: tuple[Any, ...]) -> None:
        document, entered_in, redirected = page.evaluate("performance.timeOrigin"), self._entered_in, self._redirected
        self._running.append(handler)
        handler[1]()
        self._running.pop()
        self.settle(page)
        if page.evaluate("performance.timeOrigin") == document:
            return
        if entered_in == document or (redirected and redirected.method != "GET"):
            raise LookupError("a handler left the page, and what earlier steps entered may be lost")
        if redirected and redirected.url != page.url:
            page.goto(redirected.url)
