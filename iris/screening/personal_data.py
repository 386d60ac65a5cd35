"""Find and mask personal data that has a recognisable form.

A number counts when its structure proves it (a checksum, a country code) or the words beside it name it, and never when
it is labelled as an order, a price or the like. Names and street addresses are not detected.
"""

from __future__ import annotations

import ipaddress
import json
import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple


class Finding(NamedTuple):
    kind: str
    start: int
    end: int


_NAMED = r"(?:[ _-]?(?:numbers?|num|no|nr|id|code|ref|reference)\b\.?)?(?: (?:is|was|of))?[\s:=#\"'*(]{0,6}"
_NOT_PERSONAL_BEFORE = (
    r"(?:(?<![a-z])(?:order|invoice|tracking|sku|isbn(?:-1[03])?|ean|upc"
    r"|gtin|imei|serial|part|item|product|model|ticket"
    r"|case|ref|reference|confirmation|booking|transaction|receipt|shipment"
    r"|parcel|batch|lot|po|id|build|version|release"
    r"|firmware|section|chapter|clause|licen[cs]e|policy|timestamp|price|total|amount|balance|costs?|revenue|zip|doi"
    rf"|postcode|usd|eur|gbp|chf|chrome/)s?{_NAMED}|[$€£¥₹] ?)\Z"
)
_UNIT_AFTER = (
    r" ?(?:[$€£¥₹%]|(?:usd|eur|gbp|chf|sek|nok|kr|zł|dollars|euros|pounds|yen|units|items|times|users|people|bytes"
    r"|tokens|rows|records|calls|messages|[kmg]b|ms|km|kg)\b)"
)
_NEAR = r"\b[^\d]{0,32}\Z"
_CARD_BEFORE = rf"(?<![a-z])(?:card|cc|visa|mastercard|amex|maestro|credit|debit|pan)(?:_?number)?{_NEAR}"
_SSN_BEFORE = rf"(?<![a-z])(?:ssn|social security|ss#){_NEAR}"
_PHONE_WORD = r"(?:(?:tele|cell)?phone|t[eé]l|tel[eé]fono?|téléphone|mobile?|cell|fax|whatsapp|hotline|landline|sms)"
_PHONE_BEFORE = (
    rf"(?:(?<![a-z])(?:{_PHONE_WORD}(?:_?number)?|(?:my|your|his|her|their"
    rf"|contact) number|my registered)\b[^\d.!?]{{0,24}}"
    r"|\b(?:call(?:ed|ing)?|dial(?:l?ed)?|ring|text(?:ed|s)?|reach(?:ed"
    r"|able)?|contact(?:ed)?|answer(?:s|ing)?|messages?)"
    r"(?:(?: [a-z']{1,12}){0,3} (?:at|on|to|from)| me| us)?:? "
    r"|\b(?:desk|office|home|work|direct|tel|ph|mob|[tmpf])[.:]{1,2}\s{0,3})\Z"
)
_PHONE_AFTER = rf"[ (-]{{1,3}}(?:{_PHONE_WORD}|office|home|work|desk)\b(?! ?[a-z:])"
_DATE = r"(?:19|20)\d\d[-. ][01]?\d[-. ][0-3]?\d(?: \d\d?)?|[0-3]?\d[-. ][0-3]?\d[-. ](?:19|20)\d\d(?: \d\d?)?"
_RANGE_OR_DECIMAL = (
    r"(?:19|20)\d\d ?- ?(?:19|20)\d\d|\+?\d+\.\d+|\d{1,3}(?:\.\d{1,3}){3}|[1-9]\d{0,2}(?:[ .]\d{3})*[ .]000"
)
# Issuer prefixes with their lengths: Visa, Mastercard, Amex, Discover and UnionPay, JCB, Diners, Maestro, Mir.
_ISSUED = (
    r"4\d{12}(?:\d{3}){0,2}|(?:5[1-5]|2[2-7])\d{14}|3[47]\d{13}|(?:60|62|64"
    r"|65)\d{14,17}|35\d{14,17}|(?:2131|1800)\d{11}"
    r"|3[0689]\d{12}|(?:5018|5020|5038|5893|6304|6759|676[1-3])\d{8,15}"
)

