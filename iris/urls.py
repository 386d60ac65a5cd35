"""Compare URLs: by origin, by site and by pattern."""

from __future__ import annotations

import functools
import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any
from urllib.parse import unquote, urlsplit

_DEFAULT_PORTS = {"http": 80, "https": 443}
_SITE = re.compile(r"[a-z*]+://[^/]+", re.IGNORECASE)


@lru_cache(maxsize=16)
def origin_of(url: str) -> str:
    """Like `https://shop.example:443`; for a file or a URL without a host, its scheme."""
    url = url.strip().removeprefix("blob:").replace("\\", "/")  # A browser reads a backslash as a slash.
    try:
        parts = urlsplit(url)
        port = parts.port or _DEFAULT_PORTS.get(parts.scheme)
        host = (parts.hostname or "").encode("idna").decode()
    except ValueError:
        return "invalid:"
    return f"{parts.scheme}://{host}:{port}" if host and parts.scheme != "file" else f"{parts.scheme}:"


def site_address(url: str) -> str:
    """Its origin as a browser writes it, without the usual port."""
    return re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", origin_of(url))


def origin_in(url: str, origins: Iterable[str]) -> bool:
    """An origin may start its host with `*.`, for any subdomain."""
    origin = origin_of(url)
    for allowed in map(origin_of, origins):
        scheme, star, rest = allowed.partition("://*.")
        if origin == allowed or (star and origin.startswith(f"{scheme}://") and origin.endswith(f".{rest}")):
            return True
    return False


def globbed(text: str, pattern: str) -> bool:
    # Only `*` is special: URLs are full of question marks and brackets.
    return fnmatchcase(text.casefold(), re.sub(r"[\[?]", r"[\g<0>]", pattern.casefold()))


def _spellings_of_origin(url: str) -> set[str]:
    origin = origin_of(url).replace(".:", ":")  # A final dot names the same host.
    return {origin, origin.removesuffix(f":{_DEFAULT_PORTS.get(origin.partition(':')[0])}")}


def url_matches(url: str, patterns: Iterable[str], *, generously: bool) -> bool:
    """A pattern is written for the whole URL or from its path on.

    To hold a request, any spelling that a server may take for the same counts. To let one pass, only the path as a
    server reads it does, since `?next=/login/` would make anything look like the login.
    """
    parts = urlsplit(url)
    written = re.sub(r"/+", "/", unquote(parts.path))
    path = posixpath.normpath(written or "/").rstrip("/")
    paths, query = {path, f"{path}/"}, unquote(parts.query)
    if generously:
        paths |= {re.sub(r";[^/]*", "", form) for form in paths} | {written}
        paths |= {f"{form}?{query}" for form in paths if query}
    origins = _spellings_of_origin(url)
    for pattern in patterns:
        pattern, mark, wanted_query = (unquote(pattern), "", "") if generously else unquote(pattern).partition("?")
        if mark and not globbed(query, wanted_query):
            continue
        forms = paths
        if site := _SITE.match(pattern):
            # A star in the host stays in the host, or a path could pose as one.
            if not any(globbed(origin, site[0]) for origin in origins) and not origin_in(url, [site[0]]):
                continue
            pattern = pattern[site.end() :] or "*"
        elif generously or "." in pattern.partition("/")[0] or ":" in pattern:
            forms = paths | {origin + form for origin in origins for form in paths}
        if any(globbed(form, pattern) for form in forms):
            return True
    return False


def same_site(one: str, other: str) -> bool:
    """Whether two URLs' hosts are under one registered domain: `shop.co.uk` and `tracker.co.uk` are not."""
    first, second = ((urlsplit(url).hostname or "").rstrip(".") for url in (one, other))
    if first == second or first.split(".")[-2:] != second.split(".")[-2:] or first.rpartition(".")[2].isdigit():
        return first == second  # Loading the list takes 100 ms, and it knows nothing of IP addresses.
    return _registered(first) == _registered(second)


def _registered(host: str) -> str:
    return _public_suffixes().privatesuffix(host) or host


@functools.cache
def _public_suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    # Without the list's private part: an app and its API on one host's subdomains belong together.
    return PublicSuffixList(only_icann=True)
