"""Ways to save, by server conditions: is a run `ok` exactly when the server has stored its value?

python benchmarks/outcomes.py [WAY ...] [--conditions fine,slow]
"""

import argparse
import sys
from collections import Counter

from harness import scratch_project

import iris
from tests.support.saving import CONDITIONS, WAYS, saving


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ways", nargs="*", default=list(WAYS))
    parser.add_argument("--conditions", default=",".join(CONDITIONS))
    parser.add_argument("--verbose", action="store_true")
    args, tally = parser.parse_args(), Counter()
    with (
        scratch_project(),
        saving() as app,
        iris.launch(timeout_ms=2_000) as browser,
        browser.transaction("Benchmark", know=0.9, uncertainty=0.1),
    ):
        for way in args.ways:
            lesson = app.record(browser, way)
            judged = {condition: app.judge(browser, lesson, condition) for condition in args.conditions.split(",")}
            tally.update(verdict for verdict, _ in judged.values())
            print(
                f"{way:18}", *(f"{condition}: {verdict:13}" for condition, (verdict, _) in judged.items()), flush=True
            )
            if args.verbose or any(verdict != "right" for verdict, _ in judged.values()):
                print("  ", lesson.steps[-1].expect and lesson.steps[-1].expect.model_dump_json(exclude_defaults=True))
                for condition, (_, result) in judged.items():
                    print(
                        f"   {condition} {result.duration_ms:.0f} ms",
                        result.message.partition("\n")[0],
                        result.heals or "",
                    )
    print(dict(tally))
    return bool(tally["FALSE SUCCESS"] or tally["FALSE ALARM"])


if __name__ == "__main__":
    sys.exit(main())
