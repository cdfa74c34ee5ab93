"""A memory that is too large to scan is searched through segments, and ranks as if it were not."""

import random

import pytest

from anamnesis import Memory
from tests.helpers import everything_stored, line, sql, write_lines

THINGS = ["bicycle", "garden", "violin", "mortgage", "puppy", "passport", "oven", "thesis"]
DOINGS = ["repairing", "selling", "cleaning", "insuring", "choosing", "photographing", "moving"]
QUERIES = ["fixing a bike", "violin", "what did I ask about my dog in March 2024?", "zzz"]


def lines(first, last):
    for number in range(first, last):
        dice = random.Random(number)
        text = f"Advice on {dice.choice(DOINGS)} the {dice.choice(THINGS)}, case {number}"
        at = f"2024-{number // 28 + 1:02}-{number % 28 + 1:02}"
        yield line(text, at, f"talk-{number // 4}", "assistant" if number % 2 else "user")


@pytest.fixture
def small_segments(monkeypatch):
    monkeypatch.setattr("anamnesis.index.sealing.UNSEALED", 20)
    monkeypatch.setattr("anamnesis.index.sealing.LARGEST", 70)
    monkeypatch.setattr("anamnesis.index.cells.CELL_VECTORS", 8)
    monkeypatch.setattr("anamnesis.query.signals.SHORTLIST", 30)


def fill(memory, folder, *bounds):
    for first, last in bounds:
        memory.import_history(write_lines(folder / "h.jsonl", lines(first, last)), read=False)


def ranking(memory, query, **filters):
    return {hit.message.text: hit.score for hit in memory.search(query, 5, **filters)}


def test_segments_rank_as_an_exact_scan_does(tmp_path, db, memory, request):
    exact = memory.as_user("exact")
    fill(exact, tmp_path, (0, 100))
    request.getfixturevalue("small_segments")
    fill(memory, tmp_path, (0, 24), (24, 48), (48, 88), (88, 100))
    assert sql(db, "SELECT size FROM segments ORDER BY upto") == [(48,), (40,)]
    for query in QUERIES:
        for filters in ({}, {"role": "user", "since": "2024-02"}, {"conversation": "talk-3"}):
            expected = ranking(exact, query, **filters)
            assert ranking(memory, query, **filters) == pytest.approx(expected, abs=0.05)


def test_an_erasure_reaches_the_segments(tmp_path, db, memory, small_segments):
    fill(memory, tmp_path, (0, 40))
    assert "case 13" in memory.search("case 13")[0].message.text
    with memory.jobs.worker(users="none"), pytest.MonkeyPatch.context() as patch:
        patch.setattr("anamnesis.jobs.scrubbing.PATIENCE_SECONDS", 0)
        assert memory.erase_conversation("talk-3").pending
    with Memory(db) as other:
        for each in (memory, other):
            assert len(found := each.search("case 13", 50)) == 36 and "case 13" not in str(found)
    assert memory.doctor(repair=True) == []
    assert sql(db, "SELECT size, is_stale FROM segments") == [(36, False)]
    assert b"talk-3" not in everything_stored(db)
    memory.erase_user()
    assert [sql(db, f"SELECT * FROM {each}") for each in ("segments", "postings", "cells")] == [
        []
    ] * 3


def test_a_restored_dump_is_sealed_again(tmp_path, local, small_segments):
    fill(local, tmp_path, (0, 40))
    local.dump(tmp_path / "dump.jsonl")
    with Memory(copy_db := str(tmp_path / "copy.db")) as copy:
        copy.import_history(tmp_path / "dump.jsonl")
        assert sql(copy_db, "SELECT size FROM segments") == [(40,)]
        assert copy.search("violin") == local.search("violin")


@pytest.mark.parametrize("is_sealed", [False, True])
def test_of_equally_good_messages_the_latest_come_first(tmp_path, memory, request, is_sealed):
    if is_sealed:
        request.getfixturevalue("small_segments")
    days = [f"2024-01-{day:02}" for day in range(1, 26)]
    said = [line("Advice on the violin", at, f"talk-{at}") for at in days]
    memory.import_history(write_lines(tmp_path / "h.jsonl", said), read=False)
    assert [f"{hit.message.at:%F}" for hit in memory.search("violin", 3)] == days[:-4:-1]


def test_a_turn_far_from_the_match_in_its_conversation_is_ranked(tmp_path, memory, monkeypatch):
    texts = ["My cello has a crack", "Oh", "I see", "Well", "Hm", "Right"]
    talk = [line(text, f"2025-01-0{day}", "cello") for day, text in enumerate(texts, 1)]
    fill(memory, tmp_path, (0, 40))
    monkeypatch.setattr("anamnesis.index.sealing.UNSEALED", 20)
    monkeypatch.setattr("anamnesis.index.corpus.NEAREST", 3)
    memory.import_history(write_lines(tmp_path / "talk.jsonl", talk), read=False)
    assert {hit.message.text for hit in memory.search("cello", 6)} >= {texts[0], texts[-1]}
