"""Change a page at random, and compare a map that was made from the last one with a map made from nothing."""

from iris.mapper.extraction import Extraction
from iris.page.survey import Focus

# Hidden elements that make any page a large one, and a rule to be replaced.
PAD = """() => {
  document.body.insertAdjacentHTML("beforeend", `<div hidden id=pad>${"<i></i>".repeat(3001)}</div>`);
  document.adoptedStyleSheets = [new CSSStyleSheet()];
  document.adoptedStyleSheets[0].insertRule("i {}");
}"""
MUTATE = """(seed) => {
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  for (let n = 0; n < 5; n++) random();
  const pick = (list) => list[Math.floor(random() * list.length)];
  const all = (css) => [...document.body.querySelectorAll(css)].filter((e) => !e.closest("#pad,script,style,svg"));
  const any = () => pick(all(pick(["*", "*", "a,button", "input,select,label", "tr,li,h1,h2,h3"]))) ?? pick(all("*"));
  const word = () => pick(["Delete", "Open", "Ann", "Save draft", `Row ${Math.floor(random() * 99)}`]);
  const e = any(), other = any();
  const kinds = {
    text: () => { const t = document.createTreeWalker(e, NodeFilter.SHOW_TEXT).nextNode(); if (t) t.data = word(); },
    remove: () => e.remove(),
    copy: () => e.insertAdjacentHTML("afterend", e.outerHTML.replace(/ id="[^"]*"/g, "")),
    move: () => e.contains(other) || other.after(e),
    add: () => e.insertAdjacentHTML(pick(["beforebegin", "afterbegin", "afterend"]), pick([
      `<button>${word()}</button>`, `<a href=#>${word()}</a>`, `<h2>${word()}</h2>`, `<p>${word()}</p>`, word(),
      `<label for="${other.id}">${word()}</label>`, `<div role=dialog><button>${word()}</button></div>`, "<input>"])),
    toast: () => document.body.insertAdjacentHTML("beforeend", `<div role=status>${word()}</div>`),
    attribute: () => e.setAttribute(...pick([["hidden", ""], ["class", "card"], ["aria-label", word()], ["inert", ""],
      ["disabled", ""], ["style", "visibility: hidden"], ["style", "cursor: pointer"],
      ["role", "button"], ["open", ""]])),
    value: () => Object.assign(pick(all("input:not([type=file])")) ?? {}, { value: word(), checked: random() < 0.5 }),
    rule: () => {
      const sheet = new CSSStyleSheet();
      const style = pick(["display: none", "visibility: hidden"]);
      sheet.insertRule(`${e.localName}:nth-child(${2 + Math.floor(random() * 5)}) { ${style} }`);
      document.adoptedStyleSheets = [sheet];
    },
    shadow: () => e.matches("div,span,p") && !e.shadowRoot &&
      (e.attachShadow({ mode: "open" }).innerHTML = "<button>In</button><slot></slot>"),
    scroll: () => scrollTo({ top: random() * document.documentElement.scrollHeight, behavior: "instant" }),
    focus: () => e.focus({ preventScroll: true }),
  };
  const kind = pick(Object.keys(kinds));
  kinds[kind]();
  return `${kind} ${e.localName}`;
}"""


def _plain(model):
    return {name: value for name, value in dict(model).items() if name != "ref_id"}


def both_ways(browser, *, brief=False, records=False):
    """The page's elements and lines as surveyed, and as extracted anew. Also whether the survey was a patch."""

    async def look():
        survey = await browser._session.workspace.survey(Focus(brief=brief, records=records))
        document = survey.frames[0].document
        request = {"nextRef": 0, "anonymous": True, "brief": brief, "records": records}
        return document.extraction, Extraction.parse_text(await survey.tab.call_text(document, "extract", request))

    surveyed, anew = browser._do(look())
    seen = [
        [*map(_plain, raw.elements), *map(_plain, raw.lines), {"hidden": raw.hidden_text}] for raw in (surveyed, anew)
    ]
    return *seen, surveyed.patch is not None
