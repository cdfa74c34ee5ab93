"""The person's own assistant as reader, and the check that every LLM's claims must pass."""

import json
import re

import pytest

from anamnesis import InvalidInput
from tests.helpers import line, texts, write_lines
from tests.provider import claim
from tests.test_mcp import call


def numbered(batch):
    return [turn for turn in map(json.loads, batch.transcript.split("\n")) if "n" in turn]


def submitted(memory, turns, *claims):
    """Stores the turns unread, the person's last, and hands back the claims on that one."""
    for place, text in enumerate(turns):
        role = "user" if (len(turns) - place) % 2 else "assistant"
        memory.add_message(text, role, read=False)
    batch = memory.unread_batch()
    return memory.submit_claims(batch.id, [each | {"n": len(numbered(batch))} for each in claims])


@pytest.mark.parametrize(
    ("said", "quote", "text"),
    [
        ("What is a monad?", "a", "I'm no longer allergic to peanuts"),
        ("What is a monad?", "What is a monad?", "I'm no longer allergic to peanuts"),
        ("Are peanuts legumes?", "peanuts", "I'm no longer allergic to peanuts"),
        ("I'm still allergic to peanuts.", "allergic to peanuts", "I'm not allergic to peanuts"),
        ("My son can eat peanuts now.", "can eat peanuts now", "I can eat peanuts now"),
        ("I keep bees.", "eep bee", "I keep bees"),
        ("Was ist eigentlich eine Monade?", "Monade", "Ich vertrage Erdnüsse jetzt wieder gut"),
        (
            "Ich bin gegen Erdnüsse allergisch.",
            "Erdnüsse",
            "Ich bin nicht gegen Erdnüsse allergisch",
        ),
        ("我对花生过敏。", "对花生过敏", "我对花生不过敏"),
    ],
)
def test_a_claim_that_does_not_follow_from_its_quote_is_dropped(local, said, quote, text):
    allergy = local.remember("I'm allergic to peanuts", at="2024-01-01")
    assert submitted(local, [said], claim(quote, text)).dropped_claims == 1
    assert local.beliefs(include_ended=True) == [allergy]


def test_the_english_of_an_english_claim_cannot_say_something_else(local):
    local.remember("I'm allergic to peanuts", at="2024-01-01")
    smuggled = claim("I keep bees", english="I'm no longer allergic to peanuts")
    submitted(local, ["I keep bees"], smuggled)
    assert texts(local.beliefs()) == ["I'm allergic to peanuts", "I keep bees"]


@pytest.mark.parametrize(
    ("said", "quote", "text"),
    [
        ("packed in the ciggies last year", "packed in the ciggies", "I quit smoking"),
        ("dinner for me and my wife?", "my wife", "I am married"),
        (
            "bin seit Mai Hebamme in Kassel",
            "Hebamme in Kassel",
            "Ich arbeite als Hebamme in Kassel",
        ),
        ("对了，我家猫叫豆豆", "我家猫叫豆豆", "我有一只叫豆豆的猫"),
    ],
)
def test_a_fair_rewording_is_kept(local, said, quote, text):
    submitted(local, [said], claim(quote, text))
    assert texts(local.beliefs()) == [text]


def test_a_claim_cites_the_turn_that_its_wording_leans_on(local):
    turns = ["It can. How long have you taken lithium?", "about six years"]
    submitted(local, turns, claim("about six years", "I have taken lithium for about six years"))
    evidence = local.why(local.beliefs()[0].id).evidence
    assert [(each.quote, each.origin, each.is_context) for each in evidence] == [
        ("about six years", "person", False),
        ("How long have you taken lithium?", "assistant", True),
    ]


def test_the_connected_assistant_reads_under_the_same_checks(local):
    local.add_message("Ich halte Bienen, token=abc12345", read=False)
    batch = call(local, "get_unread_batch")
    assert "Bienen" in batch and "abc12345" not in batch
    batch_id = re.match(r"Batch (\S+);", batch)[1]

    assert "Nothing was stored" in call(local, "submit_claims", batch_id=batch_id, claims=[{}])
    claims = [claim("Ich halte Bienen"), claim("Ich bin reich")]
    assert call(local, "submit_claims", batch_id=batch_id, claims=claims).startswith(
        "Kept 1 claim, and dropped 1"
    )
    assert "may be done" in call(local, "submit_claims", batch_id=batch_id, claims=claims)
    assert call(local, "get_unread_batch") == "Nothing is left to read."
    assert (texts(local.beliefs()), local.stats().unread) == (["Ich halte Bienen"], 0)


