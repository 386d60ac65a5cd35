"""Playwright's key names, such as `Enter` or `Control+a`, as DevTools key events on a US keyboard."""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass

from iris.errors import UsageError
from iris.port import Json
from iris.text import quoted

MODIFIERS = {"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}
SHORTCUT = "Meta" if sys.platform == "darwin" else "Control"

# Windows virtual key codes, which pages read as `keyCode`.
_NAMED = {
    "Backspace": 8,
    "Tab": 9,
    "Enter": 13,
    "Shift": 16,
    "Control": 17,
    "Alt": 18,
    "Pause": 19,
    "CapsLock": 20,
    "Escape": 27,
    "PageUp": 33,
    "PageDown": 34,
    "End": 35,
    "Home": 36,
    "Insert": 45,
    "Delete": 46,
    "Meta": 91,
    "ArrowLeft": 37,
    "ArrowUp": 38,
    "ArrowRight": 39,
    "ArrowDown": 40,
    "ContextMenu": 93,
    **{f"F{number}": 111 + number for number in range(1, 13)},
}
# code: (the characters without and with Shift, key code)
_PRINTING = {
    **{f"Key{letter}": (letter.lower() + letter, ord(letter)) for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"},
    **{f"Digit{digit}": (f"{digit}{sign}", 48 + digit) for digit, sign in enumerate(")!@#$%^&*(")},
    "Space": ("  ", 32),
    "Semicolon": (";:", 186),
    "Equal": ("=+", 187),
    "Comma": (",<", 188),
    "Minus": ("-_", 189),
    "Period": (".>", 190),
    "Slash": ("/?", 191),
    "Backquote": ("`~", 192),
    "BracketLeft": ("[{", 219),
    "Backslash": ("\\|", 220),
    "BracketRight": ("]}", 221),
    "Quote": ("'\"", 222),
}
_BY_CHARACTER = {character: code for code, (characters, _) in _PRINTING.items() for character in characters}
_SPELLINGS = {
    **{name.lower(): name for name in (*_NAMED, *_PRINTING)},
    **{f"{name}{side}".lower(): name for name in MODIFIERS for side in ("Left", "Right")},
    "ctrl": "Control",
    "cmd": "Meta",
    "controlormeta": SHORTCUT,
    "esc": "Escape",
    "return": "Enter",
    "numpadenter": "Enter",
    **{f"numpad{digit}": f"Digit{digit}" for digit in range(10)},
}
# macOS leaves editing shortcuts to the application, so Chromium must be told what they mean.
_COMMANDS = {"a": "selectAll", "c": "copy", "x": "cut", "v": "paste", "z": "undo"}


@dataclass(frozen=True)
class Key:
    key: str
    code: str = ""
    key_code: int = 0
    text: str = ""

    def event(self, down: bool, modifiers: int = 0) -> Json:
        text = self.text if down and not modifiers & ~MODIFIERS["Shift"] else ""
        kind = "keyUp" if not down else "keyDown" if text else "rawKeyDown"
        event = {"type": kind, "key": self.key, "code": self.code, "windowsVirtualKeyCode": self.key_code, "text": text}
        if down and sys.platform == "darwin" and modifiers == MODIFIERS["Meta"] and self.key in _COMMANDS:
            event["commands"] = [_COMMANDS[self.key]]
        return {**event, "unmodifiedText": text, "modifiers": modifiers}


def for_character(character: str) -> Key:
    code = _BY_CHARACTER.get(character, "")
    return Key(character, code, _PRINTING[code][1] if code else 0, character)


def _key(name: str, shifted: bool, chord: str) -> Key:
    if len(name) == 1:
        code = _BY_CHARACTER.get(name)
        return for_character(_PRINTING[code][0][1] if code and shifted else name)
    known = _SPELLINGS.get(name.lower())
    if known is None:
        raise UsageError(
            f'{quoted(chord)} is not a key. Use a name such as "Enter", "Tab" or "Control+a"; to enter text, type.',
            reason="bad_key",
        )
    if known in _PRINTING:
        return for_character(_PRINTING[known][0][shifted])
    return Key(known, f"{known}Left" if known in MODIFIERS else known, _NAMED[known], "\r" if known == "Enter" else "")


def events_for(chord: str) -> list[Json]:
    """Each key down in turn, then up in reverse."""
    modifiers, downs, ups = 0, [], []
    for name in re.findall(r"(.[^+]*)\+?", chord, re.DOTALL):
        key = _key(name, bool(modifiers & MODIFIERS["Shift"]), chord)
        ups.append(key.event(False, modifiers))
        modifiers |= MODIFIERS.get(key.key, 0)
        downs.append(key.event(True, modifiers))
    return [*downs, *reversed(ups)]
