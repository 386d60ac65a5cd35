"""One contract for the sync and async APIs, and for the three ways of getting a browser."""

import asyncio
import inspect
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

import iris
from iris import Target, async_api, sync_api
from iris.browser.chromium import find_chromium
from iris.lessons.browser_schema import BrowserLesson

FORM = (
    "<form method=post action=/sent><input aria-label=Name name=q><button onclick='return confirm(1)'>"
    "Send</button></form>"
)
STEPS = [
    {"action_type": "type", "element_name": "Name", "action_value": "{{name}}"},
    {"action_type": "click", "element_name": "Send"},
    {"action_type": "dialog", "action_value": "accept"},
]
PRAXIC = {
    "navigate": ("about:blank",),
    "back": (),
    "forward": (),
    "reload": (),
    "click": (Target("button"),),
    "double_click": (Target("button"),),
    "right_click": ((5, 5),),
    "hover": (Target("button"),),
    "drag": (Target("button"), (9, 9)),
    "type": (Target("textbox"), "x"),
    "form_input": (Target("textbox"), "x"),
    "key": ("Enter",),
    "scroll": (10,),
    "upload": (Target("button"), __file__),
    "download": (Target("button"),),
    "resize": (500, 500),
    "tab": ("new",),
    "act": (STEPS[1:],),
    "evaluate": ("document.title = 'x'",),
    "replay": (BrowserLesson(name="x", steps=STEPS[1:]),),
}
NOETIC = {
    "map",
    "stale",
    "find",
    "screenshot",
    "console",
    "network",
    "tabs",
    "save_state",
    "match",
    "compile",
    "verify",
}
NOETIC |= {"pdf", "hand_over", "wait", "extract", "expect", "transaction", "close", "page", "lessons"}


def in_own_loop(coroutine):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, coroutine).result()


def public(kind):
    return {name: member for name, member in vars(kind).items() if not name.startswith("_")}


def test_both_apis_have_the_same_signatures():
    for kind in ("Browser", "Gate"):
        ours, theirs = public(getattr(sync_api, kind)), public(getattr(async_api, kind))
        assert ours.keys() == theirs.keys()
        for name in (name for name in ours if callable(ours[name])):
            assert inspect.signature(ours[name]).parameters == inspect.signature(theirs[name]).parameters
    for name in ("launch", "attach", "connect", "replay"):
        assert (
            inspect.signature(getattr(sync_api, name)).parameters
            == inspect.signature(getattr(async_api, name)).parameters
        )


def test_no_public_action_reaches_the_browser_around_the_gate(new_browser, site, monkeypatch):
    assert public(sync_api.Browser).keys() == {*PRAXIC, *NOETIC, "execute", "resume", "record"}
    browser = new_browser(gate_open=False)
    browser.page.goto(site.page(FORM + "<div style='height:3000px'></div>"))
    browser.page.evaluate(
        "seen = []; for (const key in window) if "
        "(/^on(mouse|pointer|key|input|focus|scroll|resize)/.test(key)) addEventListener(key.slice(2), (e) =>"
        " seen.push(e.type), true)"
    )
    plan = browser.compile(browser.match(BrowserLesson(name="x", steps=STEPS[1:])))
    channel, sent = type(browser._session.workspace.tabs[0].channel), []
    for way in ("send", "post"):
        real = getattr(channel, way)
        monkeypatch.setattr(
            channel, way, lambda self, method, *a, real=real, **k: sent.append(method) or real(self, method, *a, **k)
        )
    for name, arguments in {**PRAXIC, "execute": (plan,)}.items():
        with pytest.raises(iris.GateDenied) as denial:
            getattr(browser, name)(*arguments)
        assert denial.value.rule == 1
    with pytest.raises(iris.GateDenied):
        browser.resume(denial.value.result)
    with pytest.raises(iris.GateDenied), browser.record("x"):
        pass
    # Scripts are for V8's proof, and for the map in a failed run's report.
    assert not [method for method in sent if method.startswith(("Input.", "Page.", "Emulation.", "DOM.set"))]
    assert browser.page.evaluate("[seen, document.title]") == [[], ""]
    assert (browser.map().elements[0].name, browser.extract(Target("button")), len(browser.tabs())) == (
        "Name",
        "Send",
        1,
    )


def test_sync_and_async_replay_alike(site):
    lesson = BrowserLesson(name="send", start_url=site.page(FORM), steps=STEPS)
    results = [iris.replay(lesson, {"name": "Ines"}), in_own_loop(async_api.replay(lesson, {"name": "Tom"}))]
    assert site.writes == [("POST", "/sent", "q=Ines"), ("POST", "/sent", "q=Tom")]
    for result in results:
        assert [(step.status, step.verdict.rule) for step in result.steps] == [("done", 3)] * 3
        assert (result.steps[1].strategy, result.writes[0].status, result.url) == (
            "role_name",
            200,
            f"{site.origin}/sent",
        )


def test_async_browser_is_usable_after_a_cancelled_call(site):
    async def scenario():
        async with async_api.launch() as browser, browser.transaction("Test", know=0.9, uncertainty=0.1):
            await browser.navigate(site.page(FORM))
            with pytest.raises(asyncio.TimeoutError):
                await asyncio.wait_for(browser.click(Target("button", "Missing")), 0.3)
            await asyncio.gather(browser.type(Target("textbox"), "a"), browser.type(Target("textbox"), "b"))
            return (await browser.map()).elements[0].value

    assert in_own_loop(scenario()) == "b"


def test_attach_leaves_the_page_open_with_no_listener_or_mark(web, site):
    page = web.page.context.new_page()
    page.goto(site.page(FORM))
    session = page.context.new_cdp_session(page)

    def marks():
        window = session.send("Runtime.evaluate", {"expression": "window"})["result"]["objectId"]
        listeners = session.send("DOMDebugger.getEventListeners", {"objectId": window, "pierce": True})["listeners"]
        return listeners, page.content(), page.evaluate("Object.keys(window).length")

    before = marks()
    with iris.attach(page) as browser, browser.transaction("Test", know=0.9, uncertainty=0.1):
        browser.type(Target("textbox"), "a")
    assert marks() == before
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button").click()
    page.wait_for_url("**/sent")
    with pytest.raises(iris.UsageError, match="closed"):
        browser.map()
    with pytest.raises(iris.UsageError, match="Page"):
        iris.attach("a page")


def test_connect_drives_a_running_chrome_and_leaves_it_running(site, tmp_path):
    flags = [
        "--headless",
        "--no-sandbox",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    command = [
        find_chromium(),
        *flags,
        "--remote-debugging-port=0",
        f"--user-data-dir={tmp_path}/chrome",
        "about:blank",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as chrome:
        try:
            address = next(line for line in chrome.stderr if "ws://" in line).split()[-1]
            with iris.connect(address) as browser, browser.transaction("Test", know=0.9, uncertainty=0.1):
                browser.navigate(site.page(FORM))
            with iris.connect(address) as browser:
                assert browser.map().elements[0].name == "Name"
        finally:
            chrome.terminate()
    with pytest.raises(iris.IrisError, match="No Chrome answers"):
        iris.connect(site.origin)
