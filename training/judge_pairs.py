"""Pairs of statements for the judge, from the groups that were written for it."""

import random
from itertools import chain

import numpy as np

from anamnesis.models.embedder import embedder
from anamnesis.models.pairs import INDEPENDENT, PARTLY, REPLACES, SAME
from training.examples import Group, groups, is_held_out, people
from training.marks import marked_messages

# The published model already knows what follows from what, so a sample of each kind is enough.
WRITTEN = 8_000
IMPLIED = 600
UNRELATED = 1_400
OF_PEOPLE = 1_800
NEAREST_SIBLINGS = 6
LABELS = {"S": SAME, "R": REPLACES, "K": INDEPENDENT, "P": PARTLY}

Pair = tuple[str, str, int]


def written_pairs(found: list[Group]) -> list[Pair]:
    return [
        (group.earlier, later, LABELS[label])
        for group in found
        for label, statements in group.later.items()
        for later in statements
    ]


def _implied_pairs(found: list[Group], shuffler: random.Random) -> list[Pair]:
    """A restatement can stand in for the statement that it restates."""
    pairs = []
    for group in found:
        for restated in group.later["S"][:1]:
            pairs.append((restated, group.earlier, SAME))
            label = shuffler.choice("RK")
            if group.later[label]:
                pairs.append((restated, shuffler.choice(group.later[label]), LABELS[label]))
    return pairs


def _mirrored(pairs: list[Pair]) -> list[Pair]:
    """Restating and being another fact hold both ways; replacing may not."""
    return [(later, earlier, label) for earlier, later, label in pairs if label != REPLACES]


def _sibling_pairs(person: list[Group], shuffler: random.Random) -> list[Pair]:
    """What restates or replaces one fact leaves the next alone, so its tone tells nothing."""
    pairs, model = [], embedder("english")
    facts = [(group, text) for group in person for text in (group.earlier, *group.later["S"])]
    vectors = model.embed_all([text for _, text in facts])
    for group in person:
        for later in chain([group.earlier], *group.later.values()):
            nearest = (facts[row] for row in np.argsort(-vectors @ model.embed(later)))
            others = [text for other, text in nearest if other is not group]
            pairs.append((shuffler.choice(others[:NEAREST_SIBLINGS]), later, INDEPENDENT))
    return pairs


def _people_pairs(shuffler: random.Random) -> list[Pair]:
    pairs = []
    for person in (each for each in people() if not is_held_out(each[0].earlier)):
        written = written_pairs(person)
        mirrored = _mirrored(written)
        pairs += written + shuffler.sample(mirrored, len(mirrored) // 2)
        pairs += _sibling_pairs(person, shuffler)
    return pairs


def _unrelated_pairs(found: list[Group], claims: list[str], shuffler: random.Random) -> list[Pair]:
    """Most pairs in a real memory are about different parts of a life, and the published model
    takes those for contradictions. Half are drawn at random and half from the loosely similar."""
    said = [(g.facet, text) for g in found for text in (g.earlier, *g.later["R"], *g.later["S"])]
    said = shuffler.sample(said, UNRELATED // 2)
    vectors = embedder("english").embed_all([text for _, text in said])
    pairs = []
    for (facet, text), vector in zip(said, vectors, strict=True):
        # The very nearest are skipped: whatever their facet, they may well be the same subject.
        near = [said[row] for row in np.argsort(-vectors @ vector)[5:60]]
        for others in (near, shuffler.sample(said, 30)):
            other = shuffler.choice([each for kind, each in others if kind != facet])
            pairs.append((text, other, INDEPENDENT))
    # The reader's clauses are rougher than the judge's own examples.
    clauses = shuffler.sample(claims, UNRELATED // 2)
    vectors = embedder("english").embed_all(clauses)
    unlike = np.flatnonzero((vectors[::2][: len(clauses) // 2] * vectors[1::2]).sum(axis=1) < 0.25)
    return pairs + [(clauses[2 * each], clauses[2 * each + 1], INDEPENDENT) for each in unlike]


def ordinary_pairs(shuffler: random.Random) -> list[Pair]:
    training = [group for group in groups() if not is_held_out(group.earlier)]
    claims = [each.text[slice(*mark.clause)] for each in marked_messages() for mark in each.marks]
    return (
        shuffler.sample(written_pairs(training), WRITTEN)
        + shuffler.sample(_implied_pairs(training, shuffler), IMPLIED)
        + _unrelated_pairs(training, claims, shuffler)
        + shuffler.sample(_people_pairs(shuffler), OF_PEOPLE)
    )


def pairs_in(*folders: str, held_out: bool = False) -> list[Pair]:
    found = [group for folder in folders for group in groups(folder)]
    return written_pairs([group for group in found if is_held_out(group.earlier) == held_out])
