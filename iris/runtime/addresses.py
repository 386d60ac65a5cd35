"""Turn a lesson's URLs into the ones to open on this run's site."""

from __future__ import annotations

import re
from urllib.parse import urljoin, urlsplit, urlunsplit

from iris.errors import UsageError
from iris.lessons.browser_schema import BrowserLesson
from iris.lessons.steps import Navigate, opened_by
from iris.lessons.tree import every_step
from iris.remedies import Remedy
from iris.text import quoted
from iris.urls import origin_of

_SCHEME = re.compile(r"[a-z][a-z\d+.-]*:(?!\d+(/|$))", re.IGNORECASE)
_LOCAL = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(/|$)")


def is_absolute(url: str) -> bool:
    return bool(_SCHEME.match(url) or _LOCAL.match(url))


def checked_base(base_url: str | None) -> str | None:
    if base_url and _LOCAL.match(base_url):
        return f"http://{base_url}"
    if base_url and not re.match(r"(https?://[^/\s]|file://)", base_url, re.IGNORECASE):
        raise UsageError(f'`base_url` must be like "https://shop.example", not {quoted(base_url)}.', reason="bad_url")
    return base_url or None


def home_of(lesson: BrowserLesson) -> str | None:
    """A URL on the site that the lesson was written for."""
    opened = (opened_by(step.action_type, step.action_value) for step in every_step(lesson))
    urls = [lesson.start_url, *(each.url for each in opened if type(each) is Navigate)]
    return next(
        (url for url in urls if url and url.startswith("http") and "{{" not in url.split("/")[min(2, url.count("/"))]),
        None,
    )


def resolve(url: str, *, base_url: str | None, home: str | None, current: str) -> str:
    """Join a relative URL to `base_url`, and move one on the lesson's own site over to it."""
    url = url.strip()
    if _LOCAL.match(url):
        url = f"http://{url}"
    if not _SCHEME.match(url):
        anchor = base_url or (current if current.startswith(("http", "file:")) else home)
        if anchor is None:
            raise UsageError(
                f"{quoted(url)} is not a whole URL, and there is no site to find it on.",
                reason="bad_url",
                remedies=[Remedy("give_base_url")],
            )
        folder = base_url and "." not in urlsplit(anchor).path.rpartition("/")[2] and "?" not in anchor
        return urljoin(anchor.rstrip("/") + "/" if folder else anchor, url)
    if not base_url or not home or origin_of(url) != origin_of(home):
        return url
    base, parts = urlsplit(base_url), urlsplit(url)
    prefix = base.path.rstrip("/")
    path = parts.path if f"{parts.path}/".startswith(f"{prefix}/") else prefix + parts.path
    return urlunsplit((base.scheme, base.netloc, path, parts.query, parts.fragment))
