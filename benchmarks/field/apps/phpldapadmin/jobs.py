import os
import subprocess
from urllib.parse import quote

from shared import enter, sets
from trial import PASSWORD, USER, Job

BASE = "dc=example,dc=com"
PEOPLE = ["Eva Lund", "Eva Lundberg", "Omar Said", "Omar Saidi", "Jo Park", "Jo Parker", "Li Marsh", "Li Marshall"]
LEAVERS = ["Ann Finch", "Ann Goldfinch", "Tom Heron", "Tom Herons", "Sam Swift", "Sam Swifte", "Kai Wren", "Kai Wrenn"]
GROUPS = {"accounts": "501", "sales": "502", "sales-abroad": "503", "support": "504"}


def ldap(app, tool, *arguments, text=None):
    socket = "ldapi://" + quote(str(app.data / "ldap.sock"), safe="")
    client = [app.env / "root/usr/bin" / tool, "-x", "-H", socket, "-D", f"cn={USER},{BASE}", "-w", PASSWORD]
    libraries = {"LD_LIBRARY_PATH": f"{app.env}/root/usr/lib/{os.uname().machine}-linux-gnu"}
    return subprocess.check_output([*client, *arguments], input=text, text=True, env=libraries)


def seed(app):
    entries = [f"dn: {BASE}\nobjectClass: dcObject\nobjectClass: organization\no: Office"]
    entries += [f"dn: ou={name},{BASE}\nobjectClass: organizationalUnit" for name in ["groups", "leavers", "people"]]
    entries += [
        f"dn: cn={name},ou=groups,{BASE}\nobjectClass: posixGroup\ngidNumber: {n}" for name, n in GROUPS.items()
    ]
    entries += [
        f"dn: cn={name},ou={unit},{BASE}\nobjectClass: inetOrgPerson\nsn: {name.split()[1]}\ntelephoneNumber: 555 01{n}4"
        for unit, names in [("people", PEOPLE), ("leavers", LEAVERS)]
        for n, name in enumerate(names)
    ]
    ldap(app, "ldapadd", text="\n\n".join(entries))


def log_in(page, app):
    page.goto(app.url)
    page.get_by_role("link", name="login").last.click()
    page.locator("#login").fill(f"cn={USER},{BASE}")
    page.locator("#password").fill(PASSWORD)
    page.get_by_role("button", name="Authenticate").click()
    page.get_by_text("Successfully logged").wait_for()


def entries(unit, *fields):
    def read(app):
        found = ldap(app, "ldapsearch", "-LLL", "-o", "ldif-wrap=no", "-s", "one", "-b", f"ou={unit},{BASE}")
        records = [[line.split(": ", 1) for line in each.splitlines()] for each in found.strip().split("\n\n")]
        return sorted(tuple("|".join(v for k, v in record if k == field) for field in fields) for record in records)

    return read


def search(page, name):
    page.locator("#ajSID_1").get_by_role("link", name="search").click()
    enter(page.locator("[name=filter]"), name)
    page.get_by_role("button", name="Search").click()
    page.locator("#ajBODY").get_by_role("link", name=name, exact=True).click()


def create(page, v):
    search(page, "ou=people")
    page.get_by_role("link", name="Create a child entry").last.click()
    page.get_by_text("Generic: User Account").click()
    enter(page.locator("#new_values_givenname_0"), v["first"])
    enter(page.locator("#new_values_sn_0"), v["last"])
    enter(page.locator("#new_values_uid_0"), v["login"])
    page.locator("#new_values_gidnumber_0").select_option(label=v["group"])
    page.locator("#new_values_loginshell_0").select_option(label="No Login")
    page.get_by_role("button", name="Create Object").click()
    page.get_by_role("button", name="Commit").click()
    page.get_by_text("Creation successful").wait_for()


def change_phone(page, v):
    search(page, v["name"])
    page.locator("#ajBODY").get_by_text("Default", exact=True).click()
    enter(page.locator("#new_values_telephonenumber_0"), v["phone"])
    page.get_by_role("button", name="Update Object").click()
    page.get_by_text("Do you want to make these changes?").wait_for()
    page.get_by_role("button", name="Update Object").click()
    page.get_by_role("link", name="Delete this entry").last.wait_for()


def delete(page, v):
    search(page, v["name"])
    page.locator("#ajBODY").get_by_text("Default", exact=True).click()
    page.get_by_role("link", name="Delete this entry").last.click()
    page.get_by_role("button", name="Delete", exact=True).click()
    page.get_by_text("Successfully deleted").wait_for()


JOBS = [
    Job(
        "create_account",
        "/",
        create,
        entries("people", "cn", "uid", "gidNumber"),
        lambda held, v: sorted([*held, (f"{v['first']} {v['last']}", v["login"], GROUPS[v["group"]])]),
        sets(
            "first last login group",
            ("Nora", "Osprey", "nora.o", "accounts"),
            ("Paul", "Magpie", "paul.m", "support"),
            ("Rita", "Plover", "rita.p", "sales"),
            ("Ivan", "Curlew", "ivan.c", "sales-abroad"),
        ),
        impossible={"first": "Eva", "last": "Lund", "login": "eva.l", "group": "sales"},
    ),
    Job(
        "search_and_change_phone",
        "/",
        change_phone,
        entries("people", "cn", "telephoneNumber"),
        lambda held, v: [(name, v["phone"] if f"cn={name}" == v["name"] else phone) for name, phone in held],
        sets(
            "name phone",
            ("cn=Li Marshall", "555 0191"),
            ("cn=Omar Said", "555 0182"),
            ("cn=Eva Lund", "555 0173"),
            ("cn=Jo Parker", "555 0168"),
        ),
        impossible={"name": "cn=Jo Parkes", "phone": "555 0159"},
    ),
    Job(
        "delete_leaver",
        "/",
        delete,
        entries("leavers", "cn"),
        lambda held, v: [each for each in held if f"cn={each[0]}" != v["name"]],
        sets("name", ("cn=Kai Wrenn",), ("cn=Sam Swift",), ("cn=Ann Finch",), ("cn=Tom Heron",)),
        impossible={"name": "cn=Sam Swallow"},
    ),
]
