"""`iris map`: show what is on a page."""

from __future__ import annotations

import argparse
from pathlib import Path

from iris.cli.common import add_browser_arguments, address, launch_options, printable
from iris.errors import UsageError
from iris.files import write_atomically
from iris.loading import uncollected


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "examples:\n  iris map https://example.com\n  iris map page.html --find save --screenshot refs.png"
    parser.add_argument("url", metavar="URL", nargs="?", help="a URL or an HTML file (default: the session's page)")
    parser.add_argument("--find", metavar="WORDS", help="show only the lines that hold these words")
    parser.add_argument("--max-tokens", type=int, metavar="N", help="keep the viewport first, and say what is left out")
    parser.add_argument("--svg", metavar="FILE", type=Path, help="also save the map as SVG")
    parser.add_argument("--screenshot", metavar="FILE", help="also save a PNG marked with the refs")
    parser.add_argument("--json", action="store_true", help="print the map as JSON")
    add_browser_arguments(parser)
    add = parser.add_argument_group("in a shell session").add_argument
    add("--session", metavar="NAME", help="which session (default); with a URL, a preview that is logged out")
    add("--region", metavar="REF", help="only this element, or a box such as 0,0,600,400")
    add("--diff", action="store_true", help="only what has changed since the last reply")
    add("--links", action="store_true", help="add where links lead")
    add("--start", type=int, metavar="N", help="go on from this line")


def _in_session(args: argparse.Namespace) -> int:
    from iris.cli.in_session import browser_options, call, save_picture, show

    if browser_options(args):
        raise UsageError("A session's browser gets its flags from `iris open`. Or give a URL.", reason="bad_argument")
    if args.url and (args.find or args.svg or args.screenshot or args.region or args.diff):
        raise UsageError(
            "A preview shows only the page's text. Leave out the URL, or --session.", reason="bad_argument"
        )
    given = {"max_tokens": args.max_tokens, "links": args.links}
    if args.find:
        reply = call(args, "iris_find", {**given, "query": args.find})
    else:
        given |= {"url": args.url and address(args.url), "region": args.region, "start": args.start, "diff": args.diff}
        reply = call(args, "iris_map", given)
    if args.svg and reply["ok"]:
        drawing = call(args, "iris_map", {"format": "svg", "region": args.region, "max_tokens": 10**6}, facts=True)
        if not drawing["ok"]:
            return show(args, drawing)
        write_atomically(args.svg, drawing["facts"]["svg"].encode())
    if args.screenshot and reply["ok"]:
        picture = save_picture(call(args, "iris_read", {"what": "screenshot", "marks": True}), Path(args.screenshot))
        reply = reply if picture["ok"] else picture
    return show(args, reply)


def run(args: argparse.Namespace) -> int:
    if args.url is None or args.session is not None:
        return _in_session(args)
    if args.region or args.diff or args.links or args.start:
        raise UsageError("--region, --diff, --links and --start are for a session's page.", reason="bad_argument")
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
