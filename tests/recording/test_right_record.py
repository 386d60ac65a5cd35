"""A replay acts on the record that was asked for, or on none. The server's log is the judge."""

import contextlib
import json
import random
import subprocess
import sys
from urllib.parse import parse_qsl

import pytest

from benchmarks import right_record
from iris import IrisError, ReplayError, Target, UsageError
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.script import export_script

pytestmark = pytest.mark.slow

ACT = "<button onclick=\"fetch('/do', {{method: 'POST', body: '{}'}})\">Archive</button>"
FILTER = """<script>q.oninput = () => document.querySelectorAll('tbody tr').forEach((row, at) =>
    row.hidden = !({}[at] ?? row.textContent).toLowerCase().includes(q.value.toLowerCase()))</script>"""


def people(*rows, hidden=(), script=FILTER):
    body = "".join(f"<tr><td>{name}<td>{other}<td>{ACT.format(name)}" for name, other in rows)
    table = f"<table><thead><tr><th>Name<th>City<th></thead><tbody>{body}</table>"
    return f"<label>Who <input id=q></label>{table}{script.format(json.dumps(hidden))}"


def sent(site):
    bodies = [body for _, _, body in site.writes]
    site.requests.clear()
    return bodies


def archive(web, site, html, typed, row):
    web.navigate(site.page(html, "/"))
    with web.record("job") as recording:
        web.type(Target("textbox", "Who"), typed)
        web.click(Target("button", "Archive", row))
    sent(site)
    return recording.lesson


def refusal(web, lesson, params):
    hasty = lesson.model_copy(deep=True)
    hasty.steps[-1].timeout_ms = 100
    with pytest.raises(ReplayError) as failure:
        web.replay(hasty, params)
    return failure.value


@pytest.mark.parametrize(
    "case",
    [
        ("short_id", "table", "instant"),
        ("lower_case", "list", "debounced"),
        ("surname", "links", "submitted"),
        ("in_markup", "cards", "submitted"),
    ],
    ids="-".join,
)
def test_the_benchmark_in_short(web, site, case):
    assert right_record.trial(web, site, *case, patience_ms=100) == ("done", "refused")


def test_a_value_counts_only_in_its_own_column_even_beside_an_empty_cell(web, site):
    lesson = archive(web, site, people(("Maria", "Eve"), ("Carl", "Bob"), ("", "Dora")), "Maria", "Maria")
    for absent in ("Bob", "Dora"):
        assert "Name" in str(refusal(web, lesson, {"who": absent}))
    web.replay(lesson, {"who": "carl"})
    assert sent(site) == ["Carl"]


def test_the_only_hit_is_never_the_list_from_before_the_search(web, site):
    rows, keys = (("Ann", "Oslo"), ("Bob", "Rome")), ["a@x.test", "b@x.test"]
    lesson = archive(web, site, people(*rows, hidden=keys), "a@x.test", "Ann")
    assert [gap.kind for gap in lesson.gaps] == ["unseen_key"]
    web.replay(lesson.accept_gaps(), {"who": "b@x.test"})
    assert sent(site) == ["Bob"]
    for unfiltered in (rows, rows[:1]):
        site.page(people(*unfiltered, script=""), "/")
        refusal(web, lesson, {"who": "b@x.test"})
    assert sent(site) == []


def test_one_of_several_hits_is_a_value_of_its_own_that_each_run_must_give(web, site):
    rows = ("Ann", "Oslo"), ("Bob", "Oslo"), ("Bob", "Rome"), ("Cy", "Rome")
    lesson = archive(web, site, people(*rows), "Oslo", "Bob")
    with pytest.raises(UsageError, match="needs a value for name"):
        web.replay(lesson, {"who": "Rome"})
    refusal(web, lesson, {"who": "Rome", "name": "Ann"})
    web.replay(lesson, {"who": "Rome", "name": "Cy"})
    assert sent(site) == ["Cy"]


def test_one_of_several_hits_of_a_hidden_key_is_refused_for_another_value_before_anything_runs(web, site, tmp_path):
    page = people(("Ann", "A"), ("Bob", "B"), ("Cy", "C"), hidden=["Oslo", "Oslo", "Rome"])
    lesson = archive(web, site, page, "Oslo", "Bob").accept_gaps()
    with pytest.raises(UsageError, match="does not show what to pick"):
        web.replay(lesson, {"who": "Rome"})
    (script := tmp_path / "job.py").write_text(export_script(lesson))
    exported = subprocess.run([sys.executable, script, "--who", "Rome"], capture_output=True, text=True, check=False)
    assert "only for the recorded who" in exported.stderr
    assert site.requests == []
    assert web.replay(lesson).defaults == {"who": "Oslo"}
    assert sent(site) == ["Bob"]


