from datetime import UTC, datetime

import pytest

from anamnesis import InvalidInput, Memory, NotFound
from tests.helpers import chat, engine, everything_stored, state, texts, turn, write_json
from tests.provider import claim

EXPORT = [
    chat(
        "clinic",
        turn("m1", "I live in Tartu and I'm allergic to zolmitriptan. What helps a migraine?"),
        turn("m2", 'You said "i\'m allergic to Zolmitriptan", so ask about others.', "assistant"),
        name="I'm allergic to zolmitriptan",
    ),
    chat("music", turn("m3", "I play the oboe. Which reeds?", at="2024-02-01T00:00:00Z")),
]


@pytest.fixture
def export(tmp_path, memory):
    path = write_json(tmp_path / "export.json", EXPORT)
    memory.import_history(path)
    return path


def test_an_erased_belief_is_nowhere_and_does_not_come_back(db, memory, export):
    (allergy,) = memory.beliefs(name="zolmitriptan")
    memory.remember("I'm allergic to zolmitriptan")
    with Memory(db) as bystander:
        assert "zolmitriptan" in str(bystander.search("zolmitriptan")) + str(bystander.beliefs())
        assert b"zolmitriptan" in everything_stored(db)
        held_then = datetime.now(UTC)
        memory.erase(allergy.id)
        assert b"zolmitriptan" not in everything_stored(db)
        assert memory.import_history(export).new_messages == 0
        assert "zolmitriptan" not in str(bystander.search("zolmitriptan")).lower()
        assert texts(bystander.beliefs(known_at=held_then)) == [
            "I live in Tartu",
            "I play the oboe",
        ]
    assert (
        memory.search("migraine")[0].snippet
        == "I live in Tartu and [erased]. What helps a migraine?"
    )
    assert memory.doctor() == []
    with pytest.raises(NotFound):
        memory.why(allergy.id)


def test_erasing_a_link_mends_the_chain(memory):
    berlin, porto, lima = (
        memory.remember(f"I live in {city}") for city in ("Berlin", "Porto", "Lima")
    )
    memory.erase(porto.id)
    assert [(each.id, each.superseded_by) for each in state(memory)] == [
        (berlin.id, lima.id),
        (lima.id, None),
    ]


def test_an_erased_conversation_leaves_what_was_also_said_elsewhere(db, memory, export):
    memory.remember("I live in Tartu")
    erased = memory.erase_conversation("clinic")
    assert (erased.messages, erased.beliefs) == (2, 1)
    assert b"migraine" not in everything_stored(db)
    report = memory.import_history(export)
    assert (report.new_messages, report.known_messages, report.erased_messages) == (0, 1, 2)
    assert [(b.text, b.mention_count) for b in memory.beliefs()] == [
        ("I play the oboe", 1),
        ("I live in Tartu", 1),
    ]
    assert memory.doctor() == []


def test_an_erased_user_leaves_not_even_a_name(db, memory, export):
    with Memory(db, user="ulrike@example.org") as other:
        other.import_history(export)
        other.remember("I keep axolotls")
        other.erase_user()
        assert b"axolotl" not in everything_stored(db)
        assert b"ulrike" not in everything_stored(db)
        assert other.import_history(export).erased_messages == 3
        assert other.beliefs() == other.search("oboe") == []
        assert texts([other.remember("I keep bees")]) == texts(other.beliefs())
    assert len(memory.beliefs()) == 3


def test_a_copy_in_an_unread_message_goes_too(db, memory, export):
    memory.add_message("As I said, I'm allergic to zolmitriptan.", conversation="b", read=False)
    memory.erase(memory.beliefs(query="allergy")[0].id)
    assert b"zolmitriptan" not in everything_stored(db)


def read_as(memory, *claims):
    memory.submit_claims(memory.unread_batch().id, list(claims))


def test_a_triple_goes_with_the_mention_that_gave_it(db, memory):
    memory.add_message("I have a dog", conversation="a", read=False)
    read_as(memory, claim("I have a dog"))
    memory.add_message("I have a dog, Zorblax", conversation="b", read=False)
    read_as(memory, claim("I have a dog", subject="user", relation="has_pet", object="Zorblax"))
    assert [each.object for each in memory.beliefs()] == ["Zorblax"]
    memory.erase_conversation("b")
    assert (b"zorblax" in everything_stored(db), memory.doctor()) == (False, [])


def test_beliefs_that_share_a_quote_go_together_and_are_counted(local):
    said = local.add_message("I'm a vegan living in Tartu", read=False).text
    read_as(local, claim(said, "I am a vegan"), claim(said, "I live in Tartu"))
    assert (local.erase(local.beliefs()[0].id).beliefs, local.beliefs()) == (2, [])


def test_a_dump_is_not_called_restored_once_it_is_erased(tmp_path, local):
    local.remember("I keep bees")
    local.dump(dump := tmp_path / "dump.jsonl")
    assert local.import_history(dump, dry_run=True).new_messages == 0
    local.erase_user()
    with pytest.raises(InvalidInput, match="new store"):
        local.import_history(dump)


def test_an_erasure_does_not_wait_behind_a_backup(postgres):
    with Memory(postgres) as memory, engine(postgres).connect() as backup:
        bees = memory.remember("I keep bees")
        backup.exec_driver_sql("BEGIN; SELECT * FROM messages")
        assert (memory.erase(bees.id).beliefs, memory.beliefs()) == (1, [])


def test_a_copy_in_another_conversation_goes_whatever_signs_it_holds(db, memory):
    words = "I keep 100% of my notes in a/b_c"
    memory.add_message(f"You said: {words.upper()}.", "assistant", "far")
    other = memory.add_message("I keep 100 kinds of my notes in a/bxc", "assistant", "other")
    memory.erase(memory.remember(words).id)
    assert b"a/b_c" not in everything_stored(db)
    assert memory.conversation("other").messages == [other]
