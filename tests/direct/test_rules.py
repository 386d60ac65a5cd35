"""What is proven from samples, with no browser."""

import json
from urllib.parse import urlencode

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from iris.direct.derivation import derive
from iris.direct.lesson_steps import needs_the_page
from iris.direct.prover import Ended, Prover
from iris.direct.samples import Exchange, Outside, Sample, Unproven
from iris.direct.sources import Row
from iris.direct.structure import Fields, parts_of, request_from, same_tree
from iris.direct.templates import NoRecord
from iris.direct.values import Accepted, FieldCheck, extremes
from iris.lessons.browser_schema import BrowserLesson
from iris.page.traffic import Request
from iris.settings import Policy

SITE, LOGIN = "https://stock.example", {"cookies": []}
PEOPLE = ["Ann Lee", "Bob Ray", "Cy Moss", "Di Park"]


def exchange(values, method, path, body, answer, at, status=200):
    kind = "application/json" if isinstance(body, dict) else "application/x-www-form-urlencoded" if body else ""
    page = isinstance(answer, str)
    request = Request(method, SITE + path, "Document" if page else "Fetch", started_ms=at, answered_ms=at)
    request.payload, request.payload_type = json.dumps(body) if isinstance(body, dict) else body or "", kind
    made = Exchange(request, values, {"content-type": kind} if kind else {}, step=at)
    made.take_answer(request, status, [{"name": "Content-Type", "value": "text/html" if page else "application/json"}])
    made.take_body((answer if page else json.dumps(answer)).encode(), "utf-8")
    request.finished = True
    return made


def sample(values, *calls, keys=()):
    exchanges = [exchange(values, *call[:4], at, *call[4:]) for at, call in enumerate(calls)]
    return Sample(values, LOGIN, exchanges, writes=exchanges[-1:], keys=set(keys))


def predicted(samples, new):
    """The write for the new row, from its answers. Raises Outside."""
    templates, row = derive(samples).requests, Row(new.values, LOGIN)
    for template in templates[:-1]:
        row.answers[template.number] = new.exchanges[template.number]
        template.check(row.answers[template.number])
    return json.loads(templates[-1].exchange(row).request.payload)


def editing(name, at, *, tags=("new",), others=(), **more):
    record = {"id": 70 + at, "name": name, "tags": list(tags), "state": "open"} | more
    write = {"id": record["id"], "tags": record["tags"], "note": f"Note {at + 1}", "open": record["state"] == "open"}
    search = "GET", "/people?" + urlencode({"q": name}), None, {"hits": [*others, record]}
    return sample({"name": name, "note": write["note"]}, search, ("POST", "/save", write, {"ok": True}), keys=["name"])


EDITS = [editing(name, at) for at, name in enumerate(PEOPLE[:3])]


def test_an_id_comes_from_the_record_with_the_whole_name():
    rival = {"id": 1, "name": "Di Parker", "tags": ["new"], "state": "open"}
    varied = [*EDITS, *(editing(f"Ed {n}x", n, others=[rival] * n) for n in (4, 5))]
    assert predicted(varied, editing("Di Park", 9, others=[rival]))["id"] == 79


@pytest.mark.parametrize("hits", [["Di Parker"], ["Di Park", "Di Park"], []])
def test_a_near_miss_a_twin_and_no_hit_are_left_to_the_browser(hits):
    records = [{"id": at, "name": name, "tags": ["new"], "state": "open"} for at, name in enumerate(hits)]
    with pytest.raises(NoRecord):
        predicted(EDITS, sample({"name": "Di Park", "note": "Note 2"}, ("GET", "/people", None, {"hits": records})))


@pytest.mark.parametrize("unlike", [{"tags": ["vip"]}, {"tags": ["new", "vip"]}, {"state": "shut"}, {"locked": True}])
def test_what_all_records_had_in_common_is_not_taken_for_a_constant(unlike):
    with pytest.raises(Outside):
        predicted(EDITS, editing("Di Park", 9, **unlike))


def test_a_further_sample_shows_that_a_list_is_the_records_own():
    varied = [*EDITS, editing("Ed Hale", 4, tags=["vip", "old"]), editing("Flo Ito", 5, tags=["a", "b", "c"])]
    assert predicted(varied, editing("Di Park", 9, tags=["far", "off"]))["tags"] == ["far", "off"]


def test_an_addition_keeps_the_old_text_though_that_holds_a_parameter():
    def appending(name, old):
        form = "GET", "/edit", None, f"<form><textarea name=text>{old}</textarea></form>"
        values = {"name": name, "line": f"Seen by {name[::-1]}"}
        return sample(values, form, ("POST", "/save", {"text": f"{old}\n{values['line']}"}, {"ok": True}))

    samples = [appending(name, f"Notes on {name}.") for name in PEOPLE[:3]]
    assert predicted(samples, appending("Di Park", "Moved away."))["text"] == "Moved away.\nSeen by kraP iD"


def test_a_check_that_the_page_makes_first_is_made_and_must_come_out_alike():
    def adding(name, taken=False):
        check = "GET", "/taken?" + urlencode({"name": name}), None, {"taken": taken}
        return sample({"name": name}, check, ("POST", "/add", {"name": name}, {"id": len(name)}))

    samples = list(map(adding, PEOPLE[:3]))
    assert predicted(samples, adding("Di Park")) == {"name": "Di Park"}
    with pytest.raises(Outside):
        predicted(samples, adding("Di Park", taken=True))


def test_a_bare_acknowledgement_confirms_nothing():
    samples = [sample({"name": name}, ("POST", "/add", {"name": name}, {"message": "OK"})) for name in PEOPLE]
    with pytest.raises(Unproven, match='no answer shows that POST "/add" was stored'):
        derive(samples)


