"""A script that is interrupted, or uses its browser from the wrong place."""

import asyncio
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import iris

# The signal strikes inside a listener, which Playwright runs in a greenlet of its own.
SCRIPT = """
import signal, iris
signal.signal(signal.SIGINT, signal.default_int_handler)
with iris.launch() as browser, browser.transaction("Test", know=0.9, uncertainty=0.1):
    browser.page.on("console", lambda _: signal.raise_signal(signal.SIGINT))
    browser.navigate("{url}")
    browser.click(iris.Target("button", "Go"))
    while True:
        browser.map()
"""


def test_ctrl_c_shows_where_the_script_was_and_nothing_of_playwright(site):
    script = SCRIPT.format(url=site.page("<button onclick='console.log(1)'>Go</button>"))
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert done.returncode == -signal.SIGINT
    assert (done.stderr.count("Traceback"), done.stderr.splitlines()[-1]) == (1, "KeyboardInterrupt")
    assert "playwright" not in done.stderr


def test_another_thread_is_refused_and_the_browser_goes_on():
    with iris.launch() as browser, ThreadPoolExecutor(1) as pool:
        for call in (browser.map, browser.close):
            with pytest.raises(iris.UsageError, match="only in the thread that opened it"):
                pool.submit(call).result()
        assert browser.map().url == "about:blank"


def test_another_event_loop_is_refused():
    async def use():
        async with await iris.async_api.launch() as browser:
            with pytest.raises(iris.UsageError, match="only in the event loop that opened it"):
                await asyncio.to_thread(lambda: asyncio.run(browser.map()))
            return (await browser.map()).url

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(lambda: asyncio.run(use())).result() == "about:blank"
