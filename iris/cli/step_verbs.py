"""The verbs that are one step of `iris_act`, like `iris click e9`. This spells the step, and the server checks it."""

from __future__ import annotations

import argparse
import json
import re
import sys
from typing import Any, NamedTuple

from iris.cli.common import address, parse_params
from iris.cli.in_session import add_session_arguments, call, show, whole_path
from iris.errors import UsageError

Step = dict[str, Any]


class Verb(NamedTuple):
    action: str
    usage: str
    """Its words. Those in brackets may be left out, and the one that is not TARGET is the step's value."""


VERBS = {
    "click": Verb("click", "TARGET"),
    "type": Verb("type", "TARGET TEXT"),
    "set": Verb("form_input", "TARGET VALUE..."),
    "key": Verb("key", "[TARGET] KEY"),
    "hover": Verb("hover", "TARGET"),
    "scroll": Verb("scroll", "[TARGET] [PIXELS]"),
    "drag": Verb("drag", "TARGET ONTO"),
    "upload": Verb("upload", "TARGET FILE..."),
    "download": Verb("download", "TARGET [FILE]"),
    "goto": Verb("navigate", "URL"),
    "back": Verb("back", ""),
    "forward": Verb("forward", ""),
    "reload": Verb("reload", ""),
    "tab": Verb("tab", "WHICH"),
    "wait": Verb("wait", "[TARGET] [SECONDS]"),
    "extract": Verb("extract", "[TARGET] [WHAT]"),
    "expect": Verb("assert", "[TARGET] [TEXT]"),
}
_REF = re.compile(r"@?(e\d+)")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_READINGS = re.compile(r"text|value|table|url|title|@\S+")
_TARGET = (
    "TARGET is a ref such as e5, or a name such as Save. With --selector, leave it out.\n"
    "{{name}} in a value is a secret or a --param. Put -- before a value that starts with a hyphen."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    name = parser.prog.rpartition(" ")[2]
    verb, add = VERBS[name], parser.add_argument
    parser.usage = f"iris {name} {verb.usage} [options]".replace("  ", " ")
    add("words", nargs="*", help=argparse.SUPPRESS)
    if "TARGET" in verb.usage:
        parser.epilog = _TARGET
        add("--role", help="the target's role, such as button")
        add("--in", dest="context", metavar="TEXT", help="text of the target's row, card or dialog")
        add("--selector", metavar="CSS", help="the target, where it has no ref or name")
    if name == "click":
        how = parser.add_mutually_exclusive_group()
        how.add_argument("--double", dest="action", action="store_const", const="double_click", help="click twice")
        how.add_argument("--right", dest="action", action="store_const", const="right_click", help="the right button")
    elif name == "type":
        add("--stdin", action="store_true", help="take TEXT from standard input, exactly as it is")
        add("--enter", action="store_true", help="then press Enter")
    elif name == "extract":
        add("--as", dest="output", metavar="NAME", help="the output's name (text, table and so on)")
        add("--next", metavar="TARGET", help="follow this control through all pages")
        add("--fields", metavar="JSON", help='read every match: {"key": {"element_selector": ...}}')
    elif name == "expect":
        add("--is", dest="condition", metavar="CONDITION", help="equals, absent, checked, url, count and so on")
    if name not in ("extract", "expect", "wait"):
        add("--dialog", metavar="ANSWER", help="for a dialog that this opens: accept, dismiss or accept:TEXT")
    add("--param", action="append", default=[], metavar="NAME=VALUE", help="fill a {{NAME}}")
    add("--timeout-ms", type=int, metavar="MS", help="how long to wait for the target")
    add("--max-tokens", type=int, metavar="N", help="the reply's budget")
    add_session_arguments(parser)


def _literal(text: str) -> str:
    return text.replace("{{", "{{{{")


def _target(word: str) -> Step:
    ref = _REF.fullmatch(word)
    return {"element_ref": ref[1]} if ref else {"element_name": word}


def _starts_with_target(args: argparse.Namespace, usage: list[str], words: list[str]) -> bool:
    if not words or "TARGET" not in "".join(usage[:1]) or args.selector:
        return False
    if usage[0] == "TARGET" or len(words) > 1:
        return True
    # One word, which may be either.
    if args.command == "expect":
        return bool(_REF.fullmatch(words[0]) or args.condition in ("visible", "absent", *_STATES))
    if args.command == "extract":
        return not _READINGS.fullmatch(words[0])
    return args.command != "key" and not _NUMBER.fullmatch(words[0])


_STATES = ("checked", "unchecked", "enabled", "disabled")


def steps_of(args: argparse.Namespace) -> list[Step]:
    name, given = args.command, vars(args)
    verb, words = VERBS[name], list(args.words)
    usage = verb.usage.split()
    step: Step = {"action_type": given.get("action") or verb.action}
    if _starts_with_target(args, usage, words):
        step |= _target(words.pop(0))
    step |= {f"element_{part}": given.get(part) for part in ("role", "context", "selector") if given.get(part)}
    if given.get("stdin"):
        words.append(_literal(sys.stdin.read().removesuffix("\n")))
    value = next((word for word in usage if "TARGET" not in word), "")
    least, most = int(bool(value) and "[" not in value), len(words) if "..." in value else int(bool(value))
    if not least <= len(words) <= most or (usage[:1] == ["TARGET"] and len(step) == 1):
        # The words are not echoed, as one may be a password.
        advice = " Put quotes around text that has spaces." * (len(words) > most > 0)
        raise UsageError(f"Write it as: iris {name} {verb.usage}".rstrip() + f".{advice}", reason="bad_argument")
    if name == "upload":
        words = [_literal(whole_path(word)) for word in words]
    elif name == "goto":
        words = [address(words[0])]
    if name == "drag" and not re.fullmatch(r"-?\d+,-?\d+", words[0]):
        step["to"] = _target(words[0])
    elif words:
        step["action_value"] = "\n".join(words)
    if name == "extract":
        step["output"] = args.output or ("rows" if args.fields else words[0].lstrip("@") if words else "text")
        step |= {"next": args.next and _target(args.next), "fields": args.fields}
    step |= {"condition": given.get("condition"), "timeout_ms": args.timeout_ms}
    steps = [{key: item for key, item in step.items() if item is not None}]
    steps += [{"action_type": "key", "action_value": "Enter"}] if given.get("enter") else []
    return steps + ([{"action_type": "dialog", "action_value": args.dialog}] if given.get("dialog") else [])


def run(args: argparse.Namespace) -> int:
    steps, params = steps_of(args), json.dumps(parse_params(args.param))
    return show(args, call(args, "iris_act", {"steps": steps, "params": params, "max_tokens": args.max_tokens}))
