import json
import re
import time

import pytest

from anamnesis.chat import Agent
from anamnesis.providers.api import Prompt, Tool, ToolCall
from anamnesis.providers.llm import Llm
from anamnesis.providers.presets import endpoint
from tests.helpers import day, run, sql, texts
from tests.provider import Fails, Says, Streams

CUT = "(This reply was cut short.)"


def say(agent, text):
    return list(agent.turn(text, "c"))[-1]


def agent_of(memory, provider, name="openai:m"):
    return Agent(memory, Llm(endpoint(name, provider.url)))


def chunk(finish=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return f"data: {json.dumps({'choices': [choice]})}\n\n".encode()


def openai_calling(*calls):
    for index, (name, arguments) in enumerate(calls):
        yield chunk(tool_calls=[{"index": index, "id": "a", "function": {"name": name}}])
        for part in (arguments[:5], arguments[5:]):
            yield chunk(tool_calls=[{"index": index, "function": {"arguments": part}}])
    yield chunk("tool_calls")


def anthropic_calling(*calls):
    def event(kind, **data):
        return f"event: {kind}\ndata: {json.dumps({'type': kind} | data)}\n\n".encode()

    usage = {"input_tokens": 1, "output_tokens": 1}
    yield event("message_start", message={"role": "assistant", "content": [], "usage": usage})
    for index, (name, arguments) in enumerate(calls):
        block = {"type": "tool_use", "id": "a", "name": name, "input": {}}
        yield event("content_block_start", index=index, content_block=block)
        for part in (arguments[:5], arguments[5:]):
            delta = {"type": "input_json_delta", "partial_json": part}
            yield event("content_block_delta", index=index, delta=delta)
    yield event("message_delta", delta={"stop_reason": "tool_use"}, usage=usage)
    yield event("message_stop")


def test_a_model_streams_its_answer_and_cites_what_was_recalled(local, provider):
    peanuts = local.remember("I'm allergic to peanuts")
    provider.answer = lambda request: Says(
        f"No satay {re.search(r'.[a-z2-7]{10}]', str(request))[0]} [aaaaaaaaaa]. I live in Oslo."
    )
    agent = agent_of(local, provider)
    *pieces, turn = agent.turn("Book a Thai dinner", "c")
    assert len(pieces) > 1 and "".join(pieces) == turn.reply
    assert (turn.cited, turn.model, local.beliefs()) == ([peanuts.id], "openai:m", [peanuts])

    for question in ("Why do you think my code is slow?", "What do you know about me?"):
        assert say(agent, question).reply.startswith("No satay")
    assert local.profile().text in provider.requests[-1]["messages"][0]["content"]

    provider.answer = lambda _: Fails(401)
    failed = say(agent, "I work as a nurse.")
    assert "refused" in failed.problem and texts(failed.learned) == ["I work as a nurse"]


@pytest.mark.parametrize(
    ("name", "calling"), [("openai:m", openai_calling), ("anthropic:m", anthropic_calling)]
)
def test_a_model_looks_things_up_cannot_write_and_must_answer(local, provider, name, calling):
    local.add_message("The boiler's code is E119.", "assistant", "other")
    calls = [
        ("search_history", '{"query": "boiler"}'),
        ("remember", '{"text": "I own a yacht"}'),
        ("why", '{"id": 3}'),
        ("why", '{"belief_id": "aaaaaaaaaa"}'),
    ]
    provider.answer = lambda request: (
        Streams(calling(*calls)) if "tools" in request else Says("Done")
    )
    turn = say(agent_of(local, provider, name), "What was that code?")
    assert (turn.reply, turn.problem, local.beliefs()) == ("Done", None, [])
    first, _, last = map(json.dumps, provider.requests)
    assert '"name": "query_beliefs"' in first and '"name": "forget"' not in first
    for given in ("E119", "no such tool", "arguments do not fit", "No belief has the id"):
        assert given in last and given not in first


def test_bedrock_is_given_tools_and_its_calls_are_put_together(monkeypatch):
    from botocore.validate import validate_parameters

    llm = Llm(endpoint("bedrock:m", "http://127.0.0.1:1"))
    shape = llm.api.client.meta.service_model.operation_model("ConverseStream").input_shape

    def converse_stream(**request):
        validate_parameters(request, shape)
        use = {"name": request["toolConfig"]["tools"][0]["toolSpec"]["name"]}
        events = [
            {"contentBlockStart": {"contentBlockIndex": 0, "start": {"toolUse": use}}},
            {"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"toolUse": {"input": "{}"}}}},
            {"messageStop": {"stopReason": "tool_use"}},
        ]
        return {"stream": events}

    monkeypatch.setattr(llm.api.client, "converse_stream", converse_stream)
    prompt = Prompt("Help.", [("user", "Hi")], 10, tools=[Tool("why", "Why.", {"type": "object"})])
    assert list(llm.stream(prompt)) == [ToolCall("why", "{}")]


def test_a_model_that_takes_no_tools_is_asked_without(local, provider):
    refusal = Fails(400, "gemma does not support tools")
    provider.answer = lambda request: refusal if "tools" in request else Says("Hello")
    agent = agent_of(local, provider)
    assert [say(agent, "Hi").reply for _ in range(2)] == ["Hello", "Hello"]
    assert len(provider.requests) == 3


def test_no_part_of_the_prompt_holds_a_secret(local, provider):
    key = "ghp_" + "a1B2c3D4e5F6" * 3
    local.anchor("soul", f"I deploy with {key}")
    lookup = openai_calling(("search_history", json.dumps({"query": f"token {key}"})))
    answers = iter([Streams(lookup), Says(f"It is {key}"), Says("Yes")])
    provider.answer = lambda _: next(answers)
    agent = agent_of(local, provider)
    say(agent, f"Is {key} valid?")
    say(agent, "Are you sure?")
    sent = json.dumps(provider.requests)
    assert "I deploy with" in sent and "You called search_history" in sent and key not in sent


def test_a_reply_that_is_cut_stalled_or_stopped_is_marked(local, provider, monkeypatch):
    def stalling():
        yield chunk(content="Half")
        time.sleep(2)

    agent = agent_of(local, provider)
    provider.answer = lambda _: Says("Half", finish="length")
    *pieces, cut = agent.turn("Hi", "c")
    assert "truncated" in cut.problem and "".join(pieces) == cut.reply == f"Half\n\n{CUT}"

    provider.answer = lambda _: Streams(stalling())
    stopped = agent.turn("Hi", "c")
    next(stopped)
    stopped.close()
    monkeypatch.setattr("anamnesis.providers.stalls.STALL_SECONDS", 0.5)
    assert "sent nothing" in say(agent, "Hi").problem
    assert texts(local.conversation("c").messages) == ["Hi", cut.reply] * 3


def test_with_no_model_it_learns_and_answers_about_the_past(local, file_db, monkeypatch):
    with monkeypatch.context() as clock:
        clock.setattr("anamnesis.times.now", lambda: day("2024-01-01"))
        berlin = local.remember("I live in Berlin")
        local.remember("I have a cat called Miso")
    agent = Agent(local, None)
    moved = say(agent, "I moved to Porto")
    assert moved.reply.startswith("No model is answering")
    assert (texts(moved.learned), texts(moved.ended)) == (["I moved to Porto"], [berlin.text])
    for question in (
        "What did you believe before?",
        "What did you believe last week?",
        "Where did I live before?",
        "Where did I use to live?",
        "Where did I live before September 2025?",
        "What did you believe about where I live before September 2025?",
    ):
        past = say(agent, question).reply
        assert "Berlin" in past and "Porto" not in past, question
    assert say(agent, "How do you know I have a dog?").reply == "I hold no belief that fits."
    assert '"I have a cat called Miso"' in say(agent, "How do you know I have a cat?").reply
    assert say(agent, "What do you know about me?").reply == local.profile().text

    local.erase(berlin.id)
    assert "Berlin" not in str(sql(file_db, "SELECT text FROM messages"))


def test_the_terminal_has_the_same_agent(file_db):
    printed = run(
        "chat", "--db", file_db, input="I work as a nurse.\n\nWhy do you believe that?\n"
    ).stdout
    assert "No model is answering" in printed and '"I work as a nurse" (' in printed
