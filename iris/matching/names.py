"""When two names are the same label spelled differently, and when they cannot mean the same thing."""

from __future__ import annotations

import re

from iris.matching import dom, vocabulary
from iris.matching.text import FOLDED, TOKENS, WORD_SET, WORDS, Memo, overlap

_MODIFIER = r"(?:ctrl|control|cmd|command|alt|option|shift|meta)"
_KEY = r"(?:\w|f\d\d?|enter|return|esc|escape|tab|space|del|delete|backspace|home|end|up|down|left|right|[^\w\s])"
_SHORTCUT = re.compile(rf"(?<=\S) [(\[]?(?:{_MODIFIER} ?\+ ?|[⌘⌥⇧⌃] ?\+? ?)+{_KEY}[)\]]?$| \((\w), \1\)$")
# Three digits at most: a longer number in brackets is a year or an id.
_BADGE = re.compile(r"([^\W\d]+)( ?[(\[]| )\d{1,3}\+?(?: new| unread)?[)\]]?$")
_NOTE = re.compile(r" ?\((?:required|optional|opens in (?:a )?new (?:tab|window))\)$")
_ORNAMENTS = frozenset(".,;:!?'\"()[]·•|®©*…。、")
_POINTERS = frozenset("<>‹›«»←→▸▾▼►⌄↗")
_JOINED = re.compile(r"(?<=[^\W\d_])-(?=[^\W\d_]{2})")
_NUMBER = re.compile(r"(?:(?<!\w)-)?\d+(?:[.,]\d+)*")
_PATH_STEP = re.compile(r" (?:[|>›»→]|::) ")
_COUNT = re.compile(r"(?<![^\s(\[])(?:\d{1,3}(?:[,.]\d{3})+|\d{1,3})\+? ([^\W\d_]{3,})")
_UNCOUNTABLE = vocabulary.DESTRUCTIVE | vocabulary.COMMITTING | (vocabulary.TIME_WORDS - {"a", "in", "on", "at"})
_CROSSES = frozenset("✗✘❌❎🚫⛔👎")
_SIGNS = frozenset("+-−<>=%$€£¥₹←→↑↓‹›«»✓✔✗✘")


def _without_count(label: str) -> str:
    """A number counts things only after a plural or a folder: "Issues 3", but not "Issue 3" or "Report (2)"."""
    badge = _BADGE.search(label)
    if badge is None or WORD_SET[label] & vocabulary.DESTRUCTIVE - vocabulary.COUNTED:
        return label
    word = badge[1]
    plural = _singular(word) != word or (badge[2] != " " and word.endswith("s"))
    return label[: badge.end(1)] if plural or word in vocabulary.COUNTED else label


def _undecorated(name: str) -> str:
    return _without_count(_NOTE.sub("", _SHORTCUT.sub("", FOLDED[name]))).rstrip(" :*")


def _spelling(name: str) -> tuple[str, ...]:
    tokens = [token for token in TOKENS[_JOINED.sub(" ", _undecorated(name))] if token not in _ORNAMENTS]
    # Beside a word an arrow is an ornament. Alone, or beside a number, it is the meaning.
    if any(token.isalpha() for token in tokens) and not any(character.isdigit() for character in name):
        while tokens[-1] in _POINTERS:
            tokens.pop()
    words: list[str] = []
    for token in tokens:
        if words and words[-1] + token in vocabulary.COMPOUNDS:
            words[-1] += token
        else:
            words.append("and" if token == "&" else token)
    return tuple(words)


_SPELLING: Memo[tuple[str, ...]] = Memo(_spelling)


def _singular(word: str) -> str:
    """Only for listed nouns, since "News" is not "New" and "Roberts" is not "Robert"."""
    stems = (word[:-1], word[:-2], word[:-3] + "y") if word.endswith("s") else ()
    return next((stem for stem in stems if stem in vocabulary.NOUNS), word)


_LOOSE: Memo[tuple[str, ...]] = Memo(lambda name: tuple(map(_singular, _SPELLING[name])))


