"""What an approval covers of a request: all that it says, but for what differs on every visit."""

from __future__ import annotations

import re
import time

from iris.page.traffic import Request
from iris.policy.rules import Approval
from iris.url_tokens import find_tokens
from iris.wire.fields import fields_of

_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+\S*")
_DAY_S = 86_400


def _is_of_the_visit(place: str, text: str) -> bool:
    """A token, or the time of day to a fraction of a second."""
    clock = re.fullmatch(r"\d{13}", text) and abs(int(text) / 1000 - time.time()) < _DAY_S
    return bool(clock or _MOMENT.fullmatch(text) or (place != "/" and find_tokens(f"?{place.lstrip('?')}={text}")))


def content_of(approval: Approval) -> list[tuple[str, str]]:
    body = approval.body or ""
    parts = re.match(r"--(\S+)\r\n", body)
    kind = f"multipart/form-data; boundary={parts[1]}" if parts else ""
    request = Request(approval.method or "", approval.url or "", "", payload=body, payload_type=kind)
    return [(place, text) for place, text in fields_of(request) if not _is_of_the_visit(place, text)]
