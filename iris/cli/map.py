"""`iris map`: show what is on a page."""

from __future__ import annotations

import argparse
from pathlib import Path

from iris.cli.common import add_browser_arguments, address, launch_options, printable
from iris.errors import UsageError
from iris.loading import uncollected


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "examples:\n  iris map https://example.com\n  iris map page.html --find save --screenshot refs.png"
    parser.add_argument("url", metavar="URL", help="a URL, or the path of an HTML file")
    parser.add_argument("--find", metavar="WORDS", help="show only the lines that hold these words")
    parser.add_argument("--max-tokens", type=int, metavar="N", help="keep the viewport first, and say what is left out")
    parser.add_argument("--svg", metavar="FILE", type=Path, help="also save the map as SVG")
    parser.add_argument("--screenshot", metavar="FILE", help="also save a PNG marked with the refs")
    parser.add_argument("--json", action="store_true", help="print the map as JSON")
    add_browser_arguments(parser)


def run(args: argparse.Namespace) -> int:
    with uncollected():
        from iris.actions.files import save
        from iris.sync_api import launch, session_of

    url = address(args.url)
    if args.max_tokens is not None and args.max_tokens < 1:
        raise UsageError("--max-tokens must be at least 1.", reason="bad_argument")
    with launch(**launch_options(args)) as browser:
        with session_of(browser).sentinel.go_ahead("Open a page to map it") as go_ahead:
            browser.navigate(url)
            go_ahead.record(True)
        page_map = browser.map()
        if args.screenshot:
            browser.screenshot(args.screenshot, marks=True)
        if args.svg:
            save(args.svg, page_map.svg.encode())
        page_map = page_map.search(args.find) if args.find else page_map
        print(page_map.model_dump_json() if args.json else printable(page_map.to_text(args.max_tokens)), flush=True)
    return 0
