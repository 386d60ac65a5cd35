"""Give each cited claim a verdict: supported, unsupported, or not checked and why."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from iris.errors import IrisError
from iris.evaluation import source_text
from iris.evaluation.citations import Cited, find_citations
from iris.evaluation.config import Share
from iris.evaluation.fetch import Guard, Page, fetch
from iris.evaluation.judge import UNTRUSTED
from iris.evaluation.llm import ZERO_TO_ONE, Bill, Judge, Question, object_schema
from iris.evaluation.results import Citation, CitationReport, Problem, Source, Support
from iris.frozen import Frozen

_PASS_MARK = 0.5
_FETCHES_AT_ONCE = 8
# After one of these, the next claim would fail the same way.
_LASTING = ("auth", "missing_api_key", "missing_extra", "judge_unreachable", "rate_limit", "timeout")
_INSTRUCTIONS = (
    "Decide whether `source` supports `claim`, which cites it as "
    "`citation`. Use no outside knowledge: a claim that the "
    f"source does not make, or contradicts, is not supported. {UNTRUSTED}\n"
    'Reply with one JSON object: "rationale" (one or two sentences), '
    '"supported" (true or false) and "confidence" (0 to 1).'
)


class _Answer(Frozen):
    supported: bool
    confidence: Share
    rationale: str


def verify(output: str, judge: Judge, guard: Guard | Problem, cap_usd: float, most: int) -> CitationReport:
    """`guard` is the Problem to report when fetching is off."""
    cited, total = find_citations(output, most)
    sources = _fetch_all({one.url.partition("#")[0] for one in cited if one.url}, guard)
    checker = _Checker(judge, cap_usd)
    citations = []
    for one in cited:
        source = sources[one.url.partition("#")[0]] if one.url else None
        known: dict[str, Any] = {"citation": one.mark, "claim": one.claim}
        if source is None:
            problem = Problem(kind="unresolvable_kind", message="The text gives no URL or DOI for this citation.")
            citations.append(Citation(**known, resolve_status="skipped", resolve_error=problem))
        elif isinstance(source, Problem):
            status: Any = "skipped" if source is guard else "error"
            citations.append(Citation(**known, resolve_status=status, resolve_error=source))
        else:
            citations.append(Citation(**known, resolve_status="ok", **checker.check(one, *source)))
    return _report(citations, total, checker.spent_usd)


def _fetch_all(urls: set[str], guard: Guard | Problem) -> dict[str, tuple[Page, str] | Problem]:
    def one(url: str) -> tuple[Page, str] | Problem:
        if isinstance(guard, Problem):
            return guard
        try:
            page = fetch(url, guard)
            text = source_text.readable(page)
        except IrisError as error:
            return Problem(kind=error.reason, message=str(error))
        return (page, text) if text else Problem(kind="not_text", message="The source has no text without scripts.")

    with ThreadPoolExecutor(_FETCHES_AT_ONCE) as pool:
        return dict(zip(urls, pool.map(one, urls), strict=True))


class _Checker:
    """Asks the judge about one claim after another, out of one budget."""

    def __init__(self, judge: Judge, cap_usd: float) -> None:
        self._judge, self._cap_usd = judge, cap_usd
        self._stopped_by: Problem | None = None
        self.spent_usd = 0.0

    def check(self, cited: Cited, page: Page, text: str) -> dict[str, Any]:
        shown = source_text.excerpt(text, cited.claim)
        source = Source(
            url=page.url,
            status=page.status,
            content_type=page.content_type,
            bytes_fetched=len(page.body),
            truncated=shown != text,
        )
        if self._stopped_by:
            return {"source": source, "resolve_error": self._stopped_by}
        schema = object_schema(rationale={"type": "string"}, supported={"type": "boolean"}, confidence=ZERO_TO_ONE)
        question = Question(_INSTRUCTIONS, {"claim": cited.claim, "citation": cited.mark.raw, "source": shown}, schema)
        bill = Bill()
        try:
            answer = self._judge.ask(question, _Answer, self._cap_usd - self.spent_usd, bill)
        except IrisError as error:
            problem = Problem(kind=error.reason, message=str(error))
            self._stopped_by = problem if error.reason in _LASTING else None
            return {"source": source, "resolve_error": problem}
        finally:
            self.spent_usd += bill.cost_usd
        support = Support(
            **answer.model_dump(),
            cost_usd=bill.cost_usd,
            latency_ms=bill.latency_ms,
            input_tokens=bill.input_tokens,
            output_tokens=bill.output_tokens,
        )
        return {"source": source, "judge": support, "verdict": "supported" if answer.supported else "unsupported"}


def _report(citations: list[Citation], total: int, cost_usd: float) -> CitationReport:
    checked = sum(citation.judge is not None for citation in citations)
    supported = sum(citation.verdict == "supported" for citation in citations)
    causes = [citation.resolve_error.kind for citation in citations if citation.resolve_error]
    why = ", ".join(dict.fromkeys(causes + ["over max_citations"] * (total > len(citations))))
    if not checked:
        message = f"Nothing was checked: {why or 'the output has no citations'}."
    else:
        rest = f" {total - checked} not checked: {why}." if total > checked else ""
        message = f"{supported} of {checked} checked claims are supported.{rest}"
    return CitationReport(
        overall_score=round(supported / checked, 2) if checked else None,
        passed=checked > 0 and supported / checked >= _PASS_MARK,
        message=message,
        total_citations_found=total,
        total_resolved=sum(citation.resolve_status == "ok" for citation in citations),
        total_checked=checked,
        total_supported=supported,
        total_cost_usd=round(cost_usd, 9),
        citations=citations,
    )
