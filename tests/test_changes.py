"""What the local reader and judge make, together, of things that change or add up."""

import pytest

from anamnesis import Memory
from anamnesis.claims import Statement
from anamnesis.jobs.learning import keep
from anamnesis.ledger.asides import aside_of
from anamnesis.reading.reader import Reading
from anamnesis.store.backlog import Backlog
from tests.helpers import state, texts
from tests.test_surface import unpacked


def told(memory, *said):
    for year, text in enumerate(said, 2021):
        memory.add_message(text, conversation=str(year), at=f"{year}-03-01")
    return state(memory)


@pytest.mark.parametrize("kind", ["son", "cat", "dog", "friend"])
def test_things_of_which_one_can_have_several_add_up(local, kind):
    found = told(local, f"I have a {kind} called Finn.", f"I have a {kind} called Arlo.")
    assert [(each.valid_to, each.disputed_by) for each in found] == [(None, ())] * 2


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("I love Queen", "I used to be all about Queen, but now I'm into Guns N' Roses"),
        ("I play squash every week.", "I gave up squash."),
        ("I really like westerns.", "I used to like westerns, but not any more."),
    ],
)
def test_a_withdrawal_ends_the_belief(local, first, later):
    earlier, withdrawal = told(local, first, later)
    assert earlier.superseded_by == withdrawal.id


def test_saying_again_that_a_job_is_over_leaves_the_new_one_alone(local):
    found = told(local, "I left Stripe and now work at Datadog", "I no longer work at Stripe")
    (datadog,) = (each for each in found if "Datadog" in each.text)
    assert (datadog.valid_to, datadog.disputed_by) == (None, ())


def test_a_change_to_one_part_does_not_end_the_rest(local):
    both = local.remember("I play the cello and the piano", "2021")
    local.remember("I stopped playing the piano", "2022")
    assert local.why(both.id).belief.valid_to is None


def test_the_judge_sees_a_change_beside_a_claim_up_to_other_claims():
    text = "I keep bees. I used to be mad about Oslo, but I hate the cold. Can I ski?"
    start = text.index("I hate")
    assert aside_of(text, (start, start + 15), [(0, 11)]) == "I used to be mad about Oslo, but"


def test_a_released_store_is_read_again_only_when_asked_and_keeps_its_ids(tmp_path):
    unpacked("0001", tmp_path)
    with Memory(tmp_path / "memory.db") as memory:
        before = state(memory)
        assert (memory.stats().outdated > 0, memory.stats().unread) == (True, 0)
        memory.reread()
        assert (memory.stats().outdated, memory.doctor()) == (0, [])
        for old in before:
            now = memory.why(old.id).belief
            assert (now.forgotten, now.valid_to is None) == (old.forgotten, old.valid_to is None)


def test_a_reread_retracts_an_older_readers_fragments_unless_they_were_confirmed(memory):
    said = [memory.add_message(f"What is a {each}?", read=False) for each in ("monad", "functor")]
    fragments = [
        Reading(each, [Statement(8, 15, each.text[8:-1], "beliefs", 0.9)]) for each in said
    ]
    keep(memory._engine.reviser(memory._store), Backlog("local"), fragments)
    junk, confirmed = memory.beliefs()
    memory.remember(confirmed.text)
    assert memory.reread().retracted == 1
    assert (texts(memory.beliefs()), memory.why(junk.id).belief.retracted) == (["a functor"], True)
    assert memory.restore(junk.id) in memory.beliefs()
