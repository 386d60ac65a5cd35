"""Record the jobs in fixtures/captures. Run it after adding a job: python -m tests.inference.make_captures NAME..."""

import os
import sys
import tempfile
from pathlib import Path

import iris
from tests.office.desk import Desk, as_json, table
from tests.support.site import Site

FOLDER = Path(__file__).parents[2] / "fixtures" / "captures"
PASSWORD = "Otter-Basalt-38"
PEOPLE = [(11, "Ann Lee", "Oslo"), (12, "Bob Ray", "Lima"), (13, "Cy Dow", "Kyiv")]
SAVE = "<button onclick=\"send({}).then(() => say('It is kept'))\">Save</button>"


def edit_row(desk, page):
    rows = [(name, town, f"<a href=/edit?id={number}>Edit</a>") for number, name, town in PEOPLE]
    plans = "".join(f"<label><input type=radio name=plan value={plan}>{plan}</label>" for plan in ("Solo", "Crew"))
    form = f"""<form method=post action=/save><input type=hidden name=id value=12>
    <label>Phone <input name=phone value=555-0100></label><label>Town <input name=town value=Lima></label>
    <fieldset><legend>Plan</legend>{plans}</fieldset><label><input type=checkbox name=mail> Newsletter</label>
    <button>Save</button></form>"""
    desk.serve(table(["Customer", "Town", ""], rows), edit=form, save="<p role=status>Bob Ray was changed.</p>")
    yield
    page.get_by_role("row", name="Bob Ray").get_by_role("link").click()
    desk.enter("Phone", "555-0177")
    page.get_by_label("Crew").click()
    page.get_by_label("Newsletter").click()
    desk.press("Save")


def busy_form(desk, page):
    script = "setInterval(() => send({}, '/alive'), 300); t.onchange = () => send({title: t.value}, '/draft')"
    save = SAVE.format("{title: t.value, note: n.value}")
    fields = "<label>Title <input id=t></label><label>Note <input id=n></label>"
    desk.serve(f"{fields}{save}<script>{script}</script>", alive=as_json({}), draft=as_json({}))
    yield
    page.wait_for_timeout(700)
    desk.enter("Title", "Car park", then="Tab")
    desk.enter("Note", "Closed on Friday")
    desk.press("Save", until="It is kept")


def addition(desk, page):
    desk.serve(f"<label>Text <textarea id=t>Open from nine.\nRing twice.</textarea></label>{SAVE.format('t.value')}")
    yield
    page.get_by_label("Text").click()
    page.keyboard.press("Control+End")
    page.keyboard.type("\nNo dogs.")
    desk.press("Save", until="It is kept")


def _search(desk, hits):
    def home(request):
        rows = hits if "?" in request.path else [name for _, name, _ in PEOPLE] + ["Di Fox"]
        close = "<form method=post action=/save><input type=hidden name=id value={}><button>Close</button></form>"
        found = table(["Customer", ""], [(name, close.format(40 + at)) for at, name in enumerate(rows)])
        return f"<form><label>Search <input type=search name=q></label></form>{found}"

    desk.serve(home, save="<p role=status>The account is closed.</p>")


def search_shows_key(desk, page):
    _search(desk, ["<a href=/c/1><b>Ann Lee</b></a>", "<a href=/c/2><b>Ann Lee</b>-Holt</a>"])
    yield
    desk.enter("Search", "Ann Lee", then="Enter")
    page.wait_for_url("**/?q=*")
    page.get_by_role("button").first.click()


def search_hides_key(desk, page):
    _search(desk, ["Bob Ray"])
    yield
    desk.enter("Search", "555-0177", then="Enter")
    page.wait_for_url("**/?q=*")
    desk.press("Close")


def one_of_several_hits(desk, page):
    _search(desk, ["Bob Ray", "Cy Dow"])
    yield
    desk.enter("Search", "overdue", then="Enter")
    page.wait_for_url("**/?q=*")
    page.get_by_role("button").last.click()


