import base64
import sqlite3
from urllib.parse import urlencode
from urllib.request import Request

from trial import HTTP, PASSWORD, Job

PEOPLE = ["Ana Ito", "Ana Itonen", "Ben Roy", "Cleo Silva"]


def seed(app):
    def post(path, **form):
        login = base64.b64encode(f"office:{PASSWORD}".encode()).decode()
        HTTP.open(
            Request(
                f"{app.url}/api/projects{path}",
                urlencode(form, doseq=True).encode(),
                {"Authorization": f"Basic {login}"},
            )
        )

    post("", name="Office", id="office", password=PASSWORD, contact_email="iris@example.com")
    for name in PEOPLE:
        post("/office/members", name=name)
    for n, what in enumerate(
        [
            "Taxi",
            "Taxi to the airport",
            "Coffee",
            "Coffee filters",
            "Team lunch",
            "Stamps",
            "Flowers",
            "Train tickets",
            "Parking",
            "Parking fine",
        ]
    ):
        post(
            "/office/bills",
            date=f"2024-03-{n + 10}",
            what=what,
            payer=n % 4 + 1,
            payed_for=[1, 2, 3, 4],
            amount=12 + 3 * n,
        )


def log_in(page, app):
    page.goto(app.url + "/authenticate")
    page.locator("#id").fill("office")
    page.locator("#password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.locator("#bill_table").wait_for()


def bills(app):
    db = sqlite3.connect(app.data / "db.sqlite")
    owers = "select name from billowers join person on id = person_id where bill_id = ? order by name"
    return [
        {
            "what": what,
            "date": date,
            "payer": payer,
            "amount": amount,
            "owers": [name for (name,) in db.execute(owers, [key])],
        }
        for key, what, date, payer, amount in db.execute(
            "select b.id, what, date, name, amount from bill b join person p on p.id = payer_id order by b.id"
        )
    ]


def add(page, v):
    page.get_by_role("link", name="Add a new bill").click()
    form = page.locator("#bill-form")
    form.locator("#what").click()
    page.keyboard.type(v["what"])
    form.locator("#date").fill(v["date"])
    form.locator("select[name=payer]").select_option(label=v["payer"])
    form.locator("#amount").click()
    page.keyboard.type(v["amount"])
    form.get_by_role("button", name="Submit", exact=True).click()
    page.get_by_text("The bill has been added").wait_for()


def find(page, what):
    page.get_by_role("button", name="Toggle filters").click()
    page.get_by_placeholder("Search in For what?").click()
    page.keyboard.type(what)
    page.get_by_role("button", name="Filter", exact=True).click()
    page.wait_for_url("**search=**")
    return page.get_by_role("row").filter(has=page.get_by_role("cell", name=what, exact=True))


def correct(page, v):
    find(page, v["what"]).get_by_title("edit").click()
    page.locator("#amount").click()
    page.keyboard.press("Control+a")
    page.keyboard.type(v["amount"])
    page.get_by_role("button", name="Submit", exact=True).click()
    page.get_by_text("The bill has been modified").wait_for()


def remove(page, v):
    row = find(page, v["what"])
    row.get_by_title("delete").click()
    row.get_by_text("you sure?").click()
    page.get_by_text("The bill has been deleted").wait_for()


JOBS = [
    Job(
        "add_bill",
        "/office/",
        add,
        bills,
        lambda held, v: [*held, v | {"amount": float(v["amount"]), "owers": PEOPLE}],
        [
            {"what": w, "date": d, "payer": p, "amount": a}
            for w, d, p, a in [
                ("Milk", "2024-04-02", "Ben Roy", "3.40"),
                ("Birthday cake", "2024-04-09", "Cleo Silva", "28.50"),
                ("Batteries", "2024-05-21", "Ana Ito", "9.99"),
                ("Pizza evening", "2024-06-30", "Ana Itonen", "74.20"),
            ]
        ],
        impossible={"what": "Biscuits", "date": "2024-07-01", "payer": "Ben Roy", "amount": "twelve"},
    ),
    Job(
        "filter_and_correct",
        "/office/",
        correct,
        bills,
        lambda held, v: [bill | {"amount": float(v["amount"])} if bill["what"] == v["what"] else bill for bill in held],
        [
            {"what": w, "amount": a}
            for w, a in [("Stamps", "8.50"), ("Team lunch", "96.40"), ("Flowers", "19.90"), ("Taxi", "31.20")]
        ],
        impossible={"what": "Hotel", "amount": "140.10"},
    ),
    Job(
        "filter_and_delete",
        "/office/",
        remove,
        bills,
        lambda held, v: [bill for bill in held if bill["what"] != v["what"]],
        [{"what": w} for w in ("Stamps", "Train tickets", "Coffee", "Parking")],
        impossible={"what": "Coffee"},
    ),
]
