"""Score Iris's roles and accessible names on Web Platform Tests pages.

    python benchmarks/accname.py DIR [--misses]

A case is an element with `data-expectedlabel` or `data-expectedrole` in any HTML file under DIR. Names are compared
with ASCII white space squeezed; `img` equals `image`, `directory` equals `list`, and generic equals none.
The last line is JSON. Exits 1 below the target.
"""

from __future__ import annotations

import argparse
import json
import re
import sys
from collections import Counter
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from playwright.sync_api import Route, sync_playwright

from iris.browser.chromium import find_chromium, sandbox_possible
from iris.mapper.bundle import link
from iris.settings import load_settings

TARGET_PERCENT = 96.5
SAME_ROLE = {"image": "img", "directory": "list", "generic": "", "none": "", "presentation": ""}

READ_CASES = """() => {
  const {roleOf} = %s, {nameOf} = %s;
  return [...document.querySelectorAll("[data-expectedlabel], [data-expectedrole]")].flatMap((element) => {
    const {expectedlabel, expectedrole, testname = ""} = element.dataset, role = roleOf(element), cases = [];
    if (expectedlabel !== undefined) cases.push(["name", testname, expectedlabel, nameOf(element, role)]);
    if (expectedrole !== undefined) cases.push(["role", testname, expectedrole, role]);
    return cases;
  });
}"""


def agrees(kind: str, expected: str, got: str) -> bool:
    if kind == "role":
        return SAME_ROLE.get(expected, expected) == got
    return re.sub(r"[ \t\n\f\r]+", " ", expected).strip(" ") == got


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--misses", action="store_true", help="print each case that fails")
    args = parser.parse_args()
    folder = args.folder.resolve()

    def serve(route: Route) -> None:
        url = urlsplit(route.request.url)
        file = (folder / unquote(url.path).lstrip("/")).resolve()
        if url.hostname == "cases.test" and file.is_relative_to(folder) and file.is_file():
            route.fulfill(path=file, content_type="text/html; charset=utf-8" if file.suffix == ".html" else None)
        else:
            route.abort()

    passed: Counter[str] = Counter()
    total: Counter[str] = Counter()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=find_chromium(load_settings().chromium), chromium_sandbox=sandbox_possible()
        )
        page = browser.new_page()
        page.route("**/*", serve)
        for file in sorted(folder.rglob("*.html")):
            relative = file.relative_to(folder)
            group = relative.parts[0] if len(relative.parts) > 1 else "."
            page.goto(f"http://cases.test/{quote(relative.as_posix())}")
            for kind, test, expected, got in page.evaluate(READ_CASES % (link("dom/roles"), link("dom/names"))):
                total[group] += 1
                passed[group] += agrees(kind, expected, got)
                if args.misses and not agrees(kind, expected, got):
                    print(f"{relative} [{test}]: expected {expected!r}, got {got!r}")
    if not total:
        parser.error(f"there are no cases under {folder}")
    for group, count in total.items():
        print(f"{group:14} {passed[group]:4} of {count}")
    percent = 100 * passed.total() / total.total()
    print(json.dumps({"cases": total.total(), "passed": passed.total(), "percent": round(percent, 1)}))
    return 0 if percent >= TARGET_PERCENT else 1


if __name__ == "__main__":
    sys.exit(main())
