"""What an approval covers of a request: all that it says, but for what differs on every visit."""

from __future__ import annotations

import hashlib
import json
import re
import time

from iris.masking import Masker
from iris.page.redaction import masked_fields, masked_url
from iris.page.traffic import Request
from iris.url_tokens import find_tokens
from iris.wire.fields import fields_of, readable_body

_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+\S*")
_DAY_S = 86_400


def _is_of_the_visit(place: str, text: str) -> bool:
    """A token, or the time of day to a fraction of a second."""
    clock = re.fullmatch(r"\d{13}", text) and abs(int(text) / 1000 - time.time()) < _DAY_S
    return bool(clock or _MOMENT.fullmatch(text) or (place != "/" and find_tokens(f"?{place.lstrip('?')}={text}")))


def content_digest(request: Request, masker: Masker) -> str:
    """Of the whole request, since a question shows only its start. A digest is stored, so no secret goes into it."""
    body = masked_fields(readable_body(request), masker)
    fields = fields_of(Request(request.method, masked_url(request.url, masker), "", payload=body))
    content = [(place, text) for place, text in fields if not _is_of_the_visit(place, text)]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()
