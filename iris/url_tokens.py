"""Find the parts of an address that let its holder in: by their name, and by their shape.

An id names a thing, and stays: a number, a UUID, a hash or a slug counts only where its name or place makes it a key.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

_PASSWORD = """pass(word|wd|code|phrase) passwort kennwort contraseña mot.de.passe (?<![a-z])senha palavra.passe
    wachtwoord has[łl]o heslo jelszó lösenord adgangskode passord salasana [şs]ifre(?![a-z]) kata.sandi mật.khẩu
    парол κωδικός.πρόσβασης 密[码碼] パスワード 暗証番号 비밀번호 كلمة.(المرور|السر) סיסמ"""
# "Secretary" and "Max tokens" name none, and "Token name" names what is said about one.
_SECRET_NAME = re.compile(
    "|".join(_PASSWORD.split()) + r"|secret(?!ar|s?ion)|seed.?phrase"
    r"|(?:api.?key|private.?key|token(?!s|i[sz]))(?![ _-]?(?:name|label|title|description|note|type|scope|expir))"
    r"|(?<![a-z])(pwd?|pass|pin|t?otp|cvv|cvc)(?![a-z])",
    re.IGNORECASE,
)

# In both, group 1 is what comes before the value, and the last group is the value.
URL_PAIR = re.compile(r"([?&#;]([^=&#?;\s]{1,100})=)((?:[^&#;\s]|;(?![^=&#?;\s]{1,100}=))+)")
"""A name (group 2) and its value, in a query or a fragment. A semicolon ends the value only before another name."""
URL_PASSWORD = re.compile(r"(://[^/\s:@]*:)([^/\s]+)(?=@)")

_LONG_SEGMENT = re.compile(r"[/#?][\w%.~:-]{16}")
MAY_HOLD_ONE = re.compile(rf"=|://[^/\s]*@|eyJ|{_LONG_SEGMENT.pattern}")
"""Text without this has no token."""

_JWT = re.compile(r"(?<![\w-])eyJ[\w-]{8,}(?:\.[\w-]*){1,3}\.[\w-]+|(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}", re.ASCII)
_ADDRESS = re.compile(r"""(?<![^\s"'<>(=])[\w.:-]{0,260}[/#?][^\s"'<>\\]+""")
_SEGMENT = re.compile(r"[^/?#]+")
_NOT_IN_ADDRESS = re.compile(r'["<>\\]')
_DEEPEST = 3
# These also name plain things, as in ?code=PT or ?key=name, so the value must be opaque too.
_KEY_NAMES = re.compile(
    r"(?:^|[^a-z])(?:jwt|sig|sign|hmac|auth|authorization|bearer|key|code|state|nonce|ticket|sid|saml\w*)$"
    r"|signature|credential|sess(?:ion)?_?(?:id|key)?$|access.?key"
)
_ID_NAMES = re.compile(
    r"(?:^|[^a-z])(?:ids?|[gu]uid|sha|commit|rev|ref|v|version|list|cursor|after|before|[a-z]*clid)$"
)
_KEY_PLACES = re.compile(
    r"reset|verif|confirm|invit|token|magic|activat|unsubscribe|hook|auth(?!or)|signed|secret|login"
)
_NOT_KEYS = re.compile(r"(?:sort|order|group|filter|country|promo|coupon|product|item|error|status|project|issue)_")
_RUN = re.compile(r"[A-Za-z0-9+_-]{16,}")
_LONG_RUN = re.compile(r"[A-Za-z0-9+_-]{32}")
_HEX = re.compile(r"[0-9a-f]+|[0-9A-F]+")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_WORD = re.compile(r"(?=.[a-z])(?=.*[AEIOUaeiouy])(?!.*[^AEIOUaeiouy]{4})[A-Za-z]+")


class Token(NamedTuple):
    start: int
    end: int
    name: str
    """Its name in a query; "password" before the host; else "key"."""


@lru_cache(maxsize=1024)
def names_a_secret(name: str | None) -> bool:
    """Whether a field or parameter of this name should be taken to hold a secret."""
    return bool(name and _SECRET_NAME.search(name))


def _is_random(run: str) -> bool:
    """Random text changes between cases and digits every few characters, and has few words or hyphens."""
    pieces = _PIECE.findall(run)
    letters = sum(map(len, pieces))
    spoken = sum(len(piece) for piece in pieces if _WORD.fullmatch(piece))
    return len(run) * 0.84 <= letters < len(pieces) * 4.5 and spoken < letters * 0.65


def _has_random(text: str, mixed: int, hexadecimal: int) -> bool:
    """Whether it has a random run of that length. One in a single case is as often an id, and counts as hex does."""
    for run in _RUN.findall(text):
        if hashes := [part for part in _HEX.findall(run) if len(part) >= 20 and not part.isdigit()]:
            if max(map(len, hashes)) >= hexadecimal:
                return True
            continue
        one_case = run.islower() or run.isupper()
        if len(run) >= (hexadecimal if one_case else mixed) and not _UUID.search(run) and _is_random(run):
            return True
    return False


def _is_key(name: str, written: str, depth: int) -> bool:
    if names_a_secret(name):
        return True
    if len(written) < 10:
        return False
    name, value = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower(), unquote(written)
    if _KEY_NAMES.search(name) and not _NOT_KEYS.match(name):
        coded = re.search(r"\d", value) and re.search(r"[A-Za-z]", value) and re.search(r"[^\W_]{8}", value)
        if (coded and len(value) >= 12) or _has_random(value, 16, 16):
            return True
    if (
        re.match(r"(?:[a-z]+:/)?/[^+]*$", value) and not value.endswith("=") and depth < _DEEPEST
    ):  # As in ?next=/a?token=b
        return bool(_tokens(value, depth + 1))
    is_id = _ID_NAMES.search(name) or value.startswith("urn:")
    return bool(_JWT.search(value)) or (not is_id and _has_random(value.replace("/", "+"), 20, 32))


def _in_path(address: re.Match[str]) -> Iterator[Token]:
    keyed = False
    for segment in _SEGMENT.finditer(address.string, *address.span()):
        text = segment[0]
        if "=" in text and address.string[segment.start() - 1] in "?#":
            return
        text = text.partition(";")[0].rstrip(".,)")
        if len(text) >= 16 and not re.search(r"\.[a-z][a-z\d]{1,4}(?::\d+)?$", text):  # No host, and no file's name.
            opaque = _has_random(text, 16, 20) or _UUID.fullmatch(text) if keyed else _has_random(text, 32, 65)
            if opaque:
                yield Token(segment.start(), segment.start() + len(text), "key")
                continue
        keyed = keyed or bool(_KEY_PLACES.search(text.lower()))


def _tokens(text: str, depth: int) -> list[Token]:
    if not MAY_HOLD_ONE.search(text):
        return []
    found = [Token(*each.span(2), "password") for each in URL_PASSWORD.finditer(text)] if "@" in text else []
    for pair in URL_PAIR.finditer(_NOT_IN_ADDRESS.sub(" ", text)):
        value, asks, query = pair[3].partition("?") if pair[1][0] == ";" else (pair[3], "", "")  # As in ;sid=1?a=b
        at = pair.start(3) + len(value)
        if query and depth < _DEEPEST:
            found += [Token(at + start, at + end, name) for start, end, name in _tokens(asks + query, depth + 1)]
        if (value := value.rstrip(".,:')]")) and _is_key(pair[2], value, depth):
            found.append(Token(pair.start(3), pair.start(3) + len(value), pair[2]))
    if _LONG_SEGMENT.search(text) and (_LONG_RUN.search(text) or _KEY_PLACES.search(text.lower())):
        found += [token for address in _ADDRESS.finditer(text) for token in _in_path(address)]
    if "eyJ" in text:
        found += [Token(*each.span(), "key") for each in _JWT.finditer(text)]
    if len(found) < 2:
        return found
    apart: list[Token] = []
    for token in sorted(found, key=lambda token: (token.start, -token.end)):
        if not apart or token.start >= apart[-1].end:
            apart.append(token)
    return apart


def without_visit_state(url: str) -> str:
    """A state or a nonce belongs to one visit. A site that gets none gives out another."""
    for start, end, name in reversed(find_tokens(url)):
        if re.search(r"(?:^|[^a-z])(?:state|nonce)$", name) and url[start - len(name) - 2] in "?&":
            head = url[: start - len(name) - 1]
            url = head + url[end + 1 :] if url[end : end + 1] == "&" else head[:-1] + url[end:]
    return url


def find_tokens(text: str) -> list[Token]:
    """In an address, or in text that has some in it. They come in order, and never overlap."""
    return _tokens(text, 0)
