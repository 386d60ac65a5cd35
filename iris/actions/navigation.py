"""Go places: URLs, history and tabs. And change the window's size."""

from __future__ import annotations

from iris.actions import http_login
from iris.actions.binding import retry
from iris.actions.context import StepContext
from iris.actions.framing import frames_named, same_document
from iris.actions.input import Input
from iris.errors import NotYet, Refusal
from iris.lessons.steps import CloseTab, Command, Navigate, OpenTab, Resize, SwitchTab, Traverse
from iris.page.survey import BARE
from iris.page.tab import Tab
from iris.port import PagePort, PortTimeout, ProtocolError
from iris.text import quoted

_ADVICE = {
    "net::ERR_INVALID_AUTH_CREDENTIALS": "It asks for a user name and password: set the option `http_credentials`",
    "net::ERR_PROXY_CONNECTION_FAILED": "Check the option `proxy`, and that the proxy is up",
}


async def navigate(step: StepContext, command: Navigate) -> None:
    await _go(step, await step.authorize(), command.url)


async def _go(step: StepContext, given: Input, url: str) -> None:
    workspace = step.workspace
    tab = await workspace.tab()
    limit_ms = workspace.settings.load_timeout_ms
    holds, url = workspace.clock.holds, await http_login.take_from(url, tab)
    try:
        reply = await given.navigate(url, limit_ms)
    except PortTimeout:
        if workspace.clock.holds != holds:
            return
        await workspace.stop_loading(tab)
        raise Refusal(
            "navigation_timeout",
            f"it did not answer within {limit_ms / 1000:g} s. If the site is only slow, raise `navigation_timeout_ms`",
        ) from None
    except ProtocolError:
        given.withdraw()
        raise Refusal("bad_url", "it is not a URL that a browser can open") from None
    error = reply.get("errorText")
    if http_login.was_rejected(tab):
        raise Refusal("login_failed", "the site did not accept the user name and password in the address")
    if error and not (reply.get("isDownload") or step.aftermath.blocked or step.aftermath.dialogs):
        if error != "net::ERR_ABORTED":
            await workspace.wait_until(lambda: step.aftermath.load_error, 1_000)  # Chromium's error page
        advice = _ADVICE.get(error, "Check the address and that the site is up")
        raise Refusal("navigation_failed", f"it could not be loaded ({error}). {advice}")
    if not error:
        # Events may trail the answer, and a move within the document has none before its end.
        await workspace.wait_until(
            lambda: step.aftermath.navigation or tab.url == url, 500 if "loaderId" not in reply else limit_ms
        )


async def _set_off(step: StepContext, tab: Tab, entry_id: int | None) -> None:
    given, starts = await step.authorize(), tab.loading.starts
    await given.traverse(entry_id)
    await step.workspace.wait_until(lambda: tab.loading.starts != starts or step.aftermath.navigation, 1_000)


async def traverse(step: StepContext, command: Traverse) -> None:
    tab = await step.workspace.arrive()
    history = await tab.send("Page.getNavigationHistory")
    at = history["currentIndex"] + command.by
    if not 0 <= at < len(history["entries"]):
        raise Refusal("no_history", f"this tab has no {'earlier' if command.by < 0 else 'later'} page")
    await _set_off(step, tab, history["entries"][at]["id"])


async def reload(step: StepContext, _: Command) -> None:
    await _set_off(step, await step.workspace.tab(), None)


async def resize(step: StepContext, command: Resize) -> None:
    tab = await step.workspace.arrive()
    await (await step.authorize()).perform(tab.page.resize(command.width, command.height))
    await tab.call(await tab.document(), "nextFrame")
    step.workspace.latest = None


async def tab(step: StepContext, command: OpenTab | CloseTab | SwitchTab) -> None:
    workspace = step.workspace
    if isinstance(command, OpenTab):
        await workspace.switch(await (await step.authorize()).perform(workspace.port.new_page()))
        if command.url:
            await _go(step, await step.authorize(), command.url)
    elif isinstance(command, CloseTab):
        page = workspace.page
        others = [other for other in workspace.pages if other is not page]
        if not others or page is workspace.port.borrowed:
            raise Refusal("last_tab", "it is the last tab" if not others else "that tab is borrowed, and stays open")
        given = await step.authorize()
        await given.perform(workspace.switch(page.opener if page.opener in others and page.opener else others[-1]))
        await given.perform(page.close())
    else:
        page = await retry(step, lambda: _find_tab(step, command.which))
        await (await step.authorize()).perform(workspace.switch(page))


async def title_of(tab: Tab) -> str:
    return str((await tab.send("Target.getTargetInfo"))["targetInfo"]["title"])


async def _holder(step: StepContext, url: str) -> PagePort | None:
    """The tab that is at this address, or has a frame there. Chrome's Recorder does not say which it meant."""
    workspace = step.workspace
    for page in reversed(workspace.pages[1:]):
        if same_document(page.url, url):
            return page
    if workspace.activity.aftermath.tabs:  # The step before opened one, which may be on its way.
        return None
    frames = await frames_named(await workspace.survey(BARE), url)
    return workspace.page if any(frame.parent for frame in frames) else None


async def _find_tab(step: StepContext, wanted: str) -> PagePort:
    workspace = step.workspace
    pages = workspace.pages
    if step.filled.element_frame and (holder := await _holder(step, step.filled.element_frame)):
        return holder
    if wanted == "latest":
        found = [
            page
            for page in pages[-1:]
            if page is not workspace.page or step.deadline.left_ms < step.deadline.timeout_ms / 2
        ]
        found = found if len(pages) > 1 else []
    elif wanted.isdecimal():
        found = pages[int(wanted) - 1 : int(wanted)]
    else:
        texts = [f"{page.url} {await title_of(await workspace.tab(page))}" for page in pages]
        found = [page for page, text in zip(pages, texts, strict=True) if wanted.casefold() in text.casefold()]
    if len(found) == 1:
        return found[0]
    listed = ", ".join(f"{at}: {quoted(page.url)}" for at, page in enumerate(pages, 1))
    if found:
        raise Refusal("ambiguous", f"{len(found)} tabs match. Choose one by position ({listed})")
    raise NotYet("not_found", f"no such tab is open ({listed})")
