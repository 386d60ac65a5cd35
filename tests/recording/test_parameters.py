"""Typed values become parameters, and secrets stay off the disk."""

from urllib.parse import quote

import pytest

from iris import Target, UsageError
from iris.inference.names import snake_case
from tests.recording.outline import defaults, outline

PEOPLE = (
    """<label>Search <input></label><button>Save</button><a href=#>2</a><label>Copies <input></label><table>"""
    + "".join(
        f"<tr><td>{number}<td><a href=#{name}>{name}</a><td>{name}@example.com"
        f"<td><button onclick=\"fetch('/people/{name}/ban', {{method: 'POST'}})\">Ban</button>"
        for number, name in enumerate(("ann", "anna", "bob"), 1)
    )
)


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("Username:", "username"),
        ("E-mail address *", "email_address"),
        ("Phone (optional)", "phone"),
        ("firstName", "first_name"),
        ("Owner's Größe", "owners_größe"),
    ],
)
def test_a_parameter_is_named_after_its_label(label, name):
    assert snake_case(label) == name


@pytest.mark.parametrize("typed", ["{}", "{}@example.com"])
def test_a_row_picked_by_a_typed_value_follows_the_parameter(web, site, typed):
    web.page.goto(site.page(PEOPLE))
    with web.record("ban") as recording:
        web.page.get_by_label("Search").fill(typed.format("ann"))
        web.page.get_by_role("button", name="Ban").first.click()
    assert outline(recording.lesson) == ["type textbox Search = {{search}}", "click button Ban [{{search}}]"]
    web.replay("ban", {"search": typed.format("bob")})
    assert [path for _, path, _ in site.writes] == ["/people/ann/ban", "/people/bob/ban"]


def test_a_link_follows_a_typed_value_and_a_coincidence_does_not(web, site):
    web.navigate(site.page(PEOPLE))
    with web.record("open") as recording:
        for field, text, role in (("Search", "Save", "button"), ("Copies", "2", "link"), ("Search", "ann", "link")):
            web.type(Target("textbox", field), text)
            web.click(Target(role, text))
        web.type(Target("textbox", "Copies"), "ann")
    assert [line for line in outline(recording.lesson) if "click" in line] == [
        "click button Save",
        "click link 2",
        "click link {{search_2}}",
    ]
    assert defaults(recording.lesson) == {"search": "Save", "copies": "2", "search_2": "ann"}
    assert web.replay("open", {"search": "Save", "copies": "2", "search_2": "anna"}).url.endswith("#anna")


def test_what_was_read_and_then_typed_is_read_again(web, site):
    page = "<p>Code <b id=code>{}</b></p><label>Confirm <input></label>"
    web.navigate(site.page(page.format("AB12"), "/code"))
    with web.record("copy") as recording:
        web.type(Target("textbox", "Confirm"), web.extract(Target(selector="#code"), output="code"))
    assert recording.lesson.parameters == {}
    site.page(page.format("ZZ99"), "/code")
    web.replay("copy")
    assert web.page.input_value("input") == "ZZ99"


def test_braces_in_a_page_are_not_parameters(web, site):
    web.navigate(site.page("<button onclick=\"document.title = 'hit'\">Insert {{name}}</button>"))
    with web.record("braces"):
        web.page.click("button")
    web.replay("braces")
    assert web.page.title() == "hit"


@pytest.mark.parametrize("source", ["iris", "playwright"])
def test_no_secret_reaches_the_disk(web, site, tmp_path, source):
    secret, token = "hunter2 & co", "tok-93hd7a"
    echo = f"<p role=status>Saved the key {secret.replace('&', '&amp;')} for you</p>"
    site.routes["/keys"] = (303, {"Location": f"/keys/{quote(secret)}"}, "")
    site.page(f"{echo}<a href='/end?key={quote(secret)}&token={token}'>Next</a>", f"/keys/{quote(secret)}")
    site.page("End", "/end")
    form = """<form method=post action=/keys><label>Phrase <input type=password id=phrase></label>
        <label><input type=checkbox onchange="phrase.type = 'text'">Show</label>
        <label>Again <input></label><button>Save</button></form>"""
    with web.record("keys") as recording:
        web.navigate(f"{site.page(form)}?token={token}")
        for label in ("Phrase", "Again"):
            if source == "iris":
                web.type(Target("textbox", label), secret)
            else:
                web.page.get_by_label("Show").check()
                web.page.get_by_label(label).press_sequentially(secret)
        web.click(Target("button", "Save"))
        web.click(Target("link", "Next"))
    assert {"token": "secret", "phrase": "secret"}.items() <= defaults(recording.lesson).items()
    with pytest.raises(UsageError, match="IRIS_SECRET_PHRASE"):
        web.replay("keys")
    assert web.replay("keys", {"phrase": secret, "token": token}).ok
    web.close()
    stored = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert b"hunter2" not in stored
    assert token.encode() not in stored


def test_a_password_that_is_a_common_word_leaves_the_lesson_usable(web, site):
    form = (
        "<label>User <input></label><label>Password <input type=password name=password></label><a href=/admin/x>Go</a>"
    )
    site.page("In", "/admin/x")
    web.page.goto(site.page(form, "/admin/"))
    with web.record("login") as recording:
        web.page.get_by_label("User").fill("root")
        web.page.get_by_label("Password").fill("admin")
        web.page.click("a")
    assert recording.lesson.start_url == f"{site.origin}/admin/"
    assert web.replay("login", {"password": "another"}).ok
