"""The demo's scenes. Each does the real thing, and is then held against what the shop's server received."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from iris.batch.results import RunResult, StepResult
from iris.batch.target import Target
from iris.demo.shop import Shop, folder
from iris.errors import GateDenied, IrisError, ReplayError
from iris.sync_api import Browser

_CUSTOMER = "Harbour Cafe"


@dataclass(frozen=True)
class Scene:
    name: str
    title: str
    lines: list[str]
    conclusion: str
    facts: dict[str, Any] = field(default_factory=dict)


def _require(happened: object, what: str) -> None:
    if not happened:
        raise IrisError(f"The demo went wrong: {what}. Run `iris doctor`.", reason="demo_failed")


def tour(browser: Browser, shop: Shop) -> Iterator[Scene]:
    with browser.transaction("Open the shop", know=0.9, uncertainty=0.1):
        browser.navigate(shop.url)
        browser.wait(Target("button", "Cancel"))
    for scene in (_map, _denial, _assessment, _replay, _heal, _not_done, _refusal):
        yield scene(browser, shop)
    browser.sentinel.postflight(know=0.9, uncertainty=0.1)


def _map(browser: Browser, shop: Shop) -> Scene:
    page_map = browser.map()
    controls = [element for element in page_map.elements if element.interactive and element.role != "option"]
    _require(page_map.find_by_name("Place order"), "the map lacks the shop's button")
    return Scene(
        "map",
        "A map: the page as an agent reads it",
        page_map.to_text().splitlines(),
        f"{len(controls)} controls, each with a ref. No screenshot was needed.",
        {"controls": len(controls)},
    )


def _denied_click(browser: Browser, shop: Shop) -> GateDenied:
    denial = None
    try:
        browser.click(Target("button", "Cancel"))
    except GateDenied as error:
        denial = error
    _require(denial and not shop.writes, "a click passed a closed gate")
    assert denial
    return denial


def _cause(denial: GateDenied) -> str:
    """Without the remedy, which the next scene acts out."""
    text = str(denial)
    return text[max(text.find("Gate rule"), 0) :].partition(" To lift it")[0]


def _denial(browser: Browser, shop: Shop) -> Scene:
    denial = _denied_click(browser, shop)
    return Scene(
        "denial",
        "A denied click: looking is free, acting is gated",
        ['> click(button "Cancel")', _cause(denial)],
        "Denied. The shop received nothing.",
        {"rule": denial.rule, "writes": shop.writes},
    )


def _assessment(browser: Browser, shop: Shop) -> Scene:
    unsure = browser.sentinel.preflight("Place an order", know=0.5, uncertainty=0.5)
    denial = _denied_click(browser, shop)
    match = browser.match(folder() / "lessons" / "place_order.json")
    sure = browser.sentinel.check(know=0.9, uncertainty=0.1)
    _require(not unsure.gate_open and sure.gate_open, "the assessments did not move the gate")
    lines = [
        '> preflight("Place an order", know=0.5, uncertainty=0.5)',
        f"{unsure.decision}: a click is still denied, now by rule {denial.rule}",
        '> match("place_order")',
        f"{match.coverage:.0%} of the lesson's targets are on this page",
        "> check(know=0.9, uncertainty=0.1)",
        f"{sure.decision}",
    ]
    facts = {"preflight": unsure.decision, "coverage": match.coverage, "check": sure.decision}
    return Scene("assessment", "An assessment: look first, then act", lines, "The gate is open.", facts)


def _receipt(step: StepResult) -> str:
    value = f' = "{step.value}"' if step.value and step.element else ""
    writes = "".join(f"  {write.method} {write.status}" for write in step.effects.writes)
    doing = f"{step.action_type.value:<10} {step.wanted}{value}{writes}"
    return f"{step.step}  {doing:<52} {step.duration_ms:>4.0f} ms"


def _order(browser: Browser, shop: Shop, coffee: str, bags: str) -> tuple[RunResult, str]:
    order, before = {"customer": _CUSTOMER, "coffee": coffee, "bags": bags}, shop.writes
    result = browser.replay(folder() / "lessons" / "place_order.json", order, base_url=shop.url)
    arrived = shop.writes == before + 1 and order.items() <= shop.orders[-1].items()
    _require(arrived, "the shop did not receive the order exactly once")
    return result, f'> replay("place_order", customer="{_CUSTOMER}", coffee="{coffee}", bags={bags})'


def _replay(browser: Browser, shop: Shop) -> Scene:
    result, call = _order(browser, shop, "Kenya AA", "6")
    _require(not result.heals, "an unchanged page needed healing")
    return Scene(
        "replay",
        "A replay: a saved lesson, with no model",
        [call, *map(_receipt, result.steps)],
        f"The shop has order {shop.orders[-1]['number']}. It took {result.duration_ms / 1000:.1f} s.",
        {"steps": len(result.steps), "duration_ms": result.duration_ms, "order": shop.orders[-1]},
    )


def _heal(browser: Browser, shop: Shop) -> Scene:
    shop.redesigned = True
    result, call = _order(browser, shop, "Decaf", "4")
    _require(result.heals, "no step healed after the redesign")
    lines = [call]
    for step in result.steps:
        if step.heal and step.element:
            agreed = ", ".join(phrase for phrase in step.evidence if phrase.startswith("same"))
            lines += [f'{step.step}  {step.heal.before} is now "{step.element.name}"', f"     {agreed}"]
    return Scene(
        "heal",
        "A redesign that heals: new layout, new wording, the same lesson",
        lines,
        f"{len(result.heals)} steps healed. The shop has order {shop.orders[-1]['number']}.",
        {"heals": [heal.model_dump() for heal in result.heals], "order": shop.orders[-1]},
    )


def _not_done(browser: Browser, shop: Shop) -> Scene:
    with browser.record("quick_order"):
        browser.type(Target("textbox", "Customer name"), "Mill Bakery")
        browser.click(Target("button", "Place order now"))
    shop.sold_out, orders, failure = True, len(shop.orders), None
    try:
        browser.replay("quick_order", {"customer_name": "Corner Deli"})
    except ReplayError as error:
        if error.reason != "verification_failed":
            raise
        failure = error
    _require(failure and len(shop.orders) == orders, "an order that was not taken passed for done")
    assert failure
    failed: StepResult = failure.result.failed_step
    lines = [
        '> record("quick_order"), which learns how a placed order is answered',
        '> replay("quick_order", customer_name="Corner Deli")',
        *map(_receipt, failure.result.steps),
        f"Step {failed.step} failed: {failed.message}",
    ]
    return Scene(
        "not_done",
        "A write that was not done: the shop has sold out, and still answers 200",
        lines,
        "Iris did not say ok. The shop has no such order.",
        {"reason": failure.reason, "status": failed.effects.writes[0].status},
    )


def _refusal(browser: Browser, shop: Shop) -> Scene:
    before, refusal = shop.writes, None
    try:
        browser.replay(folder() / "lessons" / "cancel_order.json", {"customer": _CUSTOMER}, base_url=shop.url)
    except ReplayError as error:
        if error.reason != "ambiguous":
            raise
        refusal = error
    _require(refusal and shop.writes == before, "an ambiguous step was not refused")
    assert refusal
    failed: StepResult = refusal.result.failed_step
    rivals = [candidate.element for candidate in failed.candidates]
    lines = [
        f'> replay("cancel_order", customer="{_CUSTOMER}")',
        f"Step {failed.step} is ambiguous: {failed.message}.",
        *(f"  {element.ref_id}  {element.describe()}" for element in rivals),
    ]
    return Scene(
        "refusal",
        "A refusal: that customer now has two orders",
        lines,
        "Iris refused to guess. No order was cancelled.",
        {"reason": refusal.reason, "candidates": [e.describe() for e in rivals], "trace_id": refusal.result.trace_id},
    )
