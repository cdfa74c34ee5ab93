"""Finds the sentences that repeat a belief or speak of a subject, however they are worded."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil

from anamnesis.dates import without_resolved_dates
from anamnesis.records import Belief
from anamnesis.terms import WORD, query_terms, terms
from anamnesis.text import SENTENCE_END

Place = tuple[int, int]
SHARED = 0.7
"""The share of a wording's telling words that an echo must have."""
RARE = 8
"""The letters from which one word is taken to be seldom used for anything else."""
OPENING = 120
_SPEAKS_OF_THEM = re.compile(r"\b(?:i|my|me|we|our|you|your|user)\b|[^\x00-\u2fff]", re.IGNORECASE)
_EMPTY_WORDS = frozenset(
    terms("am got get really just very been now also still like love want think use asked")
)


@dataclass(frozen=True)
class Wording:
    """A sentence echoes it if it has `least` of the `terms`."""

    terms: frozenset[int]
    least: int
    is_personal: bool = False
    """Whether the sentence must also speak of the person."""
    pattern: str = ""
    """What it must match besides, so that "my dog" is not found in every sentence on dogs."""
    reach: int = sys.maxsize
    """How far into a text the sentence may begin."""

    @classmethod
    def of_phrase(cls, phrase: str) -> "Wording":
        found = frozenset(query_terms(phrase))
        pattern = ""
        if owned := re.fullmatch(r"(my|your|our) ([\w-]+)", phrase):
            pattern = rf"(?i)\b{owned[1]} (?:\w+ )?{owned[2]}(?!-in)\b"
        elif phrase[:1].isupper():  # A name, which is not found in "it will rain".
            pattern = rf"(?<!\w){re.escape(phrase)}(?!\w)"
        elif " " in phrase and len(phrase) < 25:
            pattern = "(?i)" + r"\w*\W+(?:\w+\W+){0,3}".join(
                re.escape(e[:4]) for e in phrase.split()
            )
        return cls(found, max(len(found), 1), pattern=pattern)

    def is_in(self, sentence: str, held: set[int]) -> bool:
        if len(self.terms & held) < self.least:
            return False
        if self.is_personal and not _SPEAKS_OF_THEM.search(sentence):
            return False
        return bool(re.search(self.pattern, sentence))


def wordings_of(belief: Belief, *, is_close: bool) -> list[Wording]:
    """In the conversations where it was said, its one most telling word gives it away."""
    if not (telling := _telling(belief)):
        return []
    found = frozenset(query_terms(" ".join(telling)))
    wordings = []
    # "I like running" must not hide every "you should run the tests".
    if is_close or len(found) > 1 or len(telling[0]) >= RARE:
        wordings.append(Wording(found, ceil(SHARED * len(found)), is_personal=not is_close))
    if is_close:
        wordings.append(Wording.of_phrase((belief.object or max(telling, key=len)).lower()))
    return wordings


def acknowledgement_of(belief: Belief) -> Wording:
    """A reply in its conversation often opens by saying it back: "I'm sorry she had an affair"."""
    words = " ".join(word for word in _telling(belief) if len(word) > 4)
    return Wording(frozenset(terms(words)), 1, reach=OPENING)


def allusion_to(belief: Belief) -> Wording:
    """A sentence about the person that has half of its words, for where a false alarm is cheap."""
    found = _telling_terms(without_resolved_dates(belief.text))
    least = 1 if len(found) < 2 else max(ceil(len(found) / 2), 2)
    return Wording(found, least, is_personal=True)


def _telling_terms(text: str) -> frozenset[int]:
    return frozenset(query_terms(text)) - _EMPTY_WORDS


def _telling(belief: Belief) -> list[str]:
    text = without_resolved_dates(belief.text)
    found = _telling_terms(text)
    return [word for word in WORD.findall(text) if set(terms(word)) & found]


def sentences(text: str) -> Iterator[Place]:
    start = 0
    for end in [*(each.end() for each in SENTENCE_END.finditer(text)), len(text)]:
        if piece := text[start:end].strip():
            first = text.index(piece[0], start)
            yield first, first + len(piece)
        start = end


def echoes_in(text: str, wordings: Sequence[Wording]) -> list[Place]:
    if not wordings:
        return []
    whole = set(terms(text))
    possible = [each for each in wordings if len(each.terms & whole) >= each.least]
    found = []
    for start, end in sentences(text) if possible else ():
        held = set(terms(sentence := text[start:end]))
        if any(start < each.reach and each.is_in(sentence, held) for each in possible):
            found.append((start, end))
    return found


def covered(text: str, places: Iterable[Place], mark: str) -> str:
    """One mark for each character, so that every other quote stays where it is."""
    pieces, done = [], 0
    for start, end in sorted(places):
        start = max(start, done)
        if end > start:
            pieces += [text[done:start], mark * (end - start)]
            done = end
    return "".join([*pieces, text[done:]])
