"""A site that says nothing of a write may show it in its list."""

import pytest

from tests.office.desk import as_json, fields, table

pytestmark = pytest.mark.slow
NAMES = ["Ann Lee", "Bob Ray", "Cy Dow", "Di Fox", "Ed Orr"]


def serve_members(desk, members, refusal):
    """The link asks for "#" as its script submits the form."""

    def home(request):
        drop = "<form method=post action=/save><input type=hidden name=n value={}></form>"
        drop += "<a href=# onclick='this.previousSibling.submit()'>Drop</a>"
        rows = [(name, members[name] or drop.format(NAMES.index(name))) for name in members]
        return table(["Member", ""], rows)

    def save(request):
        name = NAMES[int(fields(desk.site.writes[-1][2])["n"])]
        members.update({name: refusal[0]}) if refusal else members.pop(name)
        return 303, {"Location": "/"}, ""

    desk.serve(home, save=save)


@pytest.mark.parametrize("complaint", ["", "Still has loans"])
def test_record_that_has_left_the_fresh_list_confirms_and_one_that_stays_does_not(desk, complaint):
    members, refusal = dict.fromkeys(NAMES, ""), []
    serve_members(desk, members, refusal)
    with desk.recording() as page:
        page.get_by_role("row", name="Bob Ray").get_by_role("link").click()
        page.get_by_text("Bob Ray").wait_for(state="hidden")
    assert [step.action_type.value for step in desk.lesson.steps] == ["click"]
    assert desk.replay(member="Di Fox") == "confirmed"
    refusal.append(complaint)
    assert desk.replay(member="Cy Dow") != "confirmed"
    assert list(members) == ["Ann Lee", "Cy Dow", "Ed Orr"]


def test_list_that_the_page_redrew_from_memory_confirms_nothing(desk):
    drop = "<button onclick=\"this.closest('tr').remove(); send({}).then(() => fetch('/count'))\">Drop</button>"
    desk.serve(table(["Member", ""], [(name, drop) for name in NAMES]), save=(204, {}, ""), count=as_json({"new": 0}))
    with desk.recording() as page:
        page.get_by_role("row", name="Bob Ray").get_by_role("button").click()
    assert desk.replay(member="Di Fox") == "unconfirmed"


def test_write_that_is_held_back_for_an_undo_is_waited_for_when_recording_and_on_replay(desk):
    later = "setTimeout(() => say('') || send({id: %d}), 3500)"
    rows = [(name, f"<button onclick=\"say('Dropped'); {later % at}\">Drop</button>") for at, name in enumerate(NAMES)]
    desk.serve(table(["Member", ""], rows))
    with desk.recording() as page:
        page.get_by_role("row", name="Bob Ray").get_by_role("button").click()
    assert desk.replay(member="Di Fox") == "confirmed"
    assert desk.sent() == ['{"id":3}']
    desk.site.routes["/save"] = as_json({"error": "in use"}, 409)
    assert desk.replay(member="Cy Dow") == "verification_failed"
