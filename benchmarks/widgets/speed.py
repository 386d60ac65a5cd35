"""Replay against Playwright locators on the widget pages: speed.py DIST [--only WORD,...] [--rounds 3] [--keep DIR]

Each case is recorded with its value A. Iris then replays it with B and every check on, and `locators.py` sets B in a
browser of its own with Iris's flags. No side is timed loading the page, and the state is verified after every run.
"""

import argparse
import functools
import runpy
import sys
import threading
from http.server import ThreadingHTTPServer
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

import locators
from harness import interleave, open_gate, scratch_project
from run import Case, Quiet, parameters_for

import iris
from iris.browser.chromium import find_chromium
from iris.browser.opening import LAUNCH_ARGS
from iris.lessons.storage import LessonStore

CASES = runpy.run_path(str(Path(__file__).with_name("cases.py")), {"Case": Case})["CASES"]
TRIES = 5
DRAWN = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def load(page, url):
    page.goto(url)
    page.wait_for_function("() => Boolean(window.state)")
    page.get_by_role("button", name="Save").wait_for()
    page.evaluate(DRAWN)


def recorded(browser, store, case, url):
    if not store.path(case.name).exists():
        load(browser.page, url)
        with browser.record(case.name) as recording:
            case.operate(browser.page)
            browser.page.wait_for_timeout(400)
        store.save(recording.lesson.model_copy(update={"start_url": None}))
    return store.load(case.name)


class Missed(AssertionError):
    """Playwright said nothing, and the widget does not hold the value."""


def state_of(page):
    page.evaluate(DRAWN)
    page.mouse.click(1200, 680)  # Some fields commit only on losing the focus.
    page.evaluate(DRAWN)
    return page.evaluate("reference.value || state()")


def measure(pages, browser, lesson, case, url, rounds):
    params = parameters_for(lesson, case.ask)
    contenders = {
        "iris": lambda: browser.replay(lesson, params),
        "playwright": lambda: getattr(locators, case.name)(pages["playwright"]),
    }

    def after(side):
        state, wanted = state_of(pages[side]), case.b if params else case.a
        if state != wanted:
            raise (AssertionError if side == "iris" else Missed)(f"{case.name}: {side} left {state!r}, not {wanted!r}")
        pages[side].goto("about:blank")  # Or its animations would run in the other side's time.

    for _ in range(TRIES):
        try:
            return interleave(contenders, rounds, lambda side: load(pages[side], url), after)
        except Missed as miss:  # Its click can fall between a list's first frame and its animation.
            print(f"{miss}. Measuring again.", flush=True)
    raise SystemExit(f"Playwright does not get {case.name} right.")


def line(name, ours, theirs):
    print(f"{name:26} iris {ours:5.0f} ms   playwright {theirs:5.0f} ms   {theirs / ours:.2f}x as fast", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dist", type=Path)
    parser.add_argument("--only", default="", help="run the cases whose name has one of these words")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="keep the recordings here, and reuse those that are there")
    args = parser.parse_args()
    times = {}
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=args.dist)) as server,
        scratch_project() as folder,
        iris.launch() as browser,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        open_gate(browser)
        other = browser.page.context.browser.browser_type.launch(executable_path=find_chromium(), args=LAUNCH_ARGS)
        pages = {"iris": browser.page, "playwright": other.new_page(viewport=browser.page.viewport_size)}
        store = LessonStore(args.keep or folder / "recordings")
        for case in (case for case in CASES if any(word in case.name for word in args.only.split(","))):
            url = f"http://127.0.0.1:{server.server_port}/{case.page}"
            found = measure(pages, browser, recorded(browser, store, case, url), case, url, args.rounds)
            times[case.name] = found["iris"], found["playwright"]
            line(case.name, *times[case.name])
        server.shutdown()
    line("total", *map(sum, zip(*times.values(), strict=True)))
    worst = min(times, key=lambda name: times[name][1] / times[name][0])
    line(f"worst: {worst}", *times[worst])


if __name__ == "__main__":
    main()
