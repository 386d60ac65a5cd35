"""How long each dashboard page takes on a large store, next to one plain scan of the same traces by SQLite.

    python benchmarks/dashboard.py FOLDER [--traces 100000]

The store is generated in FOLDER on the first run, and kept. To look at it: IRIS_DB_PATH=FOLDER/traces.db iris dashboard
"""

import argparse
import json
import random
import sqlite3
import statistics
import threading
import time
import urllib.request
from pathlib import Path

from iris.bulk.records import Exposure, Job, NewRow, Outcome
from iris.bulk.store import open_store
from iris.dashboard.server import Dashboard
from iris.evaluation import evaluate
from iris.evaluation.history import History
from iris.settings import load_settings
from iris.traces.records import Span, Trace, iso
from iris.traces.store import TraceStore

OUTPUTS = ["Your parcel left the depot today. It should arrive on Friday. " * 8, "TODO", "Write to ana@mail.example."]
PAGES = [
    "/",
    "/?days=365",
    "/runs",
    "/runs?status=failed",
    "/traces",
    "/traces?agent=agent-3&sort=cost_usd",
    "/traces?framework=langchain&sort=latency_ms",
    "/traces?min_score=0.9",
    "/traces?max_score=0.75",
    "/traces?page=1500",
    "/runs?agent=LESSON-3&reason=not+found",
    "/traces?framework=LangChain",
    "/lessons",
    "/lessons/lesson-3",
    "/jobs",
    "/jobs/orders",
    "/assessments",
    "/denials",
    "/heals",
    "/evaluations?result=failed",
    "/rules",
]


def fill(store, count):
    """Over 29 days: a third are browser runs, and each of the others has an evaluation."""
    draw, now = random.Random(0), time.time()
    verdicts = [{**evaluate(output, "all").to_wire(), "output_text": output} for output in OUTPUTS]
    with store.batch():
        for index in range(count):
            at = now - 29 * 86400 * (1 - index / count) ** 1.3
            common = {"timestamp": iso(at), "latency_ms": draw.lognormvariate(6.5, 0.8)}
            if index % 3 == 0:
                failed = draw.random() < 0.06
                heals = [{"step": 2, "before": 'button "Save"', "after": 'button "Save changes"'}]
                metadata = {
                    "status": "failed" if failed else "ok",
                    "url": "https://shop.example/cart",
                    "heals": heals if draw.random() < 0.1 else [],
                    "reason": draw.choice(("not_found", "policy_denied")) if failed else None,
                    "claims": [
                        {
                            "transaction_id": str(index // 30),
                            "site": f"shop-{index % 5}.example",
                            "know": 0.9,
                            "worked": 5 - failed,
                            "steps": 5,
                        }
                    ],
                }
                trace = Trace(agent_name=f"lesson-{draw.randrange(12)}", framework="iris", metadata=metadata, **common)
                store.save_verdict("click", not failed, 4 if failed else 3, "No CHECK." * failed, trace.trace_id)
            else:
                verdict = draw.choices(verdicts, (20, 1, 2))[0]
                texts = {"input": "Where is my parcel?", "output": verdict["output_text"]}
                name, cost_usd = f"agent-{draw.randrange(8)}", draw.random() / 50
                trace = Trace(agent_name=name, framework="langchain", cost_usd=cost_usd, **texts, **common)
                row = (store.tenant, str(index), trace.trace_id, at, "all", verdict["score"], verdict["passed"], 0)
                store._write("INSERT INTO evaluations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (*row, json.dumps(verdict)))
            store.finish(trace, [Span(name="step", start_time=trace.timestamp)])


def fill_job(settings, count):
    """One job with as many rows, of which one in a hundred failed."""
    job = Job(name="orders.results.csv", id="orders", lesson="lesson-3")
    with open_store(settings) as jobs, jobs.transaction():
        jobs.begin(job, (NewRow(key=str(n), number=n + 2, cells={"order": str(n)}, params={}) for n in range(count)))
        for n in range(count):
            jobs.claim(job, str(n), "claim")
            jobs.finish(job, str(n), "claim", "done" if n % 100 else "failed", Exposure.WRITES, Outcome(confirmed=True))


def median_ms(call):
    times = []
    for _ in range(5):
        began = time.perf_counter()
        call()
        times.append((time.perf_counter() - began) * 1000)
    return statistics.median(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--traces", type=int, default=100_000)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    settings = load_settings(project_dir=args.folder)
    with TraceStore(args.folder / "traces.db") as store:
        if not store.path.exists():
            fill(store, args.traces)
            fill_job(settings, args.traces)
        peer = sqlite3.connect(store.path)
        scan = "SELECT count(*), total(length(body)) FROM traces"
        scan_ms = median_ms(lambda: peer.execute(scan).fetchall())
        print(f"{peer.execute(scan).fetchone()[0]:,} traces; one scan takes {scan_ms:.0f} ms")
        with Dashboard(store, 0, settings) as dashboard:
            threading.Thread(target=dashboard.serve_forever, daemon=True).start()
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            for page in [*PAGES, f"/traces/{store.latest_run().trace_id}"]:
                took_ms = median_ms(lambda page=page: opener.open(dashboard.url + page[1:]).read())
                print(f"{page:46} {took_ms:6.0f} ms  {took_ms / scan_ms:5.2f} scans")
            dashboard.shutdown()
        print(f"{'the summary of get_traces':46} {median_ms(History(store).summary):6.0f} ms")


if __name__ == "__main__":
    main()
