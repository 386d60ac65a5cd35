"""What an exported script calls. Iris never imports this: the exporter copies the parts that a script needs."""

from __future__ import annotations

import os
import re
import sys
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import urljoin, urlsplit

from playwright.sync_api import Dialog, Error, Frame, Locator, Page

from iris.lessons.conditions import holds, path_matches

START_URL = ""
TIMEOUT_MS = 5_000
FIELDS = "input, textarea, select, [contenteditable], [role=textbox], [role=combobox]"


def find(page: Page, role: str = "", name: str = "", *, timeout_ms: int = TIMEOUT_MS, **where: Any) -> Locator:
    """Wait for the one element that fits. Several that fit are an error, never a guess."""
    deadline = time.monotonic() + timeout_ms / 1000
    while len(found := matches(page, role, name, **where)) != 1:
        if time.monotonic() > deadline:
            raise LookupError(f"{len(found)} elements fit the step")
        page.wait_for_timeout(50)
    return found[0]


def matches(
    page: Page,
    role: Any = "",
    name: str = "",
    *,
    within: str = "",
    selector: str = "",
    frame: str = "",
    keys: Any = (),
    under: str = "",
) -> list[Locator]:
    """The visible elements that fit, in any frame. A field's name may be its label, placeholder, `name` or `id`."""
    frames = [f for f in page.frames if frame and urlsplit(f.url).path == urlsplit(frame).path] or page.frames
    if re.fullmatch(r"top|\d[\d/]*", frame):
        frames = [page.main_frame]
        for index in map(int, re.findall(r"\d+", frame)):
            frames = [child for f in frames for child in f.child_frames[index : index + 1]]
    if name:
        pattern = re.compile(rf"^[\s\ue000-\uf8ff]*{literally(name.strip(' :*') or name)}[\s:*]*$", re.IGNORECASE)
        attribute = f'[name="{css(name)}"], [id="{css(name)}"]'
        ways: list[Callable[[Frame], Locator]] = [
            lambda f: f.get_by_role(role, name=pattern) if role else f.get_by_label(pattern),
            lambda f: f.get_by_label(pattern).or_(f.get_by_placeholder(pattern)).and_(f.locator(FIELDS)),
            lambda f: f.locator(attribute).and_(f.locator(FIELDS)),
        ]
        if role in ("", "clickable", "text"):
            ways = [*ways[1:], lambda f: f.get_by_role("button", name=pattern).or_(f.get_by_role("link", name=pattern))]
            ways.append(lambda f: f.get_by_text(pattern))
        elif role not in ("textbox", "searchbox", "combobox", "listbox", "spinbutton", "checkbox", "radio"):
            ways[1:] = [lambda f: f.locator("summary").filter(has_text=pattern)] if role == "button" else []
    else:
        ways = [lambda f: f.locator(f"css={selector}") if selector else f.get_by_role(role)]
    for way in ways:
        try:
            found = [element for f in frames for element in way(f).filter(visible=True).all()]
            found = [each for each in found if in_record(each, keys, under, len(found) > 1)] if keys else found
            if within:
                found = nearest(found, within)
            if len(found) > 1 and name and selector:
                found = [
                    e for e in found if e.evaluate("(e, css) => e.matches(css)", selector.split(" >> ")[-1])
                ] or found
        except Error as error:
            if "destroyed" not in str(error) and "detached" not in str(error):
                raise
            return []  # the page is on its way elsewhere
        if found:
            return found
    return []


def nearest(elements: list[Locator], text: str) -> list[Locator]:
    """Of look-alikes, those whose own row, card or dialog has these words in it."""
    surroundings = """(element, others) => {
        let box = element;
        const twins = (node) => [...node.querySelectorAll(element.localName)]
            .filter((e) => e.textContent === element.textContent && e.ariaLabel === element.ariaLabel).length;
        while (box.parentElement && !box.matches("tr, li, dialog, [role=row], [role=dialog]")) {
            if (others && twins(box.parentElement) > 1) break;
            box = box.parentElement;
        }
        return `${box.ariaLabel ?? ""} ${box.innerText}`;
    }"""
    words = set(re.findall(r"\w+", text.lower()))
    texts = [element.evaluate(surroundings, len(elements) > 1) for element in elements]
    return [e for e, around in zip(elements, texts) if words <= set(re.findall(r"\w+", around.lower()))]


