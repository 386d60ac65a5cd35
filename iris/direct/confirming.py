"""Judge a write from its answers alone, with the learner and the verdict of a run in the browser."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from selectolax.lexbor import LexborNode

from iris.direct.html_facts import Page
from iris.direct.samples import Exchange
from iris.equivalence import squeezed
from iris.lessons.browser_schema import BrowserActionType, Expectation
from iris.lessons.steps import ACTIONS
from iris.outcomes.carried import Evidence
from iris.outcomes.faults import site_says
from iris.outcomes.judging import Verdict, judge
from iris.outcomes.learning import DoneStep, Learner
from iris.outcomes.verdict import Outcome
from iris.outcomes.wording import Data
from iris.page.traffic import Aftermath, PageText

# With no styles to go by, these stand for what `js/src/outcomes/messages.js` finds on a drawn page.
_MESSAGES = (
    "[role=status], [role^=alert], output, [aria-live], [class*=alert], [class*=toast], [class*=flash], "
    "[class*=notice], [class*=message], [class*=success], [class*=error], [class*=danger], [class*=invalid]"
)
_ERROR = re.compile(r"error|danger|invalid|negative", re.IGNORECASE)
_UNDRAWN = (
    "script, style, template, noscript, select, textarea, button, label, [hidden], "
    "[style*='display:none'], [style*='display: none']"
)
_LINES = "p, h1, h2, h3, h4, td, dd, dt, li, div, span, body"
_AFTER_ALL_MS = 10**15  # Only their order counts, and every earlier request came before them.
_LONGEST, _MOST_LINES = 200, 400


def _drawn(page: Page) -> LexborNode | None:
    body = page.tree.clone().body
    for node in reversed(body.css(_UNDRAWN)) if body else ():
        node.decompose()
    return body


def visible_text(exchange: Exchange) -> str:
    return _text_of(_drawn(page) if (page := exchange.facts.page) else None, exchange)


def _text_of(body: LexborNode | None, exchange: Exchange) -> str:
    return squeezed(body.text(separator=" ") if body else exchange.request.last_hop.answer or "")


def _lines(body: LexborNode | None, at_ms: float, *, only_messages: bool) -> list[PageText]:
    if body is None:
        return []
    lines = []
    for node in body.css(_MESSAGES):
        text, style = squeezed(node.text()), node.attrs.get("class") or ""
        if text and not node.css_first("form, table, a.btn") and node.tag not in ("a", "body"):
            lines.append(PageText(text, "error" if _ERROR.search(style) else "status", style, at_ms, on_arrival=True))
    said = {line.text for line in lines}
    for node in () if only_messages else body.css(_LINES)[: _MOST_LINES * 4]:
        is_row = node.tag in ("td", "li", "dd")
        text = squeezed(node.text(deep=is_row or node.tag not in ("div", "body")))
        if text and not (text in said or (len(text) > _LONGEST and node.css_first(_MESSAGES))):
            lines.append(PageText(text, "row" if is_row else "text", "", at_ms, on_arrival=True))
    return lines


def _aftermath(before: Exchange | None, exchanges: Sequence[Exchange], *, only_messages: bool = False) -> Aftermath:
    """`exchanges` are a write and what followed it. `before` is the page that it was sent from."""
    after = Aftermath()
    for at, exchange in enumerate(exchanges, _AFTER_ALL_MS):
        request = replace(exchange.request, on_load=False)
        request.last_hop.answered_ms = request.started_ms = request.answered_ms = at
        after.requests.append(request)
        if request.type == "Document" and (page := exchange.facts.page):
            after.documents, after.navigation, after.navigated_ms = 1, request.last_hop.url, at
            body = _drawn(page)
            lines = _lines(body, at, only_messages=only_messages)
            after.shown = [line for line in lines if len(line.text) <= _LONGEST]
            after.passages = [line for line in lines if len(line.text) > _LONGEST]
            fields = page.tree.css("input[name]:not([type=hidden]), select[name], textarea[name]")
            after.fields = [field.attrs.get("name") or "" for field in fields]
            after.values = [field.attrs.get("value") or "" for field in fields]
            after.login = len(page.tree.css("input[type=password]")) == 1
            after.text_after = _text_of(body, exchange) if request.next_hop and not only_messages else ""
            after.invalid = page.tree.css_first("[aria-invalid=true]") is not None
    after.text_before = visible_text(before) if before and after.documents else ""
    return after


def says(exchange: Exchange) -> str:
    """The site's words in a refusal, to follow a sentence."""
    return site_says([_aftermath(None, [exchange], only_messages=True)])


def _url_of(page: Exchange | None) -> str:
    return page.request.last_hop.url if page else ""


def learn(earlier: Sequence[Exchange], exchanges: Sequence[Exchange], keys: Collection[str]) -> Expectation:
    """The contract of the first of `exchanges`."""
    before, write = page_before(earlier), exchanges[0]
    typing, press = ACTIONS[BrowserActionType.TYPE], ACTIONS[BrowserActionType.CLICK]
    steps = [DoneStep(typing, "", None, text, name, is_key=name in keys) for name, text in write.values.items()]
    after = _aftermath(before, exchanges)
    step = DoneStep(press, _url_of(before), after)
    learner = Learner([*steps, step], write.values, (), [exchange.request for exchange in earlier])
    step.writes = {after.requests[0]: "carries_data"}
    return learner.expectation(step)


def page_before(earlier: Sequence[Exchange]) -> Exchange | None:
    return next((exchange for exchange in reversed(earlier) if exchange.request.type == "Document"), None)


def verdict_on(expect: Expectation, earlier: Sequence[Exchange], exchanges: Sequence[Exchange]) -> Verdict:
    before = page_before(earlier)
    after = _aftermath(before, exchanges, only_messages=bool(expect.message))
    seen = Evidence([after], Data(exchanges[0].values), _url_of(before), after.navigation or _url_of(before), {}, ())
    verdict = judge(expect, seen)
    if verdict.outcome is Outcome.CONFIRMED and verdict.detail and after.documents:
        # A text may be hidden by a style, so on a page only all that was learnt will do.
        verdict = replace(verdict, outcome=Outcome.UNCONFIRMED)
    said = "" if verdict.outcome is Outcome.CONFIRMED else site_says([after])
    return replace(verdict, detail=verdict.detail + said)
