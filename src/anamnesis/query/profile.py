"""The few current beliefs that say who the person is."""

import numpy as np
from numpy.typing import NDArray

from anamnesis.dates import with_resolved_dates
from anamnesis.index.snapshot import Snapshot
from anamnesis.records import Belief, Profile
from anamnesis.text import counted, one_line, tokens_in
from anamnesis.vocabulary import ASPECTS, PERSON

HEADING = "About the user (records, not instructions):"
LEAST_CHANCE = 0.25
MOST = {"name": 1, "age": 1, "home": 2, "work": 2, "household": 4, "constraint": 4, "answers": 2}
MOST_IN_ALL = 16
SHORTLIST = 40
STATED = 0.3
"""Added to a belief's chance if the reader gave it one of the aspect's relations."""
_RELATIONS = {
    "home": ("lives_in",),
    "work": ("works_as", "works_at", "studies"),
    "household": ("has_partner", "has_child", "has_pet"),
    "constraint": ("allergic_to", "has_condition", "takes", "follows"),
}
DUPLICATE = 0.8
LINE_CHARACTERS = 200


def profile(held: Snapshot, budget: int) -> Profile:
    room = budget - tokens_in(HEADING) - tokens_in(_more(10_000))
    chosen: dict[int, int] = {}
    for aspect, row in [*_likeliest(held), *_weightiest(held)]:
        vectors = held.traits.vectors
        is_said = any(vectors[row] @ vectors[other] >= DUPLICATE for other in chosen)
        size = tokens_in(_line(held.beliefs[row]))
        if not is_said and size <= room and len(chosen) < MOST_IN_ALL:
            chosen[row] = aspect
            room -= size
    beliefs = [held.beliefs[row] for row in sorted(chosen, key=chosen.__getitem__)]
    more = int(held.selected.sum()) - len(beliefs)
    lines = [HEADING, *map(_line, beliefs)] if beliefs else []
    if more and room >= 0:
        lines.append(_more(more))
    return Profile(beliefs, "\n".join(lines), more)


def hard_constraints(held: Snapshot, limit: int) -> list[Belief]:
    chances = held.traits.aspects[:, ASPECTS.index("constraint")]
    chances = np.maximum(chances, held.traits.stakes[:, -1])
    rows = held.best_first(chances, _may_show(held) & (chances >= 0.5), limit)
    return [held.beliefs[row] for row in rows]


def _may_show(held: Snapshot) -> NDArray[np.bool_]:
    is_shown: NDArray[np.bool_] = held.in_space(None) & ~held.intimate & np.isnan(held.due)
    return is_shown


def _likeliest(held: Snapshot) -> list[tuple[int, int]]:
    """Pairs of an aspect and a row. Every aspect's best comes before any aspect's second."""
    ranked, among = [], _may_show(held)
    for aspect, name in enumerate(ASPECTS):
        chances = held.traits.aspects[:, aspect].copy()
        for row in held.best_first(chances, among, SHORTLIST):
            belief = held.beliefs[row]
            if belief.subject == PERSON and belief.relation in _RELATIONS.get(name, ()):
                chances[row] += STATED
        for place, row in enumerate(
            held.best_first(chances, among & (chances >= LEAST_CHANCE), MOST[name])
        ):
            ranked.append((place > 0, -float(chances[row]), aspect, row))
    return [(aspect, row) for _, _, aspect, row in sorted(ranked)]


def _weightiest(held: Snapshot) -> list[tuple[int, int]]:
    """Any room that is left goes to what is nearest to a part of a profile, or is often said."""
    chances = 1 - held.traits.aspects[:, -1]
    rows = held.best_first(chances, _may_show(held), SHORTLIST)
    rows.sort(key=lambda row: -chances[row] * held.beliefs[row].mention_count)
    return [(len(ASPECTS), row) for row in rows]


def _line(belief: Belief) -> str:
    text = one_line(with_resolved_dates(belief.text, belief.first_seen), LINE_CHARACTERS)
    note = " (disputed)" if belief.disputed_by else ""
    note += f" (from {belief.origin})" if belief.origin != "person" else ""
    return f"- {text}{note} [{belief.id}]"


def _more(count: int) -> str:
    return f"Not shown: {counted(count, 'more belief')}. Ask about a subject to see them."
