import sqlite3

from shared import enter, sets
from trial import PASSWORD, USER, Job

READY = "/api/public/info/"
HOME = "/en/facility/"


def log_in(page, app):
    page.goto(app.url + "/en/auth/#/signin")
    page.get_by_label("Username").fill(USER)
    page.get_by_role("button", name="Next").click()
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(lambda url: "/auth/" not in url)


def query(text):
    return lambda app: sorted(sqlite3.connect(app.data / "db.sqlite3").execute(text))


users = query(
    "select username, full_name, coalesce((select kind from kolibriauth_role where user_id = u.id), 'learner'), birth_year, id_number from kolibriauth_facilityuser u"
)
KINDS = {"Learner": "learner", "Coach": "classroom assignable coach", "Admin": "admin"}


def pick(page, label, text):
    menu = page.locator(".ui-select").filter(has_text=label)
    menu.locator(".ui-select-display").click()
    page.locator(".ui-select-option:visible").get_by_text(text, exact=True).click()


def row(page, name):
    return page.get_by_role("row").filter(has=page.get_by_text(name, exact=True))


def create(page, v):
    page.get_by_role("link", name="Users").click()
    page.get_by_role("link", name="New User").click()
    enter(page.get_by_label("Full name"), v["name"])
    enter(page.get_by_label("Username"), v["login"])
    enter(page.locator("input[type=password]").first, v["password"])
    enter(page.get_by_label("Re-enter password"), v["password"])
    pick(page, "User type", v["kind"])
    pick(page, "Birth year", v["born"])
    page.get_by_role("button", name="Save").click()
    page.get_by_text("User created").first.wait_for()


def set_identifier(page, v):
    page.get_by_role("link", name="Users").click()
    enter(page.get_by_role("searchbox"), v["name"])
    page.get_by_role("cell", name=USER, exact=True).first.wait_for(state="hidden")
    row(page, v["name"]).get_by_role("button", name="Options").click()
    page.get_by_text("Edit details").click()
    enter(page.get_by_role("textbox", name="Identifier"), v["identifier"])
    page.get_by_role("button", name="Save").click()
    page.get_by_text("Changes saved").first.wait_for()


def enrol(page, v):
    page.get_by_role("link", name=v["class"], exact=True).click()
    page.get_by_role("link", name="Enroll learners").click()
    row(page, v["name"]).locator(".k-checkbox").click()
    page.get_by_role("button", name="Confirm").click()
    page.get_by_text("Learner enrolled").first.wait_for()


KEYS = "name login password kind born"
JOBS = [
    Job(
        "create_user",
        HOME,
        create,
        users,
        lambda held, v: sorted([*held, (v["login"], v["name"], KINDS[v["kind"]], v["born"], "")]),
        sets(
            KEYS,
            ("Nora Bergman", "nberg", "amber-kettle-41", "Learner", "2009"),
            ("Theo Quinlan", "tquinn", "quiet-harbour-72", "Coach", "1994"),
            ("Ada Okonkwo", "aokoro", "paper-lantern-19", "Admin", "1987"),
            ("Mateo Rivera", "mruiz", "green-ladder-58", "Coach", "2001"),
        ),
        impossible=sets(KEYS, ("Joan Parkin", "jo_park", "brass-window-36", "Coach", "1998"))[0],
    ),
    Job(
        "search_and_set_identifier",
        HOME,
        set_identifier,
        users,
        lambda held, v: [(*each[:4], v["identifier"]) if each[1] == v["name"] else each for each in held],
        sets(
            "name identifier",
            ("Li Marshall", "S-4471"),
            ("Omar Said", "S-5820"),
            ("Eva Lund", "S-6139"),
            ("Jo Parker", "S-7056"),
        ),
        impossible={"name": "Jo Parkes", "identifier": "S-8214"},
    ),
    Job(
        "enrol_learner",
        HOME,
        enrol,
        query(
            "select c.name, u.full_name from kolibriauth_membership m join kolibriauth_collection c on c.id = m.collection_id join kolibriauth_facilityuser u on u.id = m.user_id"
        ),
        lambda held, v: sorted([*held, (v["class"], v["name"])]),
        sets(
            "class name",
            ("History of art", "Eva Lundberg"),
            ("Maths", "Jo Park"),
            ("History", "Li Marsh"),
            ("Maths evening", "Omar Saidi"),
        ),
        impossible={"class": "History", "name": "Li Marsden"},
    ),
]
