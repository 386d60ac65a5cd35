import subprocess

from shared import enter, sets
from trial import PASSWORD, USER, Job

SITE_LIST = "/sites.php?clear=1"  # Cacti would otherwise remember the last search.
SITES = ["Harbour", "Harbour annex", "Mill", "Windmill", "Depot", "Depot north", "Quay", "Quayside"]
DEVICES = ["Heron", "Heron II", "Finch", "Goldfinch", "Swift", "Swift spare", "Wren", "Wren mini"]


def query(app, sql):
    client = [app.env / "root/usr/bin/mariadb", "--no-defaults", "-S", app.data / "db.sock", "-u", "root", "-BN"]
    rows = subprocess.check_output([*client, "cacti", "-e", sql], text=True).splitlines()
    return sorted(tuple(row.split("\t")) for row in rows)


def seed(app):
    query(app, "delete from sites")
    for n, (site, device) in enumerate(zip(SITES, DEVICES, strict=True), 1):
        query(
            app,
            f"""insert into sites (id, name, address1, city, postal_code, country, timezone, zoom)
            values ({n}, '{site}', '{n} Station Road', 'Leeds', 'LS{n} 4DY', 'England', '', 12);
            insert into host (description, hostname, site_id, snmp_version, availability_method, disabled)
            values ('{device}', '127.0.0.1', {n}, 0, 0, '')""",
        )


def log_in(page, app):
    page.goto(app.url)
    page.get_by_label("Username").fill(USER)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Login").click()
    page.get_by_text("You are now logged into").wait_for()


def sites(app):
    return query(app, "select name, address1, postal_code, city, country from sites")


def search(page, text):
    enter(page.get_by_placeholder("Enter a search term"), text)
    page.keyboard.press("Enter")
    page.locator(".filteredValue").first.wait_for()


def add_site(page, v):
    page.locator("a[href='sites.php?action=edit']").click()
    enter(page.locator("#name"), v["name"])
    enter(page.get_by_placeholder("Enter the Site Address"), v["street"])
    enter(page.get_by_placeholder("Enter the City"), v["city"])
    enter(page.get_by_placeholder("Enter the postal code"), v["code"])
    enter(page.get_by_placeholder("Enter the country"), v["country"])
    page.get_by_role("button", name="Create").click()
    page.get_by_text("Save Successful").wait_for()


def change_address(page, v):
    search(page, v["name"])
    page.get_by_role("link", name=v["name"], exact=True).click()
    enter(page.get_by_placeholder("Enter the Site Address"), v["street"])
    enter(page.get_by_placeholder("Enter the postal code"), v["code"])
    page.get_by_role("button", name="Save").click()
    page.get_by_text("Save Successful").wait_for()


def disable_device(page, v):
    row = page.locator("tr.selectable").filter(has=page.get_by_role("link", name=v["name"], exact=True))
    row.locator("td.checkbox").click()
    page.locator("#drp_action-button").click()
    page.get_by_role("option", name="Disable", exact=True).click()
    page.locator(".actionsDropdown").get_by_role("button", name="Go").click()
    page.get_by_role("button", name="Continue").click()
    row.get_by_text("Disabled").wait_for()


FIELDS = "name street code city country"
JOBS = [
    Job(
        "add_site",
        SITE_LIST,
        add_site,
        sites,
        lambda held, v: sorted([*held, tuple(v[field] for field in FIELDS.split())]),
        sets(
            FIELDS,
            ("Foundry", "14 Forge Lane", "G41 2PE", "Glasgow", "Scotland"),
            ("Boathouse", "3 River Walk", "CF10 5BZ", "Cardiff", "Wales"),
            ("Granary", "27 Barley Street", "T12 X70A", "Cork", "Ireland"),
            ("Printworks", "88 Canal Side", "3011 AD", "Rotterdam", "Netherlands"),
        ),
    ),
    Job(
        "search_and_change_address",
        SITE_LIST,
        change_address,
        sites,
        lambda held, v: [(e[0], v["street"], v["code"], *e[3:]) if e[0] == v["name"] else e for e in held],
        sets(
            "name street code",
            ("Quayside", "9 Dock Street", "LS10 1JF"),
            ("Harbour", "41 Anchor Way", "LS11 5QP"),
            ("Mill", "16 Weavers Row", "LS12 2UA"),
            ("Depot north", "72 Carters Close", "LS17 8RX"),
        ),
        impossible={"name": "Lighthouse", "street": "5 Cliff Road", "code": "LS19 7TU"},
    ),
    Job(
        "disable_device",
        "/host.php",
        disable_device,
        lambda app: query(app, "select description, disabled from host"),
        lambda held, v: [(name, "on" if name == v["name"] else disabled) for name, disabled in held],
        sets("name", ("Wren mini",), ("Swift",), ("Finch",), ("Heron II",)),
        impossible={"name": "Swallow"},
    ),
]
