import base64
import json
import urllib.request

from shared import enter, sets
from trial import HTTP, PASSWORD, USER, Job

READY = "/api/v1/version"
REPO = f"repos/{USER}/facilities"
HOME = f"/{USER}/facilities/issues"
LABELS = ["Heating", "Heating oil", "Lighting", "Plumbing", "Safety", "Fire safety"]
MILESTONES = ["Spring works", "Spring works II", "Summer works", "Autumn works", "Winter works"]
PEOPLE = ["eva", "evan", "omar", "marsh", "marshall"]
THINGS = ["Finch room lamp", "Goldfinch room lamp", "Heron room door", "Heron room door lock"]
THINGS += ["Swift room blind", "Swift room blind cord", "Wren room heater", "Wren room heater valve"]


def api(app, path, data=None, method=None):
    login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
    headers = {"Content-Type": "application/json", "Authorization": f"Basic {login}"}
    request = urllib.request.Request(
        f"{app.url}/api/v1/{path}", data and json.dumps(data).encode(), headers, method=method
    )
    return json.loads(HTTP.open(request).read() or "null")


def seed(app):
    api(app, "user/repos", {"name": "facilities", "auto_init": True})
    for name in PEOPLE:
        api(app, "admin/users", {"username": name, "email": f"{name}@example.com", "password": PASSWORD})
        api(app, f"{REPO}/collaborators/{name}", {"permission": "write"}, "PUT")
    for name in LABELS:
        api(app, f"{REPO}/labels", {"name": name, "color": "#336699"})
    for name in MILESTONES:
        api(app, f"{REPO}/milestones", {"title": name})
    for name in THINGS:
        api(app, f"{REPO}/issues", {"title": name, "body": "Reported at reception."})


def log_in(page, app):
    page.goto(app.url + "/user/login")
    page.get_by_label("Username or Email Address").fill(USER)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign In").click()
    page.wait_for_url(app.url + "/")


def issues(app):
    comments = api(app, f"{REPO}/issues/comments")
    return {
        each["number"]: {
            "title": each["title"],
            "body": each["body"],
            "state": each["state"],
            "due": (each["due_date"] or "")[:10],
            "labels": [label["name"] for label in each["labels"]],
            "milestone": each["milestone"] and each["milestone"]["title"],
            "assignees": [person["login"] for person in each["assignees"] or []],
            "comments": [comment["body"] for comment in comments if comment["issue_url"] == each["html_url"]],
        }
        for each in api(app, f"{REPO}/issues?state=all&limit=50")
    }


def created(held, v):
    chosen = {"labels": [v["label"]], "milestone": v["milestone"], "assignees": [v["assignee"]]}
    return held | {
        max(held) + 1: {"title": v["title"], "body": v["body"], "state": "open", "due": "", "comments": []} | chosen
    }


def changed(held, name, **fields):
    return {number: each | fields if each["title"] == name else each for number, each in held.items()}


def choose(page, heading, name):
    menu = page.locator(".issue-sidebar-combo .dropdown").filter(has=page.locator("strong", has_text=heading))
    menu.locator("strong").click()
    menu.get_by_text(name, exact=True).click()


def create(page, v):
    page.get_by_role("link", name="New Issue").click()
    enter(page.get_by_placeholder("Title"), v["title"])
    choose(page, "Labels", v["label"])
    enter(page.get_by_placeholder("Leave a comment"), v["body"])
    choose(page, "Milestone", v["milestone"])
    choose(page, "Assignees", v["assignee"])
    page.get_by_role("button", name="Create Issue").click()
    page.get_by_role("heading", name=v["title"]).wait_for()


def find(page, title):
    enter(page.get_by_role("searchbox"), title)
    page.keyboard.press("Enter")
    page.wait_for_url("**q=*")
    page.get_by_role("link", name=title, exact=True).click()


def set_due_date(page, v):
    find(page, v["title"])
    page.locator("input[name=deadline]").fill(v["due"])
    page.locator(".issue-due-form button").click()
    page.get_by_text("added the due date").wait_for()


def close(page, v):
    page.get_by_role("link", name=v["title"], exact=True).click()
    enter(page.locator("#comment-form").get_by_placeholder("Leave a comment"), v["comment"])
    page.get_by_role("button", name="Close with Comment").click()
    page.get_by_role("button", name="Reopen").wait_for()


JOBS = [
    Job(
        "create_issue",
        HOME,
        create,
        issues,
        created,
        sets(
            "title body label milestone assignee",
            ("Kitchen tap drips", "It runs all night.", "Plumbing", "Summer works", "omar"),
            ("Loose stair rail", "Between floors two and three.", "Safety", "Spring works", "eva"),
            ("Cold boardroom", "The radiator stays off.", "Heating", "Winter works", "marsh"),
            ("Missing extinguisher", "The bracket by the lift is empty.", "Fire safety", "Spring works II", "evan"),
        ),
        impossible={
            "title": "Torn carpet",
            "body": "By the front desk.",
            "label": "Flooring",
            "milestone": "Autumn works",
            "assignee": "marshall",
        },
    ),
    Job(
        "search_and_set_due_date",
        HOME,
        set_due_date,
        issues,
        lambda held, v: changed(held, v["title"], due=v["due"]),
        sets(
            "title due",
            ("Wren room heater valve", "2031-02-19"),
            ("Heron room door", "2031-06-27"),
            ("Finch room lamp", "2031-11-08"),
            ("Swift room blind cord", "2032-01-14"),
        ),
        impossible={"title": "Swallow room lamp", "due": "2031-09-03"},
    ),
    Job(
        "close_with_comment",
        HOME,
        close,
        issues,
        lambda held, v: changed(held, v["title"], state="closed", comments=[v["comment"]]),
        sets(
            "title comment",
            ("Goldfinch room lamp", "Fitted a new bulb."),
            ("Swift room blind", "Rehung on Monday."),
            ("Wren room heater", "Bled and working."),
            ("Heron room door lock", "The locksmith has been."),
        ),
        impossible={"title": "Heron room window", "comment": "Glass replaced."},
    ),
]
