"""Fresh one-time codes from a seed. A site takes each code once, so no two logins of a project get the same."""

from __future__ import annotations

import contextlib
import hashlib
import re
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import pyotp

from iris.errors import Refusal, UsageError

# A code must still be good when its form is sent.
_LEAST_LEFT_S = 3


def _parsed(seed: str) -> pyotp.OTP:
    """Sites group a seed with spaces or hyphens. An address's label and issuer only name the account, so they go."""

    def bare(text: str) -> str:
        return re.sub(r"[\s-]", "", text)

    if not seed.lower().startswith("otpauth:"):
        return pyotp.TOTP(bare(seed))
    address = urlsplit(seed)
    given = ((key.lower(), value) for key, value in parse_qsl(address.query))
    query = [(k, bare(v).upper() if k in ("secret", "algorithm") else v) for k, v in given if k != "issuer"]
    return pyotp.parse_uri(f"otpauth://{address.netloc.lower()}/account?{urlencode(query)}")


class OneTimeCodes:
    def __init__(self, name: str, seed: str, folder: Path, claim: Callable[[str], bool] | None = None) -> None:
        """`claim` takes a name once, among machines that do not share the folder."""
        try:
            codes = _parsed(seed.strip())
            assert isinstance(codes, pyotp.TOTP)
            codes.now()
        except (ValueError, AssertionError):
            message = (
                f"The secret `{name}` has `totp = true`, so it must hold a base32 seed or an otpauth://totp/ address."
            )
            raise UsageError(message, reason="bad_parameter") from None
        self._codes, self._folder, self._claim_everywhere = codes, folder, claim
        self._account = hashlib.sha256(codes.byte_secret()).hexdigest()[:16]

    async def take(self, wait: Callable[[], Awaitable[None]]) -> str:
        """Wait, if need be, for a period that no process of the project has used."""
        interval = self._codes.interval
        while True:
            period, spent = divmod(int(time.time()), interval)
            if interval - spent > min(_LEAST_LEFT_S, interval // 2) and self._claim(period):
                return self._codes.generate_otp(period)
            await wait()

    def _claim(self, period: int) -> bool:
        mark = self._folder / f"{self._account}-{period}"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            mark.touch(exist_ok=False)
        except FileExistsError:
            return False
        except OSError as error:
            raise Refusal("file_error", f"{mark} cannot be written: {error.strerror}") from None
        for old in set(self._folder.glob(f"{self._account}-*")) - {mark}:
            with contextlib.suppress(OSError):
                old.unlink()
        return self._claim_everywhere is None or self._claim_everywhere(mark.name)