def in_record(element: Locator, keys: Any, under: str, twins: bool) -> bool:
    """Whether its row or card has each key, a (value, heading, whole), in that column and not in a longer name."""
    read = """(element, twins) => {
        const same = (node) => [...node.querySelectorAll(element.localName)]
            .filter((e) => e.textContent === element.textContent && e.ariaLabel === element.ariaLabel).length;
        let box = element.closest("tr, [role=row]") ?? element;
        while (box.parentElement && !box.matches("tr, li, article, dialog, [role=row], [role=dialog]")) {
            if (twins && same(box.parentElement) > 1) break;
            box = box.parentElement;
        }
        const heads = box.closest("table")?.rows[0]?.cells ?? [];
        const heading = (e) => heads[e.closest("td, th")?.cellIndex]?.innerText ?? "";
        const parts = [box, ...box.querySelectorAll("*")].filter((e) => e.innerText && e.localName !== "mark");
        return [heading(element), parts.map((e) => [heading(e), e.innerText])];
    }"""

    def plain(text: str) -> list[str]:
        return re.findall(r"\w+", text.casefold())

    def shows(text: str, value: str, whole: bool) -> bool:
        if not whole:
            return bool(re.search(rf"(?<![\w@.+-]){literally(value)}(?!\w|[@.+-]\w)", text, re.IGNORECASE))
        facts = re.split(r"[\n\t]|[,;:] | [-–—·•|/(]", text)
        return any(fact.casefold().split() == value.casefold().split() for fact in (text, *facts))

    own, cells = element.evaluate(read, twins)
    return (not under or plain(own) == plain(under)) and all(
        any(shows(text, value, whole) for head, text in cells if not heading or plain(head) == plain(heading))
        for value, heading, whole in keys
    )


def literally(text: str) -> str:
    """A pattern for this text, however it is spaced."""
    return r"\s+".join(re.sub(r"[\x00-/:-@\[-`{-~]", lambda m: f"\\x{ord(m[0]):02x}", word) for word in text.split())


def css(text: str) -> str:
    return re.sub(r"^[0-9-]|[^\w-]", lambda m: f"\\{ord(m[0]):x} ", text)


def address(url: str, base_url: str | None, page: Page) -> str:
    """With --base-url, the lesson's own site is replaced by it."""
    parts = urlsplit(url)
    if base_url and parts.netloc and parts.netloc == urlsplit(START_URL).netloc:
        base = urlsplit(base_url)
        prefix = base.path.rstrip("/")
        path = parts.path if f"{parts.path}/".startswith(f"{prefix}/") else prefix + parts.path
        return parts._replace(scheme=base.scheme, netloc=base.netloc, path=path).geturl()
    folder = base_url and "." not in urlsplit(base_url).path.rpartition("/")[2] and "?" not in base_url
    return urljoin(f"{base_url}".rstrip("/") + "/" if folder else base_url or START_URL or page.url, url)


class Writes:
    """The requests that may change the site. One that fails ends the job."""

    def __init__(self, page: Page) -> None:
        self._statuses: dict[Any, int | None] = {}
        page.context.on("request", lambda request: self._statuses.update({request: None}))
        page.context.on("response", lambda response: self._statuses.update({response.request: response.status}))
        page.context.on("requestfailed", lambda r: self._statuses.update({r: self._statuses.get(r) or 0}))

    def begin(self) -> None:
        self._statuses.clear()

    def check(self, page: Page, method: str = "", path: str = "") -> None:
        """The write that the recording saw; or with no method, any that went to the page's own site."""

        def sent() -> list[Any]:
            if method:
                return [r for r in self._statuses if r.method == method and path_matches(path, r.url)]
            own = (r for r in self._statuses if urlsplit(r.url).hostname == urlsplit(page.url).hostname)
            reads = ("GET", "HEAD", "OPTIONS", "PROPFIND", "QUERY", "REPORT", "SEARCH")
            return [r for r in own if r.method not in reads and r.resource_type != "ping"]

        page.wait_for_timeout(50)
        wait_until(page, lambda: not method or sent(), f"{method} {path} was not sent")
        wait_until(page, lambda: None not in map(self._statuses.get, sent()), "a write has no answer")
        # A page's own second try stands in for its first.
        for url, status in {request.url: self._statuses[request] for request in sent()}.items():
            if not status or status >= 400:
                raise LookupError(f"{url.partition('?')[0]} was answered {status or 'by nothing'}")


