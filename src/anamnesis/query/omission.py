"""Ranks beliefs by omission cost: how much worse the answer to a request would be without each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

import numpy as np

from anamnesis.index.snapshot import Snapshot
from anamnesis.models.embedder import belief_embedder
from anamnesis.models.heads import RequestTraits, heads
from anamnesis.models.runtime import Floats
from anamnesis.query.graph import proper_names
from anamnesis.query.staleness import STALE, freshness
from anamnesis.records import Belief, Factors
from anamnesis.terms import query_terms, terms
from anamnesis.vocabulary import FACETS

STAKES = np.array([1.0, 1.2, 1.8], np.float32)
"""The cost of ignoring a taste, of spoiling the answer, and of putting someone at risk."""
# These are judgement calls, and are not fitted to any data.
SHORTLIST = 50
"""Only the costliest this many beliefs are compared with one another."""
LEAST_BEARING = 0.02
"""In a memory of fifty beliefs, one that is picked at random has this chance of mattering."""
WITHIN_BEST = 0.1
"""A belief is left out if it costs less than this share of what the first one does."""
DUPLICATE = 0.75
"""The cosine above which a chosen belief begins to cover another."""
NEEDS_FACET = 0.6
"""The chance from which a request is taken to depend on a facet."""
FILLS_FACET = 0.4
"""The chance from which a belief is taken to tell of a facet. It is lower, so that the assistant
seldom asks about what is already known."""
UNKNOWN_FACETS = 3


@dataclass(frozen=True)
class Weighing:
    """A request, and the factors of every belief for it."""

    held: Snapshot
    request: str
    traits: RequestTraits
    factors: Mapping[str, Floats]
    freshness: Floats


def weigh(held: Snapshot, request: str, embedder_name: str, now: datetime) -> Weighing | None:
    """None if the answer is the same whoever asks."""
    model = heads(embedder_name)
    traits = model.request(belief_embedder(embedder_name).embed(request))
    if traits.personal < model.number("personal.threshold") and not _names_someone(held, request):
        return None
    fresh = freshness(held, now)
    factors = {
        "bearing": model.bearing(traits, held.traits),
        "stakes": held.traits.stakes @ STAKES,
        "confidence": held.confidence,
        # A stale belief still tells the assistant what to ask about.
        "freshness": (1 + fresh) / 2,
        "salience": held.salience,
    }
    return Weighing(held, request, traits, factors, fresh)


def _names_someone(held: Snapshot, request: str) -> bool:
    """ "Who is Ana?" looks like general knowledge to anyone who has not heard of her."""
    asked = query_terms(request)
    for row in np.flatnonzero(held.words.coverage(asked, held.selected)).tolist():
        for name in proper_names(held.beliefs[row]):
            if set(terms(name)) <= set(asked):
                return True
    return False


def ranked(weighed: Weighing) -> Iterator[tuple[Belief, Factors]]:
    """Costliest first, each discounted for what the request and those before it already say."""
    held, factors = weighed.held, weighed.factors
    costs = np.prod(list(factors.values()), axis=0)
    rows = held.best_first(costs, factors["bearing"] >= LEAST_BEARING, SHORTLIST)
    said = set(terms(weighed.request))
    novelty = np.array([_unsaid(held.beliefs[row], said) for row in rows], np.float32)
    least = None
    for _ in rows:
        place = int((costs[rows] * novelty).argmax())
        row, cost = rows[place], float(costs[rows[place]] * novelty[place])
        least = least or WITHIN_BEST * cost
        if cost <= least:
            return
        numbers = {name: values[row] for name, values in factors.items()} | {
            "novelty": novelty[place]
        }
        rounded = {name: round(float(value), 3) for name, value in numbers.items()}
        is_stale = bool(weighed.freshness[row] < STALE)
        yield (
            held.beliefs[row],
            Factors(held.beliefs[row].id, round(cost, 3), **rounded, stale=is_stale),
        )
        cosines = held.traits.vectors[rows] @ held.traits.vectors[row]
        novelty = np.minimum(novelty, ((1 - cosines) / (1 - DUPLICATE)).clip(0.2, 1))
        novelty[place] = 0


def _unsaid(belief: Belief, said: set[int]) -> float:
    """A request that has all of a belief's words may be asking about it, so it is not dropped."""
    return 0.3 if _telling_terms(belief.text) <= said else 1.0


@lru_cache(4096)
def _telling_terms(text: str) -> frozenset[int]:
    return frozenset(query_terms(text))


def unknown_facets(weighed: Weighing) -> list[str]:
    """The parts of a life that the request depends on, where no fresh belief is held."""
    is_fresh = weighed.held.selected & (weighed.freshness >= STALE)
    facets = weighed.held.traits.facets
    needed = weighed.traits.facets
    missing = [
        each
        for each in np.argsort(-needed).tolist()
        if needed[each] >= NEEDS_FACET and not (facets[is_fresh, each] >= FILLS_FACET).any()
    ]
    return [FACETS[each] for each in missing[:UNKNOWN_FACETS]]


def worth_confirming(held: Snapshot, now: datetime) -> list[Belief]:
    """Stale beliefs, those first that it would cost most to be wrong about."""
    fresh = freshness(held, now)
    # What passes in weeks has simply passed, and is not worth a question.
    costs = (held.traits.stakes @ STAKES) * (1 - held.traits.pace[:, 0])
    is_stale = (fresh < STALE) & np.isnan(held.due)
    return [held.beliefs[row] for row in held.best_first(costs, is_stale, None)]
