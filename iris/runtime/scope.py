"""One lesson's values while it runs: its parameters, which of them are secret, and what it has read so far."""

from __future__ import annotations

import copy
from collections import ChainMap
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from iris.batch.plan import is_cell
from iris.lessons import parameters
from iris.lessons.browser_schema import BrowserLesson, BrowserLessonStep
from iris.lessons.calls import outputs_of
from iris.lessons.gaps import check_gaps
from iris.lessons.recorded_values import check_followable, check_rows_of_format_1, defaults_used
from iris.lessons.skipping import is_left_out, is_skipped
from iris.lessons.tree import every_step
from iris.lessons.values import as_text, has, root_of
from iris.masking import Masker
from iris.outcomes.tracking import Facts
from iris.policy.rules import Rules
from iris.runtime.cell_formats import in_field_format
from iris.settings import Settings

if TYPE_CHECKING:
    from iris.runtime.one_time_codes import OneTimeCodes

_Source = tuple[str, bool]
"""The name that a secret came by, and whether it came from the environment. The policy judges it by those."""


class Scope:
    def __init__(
        self,
        lesson: BrowserLesson,
        params: Mapping[str, object] | None,
        settings: Settings,
        masker: Masker,
        called: Mapping[str, BrowserLesson],
        callers: tuple[BrowserLesson, ...] = (),
        claim_code: Callable[[str], bool] | None = None,
    ) -> None:
        self._claim_code = claim_code
        check_gaps(lesson)
        self.lesson, self.called, self.callers, self._settings, self._masker = lesson, called, callers, settings, masker
        provided = outputs_of((step for step in every_step(lesson) if step.lesson), called)
        params = {name: in_field_format(lesson, name, value) for name, value in (params or {}).items()}
        self.values = ChainMap(parameters.resolve_values(lesson, params, settings, provided))
        self.outputs: dict[str, Any] = {}
        given = {name for name, value in (params or {}).items() if value is not None}
        secrets = parameters.secret_names(lesson, settings.secrets) & self.values.keys()
        self._sources: dict[str, set[_Source]] = {
            name: {(name, False) if name in given else (parameters.secret_source(name, lesson), True)}
            for name in secrets
        }
        if not callers:  # What a called lesson is given is known only when it runs, and its step refuses then.
            check_followable(lesson, self.values)
            check_rows_of_format_1(lesson, self.values)
        self.defaults = defaults_used(lesson, self.values, given | secrets)
        self._codes: dict[str, OneTimeCodes] = {}
        self.parent: Scope | None = None
        for name in secrets:
            masker.add(value := as_text(self.values[name]))
            if name in settings.secrets and settings.secrets[name].totp and not value.isdecimal():
                from iris.runtime.one_time_codes import OneTimeCodes

                self._codes[name] = OneTimeCodes(name, value, settings.state_dir / "codes", claim_code)
                self.values[name] = ""  # The seed itself goes nowhere.

    def given(self) -> dict[str, Any]:
        """What another run needs to have the same values. It finds a stored secret by itself, under the same policy."""
        stored = {name for name, sources in self._sources.items() if any(kept for _, kept in sources)}
        return {name: value for name, value in self.values.items() if name not in stored}

    def _sources_of(self, names: Iterable[str]) -> set[_Source]:
        return {source for name in names for source in self._sources.get(root_of(name, self._sources), ())}

    def holds_secret(self, text: str | None) -> bool:
        return bool(self._sources_of(parameters.names_in(text)))

    def for_call(self, template: BrowserLessonStep, params: Mapping[str, Any]) -> Scope:
        """A secret that is passed on stays a secret, bound to the same sites, whatever it is called there."""
        lesson = self.called[template.lesson or ""]
        callers = (*self.callers, self.lesson)
        inner = Scope(lesson, params, self._settings, self._masker, self.called, callers, self._claim_code)
        inner.parent = self
        self.defaults.update({f"{lesson.name}.{name}": value for name, value in inner.defaults.items()})
        inner.defaults = self.defaults
        for name, given in (template.params or {}).items():
            if sources := self._sources_of(
                parameters.placeholders(template.model_copy(update={"params": {name: given}}))
            ):
                inner._sources[name] = inner._sources.get(name, set()) | sources
            if (whole := isinstance(given, str) and parameters.whole_name(given)) and whole in self._codes:
                inner._codes[name] = self._codes[whole]
        return inner

    def for_turn(self, template: BrowserLessonStep, values: Mapping[str, Any]) -> Scope:
        """A turn of a loop sees what is around it, and keeps what it reads to itself."""
        inner = copy.copy(self)
        inner.values, inner.outputs = self.values.new_child(dict(values)), {}
        sources = self._sources_of(parameters.placeholders(template)) if template.items is not None else None
        inner._sources = {**self._sources, **dict.fromkeys(values, sources)} if sources else self._sources
        return inner

    async def take_codes(self, template: BrowserLessonStep, wait: Callable[[], Awaitable[None]]) -> None:
        """For a step that is about to enter one."""
        for name in self._codes.keys() & parameters.names_in(template.action_value):
            self.values[name] = await self._codes[name].take(wait)

    def fill(self, template: BrowserLessonStep) -> BrowserLessonStep:
        return parameters.fill(template, self.values)

    def lacks(self, template: BrowserLessonStep) -> list[str]:
        return sorted(name for name in parameters.placeholders(template) if not has(name, self.values))

    def can_fill(self, template: BrowserLessonStep) -> bool:
        return not self.lacks(template)

    def skips(self, template: BrowserLessonStep) -> bool:
        return is_skipped(template, self.lesson, self.values)

    def facts(self, template: BrowserLessonStep) -> Facts:
        """For judging what follows the step."""
        values = {name: value for layer in reversed(self.values.maps) for name, value in layer.items()}
        texts = {name: value for name, value in values.items() if isinstance(value, str)}
        for name, value in values.items():
            if isinstance(value, dict):
                texts |= {f"{name}.{key}": item for key, item in value.items() if isinstance(item, str)}
        texts = {name: text for name, text in texts.items() if text or not is_left_out(name, self.lesson, self.values)}
        defaults = {name: parameter.default for name, parameter in self.lesson.parameters.items()}
        recorded = {name: old for name, old in defaults.items() if old and old != texts.get(name, old)}
        was_recorded = template.evidence is not None or (is_cell(template) and template.on_start_page is not None)
        return Facts(texts, recorded, learnt=was_recorded and not self.lesson.lacks_contracts)

    def set_output(self, name: str, value: Any) -> None:
        self.outputs[name] = value
        # Or else a bound secret could be read back, and then typed on any site.
        self.values[name] = self._masker.output(value) if self._settings.secrets else value

    def check_secrets(self, rules: Rules, names: Iterable[str], url: str) -> None:
        """Whether the secrets among these names may go to that address."""
        for name, from_environment in sorted(self._sources_of(names)):
            rules.check_secret(name, url, from_environment=from_environment)
