import contextlib
import re
import sqlite3

from shared import enter, sets
from trial import PASSWORD, USER, Job

READY = "/dashboard/login/"
HOME = "/dashboard/"


def query(app, sql):
    with contextlib.closing(sqlite3.connect(app.data / "shop.db")) as db:
        return db.execute(sql).fetchall()


def log_in(page, app):
    page.goto(app.url + READY)
    page.locator("[name=username]").fill(USER)
    page.locator("[name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Fulfilment").wait_for()


def products(app):
    """Title, description, category, partner, SKU, stock and price."""
    rows = query(
        app,
        """select p.title, p.description, c.name, partner.name, s.partner_sku, s.num_in_stock, s.price
        from catalogue_product p
        left join catalogue_productcategory pc on pc.product_id = p.id
        left join catalogue_category c on c.id = pc.category_id
        left join partner_stockrecord s on s.product_id = p.id
        left join partner_partner partner on partner.id = s.partner_id
        order by p.id""",
    )
    return [(title, re.sub("<[^>]*>", "", text), *rest) for title, text, *rest in rows]


def orders(app):
    return dict(query(app, "select number, status from order_order"))


def pick(page, name, text):
    """Choose from the Select2 list that stands for the field `name`."""
    page.locator(f"select[name='{name}'] + .select2").click()
    page.locator(".select2-results").get_by_text(text, exact=True).click()


def go_to(page, menu, item):
    page.get_by_role("button", name=menu).click()
    page.locator(".dropdown-menu.show").get_by_role("link", name=item, exact=True).click()


def create_product(page, v):
    go_to(page, "Catalog", "Products")
    page.get_by_role("button", name="New Product").click()
    page.wait_for_url("**/create/**")
    enter(page.get_by_role("textbox", name="Title", exact=True), v["title"])
    page.frame_locator("#id_description_ifr").locator("body").click()
    page.keyboard.type(v["description"])
    page.locator("form").get_by_role("link", name="Categories").click()
    pick(page, "productcategory_set-0-category", v["category"])
    page.get_by_role("link", name="Stock and pricing").click()
    pick(page, "stockrecords-0-partner", v["partner"])
    enter(page.locator("[name=stockrecords-0-partner_sku]"), v["sku"])
    enter(page.locator("[name=stockrecords-0-num_in_stock]"), v["stock"])
    enter(page.locator("[name=stockrecords-0-price]"), v["price"])
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_text("Created product").wait_for()


def restock(page, v):
    go_to(page, "Catalog", "Products")
    enter(page.locator("input[name=title]"), v["title"])
    with page.expect_navigation():
        page.get_by_role("button", name="Search", exact=True).click()
    page.get_by_role("link", name=v["title"], exact=True).click()
    page.wait_for_url("**/products/*/**")
    page.get_by_role("link", name="Stock and pricing").click()
    enter(page.locator("[name=stockrecords-0-num_in_stock]"), v["stock"])
    enter(page.locator("[name=stockrecords-0-price]"), v["price"])
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_text("Updated product").wait_for()


def change_status(page, v):
    go_to(page, "Fulfilment", "Orders")
    page.get_by_role("link", name=v["order"], exact=True).click()
    page.wait_for_url("**/orders/*/")
    page.locator("#order_status_form .select2").click()
    page.locator(".select2-results").get_by_text(v["status"], exact=True).click()
    page.get_by_role("button", name="Change status").click()
    page.get_by_text("Order status changed from").first.wait_for()


TEXTS = ["title", "description", "category", "partner", "sku"]
JOBS = [
    Job(
        "create_product",
        HOME,
        create_product,
        products,
        lambda held, v: [*held, (*(v[key] for key in TEXTS), int(v["stock"]), float(v["price"]))],
        sets(
            "title description category partner sku stock price",
            ("Copy pad", "Fifty ruled sheets.", "Paper", "Holm Wholesale", "HW-310", "120", "2.35"),
            ("Fineliner", "Black ink that dries fast.", "Pens", "Birch Supplies", "BS-442", "75", "1.85"),
            ("Box file", "Holds a year of invoices.", "Filing", "Birch Supplies North", "BN-518", "36", "6.49"),
            ("Clip tub", "Steel, in mixed sizes.", "Paper clips", "Delta Trading", "DT-907", "240", "3.15"),
        ),
        impossible={  # The partner has this SKU already.
            "title": "Sketch set",
            "description": "Six soft grades.",
            "category": "Pencils",
            "partner": "Delta Trading",
            "sku": "DT-3",
            "stock": "18",
            "price": "7.25",
        },
    ),
    Job(
        "search_and_restock",
        HOME,
        restock,
        products,
        lambda held, v: [
            (*each[:5], int(v["stock"]), float(v["price"])) if each[0] == v["title"] else each for each in held
        ],
        sets(
            "title stock price",
            ("Ring binder wide", "64", "4.75"),
            ("Desk lamp", "23", "18.95"),
            ("Stapler", "85", "7.45"),
            ("Notebook", "140", "2.65"),
        ),
        impossible={"title": "Desk light", "stock": "31", "price": "12.55"},
    ),
    Job(
        "change_order_status",
        HOME,
        change_status,
        orders,
        lambda held, v: held | {v["order"]: v["status"]},
        sets(
            "order status",
            ("20646", "Packed in part"),
            ("20533", "On hold"),
            ("20417", "Packed"),
            ("20640", "Cancelled"),
        ),
        impossible={"order": "20714", "status": "On hold"},
    ),
]
