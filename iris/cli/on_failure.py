"""`--on-failure`: tell the operator's own command that a run did not end in full success."""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

from iris.errors import IrisError, UsageError
from iris.remedies import COMMAND_LINE
from iris.text import printable

_TIMEOUT_S = 300


def tell(args: argparse.Namespace, exit_code: int, text: str, **more: Any) -> None:
    """What the run has to say goes to standard input alone, so no text of a row or a page reaches the shell."""
    if not (exit_code and args.on_failure):
        return
    text = printable(f"Iris: {args.lesson} needs a look.\n{text}")
    summary = {"format_version": 1, "lesson": args.lesson, "exit_code": exit_code, "text": text, **more}
    environment = {name: value for name, value in os.environ.items() if not name.startswith("IRIS_SECRET_")}
    sys.stdout.flush()
    try:
        # Its output goes to standard error, which keeps that of --json whole.
        code = subprocess.run(
            args.on_failure,
            shell=True,
            input=json.dumps(summary).encode(),
            stdout=2,
            env=environment,
            timeout=_TIMEOUT_S,
        ).returncode
    except subprocess.TimeoutExpired:
        print(f"iris: the --on-failure command did not end within {_TIMEOUT_S} s.", file=sys.stderr)
    else:
        if code:
            print(f"iris: the --on-failure command exited with {code}.", file=sys.stderr)


@contextlib.contextmanager
def telling(args: argparse.Namespace) -> Iterator[None]:
    """A job that could not even start has failed too."""
    try:
        yield
    except IrisError as error:
        error.reword(COMMAND_LINE)
        tell(args, 2 if isinstance(error, UsageError) else 1, str(error), reason=error.reason)
        raise
    except KeyboardInterrupt:
        tell(args, 130, "It was interrupted.", reason="cancelled")
        raise
    except Exception as error:  # Its own words could hold a secret.
        tell(args, 1, f"Iris failed with {type(error).__name__}. See its log.", reason="internal_error")
        raise
