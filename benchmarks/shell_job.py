"""Tokens and overhead of a browser in the shell: Iris, Playwright CLI and agent-browser, judged by the database.

    npm install --prefix DIR gpt-tokenizer agent-browser@0.41.2
    python benchmarks/shell_job.py --peers DIR

Two jobs, in a Django admin and in PocketBase's single-page dashboard, are done with the same moves by each, one command
a move. Tokens are o200k, of all that the commands print, and of the snapshot files that Playwright CLI names. Iris's
include both assessments and saving the lesson. Then each has Django's login page open, and they take turns at three
commands.
"""

import argparse
import asyncio
import contextlib
import importlib.util
import re
import sqlite3
import sys
import tempfile
from pathlib import Path

from harness import interleave
from mcp import Client, StdioServerParameters
from mcp_job import count_tokens, tool_list
from shell_clients import AgentBrowser, AgentBrowserDelta, Iris, PlaywrightCli

from tests.mcp_server import django_job
from tests.support.django_site import PASSWORD, USERNAME, django_admin

FIELD = Path(__file__).absolute().with_name("field")
CLIENTS = {
    "Iris": Iris,
    "Playwright CLI": PlaywrightCli,
    "agent-browser, snapshot -i": AgentBrowser,
    "agent-browser, snapshot -i --delta": AgentBrowserDelta,
}


class DjangoJob:
    """Log in; add a group with two permissions; add a user; search for that user; delete them."""

    def __init__(self, site):
        self.site = site
        self.values = [{"group": "Editors", "user": "maria"}, {"group": "Authors", "user": "tom"}]

    def do(self, client, values):
        client.open(f"{self.site.origin}/admin/")
        client.fill(USERNAME, "textbox", "Username:")
        client.fill(PASSWORD, "textbox", "Password:")
        client.follow("button", "Log in")
        client.follow("link", 'Add[^"]*', 'link "Groups"')
        client.fill(values["group"], "textbox", "Name:")
        for wanted in django_job.PERMISSIONS:
            client.select(client.label(wanted), "listbox", "Available permissions.*?")
            client.click("button", "Choose selected permissions")
        client.follow("button", "Save")
        client.follow("link", 'Add[^"]*', 'link "Users"')
        client.fill(values["user"], "textbox", "Username:")
        client.fill(django_job.NEW_PASSWORD, "textbox", "Password:")
        client.fill(django_job.NEW_PASSWORD, "textbox", "Password confirmation:")
        client.follow("button", "Save")
        client.follow("link", "Users")
        client.fill(values["user"], "textbox|searchbox", "Search")
        client.follow("button", "Search")
        client.click("checkbox", f'Select this object[^"]*{values["user"]}')
        client.select("Delete selected users", "combobox", 'Action:[^"]*')
        client.follow("button", "(?:Go|Run)")
        client.follow("button", "Yes, I.m sure")

    def secret(self, variable):
        return django_job.NEW_PASSWORD if variable.startswith("IRIS_SECRET_NEW_") else PASSWORD

    @contextlib.contextmanager
    def judged(self, values):
        yield
        django_job.check_database(self.site, values["group"], values["user"])
        for table in ("auth_group_permissions", "auth_group", "django_admin_log"):
            self.site.query(f"DELETE FROM {table}")  # Each client meets the same pages.


class PocketBaseJob:
    """Log in; add a record with a name, a number, a choice and a related record."""

    def __init__(self, trial, jobs, app):
        self.trial, self.job, self.app = trial, jobs.JOBS[0], app
        self.values = self.job.values[1:3]

    def do(self, client, values):
        client.open(self.app.url + self.job.start)
        client.fill("iris@example.com", "textbox", "Email.*?")
        client.fill(self.trial.PASSWORD, "textbox", "Password.*?")
        client.follow("button", "Login.*?")
        client.follow("link", "equipment")
        client.follow("button", '[^"]*New record')
        client.fill(values["name"], "textbox", '[^"]*name[^"]*')
        client.fill(values["price"], "spinbutton", '[^"]*price')
        client.follow("button", '- Select -[^"]*')
        client.follow("menuitem", values["state"])
        client.follow("button", '[^"]*Open picker')
        client.follow("clickable|generic", rf'[^"\w\n]*{values["room"]}[^"\w\n]*', "Select rooms|strong.*: rooms")
        client.follow("button", "Set selection")
        client.follow("button", "Create")

    def secret(self, _variable):
        return self.trial.PASSWORD

    @contextlib.contextmanager
    def judged(self, values):
        wanted = self.job.after(self.job.read(self.app), values)
        yield
        assert (held := self.trial.settled(self.job, self.app, wanted)) == wanted, held
        with contextlib.closing(sqlite3.connect(self.app.data / "store/data.db")) as database, database:
            database.execute("DELETE FROM equipment WHERE name = ?", [values["name"]])


