"""A small site that can be redesigned, and a person at the panel."""

import time
from urllib.parse import parse_qsl

from iris import Target

STYLE = """<html lang=en><title>Team desk</title><style>
body { margin: 0; font: 15px/1.5 system-ui, sans-serif; color: #1f2937; background: #f8fafc }
nav { padding: 14px 40px; background: #0f3d3e; color: #fff; font-weight: 600 } main { padding: 8px 40px }
label { display: block; margin: 12px 0; font-weight: 600 }
input { display: block; width: 320px; padding: 8px; font: inherit }
button { margin-right: 12px; padding: 8px 16px; font: inherit }
table { width: 640px; margin: 16px 0; border-collapse: collapse }
td, th { padding: 8px; border-bottom: 1px solid #cbd5e1; text-align: left } .plans { display: flex; gap: 16px }
.plan { width: 200px; padding: 4px 16px; border: 1px solid #cbd5e1; border-radius: 8px; background: #fff }
</style><nav>Team desk</nav><main>"""
FORM = """<h1>Invite a colleague</h1><form method=post action=/invite>
<label>Email <input name=email></label><label>Team <input name=team></label>{}</form>"""
SEND = "<button name=how value=send>Send invite</button>"
SPLIT = "<button name=how value=draft>Keep as draft</button><button name=how value=send>Deliver now</button>"
PLANS = [[("Solo", "$0"), ("Crew", "$12"), ("Fleet", "$40")], [("Armada", "$90"), ("Custom", "Ask us")]]


class Desk:
    def __init__(self, site):
        self.site, self.buttons, self.stored, self.answer = site, SEND, [], "Invitation sent to {}."
        self.url = site.page(lambda _: STYLE + FORM.format(self.buttons), "/")
        site.routes |= {"/invite": self._invite, "/members": self._members}

    def _invite(self, request):
        self.stored.append(dict(parse_qsl(request.body)))
        return 303, {"Location": "/members"}, ""

    def _members(self, request):
        emails = [each["email"] for each in self.stored[-1:]]
        rows = [("lead@example.com", "Active")] * len(self.stored) + [(email, "Invited") for email in emails]
        later = "page=2" in request.path
        cards = (
            f"<div class=plan><h3><a href=/plans/{name}>{name}</a></h3><p class=price>{price}</p></div>"
            for name, price in PLANS[later]
        )
        return (
            f"{STYLE}<h1>Members</h1><p role=status>{''.join(map(self.answer.format, emails))}</p>"
            "<table><thead><tr><th>Email<th>State<tbody>"
            + "".join(f"<tr><td>{email}<td>{state}" for email, state in rows)
            + f"</table><h2>Plans</h2><div class=plans>{''.join(cards)}</div>"
            + ("" if later else "<p><a href='?page=2'>More plans</a>")
        )

    def record(self, browser):
        browser.navigate(self.url)
        with browser.record("invite"):
            browser.type(Target("textbox", "Email"), "ann@example.com")
            browser.type(Target("textbox", "Team"), "Sales")
            browser.click(Target("button", "Send invite"))
        self.stored.clear()


class Person:
    """Works the panel by keyboard alone, and the page with a pointer."""

    def __init__(self, browser, panel, attend=None):
        self.page, self.window, self._attend = browser.page, panel.window.page, attend or panel.attend

    def until(self, test):
        deadline = time.monotonic() + 30
        while not test():
            assert time.monotonic() < deadline, self.window.inner_text("body")
            self._attend()

    def sees(self, text):
        self.until(lambda: text in self.window.inner_text("body"))

    def reach(self, name):
        self.until(lambda: self._control(name).count())
        for _ in range(60):
            if self._control(name).evaluate("control => control === document.activeElement"):
                return
            self.window.keyboard.press("Tab")
        raise AssertionError(f"Tab does not reach {name}")

    def _control(self, name):
        return self.window.get_by_role("button", name=name, exact=True).or_(self.window.get_by_label(name, exact=True))

    def press(self, name, key="Enter"):
        self.reach(name)
        self.window.keyboard.press(key)

    def enter(self, name, text):
        self.press(name, "Control+a")
        self.window.keyboard.insert_text(text)
        self.window.keyboard.press("Enter")

    def point_at(self, text):
        self.sees("The click does not reach the page")
        box = self.page.get_by_text(text, exact=True).bounding_box()
        self.page.mouse.move(box["x"] + 8, box["y"] + box["height"] / 2, steps=2)
        self.page.mouse.down()
        self.page.mouse.up()
