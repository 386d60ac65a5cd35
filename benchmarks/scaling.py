"""Time and memory at ten times the elements, the steps and the stored lessons: `python benchmarks/scaling.py`."""

import json
import tracemalloc

from harness import forget_maps, interleave, open_gate, scratch_project
from replay import step

import iris
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.storage import LessonStore
from tests.support.site import Site


def measure(work, rounds=5, before=None):
    milliseconds = interleave({"work": work}, rounds, before)["work"]
    if before:
        before("work")
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return milliseconds, peak


def table_of(count):
    rows = (f"<tr><td>Row {n}<td><a href=#{n}>Open {n}</a><td><button>Delete</button>" for n in range(count // 6))
    return f"<table>{''.join(rows)}</table>"


def elements(browser, site, count):
    browser.navigate(site.page(table_of(count)))
    return measure(browser.map, before=lambda _: forget_maps(browser))


def steps(browser, site, count):
    url = site.page("".join(f"<input aria-label='Field {n}'>" for n in range(10)))
    lesson = BrowserLesson(
        name="steps", steps=[step("type", "textbox", f"Field {n % 10}", str(n)) for n in range(count)]
    )
    return measure(lambda: browser.replay(lesson), 3, lambda _: browser.navigate(url))


def lessons(browser, _site, count):
    folder = browser.lessons.folder / str(count)
    folder.mkdir(parents=True)
    for n in range(count):
        lesson = BrowserLesson(name=f"l{n}", url_pattern=rf"site{n}\.example/", steps=[step("click", "button", "Go")])
        (folder / f"l{n}.json").write_text(lesson.model_dump_json(exclude_defaults=True))
    store = LessonStore(folder)

    def work():
        assert len(store.list_lessons()) == count
        assert store.search_by_url("https://site7.example/") == [store.load("l7")]

    return measure(work)


def main():
    with Site().running() as site, scratch_project(), iris.launch() as browser:
        open_gate(browser)
        for work, count in ((elements, 3_500), (steps, 50), (lessons, 1_000)):
            (small_ms, small_peak), (large_ms, large_peak) = work(browser, site, count), work(browser, site, count * 10)
            growth = {"time_growth": round(large_ms / small_ms, 1), "memory_growth": round(large_peak / small_peak, 1)}
            print(
                json.dumps({work.__name__: [count, count * 10], "ms": [round(small_ms), round(large_ms)], **growth}),
                flush=True,
            )


if __name__ == "__main__":
    main()
