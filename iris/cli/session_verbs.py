"""The verbs of a shell session that are not one step: opening, looking, assessing, saving, resuming and closing."""

from __future__ import annotations

import argparse
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

from iris.cli.common import add_browser_arguments, address, parse_params, printable
from iris.cli.in_session import add_session_arguments, browser_options, call, save_picture, session_of, show
from iris.errors import IrisError, UsageError
from iris.shell import skill
from iris.shell.client import Message, Session, crash_notice
from iris.shell.sessions import every_session, project_dir

_STATUS_S = 5


def _add_numbers(parser: argparse.ArgumentParser, *, required: bool) -> None:
    parser.add_argument("--know", type=float, required=required, metavar="N", help="how well you know the job, 0 to 1")
    parser.add_argument("--uncertainty", type=float, required=required, metavar="N", help="how unsure you are, 0 to 1")
    parser.add_argument("--intent", default="", metavar="TEXT", help="what you mean to do, or what came of it")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, name = parser.add_argument, parser.prog.rpartition(" ")[2]
    if name == "open":
        add("url", metavar="URL", help="the page to start on")
        _add_numbers(parser, required=False)
        add("--base-url", metavar="URL", help="the site of relative addresses and of lessons")
        add("--cdp-url", metavar="URL", help="use a Chrome that runs with a debugging port")
        add("--idle-timeout-s", type=float, metavar="S", help="end the session after so long unused (3600)")
        add_browser_arguments(parser)
    elif name == "assess":
        add("phase", choices=("preflight", "check", "postflight"))
        _add_numbers(parser, required=True)
    elif name == "find":
        add("words", metavar="WORD", nargs="*", help="words that a line must all have")
        add("--role", help="only controls of this role")
        add("--links", action="store_true", help="add where links lead")
    elif name == "read":
        add("what", nargs="?", default="text", choices=("text", "console", "network", "tabs", "screenshot", "js"))
        add(
            "words", metavar="WORD", nargs="*", help="words that a line must all have; for js, a script that only reads"
        )
        add("--start", type=int, metavar="N", help="go on from here")
        add("--out", type=Path, metavar="FILE", help="where a screenshot goes")
        add("--marks", action="store_true", help="draw the refs on a screenshot")
        add("--full-page", action="store_true", help="a screenshot of the whole page")
    elif name == "act":
        add("steps", metavar="JSON", help="a list of a lesson's steps, or - for standard input")
        add("--param", action="append", default=[], metavar="NAME=VALUE", help="fill a {{NAME}}")
    elif name == "eval":
        add("script", metavar="SCRIPT", help="JavaScript, or - for standard input")
    elif name == "save":
        add("name", metavar="NAME", help="what to call the lesson")
        add("--description", metavar="TEXT", help="what the job does")
        add("--param", action="append", default=[], metavar="NAME=VALUE", help="name what was typed or picked as VALUE")
        add("--answer", action="append", choices=("yes", "no"), help="answer its next question")
        add("--last", type=int, metavar="N", help="the last N steps (default: those since the last save or run)")
        add("--overwrite", action="store_true", help="replace a lesson of this name")
    elif name == "resume":
        add("ref", metavar="REF", nargs="?", help="the element that the step is to use")
        add("--landed", choices=("yes", "no"), help="whether a step of unknown outcome took effect")
        add("--heal", choices=("update",), help="keep the choice and the heals, once the run is confirmed")
    elif name in ("sessions", "close"):
        add("--all", action="store_true", help="of every project" if name == "sessions" else "all of this project's")
    if name in ("open", "find", "read", "act", "eval"):
        add("--max-tokens", type=int, metavar="N", help="the reply's budget")
    add_session_arguments(parser)


def _assessment(args: argparse.Namespace, phase: str) -> Message:
    return {"phase": phase, "know": args.know, "uncertainty": args.uncertainty, "intent": args.intent}


def _open(args: argparse.Namespace) -> Message:
    if (args.know is None) != (args.uncertainty is None):
        raise UsageError("Give both --know and --uncertainty, each from 0 to 1.", reason="bad_argument")
    if args.idle_timeout_s is not None and not 0 < args.idle_timeout_s < float("inf"):
        raise UsageError("--idle-timeout-s must be more than 0.", reason="bad_argument")
    for kind in skill.outdated(project_dir()):
        print(f"iris: The project's skill is for another version. Run `iris install --skill {kind}`.", file=sys.stderr)
    url, options = address(args.url), browser_options(args) | ({"base_url": args.base_url} if args.base_url else {})
    visit = {"steps": [{"action_type": "navigate", "action_value": url}], "max_tokens": args.max_tokens}
    if args.know is None:
        return call(args, "iris_act", visit, start_with=options)
    args.intent = args.intent or f"Work on {url.partition('?')[0].rpartition('@')[2]}"
    gate = call(args, "iris_assess", _assessment(args, "preflight"), start_with=options, facts=True)
    if not gate["ok"]:
        return gate
    facts = gate["facts"]
    if facts["gate_open"]:
        page = call(args, "iris_act", visit)
    else:
        page = call(args, "iris_map", {"url": url, "max_tokens": args.max_tokens})
    said = gate["text"] if "last_know" in facts else facts["next"]
    return {**page, "text": f"{said}\n{page['text']}", "facts": {**page["facts"], **facts}}


