import pytest

from anamnesis.privacy.secrets import holds_secret
from tests.helpers import line, sql, texts, write_lines


def drawn(memory, text):
    memory.add_message(text)
    return memory.beliefs()


def test_three_facts_give_three_beliefs_each_with_its_quote(local):
    said = "I live in Tartu, I work as a locksmith and I'm allergic to kiwi. Dinner ideas?"
    found = drawn(local, said)
    assert sorted(texts(found)) == [
        "I live in Tartu",
        "I work as a locksmith",
        "I'm allergic to kiwi",
    ]
    for belief in found:
        (evidence,) = local.why(belief.id).evidence
        assert evidence.quote == said[evidence.start : evidence.end] == belief.text
    assert {(each.subject, each.relation, each.object) for each in local.triples()} == {
        ("user", "lives_in", "Tartu"),
        ("user", "works_as", "locksmith"),
        ("user", "allergic_to", "kiwi"),
    }


@pytest.mark.parametrize(
    ("text", "dimension"),
    [
        ("I have type 1 diabetes, so what should I pack?", "beliefs"),
        ("I'm writing a cookbook about lentils. Title ideas?", "projects"),
        ("I prefer window seats. Which row is best?", "preferences"),
        ("I always get three quotes before hiring anyone. Draft the email.", "decision_patterns"),
        ("My brother Ivo lives in Split. What could I send him?", "relationships"),
        ("I've been terrified of dentists all my life. Any tips?", "emotional_signals"),
    ],
)
def test_each_dimension_is_found(local, text, dimension):
    assert {belief.dimension for belief in drawn(local, text)} == {dimension}


def test_a_pronoun_is_replaced_by_who_it_means(local):
    assert (
        "Farida"
        in drawn(local, "My cousin Farida lives in Lille. She works as a judge. Gift ideas?")[
            -1
        ].text
    )
    assert all("Farida" in text for text in texts(local.beliefs()))


@pytest.mark.parametrize(
    "text",
    [
        "Am I allergic to wasps if a sting swells up?",
        "If I lived in Tokyo, how much would rent be?",
        "Let's role-play. I am a pirate captain and I own three ships.",
        'Translate into French: "I live in Leeds and I have two daughters."',
        "Proofread my friend's bio:\n\nI am a marine biologist and I live in Hobart.",
        "I'm eating lunch right now",
        "My wifi password is tulip-9981",
        "Why does this fail?\n```python\n# I live in Oslo and I love skiing\nprint(x)\n```",
    ],
)
def test_what_is_not_testimony_is_left_out(local, text):
    assert drawn(local, text) == []


def test_the_assistant_is_not_a_witness(local):
    local.add_message("I live in Tartu.", role="assistant")
    assert local.beliefs() == []


@pytest.mark.parametrize("space", [" ", "\u00a0", "  "])
def test_role_play_is_followed_across_turns(local, space):
    for text in (
        "Let's role-play a job interview.",
        "I live in Tartu.",
        "Ok, end the role-play.",
        "I live in Perth.",
    ):
        local.add_message(text.replace(" ", space))
    assert texts(local.beliefs(include_ended=True)) == ["I live in Perth"]


def test_a_fact_at_the_end_of_a_long_message_is_found(local):
    filler = (
        "How does the scheduler pick the next task? Does it matter how long each one waits? " * 30
    )
    assert texts(drawn(local, f"{filler}By the way, I'm allergic to penicillin.")) == [
        "I'm allergic to penicillin"
    ]


def test_other_languages_are_counted_and_stay_searchable(tmp_path, local):
    lines = [
        line("Ik woon sinds mei in Leipzig en ik werk daar als lerares."),
        line("Mieszkam w Gdańsku i mam alergię na orzechy."),
    ]
    report = local.import_history(write_lines(tmp_path / "h.jsonl", lines))
    assert (report.not_english, report.read, report.unread, report.new_beliefs) == (2, 0, 0, 0)
    assert "Leipzig" in local.search("Leipzig")[0].snippet


