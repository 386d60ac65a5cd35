"""Describe the surface of whichever Iris is installed, as plain data, from its public entry points alone."""

import contextlib
import importlib
import inspect
import io
import json
import re
import subprocess
import sys
import typing
import urllib.request
from importlib.metadata import entry_points

from pydantic import BaseModel

IRIS = [sys.executable, "-m", "iris"]
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
LIST_TOOLS = [
    {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO},
    {"jsonrpc": "2.0", "method": "notifications/initialized"},
    {"jsonrpc": "2.0", "id": 2, "method": "tools/list"},
]
fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open


def resolve(path):
    """What `module:name.member` names, as `from module import name` would find it."""
    module, _, names = path.partition(":")
    found = importlib.import_module(module)
    for name in filter(None, names.split(".")):
        found = getattr(found, name)
    return found


def parameters(function):
    """Words such as `lesson`, `params=None`, `*`, `**settings`. A default that is no literal is `...`."""
    words = []
    for p in inspect.signature(function).parameters.values():
        if p.kind is p.KEYWORD_ONLY and not any(word.startswith("*") for word in words):
            words.append("*")
        stars = {p.VAR_POSITIONAL: "*", p.VAR_KEYWORD: "**"}.get(p.kind, "")
        literal = p.default is None or type(p.default) in (bool, int, float, str) or p.default == ()
        words.append(stars + p.name + ("" if p.default is p.empty else f"={p.default!r}" if literal else "=..."))
    return ["async", *words] if inspect.iscoroutinefunction(function) else words


def _within(annotation):
    yield annotation
    for argument in typing.get_args(annotation):
        yield from _within(argument)


def models_in(annotation):
    return [part for part in _within(annotation) if isinstance(part, type) and issubclass(part, BaseModel)]


def models_at(path):
    """The models at `module:Model/field/field`, so that a nested one is held without its own import path."""
    root, *fields = path.split("/")
    models = [resolve(root)]
    for field in fields:
        for model in models:
            model.model_rebuild()
        models = [
            m
            for model in models
            if field in model.model_fields
            for m in models_in(model.model_fields[field].annotation)
        ]
    return models


def command(*words):
    """The exit code and the output of the `iris` command, run in this process."""
    [script] = entry_points(group="console_scripts", name="iris")
    argv, sys.argv = sys.argv, ["iris", *words]
    try:
        with contextlib.redirect_stdout(io.StringIO()) as output:
            code = script.load()()
    except SystemExit as stop:
        code = stop.code
    finally:
        sys.argv = argv
    return code, output.getvalue()


def flags(name):
    """Each flag in a command's help, and `--flag=choice` for each of its choices."""
    code, text = command(*name.split(), "--help")
    assert code == 0, name
    found = set()
    for line in re.findall(r"(?m)^  (-\S+(?: \S+)*)", text):
        for flag, choices in re.findall(r"(?:^|, )(--?[\w-]+)(?: \{(\S+)\})?", line):
            found.update([flag, *(f"{flag}={choice}" for choice in choices.split(",") if choice)])
    return sorted(found - {"-h", "--help"})


def mcp_tools(mode):
    """The arguments and the required ones of each tool that the command `iris MODE` lists."""
    reply = (_over_http if "http" in mode else _over_stdio)([*IRIS, *mode.split()])
    return {tool["name"]: described(tool["inputSchema"]) for tool in reply["result"]["tools"]}


def _over_stdio(words):
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        for message in LIST_TOOLS:
            print(json.dumps(message), file=server.stdin, flush=True)
            if "id" in message:
                reply = json.loads(server.stdout.readline())
        server.terminate()
    return reply


def _over_http(words):
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
        try:
            origin = printed_origin(server.stderr)
            fetch(f"{origin}/health").close()
            for message in LIST_TOOLS:
                with fetch(urllib.request.Request(f"{origin}/mcp", json.dumps(message).encode(), headers)) as reply:
                    headers.setdefault("Mcp-Session-Id", reply.headers.get("Mcp-Session-Id", ""))
                    body = reply.read().decode()
        finally:
            server.terminate()
    return json.loads(body[body.index("{") :])


def printed_origin(lines):
    return next(found[0] for line in lines if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))


def described(root):
    """Nested arguments are `steps.point`, and the members of an enum `format=svg`."""
    arguments, required = set(), set()

    def walk(schema, path, seen):
        if (ref := schema.get("$ref")) and ref not in seen:
            walk(root["$defs"][ref.rpartition("/")[2]], path, {*seen, ref})
        arguments.update(f"{path}={value}" for value in schema.get("enum", ()))
        required.update(f"{path}.{name}".lstrip(".") for name in schema.get("required", ()))
        for name, inner in schema.get("properties", {}).items():
            arguments.add(inside := f"{path}.{name}".lstrip("."))
            walk(inner, inside, seen)
        for inner in (*schema.get("anyOf", ()), *schema.get("oneOf", ()), schema.get("items")):
            if isinstance(inner, dict):
                walk(inner, path, seen)

    walk(root, "", set())
    return {"arguments": sorted(arguments), "required": sorted(required)}
