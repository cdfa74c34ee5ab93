import pytest

from anamnesis import Memory, StoreError
from tests.helpers import day, line, texts, write_lines

FILLER = "The committee reviewed the quarterly schedule and agreed to meet again. " * 150
LINES = [
    line("My bicycle has a puncture.", "2024-01-10", "bike"),
    line(
        "Patch the inner tube, then check the tyre for glass.",
        "2024-01-10T00:01",
        "bike",
        "assistant",
    ),
    line(
        f"{FILLER}The spare key is under the gargoyle. {FILLER}", "2024-02-10", "long", "assistant"
    ),
    line("Why does getUserName raise in parse_config?", "2024-03-10", "code"),
    line("Should I learn C++ first?", "2024-03-11", "cpp"),
    line("Should I learn C first?", "2024-03-12", "c"),
    line("我下个月要去北京出差", "2024-04-10", "zh"),
    line("来週は東京で会議があります", "2024-05-10", "ja"),
    line("The crème brûlée in Łódź was superb.", "2024-06-10", "food"),
    line("My bicycle needs a new bell.", "2025-07-10", "bell"),
]


@pytest.fixture
def filled(tmp_path, memory):
    memory.import_history(write_lines(tmp_path / "h.jsonl", LINES), read=False)
    return memory


def test_words_and_meaning_find_the_message(filled):
    expected = {
        "flat tyre on a bike": "bike",
        "gargoyle": "long",
        "getUserName": "code",
        "user name": "code",
        "parse_config()": "code",
        "C++": "cpp",
        "北京": "zh",
        "東京": "ja",
        "creme brulee": "food",
        "lodz": "food",
        "What happened to my bicycle in July 2025?": "bell",
    }
    assert {query: filled.search(query)[0].message.conversation for query in expected} == expected
    assert "under the gargoyle" in filled.search("gargoyle")[0].snippet


def test_no_query_is_a_syntax_error(filled):
    for query in (
        '"',
        "a AND (b",
        "NEAR/2 *",
        "'; DROP TABLE messages; --",
        "%_\\",
        "\0x",
        "\udc80",
        "[SEP]",
    ):
        scores = [hit.score for hit in filled.search(query, limit=3)]
        assert scores == sorted(scores, reverse=True)
        assert len(scores) == 3
    assert filled.search("  ") == []


def test_filters(filled):
    def found(**filters):
        return {hit.message.conversation for hit in filled.search("bicycle", **filters)}

    assert found(since="2025") == {"bell"}
    assert found(until="2024-01-10") == found(conversation="bike") == {"bike"}
    assert found(role="assistant") == {"bike", "long"}
    assert found(source="claude-ai") == set()


def test_a_named_speaker_is_preferred(local):
    for speaker in ("Mia", "Leo"):
        local.add_message(
            "I went to a pottery class.", conversation=speaker, speaker=speaker, read=False
        )
    assert [
        local.search(f"Which class did {name} take?")[0].message.speaker for name in ("Mia", "Leo")
    ] == ["Mia", "Leo"]


def test_another_writer_is_seen_at_once(db, filled):
    filled.search("warm")
    with Memory(db) as other:
        added = other.add_message("The ferret escaped.", at=day("2020-01-01"), read=False)
    assert filled.search("ferret")[0].message == added


class Interrupted(Exception):
    pass


def test_a_change_of_embedder_resumes_and_never_mixes_two(db, memory):
    memory.remember("I'm allergic to peanuts")
    memory.add_message("Mein Hund frisst nicht mehr.", conversation="de", read=False)
    with (
        Memory(db, embedder="multilingual") as other,
        pytest.raises(StoreError, match="reindex multilingual"),
    ):
        other.search("dog")

    def interrupt(stage, done, total):
        if done:
            raise Interrupted

    with pytest.raises(Interrupted):
        memory.reindex("multilingual", progress=interrupt)
    with Memory(db) as reopened:
        with pytest.raises(StoreError, match="unfinished"):
            reopened.search("dog")
        assert reopened.reindex() == 0
        assert reopened.search("宠物狗不吃东西")[0].message.conversation == "de"
        assert texts(reopened.recall("Reserva una cena tailandesa").beliefs) == [
            "I'm allergic to peanuts"
        ]
        assert reopened.remember("I have a peanut allergy").mention_count == 2
        assert reopened.doctor() == []
