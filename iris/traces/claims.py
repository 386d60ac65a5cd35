"""What was claimed as `know` in a transaction, beside how many of its steps then worked."""

from __future__ import annotations

from typing import NamedTuple

from iris.traces.store import TraceStore

# Where a CHECK changed the claim on the way, each step counts for the one that it ran under.
TOTALS = "total(know * steps) / total(steps), sum(worked), sum(steps)"


class Tally(NamedTuple):
    claimed: float
    worked: int
    steps: int


def of_transaction(store: TraceStore, transaction_id: str, site: str | None = None) -> Tally | None:
    keys = store._masked({"transaction_id": transaction_id, "site": site})
    sql = f"SELECT {TOTALS} FROM claims WHERE tenant = ?1 AND transaction_id = ?2 AND (?3 IS NULL OR site = ?3)"
    return next((Tally(*row) for row in store._read(sql, (store.tenant, *keys.values())) if row[2]), None)


def latest(store: TraceStore, site: str | None) -> tuple[str, Tally] | None:
    """The last transaction that acted on a site, or with None on any, and that site."""
    here, values = ("site <> ''", ()) if site is None else ("site = ?", store._masked({"site": site}).values())
    # Times are in milliseconds, so the order in which traces were stored settles a tie.
    stored = "(SELECT rowid FROM traces t WHERE (t.tenant, t.trace_id) = (claims.tenant, claims.trace_id))"
    sql = f"SELECT transaction_id, site FROM claims WHERE tenant = ? AND {here} ORDER BY at DESC, {stored} DESC LIMIT 1"
    for transaction_id, found in store._read(sql, (store.tenant, *values)):
        if tally := of_transaction(store, transaction_id, found):
            return site or found, tally
    return None
