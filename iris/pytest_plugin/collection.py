"""Collect lesson files as tests. Each becomes an ordinary test function, so fixtures and plugins apply to it."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from iris.batch.results import RunResult, doubt
from iris.errors import IrisError, UsageError
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.storage import LessonStore
from iris.pytest_plugin.rows import rows_beside
from iris.settings import Settings

NOT_A_TEST = "no-test"


class Collection:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._folder = Path(os.path.abspath(settings.path(settings.lessons_dir)))
        if not self._folder.is_dir():
            raise UsageError(
                f"There are no lessons to collect: {self._folder} is not a folder. Name one with --iris-lessons.",
                reason="lesson_not_found",
            )

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        """With no paths given, `testpaths` must not leave the lessons out."""
        config = session.config
        roots = (Path(os.path.abspath(config.invocation_params.dir / arg)) for arg in config.args)
        if config.args_source is not config.ArgsSource.ARGS and not any(map(self._folder.is_relative_to, roots)):
            config.args.append(str(self._folder))

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path, config: pytest.Config) -> bool | None:
        """The default folder is in a hidden one, which pytest would pass over."""
        ignored = [Path(os.path.abspath(path)) for path in config.getoption("ignore") or ()]
        on_the_way = collection_path.name.startswith(".") and self._folder.is_relative_to(collection_path)
        return False if on_the_way and collection_path not in ignored else None

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        wanted = file_path.is_relative_to(self._folder) or parent.session.isinitpath(file_path)
        if file_path.suffix.lower() != ".json" or file_path.name.startswith(".") or not wanted:
            return None
        return LessonFile.from_parent(parent, path=file_path, settings=self._settings)


class LessonFile(pytest.Module):
    def __init__(self, *, settings: Settings, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._settings = settings

    def funcnamefilter(self, name: str) -> bool:
        return name == self._test_name

    @property
    def _test_name(self) -> str:
        return re.sub(r"[^\w-]", "_", self.path.stem)

    def _getobj(self) -> ModuleType:
        module = ModuleType(self.path.stem)
        module.__file__ = str(self.path)
        try:
            lesson = LessonStore(self._settings.path(self._settings.lessons_dir)).resolve(self.path)
            self.extra_keyword_matches.update(lesson.tags)
            if NOT_A_TEST not in lesson.tags:
                setattr(module, self._test_name, _replaying(self.path, lesson, self._settings))
        except IrisError as error:
            # A collection error would keep every other test from running.
            setattr(module, self._test_name, _failing(error))
        return module

    def collect(self) -> Iterable[pytest.Item | pytest.Collector]:
        for item in super().collect():
            # A test is located in its lesson, not in this file.
            item.reportinfo = functools.partial(tuple, (self.path, 0, item.name))  # type: ignore[union-attr,method-assign]
            yield item


def _failing(error: IrisError) -> Callable[[], None]:
    def test() -> None:
        raise error

    return test


def _replaying(file: Path, lesson: BrowserLesson, settings: Settings) -> Callable[..., None]:
    login, rows = lesson.metadata.get("login"), rows_beside(file, lesson, settings)

    # A row goes by its id, since pytest prints a test's arguments and a row may hold a secret.
    def test(iris_login: Callable[..., None], replay_lesson: Callable[..., RunResult], iris_row: str) -> None:
        if login:
            iris_login(login)
        result = replay_lesson(file, rows.get(iris_row))
        if not result.confirmed:  # The lesson is the whole test, so nothing else will check its write.
            pytest.fail(doubt(result.unconfirmed, result.instead), pytrace=False)

    if not rows:
        return lambda iris_login, replay_lesson: test(iris_login, replay_lesson, "")
    pytest.mark.parametrize("iris_row", list(rows))(test)
    return test
