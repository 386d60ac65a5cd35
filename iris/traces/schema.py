"""The tables. Migration n takes a database from version n to n + 1; a released one is never edited."""

# Wide text comes last in each row, so that a scan of the other columns does not read it.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE traces (
            tenant TEXT NOT NULL, trace_id TEXT NOT NULL, agent_name TEXT NOT NULL, framework TEXT,
            at REAL NOT NULL, created REAL NOT NULL, latency_ms REAL, cost_usd REAL, status TEXT NOT NULL,
            body TEXT NOT NULL, PRIMARY KEY (tenant, trace_id))""",
        "CREATE INDEX traces_by_time ON traces (tenant, at, agent_name, framework, status, latency_ms, cost_usd)",
        "CREATE INDEX traces_by_agent ON traces (tenant, agent_name, at)",
        """CREATE TABLE spans (
            tenant TEXT NOT NULL, trace_id TEXT NOT NULL, span_id TEXT NOT NULL, failed INTEGER NOT NULL,
            body TEXT NOT NULL, PRIMARY KEY (tenant, trace_id, span_id))""",
        """CREATE TABLE verdicts (
            tenant TEXT NOT NULL, at REAL NOT NULL, call TEXT NOT NULL, allowed INTEGER NOT NULL, rule INTEGER,
            trace_id TEXT, transaction_id TEXT, reason TEXT NOT NULL)""",
        "CREATE INDEX verdicts_by_trace ON verdicts (tenant, trace_id)",
        "CREATE INDEX denials ON verdicts (tenant, at) WHERE NOT allowed",
        """CREATE TABLE heals (
            tenant TEXT NOT NULL, trace_id TEXT NOT NULL, lesson TEXT NOT NULL, at REAL NOT NULL, step INTEGER NOT NULL,
            was TEXT NOT NULL, became TEXT NOT NULL, PRIMARY KEY (tenant, trace_id, step))""",
        """CREATE TABLE attachments (
            tenant TEXT NOT NULL, trace_id TEXT NOT NULL, name TEXT NOT NULL, data BLOB NOT NULL,
            PRIMARY KEY (tenant, trace_id, name))""",
    ),
    (
        """CREATE TABLE evaluations (
            tenant TEXT NOT NULL, id TEXT NOT NULL, trace_id TEXT, at REAL NOT NULL, eval_type TEXT NOT NULL,
            score REAL, passed INTEGER NOT NULL, cost_usd REAL NOT NULL, body TEXT NOT NULL,
            PRIMARY KEY (tenant, id))""",
        "CREATE INDEX evaluations_by_trace ON evaluations (tenant, trace_id, score)",
        "CREATE INDEX evaluations_by_time ON evaluations (tenant, at, score, passed, cost_usd)",
        """CREATE TABLE rules (
            tenant TEXT NOT NULL, id TEXT NOT NULL, name TEXT NOT NULL, body TEXT NOT NULL,
            PRIMARY KEY (tenant, id))""",
        "CREATE INDEX traces_by_latency ON traces (tenant, latency_ms)",
        "CREATE INDEX traces_by_cost ON traces (tenant, cost_usd)",
    ),
    (
        "ALTER TABLE heals RENAME TO heals_by_number",
        """CREATE TABLE heals (
            tenant TEXT NOT NULL, trace_id TEXT NOT NULL, lesson TEXT NOT NULL, at REAL NOT NULL, step INTEGER NOT NULL,
            was TEXT NOT NULL, became TEXT NOT NULL, path TEXT NOT NULL, saved INTEGER NOT NULL,
            PRIMARY KEY (tenant, trace_id, path))""",
        "INSERT INTO heals SELECT *, CAST(step AS TEXT), 0 FROM heals_by_number",
        "DROP TABLE heals_by_number",
        "ALTER TABLE verdicts ADD COLUMN target TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE verdicts ADD COLUMN explanation TEXT NOT NULL DEFAULT ''",
        # Of a browser run. They lie behind the wide text, so they are read from the indexes.
        "ALTER TABLE traces ADD COLUMN kind TEXT",
        "ALTER TABLE traces ADD COLUMN reason TEXT",
        # A lesson's run has a verification once it ends, and asks the gate for `execute` before any other call.
        """UPDATE traces SET reason = json_extract(body, '$.metadata.reason'), kind = CASE
            WHEN json_type(body, '$.metadata.verification') = 'null' THEN 'action'
            WHEN json_type(body, '$.metadata.verification') IS NULL AND (SELECT max(call = 'execute') FROM verdicts
                WHERE verdicts.tenant = traces.tenant AND verdicts.trace_id = traces.trace_id) = 0 THEN 'action'
            WHEN json_extract(body, '$.metadata.dry_run') THEN 'dry run' ELSE 'lesson' END
            WHERE framework = 'iris' AND json_valid(body)""",
        "CREATE INDEX runs_by_lesson ON traces (tenant, agent_name, at, status, reason, kind) WHERE kind = 'lesson'",
        "CREATE INDEX runs_by_reason ON traces (tenant, reason, at) WHERE reason IS NOT NULL",
        """CREATE TABLE claims (
            tenant TEXT NOT NULL, trace_id TEXT NOT NULL, site TEXT NOT NULL, transaction_id TEXT NOT NULL,
            at REAL NOT NULL, know REAL NOT NULL, worked INTEGER NOT NULL, steps INTEGER NOT NULL,
            PRIMARY KEY (tenant, trace_id, site)) WITHOUT ROWID""",
        "CREATE INDEX claims_by_transaction ON claims (tenant, transaction_id, know, worked, steps)",
        "CREATE INDEX claims_by_time ON claims (tenant, at, transaction_id, know, worked, steps)",
    ),
)

VERSION = len(MIGRATIONS)
# "Iris" in ASCII: marks the file as ours, since `IRIS_DB_PATH` may point at another program's database.
APPLICATION_ID = 0x49726973
LINKED_TO_A_TRACE = ("spans", "verdicts", "heals", "attachments", "evaluations", "claims")