def respelled(wanted: str, found: str) -> bool:
    """The same label but for punctuation, a compound's space, a plural, an ellipsis, a shortcut or a count."""
    if not _LOOSE[wanted] or _LOOSE[wanted] != _LOOSE[found]:
        return False
    # "Delete files" reaches further than "Delete file".
    if _SPELLING[wanted] != _SPELLING[found] and WORD_SET[wanted] & vocabulary.DESTRUCTIVE:
        return False
    # A step that spells out a count means that count.
    return not dom.is_counted(wanted) or _NUMBER.findall(FOLDED[wanted]) == _NUMBER.findall(FOLDED[found])


def _meaning(name: str) -> tuple[str, ...]:
    words = WORDS[" ".join(_LOOSE[name])]
    half = len(words) // 2
    if words[:half] == words[half:]:  # an icon's title and the caption, both read into the name
        words = words[:half]
    phrase = vocabulary.SYNONYM.sub(lambda found: vocabulary.SYNONYMS[found[0]], " ".join(words))
    return tuple(word for word in phrase.split() if word not in vocabulary.FILLERS) or words


_MEANING: Memo[tuple[str, ...]] = Memo(_meaning)


def _signs(name: str) -> frozenset[str]:
    return _SIGNS.intersection("".join(token for token in _SPELLING[name] if not token[:1].isalpha() or "+" in token))


def opposed(old: str, new: str) -> bool:
    before, after = frozenset(_MEANING[old]), frozenset(_MEANING[new])
    if before == after:
        return _MEANING[old] != _MEANING[new] and bool(before & vocabulary.DIRECTIONS)
    return bool((before ^ after) & vocabulary.NEGATIONS) or any(_opposed(w, after - before) for w in before - after)


def contradiction(old: str, new: str) -> str:
    """Why `new` cannot be a rewording of `old`, or nothing."""
    before, after = frozenset(_MEANING[old]), frozenset(_MEANING[new])
    lost, gained = before - after, after - before
    numbers = [list(dict.fromkeys(_NUMBER.findall(_undecorated(name)))) for name in (old, new)]
    if numbers[0] != numbers[1]:
        return "its number differs"
    signs = _signs(old), _signs(new)
    if signs[0] != signs[1] and (all(signs) or numbers[0] or not before or not after):
        return "its sign differs"
    if opposed(old, new) or _CROSSES & (frozenset(old) ^ frozenset(new)):
        return "its name means the opposite"
    if any(len(words[-1]) == 1 and words[-1].isascii() and words[-1] in lost | gained for words in _both(old, new)):
        return "its letter differs"
    if (lost | gained) & vocabulary.SCOPES and (before | after) & vocabulary.ACTIONS:
        return "its name has another scope"
    if _akin(lost, gained):
        return ""
    if (lost | gained) & vocabulary.DESTRUCTIVE or gained & vocabulary.COMMITTING:
        return "its name is that of another action"
    if before & vocabulary.DESTRUCTIVE and (lost or gained or _plurals(old) != _plurals(new)):
        return "its name has another scope"
    if before & vocabulary.ACTIONS and (gained & vocabulary.ACTIONS or "and" in lost | gained):
        return "its name is that of another action"
    return ""


def _both(old: str, new: str) -> list[tuple[str, ...]]:
    return [words for words in (_MEANING[old], _MEANING[new]) if words]


def _plurals(name: str) -> frozenset[str]:
    return frozenset(_SPELLING[name]) - frozenset(_LOOSE[name])


def _opposed(word: str, others: frozenset[str]) -> bool:
    if vocabulary.OPPOSITES.get(word, frozenset()) & others:
        return True
    # "Follow" and "Following" are the two states of one toggle.
    pairs = [pair for other in others for pair in ((word, other), (other, word))]
    return any(
        any(long == prefix + short for prefix in vocabulary.NEGATING_PREFIXES)
        or (
            len(short) > 2
            and long in (stem + end for stem in (short, short[:-1], short + short[-1]) for end in ("ed", "ing"))
        )
        for short, long in pairs
    )


def _akin(lost: frozenset[str], gained: frozenset[str]) -> bool:
    return bool(lost and gained) and any(lost | gained <= group for group in vocabulary.AKIN)


def turned_around(old: str, new: str, *, dialog: bool) -> bool:
    """Whether a section's title now says the opposite, or a dialog now asks to destroy something."""
    before, after = frozenset(_MEANING[old]), frozenset(_MEANING[new])
    lost, gained = before - after, after - before
    if dialog and gained & vocabulary.DESTRUCTIVE and not before & vocabulary.DESTRUCTIVE:
        return True
    return len(lost) == len(gained) == 1 and bool(vocabulary.OPPOSITES.get(min(lost), frozenset()) & gained)


