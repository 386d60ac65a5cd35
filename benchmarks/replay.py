"""Replay against hand-written Playwright: `python benchmarks/replay.py [JOB...] [--rounds 9]`.

The jobs `react`, `listeners`, `mui` and `antd` replay a recording. The lessons of `form` and `django` are hand-written.
`react` needs `--react DIR`, a folder in which `npm install react@18 react-dom@18` has run. `mui` and `antd` need
`--widgets DIST`, as built by widgets/build.sh.

Each side has a browser of its own, so that Playwright pays nothing for Iris's listeners. Playwright runs twice: as it
launches Chromium by default, and with Iris's flags. Every run is verified.
"""

import argparse
import itertools
import json
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl

from harness import interleave, open_gate, scratch_project

import iris
from iris.browser.chromium import find_chromium
from iris.browser.opening import LAUNCH_ARGS
from iris.lessons.browser_schema import BrowserLesson
from tests.support.django_site import PASSWORD, USERNAME, django_admin
from tests.support.site import Site

FIELDS = 20


def step(action, role, name, value=None, context=None):
    return {
        "action_type": action,
        "element_role": role,
        "element_name": name,
        "action_value": value,
        "element_context": context,
    }


def form_page(count):
    texts = "".join(f"<p><label>Field {n} <input name=t{n}></label>" for n in range(count))
    boxes = "".join(f"<p><label><input type=checkbox name=c{n}> Option {n}</label>" for n in range(count))
    return f"<form method=post action=/sent>{texts}{boxes}<p><button>Submit</button></form>"


def form_lesson(count):
    steps = [step("type", "textbox", f"Field {n}", f"value number {n}") for n in range(count)]
    steps += [step("form_input", "checkbox", f"Option {n}", "true") for n in range(count)]
    return BrowserLesson(name="form", steps=[*steps, step("click", "button", "Submit")])


def form(browser, pages, rounds):
    def by_hand(page):
        for n in range(FIELDS):
            page.get_by_role("textbox", name=f"Field {n}", exact=True).fill(f"value number {n}")
        for n in range(FIELDS):
            page.get_by_role("checkbox", name=f"Option {n}", exact=True).check()
        page.get_by_role("button", name="Submit").click()
        page.wait_for_url("**/sent")

    def verify(_):
        expected = {f"t{n}": f"value number {n}" for n in range(FIELDS)} | {f"c{n}": "on" for n in range(FIELDS)}
        assert [dict(parse_qsl(body)) for _, _, body in site.writes] == [expected]
        site.requests.clear()

    with Site().running() as site:
        url, lesson = site.page(form_page(FIELDS)), form_lesson(FIELDS)
        contenders = {"iris": lambda: browser.replay(lesson)}
        contenders |= {side: partial(by_hand, page) for side, page in pages.items()}
        return interleave(
            contenders, rounds, lambda side: (browser.navigate if side == "iris" else pages[side].goto)(url), verify
        )


SAVE = """const save = async (values) => {
  const answer = await fetch("/sent", { method: "POST", body: JSON.stringify(values) });
  return (await answer.json()).ok ? "Saved" : "Not saved";
};"""
REACT_FORM = """const h = React.createElement;
function Form() {
  const [values, setValues] = React.useState({}), [status, setStatus] = React.useState("");
  const set = (name, value) => setValues({ ...values, [name]: value });
  const submit = async (event) => { event.preventDefault(); setStatus(await save(values)); };
  const rows = [...Array(count).keys()].map((n) => h("p", { key: n },
    h("label", null, `Field ${n} `,
      h("input", { value: values["t" + n] ?? "", onChange: (event) => set("t" + n, event.target.value) })),
    h("label", null,
      h("input", { type: "checkbox", checked: !!values["c" + n], onChange: (e) => set("c" + n, e.target.checked) }),
      ` Option ${n}`)));
  return h("form", { onSubmit: submit }, rows, h("button", null, "Submit"), h("p", { role: "status" }, status));
}
ReactDOM.createRoot(document.querySelector("main")).render(h(Form));"""
PLAIN_FORM = """const values = {}, main = document.querySelector("main");
const row = (n) => `<p><label>Field ${n} <input name=t${n}></label>
  <label><input type=checkbox name=c${n}> Option ${n}</label>`;
main.innerHTML = `<form>${[...Array(count).keys()].map(row).join("")}<p><button>Submit</button><p role=status></form>`;
for (const field of main.querySelectorAll("input"))
  field.addEventListener("input", () => (values[field.name] = field.type == "checkbox" ? field.checked : field.value));
main.firstChild.addEventListener("submit", async (event) => {
  event.preventDefault();
  main.querySelector("[role=status]").textContent = await save(values);
});"""


