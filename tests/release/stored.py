"""The files that the release wrote, and how they are put back into a project folder."""

import contextlib
import json
import re
import sqlite3
from pathlib import Path

FOLDER = Path(__file__).parents[2] / "fixtures" / "release"
# These stand for the order desk's address and the project folder in every file.
ORIGIN, PROJECT = "http://127.0.0.1:8000", "/project"


def text(name, origin=ORIGIN):
    content = (FOLDER / name).read_text(encoding="utf-8")
    return content.replace(ORIGIN, origin).replace(f'"{PROJECT}/', f'"{Path.cwd().as_posix()}/')


def load(name, origin=ORIGIN):
    return json.loads(text(name, origin))


def restore(name, origin=ORIGIN, folder="."):
    """Copy a file into the current folder. A dump becomes its database, where Iris keeps it."""
    dump = name.endswith(".sql")
    path = Path(".empirica/iris", re.sub(r"(_\d)?\.sql", ".db", name)) if dump else Path(folder, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if dump:
        with contextlib.closing(sqlite3.connect(path)) as database:
            database.executescript(text(name, origin))
    else:
        path.write_text(text(name, origin), encoding="utf-8")
    return path


def rows(path, sql):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(sql)]


def lost(old, new, path=""):
    """Where `new` lacks or changes something of `old`. It may have more keys, and another format version."""
    if isinstance(old, dict) and isinstance(new, dict):
        keys = old.keys() - {"format_version"}
        return [at for key in keys for at in lost(old[key], new.get(key, "(missing)"), f"{path}/{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [at for index, item in enumerate(old) for at in lost(item, new[index], f"{path}/{index}")]
    return [] if old == new else [f"{path}: {old!r} became {new!r}"]
