"""Files that hold a trace while the database cannot: beside it, or else in the temp folder."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from iris.files import replacing

FORMAT_VERSION = 1


def write(database: Path, content: str) -> Path | None:
    for folder in _folders(database):
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if _is_ours(folder):
                with replacing(file := folder / f"{os.urandom(8).hex()}.json", private=True) as draft:
                    draft.write_text(content, encoding="utf-8")
                return file
    return None


def waiting(database: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Each spooled file with its content. One that is damaged, or from a newer Iris, is left where it is."""
    for folder in _folders(database):
        for file in sorted(folder.glob("*.json")) if _is_ours(folder) else ():
            try:
                content = json.loads(file.read_text(encoding="utf-8"))
            except (OSError, ValueError):
                continue
            if isinstance(content, dict) and content.get("format_version") == FORMAT_VERSION:
                yield file, content


def _folders(database: Path) -> list[Path]:
    # tempfile.gettempdir() writes a probe file, which is slow for every open and fails on a full disk.
    temp = next(filter(None, map(os.environ.get, ("TMPDIR", "TEMP", "TMP"))), "/tmp")
    name = os.fsencode(database)
    key = f"{zlib.crc32(name):08x}{zlib.crc32(name[::-1]):08x}"
    return [database.with_name(database.name + "-rescued"), Path(temp, f"iris-rescued-{key}")]


def _is_ours(folder: Path) -> bool:
    """The temp folder is shared, so another user could have made this name."""
    try:
        return not hasattr(os, "getuid") or folder.lstat().st_uid == os.getuid()
    except OSError:
        return False