def with_defaults(values: dict[str, Any], recorded: dict[str, str], given: list[str]) -> None:
    """What was typed in the recording is used again only by a run that gives no value at all."""
    missing = [name for name in recorded if values[name] is None]
    if missing and any(word.startswith(tuple(given)) for word in sys.argv[1:]):
        sys.exit(f"This job needs a value for {', '.join(missing)}.")
    values.update({name: recorded[name] for name in missing})


def enter(field: Locator, value: str, by_value: bool = False) -> None:
    """Fill in a text field, a drop-down, a date or a check box."""
    if field.evaluate("e => e.localName === 'select'"):
        valued = by_value and field.evaluate("(e, v) => [...e.options].findIndex((o) => o.value === v) + 1", value)
        field.select_option(index=valued - 1) if valued else field.select_option(value)
    elif field.evaluate("e => /checkbox|radio|switch/.test(e.role ?? e.type)"):
        field.set_checked(value.lower() == "true")
    elif field.evaluate("e => e.matches('input, textarea') || e.isContentEditable"):
        field.fill(value)
    else:
        field.click()
        find(field.page, "option", value).click()


def drag_by(element: Locator, offset: str) -> None:
    dx, dy = map(float, offset.split(","))
    element.hover()
    box: Any = element.bounding_box()
    element.page.mouse.down()
    element.page.mouse.move(box["x"] + box["width"] / 2 + dx, box["y"] + box["height"] / 2 + dy, steps=10)
    element.page.mouse.up()


def hand_over(task: str) -> None:
    if not sys.stdin.isatty():
        sys.exit(f"This job needs a person, and nobody is there to ask: {task}")
    input(f"{task}\nPress Enter when it is done. ")


def draw(element: Locator, offsets: str, position: Any = None, modifiers: Any = ()) -> None:
    element.hover(position=position)
    box: Any = element.bounding_box()
    start, page = position or {"x": box["width"] / 2, "y": box["height"] / 2}, element.page
    for key in modifiers:
        page.keyboard.down(key)
    page.mouse.down()
    for dx, dy in (map(float, pair.split(",")) for pair in offsets.split()):
        page.mouse.move(box["x"] + start["x"] + dx, box["y"] + start["y"] + dy)
    page.mouse.up()
    for key in modifiers:
        page.keyboard.up(key)


def click_blank_space(page: Page) -> None:
    blank = page.evaluate("""() => [.95, .75, .5, .25, .05].flatMap((y, _, all) => all.map((x) =>
        [x * innerWidth, y * innerHeight])).find((at) => document.elementFromPoint(...at)?.matches("html, body"))""")
    page.mouse.click(*blank) if blank else page.click("body")


def tick_beside(element: Locator, wanted: bool) -> None:
    """Click what stands for a box, unless the box is as wanted."""
    checked = element.evaluate("""(e) => { let box = e.closest("label")?.control;
        for (; !box; e = e.parentElement) box = e.querySelector("input[type=checkbox]"); return box.checked; }""")
    if checked != wanted:
        element.click()


def append(field: Locator, text: str) -> None:
    field.focus()
    field.evaluate("""(e) => { const selection = getSelection(), rest = new Range();
        rest.selectNodeContents(e);
        if (e.contains(selection.focusNode)) rest.setStart(selection.focusNode, selection.focusOffset);
        if (e.select) e.select();
        else if (selection.isCollapsed && !String(rest)) return;
        else selection.selectAllChildren(e);
        selection.collapseToEnd(); }""")
    field.page.keyboard.insert_text(text)


def select_text(field: Locator, text: str | None) -> None:
    field.select_text()
    select = """(e, text) => { getSelection().collapseToStart();
        return e.innerText.replaceAll("\\u00a0", " ").split(text).length === 2 && window.find(text, true); }"""
    if text and not field.evaluate(select, text):
        raise LookupError("the text to select is not there just once")


