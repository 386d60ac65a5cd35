"""The project's ledger as one owner sees it: Empirica's once there is one, and from then on for good."""

from __future__ import annotations

import contextlib
import os
import threading
from typing import Literal

from iris.processes import Lease, new_token
from iris.sentinel.embedded import EmbeddedLedger
from iris.sentinel.empirica.ledger import EmpiricaLedger, Role
from iris.sentinel.empirica.state import Project, default_database, find_project
from iris.sentinel.entries import Entry
from iris.sentinel.publication import publish, publish_package
from iris.sentinel.rules import Transaction, is_open
from iris.settings import Settings

LedgerName = Literal["embedded", "empirica"]


class Ledger:
    def __init__(self, settings: Settings, role: Role, *, after: Ledger | None = None) -> None:
        self._settings = settings
        self._role = role
        self._token = new_token()
        self._watched = str(default_database(settings.project_dir))
        self._embedded = EmbeddedLedger(settings.state_dir, self._token, settings.tenant, settings.retention_days)
        self._choosing = threading.Lock()
        self._submitting = threading.Lock()
        self._publication: Lease | None = None
        self._closed = False
        self._project: Project | None = (after and after._project) or find_project(settings.project_dir)
        self._empirica = EmpiricaLedger(self._project, self._token, role) if self._project else None
        if role == "server":
            publish_package()
            # Where the folder cannot be written, the first assessment says so.
            with contextlib.suppress(OSError):
                self._publication = publish(settings.state_dir, self._token)

    def _chosen(self) -> EmbeddedLedger | EmpiricaLedger:
        if self._empirica is None and (os.path.lexists(self._watched) or os.environ.get("EMPIRICA_SESSION_DB")):
            with self._choosing:
                if self._empirica is None and (project := find_project(self._settings.project_dir)):
                    self._project, self._empirica = project, EmpiricaLedger(project, self._token, self._role)
        return self._empirica or self._embedded

    @property
    def name(self) -> LedgerName:
        return "embedded" if self._chosen() is self._embedded else "empirica"

    def state(self) -> Transaction | None:
        if self._closed:
            return Transaction(None, None, None, abandoned=True)
        return self._chosen().state()

    def submit(self, entry: Entry) -> bool:
        """False if there was no open transaction to add it to."""
        with self._submitting:
            if self._closed or not (entry.phase == "preflight" or is_open(self.state())):
                return False
            self._chosen().submit(entry)
            return True

    def describe(self) -> str:
        return self._chosen().describe()

    def close(self) -> None:
        self._closed = True
        if self._publication:
            self._publication.release()
        self._embedded.close()
        if self._empirica:
            self._empirica.close()
