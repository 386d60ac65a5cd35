import base64
import hashlib
import json
import urllib.request

from trial import HTTP, PASSWORD, USER, Job

DEVICES = ["Ito laptop", "Itonen laptop", "Roy desktop", "Royal NAS", "Silva phone", "Silvan tablet"]
FOLDERS = ["Invoices", "Invoices 2023", "Photos", "Photos raw", "Contracts", "Contracts draft"]


def api(app, path, body=None):
    request = urllib.request.Request(
        f"{app.url}/rest/config/{path}", body and json.dumps(body).encode(), {"X-API-Key": "iris-test-key"}
    )
    return json.loads(HTTP.open(request).read() or "null")


def device_id(name):
    """A well-formed ID of a device that does not exist: four runs of 13 digits in base 32, each with its check digit."""
    digits, raw, full = (
        "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567",
        base64.b32encode(hashlib.sha256(name.encode()).digest()).decode(),
        "",
    )
    for run in (raw[at : at + 13] for at in range(0, 52, 13)):
        full += run + digits[-sum(sum(divmod(digits.index(c) * (1 + i % 2), 32)) for i, c in enumerate(run)) % 32]
    return "-".join(full[at : at + 7] for at in range(0, 56, 7))


def seed(app):
    for name in DEVICES:
        api(app, "devices", {"deviceID": device_id(name), "name": name})
    for label in FOLDERS:
        api(app, "folders", {"id": label.lower().replace(" ", "-"), "label": label, "path": str(app.data / label)})


def log_in(page, app):
    page.goto(app.url)
    page.locator("#user:visible").fill(USER)
    page.locator("#password:visible").fill(PASSWORD)
    page.get_by_role("button", name="Log In").click()
    page.get_by_role("button", name="Add Folder").wait_for()


def config(app):
    names = {d["deviceID"]: d["name"] for d in api(app, "devices")}
    me = set(names) - {device_id(name) for name in names.values()}
    return {("device", name): key for key, name in names.items()} | {
        ("folder", f["label"]): {
            "id": f["id"],
            "path": f["path"].rsplit("/")[-1],
            "versioning": f["versioning"]["type"],
            "shared": sorted(names[d["deviceID"]] for d in f["devices"] if d["deviceID"] not in me),
        }
        for f in api(app, "folders")
    }


def save(page, form):
    with page.expect_response(lambda response: response.request.method == "PUT"):
        form.get_by_role("button", name="Save").click()
    form.wait_for(state="hidden")


def share(held, folder, device):
    return held | {
        ("folder", folder): held["folder", folder] | {"shared": sorted([*held["folder", folder]["shared"], device])}
    }


def add_device(page, v):
    page.get_by_role("button", name="Add Remote Device").click()
    form = page.locator("#editDevice")
    form.get_by_role("combobox", name="Device ID").click()
    page.keyboard.type(v["id"])
    form.get_by_role("textbox", name="Device Name").click()
    page.keyboard.type(v["name"])
    form.get_by_role("link", name="Sharing").click()
    form.get_by_role("checkbox", name=v["folder"], exact=True).click()
    save(page, form)


def add_folder(page, v):
    page.get_by_role("button", name="Add Folder").click()
    form = page.locator("#editFolder")
    form.locator("#folderLabel").click()
    page.keyboard.type(v["label"])
    form.locator("#folderID").click()
    page.keyboard.press("Control+a")
    page.keyboard.type(v["id"])
    form.locator("#folderPath").click()
    page.keyboard.press("Control+a")
    page.keyboard.type(v["path"])
    form.get_by_role("link", name="File Versioning").click()
    form.locator("#folder-versioning select").select_option(label=v["versioning"])
    save(page, form)


def share_folder(page, v):
    panel = page.locator(".panel").filter(has=page.locator(".panel-title").get_by_text(v["folder"], exact=True))
    panel.locator(".panel-heading").click()
    panel.get_by_role("button", name="Edit").click()
    form = page.locator("#editFolder")
    form.get_by_role("link", name="Sharing").click()
    form.get_by_role("checkbox", name=v["device"], exact=True).click()
    save(page, form)


VERSIONING = {
    "Trash Can File Versioning": "trashcan",
    "Simple File Versioning": "simple",
    "Staggered File Versioning": "staggered",
}
TRASH, SIMPLE, STAGGERED = VERSIONING
JOBS = [
    Job(
        "add_device",
        "/",
        add_device,
        config,
        lambda held, v: share(held, v["folder"], v["name"]) | {("device", v["name"]): v["id"]},
        [
            {"name": n, "id": device_id(n), "folder": f}
            for n, f in [
                ("Wu workstation", "Photos raw"),
                ("Fox netbook", "Contracts draft"),
                ("Ng server", "Invoices"),
                ("Orr kiosk", "Photos"),
            ]
        ],
        impossible={"name": "Pym printer", "id": device_id("Ito laptop"), "folder": "Invoices"},
    ),
    Job(
        "add_folder",
        "/",
        add_folder,
        config,
        lambda held, v: (
            held
            | {
                ("folder", v["label"]): {
                    "id": v["id"],
                    "path": v["path"][2:],
                    "versioning": VERSIONING[v["versioning"]],
                    "shared": [],
                }
            }
        ),
        [
            {"label": a, "id": b, "path": f"~/{a.split()[0].lower()}-files", "versioning": c}
            for a, b, c in [
                ("Payroll", "hr-pay", SIMPLE),
                ("Site plans", "eng-site", TRASH),
                ("Brochures", "mkt-print", STAGGERED),
                ("Board minutes", "exec-min", SIMPLE),
            ]
        ],
        impossible={"label": "More photos", "id": "photos", "path": "~/more", "versioning": SIMPLE},
    ),
    Job(
        "share_folder",
        "/",
        share_folder,
        config,
        lambda held, v: share(held, v["folder"], v["device"]),
        [
            {"folder": f, "device": d}
            for f, d in [
                ("Photos", "Silva phone"),
                ("Contracts", "Roy desktop"),
                ("Invoices", "Ito laptop"),
                ("Invoices 2023", "Royal NAS"),
            ]
        ],
        impossible={"folder": "Receipts", "device": "Ito laptop"},
    ),
]