def same_meaning(old: str, new: str) -> bool:
    """The same words up to spelling, filler words and well-known synonyms."""
    return (bool(_MEANING[old]) and _MEANING[old] == _MEANING[new]) or unabbreviated(old, new)


def unabbreviated(old: str, new: str) -> bool:
    """Two paths to one thing, where a step on the way is a slug in one and a title in the other."""
    before, after = _PATH_STEP.split(old), _PATH_STEP.split(new)
    if len(before) < 2 or len(before) != len(after) or FOLDED[before[-1]] != FOLDED[after[-1]]:
        return False
    pairs = zip(before, after, strict=True)
    return all(
        FOLDED[one] == FOLDED[other] or _is_slug_of(one, other) or _is_slug_of(other, one) for one, other in pairs
    )


def _is_slug_of(slug: str, title: str) -> bool:
    if not re.fullmatch(r"[a-z][a-z_-]{2,}", slug) or title.islower() or dom.is_counted(title):
        return False
    return "".join(WORDS[title]).startswith(re.sub("[_-]", "", slug))


def recounted(old: str, new: str) -> bool:
    """The same name with another count of things in it: "2 pages" and "1 page", but not "Order 2" or "2 weeks"."""
    if not (dom.is_counted(old) and dom.is_counted(new)) or WORD_SET[old] & _UNCOUNTABLE:
        return False
    before, after = _COUNT.split(FOLDED[old]), _COUNT.split(FOLDED[new])
    if len(before) < 2 or before[::2] != after[::2]:
        return False
    return all(_same_noun(*pair) for pair in zip(before[1::2], after[1::2], strict=True))


def _same_noun(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) > 3 and len(long) - len(short) <= 2 and long.startswith(short[:-1]))


def spells_out(old: str, new: str, id_words: tuple[str, ...]) -> bool:
    """Whether `new` only adds what the element's id always said that it acts on: "Remove" to "Remove the group"."""
    added = frozenset(_MEANING[new]) - frozenset(_MEANING[old]) - vocabulary.POINTING
    said = frozenset(map(_singular, id_words)) - vocabulary.SCOPES - vocabulary.ACTIONS - vocabulary.NEGATIONS
    return bool(_MEANING[old] and added) and _within(_MEANING[old], _MEANING[new]) and added <= said


def _within(short: tuple[str, ...], long: tuple[str, ...]) -> bool:
    """Whether all its words are there, in order."""
    rest = iter(long)
    return all(word in rest for word in short)


def is_readable(words: frozenset[str]) -> bool:
    """Whether each word is known to name a thing. Any other may be "not" or "cancel" in some language."""
    return all(_singular(word) in vocabulary.NOUNS or word in vocabulary.POINTING for word in words)


def same_action(words: frozenset[str], name: str) -> bool:
    """Whether the words of an unnamed element's markup already announced what `name` does."""
    return bool(words & WORD_SET[name] or (words & vocabulary.DESTRUCTIVE and WORD_SET[name] & vocabulary.DESTRUCTIVE))


def extends(old: str, new: str) -> bool:
    """One name only adds words to the other."""
    before, after = frozenset(_MEANING[old]), frozenset(_MEANING[new])
    return bool(before and after) and (before <= after or after <= before)


def shortens(old: str, new: str) -> bool:
    return bool(_MEANING[new]) and _within(_MEANING[new], _MEANING[old])


def rewords(old: str, new: str) -> bool:
    """One name only adds what the action is done to, or swaps a verb for a like one."""
    before, after = frozenset(_MEANING[old]), frozenset(_MEANING[new])
    short, long = sorted((_MEANING[old], _MEANING[new]), key=len)
    adds = bool(short) and _within(short, long) and is_readable(before ^ after)
    return (adds and not (before ^ after) & vocabulary.SCOPES) or _akin(before - after, after - before)


def likeness(old: str, new: str) -> float:
    """The share of words in common, from 0 to 1."""
    return overlap(frozenset(_MEANING[old]), frozenset(_MEANING[new]))
