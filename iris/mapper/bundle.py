"""Link the ES modules of `js/src` into one script that runs under any content security policy.

Accepts named relative imports and `export function|async function|const|class`; anything else raises.
"""

from __future__ import annotations

import posixpath
import re
from functools import cache
from pathlib import Path

_IMPORT = re.compile(r'^import\s*\{([^}]*)\}\s*from\s*"(\.[\w./-]+)\.js";', re.MULTILINE)
_EXPORT = re.compile(r"^export\s+((?:async\s+)?function|const|class)\s+(\w+)", re.MULTILINE)
_OTHER = re.compile(r"^(?:import|export)\b.*", re.MULTILINE)


def _folder() -> Path:
    package = Path(__file__).parent.parent
    return package / "_js" if (package / "_js").is_dir() else package.parent / "js" / "src"


@cache
def link(entry: str) -> str:
    """An expression whose value is the exports of `js/src/<entry>.js`."""
    linked: dict[str, str] = {}

    def visit(name: str, trail: tuple[str, ...]) -> None:
        if name in trail:
            raise ValueError(f"import cycle: {' > '.join((*trail, name))}")
        if name in linked:
            return
        source = (_folder() / f"{name}.js").read_text(encoding="utf-8")

        def imported(found: re.Match[str]) -> str:
            dependency = posixpath.normpath(posixpath.join(posixpath.dirname(name), found[2]))
            visit(dependency, (*trail, name))
            return f'const {{{found[1]}}} = $m["{dependency}"];'

        exports = ",".join(export for _, export in _EXPORT.findall(source))
        body = _EXPORT.sub(r"\1 \2", _IMPORT.sub(imported, source))
        if other := _OTHER.search(body):
            raise ValueError(f"{name}.js: cannot link `{other[0]}`")
        linked[name] = f'$m["{name}"] = (() => {{\n{body}\nreturn {{{exports}}};}})();'

    visit(entry, ())
    return '(() => {"use strict"; const $m = {};\n' + "\n".join(linked.values()) + f'\nreturn $m["{entry}"];}})()'