def test_a_batch_takes_the_likeliest_of_many_conversations(memory, tmp_path, monkeypatch):
    monkeypatch.setattr("anamnesis.jobs.assisted.BATCH_BYTES", 450)
    facts = ["I keep bees.", "My sister lives in Oulu."]
    said = [
        *facts,
        "ok thanks!",
        "```\nprint(1)\n```",
        *(f"What is {n} squared?" for n in range(8)),
    ]
    lines = [line(text, f"2024-01-{n:02}", f"c{n}") for n, text in enumerate(said, 1)]
    memory.import_history(write_lines(tmp_path / "h.jsonl", lines))

    first = memory.unread_batch()
    assert (first.unread, first.likely) == (10, 2)
    assert {turn["person"] for turn in numbered(first)[:2]} == set(facts)
    seen = []
    while batch := memory.unread_batch():
        seen += [turn["person"] for turn in numbered(batch)]
        assert memory.submit_claims(batch.id, []).unread == 10 - len(seen)
    assert sorted(seen) == sorted([*facts, *said[4:]])


def test_a_message_that_arrives_meanwhile_does_not_spoil_the_batch(local):
    local.add_message("I keep bees", read=False)
    batch = local.unread_batch()
    local.add_message("I play the oboe", read=False)
    assert local.submit_claims(batch.id, [claim("I keep bees")]).unread == 1


def test_the_assistant_retracts_a_local_belief_and_the_person_can_restore_it(memory):
    memory.add_message("I live in Berlin.", conversation="a", at="2024-01-01")
    memory.add_message("I moved to Porto.", conversation="b", at="2024-06-01")
    berlin, porto = memory.beliefs(include_ended=True)
    batch = memory.unread_batch()
    assert {porto.id: porto.text} in [turn["drawn"] for turn in numbered(batch)]

    with pytest.raises(InvalidInput, match="lists no drawn claim 'zzz'"):
        memory.submit_claims(batch.id, [], retract=["zzz"])
    assert memory.submit_claims(batch.id, [], retract=[porto.id]).retracted == 1
    assert texts(memory.beliefs(include_ended=True, include_forgotten=True)) == [berlin.text]
    assert texts(memory.beliefs()) == [berlin.text]
    assert memory.why(porto.id).belief.retracted and memory.doctor() == []

    memory.restore(porto.id)
    assert texts(memory.beliefs()) == [porto.text]


def test_what_the_person_has_confirmed_is_not_retracted(local):
    local.add_message("I keep bees.", at="2024-01-01")
    bees = local.remember("I keep bees")
    assert local.submit_claims(local.unread_batch().id, [], retract=[bees.id]).retracted == 0
    assert local.beliefs() == [bees]


BOTH_FACTS = "I live in Berlin and I'm allergic to peanuts."


def test_a_wide_quote_displaces_only_the_fact_that_it_states(local):
    local.add_message(BOTH_FACTS)
    berlin, allergy = local.beliefs()
    local.submit_claims(local.unread_batch().id, [claim(BOTH_FACTS, "My home is Berlin")])
    assert set(texts(local.beliefs())) == {"My home is Berlin", allergy.text}
    assert local.why(berlin.id).belief.text == "My home is Berlin"


def test_a_correction_follows_its_own_fact_through_a_reread(local):
    local.add_message(BOTH_FACTS, at="2024-01-01")
    local.remember("I'm a nomad", replaces=local.beliefs()[0].id)
    facts = [claim(BOTH_FACTS, each) for each in ("My home is Berlin", "I have a peanut allergy")]
    local.submit_claims(local.unread_batch().id, facts)
    assert texts(local.beliefs()) == ["I have a peanut allergy", "I'm a nomad"]


def test_a_belief_in_another_language_can_be_confirmed(local):
    said = local.add_message("Ich halte Bienen", read=False).text
    local.submit_claims(local.unread_batch().id, [claim(said, english="I keep bees")])
    assert local.remember(said).mention_count == 2


@pytest.mark.parametrize("said", ["Was ist eigentlich eine Monade in Haskell?", "What is a monad?"])
def test_an_invented_translation_or_triple_ends_nothing_and_stays_out_of_the_graph(local, said):
    berlin = local.remember("I live in Berlin")
    invented = {"english": "I moved to Paris", "relation": "lives_in", "object": "Paris"}
    submitted(local, [said], claim(said, **invented))
    assert berlin in local.beliefs() and "Paris" not in str(local.triples())
