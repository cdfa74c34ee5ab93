"""The reader's heads: from the vectors of a window's words to clauses and their labels.

`states` has one row for each word of the window, and every range counts those words.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from anamnesis.models.runtime import Floats, linear, sigmoid, softmax
from anamnesis.vocabulary import DIMENSIONS, RELATIONS, Dimension

Heads = Mapping[str, Floats]
INSIDE, FIRST, LAST = range(3)
NAMES = ("referent", "subject", "object")
LEADS = ("", "I", "I'm", "I have", "I have a")
"""The only words that the reader may put before a person's own."""
NAME_WORDS = 8
DISTANCES = 12
LEAST_SEED = 0.25
"""No clause whose likeliest word is below this could reach a useful threshold."""
FALL = 0.4
"""Below this share of the seed's chance, a word begins to count as outside the clause."""
CLEAR_REFERENT = 0.0
"""A wrong name puts words in the person's mouth, so it must beat none by this many logits."""
LIKELY = 0.5


@dataclass(frozen=True)
class Clause:
    """Words that state one fact. With no `subject`, it is about the person."""

    words: range
    dimension: Dimension
    lead: str
    is_answer: bool
    """Whether it means little without the question that the assistant had asked."""
    pronoun: int | None
    referent: range | None
    """Earlier words that the pronoun stands for, or else that the clause is about."""
    subject: range | None
    relation: str | None
    object: range | None


@dataclass(frozen=True)
class Found:
    """A run of words that states one fact, with the model's confidence in it and its edges."""

    words: range
    confidence: float
    is_start_sure: bool
    is_end_sure: bool


def find_clauses(heads: Heads, states: Floats, among: range) -> Iterator[Found]:
    """The likeliest first.

    A clause grows from its likeliest word, by heads that were trained only inside clauses.
    Doubt about a fact therefore lowers its confidence, and does not cut it short.
    """
    chances = sigmoid(linear(heads, "word", states))
    is_free = np.zeros(len(states), bool)
    is_free[among] = True
    for seed in np.argsort(-chances[:, INSIDE], kind="stable").tolist():
        if chances[seed, INSIDE] < LEAST_SEED:
            return
        if is_free[seed]:
            before = _reach(chances[seed::-1, FIRST], chances[seed::-1, INSIDE], is_free[seed::-1])
            after = _reach(chances[seed:, LAST], chances[seed:, INSIDE], is_free[seed:])
            words = range(seed - before, seed + after + 1)
            is_free[words] = False
            yield Found(
                words,
                confidence=float(chances[words, INSIDE].mean()),
                is_start_sure=bool(chances[words[0], FIRST] >= LIKELY),
                is_end_sure=bool(chances[words[-1], LAST] >= LIKELY),
            )


def _reach(is_edge: Floats, is_inside: Floats, is_free: NDArray[np.bool_]) -> int:
    """How many words away from the seed, which comes first, the likeliest edge is."""
    free = len(is_free) if is_free.all() else int(is_free.argmin())
    # A clause also ends before a word that is far less likely than the seed to be in one.
    falls = np.append(1 - is_inside[1:free] / (FALL * is_inside[0]), 1)
    edges = np.maximum(is_edge[:free], falls)
    none_before = np.concatenate([[1], np.cumprod(1 - edges[:-1])])
    return int((edges * none_before).argmax())


def distances(anchor: int, count: int) -> NDArray[np.int64]:
    """For each of `count` words, one of `DISTANCES` bands of its distance before the anchor."""
    apart = (anchor - np.arange(count)).clip(1)
    bands: NDArray[np.int64] = (1.5 * np.log2(apart)).astype(np.int64).clip(max=DISTANCES - 1)
    return bands


def describe(heads: Heads, states: Floats, words: range, earlier: Sequence[range]) -> Clause:
    """`earlier` are the runs of words in which a referent may lie."""
    mean = states[words].mean(axis=0)
    summary = np.concatenate([mean, states[words.start]])

    def likeliest(head: str) -> int:
        return int(linear(heads, head, summary).argmax())

    pronouns = linear(heads, "pronoun", states[words])[:, 0]
    pronoun = words[int(pronouns.argmax())] if pronouns.max() > 0 else None
    anchor = words.start if pronoun is None else pronoun
    nearness = heads["distance.weight"][distances(anchor, len(states)), 0]
    asking = np.concatenate([mean, states[anchor]])
    referent = _point(heads, "referent", states, asking, earlier, nearness, CLEAR_REFERENT)

    cited = [words, referent] if referent else [words]
    subject = _point(heads, "subject", states, summary, cited)
    target = _point(heads, "object", states, summary, cited)
    relations = softmax(linear(heads, "relation", summary))[: len(RELATIONS)]
    has_triple = target is not None and target != subject and relations.max() >= LIKELY
    return Clause(
        words,
        dimension=DIMENSIONS[likeliest("dimension")],
        lead=LEADS[likeliest("lead")],
        is_answer=bool(likeliest("answer")),
        pronoun=pronoun,
        referent=referent,
        subject=subject,
        relation=RELATIONS[int(relations.argmax())] if has_triple else None,
        object=target if has_triple else None,
    )


def _point(
    heads: Heads,
    name: str,
    states: Floats,
    summary: Floats,
    among: Sequence[range],
    nearness: Floats | float = 0,
    least: float = 0,
) -> range | None:
    """The likeliest few words within one of the runs. None, which scores 0, may be likelier."""
    starts, ends = (
        linear(heads, f"{name}_{edge}.key", states) @ linear(heads, f"{name}_{edge}.query", summary)
        + nearness
        for edge in ("start", "end")
    )
    best, found = least, None
    for run in among:
        for first in run:
            reach = ends[first : min(first + NAME_WORDS, run.stop)]
            if (score := starts[first] + reach.max()) > best:
                best, found = score, range(first, first + int(reach.argmax()) + 1)
    return found
