"""`iris install`: get a Chromium, or put the skill in the project."""

from __future__ import annotations

import argparse
import json
import sys
from dataclasses import asdict

from iris import __version__
from iris.browser.install import install_chromium
from iris.settings import load_settings
from iris.shell import skill

_EPILOG = """\
In order, Iris tries:
  1. the browser in IRIS_CHROMIUM or iris.toml, or a Chromium, Chrome or Edge that is already installed
  2. Playwright's download
  3. the system's packages, when run as root
If none works, it prints the command for you to run and exits 1. Running it again is harmless."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EPILOG
    parser.add_argument("--json", action="store_true", help="print the browser's path, source and version as JSON")
    parser.add_argument(
        "--skill",
        nargs="?",
        const="claude",
        choices=skill.FOLDERS,
        help="instead, write this version's SKILL.md to the project's .claude/skills (the default) or .agents/skills",
    )


def run(args: argparse.Namespace) -> int:
    if args.skill:
        path = skill.install(load_settings().project_dir, args.skill)
        said = f"Wrote the skill for Iris {__version__} to {path}. Do this again after an upgrade."
        print(json.dumps({"ok": True, "path": str(path), "version": __version__}) if args.json else said)
        return 0
    browser = install_chromium(load_settings().chromium, progress=lambda line: print(line, file=sys.stderr))
    if args.json:
        print(json.dumps({"ok": True, **asdict(browser)}))
    else:
        print(
            f"{'Found' if browser.source == 'found' else 'Installed'} {browser.version or 'Chromium'}: {browser.path}"
        )
    return 0
