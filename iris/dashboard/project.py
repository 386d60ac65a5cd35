"""What the pages read: the trace store, and the project's jobs and lesson files."""

from __future__ import annotations

from iris.evaluation.history import History
from iris.lessons.storage import LessonStore
from iris.settings import Settings
from iris.traces.store import TraceStore


class Project(History):
    def __init__(self, store: TraceStore, settings: Settings, job_store: str | None = None) -> None:
        super().__init__(store)
        self.settings = settings
        self.job_stores = [None, job_store] if job_store else [None]
        """The project's own, and a PostgreSQL one."""
        self.lessons = LessonStore(settings.path(settings.lessons_dir))
