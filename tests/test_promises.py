"""Whatever is done to a memory, and in whatever order, the ledger keeps its promises."""

import os
import tempfile
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from anamnesis import InvalidInput, Memory, NotFound, ids
from anamnesis.ledger.candidates import Candidates
from anamnesis.ledger.fold import Fold
from anamnesis.ledger.judge import LocalJudge, Pair
from anamnesis.ledger.state import Ledger
from anamnesis.models.heads import heads
from anamnesis.store import ledger
from anamnesis.store.database import Database, Store
from tests.helpers import day, line, state, write_lines

STATEMENTS = st.sampled_from(
    [
        "I live in Berlin",
        "My home is in Berlin",
        "I live in Lima",
        "I moved to Porto in March 2020",
        "I drive to work",
        "I sold my car",
        "I keep bees",
    ]
)
DAYS = st.integers(0, 8).map(lambda number: day("2020-01-01") + timedelta(days=30 * number))
PICKS = st.integers(0, 50)
VERDICTS = {}


def remembered_verdicts(earlier, later, waiting):
    found = []
    for claim in earlier:
        pair = claim.statement.text, later.statement.text
        VERDICTS[pair] = VERDICTS.get(pair) or LocalJudge().judge([Pair(claim, later)])[0]
        found.append(replace(VERDICTS[pair], earlier=claim.id, later=later.id))
    return found


def folded_from_nothing(scope):
    entries, fresh = ledger.entries(scope), Ledger()
    fold = Fold(fresh, Candidates(fresh, heads("english")), remembered_verdicts)
    fold.add(entries.claims, entries.vectors, entries.decisions)
    return {belief for belief in fold.finish().beliefs.values() if belief}


class Life(RuleBasedStateMachine):
    def __init__(self, db):
        super().__init__()
        self.db = db
        self.memory = Memory(db, user=ids.fresh())
        self.other = Memory(db, user=self.memory.user)
        self.store = Store(Database(db), self.memory.user)
        self.shown, self.erased, self.lines, self.history = set(), set(), [], []

    def teardown(self):
        self.memory.close()
        self.other.close()
        self.store.database.close()

    def pick(self, number):
        held = state(self.memory)
        return held[number % len(held)]

    def import_lines(self, lines):
        with tempfile.TemporaryDirectory() as folder:
            return self.memory.import_history(write_lines(Path(folder, "h.jsonl"), lines))

    @rule(text=STATEMENTS, at=DAYS, origin=st.sampled_from(["person", "person", "assistant"]))
    def remember(self, text, at, origin):
        testimony = {each.id for each in self.memory.beliefs() if each.origin == "person"}
        is_latest = all(each.last_seen <= at for each in state(self.memory))
        self.memory.remember(text, at, origin=origin)
        if origin == "assistant" and is_latest:
            assert testimony <= {each.id for each in self.memory.beliefs()}

    @rule()
    def change_process(self):
        self.memory, self.other = self.other, self.memory

    @rule(text=STATEMENTS, at=DAYS)
    def import_one(self, text, at):
        self.lines.append(line(f"{text}.", at.isoformat(), f"c{len(self.lines)}"))
        self.import_lines(self.lines[-1:])

    @precondition(lambda self: self.lines)
    @rule()
    def import_again(self):
        before = state(self.memory)
        assert self.import_lines(self.lines).new_messages == 0
        assert state(self.memory) == before

    @precondition(lambda self: state(self.memory))
    @rule(pick=PICKS, text=STATEMENTS, at=DAYS)
    def replace(self, pick, text, at):
        old = self.pick(pick)
        try:
            self.memory.remember(text, at, replaces=old.id)
        except InvalidInput:
            assert old.valid_to or at <= old.last_seen
        else:
            assert self.memory.why(old.id).belief.valid_to

    @precondition(lambda self: state(self.memory))
    @rule(pick=PICKS)
    def forget(self, pick):
        assert self.memory.forget(self.pick(pick).id) not in self.memory.beliefs(include_ended=True)

    @precondition(lambda self: state(self.memory))
    @rule(pick=PICKS)
    def restore(self, pick):
        before = self.pick(pick)
        after = self.memory.restore(before.id)
        assert (
            not after.forgotten if before.forgotten else not (after.valid_to or after.disputed_by)
        )

    @precondition(lambda self: state(self.memory))
    @rule(pick=PICKS)
    def erase(self, pick):
        doomed = self.pick(pick).id
        gone = {each for each in self.shown if self.memory.why(each).belief.id == doomed}
        self.memory.erase(doomed)
        self.shown, self.erased, self.history = self.shown - gone, self.erased | gone, []

    @invariant()
    def is_what_a_fold_from_nothing_gives(self):
        assert set(state(self.memory)) == self.store.read(folded_from_nothing)
        assert self.memory.doctor() == []

    @invariant()
    def every_process_answers_alike(self):
        assert state(self.other) == state(self.memory)
        with Memory(self.db, user=self.memory.user) as fresh:
            for ask in (lambda m: m.beliefs(query="my home"), lambda m: m.review()):
                assert ask(self.memory) == ask(fresh)

    @invariant()
    def shown_ids_resolve_to_quotes_until_erased(self):
        self.shown |= {each.id for each in state(self.memory)}
        for each in self.shown:
            assert all(evidence.quote.strip("█") for evidence in self.memory.why(each).evidence)
        for each in self.erased:
            with pytest.raises(NotFound):
                self.memory.why(each)

    @invariant()
    def the_past_is_not_overwritten(self):
        self.history += [(entry.at, self.memory.beliefs()) for entry in self.memory.audit(1)]
        for at, held in self.history[-3:]:
            assert self.memory.beliefs(known_at=at) == held


def test_the_promises_hold(db):
    """`make explore` sets the variables, for a long run from a new seed."""
    limits = settings(
        max_examples=int(os.environ.get("EXPLORE_EXAMPLES", 3 if "://" in db else 6)),
        stateful_step_count=20,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    lives = seed(int(os.environ.get("EXPLORE_SEED", 0)))(lambda: Life(db))
    run_state_machine_as_test(lives, settings=limits)
