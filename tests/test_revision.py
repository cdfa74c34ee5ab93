import random
from datetime import UTC, date, datetime

import pytest

from anamnesis import InvalidInput, Memory, NotFound
from tests.helpers import day, line, state, texts, write_lines

BERLIN, PORTO, LIMA = "I live in Berlin", "I moved to Porto", "I live in Lima"


def now(memory, belief):
    return memory.why(belief.id).belief


@pytest.fixture
def moved(memory):
    return memory.remember(BERLIN, day("2023-01-01")), memory.remember(PORTO, day("2024-06-01"))


def test_a_change_ends_the_old_belief_and_says_why(memory, moved):
    berlin, porto = moved
    assert texts(memory.beliefs()) == [PORTO]
    why = memory.why(berlin.id)
    assert (why.belief.valid_to, why.belief.superseded_by) == (day("2024-06-01"), porto.id)
    assert why.replaced_by == porto
    assert [(each.ruling, each.judge) for each in why.verdicts] == [("replaces", "local")]
    assert [each.action for each in why.audit] == ["belief", "update", "supersession"]
    assert texts(memory.why(porto.id).replaced) == [BERLIN]


def test_a_restatement_is_a_mention(memory):
    first = memory.remember("I'm allergic to peanuts", day("2023-01-01"))
    again = memory.remember("I have a peanut allergy", day("2024-01-01"))
    assert (again.id, again.text, again.mention_count) == (first.id, first.text, 2)
    assert (again.first_seen, again.last_seen) == (day("2023-01-01"), day("2024-01-01"))
    assert [each.quote for each in memory.why(first.id).evidence] == [
        first.text,
        "I have a peanut allergy",
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (BERLIN, "My sister lives in Porto"),
        (BERLIN, "I would love to live in Porto one day"),
        (BERLIN, "I'm visiting Porto next week"),
        (BERLIN, "I lived in Oslo until 2019"),
        (BERLIN, "I moved to Oslo in 2011"),
        ("I lived in Oslo until 2019", BERLIN),
        ("I have a cat called Miso", "I have a dog called Rex"),
        ("Ich wohne seit Jahren in Berlin", "Ich habe eine Schwester in Hamburg"),
    ],
)
def test_look_alikes_both_stay(local, old, new):
    local.remember(old, day("2023-01-01"))
    local.remember(new, day("2024-01-01"))
    assert texts(local.beliefs()) == [old, new]


@pytest.mark.parametrize(
    "facts",
    [
        ["I take ramipril", "I take finasteride for my hair", "I'm on warfarin"],
        [
            "I dislike the texture of tofu and prefer to eat beans or lentils instead.",
            "I have a serious sesame allergy, so I cannot eat anything made with tahini.",
            "I avoid canteens and food courts due to concerns about cleanliness.",
            "I strongly dislike very sweet desserts, as they give me a headache.",
        ],
        [
            "The user avoids meetings before ten because of the school run.",
            "The user avoids video calls with more than five people.",
            "The user dislikes being sent voice messages.",
        ],
    ],
)
def test_different_facts_in_one_tone_all_stay(local, facts):
    for fact in facts:
        local.remember(fact)
    assert texts(local.beliefs()) == facts


def test_one_statement_may_end_several_beliefs(local):
    for text in ("I drive to work", "I own a car", "I play the oboe"):
        local.remember(text, day("2023-01-01"))
    local.remember("I sold my car", day("2024-01-01"))
    assert texts(local.beliefs()) == ["I play the oboe", "I sold my car"]


def test_there_and_back_makes_three_stretches(memory, moved):
    memory.remember(BERLIN, day("2025-01-01"))
    assert [(b.text, b.valid_from.year, b.valid_to and b.valid_to.year) for b in state(memory)] == [
        (BERLIN, 2023, 2024),
        (PORTO, 2024, 2025),
        (BERLIN, 2025, None),
    ]