_START = r"(?<![A-Za-z0-9_])(?<!\d[.,-])"
_END = r"(?![A-Za-z0-9_]|[.,-]\d)"
_EXTENSION = r"(?: ?(?:x|ext\.? ?)\d{1,6})?"
_LETTER = "A-Za-z0-9À-ÖØ-öø-ɏͰ-ӿ"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"


@cache
def _re(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


def _before(pattern: str, found: re.Match[str]) -> bool:
    return bool(_re(pattern).search(found.string, max(0, found.start() - 56), found.start()))


def _after(pattern: str, found: re.Match[str]) -> bool:
    return bool(_re(pattern).match(found.string, found.end()))


def _labelled_otherwise(found: re.Match[str]) -> bool:
    # The second pattern is the tail of a code, as in INV-4411 or a UUID.
    return _after(_UNIT_AFTER, found) or _before(_NOT_PERSONAL_BEFORE, found) or _before(r"[a-z0-9]-\Z", found)


def _digits(text: str) -> str:
    return "".join(filter(str.isdecimal, text))


def _is_card(found: re.Match[str]) -> bool:
    digits = _digits(found[0])
    doubled = [sum(divmod(int(digit) * 2, 10)) for digit in digits[-2::-2]]
    if (sum(doubled) + sum(map(int, digits[::-2]))) % 10 or len(set(digits)) == 1 or _labelled_otherwise(found):
        return False
    return bool(_re(_ISSUED).fullmatch(digits)) or _before(_CARD_BEFORE, found)


def _iban_end(found: re.Match[str]) -> int:
    """Words after a spaced IBAN look like more of it, so groups are dropped from the end until the checksum holds."""
    groups = found[0].replace("\u00a0", " ").replace("-", " ").split(" ")
    while len(iban := "".join(groups)) >= 15:
        if iban.isascii() and len(_digits(iban)) >= 8:
            remainder = int("".join(str(int(character, 36)) for character in iban[4:] + iban[:4])) % 97
            if remainder == 1 and not _re(r"[0-9a-f]{32}").fullmatch(iban) and not _labelled_otherwise(found):
                return found.start() + len(" ".join(groups))
        groups.pop()
    return 0


def _is_ssn(found: re.Match[str]) -> bool:
    digits = _digits(found[0])
    if digits[:3] in ("000", "666") or digits[3:5] == "00" or digits[5:] == "0000":
        return False
    if _before(_SSN_BEFORE, found):
        return not _before(r"(?:order|invoice|case|ticket)" + _NAMED + r"\Z", found)
    return found[0].count("-") == 2 and not _labelled_otherwise(found) and not _before(_PHONE_BEFORE, found)


def _is_email(found: re.Match[str]) -> bool:
    is_file = _re(r"\.(?:png|jpe?g|gif|svg|webp|avif|css|js|json)\Z").search(found[0])
    return not is_file and not found[0].startswith("git@")


def _is_ip(found: re.Match[str]) -> bool:
    try:
        address = ipaddress.ip_address(found[0])
    except ValueError:
        return False
    if address.is_loopback or address.is_unspecified or found[0].startswith("255."):
        return False
    if address.version == 6:
        # Slices and scoped names, such as a[1::2] and Face::add, parse as addresses too.
        return found[0].count(":") == 7 or bool(_re(r"(?:[23f][0-9a-f]{3}):.*\d").match(found[0]))
    return not _labelled_otherwise(found)


def _is_phone(found: re.Match[str]) -> bool:
    number = _re(_EXTENSION + r"\Z").sub("", found[0])
    count = len(_digits(number))
    is_a_row_of_digits = len(_re(r"\b\d\b").findall(number)) > 3
    if not 7 <= count <= 15 or is_a_row_of_digits or _re(_DATE).fullmatch(number) or _labelled_otherwise(found):
        return False
    if _before(_PHONE_BEFORE, found) or _after(_PHONE_AFTER, found):
        return not _re(_RANGE_OR_DECIMAL).fullmatch(number) or (number[0] in "0+" and count > 8)
    if number[0] == "+":
        return count >= 9 and number[1] != "0" and not _re(_RANGE_OR_DECIMAL).fullmatch(number)
    north_american = r"(?:(?:00)?1[ .-])?(?:\([2-9]\d\d\) ?\d{3}[ .-]|[1-9]\d\d([ .-])\d{3}\1)\d{4}"
    trunk_prefixed = r"0[1-9]\d{0,3}([ .-])\d{2,8}(?:\1\d{2,4}){0,3}|\(0?[1-9]\d{1,3}\) ?\d{3,5}[ -]\d{3,4}"
    if _re(north_american).fullmatch(number):
        return not _before(r"#\Z", found)
    return 10 <= count <= 11 and bool(_re(trunk_prefixed).fullmatch(number)) and not _before(r"#\Z", found)


def _has_digits(found: re.Match[str]) -> bool:
    return len(_digits(found[found.lastindex or 0])) >= 4


def _is_key(found: re.Match[str]) -> bool:
    # "sk-learn-compatible-estimators" is prose.
    return bool(re.search(r"\d|[a-z][A-Z]|^AKIA|PRIVATE", found[found.lastindex or 0]))


_GAP = "[ \u00a0.-]"
# In order of precedence: kind, words of which one must be in the text, shape, and the proof. A proof may give the end.
_KINDS: tuple[tuple[str, tuple[str, ...], str, Callable[[re.Match[str]], int]], ...] = (
    (
        "api_key",
        ("sk-", "k_live", "k_test", "p_", "o_", "s_", "u_", "github_pat", "xox", "akia", "aiza", "glpat-", "eyj"),
        r"(?<![\w-])(?:sk-[\w-]{20,250}|[sr]k_(?:live|test)_\w{16,250}|gh[posu]_\w{30,250}|github_pat_\w{22,250}"
        r"|xox[abprs]-[\w-]{10,250}|(?-i:AKIA[A-Z0-9]{16}|AIza[\w-]{35}"
        r"|eyJ[\w-]{8,500}\.eyJ[\w-]{8,4000}\.[\w-]{8,1000})"
        r"|glpat-[\w-]{20,250})",
        _is_key,
    ),
    ("api_key", ("private key--",), r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\w\s+/=]{0,8000}", _is_key),
    (
        "api_key",
        ("key", "token", "bearer"),
        r"(?:api[ _-]?key|secret[ _-]?key|(?:access|auth)[ _-]?token|bearer)(?: is)?[\s:=\"']{1,5}([\w+/-]{20,250})",
        _is_key,
    ),
    (
        "email",
        ("@", "%40"),
        rf"(?<![{_LETTER}_])[{_LETTER}_][{_LETTER}_.%+'-]{{0,63}}(?:@|%40)"
        rf"(?:[{_LETTER}-]{{1,63}}\.){{1,8}}[a-z]{{2,24}}"
        r"(?![a-z0-9])",
        _is_email,
    ),
    ("iban", (), r"\b[a-z]{2}\d\d(?:[a-z0-9]{11,30}|(?:[ \u00a0-][a-z0-9]{1,4}){3,8})(?![a-z0-9])", _iban_end),
    (
        "passport",
        ("passport",),
        r"passport(?: (?:number|no\.?|id)|_number)?(?: is)?[\s:=#\"']{1,5}([a-z]{0,2}\d[a-z0-9]{5,8})\b",
        _has_digits,
    ),
    (
        "medical_record",
        ("mrn", "medical record", "patient"),
        r"\b(?:mrn|medical record(?: (?:number|no\.?))?|patient[ _]id)"
        r"(?: is)?[\s:=#\"'-]{1,5}([a-z0-9][a-z0-9-]{4,15})\b",
        _has_digits,
    ),
    (
        "birth_date",
        ("dob", "d.o.b", "birth", "born:"),
        r"\b(?:dob|d\.o\.b\.?|date[ _]of[ _]birth|birth[ _]?(?:date|day)|born:)(?: is)?[\s:=\"']{1,5}"
        rf"(\d{{1,4}}[/.-]\d\d?[/.-]\d{{1,4}}|{_MONTH} \d\d?(?:st|nd|rd"
        rf"|th)?,? \d{{4}}|\d\d?(?:st|nd|rd|th)? {_MONTH},? \d{{4}})",
        _has_digits,
    ),
    ("credit_card", (), rf"(?<![\w+])\d{{4}}({_GAP})\d{{4}}(?:\1\d{{4}}){{2}}\1\d{{3}}{_END}", _is_card),
    (
        "credit_card",
        (),
        rf"(?=\d{{4}})(?<![A-Za-z0-9_])(?<!\d[.-])(?:\d{{12,19}}|\d{{4}}(?P<gap>{_GAP}|\+)(?:\d{{6}}(?P=gap)\d{{4,5}}"
        r"|\d{4}(?P=gap)\d{4}(?:(?P=gap)\d{1,4})?))(?![A-Za-z0-9_]|[.-]\d)",
        _is_card,
    ),
    ("ssn", (), rf"(?=\d{{3}}){_START}\d{{3}}(?P<gap>[ -]?)\d\d(?P=gap)\d{{4}}{_END}", _is_ssn),
    ("ip_address", (".",), r"(?=\d)(?<![A-Za-z0-9_])(?<!\d\.)\d{1,3}(?:\.\d{1,3}){3}(?![A-Za-z0-9_]|\.\d)", _is_ip),
    (
        "ip_address",
        (":",),
        r"(?<![a-z0-9_])(?<!::)[0-9a-f]{1,4}(?:::?[0-9a-f]{1,4}){2,7}(?![a-z0-9_]|:[0-9a-f])",
        _is_ip,
    ),
    # First the forms that end by themselves, so that a number written next to one does not swallow it.
    (
        "phone",
        (),
        rf"(?=[\d(+]){_START}(?<!\+)(?:\+?(?:00)?1[ .-]?)?(?:\(\d{{3}}\) ?\d{{3}}[ .-]|\d{{3}}[.-]\d{{3}}[.-])\d{{4}}"
        rf"{_EXTENSION}{_END}",
        _is_phone,
    ),
    (
        "phone",
        (),
        rf"(?=[\d(+]){_START}(?:\+?\d{{1,4}}{_GAP}?(?=\()|\+(?=\d))?(?:\(\+?\d{{1,5}}\){_GAP}?)?"
        rf"\d{{1,15}}(?:{_GAP}\d{{1,10}}){{0,6}}{_EXTENSION}{_END}(?!:\d)",
        _is_phone,
    ),
)
_VALUE_IN_GROUP = {"api_key", "passport", "medical_record", "birth_date"}


def find_personal_data(text: str, only: str | None = None) -> list[Finding]:
    """Findings in the order of the text, of every kind or `only` of one. They never overlap."""
    lower = text.lower()
    has_digit = bool(_re(r"\d").search(text))
    taken = bytearray(len(text))
    findings = []
    for kind, cues, shape, proof in _KINDS:
        if only in (None, kind) and (any(cue in lower for cue in cues) if cues else has_digit):
            for found in _re(shape).finditer(text):
                start, end = found.span(found.lastindex or 0 if kind in _VALUE_IN_GROUP else 0)
                if not taken[start] and (proved := proof(found)):
                    end = end if proved is True else proved
                    if taken.find(1, start, end) < 0:
                        taken[start:end] = b"\1" * (end - start)
                        findings.append(Finding(kind, start, end))
    return sorted(findings, key=lambda finding: finding.start)


def mask_text(text: str, *, label: str = "") -> str:
    """Put the kind in place of each finding, as in "[email]". `label` is the name of the field that held the text."""
    lead = f"{label[-40:]}: " if label else ""
    pieces, done = [], 0
    for kind, start, end in find_personal_data(lead + text):
        if start >= len(lead):
            pieces += [text[done : start - len(lead)], f"[{kind}]"]
            done = end - len(lead)
    return "".join(pieces) + text[done:]


def mask_data(value: Any, *, label: str = "") -> Any:
    """Mask JSON-like data, keys included. A string that holds JSON is still valid JSON afterwards."""
    if isinstance(value, dict):
        masked: dict[Any, Any] = {}
        for key, item in value.items():
            name = mask_text(key) if isinstance(key, str) else key
            masked[f"{name} {len(masked) + 1}" if name in masked else name] = mask_data(item, label=str(key))
        return masked
    if isinstance(value, list | tuple):
        return [mask_data(item, label=label) for item in value]
    if type(value) is int and 10**6 <= value < 10**19:
        hidden = mask_text(str(value), label=label)
        return value if hidden.isdigit() else hidden
    if not isinstance(value, str):
        return value
    if value.startswith(("{", "[")):
        try:
            parsed = json.loads(value)
            inner = mask_data(parsed, label=label)
            return value if inner == parsed else json.dumps(inner, ensure_ascii=False)
        except (ValueError, RecursionError):
            pass
    return mask_text(value, label=label)
