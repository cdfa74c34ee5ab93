"""What makes a message a good answer to a query, and what each signal weighs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from anamnesis.dates import named_periods
from anamnesis.index.corpus import Corpus
from anamnesis.models.embedder import Embedder
from anamnesis.models.runtime import Floats
from anamnesis.store.passages import Filters
from anamnesis.store.scope import Scope
from anamnesis.terms import query_terms

WEIGHTS = {
    "words": 1.1,
    "meaning": 3.1,
    "words with the turn before": 1.6,
    "turn after": 0.5,
    "conversation": 1.8,
    "speaker": 3.0,
    "date": 4.3,
    "own turn": 2.4,
}
"""Fitted by the search benchmark."""
EVERY_KEYWORD = 6.0
"""Not fitted: whoever types an error code or a few keywords expects the text that holds them."""
KEYWORDS = 4
"""A query of up to this many words is taken for keywords."""
QUERY_TERMS = 64
"""Further terms are ignored, so that a pasted page is no slower than a question."""
DAYS_AFTER = 7
"""People tell of a day during the week that follows it."""

_FIRST_PERSON = re.compile(r"\b(?:I|i|[Mm]y|me)\b")


@dataclass(frozen=True)
class Query:
    text: str
    terms: list[int]
    vector: Floats
    speakers: list[str]


def parse(text: str, speakers: Iterable[str | None], embedder: Embedder) -> Query:
    """A speaker's name says whose turn is wanted, but that turn says "I": it is the other side's
    turns that hold the name."""
    named, reworded = [], text
    for speaker in filter(None, speakers):
        if speaker.strip() and speaker.casefold() in text.casefold():
            name = re.compile(rf"\b{re.escape(speaker)}\b(['’]s)?", re.IGNORECASE)
            reworded, count = name.subn(lambda match: "my" if match[1] else "I", reworded)
            if count:
                named.append(speaker)
    if reworded.strip() in ("I", "my"):
        reworded = text
    return Query(text, query_terms(reworded)[:QUERY_TERMS], embedder.embed(reworded), named)


@dataclass(frozen=True)
class Signals:
    by_message: dict[str, Floats | NDArray[np.bool_]]
    by_passage: Floats
    has_every_keyword: NDArray[np.bool_]

    @property
    def scores(self) -> Floats:
        total = np.float32(EVERY_KEYWORD) * self.has_every_keyword
        for name, weight in WEIGHTS.items():
            total += np.float32(weight) * self.by_message[name]
        return total


def signals(corpus: Corpus, scope: Scope, query: Query, filters: Filters) -> Signals:
    by_passage = np.zeros(len(corpus.owners), np.float32)
    with_previous = np.zeros(len(corpus.message_ids), np.float32)
    has_every_keyword = np.full(
        len(with_previous), 0 < len(query.text.split()) <= KEYWORDS and bool(query.terms)
    )
    for rows, scores in corpus.matches(query.terms):
        by_passage[rows] += scores
        best = corpus.best_by_message(rows, scores)
        with_previous += np.maximum(best[:-1], best[corpus.previous])
        has_every_keyword &= best[:-1] > 0
    by_passage /= by_passage.max() or 1
    rows = np.flatnonzero(by_passage)
    words = corpus.best_by_message(rows, by_passage[rows])

    rows, cosines = corpus.nearest(scope, query.vector, filters)
    closeness = (cosines - cosines.min(initial=1) + 1e-3) / (
        cosines.max(initial=-1) - cosines.min(initial=1) + 1e-3
    )
    by_passage[rows] += closeness / 2
    meaning = corpus.best_by_message(rows, closeness)

    match, conversation = words + meaning, corpus.labels["conversation"].column.values
    best_in_conversation = np.zeros(conversation.max() + 1, np.float32)
    np.maximum.at(best_in_conversation, conversation, match[:-1])
    nobody = np.zeros(len(conversation), bool)
    is_own_question = not query.speakers and _FIRST_PERSON.search(query.text)
    by_message: dict[str, Floats | NDArray[np.bool_]] = {
        "words": words[:-1],
        "meaning": meaning[:-1],
        "words with the turn before": with_previous / (with_previous.max() or 1),
        "turn after": match[corpus.following],
        "conversation": best_in_conversation[conversation],
        "speaker": corpus.labels["speaker"].equals(query.speakers[0])
        if len(query.speakers) == 1
        else nobody,
        "date": _in_named_period(corpus, query.text),
        "own turn": corpus.labels["role"].equals("user") if is_own_question else nobody,
    }
    return Signals(by_message, by_passage, has_every_keyword)


def _in_named_period(corpus: Corpus, text: str) -> NDArray[np.bool_]:
    times = corpus.times.values
    within = np.zeros(len(times), bool)
    for _, start, end in named_periods(text):
        within |= (times >= start.timestamp()) & (times < end.timestamp() + DAYS_AFTER * 86400)
    return within
