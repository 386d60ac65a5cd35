"""Keep running: `python benchmarks/soak.py [--navigations 1000]`, ten steps to each navigation, in one browser.

A machine's speed drifts over minutes. So the last tenth takes turns with the first tenth of a new process.
"""

import argparse
import contextlib
import gc
import itertools
import json
import multiprocessing

import psutil
from harness import interleave, open_gate, scratch_project

import iris
from tests.support.site import Site
from tests.support.soak import lap, soak_lesson

WARM_UP = 50


def resident_mb():
    gc.collect()
    return psutil.Process().memory_info().rss / 1e6


@contextlib.contextmanager
def warm_browser():
    """Gives a function that runs one more lap."""
    with Site().running() as site, scratch_project(), iris.launch() as browser:
        open_gate(browser)
        lesson, numbers = soak_lesson(site, browser), itertools.count()

        def run():
            lap(browser, site, lesson, next(numbers))

        for _ in range(WARM_UP):
            run()
        yield run


def newcomer(pipe):
    with warm_browser() as run:
        while pipe.recv():
            run()
            pipe.send(True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--navigations", type=int, default=1_000)
    laps = parser.parse_args().navigations
    tenth = max(laps // 10, 2)
    context = multiprocessing.get_context("spawn")
    pipe, other_end = context.Pipe()
    other = context.Process(target=newcomer, args=(other_end,), daemon=True)

    def first():
        pipe.send(True)
        pipe.recv()

    other.start()
    with warm_browser() as run:
        warm = resident_mb()
        for _ in range(laps - tenth):
            run()
        times = interleave({"first": first, "last": run}, tenth - 1)
        growth = resident_mb() - warm
    pipe.send(False)
    other.join()
    figures = {"steps": laps * 10, "navigations": laps, "memory_growth_mb": round(growth, 1)}
    ratio = round(times["last"] / times["first"], 2)
    print(json.dumps({**figures, "first_lap_ms": round(times["first"]), "last_to_first": ratio}))


if __name__ == "__main__":
    main()
