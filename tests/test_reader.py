import pytest

from anamnesis.dates import stated_date
from anamnesis.reading.wording import standing_alone, trimmed
from anamnesis.secrets import holds_secret
from tests.helpers import day, line, texts, write_lines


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


@pytest.mark.parametrize(
    ("clause", "kept"),
    [
        ("and I hate bright lights and", "I hate bright lights"),
        ("I keep him on the lead, as", "I keep him on the lead"),
        ("I have been vegan ever since.", "I have been vegan ever since"),
        ("I live in Portland, OR", "I live in Portland, OR"),
        ("I play in a band", "I play in a band"),
    ],
)
def test_a_clause_loses_the_words_that_tied_it_to_the_next(clause, kept):
    assert clause[slice(*trimmed(clause, 0, len(clause)))] == kept


def test_a_fact_at_the_end_of_a_long_message_is_found(local):
    filler = (
        "How does the scheduler pick the next task? Does it matter how long each one waits? " * 30
    )
    assert texts(drawn(local, f"{filler}By the way, I'm allergic to penicillin.")) == [
        "I'm allergic to penicillin"
    ]


def test_other_languages_are_counted_and_stay_searchable(tmp_path, local):
    lines = [
        line("Ich wohne seit Mai in Leipzig und arbeite als Lehrerin."),
        line("我住在上海，对花生过敏。"),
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


@pytest.mark.parametrize(
    ("clause", "subject", "statement"),
    [
        ("im vegan and i cook", None, "I'm vegan and I cook"),
        ("she's a vet", "my sister Ana", "My sister Ana's a vet"),
        ("her dog is deaf", "Ana", "Ana's dog is deaf"),
        ("due in May", "the thesis", "The thesis: due in May"),
        ("iPhone user", None, "iPhone user"),
        ("she moved out", None, None),
        ("my dad", None, None),
        ("I love them", None, None),
        ("I work in IT", None, "I work in IT"),
        ("your help means a lot to me", None, None),
        ("they remind me of home", None, None),
    ],
)
def test_a_statement_makes_sense_alone(clause, subject, statement):
    assert standing_alone(clause, subject) == statement


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I lived in Oslo until 2019", ("until", "2019-01-01", "2020-01-01")),
        ("I was at Acme from 2015 to March 2018", ("until", "2018-03-01", "2018-04-01")),
        ("Vegan since 3 May 2021", ("since", "2021-05-03", "2021-05-04")),
        ("We married on December 31, 2020", ("in", "2020-12-31", "2021-01-01")),
        ("My lease runs until 2024", None),
        ("I retire in 2031", None),
        ("I drive a 2012 Civic", None),
        ("I moved on 31 February 2020", None),
    ],
)
def test_stated_dates(text, expected):
    found = stated_date(text, day("2024-06-01"))
    assert expected == (found and (found.kind, str(found.start.date()), str(found.end.date())))