def recorded_form(browser, pages, rounds, script):
    """Fields and boxes in turn, saved by `fetch`. The lesson is recorded, and replayed with other values."""

    def by_hand(page, text="value number"):
        for n in range(FIELDS):
            page.get_by_role("textbox", name=f"Field {n}", exact=True).fill(f"{text} {n}")
            page.get_by_role("checkbox", name=f"Option {n}", exact=True).check()
        page.get_by_role("button", name="Submit").click()
        page.get_by_text("Saved", exact=True).wait_for()

    def replay():
        assert browser.replay(lesson, params).confirmed

    def verify(_):
        expected = {f"t{n}": f"value number {n}" for n in range(FIELDS)} | {f"c{n}": True for n in range(FIELDS)}
        assert [json.loads(body) for _, _, body in site.writes] == [expected]
        site.requests.clear()

    def prepare(side):
        (browser.navigate if side == "iris" else pages[side].goto)(url)
        (browser.page if side == "iris" else pages[side]).get_by_role("button").wait_for()

    with Site().running() as site:
        site.routes["/sent"] = (200, {"Content-Type": "application/json"}, '{"ok": true}')
        site.routes["/form.js"] = (200, {"Content-Type": "text/javascript"}, f"const count = {FIELDS};{SAVE}{script}")
        url = site.page("<main></main><script src=/form.js></script>")
        prepare("iris")
        with browser.record(f"form_{len(script)}") as recording:
            by_hand(browser.page, "first text")
        site.requests.clear()
        lesson = recording.lesson.model_copy(update={"start_url": None})  # No side is timed loading the page.
        params = {f"field_{n}": f"value number {n}" for n in range(FIELDS)}
        contenders = {"iris": replay} | {side: partial(by_hand, page) for side, page in pages.items()}
        return interleave(contenders, rounds, prepare, verify)


def react_script(folder):
    files = (Path(folder, "node_modules", name, "umd", f"{name}.production.min.js") for name in ("react", "react-dom"))
    return "\n".join([*(file.read_text(encoding="utf-8") for file in files), REACT_FORM])


PERMISSIONS = [
    "Authentication and Authorization | user | Can view user",
    "Authentication and Authorization | group | Can view group",
]
DJANGO_JOB = [
    step("type", "textbox", "Username", USERNAME),
    step("type", "textbox", "Password", "{{password}}"),
    step("click", "button", "Log in"),
    step("click", "link", "Add", context="Groups"),
    step("type", "textbox", "Name", "{{name}}"),
    {"action_type": "form_input", "element_selector": "#id_permissions_from", "action_value": "\n".join(PERMISSIONS)},
    step("click", "button", "Choose selected permissions"),
    step("click", "button", "Save"),
    step("click", "link", "Add", context="Users"),
    step("type", "textbox", "Username", "{{name}}"),
    step("type", "textbox", "Password", "{{password}}"),
    step("type", "textbox", "Password confirmation", "{{password}}"),
    step("click", "button", "Save"),
    step("click", "link", "Users", context="Sidebar"),
    {"action_type": "type", "element_selector": "#searchbar", "action_value": "{{name}}"},
    step("click", "button", "Search"),
    step("form_input", "checkbox", None, "true", context="{{name}}"),
    step("form_input", "combobox", None, "Delete selected users"),
    step("click", "button", "Go"),
    step("click", "button", "Yes, I’m sure"),
    step("assert", None, None, "Successfully deleted"),
]


