"""Finds what a person keeps asking about. No store or clock is seen here."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import pairwise

import numpy as np

from anamnesis.claims import Span
from anamnesis.jobs.habits import Remark, clusters
from anamnesis.models.embedder import belief_embedder
from anamnesis.models.runtime import Floats, unit
from anamnesis.privacy.secrets import holds_secret
from anamnesis.records import Message
from anamnesis.terms import telling_words, terms
from anamnesis.text import ERASED

ALIKE = 0.3
DAYS = 5
STRETCH = timedelta(days=21)
NAMED_IN = 3
"""Its name must be in this many of the questions."""
NAMES_IT = 0.5
"""The cosine between that name and the middle of the questions."""
OPENING = 200
REQUEST_WORDS = 4
# These say what kind of help was wanted, and name no interest.
_CHORES = frozenset(
    terms(
        "write email letter essay text sentence paragraph word grammar spelling translate rewrite"
        " summarize summary explain example list idea suggest suggestion recommend recommendation"
        " help question answer plan make good best need want code error function file fix"
        " difference name day week weekend time tonight work message draft story thanks dinner"
        " hello hey trip routine schedule advice tip"
    )
)


def questions(messages: Sequence[Message]) -> Iterator[Remark]:
    """The first line of each. Work in a space is no interest of the person's."""
    for message in messages:
        line = re.match(rf"\s*(\S[^\n`]{{0,{OPENING}}})", message.text)
        if not line or message.space or len(line[1].split()) < 3:
            continue
        if ERASED not in line[1] and not holds_secret(line[1]):
            yield Remark(message, Span(message.id, *line.span(1)))


def _request_in(line: str) -> str:
    """Without an opening such as "Sorry, me again." A short ending such as "Any tips?" is none."""
    last = re.split(r"(?<=[.!?]) ", line.strip())[-1]
    return (last if len(last.split()) >= REQUEST_WORDS else line).casefold()


def interests(found: Sequence[Remark], embedder: str) -> Iterator[tuple[str, list[Remark]]]:
    """Each with its name. A request that is sent again word for word is one occasion."""
    found = list({_request_in(each.text): each for each in found}.values())
    vectors, named = belief_embedder(embedder).embed_all([each.text for each in found]), set()
    for rows in clusters(vectors, ALIKE):
        days = {found[row].message.at.date() for row in rows}
        if len(days) < DAYS or max(days) - min(days) < STRETCH:
            continue
        name = _name([found[row].text for row in rows], unit(vectors[rows].mean(axis=0)), embedder)
        if name and name not in named:
            named.add(name)
            yield name, [found[row] for row in rows]


def _name(texts: Sequence[str], middle: Floats, embedder: str) -> str | None:
    """The word, or pair of words, that several have and that is nearest to them all."""
    counts: Counter[tuple[int, ...]] = Counter()
    spelling: dict[tuple[int, ...], str] = {}
    for text in texts:
        words = telling_words(text)
        pairs = (f"{a} {b}" for a, b in pairwise(words))
        phrases = {tuple(terms(e)): e for e in (*words, *(p for p in pairs if p in text.lower()))}
        counts.update(phrases.keys())
        spelling |= phrases
    common = [key for key, count in counts.items() if count >= NAMED_IN and len(spelling[key]) > 2]
    if not common:
        return None
    cosines = belief_embedder(embedder).embed_all([spelling[key] for key in common]) @ middle
    best = common[int(np.argmax(cosines))]
    return spelling[best] if cosines.max() >= NAMES_IT and not set(best) <= _CHORES else None
