"""Find elements recorded on old versions of real sites among the elements of later versions.

    python benchmarks/relocation.py DIR

DIR holds one gzipped JSON file a site, with `candidates` and `targets` (element pairs from Nass et al., Similo).
Each target is matched twice by the product's `choose`: with its element present, and with it removed.
The last line of output is JSON, in percent of all targets.
"""

from __future__ import annotations

import argparse
import gzip
import json
import sys
from collections import Counter
from pathlib import Path

from iris.batch.matching import choose
from iris.lessons.browser_schema import BrowserActionType, BrowserLessonStep
from iris.mapper.elements import Bounds, MappedElement
from iris.matching import UNKNOWN_TWINS, evidence_of
from iris.matching.query import Query
from iris.matching.recorded import MARGIN, THRESHOLD, Search

ROLES = {
    "a": "link",
    "button": "button",
    "input": "textbox",
    "textarea": "textbox",
    "select": "combobox",
    **{f"h{level}": "heading" for level in range(1, 7)},
}
FIGURES = ("right", "wrong", "abstained", "false_picks")
GRID = [(threshold / 4, margin / 2) for threshold in range(12, 29) for margin in range(1, 5)]


def element_of(index, raw):
    # The data has no ARIA roles or labels, so the role comes from the tag and the name from the text.
    role = "button" if raw["tag"] == "input" and raw.get("is_button") else ROLES.get(raw["tag"], "clickable")
    x, y, width, height = raw.get("box", (0, 0, 0, 0))
    return MappedElement(
        ref_id=str(index),
        role=role,
        name=raw.get("text") or raw.get("alt", ""),
        bounds=Bounds(x=x, y=y, width=width, height=height),
        tag=raw["tag"],
        attributes={key: raw[key] for key in ("id", "name", "class", "href", "alt") if raw.get(key)},
        path=raw.get("xpath", ""),
        nearby_text=raw.get("neighbor_text", ""),
    )


def step_of(raw, twins):
    old = element_of("old", raw)
    return BrowserLessonStep(
        action_type=BrowserActionType.CLICK,
        element_role=old.role,
        element_name=old.name,
        element_bounds=old.bounds,
        evidence=evidence_of(old, [old]).model_copy(update={"twins": twins}),
    )


def cases(site, twins=UNKNOWN_TWINS):
    """Of the old page only the target is known, so whether its name was unique there is not."""
    present = [element_of(index, raw) for index, raw in enumerate(site["candidates"])]
    for target in site["targets"]:
        gone = set(target["remove"])
        removed = [element for index, element in enumerate(present) if index not in gone]
        yield step_of(target["old"], twins), present, removed, {str(index) for index in target["accept"]}


def outcome(when_present, when_removed, accepted):
    picked = when_present.element
    verdict = "abstained" if picked is None else "right" if picked.ref_id in accepted else "wrong"
    return Counter({"targets": 1, verdict: 1, "false_picks": int(when_removed.element is not None)})


def measure(site, twins=UNKNOWN_TWINS):
    results = (outcome(choose(step, a), choose(step, b), accepted) for step, a, b, accepted in cases(site, twins))
    return sum(results, Counter())


def sweep(site):
    """The site's counts at each threshold and margin."""
    counts = {setting: Counter() for setting in GRID}
    for step, present, removed, accepted in cases(site):
        searches = [Search(Query(step, page, frozenset(), None), step.evidence) for page in (present, removed)]
        ranked = [(search, search.rank()) for search in searches]
        for setting in GRID:
            counts[setting] += outcome(*(search.decide(matches, *setting) for search, matches in ranked), accepted)
    return counts


def percent(counts):
    return {figure: round(100 * counts[figure] / counts["targets"], 1) for figure in FIGURES}


def merit(counts):
    """The most right picks within the limits on wrong and false ones."""
    shares = percent(counts)
    return -max(shares["wrong"] - 1, 0), -max(shares["false_picks"] - 10, 0), shares["right"], -shares["false_picks"]


def cross_validate(sites):
    """Score each site at the threshold and margin that are best for all the others."""
    swept = [sweep(site) for site in sites]
    totals = {setting: sum((counts[setting] for counts in swept), Counter()) for setting in GRID}
    held_out = Counter()
    for counts in swept:
        held_out += counts[max(GRID, key=lambda setting, own=counts: merit(totals[setting] - own[setting]))]
    return held_out, totals


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--study", action="store_true", help="also cross-validate by site and print the trade-off")
    arguments = parser.parse_args()
    sites = [json.loads(gzip.decompress(path.read_bytes())) for path in sorted(arguments.folder.glob("*.json.gz"))]
    if not any(site["targets"] for site in sites):
        sys.exit(f"No *.json.gz site with targets in {arguments.folder}.")
    total = sum(map(measure, sites), Counter())
    print(f"{total['targets']} targets on {len(sites)} sites, threshold {THRESHOLD}, margin {MARGIN}")
    if arguments.study and len(sites) > 1:
        held_out, totals = cross_validate(sites)
        for (threshold, margin), counts in totals.items():
            if margin == MARGIN:
                print(f"threshold {threshold}:", percent(counts))
        print("leaving out one site at a time:", percent(held_out))
        print("if every name is taken to have been unique:", percent(sum((measure(s, 0) for s in sites), Counter())))
    print(json.dumps(percent(total)))


if __name__ == "__main__":
    main()