def django_by_hand(page, origin, name):
    def role(kind, label):
        return page.get_by_role(kind, name=label, exact=True)

    page.goto(f"{origin}/admin/")
    role("textbox", "Username:").fill(USERNAME)
    role("textbox", "Password:").fill(PASSWORD)
    role("button", "Log in").click()
    page.get_by_role("row", name="Groups").get_by_role("link", name="Add").click()
    role("textbox", "Name:").fill(name)
    page.locator("#id_permissions_from").select_option(label=PERMISSIONS)
    role("button", "Choose selected permissions").click()
    role("button", "Save").click()
    page.get_by_role("row", name="Users").get_by_role("link", name="Add").click()
    role("textbox", "Username:").fill(name)
    role("textbox", "Password:").fill(PASSWORD)
    role("textbox", "Password confirmation:").fill(PASSWORD)
    role("button", "Save").click()
    role("navigation", "Sidebar").get_by_role("link", name="Users").click()
    page.locator("#searchbar").fill(name)
    role("button", "Search").click()
    page.get_by_role("row", name=name).get_by_role("checkbox").check()
    page.get_by_role("combobox").select_option(label="Delete selected users")
    role("button", "Go").click()
    role("button", "Yes, I’m sure").click()
    page.get_by_text("Successfully deleted").wait_for()


def django(browser, pages, rounds, folder):
    names, current = (f"zed{n:04}" for n in itertools.count()), []
    lesson = BrowserLesson(name="django", start_url="/admin/", steps=DJANGO_JOB)

    def prepare(side):
        current[:] = [next(names)]
        (browser.page if side == "iris" else pages[side]).context.clear_cookies()

    def verify(_):
        granted = "select count(*) from auth_group_permissions p join auth_group g on g.id = group_id where g.name = ?"
        assert site.query(granted, current[0]) == [(2,)]
        assert site.query("select action_flag from django_admin_log where object_repr = ? order by id", current[0]) == [
            (1,),
            (1,),
            (3,),
        ]
        site.query("delete from auth_group_permissions")
        site.query("delete from auth_group")

    with django_admin(folder, users=120) as site:
        contenders = {
            "iris": lambda: browser.replay(lesson, {"name": current[0], "password": PASSWORD}, base_url=site.origin),
            **{side: lambda p=page: django_by_hand(p, site.origin, current[0]) for side, page in pages.items()},
        }
        return interleave(contenders, rounds, prepare, verify)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=["listeners", "form", "django"])
    parser.add_argument("--react", metavar="DIR", default=".")
    parser.add_argument("--widgets", metavar="DIST", type=Path, default=Path())
    parser.add_argument("--rounds", type=int, default=9)
    args = parser.parse_args()
    with scratch_project() as folder, iris.launch() as browser:
        open_gate(browser)
        launch = partial(browser.page.context.browser.browser_type.launch, executable_path=find_chromium())
        pages = {"playwright": launch().new_page(), "same_flags": launch(args=LAUNCH_ARGS).new_page()}

        def built(name):
            return recorded_form(browser, pages, args.rounds, (args.widgets / name).read_text(encoding="utf-8"))

        jobs = {
            "react": lambda: recorded_form(browser, pages, args.rounds, react_script(args.react)),
            "listeners": lambda: recorded_form(browser, pages, args.rounds, PLAIN_FORM),
            "mui": lambda: built("mui_form.js"),
            "antd": lambda: built("antd_form.js"),
            "form": lambda: form(browser, pages, args.rounds),
            "django": lambda: django(browser, pages, args.rounds, folder),
        }
        for job in args.jobs:
            times = jobs[job]()
            figures = {f"{side}_ms": round(ms) for side, ms in times.items()}
            ratios = {f"times_as_fast_as_{side}": round(times[side] / times["iris"], 2) for side in pages}
            print(json.dumps({"job": job, **figures, **ratios}))


if __name__ == "__main__":
    main()
