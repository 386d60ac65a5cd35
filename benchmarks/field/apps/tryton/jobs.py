import sqlite3

from playwright.sync_api import expect
from trial import PASSWORD, USER, Job


def log_in(page, app):
    page.goto(app.url + "/#erp")
    page.locator("#login").fill(USER)
    page.keyboard.press("Enter")
    page.locator("input[type=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.locator("#menu").get_by_text("Parties").first.wait_for()


def query(app, sql):
    return sqlite3.connect(app.data / "erp.sqlite", timeout=20).execute(sql).fetchall()


def parties(app):
    return sorted(
        query(
            app,
            "select p.name, coalesce(a.street_unstructured, ''), coalesce(a.city, ''), coalesce(c.name, '') from party_party p "
            "left join party_address a on a.party = p.id left join country_country c on c.id = a.country",
        )
    )


def prices(app):
    rows = query(
        app,
        "select name, cast(list_price as real) from product_template t "
        "left join product_list_price p on p.template = t.id and p.product is null",
    )
    return dict(rows)


def save(page):
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_text("Record saved").wait_for()


def find(page, name):
    page.locator("#tabcontent tbody tr").nth(6).wait_for()
    page.get_by_role("combobox", name="Search").click()
    page.keyboard.type(name)
    page.keyboard.press("Enter")
    page.locator("#tabcontent tbody tr").nth(2).wait_for(state="detached")
    return page.locator("#tabcontent").get_by_role("cell", name=name, exact=True).first


def add_party(page, v):
    page.get_by_role("cell", name="Ana Itonen").wait_for()
    page.get_by_role("button", name="New", exact=True).click()
    page.get_by_label("City:").wait_for()
    for label, key in [("Name:", "name"), ("Street:", "street"), ("City:", "city"), ("Country:", "country")]:
        page.get_by_label(label, exact=True).click()
        page.keyboard.type(v[key])
    page.locator(".dropdown-menu:visible").get_by_text(f"{v['country']}").first.click()
    save(page)


def set_price(page, v):
    find(page, v["name"]).dblclick()
    expect(page.get_by_label("Name:", exact=True)).to_have_value(v["name"], timeout=60_000)
    page.get_by_label("List Price:").first.click()
    page.keyboard.press("Control+a")
    page.keyboard.type(v["price"])
    save(page)


def delete_party(page, v):
    find(page, v["name"]).click()
    page.get_by_role("button", name="Party", exact=True).click()
    page.get_by_role("menuitem", name="Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="OK").click()
    page.get_by_text("Records removed").wait_for()


JOBS = [
    Job(
        "add_party",
        "/#erp/model/party.party",
        add_party,
        parties,
        lambda held, v: sorted([*held, tuple(v.values())]),
        [
            {"name": n, "street": s, "city": c, "country": k}
            for n, s, c, k in [
                ("Dara Wu", "4 Rue Haute", "Lyon", "France"),
                ("Eli Fox", "12 Harbour Road", "Turku", "Finland"),
                ("Fay Ng", "7 Temple Lane", "Kyoto", "Japan"),
                ("Gus Orr", "31 River Street", "Niamey", "Niger"),
            ]
        ],
        impossible={"name": "Hal Poe", "street": "1 Sea Floor", "city": "Poseidonia", "country": "Atlantis"},
    ),
    Job(
        "search_and_set_price",
        "/#erp/model/product.template",
        set_price,
        prices,
        lambda held, v: held | {v["name"]: float(v["price"])},
        [
            {"name": n, "price": p}
            for n, p in [
                ("Whiteboard", "89.50"),
                ("Office chair", "240.25"),
                ("Monitor arm", "61.75"),
                ("Stapler", "7.95"),
            ]
        ],
        impossible={"name": "Filing cabinet", "price": "120.50"},
    ),
    Job(
        "search_and_delete",
        "/#erp/model/party.party",
        delete_party,
        parties,
        lambda held, v: [row for row in held if row[0] != v["name"]],
        [{"name": n} for n in ("Ben Silva", "Cleo Roy", "Ana Ito", "Ben Ito")],
        impossible={"name": "Ana Ito"},
    ),
]
