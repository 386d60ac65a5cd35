import json

import pytest

from iris.evaluation.citations import find_citations

pytest.importorskip("openai")

FOUND = {
    "See https://site.example/Iris_(plant).": [("url", "https://site.example/Iris_(plant)")],
    "(see [this](https://site.example/a?b[1]=2))": [("url", "https://site.example/a?b[1]=2")],
    "[1](https://site.example/a)": [("url", "https://site.example/a")],
    "PageText in doi:10.1000/xyz(1)2, twice": [("doi", "10.1000/xyz(1)2")],
    "https://doi.org/10.1000/182": [("url", "https://doi.org/10.1000/182")],
    "Known [1, 3-4], unlike items[0].": [("numbered", "1"), ("numbered", "3"), ("numbered", "4")],
    "It holds (Müller et al., 2020; Lee & Wu 2019a).": [
        ("author_year", "Müller et al., 2020"),
        ("author_year", "Lee & Wu, 2019a"),
    ],
    "As O'Neil (2016, p. 4) says.": [("author_year", "O'Neil, 2016")],
    "It opened (March 2020) and cost 10.50/day.": [],
}
REPORT = """Irises have three petals [1]. They are native to the Moon.[2] Some are blue (Lee et al., 2020).
They like sun [3].

## References
[1] http://site.example/iris
2. http://site.example/iris#range
Lee, A. and Wu, B. (2020). Colour. doi:10.1000/182
"""


def reader(request):
    """A judge that believes a claim whose last word is in the source."""
    material = json.loads(request.json["messages"][-1]["content"])
    word = material["claim"].replace(material["citation"], "").strip(" .").split()[-1]
    return {"supported": word in material["source"], "confidence": 0.9, "rationale": word}


@pytest.fixture(autouse=True)
def _sources(models, internet):
    models.script = [reader]
    internet.names["doi.org"] = ["10.0.0.8"]
    internet.pages["/iris"] = (
        "<script>Moon</script><p>An iris has three <b>pet</b>als &amp; is often blue.<!-- Moon -->"
    )


@pytest.mark.parametrize("text", FOUND)
def test_four_kinds_of_citation_are_found_where_they_stand(text):
    marks = [cited.mark for cited in find_citations(text, 20)[0]]
    assert [(mark.kind, mark.identifier) for mark in marks] == FOUND[text]
    assert all(text[mark.offset_start : mark.offset_end] == mark.raw for mark in marks)


def test_each_claim_gets_its_own_verdict_and_a_source_is_fetched_once(evaluator, internet):
    report = evaluator.verify_citations(REPORT, "gpt-4o", allow_fetch=True)
    assert [(c.claim, c.verdict, c.resolve_error and c.resolve_error.kind) for c in report.citations] == [
        ("Irises have three petals [1].", "supported", None),
        ("They are native to the Moon.[2]", "unsupported", None),
        ("Some are blue (Lee et al., 2020).", "not_checked", "ssrf"),
        ("They like sun [3].", "not_checked", "unresolvable_kind"),
    ]
    assert (report.overall_score, report.passed, report.total_resolved, report.total_cost_usd) == (0.5, True, 2, 0.007)
    assert report.message == "1 of 2 checked claims are supported. 2 not checked: ssrf, unresolvable_kind."
    assert (sorted(internet.lookups), len(internet.requests)) == (["doi.org", "site.example"], 1)


@pytest.mark.parametrize(
    ("toml", "options"),
    [
        ("", {}),
        ("[eval]\nallow_fetch = false", {"allow_fetch": True}),
        ("[eval]\nallow_fetch = true", {"allow_fetch": False}),
    ],
)
def test_without_leave_nothing_is_fetched_and_nothing_passes(evaluator_with, internet, models, toml, options):
    reply = evaluator_with(toml).verify_citations(REPORT, "gpt-4o", **options).to_wire()
    assert (reply["overall_score"], reply["passed"], internet.lookups, models.requests) == (None, False, [], [])
    assert reply["message"].startswith("Nothing was checked: fetch_disabled")


def test_a_caller_can_add_to_the_variables_domains_but_not_to_the_files(evaluator_with, internet, monkeypatch):
    monkeypatch.setenv("IRIS_CITATION_ALLOW_FETCH", "1")
    monkeypatch.setenv("IRIS_CITATION_DOMAINS", "a.example, b.example")
    text, mine = "An iris has three petals http://site.example/iris", ["site.example"]
    assert evaluator_with().verify_citations(text, "gpt-4o").total_resolved == 0
    assert evaluator_with().verify_citations(text, "gpt-4o", domain_allowlist=mine).passed
    locked = evaluator_with('[eval]\ncitation_domains = ["a.example"]')
    (citation,) = locked.verify_citations(text, "gpt-4o", domain_allowlist=mine).citations
    assert citation.resolve_error.kind == "not_allowed_domain"


def test_claims_past_the_budget_or_the_count_are_reported_as_not_checked(evaluator_with, models):
    evaluator = evaluator_with("[eval.models.mine]\ninput_price = 0\noutput_price = 1000")
    text = "An iris is very often blue http://site.example/iris. " * 4
    report = evaluator.verify_citations(text, "mine", allow_fetch=True, max_cost_usd_total=1.1, max_citations=3)
    assert report.message == "1 of 1 checked claims are supported. 3 not checked: cost_cap_reached, over max_citations."
    assert len(models.requests) == 1


def test_the_judge_sees_the_relevant_part_of_a_long_source(evaluator, internet, models):
    internet.pages["/long"] = "Gardens need care. " * 5000 + "The rhizome survives frost. " + "Water them well. " * 5000
    text = "The iris rhizome survives hard frost. Source: http://site.example/long"
    (citation,) = evaluator.verify_citations(text, "gpt-4o", allow_fetch=True).citations
    assert (citation.claim, citation.source.truncated) == (text, True)
    shown = json.loads(models.requests[0].json["messages"][-1]["content"])["source"]
    assert "The rhizome survives frost." in shown and len(shown) <= 12_000
