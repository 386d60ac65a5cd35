"""Files: the project's folder, the encoding of a text, and replacing a file in one step.

Standard library only: the Claude Code hook runs this file too.
"""

from __future__ import annotations

import codecs
import contextlib
import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path

from iris.errors import UsageError

# UTF-32 comes first: one of its marks begins with one of UTF-16's.
_BYTE_ORDER_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8-sig": (codecs.BOM_UTF8,),
}


def find_project_dir(start: Path | None = None) -> Path:
    """The nearest folder with an `iris.toml`, or a repository root that has `.empirica/`, else `start`."""
    start = (start or Path.cwd()).absolute()
    for folder in (start, *start.parents):
        if os.path.lexists(folder / "iris.toml"):
            return folder
        if (folder / ".git").exists() and (folder / ".empirica").is_dir() and folder != Path.home():
            return folder
    return start


def encoding_of(data: bytes, stated: str | None = None) -> str:
    """That of the byte-order mark, else the stated one, else UTF-8. Never a guess: a wrong one garbles silently."""
    return next((name for name, marks in _BYTE_ORDER_MARKS.items() if data.startswith(marks)), stated or "utf-8")


@contextlib.contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """Gives an empty draft to write, which takes the file's place if the block succeeds. Raises OSError.

    A reader, or the disk after a crash, has the old content or the new.
    A `private` file is for its owner alone. Any other keeps the permissions that it had.
    """
    target = Path(os.path.realpath(path))  # a link stays a link
    draft = target.with_name(f".iris-{os.urandom(8).hex()}.tmp")
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if private else 0o666)) as file:
            if not private:
                with contextlib.suppress(OSError):
                    os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
            yield draft
            os.fsync(file.fileno())
        _replace(draft, target)
    finally:
        with contextlib.suppress(OSError):
            os.unlink(draft)
    with contextlib.suppress(OSError):  # Windows cannot open a folder
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def write_atomically(path: Path, content: bytes, *, private: bool = False, reason: str = "write_failed") -> None:
    try:
        with replacing(path, private=private) as draft:
            draft.write_bytes(content)
    except OSError as error:
        raise UsageError(
            f"{path} cannot be written: {error.strerror}. Nothing was changed. Check its folder, or choose another.",
            reason=reason,
        ) from None


def _replace(source: Path, target: Path) -> None:
    # Windows refuses while another process is reading the target.
    for _ in range(50 if os.name == "nt" else 0):
        with contextlib.suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(0.02)
    return os.replace(source, target)