def test_a_hand_written_context_is_looked_for_under_the_heading_of_its_name(web, site):
    url = site.page(people(("Ann Lee", "Bern"), ("Bern", "Oslo")))

    def job(name):
        step = {"action_type": "click", "element_name": "Archive", "element_context": f"{{{{{name}}}}}"}
        return BrowserLesson(name="job", start_url=url, steps=[step])

    web.replay(job("city"), {"city": "Bern"})
    web.replay(job("who"), {"who": "Bern"})
    for absent in ("Ann", "Oslo"):
        refusal(web, job("who"), {"who": absent})
    assert sent(site) == ["Ann Lee", "Bern"]


@pytest.mark.parametrize("menu", ["<nav>{0} {1}</nav>", "<ul><li>{0}<li>{1}</ul>"])
def test_a_value_that_equals_a_menu_item_steers_nothing(web, site, menu):
    links = (
        f"<a href=#{name} onclick=\"fetch('/do', {{method: 'POST', body: '{name}'}})\">{name}</a>"
        for name in ("Orders", "Returns")
    )
    web.navigate(site.page(menu.format(*links) + "<label>Subject <input></label>"))
    with web.record("note"):
        web.type(Target("textbox", "Subject"), "Orders")
        web.click(Target("link", "Orders"))
    web.replay("note", {"subject": "Returns"})
    assert sent(site) == ["Orders", "Orders"]


def test_a_question_that_names_the_record_is_answered_for_another(web, site):
    page = people(("Ann Lee", "Oslo"), ("Bob Ray", "Rome"))
    asking = "confirm('Archive ' + this.closest('tr').cells[0].textContent + '?') && fetch"
    web.navigate(site.page(page.replace("fetch", asking)))
    with web.record("job"):
        web.type(Target("textbox", "Who"), "lee")
        web.click(Target("button", "Archive"), dialog="accept")
    web.replay("job", {"who": "ray"})
    assert sent(site) == ["Ann Lee", "Bob Ray"]


def form(*fields):
    inputs = "".join(f"<label>{label} <input name=f{at} {more}></label>" for at, (label, more) in enumerate(fields))
    return f"<form method=post action=/save>{inputs}<button>Go</button></form>"


def fill_in(web, site, name, *entries):
    web.navigate(site.page(form(*((label, more) for label, more, _ in entries))))
    with web.record(name) as recording:
        for label, _, text in entries:
            web.type(Target("textbox", label), text)
        web.click(Target("button", "Go"))
    sent(site)
    return recording.lesson


def test_fields_that_got_one_value_can_be_given_two_and_a_confirmation_follows(web, site):
    entries = (("Quantity", "", "1"), ("Price", "", "1"), ("Kennung", "", "ann"), ("Kennung wiederholen", "", "ann"))
    fill_in(web, site, "line", *entries)
    web.replay("line", {"quantity": "3", "price": "1", "kennung": "bob"})
    web.replay("line", {"quantity": "1", "price": "250", "kennung": "ann", "kennung_wiederholen": "cy"})
    assert sent(site) == ["f0=3&f1=1&f2=bob&f3=bob", "f0=1&f1=250&f2=ann&f3=cy"]


@pytest.mark.parametrize(
    "more",
    [
        [("Password", "type=password", "first-word"), ("Again", "type=password", "first-word")],
        [("Password", "type=password autocomplete=new-password", "first-word")],
        [("Email", "", "m@x.test"), ("Password", "type=password", "first-word")],
    ],
)
def test_a_new_password_never_comes_from_the_operators_variable(web, site, monkeypatch, more):
    fill_in(web, site, "add", ("Username", "", "maria"), *more)
    monkeypatch.setenv("IRIS_SECRET_PASSWORD", "boss-secret")
    with pytest.raises(UsageError, match="IRIS_SECRET_NEW_PASSWORD"):
        web.replay("add")
    monkeypatch.setenv("IRIS_SECRET_NEW_PASSWORD", "their-own")
    web.replay("add")
    assert sent(site)[0].endswith("=their-own")


