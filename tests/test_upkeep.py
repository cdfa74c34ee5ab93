from concurrent.futures import ThreadPoolExecutor

import pytest

from anamnesis import Memory
from tests.helpers import line, sql, state, texts, write_lines
from tests.provider import Says

RUNS = [
    "Just got back from a run",
    "back from my run",
    "Just finished a run",
    "Just back from a quick run",
    "just got in from a run",
]
QUESTIONS = [
    "What is a monad?",
    "Thanks, that works.",
    "I get an error.",
    "Translate: I went swimming today.",
]


def chatter(tmp_path, remarks, year=2025):
    said = [f"{each}. What is 2 + 2?" for each in remarks] + QUESTIONS * 5
    lines = (
        line(text, f"{year}-{n % 12 + 1:02}-{n + 1:02}", f"c{year}{n}")
        for n, text in enumerate(said)
    )
    return write_lines(tmp_path / "h.jsonl", lines)


def test_recurring_chatter_becomes_one_belief_however_often_it_runs(tmp_path, db, memory):
    memory.import_history(chatter(tmp_path, RUNS[:4]))
    before = memory.audit(1)
    assert len(memory.consolidate(dry_run=True).habits) == 1
    assert (memory.beliefs(), memory.audit(1)) == ([], before)

    with Memory(db) as other, ThreadPoolExecutor(2) as pool:
        done = list(pool.map(Memory.consolidate, [memory, other]))
    assert sorted(len(each.habits) for each in done) == [0, 1]
    (habit,) = memory.beliefs()
    assert (habit.origin, habit.mention_count) == ("system", 4)
    assert [each.quote for each in memory.why(habit.id).evidence] == RUNS[:4]
    assert "consolidation" in {each.action for each in memory.why(habit.id).audit}

    memory.forget(habit.id)
    memory.import_history(chatter(tmp_path, RUNS[4:], 2026))
    memory.consolidate()
    assert [(each.mention_count, each.forgotten) for each in state(memory)] == [(5, True)]
    assert memory.doctor() == []


def test_a_habit_keeps_no_words_of_an_erased_conversation(tmp_path, local):
    local.import_history(chatter(tmp_path, RUNS))
    (habit,) = local.consolidate().habits
    local.erase_conversation(f"c2025{RUNS.index(habit.text.partition(': ')[2])}")
    assert state(local) == []
    assert [each.text != habit.text for each in local.consolidate().habits] == [True]


def test_an_llm_writes_the_summary(tmp_path, file_db, local, provider):
    local.import_history(chatter(tmp_path, RUNS))
    provider.answer = lambda _: Says({"habit": "I often go running"})
    with Memory(file_db, reader="openai:m", base_url=provider.url) as memory:
        memory.consolidate(dry_run=True)
        memory.consolidate()
    assert (texts(local.beliefs()), len(provider.requests)) == (["I often go running"], 1)


@pytest.mark.parametrize("renewal", ["recall", "mention"])
def test_fading_lowers_rank_spares_high_stakes_and_is_undone_by_use(memory, renewal):
    jazz = memory.remember("I love jazz", "2020-01-01")
    memory.remember("I'm allergic to penicillin", "2020-01-01")
    assert (memory.consolidate().faded, memory.consolidate().faded) == ([jazz.id], [])
    assert len(memory.beliefs()) == 2

    def salience():
        return {f.belief_id: f.salience for f in memory.recall("Recommend some music").factors}[
            jazz.id
        ]

    if renewal == "mention":
        memory.remember("I love jazz")
    else:
        assert salience() == pytest.approx(0.6)
    assert (salience(), memory.consolidate().faded) == (1, [])


def test_users_take_turns_under_a_lease_and_one_failure_stops_nobody(db, memory):
    for user in "abc":
        memory.as_user(user).remember("I love jazz", "2020-01-01")
    sql(db, "UPDATE users SET reindexing = true WHERE name = 'b'")
    assert memory.consolidate_users(seconds=0) == []
    done = {each.user: each for each in memory.consolidate_users(rest_hours=24)}
    assert [len(done[user].faded) for user in "abc"] == [1, 0, 1]
    assert "reindex" in done["b"].error
    assert memory.consolidate_users(rest_hours=24) == []
    assert {each.user for each in memory.consolidate_users()} == {"a", "c"}


def test_one_question_with_many_openings_is_no_interest(tmp_path, local):
    openings = ["Sorry.", "Me again.", "Thanks!", "One more thing.", "Hello?", "Right.", "Okay."]
    said = (
        line(f"{each} How do I feed a sourdough starter?", f"2025-{n:02}-01", f"c{n}")
        for n, each in enumerate(openings, 1)
    )
    local.import_history(write_lines(tmp_path / "h.jsonl", said))
    assert local.consolidate().habits == []
