"""A secret is typed only where it is bound, and is in nothing that Iris shows or stores."""

import html
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from iris import IrisError, ReplayError, Target
from iris.lessons.browser_schema import BrowserLesson
from iris.masking import Masker
from iris.page.redaction import masked_body, masked_url

# However it is escaped, wrapped or cut short, "zq7x" stays as it is.
SECRET = "zq7x&<é>  \"zq7x'/+" + "zq7x" * 25
FIELD = "<input type=password aria-label=Password>"
LOGIN = """<form action=/welcome><input type=password name=p aria-label=LABEL oninput="console.log(this.value)">
<button>Go</button></form>"""


def typing(value, name="Password"):
    return {"action_type": "type", "element_role": "textbox", "element_name": name, "action_value": value}


def welcome(request):
    """A careless site, which shows the password everywhere."""
    shown = html.escape(parse_qs(urlsplit(request.path).query)["p"][0])
    return f"""<title>{shown}</title><h1>Hello {shown}</h1><p role=alert>{shown} is weak</p>
    <ul><li>{shown} <button>Remove</button><li>Old: {shown} <button>Remove</button></ul>
    <input aria-label=Copy value="{shown}"><a href="{html.escape(request.path)}">Again</a>"""


def leaks(texts):
    files = {str(file): file.read_bytes() for file in Path().rglob("*") if file.is_file()}
    assert any("traces.db" in name for name in files)
    places = {**files, **{name: str(text).encode() for name, text in texts.items()}}
    return {name: data[max(at - 80, 0) : at + 30] for name, data in places.items() if (at := data.find(b"zq7x")) >= 0}


@pytest.mark.parametrize("source", ["variable", "literal", "literal in a plainly named field", "url"])
def test_secret_is_in_nothing_that_a_failed_run_leaves(web, site, monkeypatch, caplog, source):
    label = "Word" if "plainly" in source else "Password"
    site.routes["/welcome"] = welcome
    start = site.page(LOGIN.replace("LABEL", label))
    monkeypatch.setenv("IRIS_SECRET_WORD", SECRET)
    steps = [
        typing(SECRET if "literal" in source else "{{word}}", label),
        {"action_type": "click", "element_name": "Go"},
        {"action_type": "extract", "element_role": "heading", "element_selector": "h1", "output": "greeting"},
        {"action_type": "click", "element_role": "button", "element_name": "Remove", "timeout_ms": 100},
    ]
    if source == "url":
        steps[:2] = [{"action_type": "navigate", "action_value": "/welcome?p=zq7x-9&password=zq7x-9"}]
    steps = [{"order": at, **step} for at, step in enumerate(steps)]
    caplog.set_level("DEBUG")
    with pytest.raises(ReplayError, match="ambiguous") as caught:
        web.replay(BrowserLesson.model_validate({"name": "login", "start_url": start, "steps": steps}))
    assert any("zq7x" in path for _, path, _ in site.requests)
    assert Path(caught.value.result.report).is_file()
    page_map = web.map()
    web.sentinel.check(know=0.9, uncertainty=0.1)
    shown = {
        "error": caught.value,
        "candidates": caught.value.candidates,
        "result": caught.value.result.model_dump_json(),
        "map": page_map.model_dump_json() + page_map.to_text() + page_map.svg + str(page_map.summary()),
        "console": web.console(),
        "network": web.network(),
        "tabs": web.tabs(),
        "script": web.evaluate("[location.href, document.body.innerText, document.body.innerHTML]"),
        "log": caplog.text,
    }
    assert leaks(shown) == {}


def test_password_is_masked_even_when_its_step_never_ran(web, site):
    web.navigate(site.page("<p>No field here"))
    shown = {}
    for step in (typing(SECRET, "Word"), {"action_type": "navigate", "action_value": "http://me:zq7x-9@[bad"}):
        with pytest.raises(IrisError) as caught:
            web.act([{**step, "timeout_ms": 50}])
        shown[step["action_type"]] = (caught.value, getattr(caught.value, "result", None))
    assert leaks(shown) == {}


