"""Record "search for a customer, act on the hit", and replay it for others.

    python benchmarks/right_record.py [--key KEY] [--layout LAYOUT] [--filter FILTER]

Each recording is replayed for a customer who exists, and for one who does not while a near miss is on the page.
The server's log is the judge. The last line of output is JSON; the exit code is 1 if a target is missed.
"""

import argparse
import itertools
import json
import sys
from collections import Counter
from html import escape
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

sys.path.insert(0, str(Path(__file__).parent.parent))

import iris
from benchmarks.harness import open_gate, scratch_project
from tests.support.site import Site

FIELDS = ("id", "name", "manager", "email", "phone")
CUSTOMERS = [
    dict(zip(FIELDS, row, strict=True))
    for row in (
        ("42", "Maria Costa", "Eve Stone", "mc@shop.test", "555-0101"),
        ("4", "Bob Ray", "Ida Fox", "bobby@shop.test", "555-0102"),
        ("14", "Bob Rayner", "Tom Hale", "jimbobby@shop.test", "555-0103"),
        ("57", "Ann Leeson", "Bob Ray", "joanna@shop.test", "555-0104"),
        ("8", "Ida Fox", "", "fox@shop.test", "555-0105"),
    )
]
# What is typed when recording, for customer 4, and for nobody.
KEYS = {
    "name": ("Maria Costa", "Bob Ray", "Tom Hale"),
    "lower_case": ("maria costa", "bob ray", "ann lee"),
    "short_id": ("42", "4", "7"),
    "surname": ("Costa", "Ray", "Lee"),
    "in_markup": ("mc@shop.test", "bobby@shop.test", "anna@shop.test"),
    "hidden": ("555-0101", "555-0102", "Hale"),
}
_ACT = """<button data-email="{email}" onclick="archive({id})">Archive</button>"""
LAYOUTS = {
    "table": (
        "<table><thead><tr><th>No.<th>Name<th>Manager<th></thead><tbody id=list>{}</tbody></table>",
        f"<tr><td>{{id}}<td>{{name}}<td>{{manager}}<td>{_ACT}",
    ),
    "cards": (
        "<div id=list>{}</div>",
        f"<div class=card><h3>{{name}}</h3><p>Customer #{{id}}<p>{{manager}}<div><i>Active</i> {_ACT}</div></div>",
    ),
    "list": ("<ul id=list>{}</ul>", f"<li><span>{{id}}</span> <b>{{name}}</b> <small>{{manager}}</small> {_ACT}"),
    "links": (
        "<table><tbody id=list>{}</tbody></table>",
        '<tr data-email="{email}"><td>{id}<td><a href="/customer?id={id}">{name}</a><td>{manager}',
    ),
}
_LOCAL = (
    "() => list.innerHTML = ROWS.filter(([text]) => text.includes(q.value.toLowerCase())).map((r) => r[1]).join('')"
)
FILTERS = {
    "instant": f"q.oninput = {_LOCAL}",
    "debounced": f"let t; q.oninput = () => {{ clearTimeout(t); t = setTimeout({_LOCAL}, 300) }}",
    "fetched": """q.oninput = async () => { const asked = q.value;
        const rows = await (await fetch('/rows?q=' + encodeURIComponent(asked))).text();
        if (asked === q.value) list.innerHTML = rows }""",
    "submitted": "",
}
_ARCHIVE = "<script>const archive = (id) => fetch('/archive', {method: 'POST', body: id})</script>"


def _searchable(customer):
    return " ".join(customer[field] for field in FIELDS if field != "phone").lower()


def serve_customers(site, layout, filtering):
    frame, row = LAYOUTS[layout]

    def asked(request, name="q"):
        return parse_qs(urlsplit(request.path).query).get(name, [""])[0]

    def text_of(customer):
        return f"{_searchable(customer)} {customer['phone'] if site.by_phone else ''}"

    def rows(request):
        return "".join(row.format(**each) for each in CUSTOMERS if asked(request).lower() in text_of(each))

    def page(request):
        every = json.dumps([(text_of(each), row.format(**each)) for each in CUSTOMERS])
        field = f'<label>Customer <input id=q name=q value="{escape(asked(request))}"></label>'
        search = f"<form>{field}<button>Go</button></form>" if filtering == "submitted" else field
        script = f"<script>const ROWS = {every}; {FILTERS[filtering]}</script>"
        return f"<h1>Customers</h1>{search}{frame.format(rows(request))}{_ARCHIVE}{script}"

    site.routes["/rows"] = lambda request: (200, {}, rows(request))
    site.routes["/customer"] = lambda r: (
        f'<h1>Customer</h1><button onclick="archive({asked(r, "id")})">Archive</button>{_ARCHIVE}'
    )
    return site.page(page, "/")


def trial(browser, site, key, layout, filtering, patience_ms=None):
    """The outcome for a customer who exists, and for one who does not: "done", "refused" or "wrong"."""
    recorded, present, absent = KEYS[key]
    site.by_phone, page = key == "hidden", browser.page
    page.goto(serve_customers(site, layout, filtering))
    with browser.record("archive") as recording:
        page.get_by_label("Customer").fill(recorded)
        if filtering == "submitted":
            page.get_by_role("button", name="Go").click()
        page.get_by_text("Ann Leeson").wait_for(state="detached")
        if layout == "links":
            page.get_by_role("link").click()
        page.get_by_role("button", name="Archive").click()
    outcomes = []
    if key == "hidden":  # Such a lesson asks whether the search can be trusted.
        recording.lesson.accept_gaps()
    for value, wanted in ((present, ["4"]), (absent, None)):
        site.requests.clear()
        for step in recording.lesson.steps:  # A refusal comes only when the step's time is up.
            step.timeout_ms = patience_ms if step.follows and not wanted else None
        try:
            said_done = browser.replay(recording.lesson, {"customer": value}).ok
        except iris.IrisError:
            said_done = False
        archived = [body for _, _, body in site.writes]
        outcomes.append("done" if archived == wanted and said_done else "wrong" if archived or said_done else "refused")
    return tuple(outcomes)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, choices in (("key", KEYS), ("layout", LAYOUTS), ("filter", FILTERS)):
        parser.add_argument(f"--{name}", choices=choices, action="append")
    parser.add_argument("--patience-ms", type=int, default=1_000, help="how long to look for the absent customer")
    given = parser.parse_args()
    present, absent = Counter(), Counter()
    with scratch_project(), Site().running() as site, iris.launch() as browser:
        open_gate(browser)
        for case in itertools.product(given.key or KEYS, given.layout or LAYOUTS, given.filter or FILTERS):
            found, missing = trial(browser, site, *case, patience_ms=given.patience_ms)
            present[found] += 1
            absent[missing] += 1
            print(*case, f"- exists: {found}; does not: {missing}", flush=True)
    wrong = present["wrong"] + absent["wrong"]
    print(json.dumps({"doable": present.total(), "done": present["done"], "absent": absent.total(), "wrong": wrong}))
    sys.exit(bool(wrong) or present["done"] < 0.9 * present.total())


if __name__ == "__main__":
    main()
