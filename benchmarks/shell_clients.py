"""Three command-line browsers behind one face, for shell_job.py. Each knows only what its own replies told it.

Each follows the loop that its own skill teaches. A reply of Iris's shows the page. Playwright CLI's names a snapshot
file, which is read. agent-browser is asked for `snapshot -i`. The peers look only after a click that changes the page.
"""

import json
import os
import platform
import re
import subprocess
import sys
import time
from pathlib import Path

from iris.browser.chromium import find_chromium


class Client:
    def __init__(self, program, folder, **environment):
        self.program, self.folder, self.replies, self.seen = program, folder, [], []
        kept = {k: v for k, v in os.environ.items() if k in ("PATH", "LANG", "IRIS_CHROMIUM")}
        self.environment = {**kept, "HOME": str(folder), "DO_NOT_TRACK": "1", **environment}

    def command(self, *words):
        """Everything that it prints counts as returned."""
        done = subprocess.run(
            [*self.program, *words],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0 and "### Error" not in done.stdout, f"{words}: {done.stdout}"
        self.replies.append(done.stdout)
        return done.stdout

    def ref(self, role, name, after=""):
        """The control in the latest reply that has it. `after` is text that comes before it."""
        for text in reversed(self.seen):
            start = re.search(after, text)
            for pattern in self.patterns(role, name) if start else ():
                if found := re.search(pattern, text[start.end() :], re.IGNORECASE):
                    return found[1]
        raise LookupError(f"{type(self).__name__} has shown no {role} {name}. It last showed:\n{self.seen[-1][-2000:]}")

    def label(self, words):
        return next(found[1] for text in reversed(self.seen) if (found := re.search(f'option "([^"]*{words})"', text)))

    def follow(self, *where):
        """A click that changes the page."""
        self.click(*where)
        self.look()


class Iris(Client):
    def __init__(self, folder, _peers):
        super().__init__([str(Path(sys.executable).with_name("iris"))], folder, IRIS_CHROMIUM=find_chromium(None))
        (folder / "iris.toml").touch()

    def command(self, *words):
        self.seen.append(super().command(*words))
        return self.seen[-1]

    def patterns(self, role, name):
        return [rf'\[(e\d+) (?:{role}) "{name}"']

    def open(self, url):
        self.command("open", url, "--know", "0.8", "--uncertainty", "0.2", "--intent", "Do the job")

    def look(self):
        pass

    def click(self, *where):
        self.command("click", self.ref(*where))

    def fill(self, text, *where):
        self.command("type", self.ref(*where), text)

    def select(self, label, *where):
        self.command("set", self.ref(*where), label)

    def finish(self, names):
        named = (word for name, value in names.items() for word in ("--param", f"{name}={value}"))
        saved = self.command("save", "job", *named)
        self.command("assess", "postflight", "--know", "0.9", "--uncertainty", "0.1")
        return saved

    def snapshot(self):
        self.command("map")


class Peer(Client):
    def patterns(self, role, name):
        by_text = rf'(?:{role}) [^\n"]*?ref=(\w+)[^\n"]*:(?:\s+- text:)? "?{name}"?\n'
        return [rf'(?:{role}) "{name}"[^\n]*?ref=(\w+)', by_text]

    def click(self, *where):
        self.command("click", self.ref(*where))

    def fill(self, text, *where):
        self.command("fill", self.ref(*where), text)

    def select(self, label, *where):
        self.command("select", self.ref(*where), label)

    def finish(self, names):
        pass


class PlaywrightCli(Peer):
    def __init__(self, folder, _peers):
        super().__init__([sys.executable, "-m", "playwright", "cli"], folder, NO_UPDATE_NOTIFIER="1", CI="1")
        options = {"executablePath": find_chromium(None), "chromiumSandbox": False}
        (folder / ".playwright").mkdir()
        config = {"browser": {"browserName": "chromium", "launchOptions": options}}
        (folder / ".playwright" / "cli.config.json").write_text(json.dumps(config))

    def open(self, url):
        self.command("open", url)
        self.look()

    def look(self):
        self.seen.append((self.folder / re.search(r"\[Snapshot\]\((.+)\)", self.replies[-1])[1]).read_text())
        self.replies.append(self.seen[-1])

    def snapshot(self):
        self.command("snapshot")


class AgentBrowser(Peer):
    flags = ("-i",)

    def __init__(self, folder, peers):
        super().__init__([str(agent_browser_program(peers))], folder, **agent_browser_environment(folder))

    def ref(self, *where):
        return "@" + super().ref(*where)

    def open(self, url):
        self.command("open", url)
        self.look()

    def look(self):
        time.sleep(1)  # Its click does not wait for the page. A model's own pause does that, and costs no tokens.
        text = self.command("snapshot", *self.flags)
        if text.startswith("{"):  # A delta.
            text = "\n".join(json.loads(text).get("treeChange", {}).get("lines", ())) + "\n"
        self.seen.append(text)

    def snapshot(self):
        self.command("snapshot", "-i")


class AgentBrowserDelta(AgentBrowser):
    flags = ("-i", "--delta")


def agent_browser_program(peers):
    machine = "arm64" if platform.machine().lower() in ("arm64", "aarch64") else "x64"
    program = next((peers / "node_modules" / "agent-browser" / "bin").glob(f"agent-browser-{sys.platform}-{machine}*"))
    program.chmod(0o755)  # Its install script does this, where npm lets it run.
    return program


def agent_browser_environment(folder):
    return {
        "AGENT_BROWSER_EXECUTABLE_PATH": find_chromium(None),
        "AGENT_BROWSER_SOCKET_DIR": str(folder),
        "AGENT_BROWSER_ARGS": "--no-sandbox",
        "AGENT_BROWSER_NO_VERSION_CHECK": "1",
        "AGENT_BROWSER_IDLE_TIMEOUT_MS": "60000",
    }
