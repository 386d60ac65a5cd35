"""What the benchmarks share: a file server, a throwaway project, and interleaved timing."""

import contextlib
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from iris.page.redaction import MapMasker
from iris.sync_api import session_of
from tests.support.site import serve

__all__ = ["forget_maps", "interleave", "open_gate", "scratch_project", "serve"]


@contextlib.contextmanager
def scratch_project():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["IRIS_PROJECT_DIR"] = folder
        try:
            yield Path(folder)
        finally:
            del os.environ["IRIS_PROJECT_DIR"]


def open_gate(browser):
    browser.sentinel.preflight("Benchmark", know=0.9, uncertainty=0.1)


def forget_maps(browser):
    """Make the next map a first one: nothing is kept of the last, neither in the page nor in Python."""
    session = session_of(browser)
    session.workspace.distrust(wholly=True)
    session._masked_map = MapMasker(session.masker)


def interleave(contenders, rounds, before=None, after=None):
    """Median milliseconds of each contender. They take turns to go first, after one round of warm-up."""
    times = {name: [] for name in contenders}
    for round_number in range(rounds + 1):
        for name in list(contenders)[:: 1 if round_number % 2 else -1]:
            if before:
                before(name)
            start = time.perf_counter()
            contenders[name]()
            times[name].append((time.perf_counter() - start) * 1000)
            if after:
                after(name)
    return {name: statistics.median(samples[1:]) for name, samples in times.items()}
