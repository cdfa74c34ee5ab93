"""The reader's heads: from the vectors of a window's words to clauses and their labels.

Row 0 of `states` stands for the whole window, and means "the person" or "nothing" to a pointer.
Row `i + 1` is word `i`.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from anamnesis.models.runtime import Floats, linear, softmax
from anamnesis.vocabulary import DIMENSIONS, RELATIONS, Dimension

OUTSIDE, BEGIN, INSIDE = range(3)
POINTERS = ("subject_start", "subject_end", "object_start", "object_end")
NAME_WORDS = 7
SURE_RELATION = 0.5
SHORTEST_CLAUSE = 2


@dataclass(frozen=True)
class Clause:
    """Each range counts words. With no `subject`, the clause is about the person."""

    words: range
    dimension: Dimension
    subject: range | None
    relation: str | None
    object: range | None


def find_clauses(heads: Mapping[str, Floats], states: Floats) -> Iterator[tuple[range, float]]:
    """Each run of words that states one fact, with the model's confidence in it."""
    tags = softmax(linear(heads, "tag", states[1:]))
    within = 1 - tags[:, OUTSIDE]
    # A low bar for single words keeps a doubtful clause whole; it is then judged as one.
    start = None
    for index in range(len(tags) + 1):
        inside = index < len(tags) and within[index] > 0.35
        if start is not None and (
            not inside
            or (tags[index, BEGIN] > tags[index, INSIDE] and index - start >= SHORTEST_CLAUSE)
        ):
            yield range(start, index), float(within[start:index].mean())
            start = None
        if inside and start is None:
            start = index


def describe(heads: Mapping[str, Floats], states: Floats, words: range) -> Clause:
    rows = states[words.start + 1 : words.stop + 1]
    summary = np.concatenate([rows.mean(axis=0), rows[0]])
    dimension = DIMENSIONS[int(linear(heads, "dimension", summary).argmax())]
    scores = {
        name: linear(heads, f"{name}.key", states) @ linear(heads, f"{name}.query", summary)
        for name in POINTERS
    }
    subject = _point(scores["subject_start"], scores["subject_end"], range(words.stop))
    target = _point(scores["object_start"], scores["object_end"], words)
    relations = softmax(linear(heads, "relation", summary))[: len(RELATIONS)]
    if target is None or target == subject or relations.max() < SURE_RELATION:
        return Clause(words, dimension, subject, None, None)
    return Clause(words, dimension, subject, RELATIONS[int(relations.argmax())], target)


def _point(starts: Floats, ends: Floats, among: range) -> range | None:
    rows = slice(among.start + 1, among.stop + 1)
    pairs = np.add.outer(starts[rows], ends[rows])
    length = -np.subtract.outer(np.arange(len(among)), np.arange(len(among)))
    pairs[(length < 0) | (length >= NAME_WORDS)] = -np.inf
    if pairs.max() < starts[0] + ends[0]:
        return None
    first, last = divmod(int(pairs.argmax()), len(among))
    return range(among.start + first, among.start + last + 1)