def test_the_only_hit_of_a_search_is_no_record_unless_an_answer_names_it():
    def closing(at, name):
        search = "GET", "/find?" + urlencode({"q": name}), None, {"query": name, "ids": [70 + at]}
        return sample({"name": name}, search, ("POST", "/close", {"id": 70 + at}, {"ok": True}), keys=["name"])

    with pytest.raises(Unproven, match="no answer lists the record that `name` names"):
        derive([closing(*pair) for pair in enumerate(PEOPLE)])


def test_a_difference_at_a_check_ends_direct_rows_and_names_no_value():
    def adding(name, **more):
        return sample({"name": name}, ("POST", "/add", {"name": name, **more}, {"id": len(name)}))

    prover = Prover()
    for name in PEOPLE[:3]:
        assert prover.proof_for({"name": name}, LOGIN) == (None, None)
        prover.add(adding(name))
    proof, beyond = prover.proof_for({"name": "Di Park"}, LOGIN)
    assert proof and not beyond and prover.proof_for({"name": "Di Park"}, {}) == (None, None)
    proof.note_sent(confirmed=True)
    with pytest.raises(Ended, match="Look at the last 1 direct row") as ended:
        prover.add(adding("Di Park", unit="boxes"))
    assert "Di Park" not in str(ended.value)


@pytest.mark.parametrize(
    ("seen", "inside", "outside"),
    [
        (["3", "40", "12"], ["7", "39"], ["41", "2", "0", "-5", "7.5", "07", "seven", ""]),
        (["1.50", "9.25", "4.00"], ["3.75"], ["3.755", "3,75", "3.7", "$3.75"]),
        (["2024-03-04", "2024-03-29", "2024-03-12"], ["2024-03-20"], ["2024-04-01", "2024-03-09", "20/03/2024"]),
        (
            ["al@x.org", "beatrice@shop.com", "cy.n@mail.net"],
            ["dora@home.org"],
            ["dora.home.org", "d..a@home.org", "Dora@x.org"],
        ),
        (["AB-1234", "CD-5678", "EF-9012"], ["GH-3456"], ["GH-345", "G1-3456", "gh-3456", "GH 3456"]),
        (["EUR", "EUR", "EUR"], ["EUR"], ["XXX"]),
        (["Ann Lee", "Robert Ray", "Cy Moss"], ["Dora Park"], ["Zoë Park", "D. Park", " Di Park", 'Di "Park"']),
        (["DE89370400440532013000", "GB82WEST12345698765432"], ["DE75512108001245126199"], ["DE75512108001245126198"]),
    ],
)
def test_a_value_passes_only_if_it_is_like_those_that_the_page_sent(seen, inside, outside):
    accepted = Accepted((), ())
    for text in seen:
        accepted.add({"value": text})
    assert [text for text in (*inside, *outside) if accepted.beyond({"value": text})] == outside


def test_options_the_order_of_two_dates_and_a_fields_step_count_too():
    accepted = Accepted(["size"], ())
    for start, end, count in (("04", "12", "4"), ("20", "28", "40")):
        accepted.add({"size": "S", "from": f"2024-03-{start}", "to": f"2024-03-{end}", "count": count})
    accepted.checks["count"] = FieldCheck(step="4")
    row = {"size": "S", "from": "2024-03-13", "to": "2024-03-19", "count": "8"}
    changes = [{}, {"size": "M"}, {"from": "2024-03-20"}, {"count": "9"}, {"count": "44"}]
    assert [accepted.beyond(row | change) for change in changes] == [None, "unlike", "unlike", "unlike", "above"]


def test_trials_begin_at_each_end_of_a_column_and_move_inwards():
    ends = extremes({"count": [*map(str, range(1, 102)), "many", ""], "name": ["Al", "Beatrice", "Cyrus"]})
    assert [row["count"] for row in ends["above"]] == ["101", "91", "61"]
    assert ends["below"][0] == {"count": "1", "name": "Al"}


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=12)


@seed(5)
@settings(max_examples=60, deadline=None, database=None)
@given(st.lists(st.tuples(st.sampled_from(["a", "b[]", "é"]), TEXT), min_size=1, max_size=6), TEXT)
def test_any_text_arrives_as_it_is_in_a_path_a_query_a_form_parts_and_json(pairs, text):
    bodies = {
        "application/x-www-form-urlencoded": {"field": Fields.of(pairs)},
        "multipart/form-data; boundary=----IrisFormBoundary7vQm2xKd9TpW": {"part": Fields.of(pairs)},
        "application/json": {"JSON": {"items": [{"text": text}]}},
    }
    for kind, body in bodies.items():
        head = {"method": "POST", "origin": SITE, "path": ["a", text], "header": {"content-type": kind}}
        tree = {**head, "query": Fields.of(pairs), **body}
        again = parts_of(request_from(tree, "Fetch", "utf-8"), tree["header"])
        assert same_tree(again, tree) and again["query"].pairs() == pairs


@pytest.mark.parametrize(
    ("step", "policy", "why"),
    [
        (
            {"action_type": "upload", "element_name": "File", "action_value": "a"},
            {},
            "step 1 (`upload`) needs the page",
        ),
        ({"action_type": "assert", "element_name": "Error", "condition": "absent"}, {}, "asserts what only the page"),
        (
            {"action_type": "click", "element_name": "Pay {{name}}"},
            {"deny_elements": ["Pay Ann"]},
            "rules for elements",
        ),
        ({"action_type": "click", "element_name": "Pay"}, {"confirm_elements": ["Pay"]}, "rules for elements"),
    ],
)
def test_a_lesson_that_needs_the_page_is_declined_before_any_row(step, policy, why):
    assert why in needs_the_page(BrowserLesson(name="job", steps=[step]), Policy(**policy))