def test_a_stated_date_places_the_change(local):
    berlin = local.remember(BERLIN, day("2023-01-01"))
    porto = local.remember("I moved to Porto in March 2024", day("2024-09-01"))
    assert now(local, berlin).valid_to == porto.valid_from == day("2024-03-01")
    assert porto.first_seen == day("2024-09-01")


def test_as_of_is_what_was_true_and_known_at_is_what_was_held(memory):
    memory.remember(BERLIN, day("2023-01-01"))
    before_the_news = datetime.now(UTC)
    memory.remember(PORTO, day("2024-06-01T15:00"))
    assert texts(memory.beliefs(as_of=day("2022-01-01"))) == []
    assert texts(memory.beliefs(as_of="2024-05")) == [BERLIN]
    assert texts(memory.beliefs(as_of=date(2024, 6, 1))) == [PORTO]
    assert texts(memory.beliefs(as_of="2025", known_at=before_the_news)) == [BERLIN]
    assert memory.beliefs(known_at="last week") == []
    changes = memory.diff("2024-01-01", "2024-12-31")
    assert (texts(changes.began), texts(changes.ended)) == ([PORTO], [BERLIN])


def test_a_late_claim_takes_its_place_in_the_chain(memory, moved):
    lima = memory.remember(LIMA, day("2023-09-01"))
    assert (now(memory, moved[0]).superseded_by, lima.superseded_by) == (lima.id, moved[1].id)


def test_an_id_still_resolves_after_an_earlier_mention_arrives(memory):
    shown = memory.remember(BERLIN, day("2024-01-01"))
    earlier = memory.remember(BERLIN, day("2023-01-01"))
    assert now(memory, shown) == earlier == memory.beliefs()[0]
    assert memory.forget(shown.id).id == earlier.id


def test_a_report_disputes_testimony_and_ends_it_only_explicitly(memory):
    berlin = memory.remember(BERLIN, day("2023-01-01"))
    porto = memory.remember(PORTO, day("2024-01-01"), origin="assistant")
    assert (now(memory, berlin).valid_to, now(memory, berlin).disputed_by) == (None, (porto.id,))
    assert texts(memory.review().disputed) == [BERLIN]
    memory.remember(PORTO, day("2024-02-01"), replaces=berlin.id, origin="assistant")
    assert texts(memory.beliefs()) == [PORTO]


def test_the_person_settles_a_report_by_repeating_either_side(local):
    berlin = local.remember(BERLIN, day("2023-01-01"))
    local.remember(PORTO, day("2024-01-01"), origin="assistant")
    assert local.remember(PORTO, day("2024-02-01")).origin == "person"
    assert now(local, berlin).valid_to == day("2024-02-01")


def test_replaces_needs_no_likeness(memory):
    old = memory.remember("I play the oboe", day("2023-01-01"))
    new = memory.remember("I keep bees", replaces=old.id)
    assert now(memory, old).superseded_by == new.id
    assert [each.judge for each in memory.why(new.id).verdicts] == ["explicit"]
    memory.restore(old.id)
    assert len(memory.beliefs()) == 2


def test_forget_hides_until_restored_or_said_again(memory, moved):
    porto = moved[1]
    before = state(memory)
    memory.forget(porto.id)
    assert (
        memory.beliefs()
        == memory.triples()
        == memory.recall("Find a dentist near me").beliefs
        == []
    )
    memory.restore(porto.id)
    assert state(memory) == before
    memory.forget(porto.id)
    assert memory.remember(PORTO, origin="assistant").forgotten
    assert not memory.remember(PORTO).forgotten


def test_restore_undoes_a_replacement_for_good_but_not_the_next(memory, moved):
    assert memory.restore(moved[0].id).valid_to is None
    memory.remember(PORTO, day("2024-07-01"))
    assert texts(memory.beliefs()) == [BERLIN, PORTO]
    memory.remember(LIMA, day("2025-01-01"))
    assert texts(memory.beliefs()) == [LIMA]