@pytest.mark.parametrize(
    ("text", "is_secret"),
    [
        ("my key is sk-live-abcdef123456", True),
        ("My password for the bank is hunter2", True),
        ("my PIN is 4412", True),
        ("I use postgres://bob:s3cret@db/prod", True),
        ("My card is 4111 1111 1111 1111", True),
        ("I keep everything in a password manager", False),
        ("I work on sk-learn pipelines", False),
        ("I earn 48000 a year", False),
    ],
)
def test_secrets_are_told_from_talk_of_them(text, is_secret):
    assert holds_secret(text) is is_secret


def test_another_persons_fact_is_theirs(local):
    found = drawn(local, "My son is six. He loves dinosaurs and is allergic to peanuts.")
    (allergy,) = (each for each in found if "peanuts" in each.text)
    assert allergy.text.startswith("My son") and allergy.subject == "My son"


def test_the_persons_fact_is_not_given_to_someone_nearby(local):
    found = drawn(local, "I'm in debt and my manager doesn't know I'm interviewing at Datadog.")
    (search,) = (each for each in found if "Datadog" in each.text)
    assert "I'm interviewing at Datadog" in search.text


def test_what_is_denied_is_not_in_the_graph(local):
    local.remember("I'm not allergic to peanuts")
    assert texts(drawn(local, "I'm not allergic to shellfish."))[1:] == [
        "I'm not allergic to shellfish"
    ]
    assert local.triples() == []


def answered(memory):
    memory.add_message("Can it make you sweat?", at="2025-08-01T10:00")
    memory.add_message(
        "It can. How long have you taken sertraline?", "assistant", at="2025-08-01T10:01"
    )
    memory.add_message("since may, for panic attacks", at="2025-08-01T10:02")
    (belief,) = memory.beliefs()
    return belief


def test_an_answer_is_read_with_its_question_and_cites_it(memory):
    belief = answered(memory)
    assert "sertraline" in belief.text
    assert belief.text.endswith("since may (2025-05), for panic attacks")
    own, *context = memory.why(belief.id).evidence
    assert (own.quote, own.is_context) == ("since may, for panic attacks", False)
    assert context and all(each.is_context and "sertraline" in each.quote for each in context)


def test_erasing_a_belief_takes_the_words_that_it_leaned_on(memory):
    memory.erase(answered(memory).id)
    assert "sertraline" not in str(memory.conversation("default"))
    assert memory.doctor() == []


def test_erasing_a_name_takes_the_beliefs_that_repeat_it(memory, db):
    found = drawn(memory, "My daughter Quillon has epilepsy. She loves trains.")
    assert all("Quillon" in text for text in texts(found)) and len(found) == 2
    epilepsy = next(each for each in found if "epilepsy" in each.text)
    assert memory.erase(epilepsy.id).beliefs == 2
    assert "Quillon" not in str(
        [sql(db, f"SELECT text FROM {t}") for t in ("claims", "beliefs", "messages")]
    )
    assert memory.doctor() == []


@pytest.mark.slow
def test_a_very_long_message_is_read_up_to_a_stated_limit(local, tmp_path):
    log = "INFO step done in 4 ms\n" * 2_500
    long = f"I'm a nurse in Leeds. Why does this job fail?\n{log}I play the oboe."
    report = local.import_history(write_lines(tmp_path / "h.jsonl", [line(long)]))
    assert "longer than 50,000 characters" in report.problems[0]
    assert (texts(local.beliefs()), report.unread) == (["I'm a nurse in Leeds"], 0)
    assert "oboe" in local.search("oboe")[0].snippet
    local.import_history(
        write_lines(tmp_path / "h.jsonl", [line("I'm allergic to peanuts.", "2025-01-01", "c2")])
    )
    assert texts(local.beliefs()) == ["I'm a nurse in Leeds", "I'm allergic to peanuts"]


def test_an_answer_is_read_again_when_its_question_arrives_late(local, tmp_path):
    asked = line("How long have you taken sertraline?", "2025-08-01T10:01", role="assistant")
    answer = line("since may, for panic attacks", "2025-08-01T10:02")
    for lines in ([answer], [asked]):
        local.import_history(write_lines(tmp_path / "h.jsonl", lines))
    whole = local.as_user("whole")
    whole.import_history(write_lines(tmp_path / "h.jsonl", [asked, answer]))
    assert local.beliefs() == whole.beliefs() and "sertraline" in local.beliefs()[0].text
