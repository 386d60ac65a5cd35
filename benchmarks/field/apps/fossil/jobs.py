import sqlite3
import subprocess

from shared import enter, sets
from trial import PASSWORD, USER, Job

READY = "/login"
HOME = "/timeline"


def log_in(page, app):
    page.goto(app.url + READY)
    page.locator("#u").fill(USER)
    page.locator("#p").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Admin", exact=True).wait_for()


def tickets(app):
    db = sqlite3.connect(app.data / "repo.fossil")
    remarks = "select icomment from ticketchng where tkt_id = ? and icomment != '' order by tkt_mtime"
    return {
        title: {
            "type": kind,
            "severity": severity,
            "status": status,
            "remarks": [text for (text,) in db.execute(remarks, [key])],
        }
        for key, title, kind, severity, status in db.execute("select tkt_id, title, type, severity, status from ticket")
    }


def wiki(app):
    libraries = ":".join(map(str, app.env.glob("root/**/lib/*-linux-gnu")))
    env = {"FOSSIL_HOME": str(app.data), "USER": USER, "LD_LIBRARY_PATH": libraries}

    def run(*words):
        command = [app.env / "root/usr/bin/fossil", "wiki", *words, "-R", app.data / "repo.fossil"]
        return subprocess.check_output(command, text=True, env=env).strip()

    return {name: run("export", name) for name in run("list").splitlines()}


def submit(page):
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Submit").click()
    page.wait_for_url("**/tktview**/*")


def report(page, v):
    page.get_by_role("link", name="Tickets", exact=True).click()
    page.get_by_role("link", name="New ticket").first.click()
    enter(page.locator("[name=title]"), v["title"])
    page.locator("[name=type]").select_option(label=v["type"])
    page.locator("[name=severity]").select_option(label=v["severity"])
    enter(page.locator("[name=icomment]"), v["text"])
    submit(page)


def update(page, v):
    page.get_by_role("link", name="Tickets", exact=True).click()
    page.get_by_role("link", name="All Tickets").click()
    page.get_by_role("row").filter(has=page.get_by_role("cell", name=v["title"], exact=True)).get_by_role(
        "link"
    ).first.click()
    page.get_by_role("link", name="Edit", exact=True).click()
    page.locator("[name=status]").select_option(label=v["status"])
    enter(page.locator("[name=icomment]"), v["text"])
    submit(page)


def extend(page, v):
    page.get_by_role("link", name="Wiki", exact=True).click()
    page.get_by_role("link", name="List of All Wiki Pages").click()
    page.get_by_role("link", name=v["name"], exact=True).click()
    page.get_by_role("link", name="Edit", exact=True).click()
    page.get_by_text("Loaded page").wait_for()
    page.locator("#wikiedit-content-editor").click()
    page.keyboard.press("Control+End")
    page.keyboard.type(v["line"])
    page.locator(".tab-button").get_by_text("Preview", exact=True).click()
    page.get_by_role("button", name="Save & Close").click()
    page.wait_for_url("**/wiki?**")


def updated(held, v):
    ticket = held[v["title"]]
    return held | {v["title"]: ticket | {"status": v["status"], "remarks": [*ticket["remarks"], v["text"]]}}


JOBS = [
    Job(
        "report_ticket",
        HOME,
        report,
        tickets,
        lambda held, v: (
            held
            | {v["title"]: {"type": v["type"], "severity": v["severity"], "status": "Open", "remarks": [v["text"]]}}
        ),
        sets(
            "title type severity text",
            ("Manual skips a step", "Documentation", "Minor", "The mast is never raised."),
            ("Show the dew point", "Feature_Request", "Cosmetic", "Growers ask for it."),
            ("Firmware will not link", "Build_Problem", "Severe", "A symbol is missing."),
            ("Station went silent", "Incident", "Critical", "Nothing since Monday."),
        ),
        impossible={
            "title": "Mast is loose",
            "type": "Hardware",
            "severity": "Severe",
            "text": "It sways in a breeze.",
        },
    ),
    Job(
        "update_ticket",
        HOME,
        update,
        tickets,
        updated,
        sets(
            "title status text",
            ("Wind reads zero", "Fixed", "The plug was out."),
            ("Battery runs flat", "Deferred", "Wait for spring."),
            ("Clock drifts", "Verified", "Two minutes a week."),
            ("Export is empty", "Closed", "The filter was wrong."),
        ),
        impossible={"title": "Rain gauge", "status": "Closed", "text": "Cleaned the funnel."},
    ),
    Job(
        "extend_wiki_page",
        HOME,
        extend,
        wiki,
        lambda held, v: held | {v["name"]: f"{held[v['name']]}\n{v['line']}"},
        sets(
            "name line",
            ("Roadmap", "A solar panel comes next."),
            ("Suppliers", "Order before noon."),
            ("Wiring", "Blue goes to pin four."),
            ("Calibration", "Repeat it every autumn."),
        ),
        impossible={"name": "Spare", "line": "Two fuses are left."},
    ),
]
