import re

from anamnesis.chat import Agent
from anamnesis.providers.llm import Llm
from anamnesis.providers.presets import endpoint
from tests.helpers import day, run, sql, texts
from tests.provider import Fails, Says


def say(agent, text):
    return list(agent.turn(text, "c"))[-1]


def test_a_model_streams_its_answer_and_cites_what_was_recalled(local, provider):
    peanuts = local.remember("I'm allergic to peanuts")
    provider.answer = lambda request: Says(
        f"No satay {re.search(r'.[a-z2-7]{10}]', str(request))[0]} [aaaaaaaaaa]. I live in Oslo."
    )
    agent = Agent(local, Llm(endpoint("openai:m", provider.url)))
    *pieces, turn = agent.turn("Book a Thai dinner", "c")
    assert len(pieces) > 1 and "".join(pieces) == turn.reply
    assert (turn.cited, turn.model, local.beliefs()) == ([peanuts.id], "openai:m", [peanuts])

    assert '"I\'m allergic to peanuts"' in say(agent, "Why do you believe that?").reply
    assert len(provider.requests) == 1

    for question in ("What do you think about my plan?", "How do you know if peanuts are bad?"):
        assert say(agent, question).model

    provider.answer = lambda _: Fails(401)
    failed = say(agent, "I work as a nurse.")
    assert "refused" in failed.problem and texts(failed.learned) == ["I work as a nurse"]


def test_with_no_model_it_learns_and_answers_about_the_past(local, file_db, monkeypatch):
    with monkeypatch.context() as clock:
        clock.setattr("anamnesis.times.now", lambda: day("2024-01-01"))
        berlin = local.remember("I live in Berlin")
    agent = Agent(local, None)
    moved = say(agent, "I moved to Porto")
    assert moved.reply.startswith("No model is answering")
    assert (texts(moved.learned), texts(moved.ended)) == (["I moved to Porto"], [berlin.text])
    past = say(agent, "What did you believe last week?").reply
    assert "Berlin" in past and "Porto" not in past

    local.erase(berlin.id)
    assert "Berlin" not in str(sql(file_db, "SELECT text FROM messages"))


def test_the_terminal_has_the_same_agent(file_db):
    printed = run(
        "chat", "--db", file_db, input="I work as a nurse.\n\nWhy do you believe that?\n"
    ).stdout
    assert "No model is answering" in printed and '"I work as a nurse" (' in printed
