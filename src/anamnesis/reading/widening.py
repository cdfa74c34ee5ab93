"""Widens a clause that cannot stand alone, since a clumsy quote is better than a fragment."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from anamnesis.models.encoder import Word
from anamnesis.reading.spans import Clause, Found
from anamnesis.text import FIRST_PERSON

LONGEST = 200
"""Characters. The rest of a belief's room is for a name or a date."""
MOST_ADDED = 14
"""Words on each side, when an edge is in doubt."""
NEAR = 3
"""Words between two clauses that may be parts of one statement."""

_POINTS_BACK = re.compile(
    r"\b(?:(?<!make )(?<!find )it(?! (?:hard|easy|is|was)\b|['’]s)|them|those"
    r"|there(?! (?:is|are|was|were)\b|['’]s)"
    r"|(?:this|that|first|second|last|other|every|single) one)\b",
    re.IGNORECASE,
)
_NAMES_A_THING = re.compile(r"\b(?:an?|the|my|our|[a-z]{3,}s)\b", re.IGNORECASE)
_REASON = re.compile(
    r"[ ,.;(–—-]{1,3}(?:because|otherwise|that way|so that|(?:the )?reason is"
    r"|(?:as|since|so) (?:we|I|it|they|the)\b)(?:[^.!?\n]|\.\w){5,200}",
    re.IGNORECASE,
)
_UNFINISHED = re.compile(
    r"\b(?:an?|the|my|our|to|of|with|because|cos|who|that|have|like|\w+['’](?:d|ll))$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Stretch:
    """The words of a message that are being read. `among` are their numbers in the window."""

    text: str
    words: Sequence[Word]
    among: range

    def quote(self, words: range) -> str:
        return self.text[self.words[words[0]].start : self.words[words[-1]].end]

    def fits(self, words: range) -> bool:
        return len(self.quote(words)) <= LONGEST

    def is_mark(self, word: int, marks: str) -> bool:
        return self.text[self.words[word].start] in marks

    def sentence_start(self, word: int) -> int:
        before = range(word - 1, self.among.start - 1, -1)
        return next((each + 1 for each in before if self.is_mark(each, ".!?\n")), self.among.start)

    def phrase_edges(self, words: range) -> tuple[int, int]:
        """Where the nearest punctuation is on each side."""
        before = range(words.start - 1, self.among.start - 1, -1)
        start = next((i + 1 for i in before if self.is_mark(i, ".!?\n,;:")), self.among.start)
        after = range(words.stop, self.among.stop)
        return start, next((i for i in after if self.is_mark(i, ".!?\n,;")), self.among.stop)


def with_sure_edges(stretch: Stretch, found: Found) -> range:
    """An edge that the model doubts moves out to the next punctuation, if that is near."""
    start, stop = found.words.start, found.words.stop
    first, last = stretch.phrase_edges(found.words)
    is_unfinished = _UNFINISHED.search(stretch.quote(found.words))
    if (is_unfinished or not found.is_end_sure) and last - stop <= MOST_ADDED:
        stop = last
    if not found.is_start_sure and start - first <= MOST_ADDED:
        start = first
    return range(start, stop) if stretch.fits(range(start, stop)) else found.words


def points_back(stretch: Stretch, clause: Clause) -> bool:
    """Whether it has an "it" or a "there" for which it names nothing."""
    if clause.pronoun is not None and clause.referent:
        return False
    quote = stretch.quote(clause.words)
    if not (pointer := _POINTS_BACK.search(quote)):
        return clause.pronoun is not None
    return pointer[0].lower() == "there" or not _NAMES_A_THING.search(quote, 0, pointer.start())


def has_no_subject(stretch: Stretch, clause: Clause) -> bool:
    is_named = clause.lead or clause.referent or clause.subject
    return not (is_named or FIRST_PERSON.search(stretch.quote(clause.words)))


def continues(stretch: Stretch, earlier: Clause, later: Clause) -> bool:
    """Whether the later clause is a part of the earlier one's statement."""
    gap = later.words.start - earlier.words.stop
    if gap < 0:
        return True
    if gap > NEAR or not stretch.fits(range(earlier.words.start, later.words.stop)):
        return False
    is_one_phrase = gap == 0 and not FIRST_PERSON.search(stretch.quote(later.words))
    return is_one_phrase or points_back(stretch, later) or has_no_subject(stretch, later)


def with_what_it_points_at(stretch: Stretch, words: range) -> range:
    """From the start of its sentence, or of the one before if it begins its own."""
    start = stretch.sentence_start(words.start)
    if words.start - start <= 1 and start > stretch.among.start:
        start = stretch.sentence_start(start - 1)
    widened = range(start, words.stop)
    return widened if stretch.fits(widened) else words


def with_its_reason(stretch: Stretch, words: range) -> range:
    """The reason for a decision often comes as a sentence of its own."""
    end = stretch.words[words[-1]].end
    if not (reason := _REASON.match(stretch.text, end)):
        return words
    after = range(words.stop, stretch.among.stop)
    stop = next((each for each in after if stretch.words[each].end > reason.end()), after.stop)
    return range(words.start, stop) if stretch.fits(range(words.start, stop)) else words
