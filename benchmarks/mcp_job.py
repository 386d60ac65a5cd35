"""Calls, tokens and time of one Django admin job over MCP, by scripted clients, checked in the database.

    npm install --prefix DIR gpt-tokenizer @playwright/mcp@0.0.86 agent-browser@0.41.2
    python benchmarks/mcp_job.py --tokenizer DIR
    python benchmarks/mcp_job.py --peers DIR --rounds 5

Tokens are o200k, of text content. Time runs from the first page seen to the last; start, from the spawn to that page.
"""

import argparse
import asyncio
import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import harness  # noqa: F401 (puts the checkout on the path)
from mcp import Client, StdioServerParameters
from shell_clients import agent_browser_environment, agent_browser_program

from iris.browser.chromium import find_chromium
from iris.mapper.text import estimate_tokens
from tests.mcp_server import django_job as job
from tests.support.django_site import PASSWORD, USERNAME, django_admin

_COUNT = """
const { encode } = require("gpt-tokenizer/encoding/o200k_base");
console.log(JSON.stringify(JSON.parse(require("fs").readFileSync(0, "utf8")).map((text) => encode(text).length)));
"""


def count_tokens(texts, folder):
    if folder is None:
        return [estimate_tokens(text) for text in texts]
    counted = subprocess.run(["node", "-e", _COUNT], cwd=folder, input=json.dumps(texts).encode(), capture_output=True)
    if counted.returncode:
        sys.exit(f"gpt-tokenizer does not run in {folder}. Install it: npm install --prefix {folder} gpt-tokenizer")
    return json.loads(counted.stdout)


async def tool_list(client):
    tools, cursor = [], None
    while True:
        page = await client.list_tools(cursor=cursor)
        tools += [tool.model_dump(by_alias=True, exclude_none=True) for tool in page.tools]
        if not (cursor := page.next_cursor):
            return json.dumps(tools, separators=(",", ":"), ensure_ascii=False)


async def measure(server, work, first=0, last=-1, mode="auto"):
    spawned = time.perf_counter()
    async with Client(server, mode=mode) as client:
        tools, call = await tool_list(client), job.Transcript(client)
        value = await work(call)
    seconds = call.times[last] - call.times[first]
    return {"replies": call.replies, "tools": tools, "s": seconds, "start_s": call.times[first] - spawned}, value


async def iris(site, folder, _peers, group, user):
    checkout = str(Path(__file__).absolute().parent.parent)
    server = job.iris_server(folder, site, IRIS_CHROMIUM=find_chromium(None), PYTHONPATH=checkout)
    first, saved = await measure(server, lambda call: job.first_time(call, site.origin, group, user), 1, -3)
    others = (f"{group}b", f"{user}b")
    later, _ = await measure(server, lambda call: job.again(call, saved, (group, user), others))
    job.check_database(site, *others)
    return {"Iris, first time": first, "Iris, again in a new server": later}


def peer_ref(page, role, name, after=""):
    """Both peers print a control as `- role "name" [ref=e5]`."""
    start = re.search(after, page).end() if after else 0
    found = re.search(rf'{role} "{name}"[^\n]*?ref=(\w+)', page[start:], re.IGNORECASE)
    assert found, f"no {role} {name} in:\n{page[:6000]}"
    return found[1]


async def peer_job(peer, origin, group, user):
    """The same job. A peer's action does not show the page, so each new page is one more call."""
    page = await peer.open(f"{origin}/admin/")
    await peer.fill(page, {"Username:": USERNAME, "Password:": PASSWORD})
    page = await peer.follow(peer_ref(page, "button", "Log in"))
    page = await peer.follow(peer_ref(page, "link", 'Add[^"]*', 'link "Groups"'))
    await peer.fill(page, {"Name:": group})
    labels = [re.search(rf'option "([^"]*{wanted})"', page)[1] for wanted in job.PERMISSIONS]
    await peer.select(peer_ref(page, "listbox", "Available permissions.*?"), labels)
    await peer.click(peer_ref(page, "button", "Choose selected permissions"))
    page = await peer.follow(peer_ref(page, "button", "Save"))
    page = await peer.follow(peer_ref(page, "link", 'Add[^"]*', 'link "Users"'))
    await peer.fill(
        page, {"Username:": user, "Password:": job.NEW_PASSWORD, "Password confirmation:": job.NEW_PASSWORD}
    )
    page = await peer.follow(peer_ref(page, "button", "Save"))
    page = await peer.follow(peer_ref(page, "link", "Users"))
    await peer.fill(page, {"Search": user})
    page = await peer.follow(peer_ref(page, "button", "Search"))
    await peer.click(peer_ref(page, "checkbox", f'Select this object[^"]*{user}'))
    await peer.select(peer_ref(page, "combobox", 'Action:[^"]*'), ["Delete selected users"])
    page = await peer.follow(peer_ref(page, "button", "(?:Go|Run)"))
    await peer.follow(peer_ref(page, "button", "Yes, I.m sure"))


