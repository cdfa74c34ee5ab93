"""What a process holds in memory follows the store, by what changed, and within a bound."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event

from anamnesis import Memory, NotFound
from anamnesis.ledger.judge import LocalJudge
from anamnesis.models import encoder
from anamnesis.store import beliefs, ledger
from tests.helpers import texts


@pytest.fixture
def whole_loads(monkeypatch):
    """Names each load of all the claims, or of all the beliefs."""
    loads, entries, held = [], ledger.entries, beliefs.held

    def counted_entries(scope, message_ids=None):
        if message_ids is None:
            loads.append("claims")
        return entries(scope, message_ids)

    def counted_held(*arguments):
        loads.append("beliefs")
        return held(*arguments)

    monkeypatch.setattr(ledger, "entries", counted_entries)
    monkeypatch.setattr(beliefs, "held", counted_held)
    return loads


def test_no_write_by_anyone_makes_a_process_load_everything_again(db, memory, whole_loads):
    berlin, bees = memory.remember("I live in Berlin"), memory.remember("I keep bees")
    with Memory(db) as other:
        for each in (memory, other):
            each.restore(bees.id), each.beliefs(), each.beliefs(query="home")
        whole_loads.clear()
        lima = other.remember("I live in Lima")
        assert memory.beliefs(query="where I live") == [lima]
        with pytest.raises(NotFound):
            memory.forget("mistyped")
        memory.forget(bees.id)
        other.erase(lima.id)
        assert (
            memory.beliefs() == memory.beliefs(query="where I live") == other.beliefs() == [berlin]
        )
        assert memory.remember("I live in Lima").id == memory.why(berlin.id).belief.superseded_by
    assert whole_loads == []


def test_a_snapshot_lasts_until_a_belief_changes_and_is_never_altered(local):
    berlin = local.remember("I live in Berlin")
    local.remember("I keep bees")
    before = local._answers.snapshot("english")
    local.add_message("ok thanks")
    assert local._answers.snapshot("english") is before
    local.forget(berlin.id)
    assert (before.selected.sum(), local._answers.snapshot("english").selected.sum()) == (2, 1)


def test_the_caches_of_many_users_stay_within_their_bytes(file_db, monkeypatch):
    monkeypatch.setattr("anamnesis.engine.CACHE_BYTES", 100_000)
    with Memory(file_db) as memory:
        users = [memory.as_user(f"user {number}") for number in range(6)]
        for user in users:
            user.remember(f"My code name is {user.user}")
        for user in users:
            assert texts(user.beliefs()) == [f"My code name is {user.user}"]
        assert 0 < memory._engine._caches.currsize <= 100_000


def test_forgetting_does_not_wait_for_a_judge(memory, monkeypatch):
    bees = memory.remember("I keep bees")
    memory.remember("I live in Berlin")
    is_judging, has_forgotten, judge = threading.Event(), threading.Event(), LocalJudge.judge

    def slow(self, pairs):
        is_judging.set()
        assert has_forgotten.wait(20)
        return judge(self, pairs)

    monkeypatch.setattr(LocalJudge, "judge", slow)
    with ThreadPoolExecutor(1) as pool:
        moving = pool.submit(memory.remember, "I live in Lima")
        assert is_judging.wait(20)
        memory.forget(bees.id)
        has_forgotten.set()
        assert [moving.result()] == memory.beliefs()


def test_two_first_calls_load_one_model():
    encoder.encoder.cache_clear()
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(encoder.encoder, ["judge", "judge"])
    assert first is second


def test_a_late_claim_among_repeats_takes_no_more_queries_for_more_of_them(local):
    def queries(repeats):
        memory, seen = local.as_user(str(repeats)), []
        for number in range(repeats):
            memory.remember("I live in Berlin", f"2024-01-{number + 1:02}")
        memory.remember("I live in Berlin", "2024-03-01")
        event.listen(
            memory._engine.database.backend.engine, "after_execute", lambda *_: seen.append(1)
        )
        memory.remember("My sister lives in Lima", "2024-01-01T12:00")
        return len(seen)

    assert queries(3) == queries(12)
