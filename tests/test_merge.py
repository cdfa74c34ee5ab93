import pytest

from anamnesis import Memory, NotFound, StoreError
from tests.helpers import everything_stored, line, sql, state, texts, write_lines

SHARED = [
    line("I live in Berlin. I keep bees."),
    line("I play the oboe.", "2024-02-01", "c2"),
    line("I work as a nurse.", "2024-03-01", "c3"),
]


def named(memory, name):
    return memory.beliefs(name=name)[0].id


def test_a_merge_brings_beliefs_corrections_and_erasures(tmp_path, db, memory):
    path = write_lines(tmp_path / "h.jsonl", SHARED)
    memory.import_history(path)
    memory.erase(named(memory, "nurse"))
    with Memory(tmp_path / "other.db") as other:
        other.import_history(path)
        other.remember("I moved to Porto", "2024-06-01")
        other.forget(other.remember("I collect stamps", "2024-07-01").id)
        other.erase(named(other, "bees"))
        other.erase_conversation("c2")
        theirs = state(other)

        report = memory.merge(tmp_path / "other.db")
        assert (report.new_messages, report.unread) == (2, 0)
        assert texts(memory.beliefs()) == ["I moved to Porto"]
        assert texts(state(memory)) == ["I live in Berlin", "I moved to Porto", "I collect stamps"]
        stored = str(
            [sql(db, f"SELECT text FROM {each}") for each in ("messages", "claims", "beliefs")]
        )
        assert not any(word in stored for word in ("bees", "oboe", "nurse"))
        assert (memory.doctor(), state(other)) == ([], theirs)

        merged = state(memory)
        memory.merge(tmp_path / "other.db")
        memory.import_history(path)
        assert state(memory) == merged


def test_a_missing_store_or_user_is_named(tmp_path, file_db, local):
    with pytest.raises(StoreError, match="no store at"):
        local.merge(tmp_path / "typo.db")
    with pytest.raises(NotFound, match="no user 'ana'"):
        local.merge(file_db, user="ana")
    assert not (tmp_path / "typo.db").exists()


def test_an_erasure_there_spares_other_words_under_the_same_name_here(tmp_path, local):
    local.add_message("I'm allergic to peanuts.")
    local.import_history(write_lines(tmp_path / "ours.jsonl", [line("I keep bees.")]))
    with Memory(tmp_path / "other.db") as other:
        other.add_message("test")
        other.import_history(write_lines(tmp_path / "theirs.jsonl", [line("hello")]))
        other.erase_conversation("default")
        other.erase_conversation("c1")
    local.merge(tmp_path / "other.db")
    assert texts(local.beliefs()) == ["I keep bees", "I'm allergic to peanuts"]


def test_words_that_were_erased_there_are_scrubbed_here_though_unread(tmp_path, file_db, local):
    path = write_lines(
        tmp_path / "h.jsonl", [line("I keep axolotls. What is a good name?", id="1")]
    )
    local.import_history(path, read=False)
    with Memory(tmp_path / "other.db") as other:
        other.import_history(path)
        other.erase(named(other, "axolotls"))
    local.merge(tmp_path / "other.db")
    assert b"axolotl" not in everything_stored(file_db)
