"""The server's command line, shared by `iris mcp` and `python -m iris.mcp.server`."""

from __future__ import annotations

import argparse
import ipaddress
import os
import re
from dataclasses import dataclass, field

from iris.errors import UsageError

_TRANSPORTS = {"stdio": False, "http": True, "streamable-http": True}
_EXAMPLES = """examples:
  iris mcp
  iris mcp --transport http --port 3000
  iris mcp --cdp-url http://127.0.0.1:9222
  iris mcp --tools none --lesson-tools "shop_*" --setup log_in

Over HTTP, IRIS_API_KEY is the token that clients must send. It is required on any host but loopback."""


@dataclass(frozen=True)
class Config:
    http: bool = False
    host: str = "127.0.0.1"
    port: int = 3000
    api_key: str | None = field(default=None, repr=False)
    allowed_origins: tuple[str, ...] = ()
    tools: str = "browser"
    no_browser: bool = False
    cdp_url: str | None = field(default=None, repr=False)
    profile: str | None = None
    state: str | None = None
    approval_timeout_s: float = 120
    lesson_tools: str | None = None
    """A glob of the lessons that are tools of their own."""
    setup: str | None = None
    shell_session: str | None = None
    """The name of the shell session that this process is."""

    @property
    def browser_tools(self) -> bool:
        return self.tools in ("browser", "all")

    @property
    def starts_early(self) -> bool:
        """Over HTTP no client waits for the start, and a profile or a running Chrome is not ours to take unasked."""
        return not (self.http or self.no_browser or self.tools == "eval" or self.profile or self.cdp_url)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    parser.add_argument(
        "--tools", choices=("browser", "eval", "all", "none"), default="browser", help="which tools to serve (browser)"
    )
    parser.add_argument(
        "--lesson-tools", nargs="?", const="*", metavar="GLOB", help="also serve each lesson as a tool, lesson_NAME"
    )
    parser.add_argument("--setup", metavar="LESSON", help="a lesson that logs in for the lesson tools")
    parser.add_argument("--project-dir", metavar="DIR", help="where iris.toml and the lessons are (found from here)")
    parser.add_argument(
        "--approval-timeout-s", type=float, default=120, metavar="S", help="a question unanswered so long is a no (120)"
    )
    group = parser.add_argument_group("transport")
    group.add_argument("--transport", metavar="KIND", help="stdio or http (IRIS_TRANSPORT, or stdio)")
    group.add_argument("--http", action="store_const", const="http", dest="transport", help="--transport http")
    group.add_argument("--host", help="the address to listen on (IRIS_HOST, or 127.0.0.1)")
    group.add_argument("--port", help="0 picks a free one (IRIS_PORT, or 3000)")
    group.add_argument(
        "--allowed-origins", metavar="LIST", help="web pages that may call, by commas (IRIS_ALLOWED_ORIGINS, or local)"
    )
    group = parser.add_argument_group("browser")
    group.add_argument("--headed", action="store_true", help="show the browser's window")
    group.add_argument("--timeout-ms", type=int, metavar="MS", help="how long a step waits for its target (5000)")
    source = group.add_mutually_exclusive_group()
    source.add_argument("--state", metavar="FILE", help="start each client with a saved login")
    source.add_argument("--profile", metavar="DIR", help="keep cookies and storage in this folder")
    source.add_argument("--cdp-url", metavar="URL", help="use a Chrome that runs with a debugging port")
    source.add_argument("--no-browser", action="store_true", help="the client has a browser of its own")


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def config_from(args: argparse.Namespace) -> Config:
    def chosen(name: str, default: str) -> str:
        return str(getattr(args, name, None) or os.environ.get(f"IRIS_{name.upper()}") or default).strip()

    transport, host, port = chosen("transport", "stdio").lower(), chosen("host", "127.0.0.1"), chosen("port", "3000")
    if transport not in _TRANSPORTS:
        raise _bad(f'The transport must be "stdio" or "http", not "{transport}".')
    if not args.approval_timeout_s > 0:
        raise _bad("--approval-timeout-s must be more than 0.")
    if not args.lesson_tools and (args.tools == "none" or args.setup):
        raise _bad(f"{'--setup' if args.setup else '--tools none'} goes with --lesson-tools. Add that.")
    if args.lesson_tools and args.no_browser:
        raise _bad("--lesson-tools runs lessons in Iris's own browser. Leave out --no-browser.")
    http, api_key = _TRANSPORTS[transport], chosen("api_key", "") or None
    origins = tuple(filter(None, (part.strip().rstrip("/") for part in chosen("allowed_origins", "").split(","))))
    if http:
        if not re.fullmatch(r"[0-9]{1,5}", port) or int(port) > 65_535:
            raise _bad(f'The port must be a number from 0 to 65535, not "{port}".')
        if api_key is None and not is_loopback(host.strip("[]")):
            raise _bad(f"Other machines could reach {host}, so a token is required. Set IRIS_API_KEY.")
        for origin in origins:
            if not re.fullmatch(r"[a-zA-Z][\w+.-]*://[^/\s*]+(:\*)?", origin):
                raise _bad(f'"{origin}" is not an origin. Write "https://app.example", or "http://localhost:*".')
    return Config(
        http=http,
        host=host.strip("[]"),
        port=int(port) if http else 0,
        api_key=api_key,
        allowed_origins=origins,
        tools=args.tools,
        no_browser=args.no_browser,
        cdp_url=args.cdp_url,
        profile=args.profile,
        state=args.state,
        approval_timeout_s=args.approval_timeout_s,
        lesson_tools=args.lesson_tools,
        setup=args.setup,
    )


def _bad(message: str) -> UsageError:
    return UsageError(message, reason="bad_setting")
