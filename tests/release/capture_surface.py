"""Write fixtures/release/surface.json. With RELEASE a checkout of the released commit, from this checkout's root:

PYTHONPATH=RELEASE:. python -P -m tests.release.capture_surface [MORE_DOCS...]
"""

import enum
import inspect
import json
import os
import re
import sys
import tempfile
from pathlib import Path

from pydantic import BaseModel

import iris
from iris.settings import load_settings
from tests.release import surface
from tests.release.stored import FOLDER

RELEASE = Path(iris.__file__).parents[1]
PAGES = [RELEASE / "README.md", RELEASE / "playwright.config.md", *RELEASE.glob("docs/*.md"), *map(Path, sys.argv[1:])]
DOCS = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
CODE_WORDS = set(re.findall(r"\w+", " ".join(re.findall(r"(?s)```.*?```|`[^`]+`", DOCS))))

IMPORTS = {
    "iris": " ".join([*iris.__all__, "async_api"]),
    "iris.async_api": "Browser attach connect launch replay",
    "iris.batch": "",
    "iris.batch.matching": "choose",
    "iris.batch.results": "RunResult",
    "iris.bulk": "JobResult answer_rows read_rows run_rows",
    "iris.context": "",
    "iris.errors": "GateDenied IrisError ReplayError UsageError",
    "iris.evaluation": "Evaluator evaluate",
    "iris.lessons": "",
    "iris.lessons.browser_schema": "BrowserActionType BrowserLesson BrowserLessonStep",
    "iris.lessons.devtools": "import_recording",
    "iris.lessons.script": "export_script",
    "iris.lessons.storage": "LessonStore read_lesson write_lesson",
    "iris.mapper": "",
    "iris.mapper.page_map": "Bounds MappedElement PageMap Viewport",
    "iris.mcp": "",
    "iris.mcp.server": "process_map_result",
    "iris.report": "render_trace write_report",
    "iris.sentinel": "",
    "iris.settings": "load_settings",
    "iris.traces.records": "Span Trace",
    "iris.traces.store": "TraceStore",
}
CONSTRUCTED = ("Target", "LessonStore", "Evaluator")
# The docs have these words, but for other things.
NAMESAKES = ("Bounds.contains", "TraceStore.attach", "TraceStore.batch")
COMMANDS = "demo install doctor map record run lessons report dashboard mcp worker"
LESSON_COMMANDS = "show check search import export schema"
MCP_MODES = ("mcp", "mcp --no-browser", "mcp --tools eval")
ROUTES = "/ /runs /traces /denials /heals /evaluations /rules /traces/{trace_id} /traces/{trace_id}/report"
# The docs name these in sentences, and the others in tables.
REASONS_IN_PROSE = "job_running"


def python():
    calls, members, models, seen = {}, {}, {}, set()

    def add_model(path, model):
        if model not in seen:
            seen.add(model)
            model.model_rebuild()
            models[path] = " ".join(name + "!" * field.is_required() for name, field in model.model_fields.items())
            for name, field in model.model_fields.items():
                for inner in surface.models_in(field.annotation):
                    waiting.append((f"{path}/{name}", inner))

    waiting, done = [], set()
    for path in (f"{module}:{name}" for module, names in IMPORTS.items() for name in names.split()):
        found = surface.resolve(path)
        if found in done:
            continue
        done.add(found)
        if inspect.isfunction(found) or found.__name__ in CONSTRUCTED:
            calls[path] = ", ".join(surface.parameters(found))
        if not inspect.isclass(found):
            continue
        if issubclass(found, BaseModel):
            add_model(path, found)
        own = [name for name in dir(found) if name[0] != "_" and not hasattr(BaseModel, name)]
        own = [name for name in own if name in CODE_WORDS and f"{found.__name__}.{name}" not in NAMESAKES]
        if issubclass(found, enum.Enum):
            own = list(found.__members__)
        for name in own:
            if inspect.isfunction(member := getattr(found, name)) or inspect.ismethod(member):
                calls[f"{path}.{name}"] = ", ".join(surface.parameters(member))
            else:
                members[path] = f"{members.get(path, '')} {name}".strip()
    while waiting:
        add_model(*waiting.pop(0))
    return {"calls": calls, "members": members, "models": models}


def column(heading):
    """The code words under that heading, in any table of the docs."""
    words = set()
    for table in re.findall(r"(?m)(?:^\|.*\n)+", DOCS):
        head, *body = ([cell.strip() for cell in line.split("|")] for line in table.splitlines())
        if heading in head:
            words.update(word for row in body for word in re.findall(r"`(\w+)`", row[head.index(heading)]))
    return words


def reasons():
    sources = "\n".join(file.read_text(encoding="utf-8") for file in RELEASE.glob("iris/**/*.py"))
    raised = set(re.findall(r'reason="(\w+)"', sources)) & set(re.findall(r"`(\w+):?`", DOCS))
    return sorted(
        (column("`reason`") | raised | set(REASONS_IN_PROSE.split())) - column("Error kind") - column("`status`")
    )


def main():
    os.chdir(tempfile.mkdtemp())
    names = [*COMMANDS.split(), *(f"lessons {name}" for name in LESSON_COMMANDS.split())]
    data = {
        "imports": IMPORTS,
        **python(),
        "commands": {name: " ".join(surface.flags(name)) for name in names},
        "settings": load_settings().model_dump(mode="json", exclude={"project_dir"}),
        **{
            mode: {name: {k: " ".join(v) for k, v in tool.items()} for name, tool in surface.mcp_tools(mode).items()}
            for mode in MCP_MODES
        },
        "words": {
            "reasons": " ".join(reasons()),
            "citation_error_kinds": " ".join(sorted(column("Error kind"))),
            "dashboard_routes": ROUTES,
        },
    }
    sections = (
        f' "{name}": {{\n' + ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in entries.items()) + "\n }"
        for name, entries in data.items()
    )
    (FOLDER / "surface.json").write_text("{\n" + ",\n".join(sections) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