def copy(element: Locator) -> str:
    page, read = element.page, "navigator.clipboard.readText()"
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate("navigator.clipboard.writeText('')")
    element.click()
    wait_until(page, lambda: page.evaluate(read), "the click copied no text")
    return str(page.evaluate(read))


def upload(element: Locator, paths: str) -> None:
    with element.page.expect_file_chooser() as chooser:
        element.click()
    chooser.value.set_files(paths.splitlines())


def download(element: Locator, name: str | None = None) -> None:
    with element.page.expect_download() as arriving:
        element.click()
    arriving.value.save_as(os.path.basename(name or arriving.value.suggested_filename))


def answer_dialogs(page: Page, *answers: tuple[str, str | None]) -> list[tuple[str, str | None]]:
    """Answer the next dialogs, each with ("accept" | "accept:TEXT" | "dismiss", the message expected)."""
    waiting = list(answers)

    def answer(dialog: Dialog) -> None:
        reply, message = waiting[0]
        if (message or "").lower() not in dialog.message.lower():
            return dialog.dismiss()
        del waiting[0]
        if not waiting:
            page.remove_listener("dialog", answer)
        text = reply.partition(":")[2] or dialog.default_value
        return dialog.dismiss() if reply == "dismiss" else dialog.accept(text)

    page.on("dialog", answer)
    return waiting


def switch_tab(page: Page, which: str) -> Page:
    context = page.context
    if which == "close":
        page.close()
        return context.pages[-1] if context.pages else context.new_page()

    def fitting() -> list[Page]:
        if which == "latest":
            return [tab for tab in context.pages[-1:] if tab is not page]
        if which.isdecimal():
            return context.pages[int(which) - 1 : int(which)]
        return [tab for tab in context.pages if which.lower() in f"{tab.title()} {tab.url}".lower()]

    wait_until(page, lambda: len(fitting()) == 1, "there is no such tab, or more than one")
    return fitting()[0]


def table_of(element: Locator) -> list[dict[str, str]]:
    """A table's rows, each as a dict by column heading."""
    rows = element.evaluate("""(e) => [...e.querySelectorAll("tr, [role=row]")]
        .map((row) => [...row.children].map((cell) => cell.innerText.trim()))""")
    hard = """(e) => [e, ...e.querySelectorAll("*")].some((part) => part.rowSpan > 1 || part.colSpan > 1 ||
        part.matches("thead > tr + tr") || part.ariaRowCount > e.querySelectorAll("tr, [role=row]").length)"""
    if element.evaluate(hard):
        raise LookupError("the table has spans, several header rows or rows that it does not draw; read it with Iris")
    return [dict(zip(rows[0], row)) for row in rows[1:]]


def text_of(element: Locator) -> str:
    read = "e => e.selectedOptions?.[0]?.label ?? (e.matches('input, textarea') ? e.value : e.innerText)"
    return " ".join((element.evaluate(read) or "").split())


def page_text(page: Page) -> str:
    """With what is in frames, shadow roots and text fields."""
    read = """(all) => all.filter((e) => e.checkVisibility()).map((e) =>
        e.matches("textarea, input:not([type=password], [type=checkbox], [type=radio])") ? e.value
        : e === document.body || e.parentNode.host ? e.innerText : "").join(" ")"""
    return " ".join(frame.locator("*").evaluate_all(read) for frame in page.frames)


def meets(element: Locator, condition: str, wanted: str) -> bool:
    checked = element.is_checked() if condition.endswith("checked") else None
    return holds(condition, wanted, text_of(element), checked, element.is_disabled())


def wait_until(page: Page, passes: Callable[[], object], problem: str) -> None:
    deadline = time.monotonic() + TIMEOUT_MS / 1000
    while True:
        try:
            if passes():
                return
        except Error:
            pass  # the page is on its way elsewhere
        if time.monotonic() > deadline:
            raise LookupError(problem)
        page.wait_for_timeout(50)


def secret(variable: str) -> str:
    return os.environ.get(variable) or sys.exit(f"Set {variable}: the script takes that secret from the environment.")
