"""Finds what a person keeps mentioning in passing. No store or clock is seen here."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from anamnesis.claims import Span
from anamnesis.models.embedder import belief_embedder
from anamnesis.models.heads import heads
from anamnesis.models.terms import query_terms
from anamnesis.reading.role_play import in_role_play
from anamnesis.records import Message
from anamnesis.secrets import holds_secret
from anamnesis.text import ERASED
from anamnesis.vocabulary import FACETS

ALIKE = 0.5
DAYS, STRETCH = 4, timedelta(days=14)
ABOUT_A_LIFE = 0.3

_SENTENCE = re.compile(r"[^\s.!?,;][^.!?,;]*(?=(?P<end>[.!?,;]|$))")
# The opening of a remark on one's own day, as against a question, an order or a thank-you.
_OWN_DOING = re.compile(
    r"(?i)(?:(?:sorry|ok|okay|ugh|btw|anyway|so|also|but|and) )*"
    r"(?:i|i'?m|i'?ve|we|we're|my|our|just|back|off|on my|at the|about to|another|got|had|went|took"
    r"|did|ran|made|spent|\w{3,}(?:ing|ed))\b"
)
_ABOUT_THE_CHAT = re.compile(
    r"(?i)\b(?:you|your|help|need|want|wonder\w*|think\w*|trying|tried|sure|errors?|if|please"
    r"|not|never|no|will|would|should|could|what|how|why|which|that"
    r"|this(?! (?:morning|evening|afternoon|week)))\b|n't|'ll|'d\b"
)
_LIFE = [
    place
    for place, facet in enumerate(FACETS)
    if facet not in ("answers", "writing", "code", "project")
]


@dataclass(frozen=True)
class Remark:
    message: Message
    span: Span

    @property
    def text(self) -> str:
        return self.message.text[self.span.start : self.span.end]


def remarks(conversation: Sequence[Message]) -> Iterator[Remark]:
    """From the person's turns in one conversation, oldest first."""
    for place, message in enumerate(conversation):
        # What follows a colon, a quotation mark or a line break may be pasted.
        opening = re.split(r'[\n"“`]|:\s', message.text, maxsplit=1)[0].replace("’", "'")
        if in_role_play([each.text for each in conversation[max(place - 30, 0) : place + 1]], ""):
            continue
        for found in _SENTENCE.finditer(opening):
            text = found[0].rstrip()
            is_remark = _OWN_DOING.match(text) and not _ABOUT_THE_CHAT.search(text)
            is_sound = found["end"] != "?" and ERASED not in text and not holds_secret(text)
            if is_remark and is_sound and 3 <= len(text.split()) <= 20:
                yield Remark(message, Span(message.id, found.start(), found.start() + len(text)))


def habits(found: Sequence[Remark], embedder: str) -> Iterator[list[Remark]]:
    """Each with its most typical remark first. Remarks are alike if they also share a word."""
    vectors = belief_embedder(embedder).embed_all([each.text for each in found])
    is_free = (
        heads(embedder).beliefs(vectors).facets[:, _LIFE].max(axis=1, initial=0) >= ABOUT_A_LIFE
    )
    words = [set(query_terms(each.text)) for each in found]
    near = [
        [
            other
            for other in np.flatnonzero(vectors @ vector >= ALIKE).tolist()
            if own & words[other]
        ]
        for vector, own in zip(vectors, words, strict=True)
    ]
    for row in sorted(np.flatnonzero(is_free).tolist(), key=lambda row: -len(near[row])):
        members = [each for each in near[row] if is_free[each]]
        days = {found[each].message.at.date() for each in members}
        if is_free[row] and len(days) >= DAYS and max(days) - min(days) >= STRETCH:
            # Those at its edge would otherwise make a second habit of the same thing.
            centre = vectors[members].mean(axis=0)
            closeness = vectors @ centre / np.linalg.norm(centre)
            members = np.flatnonzero(is_free & (closeness >= ALIKE + 0.1)).tolist() or members
            is_free[members] = False
            yield [found[each] for each in sorted(members, key=lambda each: -closeness[each])]
