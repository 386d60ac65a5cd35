import functools
import hashlib
import json
import urllib.parse
import urllib.request

from shared import enter, sets
from trial import HTTP, PASSWORD, USER, Job

CATEGORIES = ["Archive", "Maps", "Training", "Training videos"]
NAMES = [
    *("Census tables", "Census tables revised", "Coast survey", "Coast survey north", "Safety course"),
    *("Safety course slides", "Town plans", "Town plans draft", "Weather logs", "Weather logs winter"),
    *("Press photos", "Press photos raw", "Board minutes", "Board minutes scans"),
]


@functools.cache
def cookie(url):
    login = urllib.parse.urlencode({"username": USER, "password": PASSWORD}).encode()
    return HTTP.open(f"{url}/api/v2/auth/login", login).headers["Set-Cookie"].partition(";")[0]


def api(app, path, **form):
    body = urllib.parse.urlencode(form).encode() or None
    return HTTP.open(urllib.request.Request(f"{app.url}/api/v2/{path}", body, {"Cookie": cookie(app.url)})).read()


def seed(app):
    for name in CATEGORIES:
        api(app, "torrents/createCategory", category=name)
    for name in NAMES:  # Made-up links, without trackers.
        link = f"magnet:?xt=urn:btih:{hashlib.sha1(name.encode()).hexdigest()}"
        api(app, "torrents/add", urls=link, rename=name, paused="true")


def log_in(page, app):
    page.goto(app.url)
    page.get_by_label("Username").fill(USER)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Login").click()
    page.get_by_text(NAMES[0], exact=True).wait_for()


def downloads(app):
    """For each name, the category and the download limit in KiB/s."""
    return sorted(
        (each["name"], each["category"], max(each["dl_limit"], 0) // 1024)
        for each in json.loads(api(app, "torrents/info"))
    )


def row(page, name):
    return page.locator("#torrentsTableDiv").get_by_text(name, exact=True)


def add_link(page, v):
    page.locator("#downloadButton").click()
    dialog = page.frame_locator("#downloadPage_iframe")
    dialog.locator("#categorySelect option", has_text=CATEGORIES[0]).wait_for(state="attached")
    enter(dialog.locator("#urls"), v["link"])
    enter(dialog.locator("[name=rename]"), v["name"])
    dialog.locator("#categorySelect").select_option(label=v["category"])
    dialog.locator("#startTorrent").uncheck()
    enter(dialog.locator("#dlLimitText"), v["limit"])
    dialog.get_by_role("button", name="Download").click()
    row(page, v["name"]).wait_for()


def rename(page, v):
    enter(page.locator("#torrentsFilterInput"), v["name"])
    row(page, "Board minutes").wait_for(state="hidden")  # The list is filtered after a pause.
    row(page, v["name"]).click(button="right")
    page.locator("#torrentsTableMenu").get_by_role("link", name="Rename...").click()
    dialog = page.frame_locator("#renamePage_iframe")
    enter(dialog.locator("#rename"), v["new_name"])
    dialog.get_by_role("button", name="Save").click()
    page.locator("#renamePage_iframe").wait_for(state="detached")


def categorise(page, v):
    row(page, v["name"]).click(button="right")
    menu = page.locator("#torrentsTableMenu")
    menu.locator("a[href='#Category']").hover()
    with page.expect_response("**/setCategory"):
        menu.get_by_text(v["category"], exact=True).click()


def link(digits):
    return f"magnet:?xt=urn:btih:{digits * 5}"


JOBS = [
    Job(
        "add_link",
        "/",
        add_link,
        downloads,
        lambda held, v: sorted([*held, (v["name"], v["category"], int(v["limit"]))]),
        sets(
            "link name category limit",
            (link("3fa81c07"), "River charts", "Maps", "250"),
            (link("b62e94d5"), "First aid film", "Training videos", "600"),
            (link("7c0d5ae9"), "Induction pack", "Training", "125"),
            (link("e418f7b3"), "Old ledgers", "Archive", "900"),
        ),
        impossible={"link": link("59ac2d61"), "name": "Spring brochure", "category": "Marketing", "limit": "350"},
    ),
    Job(
        "filter_and_rename",
        "/",
        rename,
        downloads,
        lambda held, v: sorted((v["new_name"] if name == v["name"] else name, *rest) for name, *rest in held),
        sets(
            "name new_name",
            ("Weather logs winter", "Snowfall records"),
            ("Coast survey", "Shoreline study"),
            ("Census tables", "Population figures"),
            ("Town plans draft", "Zoning proposal"),
        ),
        impossible={"name": "Town planning", "new_name": "Street layouts"},
    ),
    Job(
        "set_category",
        "/",
        categorise,
        downloads,
        lambda held, v: [(name, v["category"] if name == v["name"] else kind, limit) for name, kind, limit in held],
        sets(
            "name category",
            ("Safety course slides", "Training videos"),
            ("Press photos", "Archive"),
            ("Safety course", "Training"),
            ("Coast survey north", "Maps"),
        ),
        impossible={"name": "Press cuttings", "category": "Archive"},
    ),
]
