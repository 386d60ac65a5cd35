"""Tokens, card numbers and repeated passwords are in nothing that Iris keeps or shows. Ids and slugs are."""

import base64
import random
import string
from pathlib import Path

import pytest

from iris import IrisError, Target
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.parameters import masked
from iris.masking import MASK, Masker
from iris.url_tokens import names_a_secret

JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJ6cTd4In0.c2lnbmVkLWJ5LXRoZS1kZXNr"
RANDOM = "q7Xv2LmP9aRt4KzW8bNc3HyE6uJd5FsG"
HEX = "9f2b7c41e8a05d36b1c4f7a29e60d853"
UUID = "3f2b8c1e-7a4d-4e9b-b6c2-0d5e8f1a9c47"
CARD = "4539 1488 0343 6467"


@pytest.mark.parametrize(
    ("shape", "token"),
    [
        ("/a?jwt={}", "URLJWT000004"),
        ("https://b.test/a?x=1&t={}&y=2", RANDOM),
        ("/a?x={}", HEX),
        ("/a#{}", RANDOM),
        ("/a/{}/b", JWT),
        ("Bearer {}.", JWT),
        ("/f.pdf?X-Amz-Expires=300&X-Amz-Signature={}", HEX * 2),
        ("/f.pdf?sv=2022-11-02&sig={}", "k2%2Fx9Qm%2BvT0aLr7Zp1c%3D"),
        ("/cart;jsessionid={}?a=1", HEX.upper()),
        ("/back?code={}", UUID),
        ("/reset/MQ/{}/", f"cq1x2a-{HEX}"),
        ("/s/{}", RANDOM),
        ("/login?next={}", "%2Fa%3Ftoken%3Dabc"),
        ('POST "http://b.test/api?token={}" failed.', "abc"),
        ("It led to /a?api_key={}, which is gone", "abc"),
        ("Paid with {} today", CARD),
        ("card={}&a=1", CARD.replace(" ", "+")),
        ("{}", CARD.replace(" ", "")),
    ],
)
def test_token_is_masked_and_the_rest_is_left(shape, token):
    assert Masker().text(shape.format(token)) == shape.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        f"/orders/{UUID}?customer={UUID}",
        f"/commit/{HEX}a1b2c3d4?id={HEX}",
        f"magnet:?xt=urn:btih:{HEX}a1b2c3d4",
        "/users/507f1f77bcf86cd799439011/events/01ARZ3NDEKTSV4RRFFQ69G5FAV",
        "/payments/pi_3MtwBwLkdIwHu7ix28a3tqPa?v=dQw4w9WgXcQ",
        f"/Plans-for-Q3-{HEX}",
        "/p/rtx-4090-24gb-gddr6x-oc-v2-b2b-a3106-uk?utm_campaign=BlackFriday2024NewsletterEurope",
        "/wiki/GettingStartedWithTheNewReportingApi2024?code=PT&key=created_at&state=open",
        "/author/how-to-reset-a-router-in-10-steps?from=2024-01-31T10%3A00%3A00Z&ticket=OPS-12345",
        f"/static/app.{HEX}.js?promo_code=SUMMER2024SALE",
        "/kb/HowToSetUpYourNewPcInFiveMinutes?q=Apple-iPhone-15-Pro-Max-256GB-A3106-5G",
        "Order 4539148803436467, bar code 4006381333932, 1234 5678 9012 3456",
    ],
)
def test_ids_and_slugs_stay(text):
    assert Masker().text(text) == text


def test_nearly_every_random_value_is_told_by_its_shape_alone():
    rng = random.Random(1)
    values = [base64.urlsafe_b64encode(rng.randbytes(24)).decode() for _ in range(300)]
    values += ["".join(rng.choices(string.ascii_letters + string.digits, k=24)) for _ in range(300)]
    values += [rng.randbytes(16).hex() for _ in range(300)]
    assert sum(value in Masker().text(f"/a?x={value}") for value in values) <= len(values) // 100


def test_shown_lesson_has_no_token_or_card():
    steps = [{"action_type": "type", "element_name": "Number", "action_value": CARD}]
    shown = masked(BrowserLesson(name="pay", start_url=f"/s/{RANDOM}?sig={{{{sig}}}}&t={HEX}", steps=steps))
    assert (shown.start_url, shown.steps[0].action_value) == (f"/s/{MASK}?sig={{{{sig}}}}&t={MASK}", MASK)


