"""A folder of lessons, one `<name>.json` each, which any number of processes may share."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path

from iris.errors import UsageError
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.calls import called_by
from iris.lessons.catalog import Entry, catalog_of, host_of, place_of
from iris.lessons.files import read_lesson, write_lesson
from iris.lessons.tree import every_step
from iris.lessons.url_patterns import matches
from iris.lessons.validation import check_lesson
from iris.remedies import Remedy
from iris.settings import load_settings
from iris.text import did_you_mean, quoted, similar

__all__ = ["LessonStore", "read_lesson", "write_lesson"]

_MAX_NAME_BYTES = 200
# A store is often in a repository, so a name must be a file name on every system.
_NAME_RULES = (
    (r"^\s*$", "it is empty"),
    (r"[/\\]", "it has a path in it"),
    (r'[<>:"|?*\x00-\x1f\x7f\ud800-\udfff]', 'it has a control character or one of < > : " | ? *'),
    (r"^[. ]|[. ]$", "it starts or ends with a dot or a space"),
    (r"(?i)^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)", "Windows reserves it"),
)


class LessonStore:
    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        if folder is None:
            settings = load_settings()
            folder = settings.path(settings.lessons_dir)
        self.folder = Path(folder).expanduser().absolute()

    def path(self, name: str) -> Path:
        """Where the lesson of this name is, or would be, kept."""
        if problem := _name_problem(name):
            raise UsageError(
                f'{quoted(name)} cannot name a lesson: {problem}. Use a plain name such as "add_user".',
                reason="bad_lesson_name",
            )
        return self.folder / f"{name}.json"

    def save(self, lesson: BrowserLesson) -> Path:
        return write_lesson(lesson, self.path(lesson.name))

    def load(self, name: str) -> BrowserLesson:
        try:
            lesson = read_lesson(self.path(name))
        except UsageError as error:
            if error.reason == "lesson_not_found":
                raise self._unknown(name) from None
            raise
        # A copied file still has the old name inside; saving under that would overwrite the original.
        lesson.name = name
        return lesson

    def resolve(self, lesson: str | os.PathLike[str] | BrowserLesson) -> BrowserLesson:
        """A checked lesson from a name, a path or a lesson. Text is a path when it ends in `.json`."""
        if isinstance(lesson, BrowserLesson):
            check_lesson(lesson)
            return lesson
        if not isinstance(lesson, str | os.PathLike):
            kind = type(lesson).__name__
            raise UsageError(f"A lesson is a name, a path or a BrowserLesson, not a {kind}.", reason="bad_lesson")
        file = self.locate(lesson)
        return self.load(file.stem) if file.parent == self.folder and file.suffix == ".json" else read_lesson(file)

    def called_by(self, lesson: BrowserLesson, source: object = None) -> dict[str, BrowserLesson]:
        """The lessons that it calls. `source` is its own name or path."""
        return called_by(lesson, lambda name: self.store_of(name, source).load(name))

    def store_of(self, called: str, source: object) -> LessonStore:
        """Where a called lesson is. If its caller is a file outside this store, those beside the file come first."""
        beside = LessonStore(self.locate(source).parent) if isinstance(source, str | os.PathLike) else self
        return beside if beside.path(called).exists() else self

    def locate(self, lesson: str | os.PathLike[str]) -> Path:
        """The file that `resolve` reads for a name or a path."""
        if isinstance(lesson, str) and not lesson.lower().endswith(".json"):
            return self.path(lesson)
        file = Path(os.path.expanduser(lesson))
        if isinstance(lesson, str) and not os.path.exists(file) and not _name_problem(lesson):
            # "add_user.json" from another folder, or a lesson whose own name ends in ".json".
            return next((kept for kept in (self.folder / lesson, self.path(lesson)) if os.path.exists(kept)), file)
        return file

    def delete(self, name: str) -> None:
        try:
            self.path(name).unlink()
        except FileNotFoundError:
            raise self._unknown(name) from None
        except OSError as error:
            raise UsageError(f"{self.path(name)} cannot be deleted: {error.strerror}.", reason="write_failed") from None

    def list_lessons(self) -> list[str]:
        """The names of the lessons that load, sorted. `problems` has the rest."""
        return [entry.name for entry in self._entries(fresh=True) if not self._problem(entry)]

    def problems(self) -> dict[str, UsageError]:
        """Why each of the other files does not load, by name."""
        return {entry.name: problem for entry in self._entries(fresh=True) if (problem := self._problem(entry))}

    def search_by_domain(self, domain: str) -> list[BrowserLesson]:
        """Lessons for this host or a domain above it: "www.example.com" finds those of "example.com"."""
        domains = _domains(host_of(domain))
        return self._load_all(entry for entry in self._entries() if entry.domain in domains)

    def search_by_url(self, url: str) -> list[BrowserLesson]:
        """Lessons whose `url_pattern` is found in the URL. Without one, `start_url` decides, or else `domain`."""
        domains, place = _domains(host_of(url)), place_of(url)
        places = {place, place[place.find("/") :]}

        def applies(entry: Entry) -> bool:
            if entry.pattern:
                return entry.required in url and matches(entry.pattern, url)
            if entry.start:
                return entry.start in places and (not entry.domain or entry.domain in domains)
            return entry.domain in domains

        return self._load_all(filter(applies, self._entries()))

    def search(self, text: str) -> list[BrowserLesson]:
        """Lessons that have every word in their name, description, domain, tags or the names of their targets."""
        words = text.casefold().split()
        lessons = self._load_all(self._entries(fresh=True))
        found = [lesson for lesson in lessons if all(word in _words_of(lesson) for word in words)]
        return sorted(found, key=lambda lesson: -sum(word in lesson.name.casefold() for word in words))

    def _entries(self, *, fresh: bool = False) -> list[Entry]:
        return catalog_of(self.folder).entries(fresh=fresh)

    def _problem(self, entry: Entry) -> UsageError | None:
        if problem := _name_problem(entry.name):
            return UsageError(f"{entry.path}: rename the file, because {problem}.", reason="bad_lesson_name")
        return entry.problem

    def _load_all(self, entries: Iterable[Entry]) -> list[BrowserLesson]:
        lessons = []
        for entry in entries:
            try:
                lessons.append(self.load(entry.name))
            except UsageError:
                continue  # reported by `problems`
        return lessons

    def _unknown(self, name: str) -> UsageError:
        names = [entry.name for entry in self._entries()]
        near = similar(name, names, most=3)
        message = f"There is no lesson {quoted(name)} in {self.folder}. {did_you_mean(near, quoted)}".rstrip()
        remedies = [] if near else [Remedy("list_lessons" if names else "record_lesson")]
        return UsageError(message, reason="lesson_not_found", candidates=near, remedies=remedies)


def _name_problem(name: str) -> str | None:
    if len(name.encode(errors="replace")) > _MAX_NAME_BYTES:
        return f"it is longer than {_MAX_NAME_BYTES} bytes"
    return next((problem for pattern, problem in _NAME_RULES if re.search(pattern, name)), None)


def _domains(host: str) -> set[str]:
    labels = host.split(".")
    return {".".join(labels[start:]) for start in range(len(labels))} - {""}


def _words_of(lesson: BrowserLesson) -> str:
    steps = (text for step in every_step(lesson) for text in (step.element_name, step.description))
    return "\n".join(filter(None, (lesson.name, lesson.description, lesson.domain, *lesson.tags, *steps))).casefold()
