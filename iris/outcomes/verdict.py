"""The verdict on a write, from its two witnesses: the server's answer and the page.

Confirmed needs one that would have looked otherwise had the site refused, and none that speaks against.
"""

from __future__ import annotations

from enum import Enum


class Answer(Enum):
    WITNESS = "it echoes this run's data, or gives an id or a flag, as recorded"
    MESSAGE = "it has the recorded words or leads to the recorded page, which a refusal may do too"
    SILENT = "it is a bare status or acknowledgement, or cannot be read"
    REWORDED = "its only telling part has other words"
    MOVED = "it has another status, or leads to another page"
    AGAINST = "it has an error or a turned flag, or has lost what told of success"


class Page(Enum):
    WITNESS = "the recorded message or arrival page came, or a fresh read shows the data"
    SILENT = "nothing was recorded of it, and it says nothing"
    ALERT = "it lacks nothing, and has a message that the recording did not meet"
    MISSING = "what was recorded did not come"
    REWORDED = "another message stands where the recorded one did"
    DISPLACED = "the recorded message did not come, and one of another kind did"
    AGAINST = "it complains, gave the form back, or took the data back"


class Outcome(Enum):
    CONFIRMED = "confirmed"
    UNCONFIRMED = "unconfirmed"
    FAILED = "failed"


_YES, _DOUBT, _NO = Outcome
# fmt: off
_TABLE = {
    # The page:       WITNESS SILENT  ALERT   MISSING REWORDED DISPLACED AGAINST
    Answer.WITNESS:  (_YES,   _YES,   _DOUBT, _YES,   _YES,    _DOUBT,   _NO),
    Answer.MESSAGE:  (_YES,   _YES,   _DOUBT, _NO,    _NO,     _NO,      _NO),
    Answer.SILENT:   (_YES,   _DOUBT, _DOUBT, _NO,    _NO,     _NO,      _NO),
    Answer.REWORDED: (_DOUBT, _DOUBT, _NO,    _NO,    _NO,     _NO,      _NO),
    Answer.MOVED:    (_YES,   _NO,    _NO,    _NO,    _NO,     _NO,      _NO),
    Answer.AGAINST:  (_NO,    _NO,    _NO,    _NO,    _NO,     _NO,      _NO),
}
# fmt: on


def weigh(answer: Answer, page: Page) -> Outcome:
    return _TABLE[answer][list(Page).index(page)]
