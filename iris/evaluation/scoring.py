"""Run rules and add up their results. No I/O on the store happens here.

The score is the weighted mean of the rules that ran. A failed safety rule, a failed rule of high or critical severity,
and a rule that could not be run each fail the evaluation whatever the score.
"""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, Field

from iris.evaluation import custom_rules as custom
from iris.evaluation.arguments import checked
from iris.evaluation.builtin_rules import BUILT_IN, Outcome, Subject
from iris.evaluation.config import EvalConfig
from iris.evaluation.results import Definition, EvalType, Evaluation, Rule, RuleResult
from iris.traces.records import Amount, ToolCall, Usage

LONGEST_TEXT = 1_000_000
_ALL_CUSTOM_RULES_S = 3


def _not_too_long(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise ValueError(f"it has {len(text):,} characters, and the limit is {LONGEST_TEXT:,}")
    return text


Text = Annotated[str, AfterValidator(_not_too_long)]
Definitions = Annotated[list[Definition], Field(max_length=100)]


class _Ran(NamedTuple):
    name: str
    weight: float
    vetoes: bool
    outcome: Outcome
    origin: str


def evaluate(
    output: str,
    eval_type: EvalType = "completeness",
    *,
    expected: str | None = None,
    input: str | None = None,
    custom_rules: Sequence[Definition | Mapping[str, Any]] = (),
    cost_usd: float | None = None,
    token_usage: Usage | Mapping[str, int] | None = None,
    tool_calls: Sequence[ToolCall | Mapping[str, Any]] = (),
) -> Evaluation:
    """Score a text with the built-in rules at their defaults, and any given here. Nothing is read or stored."""
    arguments: Any = (output, eval_type, expected, input, custom_rules, cost_usd, token_usage, tool_calls)
    return _evaluate(*arguments)


@checked
def _evaluate(
    output: Text,
    eval_type: EvalType,
    expected: Text | None,
    input: Text | None,
    custom_rules: Definitions,
    cost_usd: Amount | None,
    token_usage: Usage | None,
    tool_calls: list[ToolCall],
) -> Evaluation:
    subject = Subject(output, input, expected, cost_usd, token_usage, tool_calls)
    return score(subject, eval_type, EvalConfig(), deployed=(), inline=custom_rules)


def score(
    subject: Subject, eval_type: EvalType, config: EvalConfig, deployed: Sequence[Rule], inline: Sequence[Definition]
) -> Evaluation:
    ran = [
        _Ran(rule.name, rule.weight, rule.category == "safety", rule.check(subject, config), "built_in")
        for rule in BUILT_IN
        if eval_type in (rule.category, "all")
    ]
    # Under "custom", inline rules take the place of the deployed ones, as iris-eval's clients expect.
    chosen = [
        (rule.definition, rule.eval_type == "safety" or rule.severity in ("high", "critical"), rule.id)
        for rule in deployed
        if rule.enabled and eval_type in (rule.eval_type, "all") and not (inline and eval_type == "custom")
    ]
    wasted_s = 0.0
    for definition, vetoes, origin in [
        *chosen,
        *((definition, eval_type == "safety", "inline") for definition in inline),
    ]:
        began = time.monotonic()
        try:
            if wasted_s > _ALL_CUSTOM_RULES_S:
                raise custom.BrokenRule(f"slow rules before it used up the {_ALL_CUSTOM_RULES_S} s that all share.")
            ran.append(_Ran(definition.name, definition.weight, vetoes, custom.run(definition, subject), origin))
        except custom.BrokenRule as error:
            ran.append(
                _Ran(definition.name, definition.weight, True, Outcome(False, 0, f"Could not be run: {error}"), origin)
            )
        # The first half second of each is free: that may be a process starting on a busy machine.
        wasted_s += max(0, time.monotonic() - began - 0.5)
    return _total(ran, config.pass_mark)


def _total(ran: list[_Ran], pass_mark: float) -> Evaluation:
    counted = [rule for rule in ran if not rule.outcome.skipped]
    failed = [rule for rule in counted if not rule.outcome.passed]
    mean = round(sum(rule.weight * rule.outcome.score for rule in counted) / (sum(r.weight for r in counted) or 1), 3)
    vetoed_by = [rule.name for rule in failed if rule.vetoes]
    suggestions = [f"[{rule.name}] {rule.outcome.message}" for rule in failed]
    if not counted:
        causes = "; ".join(rule.outcome.message for rule in ran) or "pass `custom_rules`, or deploy a rule"
        suggestions = [f"No rule could be evaluated: {causes}"]
    return Evaluation(
        score=mean,
        passed=bool(counted) and mean >= pass_mark and not vetoed_by,
        rule_results=[
            RuleResult(
                rule_name=name,
                passed=outcome.passed,
                score=round(outcome.score, 6),
                message=outcome.message,
                skipped=outcome.skipped or None,
                skip_reason=outcome.message if outcome.skipped else None,
                origin=origin,
            )
            for name, _, _, outcome, origin in ran
        ],
        suggestions=suggestions,
        rules_evaluated=len(counted),
        rules_skipped=len(ran) - len(counted),
        insufficient_data=not counted,
        vetoed_by=vetoed_by,
    )
