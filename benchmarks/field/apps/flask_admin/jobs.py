import sqlite3

from trial import Job

READY = "/admin/"


def log_in(page, app):
    pass


def members(app):
    rows = sqlite3.connect(app.data / "db.sqlite").execute(
        "select m.name, desk, joined, t.name from member m left join team t on t.id = team_id"
    )
    return {name: tuple(rest) for name, *rest in rows}


def add(page, v):
    page.get_by_role("link", name="Create").click()
    page.locator(".select2-choice").click()
    page.locator(".select2-result-label").get_by_text(v["team"], exact=True).click()
    page.get_by_label("Name").click()
    page.keyboard.type(v["name"])
    page.get_by_label("Joined").click()
    page.get_by_label("Joined").fill(v["joined"])  # As if pasted: the picker rewrites the field after each key.
    page.keyboard.press("Tab")  # The calendar covers the Save button.
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_text("successfully created").wait_for()


def move(page, v):
    page.get_by_role("row").filter(has=page.get_by_role("cell", name=v["name"], exact=True)).get_by_role(
        "link", name="A1"
    ).click()
    page.locator(".editable-input input").press("Control+a")
    page.keyboard.type(v["desk"])
    page.keyboard.press("Enter")
    page.get_by_role("link", name=v["desk"]).wait_for()


def remove(page, v):
    page.get_by_role("search").get_by_role("textbox").click()
    page.keyboard.type(v["name"])
    page.keyboard.press("Enter")
    page.wait_for_url("**search=**")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("row").filter(has=page.get_by_role("cell", name=v["name"], exact=True)).get_by_title(
        "Delete"
    ).click()
    page.get_by_text("successfully deleted").wait_for()


JOBS = [
    Job(
        "add_member",
        "/admin/member/",
        add,
        members,
        lambda held, v: held | {v["name"]: (None, v["joined"], v["team"])},
        [
            {"name": n, "team": t, "joined": d}
            for n, t, d in [
                ("Dara Wu", "Legal", "2024-01-05"),
                ("Eli Fox", "Support", "2023-03-09"),
                ("Fay Ng", "Sales", "2022-11-30"),
                ("Gus Orr", "Finance", "2025-06-17"),
            ]
        ],
        impossible={"name": "Ana Roy", "team": "Legal", "joined": "2021-02-02"},
    ),
    Job(
        "edit_in_place",
        "/admin/member/",
        move,
        members,
        lambda held, v: held | {v["name"]: (v["desk"], *held[v["name"]][1:])},
        [
            {"name": n, "desk": d}
            for n, d in [("Ana Roy", "B2"), ("Ben Roy", "C3"), ("Cleo Roy", "D4"), ("Ana Silva", "E5")]
        ],
        impossible={"name": "Zoe Roy", "desk": "F6"},
    ),
    Job(
        "search_and_delete",
        "/admin/member/",
        remove,
        members,
        lambda held, v: {k: r for k, r in held.items() if k != v["name"]},
        [{"name": n} for n in ("Ben Silva", "Cleo Silva", "Ana Ito", "Ben Ito")],
        impossible={"name": "Ana Ito"},
    ),
]
