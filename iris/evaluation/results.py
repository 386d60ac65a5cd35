"""The values that evaluation takes and gives. The aliases are the spellings of the iris-eval wire format."""

from __future__ import annotations

import uuid
from typing import Any, Literal

from pydantic import ConfigDict, Field

from iris.frozen import Frozen
from iris.traces.records import Trace

Category = Literal["completeness", "relevance", "safety", "cost", "custom"]
EvalType = Literal["completeness", "relevance", "safety", "cost", "custom", "all"]
Severity = Literal["low", "medium", "high", "critical"]
Provider = Literal["anthropic", "openai"]
Template = Literal["accuracy", "helpfulness", "safety", "correctness", "faithfulness"]
RuleType = Literal[
    "regex_match",
    "regex_no_match",
    "min_length",
    "max_length",
    "contains_keywords",
    "excludes_keywords",
    "json_schema",
    "cost_threshold",
]


class Result(Frozen):
    model_config = ConfigDict(populate_by_name=True)

    def to_wire(self) -> dict[str, Any]:
        """As the MCP tools reply."""
        return self.model_dump(by_alias=True, exclude_none=True)


class _Stored(Result):
    id: str = Field(default_factory=lambda: str(uuid.uuid4()))


class Definition(Result):
    name: str
    type: RuleType
    config: dict[str, Any] = Field(default_factory=dict)
    weight: float = Field(default=1, gt=0, le=1e6)


class Rule(Result):
    """A deployed rule."""

    id: str
    name: str
    description: str = ""
    eval_type: Category = Field(alias="evalType")
    severity: Severity = "medium"
    definition: Definition
    enabled: bool = True
    created_at: str = Field(alias="createdAt")
    updated_at: str = Field(alias="updatedAt")
    source_moment_id: str | None = Field(default=None, alias="sourceMomentId")
    version: int = 1


class RuleResult(Result):
    rule_name: str = Field(alias="ruleName")
    passed: bool
    score: float
    message: str
    skipped: bool | None = None
    skip_reason: str | None = Field(default=None, alias="skipReason")
    origin: str = Field(default="", exclude=True)
    """A deployed rule's id, "built_in" or "inline": a name need not be one rule's alone."""


class Evaluation(_Stored):
    score: float
    passed: bool
    rule_results: list[RuleResult]
    suggestions: list[str]
    rules_evaluated: int
    rules_skipped: int
    insufficient_data: bool
    vetoed_by: list[str]
    """The failed rules that fail the evaluation whatever its score."""


class Judgement(_Stored):
    score: float
    passed: bool
    rationale: str
    dimensions: dict[str, float]
    model: str
    provider: Provider
    template: Template
    input_tokens: int
    output_tokens: int
    cost_usd: float
    latency_ms: float
    raw_response_id: str | None = None


class Mark(Result):
    """A citation as it stands in the text."""

    raw: str
    kind: Literal["url", "doi", "numbered", "author_year"]
    identifier: str
    offset_start: int
    offset_end: int


class Problem(Result):
    kind: str
    message: str


class Source(Result):
    url: str
    status: int
    content_type: str = Field(alias="contentType")
    bytes_fetched: int = Field(alias="bytesFetched")
    truncated: bool
    """The judge saw passages of it, not all."""


class Support(Result):
    supported: bool
    confidence: float
    rationale: str
    cost_usd: float
    latency_ms: float
    input_tokens: int
    output_tokens: int


class Citation(Result):
    citation: Mark
    claim: str
    verdict: Literal["supported", "unsupported", "not_checked"] = "not_checked"
    resolve_status: Literal["ok", "skipped", "error"]
    resolve_error: Problem | None = None
    source: Source | None = None
    judge: Support | None = None


class CitationReport(_Stored):
    overall_score: float | None
    passed: bool
    message: str
    total_citations_found: int
    total_resolved: int
    total_checked: int
    total_supported: int
    total_cost_usd: float
    citations: list[Citation]

    def to_wire(self) -> dict[str, Any]:
        return {**super().to_wire(), "overall_score": self.overall_score}


class Summary(Result):
    total_traces: int
    avg_latency_ms: float
    total_cost_usd: float
    error_rate: float
    eval_pass_rate: float
    traces_per_hour: list[dict[str, Any]]
    top_agents: list[dict[str, Any]]


class TracePage(Result):
    traces: list[Trace]
    total: int
    limit: int
    offset: int
    summary: Summary | None = None
