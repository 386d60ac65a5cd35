"""Start the MCP server: `iris mcp`, or `python -m iris.mcp.server`. Importing this needs no extra."""

from __future__ import annotations

import argparse
import importlib.util
import logging
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from iris.errors import IrisError, UsageError
from iris.mcp.flags import add_arguments, config_from

if TYPE_CHECKING:
    from iris.mapper.page_map import PageMap
    from iris.settings import Settings

__all__ = ["main", "process_map_result"]

_LOG_LEVELS = {"debug": logging.DEBUG, "info": logging.INFO, "error": logging.ERROR}


def process_map_result(result: str | dict[str, Any]) -> PageMap:
    """The PageMap for what the script of `iris_map` returned in a client's own browser."""
    from iris.mcp.no_browser.page import read_map

    return read_map(result)


def run(args: argparse.Namespace) -> int:
    def read_settings() -> Settings:
        from iris.settings import load_settings

        headless = False if args.headed else None
        return load_settings(project_dir=args.project_dir, headless=headless, timeout_ms=args.timeout_ms)

    config = config_from(args)
    if args.project_dir and not os.path.isdir(os.path.expanduser(args.project_dir)):
        raise UsageError(f"--project-dir {args.project_dir} is not a folder.", reason="bad_setting")
    if importlib.util.find_spec("mcp") is None:
        raise IrisError('The MCP server needs an extra: pip install "empirica-iris[mcp]".', reason="missing_extra")
    level = _LOG_LEVELS.get(os.environ.get("IRIS_LOG_LEVEL", "").lower(), logging.WARNING)
    logging.basicConfig(level=level, format="iris: %(message)s")

    from iris.mcp.transports import serve

    serve(read_settings, config)
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m iris.mcp.server",
        description="Serve Iris to MCP clients.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add_arguments(parser)
    try:
        return run(parser.parse_args(argv))
    except IrisError as error:
        print(f"iris: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
