"""Coverage, tokens and speed of the map on saved pages: `python benchmarks/saved_pages.py DIR`.

Tokens are o200k, counted by the npm package gpt-tokenizer, which is installed into a temporary folder.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from harness import forget_maps, interleave, open_gate, scratch_project, serve

import iris

# Chromium's own names for the native controls that have no ARIA role.
NATIVE = {
    "DisclosureTriangle": "button",
    "Date": "textbox",
    "DateTime": "textbox",
    "InputTime": "textbox",
    "ColorWell": "textbox",
}
ROLES = {
    *NATIVE,
    "button",
    "link",
    "textbox",
    "searchbox",
    "checkbox",
    "radio",
    "switch",
    "combobox",
    "listbox",
    "option",
}
ROLES |= {"menuitem", "menuitemcheckbox", "menuitemradio", "tab", "treeitem", "slider", "spinbutton"}
COUNT = "const {encode}=require('gpt-tokenizer/encoding/o200k_base');" + (
    "console.log(JSON.stringify(JSON.parse(require('fs').readFileSync(0)).map(text => encode(text).length)))"
)


def count_tokens(texts):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["npm", "install", "--silent", "--prefix", folder, "gpt-tokenizer"], check=True)
        counted = subprocess.run(
            ["node", "-e", COUNT], cwd=folder, input=json.dumps(texts), text=True, capture_output=True, check=True
        )
    return json.loads(counted.stdout)


def chromium_nodes(page):
    session = page.context.new_cdp_session(page)
    nodes = session.send("Accessibility.getFullAXTree")["nodes"]
    session.detach()
    return Counter(
        (NATIVE.get(role, role), " ".join(node.get("name", {}).get("value", "").split()))
        for node in nodes
        if not node["ignored"] and (role := node["role"]["value"]) in ROLES
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=5, help="of timing; 0 for none")
    parser.add_argument("--pages", nargs="*", help="file names; by default every .html file in the folder")
    parser.add_argument("--speed-only", action="store_true")
    args = parser.parse_args()
    found = total = 0
    texts, speedups = [], []
    with serve(args.folder) as origin, scratch_project(), iris.launch(viewport=(1280, 800)) as browser:
        open_gate(browser)
        page = browser.page
        page.route(lambda url: not url.startswith(origin), lambda route: route.abort())
        for name in args.pages or sorted(file.name for file in args.folder.glob("*.html")):
            browser.navigate(f"{origin}/{name}")
            line = f"{name:40}"
            if args.rounds:
                times = interleave(
                    {"iris": browser.map, "aria": lambda: page.aria_snapshot(mode="ai", boxes=True, timeout=0)},
                    args.rounds,
                    lambda _: forget_maps(browser),
                )
                speedups.append(times["aria"] / times["iris"])
                line += f" map {times['iris']:7.1f} ms, {speedups[-1]:4.1f}x"
            if not args.speed_only:
                page_map, expected = browser.map(), chromium_nodes(page)
                # A name that Iris inferred stands for an accessible name that is empty.
                mapped = Counter(
                    (e.role, "" if e.name_inferred else " ".join(e.name.split())) for e in page_map.elements
                )
                missed = expected - mapped
                found, total = found + expected.total() - missed.total(), total + expected.total()
                texts += [page_map.to_text(), page.aria_snapshot(mode="ai")]
                line += f" missed {missed.total()} of {expected.total()} {list(missed)[:3] or ''}"
            print(line, flush=True)
    figures = (
        {"median_speedup": round(statistics.median(speedups), 2), "least_speedup": round(min(speedups), 2)}
        if speedups
        else {}
    )
    if texts:
        counts = count_tokens(texts)
        ratios = [ours / theirs for ours, theirs in zip(counts[::2], counts[1::2], strict=True)]
        figures |= {
            "found_percent": round(100 * found / total, 2),
            "nodes": total,
            "median_token_ratio": round(statistics.median(ratios), 3),
        }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
