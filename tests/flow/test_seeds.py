"""The ways in which sites write the seed of a one-time code."""

import base64

import pytest

from iris.errors import UsageError
from iris.port import run_sync
from iris.runtime import one_time_codes
from iris.runtime.one_time_codes import OneTimeCodes

# The seeds and codes of RFC 6238, appendix B.
AT = 1_234_567_890
SHA1 = base64.b32encode(b"12345678901234567890").decode()
SHA256 = base64.b32encode(b"12345678901234567890123456789012").decode().rstrip("=")
GROUPED = "-".join(SHA1[at : at + 4] for at in range(0, 32, 4))


@pytest.mark.parametrize(
    ("seed", "code"),
    [
        (GROUPED, "005924"),
        (GROUPED.replace("-", " ").lower(), "005924"),
        (f" OTPAUTH://TOTP/ann?secret={GROUPED}\n", "005924"),
        (f"otpauth://totp/Shop:ann?secret={SHA1}&issuer=Shop%20Inc", "005924"),
        (f"otpauth://totp/ann?secret={SHA1}&algorithm=sha1&digits=8", "89005924"),
        (f"otpauth://totp/ann?secret={SHA256}&algorithm=sha-256&digits=8", "91819424"),
    ],
)
def test_a_seed_is_taken_as_the_site_shows_it(seed, code, tmp_path, monkeypatch):
    monkeypatch.setattr(one_time_codes.time, "time", lambda: AT)
    assert run_sync(OneTimeCodes("code", seed, tmp_path).take(pytest.fail)) == code


@pytest.mark.parametrize(
    "seed", ["---", "not a seed!", f"otpauth://hotp/a?secret={SHA1}", f"otpauth://totp/a?secret={SHA1}&algorithm=md5"]
)
def test_a_bad_seed_is_refused_and_not_shown(seed, tmp_path):
    with pytest.raises(UsageError, match="base32 seed") as refusal:
        OneTimeCodes("code", seed, tmp_path)
    assert seed not in str(refusal.value)