class PlaywrightMcp:
    def __init__(self, call):
        self.call = call

    async def open(self, url):
        await self.call("browser_navigate", url=url)
        return await self.call("browser_snapshot")

    async def click(self, ref):
        await self.call("browser_click", target=ref)

    async def follow(self, ref):
        await self.click(ref)
        return await self.call("browser_snapshot")

    async def fill(self, page, values):
        fields = [
            {"target": peer_ref(page, "textbox", name), "name": name, "type": "textbox", "value": value}
            for name, value in values.items()
        ]
        await self.call("browser_fill_form", fields=fields)

    async def select(self, ref, labels):
        await self.call("browser_select_option", target=ref, values=labels)


class AgentBrowser:
    def __init__(self, call):
        self.call = call

    async def open(self, url):
        await self.call("agent_browser_open", url=url)
        return await self.call("agent_browser_snapshot")

    async def click(self, ref):
        await self.call("agent_browser_click", selector=f"@{ref}")

    async def follow(self, ref):
        await self.click(ref)
        await self.call("agent_browser_wait_for_load", state="load")
        return await self.call("agent_browser_snapshot")

    async def fill(self, page, values):
        for name, value in values.items():
            await self.call("agent_browser_fill", selector="@" + peer_ref(page, "textbox", name), text=value)

    async def select(self, ref, labels):
        await self.call("agent_browser_select", selector=f"@{ref}", values=labels)


async def playwright_mcp(site, folder, peers, group, user):
    flags = ["--headless", "--isolated", "--no-sandbox", "--executable-path", find_chromium(None)]
    script = str(peers / "node_modules" / "@playwright" / "mcp" / "cli.js")
    server = StdioServerParameters(command=shutil.which("node"), args=[script, *flags], cwd=folder, env=quiet(folder))
    found, _ = await measure(server, lambda c: peer_job(PlaywrightMcp(c), site.origin, group, user), 1, mode="legacy")
    return {"Playwright MCP": found}


async def agent_browser(site, folder, peers, group, user):
    program, environment = agent_browser_program(peers), quiet(folder) | agent_browser_environment(folder)

    async def work(call):
        try:
            await peer_job(AgentBrowser(call), site.origin, group, user)
        finally:
            await call.client.call_tool("agent_browser_close", {})  # Its daemon outlives the server.

    server = StdioServerParameters(command=str(program), args=["mcp"], cwd=folder, env=environment)
    return {"agent-browser": (await measure(server, work, 1, mode="legacy"))[0]}


def quiet(folder):
    return {"HOME": str(folder), "DO_NOT_TRACK": "1"}


def report(runs, tokenizer, verbose):
    print(f"Tokens: {'o200k' if tokenizer else 'estimated, on the high side; give --tokenizer for o200k'}")
    print(f"{'':<28}{'calls':>6}{'tokens':>8}{'largest':>9}{'tool list':>11}{'job s':>8}{'start s':>9}")
    for name, rounds in runs.items():
        *replies, tools = count_tokens([*rounds[0]["replies"], rounds[0]["tools"]], tokenizer)
        seconds, start = (statistics.median(each[key] for each in rounds) for key in ("s", "start_s"))
        times = f"{seconds:>8.2f}{start:>9.2f}" if seconds else f"   {start:.2f} with its start"
        print(f"{name:<28}{len(replies):>6}{sum(replies):>8,}{max(replies):>9,}{tools:>11,}{times}")
        for tokens, reply in zip(replies, rounds[0]["replies"], strict=True):
            if verbose and name.startswith("Iris"):
                print(f"--- {tokens} tokens\n{reply}")
    for name in (name for name in runs if not name.startswith("Iris")):
        ratios = [peer["s"] / own["s"] for peer, own in zip(runs[name], runs["Iris, first time"], strict=True)]
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        print(f"{name} takes {statistics.median(ratios):.2f} times as long as Iris ({spread}, round by round)")


async def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peers", type=Path, metavar="DIR", help="also run the peers that are installed here")
    parser.add_argument(
        "--tokenizer", type=Path, metavar="DIR", help="where gpt-tokenizer is (default: with the peers)"
    )
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="print Iris's replies")
    args = parser.parse_args()
    peers = args.peers and args.peers.absolute()
    contenders, runs = [iris, *([playwright_mcp, agent_browser] if peers else [])], {}
    with tempfile.TemporaryDirectory() as scratch, django_admin(scratch, users=120) as site:
        for number in range(args.rounds):
            shift = number % len(contenders)
            for contender in contenders[shift:] + contenders[:shift]:
                group, user = f"Editors{number}{contender.__name__[0]}", f"maria{number}{contender.__name__[0]}"
                found = await contender(site, Path(tempfile.mkdtemp(dir=scratch)), peers, group, user)
                job.check_database(site, group, user)
                for table in ("auth_group_permissions", "auth_group", "django_admin_log"):
                    site.query(f"DELETE FROM {table}")  # Each contender meets the same pages.
                for name, figures in found.items():
                    runs.setdefault(name, []).append(figures)
    report(runs, args.tokenizer or peers, args.verbose)


if __name__ == "__main__":
    asyncio.run(main())
