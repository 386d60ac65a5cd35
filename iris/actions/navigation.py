"""Go places: URLs, history and tabs. And change the window's size."""

from __future__ import annotations

from iris.actions.binding import retry
from iris.actions.context import Act
from iris.errors import NotYet, Refusal
from iris.lessons.browser_schema import BrowserActionType
from iris.page.tab import DocumentGone, Tab
from iris.port import PagePort, PortTimeout, ProtocolError
from iris.text import quoted


async def navigate(act: Act) -> None:
    await act.clear()
    await _go(act, act.value)


async def _go(act: Act, url: str) -> None:
    workspace = act.workspace
    tab = await workspace.tab()
    limit_ms = workspace.settings.load_timeout_ms
    holds = workspace.clock.holds
    act.acted = True
    try:
        reply = await tab.channel.send("Page.navigate", {"url": url}, timeout_ms=limit_ms)
    except PortTimeout:
        if workspace.clock.holds != holds:
            return
        await workspace.stop_loading(tab)
        raise Refusal(
            "navigation_timeout",
            f"it did not answer within {limit_ms / 1000:g} s. If the site is only slow, raise `navigation_timeout_ms`",
        ) from None
    except ProtocolError:
        act.acted = False
        raise Refusal("bad_url", "it is not a URL that a browser can open") from None
    error = reply.get("errorText")
    if error and not (reply.get("isDownload") or act.aftermath.blocked or act.aftermath.dialogs):
        if error != "net::ERR_ABORTED":
            await workspace.wait_until(lambda: act.aftermath.load_error, 1_000)  # Chromium's error page
        raise Refusal(
            "navigation_failed", f"it could not be loaded ({error}). Check the address and that the site is up"
        )
    if not error:
        # Events may trail the answer, and a move within the document has none before its end.
        await workspace.wait_until(
            lambda: act.aftermath.navigation or tab.url == url, 500 if "loaderId" not in reply else limit_ms
        )


async def _set_off(act: Act, tab: Tab, method: str, params: dict[str, object]) -> None:
    starts = tab.loading.starts
    act.acted = True
    try:
        await tab.send(method, params)
    except DocumentGone:
        return
    await act.workspace.wait_until(lambda: tab.loading.starts != starts or act.aftermath.navigation, 1_000)


async def through_history(act: Act) -> None:
    tab = await act.workspace.arrive()
    history = await tab.send("Page.getNavigationHistory")
    back = act.step.action_type is BrowserActionType.BACK
    at = history["currentIndex"] + (-1 if back else 1)
    if not 0 <= at < len(history["entries"]):
        raise Refusal("no_history", f"this tab has no {'earlier' if back else 'later'} page")
    await act.clear()
    await _set_off(act, tab, "Page.navigateToHistoryEntry", {"entryId": history["entries"][at]["id"]})


async def reload(act: Act) -> None:
    tab = await act.workspace.tab()
    await act.clear()
    await _set_off(act, tab, "Page.reload", {})


async def resize(act: Act) -> None:
    width, height = map(int, act.value.split("x"))
    tab = await act.workspace.arrive()
    await act.clear()
    act.acted = True
    await tab.page.resize(width, height)
    await tab.call(await tab.document(), "nextFrame")
    act.workspace.latest = None


async def tab(act: Act) -> None:
    workspace = act.workspace
    word, _, url = act.value.partition(":")
    if word == "new":
        await act.clear()
        act.acted = True
        await workspace.switch(await workspace.port.new_page())
        if url:
            await _go(act, url)
    elif act.value == "close":
        page = workspace.page
        others = [other for other in workspace.pages if other is not page]
        if not others or page is workspace.port.borrowed:
            raise Refusal("last_tab", "it is the last tab" if not others else "that tab is borrowed, and stays open")
        await act.clear()
        act.acted = True
        await workspace.switch(page.opener if page.opener in others and page.opener else others[-1])
        await page.close()
    else:
        page = await retry(act, lambda: _find_tab(act))
        await act.clear()
        await workspace.switch(page)
        act.acted = True


async def title_of(tab: Tab) -> str:
    return str((await tab.send("Target.getTargetInfo"))["targetInfo"]["title"])


async def _find_tab(act: Act) -> PagePort:
    workspace, wanted = act.workspace, act.value
    pages = workspace.pages
    if wanted == "latest":
        found = [page for page in pages[-1:] if page is not workspace.page or act.left_ms < act.timeout_ms / 2]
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
