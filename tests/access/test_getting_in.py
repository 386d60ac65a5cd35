"""Browser options, HTTP authentication and saved logins, judged by what the server got."""

import base64
import json
from pathlib import Path

import pytest

import iris
from iris import IrisError, Target, UsageError
from iris.browser.opening import SharedChromium
from iris.browser.options import ContextOptions
from iris.lessons.browser_schema import BrowserLesson
from iris.runtime.session import Session
from iris.settings import load_settings
from iris.sync_api import Browser
from tests.support.site import Site

WORD = "made-up/w@rd"
BASIC = "Basic " + base64.b64encode(f"clerk:{WORD}".encode()).decode()
STAMP = "<button onclick=\"fetch('/stamp', {method: 'POST', body: sessionStorage.pass ?? 'stamped'})\">Stamp</button>"
CLICK = {"action_type": "click", "element_name": "Stamp"}


def guard(site, *paths):
    """Gives the host and the Authorization header of each request."""
    seen = []

    def route(request):
        seen.append((request.headers["Host"].partition(":")[0], request.headers["Authorization"]))
        if request.headers["Authorization"] != BASIC:
            return 401, {"WWW-Authenticate": 'Basic realm="desk"'}, "Who is there?"
        return f"<p>Sent {BASIC}</p>{STAMP}"

    site.routes |= dict.fromkeys(paths, route)
    return seen


@pytest.fixture
def configured(_chromium):
    """A browser under the given iris.toml, as a bulk job or the MCP server opens one."""
    driver, shared = _chromium
    opened = []

    def make(toml="", state=None):
        Path("iris.toml").write_text(toml)
        settings = load_settings()
        chromium = SharedChromium(driver, settings)
        if shared._browser is None:
            driver.run(driver.run(shared.open()).close())
        chromium._browser, chromium._playwright = shared._browser, shared._playwright
        opened.append(Browser(Session(driver.run(chromium.open(storage_state=state)), settings), driver))
        opened[-1].sentinel.preflight("Test", know=0.9, uncertainty=0.1)
        return opened[-1]

    yield make
    for browser in opened:
        browser.close()


@pytest.mark.parametrize("policy", ["", "[policy]\nconfirm_writes = ['/other']"])
def test_password_in_the_address_logs_in_and_the_page_can_still_write(configured, site, policy):
    seen = guard(site, "/", "/stamp")
    lesson = BrowserLesson(name="stamp", start_url=site.origin.replace("//", "//clerk:{{password}}@"), steps=[CLICK])
    with pytest.raises(IrisError) as wrong:
        configured(policy).replay(lesson, {"password": "not the word"})
    assert wrong.value.reason == "login_failed"
    configured(policy).replay(lesson, {"password": WORD})
    assert site.writes[-1][2] == "stamped" and seen[-1][1] == BASIC


@pytest.mark.parametrize("policy", ["", "[policy]\nconfirm_writes = ['/other']"])
def test_credentials_from_a_bound_secret_go_only_to_its_origin(configured, site, monkeypatch, policy):
    monkeypatch.setenv("DESK", WORD)
    seen = guard(site, "/", "/stamp")
    web = configured(f"""[browser]
        http_credentials = {{ username = "clerk", password = "{{{{desk}}}}" }}
        [secrets.desk]
        env = "DESK"
        origins = ["{site.origin}/"]
        {policy}""")
    web.replay(BrowserLesson(name="stamp", start_url=site.origin, steps=[CLICK]))
    assert seen[-1][1] == BASIC and "Sent Basic ••••" in web.map().to_text()
    with pytest.raises(IrisError, match="set the option `http_credentials`"):
        web.navigate(site.other_origin)
    assert {sent for host, sent in seen if host == "localhost"} == {None}


