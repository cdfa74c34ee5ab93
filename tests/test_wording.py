import pytest

from anamnesis.reading import wording
from anamnesis.reading.relations import is_denied


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("[and I hate bright lights and]", "I hate bright lights"),
        ("[I keep him on the lead, as]", "I keep him on the lead"),
        ("[I have been vegan ever since.]", "I have been vegan ever since"),
        ("[I live in Portland, OR]", "I live in Portland, OR"),
        ("[I play in a band]", "I play in a band"),
        ("[I really like the movie ']Heat' a lot", "I really like the movie 'Heat'"),
        ('[I loved "The Left Hand] of Darkness".', 'I loved "The Left Hand of Darkness"'),
        ("[I loved “Stoner]”.", "I loved “Stoner”"),
        ('"[Dune" is my favourite]', '"Dune" is my favourite'),
        ("[I have a dog (a collie]) too", "I have a dog (a collie)"),
        ("[I love the '80s], it's true", "I love the '80s"),
        ("[I'm Ana's brother], she's 9", "I'm Ana's brother"),
    ],
)
def test_a_clause_loses_its_ties_and_keeps_its_titles_whole(text, kept):
    start, end = text.index("["), text.index("]") - 1
    plain = text.replace("[", "").replace("]", "")
    assert plain[slice(*wording.trimmed(plain, start, end))] == kept


@pytest.mark.parametrize(
    ("clause", "name", "worded"),
    [
        ("[she's] a vet", "my sister Ana", "my sister Ana is a vet"),
        ("[hes] been ill", "your dad", "my dad has been ill"),
        ("[her] dog is deaf", "Ana", "Ana's dog is deaf"),
        ("I love [her] books", "Tana French's", "I love Tana French's books"),
        ("I live with [her] now", "My aunt", "I live with my aunt now"),
        ("[they're] twins", "my sons", "my sons are twins"),
        ("I work [there]", "Lidl", "I work there (Lidl)"),
    ],
)
def test_a_name_takes_its_pronouns_place(clause, name, worded):
    place = clause.index("["), clause.index("]") - 1
    assert wording.with_name(clause.replace("[", "").replace("]", ""), place, name) == worded


@pytest.mark.parametrize(
    ("clause", "lead", "worded"),
    [
        ("Hate olives", "I", "I hate olives"),
        ("As a paramedic", "I'm", "I'm a paramedic"),
        ("my aunt Mo", "I have a", "I have an aunt Mo"),
        ("our two kids", "I have", "I have two kids"),
        ("my son is six", "I have a", "my son is six"),
        ("we rent", "I", "we rent"),
        ("my children's", "I have a", "I have children"),
        ("my boss Kim", "I have a", "I have a boss Kim"),
        ("doing a pottery class", "I", "I'm doing a pottery class"),
    ],
)
def test_a_lead_completes_a_fragment_and_leaves_a_sentence_alone(clause, lead, worded):
    assert wording.with_lead(clause, lead) == worded


@pytest.mark.parametrize(
    ("reply", "question"),
    [
        ("That is common. How long have you had it? Let me know.", "How long have you had it?"),
        ("Tell me:\n- **Where do you live?**", "Where do you live?"),
        ("Age? Weight? Height?", None),
        ("That is common.", None),
    ],
)
def test_an_answer_is_tied_only_to_a_question_that_it_must_be_to(reply, question):
    found = wording.question_in(reply)
    assert (found and reply[slice(*found)]) == question


@pytest.mark.parametrize(
    ("clause", "statement"),
    [
        ("im vegan and i cook", "I'm vegan and I cook"),
        ("iPhone user", "iPhone user"),
        ("main.py is generated", "main.py is generated"),
        ("I work in IT", "I work in IT"),
        ("Coeliac", None),
        ("she moved out", None),
        ("my dad", None),
        ("I love them", None),
        ("they remind me of home", None),
    ],
)
def test_a_statement_makes_sense_alone(clause, statement):
    assert wording.finished(clause) == statement


@pytest.mark.parametrize(
    ("relation", "target", "text", "denied"),
    [
        ("allergic_to", "peanuts", "I'm not allergic to peanuts", True),
        ("works_at", "Stripe", "I no longer work at Stripe", True),
        ("likes", "Queen", "I used to love Queen", True),
        ("dislikes", "olives", "I used to hate olives", True),
        ("dislikes", "olives", "I don't like olives", False),
        ("allergic_to", "nuts", "I can't eat nuts", False),
        ("works_at", "Datadog", "I left Stripe and now work at Datadog", False),
    ],
)
def test_what_is_denied_gives_no_triple(relation, target, text, denied):
    assert is_denied(relation, target, text) is denied
