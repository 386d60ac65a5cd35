"""The nine operations on a project's trace store. The MCP tools are these methods, with these signatures."""

from __future__ import annotations

import json
import os
import time
import uuid
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError

from iris.errors import IrisError, UsageError
from iris.evaluation import custom_rules as custom
from iris.evaluation.arguments import checked
from iris.evaluation.builtin_rules import Subject
from iris.evaluation.config import Share, read_config
from iris.evaluation.fetch import MOST_BYTES, MOST_MS, Guard
from iris.evaluation.history import Filter, History, SortBy
from iris.evaluation.judge import judge_output
from iris.evaluation.llm import Bill, Judge
from iris.evaluation.results import (
    Category,
    CitationReport,
    Definition,
    EvalType,
    Evaluation,
    Judgement,
    Problem,
    Provider,
    Rule,
    Severity,
    Template,
    TracePage,
)
from iris.evaluation.scoring import Definitions, Text, score
from iris.evaluation.verification import verify
from iris.model_errors import problems
from iris.settings import Settings, load_settings
from iris.traces.records import Amount, Span, Time, ToolCall, Trace, Usage, epoch, iso
from iris.traces.store import TraceStore

if TYPE_CHECKING:
    from iris.batch.results import RunResult


def _readable_time(text: str) -> str:
    epoch(text)
    return text


Name = Annotated[str, Field(min_length=1, max_length=120)]
Description = Annotated[str, Field(max_length=500)]
Bound = Annotated[str, AfterValidator(_readable_time)]
SomeText = Annotated[Text, Field(min_length=1)]
RuleId = Annotated[str, Field(pattern=r"^rule-[a-z0-9]+$")]
TraceId = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]


