"""Narrows and orders a list of beliefs, for a person who works through it."""

import re
import unicodedata
from collections.abc import Callable
from typing import Literal

from anamnesis.records import Belief

Order = Literal["newest", "least_certain"]
State = Literal["ended", "forgotten"]
_ACCENTS = re.compile("[\u0300-\u036f]")
_FIRST_UNSPACED = "\u0e00"
"""From Thai on, most scripts put no space before a word."""


def _folded(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))


def with_words(typed: str) -> Callable[[Belief], bool]:
    """Each typed word must begin a word of the belief, whatever its case and accents."""
    patterns = [
        re.compile(re.escape(word) if word >= _FIRST_UNSPACED else rf"(?<!\w){re.escape(word)}")
        for word in _folded(typed).split()
    ]

    def matches(belief: Belief) -> bool:
        text = _folded(belief.text)
        return all(pattern.search(text) for pattern in patterns)

    return matches


def listed(
    found: list[Belief], words: str | None, only: State | None, order: Order
) -> list[Belief]:
    if words:
        found = list(filter(with_words(words), found))
    if only == "ended":
        found = [belief for belief in found if belief.valid_to]
    if only == "forgotten":
        found = [belief for belief in found if belief.forgotten]
    if order == "least_certain":
        found = sorted(found, key=lambda belief: (not belief.disputed_by, belief.confidence))
    return found