def test_decisions_outlive_a_later_import(tmp_path, memory):
    lines = [
        line("I'm allergic to peanuts.", "2024-01-01"),
        line("I live in Berlin.", "2024-01-02"),
    ]
    memory.import_history(write_lines(tmp_path / "new.jsonl", lines))
    memory.forget(memory.beliefs()[0].id)
    older = line("I have a peanut allergy.", "2022-01-01", "c0")
    memory.import_history(write_lines(tmp_path / "all.jsonl", [older, *lines]))
    assert texts(memory.beliefs()) == [BERLIN]


def test_triples_are_deduplicated_and_end_with_their_belief(local):
    for text in (BERLIN, "My sister Ana works at Ikea", "Ana lives in Leeds", LIMA):
        local.remember(text)
    assert {(t.subject, t.relation, t.object) for t in local.triples()} == {
        ("user", "has_sibling", "Ana"),
        ("Ana", "works_at", "Ikea"),
        ("Ana", "lives_in", "Leeds"),
        ("user", "lives_in", "Lima"),
    }


LIFE = [
    line(text, f"20{10 + year}-03-01", f"c{year // 2}")
    for year, text in enumerate(
        [
            "I live in Berlin and I drive to work.",
            "I'm a vegetarian.",
            "I moved to Porto.",
            "I work at Siemens.",
            "I don't eat meat.",
            "I sold my car.",
            "I live in Berlin.",
            "I left Siemens. I work at Bosch now.",
            "I eat meat again.",
            "My home is in Berlin.",
        ]
    )
]


@pytest.mark.slow
def test_any_order_and_any_parts_give_the_same_beliefs(tmp_path, db):
    with Memory(db, user="whole") as whole:
        whole.import_history(write_lines(tmp_path / "all.jsonl", LIFE))
        expected = state(whole)
    assert sum(bool(belief.valid_to) for belief in expected) >= 4
    for seed, size in enumerate((1, 1, 3)):
        lines = random.Random(seed).sample(LIFE, len(LIFE)) if seed else LIFE[::-1]
        with Memory(db, user=f"parts {seed}") as memory:
            for start in range(0, len(lines), size):
                memory.import_history(
                    write_lines(tmp_path / "part.jsonl", lines[start : start + size])
                )
            assert state(memory) == expected
            assert memory.doctor() == []


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda m, b: m.remember(" \n"), InvalidInput, "blank"),
        (lambda m, b: m.remember("x" * 2001), InvalidInput, "too long"),
        (lambda m, b: m.remember(None), InvalidInput, "must be text"),
        (lambda m, b: m.remember(LIMA, at="soonish"), InvalidInput, "as a date"),
        (lambda m, b: m.remember(LIMA, at="01/02/2024"), InvalidInput, "as a date"),
        (lambda m, b: m.remember(LIMA, replaces="nope"), NotFound, "nope"),
        (lambda m, b: m.remember(LIMA, "2020", replaces=b.id), InvalidInput, "after that"),
        (lambda m, b: m.remember("My PIN is 4412", origin="assistant"), InvalidInput, "password"),
        (lambda m, b: m.replace(b.id, by=b.id), InvalidInput, "itself"),
        (lambda m, b: m.add_message("Hi", role="robot"), InvalidInput, "role"),
        (lambda m, b: m.beliefs(dimension="dreams"), InvalidInput, "dimension"),
        (lambda m, b: m.search("x", limit=0), InvalidInput, "limit"),
        (lambda m, b: m.diff("2025", "2024"), InvalidInput, "before it begins"),
        (lambda m, b: m.why("\0'; --"), NotFound, "No belief"),
        (lambda m, b: m.forget("nope"), NotFound, "No belief"),
        (lambda m, b: m.erase("nope"), NotFound, "No belief"),
        (lambda m, b: m.erase_conversation("nope"), NotFound, "No conversation"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(local, call, error, cause):
    belief = local.remember(BERLIN, day("2023-01-01"))
    before = local.audit()
    with pytest.raises(error, match=cause):
        call(local, belief)
    assert local.audit() == before
    assert local.remember(BERLIN).mention_count == 2
