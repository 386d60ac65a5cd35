"""Empirica's database as the ledger: read directly, written only by Empirica's own command.

The gate follows the instance that the `empirica` command would use here. A PREFLIGHT that Iris submits names a lease,
so it stops counting when its program ends. Where nobody chose an instance, it goes to a private one.
"""

from __future__ import annotations

import contextlib
import shutil
from typing import Literal

from iris.errors import IrisError
from iris.processes import Lease, is_held, sweep
from iris.sentinel.empirica import command as empirica_command
from iris.sentinel.empirica.state import (
    GO_AHEAD_MARK,
    InstanceReader,
    Project,
    Reading,
    current_instance,
    named_instance,
    owner_mark,
)
from iris.sentinel.entries import Entry
from iris.sentinel.rules import Transaction, is_open

Role = Literal["script", "server", "go_ahead"]

_PRIVATE = "iris-run-"
# Empirica takes 2,000 characters of task and 5,000 of reasoning.
_MAX_NOTE = 900
_MAX_CONTEXT = 4_000


class EmpiricaLedger:
    def __init__(self, project: Project, token: str, role: Role) -> None:
        self._project = project
        self._token = token
        self._lease: Lease | None = None
        self._private = InstanceReader(project, _PRIVATE + token)
        self._shared = self._private if role == "go_ahead" else InstanceReader(project, current_instance())
        self._opens_in = self._shared if role == "server" or named_instance() else self._private

    def state(self) -> Transaction | None:
        return self._follow()[1].transaction

    def _follow(self) -> tuple[InstanceReader, Reading]:
        if self._lease is None or self._opens_in is self._shared:
            return self._shared, self._shared.read()
        own = self._private.read()
        if not is_open(own.transaction) and (shared := self._shared.read()).row > own.row:
            return self._shared, shared
        return self._private, own

    def submit(self, entry: Entry) -> None:
        note = entry.note[:_MAX_NOTE]
        payload: dict[str, object] = {"vectors": {"know": entry.know, "uncertainty": entry.uncertainty}}
        if entry.phase == "preflight":
            reader = self._opens_in
            before = reader.read()
            self._take_lease()
            session = reader.live_session() or self._create_session(reader)
            marks = owner_mark(self._token) + (GO_AHEAD_MARK if entry.go_ahead else "")
            payload.update(task_context=note, reasoning=f"{marks} {note}")
        else:
            reader, before = self._follow()
            session = before.session or ""
            context = entry.context_json(_MAX_CONTEXT)
            payload["reasoning"] = f"{note}\nPage context: {context}".strip() if context else note
        command = f"{entry.phase}-submit"
        self._run(reader, [command, "-"], {"session_id": session, **payload})
        after = reader.read()
        stored = {
            "preflight": after.row > before.row,
            "check": after.transaction is not None and after.transaction.decision is not None,
            "postflight": not is_open(after.transaction),
        }
        if not stored[entry.phase]:
            raise empirica_command.failure(self._project, command, f"nothing reached {self._project.database}")

    def _take_lease(self) -> None:
        if self._lease is not None:
            return
        try:
            sweep(self._project.leases)
            self._lease = Lease(self._project.leases, self._token)
            (self._project.leases / self._token).mkdir(exist_ok=True)
        except OSError as error:
            message = f"{self._project.leases} cannot be written: {error}. Make the folder writable."
            raise IrisError(message, reason="ledger_unreadable") from None
        self._sweep()

    def _create_session(self, reader: InstanceReader) -> str:
        # Creating a session ends those of the same agent name, unless both have an instance and the two differ.
        agent = "iris-run" if reader is self._private else "iris-agent" if reader.instance else "iris-headless"
        return str(self._run(reader, ["session-create", "--ai-id", agent, "--output", "json"]).get("session_id", ""))

    def _run(self, reader: InstanceReader, arguments: list[str], payload: object = None) -> dict[str, object]:
        home = self._project.leases / self._token if reader is self._private else None
        return empirica_command.run(self._project, reader.instance, home, arguments, payload)

    def _sweep(self) -> None:
        """Remove what ended owners left: Empirica offers an open transaction file to the next agent that starts."""
        with contextlib.suppress(OSError):
            for home in self._project.leases.glob("*-*"):
                if home.is_dir() and not is_held(self._project.leases, home.name):
                    for file in (self._project.root / ".empirica").glob(f"*_{_PRIVATE}{home.name}.json"):
                        file.unlink(missing_ok=True)
                    shutil.rmtree(home, ignore_errors=True)

    def describe(self) -> str:
        self.state()
        instance = f"instance {self._shared.instance}" if self._shared.instance else "no instance"
        missing = "" if empirica_command.find_command() else '; to submit, run `pip install "empirica-iris[empirica]"`'
        return f"Empirica, in {self._project.database} ({instance}){missing}"

    def close(self) -> None:
        self._private.close()
        self._shared.close()
        if self._lease is not None:
            self._lease.release()
            self._lease = None
            self._sweep()