def test_rows_do_not_get_the_password_of_the_login_before_them(web, site, monkeypatch, tmp_path):
    for name in ("log_in", "add"):
        fill_in(web, site, name, ("Username", "", name), ("Password", "type=password", f"{name}-word"))
    monkeypatch.setenv("IRIS_SECRET_PASSWORD", "boss-secret")
    (tmp_path / "rows.csv").write_text("username\ntom\n")
    command = [sys.executable, "-m", "iris", "run", "add", "--setup", "log_in", "--data", "rows.csv"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode == 2 and "logs in with" in run.stderr
    assert site.requests == []


def test_switching_autofill_off_does_not_make_a_search_a_secret(web, site):
    lesson = fill_in(web, site, "find", ("Search", "autocomplete=new-password", "blue mug"))
    assert (lesson.parameters["search"].secret, lesson.parameters["search"].default) == (False, "blue mug")


def test_a_path_in_a_list_is_chosen_by_its_end_and_never_under_another_branch(web, site):
    web.navigate(site.page("<label>Place <select><option><option>Texas > Cities > Paris</select></label>"))
    step = {"action_type": "form_input", "element_name": "Place", "action_value": "{{place}}"}
    job = BrowserLesson(name="job", steps=[step])
    assert refusal(web, job, {"place": "France > Cities > Paris"}).reason == "no_option"
    assert web.replay(job, {"place": "tex > Cities > Paris"}).ok


NAMES = ["Ann", "Ann Lee", "Joanna", "Bo", "Bob", "Orders", "田中", "田中村", "O'Neil"]
VALUES = ["1", "2", "100", "Orders", "Ann", "a & b", "Save"]
ROWS = [
    ("<table><tbody>{}</table>", "<tr class=row><td>{0}<td>{1}<td>{2}"),
    ("<div>{}</div>", "<div class=row><h3>{0}</h3><p>{1}</p>{2}</div>"),
    ("<ul>{}</ul>", "<li class=row><span>{0}</span> <span>{1}</span> {2}"),
]


def generated_app(rng, site):
    """Search a list, open a record, fill in its form. Gives the records' keys and the form's labels."""
    keys = rng.sample(rng.choice([NAMES, ["1", "2", "12", "21", "112", "7"]]), 5)
    labels = rng.sample(["Quantity", "Price", "Note", "Room"], rng.randint(1, 3))
    frame, row = rng.choice(ROWS)
    order = rng.choice([(0, 1), (1, 0)])
    rows = ""
    for at, key in enumerate(keys):
        cells = key, keys[at - 1] if at else "none"  # Each record mentions another.
        rows += row.format(*(cells[n] for n in order), f"<button onclick=\"location = '/edit/{at}'\">Edit</button>")
        site.page(form(*((label, "") for label in labels)).replace("/save", f"/save/{at}"), f"/edit/{at}")
    script = FILTER.format("[]").replace("tbody tr", ".row")
    site.page(f"<nav><a href=#>Orders</a></nav><label>Who <input id=q></label>{frame.format(rows)}{script}", "/")
    return keys, labels


@pytest.mark.parametrize("seed", range(4))
def test_the_server_holds_exactly_the_values_given_or_nothing(web, site, seed):
    rng, page = random.Random(seed), web.page
    keys, labels = generated_app(rng, site)
    page.goto(site.origin)
    with web.record("job") as recording:
        page.get_by_label("Who").fill(keys[0])
        page.get_by_role("button").first.click()
        for label in labels:
            page.get_by_label(label).fill(rng.choice(VALUES[:3]))
        page.get_by_role("button").click()
    for who in (rng.choice(keys[1:]), rng.choice([each for each in [*NAMES, "11"] if each not in keys])):
        values = {label.lower(): rng.choice(VALUES) for label in labels}
        recording.lesson.steps[1].timeout_ms = None if who in keys else 100
        site.requests.clear()
        with contextlib.nullcontext() if who in keys else pytest.raises(IrisError):
            web.replay(recording.lesson, {"who": who, **values})
        stored = [(path, [text for _, text in parse_qsl(body)]) for _, path, body in site.writes]
        assert stored == ([(f"/save/{keys.index(who)}", list(values.values()))] if who in keys else [])
