"""Finds what a person keeps mentioning in passing. No store or clock is seen here."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from anamnesis.claims import Span
from anamnesis.models.embedder import belief_embedder
from anamnesis.models.heads import heads
from anamnesis.models.runtime import Floats
from anamnesis.privacy.secrets import holds_secret
from anamnesis.reading.role_play import in_role_play
from anamnesis.records import Message
from anamnesis.text import ERASED
from anamnesis.vocabulary import FACETS

ALIKE = 0.35
"""The least mean cosine between a remark and the others of its habit."""
DAYS = 4
STRETCH = timedelta(days=14)
"""A habit comes up on at least `DAYS` days, over at least this long."""
ABOUT_A_LIFE = 0.15
PLAINLY_ABOUT_A_LIFE = 0.3
"""The remarks' mean chance of telling of one facet. Chosen on invented habits and filler."""
WORDINGS = 4
"""With fewer, remarks may be a stock phrase, and must be plainly about a life."""

_SENTENCE = re.compile(r"[^\s.!?][^.!?]*(?=(?P<end>[.!?]|$))")
_REQUEST = re.compile(
    r"(?i)(?:write|make|give|find|explain|tell|show|list|plan|draft|fix|add|use|keep|suggest|book"
    r"|recommend|translate|summari[sz]e|create|convert|check|let|is|are|do|does|any|who|where)\b"
)
_ABOUT_THE_CHAT = re.compile(
    r"(?i)\b(?:you|your|help|need|want|wonder\w*|think\w*|trying|tried|sure|errors?|if|please"
    r"|not|never|will|would|should|could|can|what|how|why|which|thanks?|question)\b|n't|'ll|'d\b"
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
            is_remark = not (_REQUEST.match(text) or _ABOUT_THE_CHAT.search(text))
            is_sound = found["end"] != "?" and ERASED not in text and not holds_secret(text)
            if is_remark and is_sound and 3 <= len(text.split()) <= 20:
                yield Remark(message, Span(message.id, found.start(), found.start() + len(text)))


def habits(found: Sequence[Remark], embedder: str) -> Iterator[list[Remark]]:
    """Each with its most typical remark first."""
    # A request that is sent again word for word is one occasion.
    found = list({each.message.text[each.span.start :]: each for each in found[::-1]}.values())
    vectors = belief_embedder(embedder).embed_all([each.text for each in found])
    facets = heads(embedder).beliefs(vectors).facets[:, _LIFE]
    for rows in clusters(vectors, ALIKE):
        days = {found[row].message.at.date() for row in rows}
        is_recurring = len(days) >= DAYS and max(days) - min(days) >= STRETCH
        is_varied = len({found[row].text.casefold() for row in rows}) >= WORDINGS
        least = ABOUT_A_LIFE if is_varied else PLAINLY_ABOUT_A_LIFE
        if is_recurring and facets[rows].mean(axis=0).max() >= least:
            yield [found[row] for row in rows]


def clusters(vectors: Floats, alike: float) -> Iterator[list[int]]:
    """Each grows from the densest row that is left, by the nearest to all its members so far."""
    density = np.array([np.sort(vectors @ each)[-DAYS:].sum() for each in vectors])
    is_free = np.ones(len(vectors), bool)
    for seed in np.argsort(-density, kind="stable").tolist():
        rows, sums, nearest = list[int](), np.zeros(len(vectors), np.float32), seed
        while is_free[nearest] and sums[nearest] >= alike * len(rows):
            rows.append(nearest)
            is_free[nearest] = False
            sums += vectors @ vectors[nearest]
            nearest = int(np.where(is_free, sums, -np.inf).argmax())
        if len(rows) >= DAYS:
            yield sorted(rows, key=lambda row: -sums[row])
        else:
            is_free[rows] = True
