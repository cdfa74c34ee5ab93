"""What makes a message a good answer to a query, and what each signal weighs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from anamnesis.dates import named_periods
from anamnesis.index.columns import Columns
from anamnesis.index.corpus import Corpus, Scored
from anamnesis.index.words import Rows
from anamnesis.models.embedder import Embedder
from anamnesis.models.runtime import Floats
from anamnesis.query.pool import Pool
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
SHORTLIST = 1_000
"""In a large memory, this many messages are proposed by their words."""
LEADING = 10
TURNS_AROUND = 20
"""A turn gains from a match anywhere in its conversation, so these many are proposed on each side
of the leading matches."""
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
    """`by_message` has an entry for each of the pool's messages, and `by_passage` for all."""

    pool: Pool
    allowed: NDArray[np.bool_]
    by_message: dict[str, Floats | NDArray[np.bool_]]
    by_passage: Floats
    has_every_keyword: NDArray[np.bool_]

    @property
    def scores(self) -> Floats:
        total = np.where(self.has_every_keyword, EVERY_KEYWORD, 0).astype(np.float32)
        for name, weight in WEIGHTS.items():
            total += np.float32(weight) * self.by_message[name]
        return total


def signals(corpus: Corpus, scope: Scope, query: Query, filters: Filters, limit: int) -> Signals:
    allowed, by_term = corpus.allowed(scope, filters), corpus.by_words(scope, query.terms)
    by_passage = np.zeros(len(corpus.columns.owners), np.float32)
    for each in by_term:
        by_passage[each.rows] += each.scores
    rows = np.flatnonzero(by_passage > 0)
    by_passage[rows] = scores = by_passage[rows] / by_passage[rows].max(initial=0)
    worded = Scored(rows, scores)
    near = _closeness(corpus.by_meaning(scope, query.vector, filters, allowed))
    by_passage[near.rows] += near.scores / 2

    if corpus.sealed:
        pool = _likeliest(corpus.columns, query, allowed, worded, near, limit)
    else:
        pool = Pool.of_all(corpus.columns)
    previous, with_previous = pool.previous, np.zeros(len(pool.messages), np.float32)
    is_keywords = 0 < len(query.text.split()) <= KEYWORDS and bool(query.terms)
    has_every_keyword = np.full(len(pool.messages), is_keywords)
    for best in map(pool.best, by_term):
        with_previous += np.maximum(best[:-1], best[previous])
        has_every_keyword &= best[:-1] > 0

    words, meaning = pool.best(worded), pool.best(near)
    match = words + meaning
    conversations = corpus.columns.labels["conversation"]
    conversation = conversations.column.values[pool.messages]
    best_in_conversation = np.zeros(len(conversations.numbers), np.float32)
    np.maximum.at(best_in_conversation, conversation, match[:-1])
    by_message: dict[str, Floats | NDArray[np.bool_]] = {
        "words": words[:-1],
        "meaning": meaning[:-1],
        "words with the turn before": with_previous / (with_previous.max(initial=0) or 1),
        "turn after": match[pool.following],
        "conversation": best_in_conversation[conversation],
        **_circumstances(corpus.columns, query, pool.messages),
    }
    return Signals(pool, allowed[pool.messages], by_message, by_passage, has_every_keyword)


def _closeness(near: Scored) -> Scored:
    """Cosines, stretched so that the nearest has 1 and the farthest nearly 0."""
    above_least = near.scores - near.scores.min(initial=1) + 1e-3
    return Scored(near.rows, above_least / above_least.max(initial=1e-3))


def _circumstances(columns: Columns, query: Query, messages: Rows) -> dict[str, NDArray[np.bool_]]:
    """Whether each message is by the speaker, and from the time, that the query asks about."""

    def has(label: str, name: str) -> NDArray[np.bool_]:
        labels = columns.labels[label]
        is_so: NDArray[np.bool_] = labels.column.values[messages] == labels.number_of(name)
        return is_so

    nobody, is_within = np.zeros(len(messages), bool), np.zeros(len(messages), bool)
    for _, start, end in named_periods(query.text):
        times = columns.times.values[messages]
        is_within |= (times >= start.timestamp()) & (times < end.timestamp() + DAYS_AFTER * 86400)
    is_own_question = not query.speakers and _FIRST_PERSON.search(query.text)
    spaces = columns.labels["space"]
    # In a piece of work it is the person who decides, so their turn is wanted whoever asks.
    is_at_work = spaces.column.values[messages] != spaces.number_of(None)
    return {
        "speaker": has("speaker", query.speakers[0]) if len(query.speakers) == 1 else nobody,
        "date": is_within,
        "own turn": has("role", "user") & (is_at_work | bool(is_own_question)),
    }


def _likeliest(
    columns: Columns,
    query: Query,
    allowed: NDArray[np.bool_],
    worded: Scored,
    near: Scored,
    limit: int,
) -> Pool:
    """The nearest by meaning, the best by words and circumstances, and the turns around them."""
    owners, wanted = columns.owners.values, max(SHORTLIST, limit)
    matched = Scored(owners[worded.rows], worded.scores)
    matched = matched.where(allowed[matched.rows])
    by_words, by_meaning = matched.best(wanted), Scored(owners[near.rows], near.scores)
    conversations = columns.labels["conversation"]
    best_in_conversation = np.zeros(len(conversations.numbers), np.float32)
    for each in (by_words, by_meaning):
        np.maximum.at(best_in_conversation, conversations.column.values[each.rows], each.scores)

    promise = matched.scores * np.float32(WEIGHTS["words"] + WEIGHTS["words with the turn before"])
    in_conversation = best_in_conversation[conversations.column.values[matched.rows]]
    promise += np.float32(WEIGHTS["conversation"]) * in_conversation
    for name, is_so in _circumstances(columns, query, matched.rows).items():
        promise += np.float32(WEIGHTS[name]) * is_so
    leading = np.concatenate([by_words.best(LEADING).rows, by_meaning.best(LEADING).rows])
    found = [
        by_meaning.rows,
        by_words.rows,
        Scored(matched.rows, promise).best(wanted).rows,
        columns.turns_around(leading, TURNS_AROUND),
    ]
    if len(matched.rows) + len(near.rows) < 2 * limit:  # A search gives as many as were asked for.
        found.append(np.flatnonzero(allowed)[-limit:])
    return Pool.around(columns, found)