def issued_number(desk, page):
    place = "send({item: i.value}).then(r => r.json()).then(a => say(`Order ${a.number} was placed`))"
    ship = "send({order: o.value}, '/ship').then(() => say('It is shipped'))"
    desk.serve(
        f'<label>Item <input id=i></label><button onclick="{place}">Place</button>'
        f'<label>Order <input id=o></label><button onclick="{ship}">Ship</button>',
        save=as_json({"number": "SO-4471"}),
        ship=as_json({"ok": True}),
    )
    yield
    desk.enter("Item", "Desk lamp")
    desk.press("Place", until="was placed")
    desk.enter("Order", "SO-4471")
    desk.press("Ship", until="It is shipped")


def private_values(desk, page):
    labels = {"Secretary": "", "Social security number": "", "IBAN": "", "Senha": "type=password"}
    fields = "".join(
        f"<label>{label} <input name=f{at} {more}></label>" for at, (label, more) in enumerate(labels.items())
    )
    said = "<p role=status>The record of Maria Okonkwo was saved.</p>"
    desk.serve(f"<form method=post action=/save>{fields}<button>Save</button></form>", save=said)
    yield
    for label, value in zip(labels, ("Ann Smith", "219-09-9999", "GB82WEST12345698765432", PASSWORD), strict=True):
        desk.enter(label, value)
    desk.press("Save")


def box_and_menus(desk, page):
    def menu(title, first, entries):
        press = "send('{0}={1}').then(() => say('It is set'))"
        entry = f'<div role=menuitem class=entry data-ref={{1}} onclick="{press}">'
        items = (f"{entry.format(title, at)}{each}</div>" for at, each in enumerate(entries, first))
        opener = f"<span onclick='this.nextSibling.hidden = false'>{title}</span>"
        return f"<div class=menu style=float:left>{opener}<div hidden>{''.join(items)}</div></div>"

    cards = (
        f"<div class=card><input type=checkbox aria-label='Select {name}'><p>{name}</p><p>{town}</p></div>"
        for _, name, town in PEOPLE
    )
    menus = menu("Team", 21, ["Sales", "Stores"]) + menu("Season", 31, ["Spring", "Summer", "Autumn"])
    desk.serve(f"<div>{''.join(cards)}</div><div>{menus}</div>")
    yield
    page.get_by_label("Select Bob Ray").click()
    page.get_by_text("Season").click()
    desk.press("Summer", "menuitem", until="It is set")


def first_of_two_buttons(desk, page):
    ids = ("k3fp9xw2mq7ab", "z8hc4rt6ne1yd", "b5jv2lu9so3gk")
    buttons = "<button onclick=\"send({{id: {}}}).then(() => say('It is paused'))\">Pause</button><button>Copy</button>"
    cards = (
        f"<div class=card><p class=id>{code}</p><p class=who>{name}</p>{buttons.format(number)}</div>"
        for code, (number, name, _) in zip(ids, PEOPLE, strict=True)
    )
    desk.serve(f"<div>{''.join(cards)}</div>")
    yield
    page.get_by_role("button", name="Pause").nth(1).click()
    page.get_by_text("It is paused").wait_for()


def autosave_moves_the_address(desk, page):
    draft = "t.onchange = () => send({title: t.value}, '/draft').then(() => history.replaceState(0, '', '/notes/5'))"
    fields = "<label>Title <input id=t></label><label>Note <input id=n></label>"
    desk.serve(f"{fields}{SAVE.format('{title: t.value, note: n.value}')}<script>{draft}</script>", draft=as_json({}))
    yield
    desk.enter("Title", "Car park")
    page.get_by_label("Note").click()
    page.wait_for_url("**/notes/5")
    page.keyboard.type("Closed on Friday")
    desk.press("Save", until="It is kept")


