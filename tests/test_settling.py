"""What the person settles in a review stays settled, and touches nothing else."""

import pytest

from anamnesis import InvalidInput
from tests.helpers import state, texts

PORTO, LYON = "I live in Porto", "I live in Lyon"


@pytest.mark.parametrize("repeated", [PORTO, LYON])
def test_both_stand_when_either_is_said_again(memory, repeated):
    porto = memory.remember(PORTO, "2024-01-01")
    memory.remember(LYON, "2024-06-01", origin="assistant")
    assert texts(memory.review().disputed) == [PORTO]
    memory.restore(porto.id)
    assert memory.remember(repeated).mention_count == 2
    assert (texts(memory.beliefs()), memory.review().disputed) == ([PORTO, LYON], [])
    assert memory.doctor() == []

    memory.remember("I moved to Oslo")
    assert [each.text for each in memory.beliefs() if not each.disputed_by] == ["I moved to Oslo"]


def test_confirming_renews_one_belief_alone(tmp_path, memory):
    training = memory.remember("I'm training for a marathon", "2021-01-01", origin="assistant")
    memory.remember("I keep bees", "2021-02-01")
    _, bees = state(memory)
    assert training in memory.review().stale
    confirmed = memory.confirm(training.id)
    assert (confirmed.confidence, confirmed.mention_count) == (1, 1)
    assert training.id not in [each.id for each in memory.review().stale]
    assert state(memory) == [confirmed, bees] and memory.doctor() == []

    memory.dump(tmp_path / "dump.jsonl")
    (copy := memory.as_user("copy")).import_history(tmp_path / "dump.jsonl")
    assert state(copy) == [confirmed, bees]
    with pytest.raises(InvalidInput, match="Restore it first"):
        memory.confirm(memory.forget(bees.id).id)
