import base64
import json
import time
import urllib.error
import urllib.request

from shared import enter, sets
from trial import HTTP, Job

READY = HOME = "/transmission/web/"
NAMES = [
    *("Heron", "Heron II", "Goldfinch", "Finch", "Swift", "Swift drafts", "Wren", "Wren scans"),
    *("Minutes", "Board minutes", "Photos", "Photos 2023", "Handbook", "Handbook old", "Maps", "Roadmaps"),
]


def rpc(app, method, **arguments):
    body = json.dumps({"method": method, "arguments": arguments}).encode()
    request = urllib.request.Request(app.url + "/transmission/rpc", body)
    try:
        answer = HTTP.open(request)
    except urllib.error.HTTPError as error:  # The first answer only names the session.
        request.add_header("X-Transmission-Session-Id", error.headers["X-Transmission-Session-Id"])
        answer = HTTP.open(request)
    return json.load(answer)["arguments"]


def seed(app):
    for name in NAMES:  # Made-up torrents of one piece, without a tracker.
        torrent = f"d4:infod6:lengthi9000e4:name{len(name)}:{name}12:piece lengthi16384e6:pieces20:{'x' * 20}ee"
        rpc(app, "torrent-add", metainfo=base64.b64encode(torrent.encode()).decode(), paused=True)
    while any(state != "paused" for _, state in torrents(app).values()):  # Each new one is verified first.
        time.sleep(0.25)


def log_in(page, app):
    pass


def torrents(app):
    found = rpc(app, "torrent-get", fields=["hashString", "name", "status"])["torrents"]
    return {each["hashString"]: (each["name"], "paused" if each["status"] == 0 else "started") for each in found}


def row(page, name):
    return page.locator("#torrent_list li").filter(has=page.get_by_text(name, exact=True))


def choose(page, name, command):
    row(page, name).get_by_text(name, exact=True).click(button="right")
    page.locator("#torrent_context_menu").get_by_text(command, exact=True).click()


def link(digits, name):
    return f"magnet:?xt=urn:btih:{digits * 5}&dn={name}"


def add(page, v):
    page.locator("#torrent_list li").first.wait_for()
    page.get_by_title("Open Torrent").click()
    enter(page.get_by_label("Or enter a URL"), v["link"])
    page.locator("#torrent_auto_start").uncheck()
    page.get_by_role("link", name="Upload", exact=True).click()
    row(page, v["link"].partition("&dn=")[2]).wait_for()


def rename(page, v):
    enter(page.get_by_placeholder("Filter"), v["name"])
    choose(page, v["name"], "Rename…")
    enter(page.get_by_label("Enter new name"), v["new"])
    page.get_by_role("link", name="Rename", exact=True).click()
    row(page, v["name"]).wait_for(state="detached")


def remove(page, v):
    choose(page, v["name"], "Remove From List…")
    page.get_by_role("link", name="Remove", exact=True).click()
    row(page, v["name"]).wait_for(state="detached")


def added(held, v):
    info_hash, name = v["link"].removeprefix("magnet:?xt=urn:btih:").split("&dn=")
    return held | {info_hash: (name, "paused")}


JOBS = [
    Job(
        "add_paused_link",
        HOME,
        add,
        torrents,
        added,
        sets(
            "link",
            (link("1a2b3c4d", "Osprey"),),
            (link("5e6f7a8b", "Magpie"),),
            (link("9c0d1e2f", "Plover"),),
            (link("3b5d7f90", "Curlew"),),
        ),
        impossible={"link": link("12ab", "Dunlin")},  # The hash is too short.
    ),
    Job(
        "filter_and_rename",
        HOME,
        rename,
        torrents,
        lambda held, v: {key: (v["new"] if name == v["name"] else name, state) for key, (name, state) in held.items()},
        sets(
            "name new",
            ("Handbook old", "Staff guide"),
            ("Photos", "Summer party"),
            ("Minutes", "Meeting notes"),
            ("Roadmaps", "Product plans"),
        ),
        impossible={"name": "Photos 2021", "new": "Office move"},
    ),
    Job(
        "remove_from_list",
        HOME,
        remove,
        torrents,
        lambda held, v: {key: each for key, each in held.items() if each[0] != v["name"]},
        sets("name", ("Wren scans",), ("Swift",), ("Finch",), ("Heron II",)),
        impossible={"name": "Swallow"},
    ),
]
