"""PDFs that open inline, printing, and uploads without a file field."""

from pathlib import Path

import pytest

from iris import IrisError, Target

PDF = b"%PDF-1.4\n1 0 obj<</Type/Catalog>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\xff\n"
BLOB = """<script>const blob = async () => URL.createObjectURL(await (await fetch('/bill')).blob());
const once = (show) => blob().then((url) => { show(url); URL.revokeObjectURL(url); });</script>"""
SEND = """<script>const send = async (file) => fetch('/got', {method: 'POST', body: file.name + await file.text()})
.then(() => window.sent = (window.sent ?? 0) + 1);</script>"""
ZONE = "role=region aria-label=Files style='height:99px'"


def button(script):
    return f'<button onclick="{script}">Bill</button>'


@pytest.mark.parametrize(
    "html",
    [
        "<a href=/bill>Bill</a>",
        "<a href=/moved target=_blank>Bill</a>",
        "<form method=post action=/bill><button>Bill</button></form>",
        "<iframe name=viewer></iframe><a href=/bill target=viewer>Bill</a>",
        button("once((url) => window.open(url))"),
        button("once((url) => location = url)"),
        button("const tab = window.open(); blob().then((url) => tab.location = url)"),
        button("blob().then((url) => this.after(Object.assign(document.createElement('embed'), {src: url})))"),
    ],
)
def test_pdf_that_would_open_is_saved_from_its_one_request(web, site, html):
    headers = {"Content-Type": "application/pdf", "Content-Disposition": "inline; filename=march.pdf"}
    site.routes |= {"/bill": (200, headers, PDF), "/moved": (302, {"Location": "/bill"}, "")}
    web.navigate(url := site.page(html + BLOB))
    saved = Path(web.download(Target(name="Bill")).output)
    assert saved.read_bytes() == PDF and saved.name == ("document.pdf" if "onclick" in html else "march.pdf")
    assert [path for _, path, _ in site.requests].count("/bill") == 1 and web.page.url == url


def test_page_in_place_of_the_pdf_is_not_saved_as_one(new_browser, site):
    site.page("Log in first", "/bill")
    web = new_browser(timeout_ms=400)
    web.navigate(site.page(button("once((url) => window.open(url))") + BLOB))
    with pytest.raises(IrisError, match="no download began"):
        web.download(Target(name="Bill"), "bill.pdf")
    assert not list(Path().rglob("*.pdf"))


def test_page_is_printed_and_a_shown_pdf_is_kept_as_it_is(web, site):
    web.navigate(site.page("<title>Receipt 12</title>Paid"))
    printed = Path(web.pdf("receipt.pdf").output).read_bytes()
    assert printed.startswith(b"%PDF-") and b"/Title (Receipt 12)" in printed
    web.navigate(site.page((200, {"Content-Type": "application/pdf"}, PDF)))
    assert Path(web.pdf().output).read_bytes() == PDF


@pytest.mark.parametrize(
    "html",
    [
        f"<div {ZONE} ondragover='return false' ondrop='[...event.dataTransfer.files].map(send); return false'></div>",
        f"""<div {ZONE} ondragenter="layer.hidden = false"></div>
        <div id=layer hidden style="position:fixed;inset:0" ondragover="return false"
        ondrop="for (const item of event.dataTransfer.items) send(item.getAsFile())"></div>""",
        f"""<div {ZONE} onclick="showOpenFilePicker({{multiple: true}})
        .then((handles) => handles.map((handle) => handle.getFile().then(send)))"></div>""",
    ],
)
def test_files_reach_a_zone_or_a_picker(web, site, html):
    for name in "ab":
        Path(name).write_text(f" of {name}")
    web.navigate(url := site.page(html + SEND))
    web.upload(Target("region", "Files"), "a", "b")
    web.page.wait_for_function("window.sent === 2")
    assert sorted(body for _, _, body in site.writes) == ["a of a", "b of b"]
    assert [tab.url for tab in web.tabs()] == [url]
    assert web.page.evaluate(
        "String(showOpenFilePicker).includes('showOpenFilePicker') && !document.querySelector('input')"
    )


@pytest.mark.parametrize(
    "html",
    [
        f"<div {ZONE}></div>",
        f"<div {ZONE}></div><script>ondragover = ondrop = () => false</script>",
        "<button>Files</button><script>ondragover = () => false; ondrop = e => send(e.dataTransfer.files[0])</script>",
    ],
)
def test_drop_that_is_not_for_the_target_is_refused(new_browser, site, html):
    web = new_browser(timeout_ms=600)
    web.navigate(url := site.page(html + SEND))
    with pytest.raises(IrisError, match="takes no dropped files"):
        web.upload(Target("button" if "button" in html else "region", "Files"), __file__)
    assert site.writes == [] and [tab.url for tab in web.tabs()] == [url]
