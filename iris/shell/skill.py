"""The skill that teaches an agent the verbs. The package and the Claude Code plugin carry the same file."""

from __future__ import annotations

from pathlib import Path

from iris import __version__
from iris.files import write_atomically

FOLDERS = {"claude": ".claude", "agents": ".agents"}


def text() -> bytes:
    package = Path(__file__).parent.parent
    checkout = package.parent / "plugins" / "claude-code-integration" / "skills" / "iris"
    return ((package / "_skill" if (package / "_skill").is_dir() else checkout) / "SKILL.md").read_bytes()


def place(project: Path, kind: str) -> Path:
    return project / FOLDERS[kind] / "skills" / "iris" / "SKILL.md"


def install(project: Path, kind: str) -> Path:
    write_atomically(path := place(project, kind), text())
    return path


def outdated(project: Path) -> list[str]:
    """The kinds that are installed for another version. A user's own edits do not count."""
    mark = f'version: "{__version__}"'.encode()
    return [kind for kind in FOLDERS if (path := place(project, kind)).is_file() and mark not in path.read_bytes()]
