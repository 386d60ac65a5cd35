from shared import sets
from trial import PASSWORD, USER, Job

READY = HOME = "/doku.php?id=start"


def log_in(page, app):
    page.goto(app.url + HOME + "&do=login")
    page.locator("#dw__login [name=u]").fill(USER)
    page.locator("#dw__login [name=p]").fill(PASSWORD)
    page.get_by_role("button", name="Log In").click()
    page.get_by_role("link", name="Log Out").wait_for()


def pages(app):
    """Name: the text, and the summary of the last edit."""
    held = {}
    for file in (app.data / "store/pages").glob("*.txt"):
        log = app.data / "store/meta" / f"{file.stem}.changes"
        held[file.stem] = (
            file.read_text().strip(),
            log.read_text().splitlines()[-1].split("\t")[5] if log.exists() else "",
        )
    return held


def users(app):
    rows = (line.split(":") for line in (app.data / "conf/users.auth.php").read_text().splitlines() if line)
    return {login: {"name": name, "mail": mail, "groups": groups} for login, _, name, mail, groups in rows}


def search(page, name):
    page.locator("#qsearch__in").click()
    page.keyboard.type(name)
    page.keyboard.press("Enter")
    page.wait_for_url("**do=search**")


def save(page, v):
    page.get_by_label("Edit summary").click()
    page.keyboard.press("Control+a")
    page.keyboard.type(v["summary"])
    page.get_by_role("button", name="Save", exact=True).click()
    page.locator(".mode_show").wait_for()


def create(page, v):
    search(page, v["name"])
    page.locator("#dokuwiki__content a.wikilink2").click()
    page.locator("#tool__bar button").first.wait_for()
    page.locator("#wiki__text").click()
    page.keyboard.type(v["text"])
    save(page, v)


def append(page, v):
    search(page, v["name"])
    page.locator(".search_quickresult").get_by_role("link", name=v["name"], exact=True).click()
    page.get_by_role("link", name="Edit this page").click()
    page.locator("#tool__bar button").first.wait_for()
    page.locator("#wiki__text").click()
    page.keyboard.press("Control+End")
    page.keyboard.press("Enter")
    page.keyboard.type(v["line"])
    save(page, v)


def edit_user(page, v):
    page.get_by_role("link", name="Admin", exact=True).click()
    page.get_by_role("link", name="User Manager").click()
    page.get_by_role("link", name=v["login"], exact=True).click()
    for field, text in [("#modify_username", v["name"]), ("#modify_usermail", v["mail"])]:
        page.locator(field).click()
        page.keyboard.press("Control+a")
        page.keyboard.type(text)
    page.get_by_role("button", name="Save Changes").click()
    page.get_by_text("User updated successfully").wait_for()


JOBS = [
    Job(
        "create_page",
        HOME,
        create,
        pages,
        lambda held, v: held | {v["name"]: (v["text"], v["summary"])},
        sets(
            "name text summary",
            ("lifejackets", "They hang behind the door.", "safety note"),
            ("moorings", "Row B is for guests.", "new layout"),
            ("trailer", "Book it a week ahead.", "often asked"),
            ("tides", "The slip dries at low water.", "for beginners"),
        ),
        impossible={"name": "keys", "text": "Ask at the bar.", "summary": "second try"},
    ),
    Job(
        "edit_user",
        HOME,
        edit_user,
        users,
        lambda held, v: held | {v["login"]: held[v["login"]] | {"name": v["name"], "mail": v["mail"]}},
        sets(
            "login name mail",
            ("cook", "Galley crew", "galley@example.org"),
            ("secretary", "Front office", "office@example.org"),
            ("coach", "Junior squad", "juniors@example.org"),
            ("treasurer", "Accounts desk", "accounts@example.org"),
        ),
        impossible={"login": "keep", "name": "Boat shed", "mail": "shed@example.org"},
    ),
    Job(
        "search_and_append",
        HOME,
        append,
        pages,
        lambda held, v: held | {v["name"]: (f"{held[v['name']][0]}\n{v['line']}", v["summary"])},
        sets(
            "name line summary",
            ("fees", "Juniors pay half.", "agreed in March"),
            ("clubhouse", "Closed on Mondays.", "opening hours"),
            ("boats", "The double needs a new seat.", "damage report"),
            ("training", "Tuesdays start at six.", "summer times"),
        ),
        impossible={"name": "results", "line": "We came third.", "summary": "last weekend"},
    ),
]
