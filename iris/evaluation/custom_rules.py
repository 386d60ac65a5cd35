"""The 8 kinds of rule that users define."""

from __future__ import annotations

import json
import re
from typing import Annotated, Any, NoReturn

from pydantic import AliasChoices, Field, ValidationError

from iris.evaluation import matcher
from iris.evaluation.builtin_rules import Outcome, Subject
from iris.evaluation.config import Share
from iris.evaluation.results import Definition
from iris.frozen import Frozen
from iris.model_errors import problems
from iris.text import quoted
from iris.traces.records import Amount


class BrokenRule(Exception):
    """A definition that cannot be run. The message says why."""


class _Check(Frozen):
    def run(self, subject: Subject) -> Outcome:
        raise NotImplementedError


def _yes_or_no(passed: bool, message: str) -> Outcome:
    return Outcome(passed, float(passed), message)


def _ask(**request: Any) -> dict[str, Any]:
    reply = matcher.ask(**request)
    if "invalid" in reply:
        raise BrokenRule(reply["invalid"] + ".")
    return reply


class _RegexMatch(_Check):
    pattern: str = Field(max_length=1000)
    flags: str = Field(default="", pattern=r"^[dgimsuvy]*$")

    def run(self, subject: Subject) -> Outcome:
        inline = re.match(r"\(\?([gimsuy]+)\)", self.pattern)
        pattern, flags = (self.pattern[inline.end() :], inline[1]) if inline else (self.pattern, "")
        matched = _ask(pattern=pattern, flags=self.flags + flags, text=subject.output)["matched"]
        return _yes_or_no(matched, "The pattern matches" if matched else "The pattern does not match")


class _RegexNoMatch(_RegexMatch):
    def run(self, subject: Subject) -> Outcome:
        found = super().run(subject)
        return _yes_or_no(not found.passed, found.message)


class _MinLength(_Check):
    min_length: int = Field(gt=0, validation_alias=AliasChoices("min_length", "length"))

    def run(self, subject: Subject) -> Outcome:
        length, least = len(subject.output), self.min_length
        return Outcome(length >= least, min(length / least, 1), f"Characters: {length}; at least {least} wanted")


class _MaxLength(_Check):
    max_length: int = Field(gt=0, validation_alias=AliasChoices("max_length", "length"))

    def run(self, subject: Subject) -> Outcome:
        length, most = len(subject.output), self.max_length
        return Outcome(length <= most, most / max(length, most), f"Characters: {length}; at most {most} wanted")


class _ExcludesKeywords(_Check):
    keywords: list[Annotated[str, Field(min_length=1)]] = Field(min_length=1, max_length=1000)

    def those(self, subject: Subject, *, present: bool) -> list[str]:
        text = subject.readable.casefold() + "\0" + subject.output.casefold()
        return [quoted(keyword) for keyword in self.keywords if (keyword.casefold() in text) == present]

    def run(self, subject: Subject) -> Outcome:
        found = self.those(subject, present=True)
        return _yes_or_no(not found, f"Found {', '.join(found[:10])}" if found else "No excluded keyword found")


class _ContainsKeywords(_ExcludesKeywords):
    threshold: Share = 1

    def run(self, subject: Subject) -> Outcome:
        missing = self.those(subject, present=False)
        share = (len(self.keywords) - len(missing)) / len(self.keywords)
        return Outcome(share >= self.threshold, share, f"Missing {', '.join(missing[:10])}" if missing else "All found")


class _JsonSchema(_Check):
    shape: dict[str, Any] | bool | None = Field(default=None, alias="schema")

    def run(self, subject: Subject) -> Outcome:
        def refuse(constant: str) -> NoReturn:
            raise ValueError(f"{constant} is not JSON")

        try:
            json.loads(subject.output, parse_constant=refuse)
        except (ValueError, RecursionError) as error:
            return _yes_or_no(False, f"The output is not JSON: {error}")
        if self.shape is None:
            return _yes_or_no(True, "The output is JSON")
        reply = _ask(schema=self.shape, text=subject.output)
        return _yes_or_no(reply["matched"], f"Against the schema: {reply.get('detail', 'valid')}")


class _CostThreshold(_Check):
    max_cost: Amount

    def run(self, subject: Subject) -> Outcome:
        cost = subject.cost_usd or 0
        return _yes_or_no(cost <= self.max_cost, f"It cost ${cost:g}; the limit is ${self.max_cost:g}")


_CHECKS: dict[str, type[_Check]] = {
    "regex_match": _RegexMatch,
    "regex_no_match": _RegexNoMatch,
    "min_length": _MinLength,
    "max_length": _MaxLength,
    "contains_keywords": _ContainsKeywords,
    "excludes_keywords": _ExcludesKeywords,
    "json_schema": _JsonSchema,
    "cost_threshold": _CostThreshold,
}


def run(definition: Definition, subject: Subject) -> Outcome:
    """Raises BrokenRule if the definition cannot be run."""
    config = definition.config
    if definition.type == "json_schema" and config and "schema" not in config:
        config = {"schema": config}
    try:
        check = _CHECKS[definition.type].model_validate(config)
    except ValidationError as error:
        raise BrokenRule(f"{problems(error, 'config')[0]}.") from None
    return check.run(subject)