def two_groups_of_radios(desk, page):
    def group(name, choices):
        rows = (
            f"<div><input type=radio name={name} id={each}><label for={each}>{each}</label></div>" for each in choices
        )
        return f"<div>{''.join(rows)}</div>"

    desk.serve(group("size", ["Small", "Medium", "Large"]) + group("wrap", ["Paper", "Cloth"]) + SAVE.format("{}"))
    yield
    page.get_by_label("Cloth").click()
    desk.press("Save", until="It is kept")


def sidebar_and_widget(desk, page):
    entries = "<li><a href=/a>Orders</a><li><a href=/b>Stock</a><li><button onclick='f.hidden = false'>Move</button>"
    town = "<span role=combobox tabindex=0 onclick=\"say('Open')\"><span>×</span> <span>Lima</span></span>"
    form = f"<table id=f hidden><tr><td><label>Name</label><td><input><tr><td><label>Town</label><td>{town}</table>"
    desk.serve(f"<aside><b>Harbour Office</b><ul>{entries}</ul></aside>{form}")
    yield
    desk.press("Move")
    page.get_by_role("combobox").click()


def two_fields_in_a_row(desk, page):
    row = "".join(f"<th>{name.title()}<td><input name={name}>" for name in ("priority", "status"))
    desk.serve(f"<table><tr><th>Title<td><input name=title><tr>{row}</table>")
    yield
    desk.enter(page.locator("[name=priority]"), "urgent")


def list_left_open(desk, page):
    tags = "".join(f"<label><input type=checkbox name=tag> {each}</label>" for each in ("Roof", "Heating"))
    script = "<script>onclick = (event) => { entries.hidden = !event.target.closest('#tags') }</script>"
    notes = "<label>Note <input id=n></label><label>Room <input id=r></label>"
    desk.serve(f"{notes}<div id=tags><button>Tags</button><div id=entries hidden>{tags}</div></div>{script}")
    yield
    desk.press("Tags")
    page.get_by_label("Roof").click()
    desk.enter("Note", "It leaks")
    desk.enter("Room", "Attic")


def prompt(desk, page):
    create = "send({caption: prompt('Caption')}).then((got) => got.text()).then(say)"
    desk.serve(f'<button onclick="{create}">New label</button>', save=(200, {}, "Created label Hiring"))
    yield
    page.once("dialog", lambda dialog: dialog.accept("Hiring"))
    desk.press("New label", until="Created")


def submenu(desk, page):
    def entry(name, below=()):
        inner = "".join(entry(each) for each in below)
        press = f"send('{name}').then(() => say('It is set'))"
        opens, inner = ("class=arrow", f"<ul>{inner}</ul>") if below else ("", "")
        icon = f"<img alt={name} width=9 height=9> " * (name not in ("Archive", "Maps"))
        return f'<li><a href=# {opens} onclick="{press}">{icon}{name}</a>{inner}</li>'

    menus = {"Category": ("New", "Archive", "Maps"), "Resume": (), "Remove": (), "Rename": ()}
    menus |= {name: tuple(f"{name}-{each}" for each in ("up", "down", "top")) for name in ("Queue", "Rank", "Limit")}
    style = "<style>body > ul > li:first-child:not(:hover) ul { display: none }</style>"
    desk.serve(f"{style}<ul>{''.join(entry(*each) for each in menus.items())}</ul>")
    yield
    page.get_by_text("Category").hover()
    desk.press("Archive", "link", until="It is set")


def main(names):
    with tempfile.TemporaryDirectory() as project:
        os.chdir(project)
        for name in names:
            with Site().running() as site, iris.launch() as web, web.transaction(name, know=0.9, uncertainty=0.1):
                desk = Desk(web, site)
                next(job := globals()[name](desk, web.page))
                with desk.recording(capture=FOLDER / f"{name}.capture"):
                    next(job, None)
                    web.page.wait_for_timeout(300)


if __name__ == "__main__":
    main(sys.argv[1:])
