"""The fold alone, with made-up vectors and verdicts, so that many beliefs can compete."""

import zlib
from datetime import timedelta

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from anamnesis.claims import Claim, Statement
from anamnesis.ledger.candidates import Candidates
from anamnesis.ledger.fold import Fold
from anamnesis.ledger.state import Ledger
from anamnesis.models.embedder import WIDTH
from anamnesis.models.heads import heads
from anamnesis.models.runtime import unit
from anamnesis.records import Verdict
from tests.helpers import day, exploring

WORDINGS = 24
_dice = np.random.default_rng(0)
VECTORS = unit(_dice.normal(size=WIDTH) + _dice.normal(size=(WORDINGS, WIDTH)))
RULINGS = ["replaces", "unsure", "same", *["independent"] * 12]
SAYINGS = st.tuples(st.integers(0, WORDINGS - 1), st.integers(0, 40), st.booleans())


def claim(number, wording, days, is_own=True):
    statement = Statement(0, 1, str(wording), "beliefs", 0.9)
    at, origin = day("2020-01-01") + timedelta(days), "person" if is_own else "assistant"
    return Claim(f"c{number}", f"m{number}", at, 0, origin, "test", 0, statement)


def verdicts(earlier, later, waiting):
    def ruling(each):
        pair = f"{each.statement.text} {later.statement.text}"
        is_repeat = each.statement.text == later.statement.text
        return "same" if is_repeat else RULINGS[zlib.crc32(pair.encode()) % len(RULINGS)]

    return [Verdict(each.id, later.id, ruling(each), 0.9, "test") for each in earlier]


class Held:
    def __init__(self, judge=verdicts):
        self.ledger, self.beliefs, self._judge = Ledger(), {}, judge
        self._candidates = Candidates(self.ledger, heads("english"))

    def change(self, added=(), erased=()):
        fold = Fold(self.ledger, self._candidates, self._judge)
        fold.erase(erased)
        fold.add(added, VECTORS[[int(each.statement.text) for each in added]])
        self.beliefs |= fold.finish().beliefs | dict.fromkeys(erased)
        return {belief for belief in self.beliefs.values() if belief}


@exploring(40)
@given(st.lists(st.tuples(SAYINGS, st.none() | st.integers(0, 99)), min_size=15, max_size=50))
def test_any_order_of_adding_and_erasing_gives_what_a_fold_from_nothing_does(steps):
    held = Held()
    for number, (saying, doomed) in enumerate(steps):
        beliefs = held.change([claim(number, *saying)])
        if doomed is not None and doomed < len(held.ledger.claims):
            beliefs = held.change(erased=[sorted(held.ledger.claims)[doomed]])
    assert beliefs == Held().change(list(held.ledger.claims.values()))


def test_a_late_claim_revisits_only_those_that_it_could_be_a_candidate_for():
    asked = []

    def independent(earlier, later, waiting):
        asked.append(later.id)
        return [Verdict(each.id, later.id, "independent", 1.0, "test") for each in earlier]

    held = Held(independent)
    held.change([claim(number, number % 20, number) for number in range(400)])
    asked.clear()
    held.change([claim(400, 23, 200)])
    assert asked == ["c400"]
