"""A second map after a small change, against the page's first: `python benchmarks/second_map.py [--page FILE]`.

The page is a table of 35,000 elements, or a saved one. Each second map is compared with a map made from nothing.
"""

import argparse
import contextlib
import json
from pathlib import Path

from harness import forget_maps, interleave, open_gate, scratch_project, serve
from scaling import table_of

import iris
from tests.support.site import Site

MIDDLE = "const link = document.links[document.links.length >> 1];"
CHANGES = {
    "text": MIDDLE + "link.textContent = `Seen ${Math.random().toFixed(1)}`",
    "message": "document.body.insertAdjacentHTML('beforeend', '<p role=status style=position:fixed>Saved</p>')",
    "half_moves": MIDDLE + "link.after(document.createElement('br'), 'More')",
}
# Neither map is to pay for laying the change out and drawing it.
DRAWN = "return new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 200)))"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--page", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    with contextlib.ExitStack() as stack:
        if args.page:
            url = f"{stack.enter_context(serve(args.page.parent))}/{args.page.name}"
        else:
            url = stack.enter_context(Site().running()).page(table_of(35_000))
        stack.enter_context(scratch_project())
        browser = stack.enter_context(iris.launch(timeout_ms=20_000))
        open_gate(browser)

        def before(name):
            browser.navigate(url) if name == "first" else browser.map()
            browser.page.evaluate(f"() => {{ {CHANGES.get(name, '')}; {DRAWN} }}")

        def verify(name):
            if name != "first":
                second = browser.map()
                forget_maps(browser)
                assert second.to_text() == browser.map().to_text()

        browser.navigate(url)
        times = interleave(dict.fromkeys(["first", *CHANGES], browser.map), args.rounds, before, verify)
        ratios = {f"{name}_times_as_fast": round(times["first"] / times[name], 1) for name in CHANGES}
        print(json.dumps({f"{name}_ms": round(ms) for name, ms in times.items()} | ratios))


if __name__ == "__main__":
    main()