def test_planted_secrets_are_in_no_file_and_no_reply(web, site):
    rng = random.Random(2)
    names = ("start", "redirect", "link", "write", "frame", "console", "text", "popup")
    planted = {name: "".join(rng.choices(string.ascii_letters + string.digits, k=36)) for name in names}
    site.routes["/enter"] = (302, {"Location": f"/desk/{planted['redirect']}?next={JWT}"}, "")
    site.routes["/api"] = (500, {}, "")
    site.page("<button>Inside</button>", "/frame")
    site.page(
        f"""<style>#hint::after {{ content: "Last: prefilled-zq7x" }}</style><p id=hint>Card {CARD}</p>
        <input type=password aria-label=Password value=prefilled-zq7x><input placeholder="Was prefilled-zq7x">
        <label>Number <input></label><p>Share {site.origin}/s/{planted["text"]}</p>
        <a href="/export?x={planted["link"]}">Export</a><iframe src="/frame?s={planted["frame"]}"></iframe>
        <button onclick="window.open('/frame#{planted["popup"]}')">Open</button>
        <button onclick="fetch('/api?t={planted["write"]}', {{method: 'POST', body: 'n=5500005555555559'}})">Go</button>
        <script>console.log("Loading /data?h={planted["console"]}")</script>""",
        f"/desk/{planted['redirect']}",
    )
    replies = []
    with web.record("desk"):
        replies += [web.navigate(f"{site.origin}/enter?u={planted['start']}"), web.map().model_dump_json()]
        replies += [web.type(Target("textbox", "Number"), "5500005555555559"), web.hover(Target("link", "Export"))]
        replies += [web.click(Target("button", "Inside")), web.click(Target("button", "Open"))]
    assert planted["link"] in web.extract(Target("link", "Export"), "@href")
    for dry_run in (True, False):
        try:
            lesson = BrowserLesson(name="go", steps=[{"action_type": "click", "element_name": "Go"}])
            replies.append(web.replay(lesson, dry_run=dry_run))
        except IrisError as error:
            replies += [error, error.result]
    assert Path(replies[-1].report).is_file()
    web.sentinel.check(know=0.9, uncertainty=0.1)
    page_map = web.map()
    replies += [page_map.model_dump_json(), page_map.to_text(), page_map.svg, web.console(), web.network(), web.tabs()]
    places = {str(file): file.read_bytes() for file in Path().rglob("*") if file.is_file()}
    places |= {f"reply {at}": str(reply).encode() for at, reply in enumerate(replies)}
    secrets = [*planted.values(), JWT, CARD, "5500005555555559", "prefilled-zq7x"]
    assert [(place, secret) for place, data in places.items() for secret in secrets if secret.encode() in data] == []


@pytest.mark.parametrize(
    "html",
    [
        "<input type=password value=WORD><input placeholder='Was WORD' size=40>",
        "<input type=password value=WORD><style>p::after { content: 'Was ' attr(title) }</style><p title=WORD></p>",
        "<p>Card NUMBER</p><input value='NUMBER'>",
    ],
)
def test_picture_is_the_same_whatever_the_secret(web, site, html):
    pictures = []
    for word, number in (("first-zq7x", CARD), ("other-zq7x", "5500 0055 5555 5559")):
        filled = html.replace("WORD", word).replace("NUMBER", number)
        web.navigate(site.page(f"<style>* {{ font: 20px monospace }}</style>{filled}"))
        pictures.append(web.screenshot())
    assert pictures[0] == pictures[1]


def test_signed_link_that_was_read_can_be_opened(new_browser, site):
    Path("iris.toml").write_text("[secrets.unused]")
    link = f"/file?token=abc123&sig={RANDOM}"
    web, read = new_browser(), {"action_type": "extract", "element_name": "File", "action_value": "@href"}
    web.navigate(site.page(f'<a href="{link}">File</a>', "/file"))
    web.act([{**read, "output": "url"}, {"action_type": "navigate", "action_value": "{{url}}"}] * 2)
    web.navigate(web.extract(Target("link", "File"), "@href"))
    assert [path for _, path, _ in site.requests if "?" in path] == [link] * 3


@pytest.mark.parametrize(
    ("name", "secret"),
    [("Token", True), ("API key", True), ("token_id", True), ("Token Name", False), ("token-expiration", False)],
)
def test_what_is_said_about_a_token_is_no_secret(name, secret):
    assert names_a_secret(name) is secret