@contextlib.contextmanager
def pocketbase():
    sys.path.insert(0, str(FIELD))
    trial, folder = importlib.import_module("trial"), FIELD / "apps" / "pocketbase"
    spec = importlib.util.spec_from_file_location("pocketbase", folder / "jobs.py")
    spec.loader.exec_module(jobs := importlib.util.module_from_spec(spec))
    with trial.started(folder, jobs) as app:
        yield PocketBaseJob(trial, jobs, app)


@contextlib.contextmanager
def opened(kind, peers):
    with tempfile.TemporaryDirectory() as folder:
        client = kind(Path(folder), peers)
        try:
            yield client
        finally:
            replies = list(client.replies)
            client.command("close")
            client.replies = replies


def again(client, job, saved):
    """One command, in a new session. The reply that saved the lesson says what it needs."""
    first, second = job.values
    needed = set(re.findall(r"--param (\w+)=", saved)) - second.keys()
    params = second | {name: re.search(rf'\b{name}="([^"]*)"', saved)[1] for name in needed}
    client.environment |= {variable: job.secret(variable) for variable in re.findall(r"IRIS_SECRET_\w+", saved)}
    client.command("close")
    with job.judged(second):
        given = (word for name, value in params.items() for word in ("--param", f"{name}={value}"))
        reply = client.command("run", "job", *given, "--session", "default")
    assert "Confirmed." in reply and first != second, reply
    return [reply]


def tokens(title, job, args):
    rows = {}
    for name, kind in CLIENTS.items():
        with opened(kind, args.peers) as client:
            with job.judged(job.values[0]):
                job.do(client, job.values[0])
            saved = client.finish(job.values[0])
            rows[name] = list(client.replies)
            if saved:
                rows["Iris, again"] = again(client, job, saved)
    print(f"\n{title:<38}{'replies':>8}{'tokens':>8}{'largest':>9}")
    totals = {}
    for name, replies in rows.items():
        counts = count_tokens(replies, args.peers)
        totals[name] = sum(counts)
        print(f"{name:<38}{len(counts):>8}{sum(counts):>8,}{max(counts):>9,}")
        for count, reply in zip(counts, replies, strict=True) if args.verbose and name.startswith("Iris") else ():
            print(f"--- {count} tokens\n{reply}", end="")
    best = min(total for name, total in totals.items() if not name.startswith("Iris"))
    print(f"The first time, Iris returns {totals['Iris'] / best:.2f} of the better peer's tokens.", flush=True)


def overhead(site, args):
    with contextlib.ExitStack() as stack:
        clients = {name: stack.enter_context(opened(kind, args.peers)) for name, kind in list(CLIENTS.items())[:3]}
        for client in clients.values():
            client.open(f"{site.origin}/admin/")
        commands = {
            "fill": lambda client: client.fill(f"user{len(client.replies)}", "textbox", "Username:"),
            "click": lambda client: client.click("textbox", "Password:"),
            "look": lambda client: client.snapshot(),
        }
        times = [
            interleave({name: lambda c=client, do=do: do(c) for name, client in clients.items()}, args.rounds)
            for do in commands.values()
        ]
    print(f"\n{'A warm command, median ms':<38}" + "".join(f"{name:>8}" for name in commands))
    for name in clients:
        print(f"{name.partition(',')[0]:<38}" + "".join(f"{each[name]:>8.0f}" for each in times))


async def listed_tools(folder):
    server = StdioServerParameters(command=sys.executable, args=["-m", "iris", "mcp"], cwd=folder, env={"HOME": folder})
    async with Client(server) as client:
        return await tool_list(client)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peers", type=lambda text: Path(text).absolute(), metavar="DIR", required=True)
    parser.add_argument("--rounds", type=int, default=15, help="of each timed command")
    parser.add_argument("--only", choices=("django", "pocketbase", "overhead"))
    parser.add_argument("--verbose", action="store_true", help="print Iris's replies")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, django_admin(scratch, users=120) as site:
        print(f"The MCP tool list: {count_tokens([asyncio.run(listed_tools(scratch))], args.peers)[0]:,} tokens")
        if args.only in (None, "django"):
            tokens("Django", DjangoJob(site), args)
        if args.only in (None, "pocketbase"):
            with pocketbase() as job:
                tokens("PocketBase", job, args)
        if args.only in (None, "overhead"):
            overhead(site, args)


if __name__ == "__main__":
    main()
