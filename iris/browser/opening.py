"""Get a page to drive: launch Chromium, connect to a running one, or borrow the user's page."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import warnings
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from playwright.sync_api import Error

from iris.browser import http_client
from iris.browser.chromium import find_chromium, sandbox_possible
from iris.browser.drivers import AsyncDriver, Driver
from iris.browser.http_client import HttpClient
from iris.browser.options import ContextOptions
from iris.browser.ports import PlaywrightPort, browser_channel
from iris.errors import IrisError, UsageError
from iris.port import Json

if TYPE_CHECKING:
    from playwright.async_api import Page as AsyncPage
    from playwright.sync_api import Page as SyncPage

    from iris.settings import Settings

    __all__ = ["AsyncPage", "SyncPage"]

StorageState = str | os.PathLike[str] | dict[str, Any]
VIEWPORT = (1280, 720)
# Chromium reads only the last --disable-features, so Playwright's own are named again.
_PLAYWRIGHT_DISABLES = (
    "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,HttpsUpgrades,"
    "HttpsFirstBalancedModeAutoEnable,LensOverlay,MediaRouter,PaintHolding,SuppressFullscreenFromUnfocusedView,"
    "ThirdPartyStoragePartitioning,AvoidCorsURLLoaderRestartOnRedirect,TcpPortRandomizationWin,OptimizationHints,"
    "NetworkTimeServiceQuerying,AimEnabled,PreconnectToSearch,msForceBrowserSignIn,"
    "msEdgeUpdateLaunchServicesPreferredVersion"
)
_IRIS_DISABLES = (
    # The address bar's pop-ups are web pages, and would cost each context two more processes.
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,"
    "SpareRendererForSitePerProcess,"  # One more, which most contexts never use.
    "RenderDocument,"  # A new compositor for each page of one site.
    "DeferRendererTasksAfterInput"  # Timers would wait for a frame after each click or key.
)
LAUNCH_ARGS = [f"--disable-features={_PLAYWRIGHT_DISABLES},{_IRIS_DISABLES}"]
_CONNECT_TIMEOUT_MS = 15_000


async def launch(
    driver: Driver,
    settings: Settings,
    *,
    storage_state: StorageState | None = None,
    profile: str | os.PathLike[str] | None = None,
) -> PlaywrightPort:
    if profile is not None and storage_state is not None:
        raise UsageError("A profile keeps its own logins. Give `profile` or `storage_state`.", reason="bad_setting")
    executable = find_chromium(settings.chromium)
    chosen, state = ContextOptions(settings), _state(storage_state)

    async def start(playwright: Any) -> PlaywrightPort:
        options = _context_options(chosen, playwright, settings)

        def persistent(**more: Any) -> Any:
            return playwright.chromium.launch_persistent_context(Path(profile or "").expanduser(), **options, **more)

        if profile is None:
            opened = await _start(driver, playwright.chromium.launch, executable, settings)
        else:
            opened = await _start(driver, persistent, executable, settings)
        try:
            if profile is None:
                port = await _in_new_context(driver, opened, options, state, [opened])
            else:
                page = opened.pages[0] if opened.pages else await driver.result(opened.new_page())
                port = PlaywrightPort(driver, page, borrowed=False, owned=[opened])
            await port.follow(chosen)
        except (Error, IrisError):
            with contextlib.suppress(Error):  # Playwright may live on, for another browser.
                await driver.result(opened.close())
            raise
        return port

    return await _with_playwright(driver, start)


async def connect(driver: Driver, cdp_url: str) -> PlaywrightPort:
    """Drive the newest tab of a running Chrome. Closing only disconnects."""

    async def start(playwright: Any) -> PlaywrightPort:
        try:
            browser = await driver.result(playwright.chromium.connect_over_cdp(cdp_url, timeout=_CONNECT_TIMEOUT_MS))
        except Error as error:
            raise IrisError(
                f"No Chrome answers at {cdp_url.partition('?')[0]}: {_cause(error)}. Start one with "
                "--remote-debugging-port=9222 and a --user-data-dir, then connect to http://127.0.0.1:9222.",
                reason="connect_failed",
            ) from None
        context = browser.contexts[0]
        pages = [page for page in context.pages if not page.url.startswith(("devtools:", "chrome-extension:"))]
        page = pages[-1] if pages else await driver.result(context.new_page())
        return PlaywrightPort(driver, page, borrowed=True, owned=[browser])

    return await _with_playwright(driver, start)


def attach(driver: Driver, page: Any) -> PlaywrightPort:
    api = "async_api" if isinstance(driver, AsyncDriver) else "sync_api"
    if not any(kind.__name__ == "Page" and api in kind.__module__ for kind in type(page).__mro__):
        raise UsageError(
            f"This `attach` takes a playwright.{api} Page, not {type(page).__name__} from {type(page).__module__}. "
            "Use `iris.attach` for a sync page and `iris.async_api.attach` for an async one.",
            reason="bad_page",
        )
    browser = page.context.browser
    if browser is not None and browser.browser_type.name != "chromium":
        raise UsageError(f"Iris drives only Chromium, not {browser.browser_type.name}.", reason="bad_page")
    return PlaywrightPort(driver, page, borrowed=True, owned=[])


class SharedChromium:
    """One Chromium that gives out isolated contexts, for servers and bulk jobs."""

    def __init__(self, driver: Driver, settings: Settings) -> None:
        self._driver, self._settings = driver, settings
        self._playwright: Any = None
        self._browser: Any = None

    async def start(self) -> ContextOptions:
        """Start Chromium unless it is running. Gives the options of its contexts."""
        chosen = ContextOptions(self._settings)
        if self._browser is None or not self._browser.is_connected():
            executable = find_chromium(self._settings.chromium)
            self._playwright = self._playwright or await self._driver.start()
            self._browser = await _start(self._driver, self._playwright.chromium.launch, executable, self._settings)
            if chosen.bound_headers:
                await chosen.send_bound_headers(await browser_channel(self._driver, self._browser, lambda: None))
        return chosen

    async def open(self, *, storage_state: StorageState | None = None) -> PlaywrightPort:
        """A fresh context. Starts Chromium at first use and again after a crash; calls must not overlap."""
        state, chosen = _state(storage_state), await self.start()
        try:
            options = _context_options(chosen, self._playwright, self._settings)
            port = await _in_new_context(type(self._driver)(), self._browser, options, state, [])
        except Error as error:
            raise IrisError(f"The browser gave no page: {_cause(error)}.", reason="browser_closed") from None
        port.secrets = chosen.secrets
        return port

    async def http_client(self, cookies: list[Json]) -> HttpClient:
        chosen = await self.start()
        options = _context_options(chosen, self._playwright, self._settings)
        shared = {name: options[name] for name in http_client.OPTIONS if name in options}
        try:
            context = self._playwright.request.new_context(**shared, storage_state={"cookies": cookies, "origins": []})
            return HttpClient(self._driver, await self._driver.result(context), chosen)
        except Error as error:
            raise IrisError(f"Playwright gave no client: {_cause(error)}.", reason="browser_closed") from None

    async def close(self) -> None:
        browser, self._browser, self._playwright = self._browser, None, None
        try:
            if browser is not None and browser.is_connected():
                await self._driver.result(browser.close())
        except Error:
            pass  # It is gone already.
        finally:
            await self._driver.stop()


async def _with_playwright(driver: Driver, start: Callable[[Any], Awaitable[PlaywrightPort]]) -> PlaywrightPort:
    playwright = await driver.start()
    try:
        return await start(playwright)
    except BaseException as error:
        await driver.stop()
        if isinstance(error, Error):
            raise IrisError(f"The browser gave no page: {_cause(error)}.", reason="launch_failed") from None
        raise


async def _in_new_context(
    driver: Driver, browser: Any, options: dict[str, Any], state: dict[str, Any] | None, owned: list[Any]
) -> PlaywrightPort:
    try:
        context = await driver.result(browser.new_context(**options, storage_state=state))
        page = await driver.result(context.new_page())
    except Error as error:
        if not browser.is_connected() or options.keys() == {"viewport"}:
            raise
        raise UsageError(
            f"The browser gave no page: {_cause(error)}. Check the browser options.", reason="bad_setting"
        ) from None
    port = PlaywrightPort(driver, page, borrowed=False, owned=owned or [context])
    await port.restore_session_storage(state or {})
    return port


async def _start(driver: Driver, launcher: Callable[..., Any], executable: str, settings: Settings) -> Any:
    if not settings.headless and sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        raise IrisError("A headed browser needs a display. Set DISPLAY, or use `xvfb-run`.", reason="no_display")
    sandbox = sandbox_possible() if settings.sandbox is None else settings.sandbox
    while True:
        try:
            options = {"executable_path": executable, "headless": settings.headless, "chromium_sandbox": sandbox}
            # Ctrl-C is Python's to handle, so that the trace is finished before the browser goes.
            return await driver.result(launcher(**options, args=LAUNCH_ARGS, handle_sigint=False))
        except Error as error:
            text = error.message.lower()
            unsandboxable = "no usable sandbox" in text or "sandboxing failed" in text or "suid sandbox" in text
            if sandbox and settings.sandbox is None and (unsandboxable or "namespace" in text):
                warnings.warn("Chromium's sandbox cannot run on this system, so it is off.", stacklevel=1)
                sandbox = False
                continue
            if "processsingleton" in text or "already in use" in text or "existing browser session" in text:
                raise IrisError(
                    "That profile is open in another browser. Close it, or use another folder.", reason="profile_in_use"
                ) from None
            raise IrisError(
                f"{executable} did not start: {_cause(error)}. Run `iris doctor`, or set IRIS_CHROMIUM to a Chromium.",
                reason="launch_failed",
            ) from None


def _cause(error: Error) -> str:
    return error.message.splitlines()[0].split(": ", 1)[-1].rstrip(".")


def _context_options(chosen: ContextOptions, playwright: Any, settings: Settings) -> dict[str, Any]:
    devices = {} if settings.browser.device is None else playwright.devices  # Each reading copies them all.
    return {"viewport": {"width": VIEWPORT[0], "height": VIEWPORT[1]}, **chosen.for_playwright(devices)}


def _state(state: StorageState | None) -> dict[str, Any] | None:
    return state if state is None or isinstance(state, dict) else _read_state(Path(state).expanduser())


def _read_state(path: Path) -> dict[str, Any]:
    advice = "Write one with `browser.save_state(path)` or `iris run --save-state`."
    try:
        state = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not JSON"
        raise UsageError(f"The login state {path} cannot be read: {cause}. {advice}", reason="bad_state") from None
    if not isinstance(state, dict) or not {"cookies", "origins"} & state.keys():
        raise UsageError(f"{path} is not a saved login state. {advice}", reason="bad_state")
    if state.pop("format_version", 1) not in (1, 2):
        raise UsageError(f"{path} was saved by a newer Iris. Upgrade Iris.", reason="bad_state")
    return state
