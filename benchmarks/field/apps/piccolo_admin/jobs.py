import sqlite3

from shared import enter
from trial import PASSWORD, USER, Job


def log_in(page, app):
    page.goto(app.url)
    page.locator("[name=username]").fill(USER)
    page.locator("[name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="plant").wait_for()


def plants(app):
    rows = sqlite3.connect(app.data / "db.sqlite").execute(
        "select p.name, g.name, light, stock, hardy from plant p left join grower g on g.id = p.grower"
    )
    return {
        name: {"grower": grower, "light": light, "stock": str(stock), "hardy": bool(hardy)}
        for name, grower, light, stock, hardy in rows
    }


def create(page, v):
    page.get_by_role("link", name="plant").click()
    page.get_by_role("link", name="Add Row").click()
    enter(page.locator("[name=name]"), v["name"])
    enter(page.get_by_placeholder("None"), v["grower"])
    page.get_by_role("listitem").get_by_text(v["grower"], exact=True).click()
    page.locator("select[name=light]").select_option(label=v["light"])
    enter(page.locator("[name=stock]"), v["stock"])
    page.get_by_role("button", name="Create").click()
    page.get_by_text("Successfully added").wait_for()


def find(page, name):
    page.get_by_role("link", name="plant").click()
    page.get_by_text("Show filters").click()
    enter(page.locator("[name=name]"), name)
    with page.expect_response(lambda response: "/plant/?" in response.url and "name=" in response.url):
        page.get_by_role("button", name="Apply").click()
    return page.get_by_role("row").filter(has=page.get_by_role("cell", name=name, exact=True))


def restock(page, v):
    find(page, v["name"]).get_by_role("link").first.click()
    page.get_by_role("button", name="Save").wait_for()
    enter(page.locator("[name=stock]"), v["stock"])
    page.get_by_role("button", name="Save").click()
    page.get_by_text("Successfully saved").wait_for()


def remove(page, v):
    find(page, v["name"]).get_by_role("checkbox").click()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_text("Delete 1 rows").click()
    page.get_by_text("Successfully deleted").wait_for()


JOBS = [
    Job(
        "add_plant",
        "/",
        create,
        plants,
        lambda held, v: (
            held | {v["name"]: {"grower": v["grower"], "light": v["light"], "stock": v["stock"], "hardy": False}}
        ),
        [
            {"name": n, "grower": g, "light": light, "stock": s}
            for n, g, light, s in [
                ("Hosta", "River Beds", "Shade", "45"),
                ("Orchid", "Marsh Gardens", "Indoors", "60"),
                ("Foxglove", "Hill Farm", "Shade", "120"),
                ("Marigold", "Old Orchard", "Sun", "85"),
            ]
        ],
        impossible={"name": "Basil", "grower": "River Beds", "light": "Indoors", "stock": "33"},
    ),
    Job(
        "filter_and_restock",
        "/",
        restock,
        plants,
        lambda held, v: held | {v["name"]: held[v["name"]] | {"stock": v["stock"]}},
        [{"name": n, "stock": s} for n, s in [("Dill", "70"), ("Lavender", "140"), ("Rose", "55"), ("Thyme", "92")]],
        impossible={"name": "Lemon", "stock": "48"},
    ),
    Job(
        "filter_and_delete",
        "/",
        remove,
        plants,
        lambda held, v: {name: plant for name, plant in held.items() if name != v["name"]},
        [{"name": n} for n in ("Sorrel", "Fennel", "Mint", "Sage")],
        impossible={"name": "Mint"},
    ),
]
