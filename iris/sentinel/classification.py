"""Which calls only observe (noetic). Whatever is not listed here is praxic.

Standard library only: the Claude Code hook runs this file too.
"""

from __future__ import annotations

import re

NOETIC_CALLS = frozenset(
    {
        "map", "stale", "find", "match", "compile", "verify", "read", "console", "network",
        "screenshot", "wait", "extract", "assert", "pdf", "hand_over", "if", "repeat", "for_each", "call",
    }
)  # fmt: skip

# The extension, and the desktop app's browser and preview panes, in any case, and behind any plugin's prefix.
_BROWSER_TOOL = re.compile(r"mcp__(?:.*[_-])?claude[ _-]*(?:(?:in|for)[ _-]*chrome|chrome|browser|preview)__(.*)", re.I)

_NOETIC_CHROME_TOOLS = frozenset(
    {
        "read_page", "get_page_text", "find", "read_console_messages", "read_network_requests",
        "tabs_context_mcp", "list_connected_browsers", "shortcuts_list", "tabs_context",
        "preview_list", "preview_logs", "preview_console_logs", "preview_network", "preview_screenshot",
        "preview_snapshot", "preview_inspect",
    }
)  # fmt: skip

_NOETIC_COMPUTER_ACTIONS = ("screenshot", "zoom", "wait")


def is_praxic(call: str) -> bool:
    """Classify one of Iris's own calls."""
    return call not in NOETIC_CALLS


def browser_tool(name: str) -> str | None:
    """A tool's name without its server, if that is one of Claude's browsers."""
    found = _BROWSER_TOOL.fullmatch(name)
    return found[1] if found else None


def is_praxic_chrome_tool(tool: str, arguments: object) -> bool:
    """Classify one of Claude's browser tools, named without its prefix."""
    given = arguments if isinstance(arguments, dict) else {}
    if tool == "computer":
        return given.get("action") not in _NOETIC_COMPUTER_ACTIONS
    if tool in ("javascript_tool", "preview_eval"):
        from iris.sentinel.scripts import only_reads

        # The script is in `text`, but reading every argument survives a change of name.
        scripts = [value for key, value in given.items() if key not in ("action", "tabId", "serverId")]
        return not scripts or not all(isinstance(script, str) and only_reads(script) for script in scripts)
    if tool in ("tabs_context_mcp", "tabs_context") and given.get("createIfEmpty"):
        return True  # It may open a window and a tab.
    return tool not in _NOETIC_CHROME_TOOLS
