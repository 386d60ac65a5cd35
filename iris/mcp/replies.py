"""What a tool answers: text within a budget, with the page's words set apart from Iris's."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mcp.types import CallToolResult, ContentBlock, ImageContent, TextContent

from iris.errors import IrisError
from iris.mapper.text import estimate_tokens
from iris.mapper.text import fits as fits
from iris.mapper.text import leading as leading
from iris.remedies import worded

MAX_TOKENS = 3_500
"""The default budget. The rest of 4,000 is for Iris's own lines, and for text that the estimate is low on."""
_OWN_TOKENS = 300
_MARK = re.compile(r"<(?=\s*/?\s*untrusted)", re.IGNORECASE)
WORDING = {
    "accept_dialog": "To accept it, follow the step with a `dialog` step.",
    "give_base_url": "Begin it with https://, or give `base_url`.",
    "use_evaluate": "Pass it to iris_act as `script`.",
    "list_lessons": "iris_lessons lists those there are.",
    "record_lesson": "Record one with iris_record.",
    "edit_policy": "\nIf the user wants it, they put these lines in iris.toml, and restart this server:\n{0}",
    "launch_again": "",
    "be_there": "",
    "preflight": 'To lift it, call iris_assess(phase="preflight", know=..., uncertainty=..., intent="...").',
    "check": 'To lift it, look at the page, then call iris_assess(phase="check", know=..., uncertainty=...).',
    "give_parameter": "\n  {0}: give it in `params`",
    "set_secret": "\n  {0} (the operator does that), or give it in `params`",
    "give_params": "",
}
"""Remedies for a model, where they differ from those for Python and the command line."""


@dataclass(frozen=True)
class Reply:
    text: str
    is_error: bool = False
    png: bytes | None = None
    max_tokens: int = MAX_TOKENS

    def to_result(self, notices: Sequence[str]) -> CallToolResult:
        """Notices are a block of their own, so that a reply in JSON stays JSON."""
        text = clipped(self.text, max(self.max_tokens, MAX_TOKENS) + _OWN_TOKENS)
        if text.count("<untrusted-page>") > text.count("</untrusted-page>"):
            text += "\n</untrusted-page>"
        texts = filter(None, (text, clipped("\n".join(notices), 150)))
        blocks: list[ContentBlock] = [TextContent(text=text.encode(errors="replace").decode()) for text in texts]
        if self.png:
            blocks.append(ImageContent(data=base64.b64encode(self.png).decode(), mime_type="image/png"))
        return CallToolResult(content=blocks, is_error=self.is_error)


def data(value: dict[str, Any]) -> Reply:
    return Reply(compact({key: item for key, item in value.items() if item is not None}))


def compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)


def explain(error: IrisError) -> str:
    return f"{error.reason}: {defused(worded(error.detail, error.remedies, WORDING))}"


def failure(error: IrisError) -> Reply:
    return Reply(explain(error), is_error=True)


def defused(text: str) -> str:
    """Text that can neither open nor close the mark around a page's words."""
    return _MARK.sub("‹", text)


def untrusted(text: str) -> str:
    return f"<untrusted-page>\n{defused(text)}\n</untrusted-page>"


def clipped(text: str, max_tokens: int, advice: str = "") -> str:
    """The start of the text, and how much is missing."""
    if fits(text, max_tokens):
        return text
    room = max(max_tokens - 30, 1)
    kept = text[: room * 6]
    while (cost := estimate_tokens(kept)) > room:
        kept = kept[: len(kept) * room // cost - 1]
    return f"{kept}…\n(Left out: the last {len(text) - len(kept):,} of {len(text):,} characters.{advice})"
