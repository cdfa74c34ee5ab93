"""Finds the beliefs on a subject, and those that use a name."""

from collections.abc import Iterable

import numpy as np

from anamnesis import vocabulary
from anamnesis.index.snapshot import Snapshot
from anamnesis.mentions import mention_in
from anamnesis.models.embedder import DEFAULT_EMBEDDER, belief_embedder
from anamnesis.models.heads import heads
from anamnesis.records import Belief
from anamnesis.terms import query_terms, terms

# Weights beside a cosine's 1, not fitted. The last two let "food" find a peanut allergy.
WORDS = 0.4
FACETS = 0.25
BEARING = 0.4
RELEVANT = 0.33
"""The least score of a belief that is on the subject."""
WITHIN_BEST = 0.45
"""It must also reach this share of the best score."""
A_TOPIC = 0.3
_OF_PEOPLE = [
    vocabulary.FACETS.index(each)
    for each in ("identity", "partner", "children", "family", "colleagues", "social", "pets")
]


def on_subject(held: Snapshot, query: str, embedder_name: str) -> list[Belief]:
    """The most relevant first."""
    if not held.selected.any():
        return []
    if _is_a_stranger(held, query):
        return []
    vector, model = belief_embedder(embedder_name).embed(query), heads(embedder_name)
    facets = model.beliefs(vector[None]).facets[0]
    scores = (
        held.traits.vectors @ vector
        + WORDS * held.words.coverage(query_terms(query), held.selected)
        + FACETS * (held.traits.facets @ facets).clip(max=1)
        + BEARING * (held.traits.keys @ model.request(vector).key).clip(min=0)
    )
    is_relevant = scores >= max(RELEVANT, WITHIN_BEST * scores[held.selected].max())
    return [held.beliefs[row] for row in held.best_first(scores * held.salience, is_relevant, None)]


def _is_a_stranger(held: Snapshot, query: str) -> bool:
    """To an embedder one name is much like another, and the wrong person is worse than nobody."""
    mention = mention_in(query)
    if (
        not (mention and mention.name)
        or held.words.coverage(query_terms(mention.name), held.selected).any()
    ):
        return False
    # "Food" is written as a name is. Unlike a name, it is close to some part of a life.
    vector = belief_embedder(DEFAULT_EMBEDDER).embed(mention.name)
    facets = heads(DEFAULT_EMBEDDER).beliefs(vector[None]).facets[0]
    return bool(mention.role) or bool(np.delete(facets, _OF_PEOPLE).max() < A_TOPIC)


def naming(found: Iterable[Belief], name: str) -> list[Belief]:
    """By words alone: to an embedder one name is much like another, and the wrong person is worse
    than nobody."""
    wanted = set(query_terms(name))
    return [belief for belief in found if wanted and wanted <= set(terms(belief.text))]