@pytest.mark.parametrize("name", ["shop_password", "Shop Password", "other"])
def test_bound_secret_is_typed_only_on_its_origins(new_browser, site, policy, monkeypatch, name):
    variable = "IRIS_SECRET_OTHER" if name == "other" else "IRIS_SECRET_SHOP_PASSWORD"
    policy(f'[secrets.shop_password]\norigins = ["{site.origin}"]\nenv = "{variable}"')
    monkeypatch.setenv(variable, "zq7x-9")
    site.page(FIELD, "/login")
    web, step = new_browser(), typing(f"{{{{{name}}}}}")
    for url in (f"{site.other_origin}/login", site.page(f"<iframe src={site.other_origin}/login></iframe>")):
        web.navigate(url)
        with pytest.raises(IrisError, match="is bound to"):
            web.act([step])
        assert web.page.frames[-1].input_value("input") == ""
    web.navigate(f"{site.origin}/login")
    web.act([step])
    assert web.page.input_value("input") == "zq7x-9"


def test_bound_secret_is_not_typed_in_a_blank_frame_that_another_site_made(new_browser, site, policy, monkeypatch):
    policy(f'[secrets.password]\norigins = ["{site.origin}"]')
    monkeypatch.setenv("IRIS_SECRET_PASSWORD", "zq7x-9")
    site.page(f"<iframe srcdoc='{FIELD}'></iframe>", "/advert")
    web = new_browser()
    web.navigate(site.page(f"<iframe src={site.other_origin}/advert></iframe>"))
    with pytest.raises(IrisError, match="is bound to"):
        web.act([typing("{{password}}")])


def test_bound_secret_leaves_in_no_url_either(new_browser, site, policy, monkeypatch):
    policy(f'[secrets.word]\norigins = ["{site.origin}"]')
    monkeypatch.setenv("IRIS_SECRET_WORD", "zq7x-9")
    web, url = new_browser(), site.other_origin + "/?q={{word}}"
    with pytest.raises(IrisError, match="is bound to"):
        web.act([{"action_type": "navigate", "action_value": url}])
    with pytest.raises(IrisError, match="is bound to"):
        web.replay(BrowserLesson(name="start", start_url=url))
    assert (site.requests, leaks({})) == ([], {})


def test_bound_secret_cannot_be_read_back_and_typed_elsewhere(new_browser, site, policy, monkeypatch):
    policy(f'[secrets.word]\norigins = ["{site.origin}"]')
    monkeypatch.setenv("IRIS_SECRET_WORD", "zq7x-9")
    web = new_browser()
    web.navigate(site.page("<input aria-label=Word>", "/form"))
    read = {"action_type": "extract", "element_name": "Word", "action_value": "value", "output": "copy"}
    leave = {"action_type": "navigate", "action_value": f"{site.other_origin}/form"}
    web.act([typing("{{word}}", "Word"), read, leave, typing("{{copy}}", "Word")])
    assert web.page.input_value("input") == "••••"


def test_model_cannot_use_a_secret_that_is_bound_nowhere(new_browser, site, monkeypatch):
    monkeypatch.setenv("IRIS_SECRET_PASSWORD", "zq7x-9")
    web = new_browser(untrusted=True)
    web.navigate(site.page(FIELD))
    with pytest.raises(IrisError, match="bound to no origin"):
        web.act([typing("{{password}}")])
    web.type(Target("textbox", "Password"), "its own")
    assert web.page.input_value("input") == "its own"


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        ("a=open+sesame&b=1", "a=••••&b=1"),
        ("password=open sesame\r\nb=1", "password=••••\r\nb=1"),
        ("user%5Bpassword%5D=abc&b=1", "user%5Bpassword%5D=••••&b=1"),
        ('{"token": "a\\"b", "pin": 1234, "b": 1}', '{"token": "••••", "pin": ••••, "b": 1}'),
        ('name="password"\r\n\r\nabc\r\n--x', 'name="password"\r\n\r\n••••\r\n--x'),
        ("it was open ses… and so on…", "it was ••••… and so on…"),
    ],
)
def test_bodies_are_masked_by_value_and_by_name(body, shown):
    masker = Masker()
    masker.add("open sesame")
    assert masked_body(body, masker) == shown


def test_urls_lose_their_passwords_and_tokens():
    url = "https://me:abc@shop.example/token/a=b?q=1&api_key=abc#access_token=abc"
    assert masked_url(url, Masker()) == url.replace("abc", "••••")