def _assess(args: argparse.Namespace) -> Message:
    return call(
        args, "iris_assess", _assessment(args, args.phase), start_with={} if args.phase == "preflight" else None
    )


def _find(args: argparse.Namespace) -> Message:
    given = {"query": " ".join(args.words), "role": args.role, "links": args.links, "max_tokens": args.max_tokens}
    return call(args, "iris_find", given)


def _read(args: argparse.Namespace) -> Message:
    given = {name: getattr(args, name) for name in ("what", "start", "marks", "full_page", "max_tokens")}
    reply = call(args, "iris_read", {**given, "script" if args.what == "js" else "query": " ".join(args.words)})
    return save_picture(reply, args.out or project_dir() / f".empirica/iris/screenshots/{time.time_ns() // 10**6}.png")


def _act(args: argparse.Namespace) -> Message:
    steps = sys.stdin.read() if args.steps == "-" else args.steps
    return call(args, "iris_act", {"steps": steps, "params": parse_params(args.param), "max_tokens": args.max_tokens})


def _eval(args: argparse.Namespace) -> Message:
    script = sys.stdin.read() if args.script == "-" else args.script
    return call(args, "iris_act", {"script": script, "max_tokens": args.max_tokens})


def _save(args: argparse.Namespace) -> Message:
    given = {name: getattr(args, name) for name in ("name", "description", "last", "overwrite")}
    if args.last is not None and args.last < 1:
        raise UsageError("--last must be at least 1.", reason="bad_argument")
    return call(args, "iris_record", {**given, "params": parse_params(args.param), "answers": args.answer})


def _discard(args: argparse.Namespace) -> Message:
    return call(args, "iris_record", {"action": "discard"})


def _resume(args: argparse.Namespace) -> Message:
    landed = args.landed and args.landed == "yes"
    return call(args, "iris_execute", {"resume": True, "choice": args.ref, "landed": landed, "heal": args.heal})


def _living(*, everywhere: bool) -> tuple[list[Session], list[str]]:
    """The sessions that are open, and a line for each that had crashed."""
    project, sessions, notices = project_dir(), [], []
    for files in every_session():
        note = files.read()
        if not note or not (everywhere or note["project"] == str(project)):
            continue
        if (left := files.clear_if_dead()) is None:
            sessions.append(Session(Path(note["project"]), note["session"], files))
        elif left:
            notices.append(crash_notice(left))
    return sorted(sessions, key=lambda session: (session.project, session.name)), notices


def _done(lines: list[str], **facts: object) -> Message:
    return {"ok": True, "code": 0, "text": "\n".join(lines), "facts": facts}


def _sessions(args: argparse.Namespace) -> Message:
    sessions, lines = _living(everywhere=args.all)
    listed = []
    for session in (session for session in sessions if args.session in (None, session.name)):
        try:
            status = session.request({"command": "status"}, patience_s=_STATUS_S)
            gate = "open" if status["gate_open"] else "closed"
            state = (
                f"gate {gate}, idle {status['idle_s']} s, {json.dumps(status['url']) if status['url'] else 'no page'}"
            )
        except IrisError:
            status, state = {"ok": False}, "does not answer"
        pid = session.files.read().get("pid")
        listed.append({"name": session.name, "project": str(session.project), "pid": pid, **status})
        lines.append(printable(f"{session.name}{f' in {session.project}' * args.all}: {state}"))
    none = "No session is open." if args.all else f"No session is open in {project_dir()}."
    return _done(lines if listed else [*lines, none], sessions=listed)


def _close(args: argparse.Namespace) -> Message:
    sessions, lines = _living(everywhere=False)
    closed = [session.name for session in (sessions if args.all else [session_of(args)]) if session.close()]
    lines += [f'Closed session "{name}".' for name in closed] or ["There was no session to close."]
    return _done(lines, closed=closed)


_HANDLERS: dict[str, Callable[[argparse.Namespace], Message]] = {
    "open": _open, "assess": _assess, "find": _find, "read": _read, "act": _act, "eval": _eval, "save": _save,
    "discard": _discard, "resume": _resume, "sessions": _sessions, "close": _close,
}  # fmt: skip


def run(args: argparse.Namespace) -> int:
    return show(args, _HANDLERS[args.command](args))