def test_launch_takes_the_file_and_its_arguments_and_keeps_a_bound_header_on_its_origin(site, monkeypatch):
    monkeypatch.setenv("IRIS_SECRET_KEY", "k3y-of-the-desk")
    monkeypatch.setenv("IRIS_SECRET_WORD", WORD)
    Path("iris.toml").write_text("""[browser]
        device = "pixel 7"
        locale = "de-DE"
        timezone_id = "Europe/Lisbon"
        extra_http_headers = { X-Team = "desk", X-Gate = "Key {{key}}" }
        http_credentials = { username = "clerk", password = "{{word}}" }
        [secrets.word]
        origins = ["http://desk.test", "http://other.test"]
        [secrets.key]
        origins = ["http://desk.test"]""")
    seen = {}

    def proxy(request):
        if request.headers["Proxy-Authorization"] != BASIC:
            return 407, {"Proxy-Authenticate": 'Basic realm="proxy"'}, ""
        if request.headers["Authorization"] != BASIC:
            return 401, {"WWW-Authenticate": 'Basic realm="desk"'}, ""
        seen[request.path] = [request.headers[name] for name in ("X-Team", "X-Gate", "Accept-Language")]
        return (
            (302, {"Location": "http://other.test/"}, "")
            if "desk" in request.path
            else "<meta name=viewport content=width=device-width>"
        )

    site.routes["/"] = proxy
    place = {"latitude": 38.7, "longitude": -9.1}
    server = site.origin.replace("//", "//clerk:made-up%2Fw%40rd@")
    options = {"locale": "pt-PT", "color_scheme": "dark", "geolocation": place, "permissions": ["geolocation"]}
    with iris.launch(proxy={"server": server}, viewport=(500, 600), ignore_https_errors=True, **options) as web:
        web.sentinel.preflight("Test", know=0.9, uncertainty=0.1)
        web.navigate("http://desk.test/")
        facts = web.page.evaluate("""[Intl.DateTimeFormat().resolvedOptions().timeZone, innerWidth,
            /Pixel 7/.test(navigator.userAgent), matchMedia('(prefers-color-scheme: dark)').matches]""")
    assert facts == ["Europe/Lisbon", 500, True, True]
    assert seen == {
        "http://desk.test/": ["desk", "Key k3y-of-the-desk", "pt-PT"],
        "http://other.test/": ["desk", None, "pt-PT"],
    }


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ('timezone = "UTC"', "Did you mean `browser.timezone_id`"),
        ('viewport = "big"', "a width and a height"),
        ('proxy = { server = "http://:x" }', "must be like"),
        ('proxy = { server = "p:1", pasword = "zq7x" }', "proxy.pasword"),
        ('proxy = { server = "p:1", password = "{{lost}}" }', "Set IRIS_SECRET_LOST"),
        ('device = "Pixel 77"', 'Did you mean "Pixel 7"'),
        ('extra_http_headers = { A = "a\\nb" }', "line break"),
        ('extra_http_headers = { A = "{{loose}}" }', "any site could get"),
        ('http_credentials = { username = "a", password = "{{loose}}" }', "any site could get"),
        ('http_credentials = { username = "a", password = "{{Tied}}", origin = "https://b.test" }', "not bound to"),
        ('client_certificates = [{ origin = "https://a.test", pfxPath = "me.pfx" }]', "no file"),
    ],
)
def test_wrong_option_is_refused_by_its_cause(monkeypatch, table, said):
    for name in ("LOOSE", "TIED"):
        monkeypatch.setenv(f"IRIS_SECRET_{name}", "zq7x")
    Path("iris.toml").write_text(f'[browser]\n{table}\n[secrets.tied]\norigins = ["https://a.test"]')
    with pytest.raises(UsageError, match=said) as caught:
        ContextOptions(load_settings()).for_playwright({"Pixel 7": {}})
    assert caught.value.reason == "bad_setting" and "zq7x" not in str(caught.value)


def test_option_that_only_chromium_can_judge_is_a_bad_setting_too(configured):
    with pytest.raises(UsageError, match="Mars/Olympus"):
        configured('[browser]\ntimezone_id = "Mars/Olympus"')


def test_borrowed_page_takes_no_options(web):
    with pytest.raises(UsageError, match="`locale` is for `launch`"):
        iris.attach(web.page, locale="pt-PT")


@pytest.fixture
def second_site():
    with Site().running() as running:
        yield running


def test_login_in_session_storage_is_saved_and_put_back_once(configured, site, second_site):
    inner = second_site.page("<script>sessionStorage.inner ??= Math.random()</script>")
    url = site.page(f"{STAMP}<iframe src={inner}></iframe>")
    first = configured()
    first.navigate(url)
    first.page.evaluate("sessionStorage.pass = 'member'")
    assert json.loads(first.save_state("state.json").read_text())["format_version"] == 2
    site.requests.clear()
    web = configured(state="state.json")
    assert (web.page.url, web.page.evaluate("history.length")) == ("about:blank", 1)
    assert [path for _, path, _ in site.requests if "favicon" not in path] == []
    web.navigate(url)
    assert len({each.page.frames[1].evaluate("sessionStorage.inner") for each in (first, web)}) == 1
    web.click(Target("button", "Stamp"))
    web.page.evaluate("sessionStorage.clear()")
    web.reload()
    web.click(Target("button", "Stamp"))
    assert [body for _, _, body in site.writes] == ["member", "stamped"]
