"""One lesson's values while it runs: its parameters, which of them are secret, and what it has read so far."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from iris.lessons import parameters
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep
from iris.lessons.gaps import check_gaps
from iris.masking import Masker
from iris.outcomes.tracking import Facts
from iris.policy.rules import Rules
from iris.settings import Settings


class Scope:
    def __init__(
        self, lesson: BrowserLesson, params: Mapping[str, object] | None, settings: Settings, masker: Masker
    ) -> None:
        check_gaps(lesson)
        self.lesson, self._settings, self._masker = lesson, settings, masker
        self.values: dict[str, Any] = dict(parameters.resolve_values(lesson, params, settings))
        self.secrets = parameters.secret_names(lesson, settings.secrets) & self.values.keys()
        self.outputs: dict[str, Any] = {}
        self._given = {name for name, value in (params or {}).items() if value is not None}
        for name in self.secrets:
            masker.add(self.values[name])

    def fill(self, template: BrowserLessonStep) -> BrowserLessonStep:
        return parameters.fill(template, self.values)

    def can_fill(self, template: BrowserLessonStep) -> bool:
        return parameters.placeholders(template) <= self.values.keys()

    def facts(self, template: BrowserLessonStep) -> Facts:
        """For judging what follows the step."""
        texts = {name: value for name, value in self.values.items() if isinstance(value, str)}
        defaults = {name: parameter.default for name, parameter in self.lesson.parameters.items()}
        recorded = {name: old for name, old in defaults.items() if old and old != texts.get(name, old)}
        return Facts(texts, recorded, learnt=self.lesson.format_version > 1 and template.evidence is not None)

    def set_output(self, name: str, value: Any) -> None:
        self.outputs[name] = value
        # Or else a bound secret could be read back, and then typed on any site.
        self.values[name] = self._masker.data(value) if self._settings.secrets else value

    def check_secrets(self, rules: Rules, names: Iterable[str], url: str) -> None:
        """Whether the secrets among these names may go to that address."""
        for name in self.secrets.intersection(names):
            rules.check_secret(name, url, from_environment=name not in self._given)
