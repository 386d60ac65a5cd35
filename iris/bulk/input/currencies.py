"""Which text beside a number names its currency. It is left out of the amount, so a column may hold only one."""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple

from iris.cell_values import NumberText

# ISO 4217 codes, then the abbreviations that Excel's regional formats use. Text that is not listed stays in the cell.
_WORDS = """
    AED ARS AUD BDT BGN BHD BOB BRL CAD CHF CLP CNY COP CRC CZK DKK DOP DZD EGP EUR GBP GHS GTQ HKD HRK HUF IDR ILS
    INR IQD ISK JOD JPY KES KRW KWD KZT LKR MAD MXN MYR NGN NOK NZD OMR PEN PHP PKR PLN QAR RMB RON RSD RUB SAR SEK
    SGD THB TND TRY TWD UAH USD UYU VND XAF XOF ZAR
    Bs din Euro Fr fr Ft KM kn Kč kr Kr Ksh lei R RM Rp Rs S/ SFr TL zł đ грн дин лв р руб тг 円 元 원 บาท د.إ ر.س
"""
_NAMES = frozenset(_WORDS.split())
_SHARED_SIGNS = ("$", "¥", "kr")
_TAGGED = re.compile(r"\[\$([^\]-]+)(?:-([^\]]*))?\]")


class Currency(NamedTuple):
    sign: str
    region: str = ""
    """The format's locale, for a sign that several currencies share."""

    def differs_from(self, other: Currency) -> bool:
        return self.sign != other.sign or bool(self.region and other.region and self.region != other.region)

    def __str__(self) -> str:
        return f"{self.sign} (locale {self.region})" if self.region else self.sign


class Amount(NumberText):
    currency: Currency


def tagged(code: str) -> Currency | None:
    """The currency of a format's `[$€-407]`."""
    found = _TAGGED.fullmatch(code)
    if not found:
        return None
    sign = _bare(found[1])
    return Currency(sign, (found[2] or "").lstrip("0").upper() if sign in _SHARED_SIGNS else "")


def written(text: str, *, has_decimals: bool) -> Currency | None:
    """The currency that the whole text names. One Latin letter before a whole number, as in "R5", makes a code."""
    sign = _bare(text)
    has_symbol = len(sign) <= 4 and any(unicodedata.category(each) == "Sc" for each in sign) and "/" not in sign
    is_name = sign in _NAMES and (has_decimals or len(sign) > 1 or not sign.isascii())
    return Currency(sign) if has_symbol or is_name else None


def _bare(text: str) -> str:
    visible = "".join(each for each in text if unicodedata.category(each) != "Cf")
    return unicodedata.normalize("NFKC", visible).strip().rstrip(".")
