import pytest
from playwright.sync_api import sync_playwright

from iris.browser.chromium import find_chromium, sandbox_possible
from iris.mapper.bundle import link
from iris.settings import load_settings

# The element under test has id "t".
CASES = {
    "text": ("<button id=t> Save\n all </button>", "button", "Save all"),
    "no-break space": ("<a id=t href=#>A&nbsp;B</a>", "link", "A\xa0B"),
    "anchor without address": ("<a id=t>Top</a>", "", ""),
    "first known role": ('<div id=t role="fancy BUTTON link">Go</div>', "button", "Go"),
    "role none on a control": ("<button id=t role=none>Go</button>", "button", "Go"),
    "option outside a list": ("<p><a role=option href=# class=t>One</a>", "link", "One"),
    "unnamed section": ("<section id=t>x</section>", "", ""),
    "named section": ("<section id=t aria-label=Cart>x</section>", "region", "Cart"),
    "header of an article": ("<article><header id=t>x</header></article>", "", ""),
    "decorative image": ('<img id=t alt="" title=x>', "", "x"),
    "image": ("<img id=t alt=Logo>", "img", "Logo"),
    "date": ("<label>From <input id=t type=date></label>", "textbox", "From"),
    "colour": ("<input id=t type=color aria-label=Ink>", "textbox", "Ink"),
    "file": ("<label for=t>Photo</label><input id=t type=file>", "button", "Photo"),
    "summary": ("<details><summary id=t>More</summary>x</details>", "button", "More"),
    "editor": ("<div id=t contenteditable aria-label=Body>Dear</div>", "textbox", "Body"),
    "suggestions": ("<input id=t list=l placeholder=City><datalist id=l></datalist>", "combobox", "City"),
    "list box": ("<select id=t multiple title=Tags><option>a</select>", "listbox", "Tags"),
    "grid cell": ("<table role=grid><tr><td id=t>7</table>", "gridcell", "7"),
    "row header": ("<table><tr><th id=t>Mug<td>7</table>", "rowheader", "Mug"),
    "submit": ("<input id=t type=submit>", "button", "Submit"),
    "two labels": ("<label for=t>Post</label><input id=t><label for=t>code</label>", "textbox", "Post code"),
    "legend": ("<fieldset id=t><legend>Billing</legend>x</fieldset>", "group", "Billing"),
    "reference to itself": (
        '<b id=a>Mug</b><button id=t aria-labelledby="t a">Remove</button>',
        "button",
        "Remove Mug",
    ),
    "hidden reference": (
        "<p id=a hidden>Close <b>all</b></p><button id=t aria-labelledby=a>x</button>",
        "button",
        "Close all",
    ),
    "cycle": ("<button id=t aria-labelledby=a>x</button><b id=a aria-labelledby=t>Go</b>", "button", "Go"),
    "hidden parts": (
        "<button id=t>Pay<i hidden>a</i><i aria-hidden=true>b</i><style>c{}</style></button>",
        "button",
        "Pay",
    ),
    "blocks": ("<a id=t href=#><div>One</div><div>T<b>wo</b></div></a>", "link", "One Two"),
    "value in a label": (
        "<label><input id=t type=checkbox>Keep <input value=3> days</label>",
        "checkbox",
        "Keep 3 days",
    ),
    "password in a label": (
        "<label><input id=t type=checkbox>Use <input type=password value=hunter2></label>",
        "checkbox",
        "Use",
    ),
    "referenced password": (
        "<input id=a type=password role=slider value=hunter2><button id=t aria-labelledby=a>Go</button>",
        "button",
        "Go",
    ),
    "revealed password": (
        "<button id=t>Go<input autocomplete=current-password value=hunter2></button>",
        "button",
        "Go",
    ),
    "submenu": ("<li id=t role=menuitem>File<ul role=menu><li role=menuitem>Open</ul></li>", "menuitem", "File"),
    "sprite": (
        '<svg><symbol id=s><title>Print</title></symbol></svg><button id=t><svg><use href="#s"/></svg></button>',
        "button",
        "Print",
    ),
    "generated text": (
        '<style>#t::after{content:" (" attr(data-n) ")"}</style><a id=t href=# data-n=2>Cart</a>',
        "link",
        "Cart (2)",
    ),
    "alternative text": (
        '<style>#t::before{content:"★" / "Starred"}</style><a id=t href=#>Mug</a>',
        "link",
        "Starred Mug",
    ),
    "upper case": ('<a id=t href=# style="text-transform:uppercase">Home</a>', "link", "HOME"),
    "slot": (
        "<x-b id=t role=button><template shadowrootmode=open>Buy <slot></slot></template>now</x-b>",
        "button",
        "Buy now",
    ),
    "deep nesting": ("<button id=t>Go" + "<span>" * 480 + "</button>", "button", "Go"),
}


@pytest.fixture(scope="module")
def evaluate():
    """Runs a function of the markup's document. The modules share one dom.js, as they do in the product."""
    exports = link("dom/names").replace('return $m["dom/names"];', "return Object.assign({}, ...Object.values($m));")
    with sync_playwright() as playwright:
        path = find_chromium(load_settings().chromium)
        page = playwright.chromium.launch(executable_path=path, chromium_sandbox=sandbox_possible()).new_page()
        page.evaluate(f"() => {{ Object.assign(window, {exports}); }}")
        yield lambda markup, code: page.evaluate(f"(m) => {{ document.body.setHTMLUnsafe(m); return {code}; }}", markup)


@pytest.mark.parametrize(("markup", "role", "name"), CASES.values(), ids=CASES)
def test_element_has_its_role_and_name(evaluate, markup, role, name):
    read = "reading(() => { const e = document.querySelector('#t, .t'); return [roleOf(e), nameOf(e, roleOf(e))]; })"
    assert evaluate(markup, read) == [role, name]


@pytest.mark.parametrize(
    "rule",
    [
        '.new::after, .other { content: " new" }',
        '@media screen { p > .new:after { content: " new" } }',
        '.new { &::after { content: " new" } }',
        '.last > ::after { content: " new" }',
    ],
)
def test_generated_text_is_found_at_the_end_of_a_large_page(evaluate, rule):
    markup = f"<style>{rule}</style>" + "<a href=#>x</a>" * 600 + "<p class=last><a class=new href=#>Mug</a>"
    names = evaluate(markup, "reading(() => [...document.links].map((link) => nameOf(link, 'link')))")
    assert names == ["x"] * 600 + ["Mug new"]


def test_labels_are_read_afresh_in_each_pass(evaluate):
    markup = "<label id=l for=a>Name</label><input id=a><input id=b>"
    count = "reading(() => [labelsOf(a).length, labelsOf(b).length])"
    assert evaluate(markup, f"[{count}, (l.htmlFor = 'b', {count})]") == [[1, 0], [0, 1]]