class Evaluator:
    """Takes the settings of the current project unless given others. Wherever a model is taken, so is a dict."""

    def __init__(self, settings: Settings | None = None) -> None:
        settings = settings or load_settings()
        self._config = read_config(settings)
        self._store = TraceStore.from_settings(settings)
        self._history = History(self._store)

    def __enter__(self) -> Evaluator:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    @checked
    def log_trace(
        self,
        agent_name: Annotated[str, Field(min_length=1, max_length=1000)],
        *,
        framework: str | None = None,
        input: Text | None = None,
        output: Text | None = None,
        tool_calls: list[ToolCall] | None = None,
        latency_ms: Amount | None = None,
        token_usage: Usage | None = None,
        cost_usd: Amount | None = None,
        metadata: dict[str, Any] | None = None,
        spans: Annotated[list[Span], Field(max_length=10_000)] | None = None,
        timestamp: Time | None = None,
    ) -> str:
        """Store one execution of an agent, and return its id."""
        if len({span.span_id for span in spans or ()}) < len(spans or ()):
            raise UsageError("Two spans have the same `span_id`. Make each unique, or omit it.", reason="bad_argument")
        trace = Trace(
            agent_name=agent_name,
            framework=framework,
            input=input,
            output=output,
            tool_calls=None if tool_calls is None else tuple(tool_calls),
            latency_ms=latency_ms,
            token_usage=token_usage,
            cost_usd=cost_usd,
            metadata=metadata or {},
            timestamp=timestamp or iso(time.time()),
        )
        self._store.finish(trace, spans or ())
        return trace.trace_id

    @checked
    def get_traces(
        self,
        *,
        agent_name: str | None = None,
        framework: str | None = None,
        since: Bound | None = None,
        until: Bound | None = None,
        min_score: Share | None = None,
        max_score: Share | None = None,
        limit: Annotated[int, Field(ge=1, le=1000)] = 50,
        offset: Annotated[int, Field(ge=0, le=10**12)] = 0,
        sort_by: SortBy = "timestamp",
        sort_order: Literal["asc", "desc"] = "desc",
        include_summary: bool = False,
    ) -> TracePage:
        wanted = Filter(agent_name, framework, None, since, until, min_score, max_score)
        traces, total = self._history.find(wanted, sort_by, sort_order == "desc", limit, offset)
        summary = self._history.summary() if include_summary else None
        return TracePage(traces=traces, total=total, limit=limit, offset=offset, summary=summary)

    @checked
    def delete_trace(self, trace_id: TraceId) -> bool:
        """Erase a trace with its spans, verdicts, attachments and evaluations. Returns whether it existed."""
        return self._store.delete_trace(trace_id)

    @checked
    def evaluate_output(
        self,
        output: Text,
        eval_type: EvalType = "completeness",
        *,
        expected: Text | None = None,
        input: Text | None = None,
        trace_id: str | None = None,
        custom_rules: Definitions | None = None,
        cost_usd: Amount | None = None,
        token_usage: Usage | None = None,
        tool_calls: list[ToolCall] | None = None,
    ) -> Evaluation:
        """Score a text with the built-in, deployed and given rules, and store the result."""
        subject = Subject(output, input, expected, cost_usd, token_usage, tool_calls or ())
        result = score(subject, eval_type, self._config, self._history.rules(), custom_rules or ())
        body = {**result.to_wire(), "output_text": output, "expected_text": expected}
        for stored, ran in zip(body["rule_results"], result.rule_results, strict=True):
            stored["origin"] = ran.origin
        self._history.save_evaluation(body, trace_id, eval_type, None if result.insufficient_data else result.score)
        return result

    def evaluate_run(
        self, result: RunResult, eval_type: EvalType = "safety", *, name: str | None = None, **options: Any
    ) -> Evaluation:
        """Score what a lesson extracted: all its outputs as one JSON object, or the one called `name`."""
        if not result.outputs or (name is not None and name not in result.outputs):
            has = f"Its outputs are: {', '.join(result.outputs)}." if result.outputs else "Add an extract step."
            wanted = "outputs" if name is None else f"output {name!r}"
            raise UsageError(f"The run of {result.lesson!r} has no {wanted}. {has}", reason="no_output")
        value = result.outputs if name is None else result.outputs[name]
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        options.setdefault("trace_id", result.trace_id if self._history.has_trace(result.trace_id) else None)
        return self.evaluate_output(text, eval_type, **options)

    @checked
    def list_rules(self, eval_type: Category | None = None, *, enabled_only: bool = False) -> list[Rule]:
        """The deployed rules, oldest first."""
        rules = self._history.rules()
        return [rule for rule in rules if eval_type in (None, rule.eval_type) and (rule.enabled or not enabled_only)]

    @checked
    def deploy_rule(
        self,
        name: Name,
        eval_type: Category,
        definition: Definition,
        *,
        description: Description = "",
        severity: Severity = "medium",
        source_moment_id: str | None = None,
    ) -> Rule:
        """Add a rule to every later evaluation of its category, in every process that shares the store."""
        try:
            custom.run(definition, Subject("{}"))
        except custom.BrokenRule as error:
            raise UsageError(f"The rule {name!r} was not deployed: {error}", reason="bad_rule") from None
        now = iso(time.time())
        rule = Rule(
            id=f"rule-{os.urandom(4).hex()}",
            name=name,
            description=description,
            eval_type=eval_type,
            severity=severity,
            definition=definition,
            created_at=now,
            updated_at=now,
            source_moment_id=source_moment_id,
        )
        self._history.save_rule(rule)
        return rule

    @checked
    def delete_rule(self, rule_id: RuleId) -> bool:
        return self._history.delete_rule(rule_id)

    @checked
    def evaluate_with_llm_judge(
        self,
        output: SomeText,
        template: Template,
        model: str,
        *,
        provider: Provider | None = None,
        input: Text | None = None,
        expected: Text | None = None,
        source_material: Text | None = None,
        trace_id: str | None = None,
        max_cost_usd: Amount | None = None,
        max_output_tokens: Annotated[int, Field(ge=1, le=4096)] = 512,
        temperature: Annotated[float, Field(ge=0, le=2)] = 0,
        timeout_ms: Annotated[float, Field(gt=0, le=3_600_000)] = 60_000,
    ) -> Judgement:
        """Have a model score a text, and store the result."""
        options = {"max_output_tokens": max_output_tokens, "temperature": temperature, "timeout_ms": timeout_ms}
        judge = Judge.choose(model, provider, self._config, **options)
        if max_cost_usd is None:
            max_cost_usd = _variable("IRIS_LLM_JUDGE_MAX_COST_USD_PER_EVAL", Amount, 0.25)
        self._history.require_trace(trace_id)
        given = {"input": input, "expected": expected, "source_material": source_material, "output": output}
        texts, bill = {name: text for name, text in given.items() if text}, Bill()
        try:
            result = judge_output(judge, template, texts, self._capped(max_cost_usd), bill)
        except IrisError as error:
            if bill.cost_usd:
                # No verdict, but the money is spent and belongs in the totals.
                body = {"id": str(uuid.uuid4()), "passed": False, "template": template, "message": str(error)}
                self._history.save_evaluation(body, trace_id, "custom", None, bill.cost_usd)
            raise
        body = {**result.to_wire(), "output_text": output, "expected_text": expected}
        self._history.save_evaluation(body, trace_id, "custom", result.score, result.cost_usd)
        return result

    @checked
    def verify_citations(
        self,
        output: SomeText,
        model: str,
        *,
        provider: Provider | None = None,
        allow_fetch: bool | None = None,
        domain_allowlist: list[str] | None = None,
        max_cost_usd_total: Amount = 1.0,
        max_citations: Annotated[int, Field(ge=1, le=50)] = 20,
        per_source_timeout_ms: Annotated[float, Field(gt=0)] = MOST_MS,
        per_source_max_bytes: Annotated[int, Field(gt=0)] = MOST_BYTES,
        trace_id: str | None = None,
    ) -> CitationReport:
        """Check each cited claim against its source, and store the result."""
        judge = Judge.choose(model, provider, self._config)
        self._history.require_trace(trace_id)
        if allow_fetch is None:
            allow_fetch = _variable("IRIS_CITATION_ALLOW_FETCH", bool, self._config.allow_fetch)
        guard: Guard | Problem
        if self._config.allow_fetch is False:
            guard = Problem(kind="fetch_disabled", message="Fetching is forbidden by `eval.allow_fetch` in iris.toml.")
        elif not allow_fetch:
            guard = Problem(kind="fetch_disabled", message="Fetching is off. Pass allow_fetch=true to turn it on.")
        else:
            named = [*(domain_allowlist or ()), *os.environ.get("IRIS_CITATION_DOMAINS", "").split(",")]
            lists = [[domain for domain in named if domain.strip()] or None, self._config.citation_domains]
            domains, networks = [one for one in lists if one is not None], self._config.citation_private_networks
            guard = Guard(domains, networks, per_source_timeout_ms, per_source_max_bytes)
        report = verify(output, judge, guard, self._capped(max_cost_usd_total), max_citations)
        body = {**report.to_wire(), "output_text": output}
        self._history.save_evaluation(body, trace_id, "custom", report.overall_score, report.total_cost_usd)
        return report

    def _capped(self, cost_usd: float) -> float:
        return cost_usd if self._config.max_cost_usd is None else min(cost_usd, self._config.max_cost_usd)


def _variable(name: str, kind: Any, default: Any) -> Any:
    text = os.environ.get(name, "").strip()
    try:
        return TypeAdapter(kind).validate_python(text) if text else default
    except ValidationError as error:
        raise UsageError(f"{name}: {problems(error)[0].message}.", reason="bad_setting") from None
