"""Each way in which a provider's stream can end early, through the real client libraries."""

import json
import struct
import time
import zlib

import pytest

from anamnesis.providers.api import BadReply, Prompt
from anamnesis.providers.llm import Llm
from anamnesis.providers.presets import endpoint
from tests.provider import Says, Streams

PROMPT = Prompt("Be brief.", [("user", "hello")], 100)
BOTH = pytest.mark.parametrize("name", ["openai:m", "anthropic:m"])


def heard(provider, name):
    """The text that came, and the reason if it then failed."""
    text = ""
    try:
        for piece in Llm(endpoint(name, provider.url)).stream(PROMPT):
            text += piece
    except BadReply as error:
        return text, str(error)
    return text, None


def event(kind, **data):
    return f"event: {kind}\ndata: {json.dumps({'type': kind} | data)}\n\n".encode()


def chunk(finish=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return f"data: {json.dumps({'choices': [choice]})}\n\n".encode()


def frame(kind, **data):
    """One message of AWS's binary event stream."""
    sort = "exception" if kind.endswith("Exception") else "event"
    headers = b""
    for name, value in {":message-type": sort, f":{sort}-type": kind}.items():
        headers += bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value))
        headers += value.encode()
    payload = json.dumps(data).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    message = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + payload
    return message + struct.pack(">I", zlib.crc32(message))


def bedrock_says(text, reason):
    said = frame("contentBlockDelta", delta={"text": text}, contentBlockIndex=0)
    return Streams([said, frame("messageStop", stopReason=reason)] if reason else [said])


@BOTH
@pytest.mark.parametrize(
    ("finish", "problem"),
    [
        ("length", "the reply was truncated"),
        ("content_filter", "the model refused"),
        (None, "the reply broke off"),
    ],
)
def test_a_cut_reply_fails_after_its_text(provider, name, finish, problem):
    provider.answer = lambda _: Says("Do not take", finish)
    assert (heard(provider, name), len(provider.requests)) == (("Do not take", problem), 1)


@pytest.mark.parametrize(
    ("reason", "problem"),
    [("end_turn", None), ("max_tokens", "the reply was truncated"), (None, "the reply broke off")],
)
def test_bedrocks_reply_is_whole_only_if_it_says_so(provider, reason, problem):
    provider.answer = lambda _: bedrock_says("Do not take", reason)
    assert heard(provider, "bedrock:m") == ("Do not take", problem)


def test_anthropics_overload_inside_a_stream_is_retried(provider):
    opening = {"role": "assistant", "content": [], "usage": {"input_tokens": 1, "output_tokens": 1}}
    overload = event("error", error={"type": "overloaded_error", "message": "Overloaded"})
    answers = [Streams([event("message_start", message=opening), overload]), Says("Yes.")]
    provider.answer = lambda _: answers.pop(0)
    assert heard(provider, "anthropic:m") == ("Yes.", None)


def test_an_error_inside_openais_stream_keeps_its_meaning(provider):
    def failing(kind, message):
        error = json.dumps({"error": {"type": kind, "message": message}})
        return Streams([chunk(role="assistant"), f"data: {error}\n\n".encode()])

    answers = [failing("server_error", "Sorry"), failing("invalid_request_error", "context length")]
    provider.answer = lambda _: answers.pop(0)
    assert heard(provider, "openai:m") == ("", "the prompt is too long for the model")


@pytest.mark.parametrize(
    "code", ["throttlingException", "serviceUnavailableException", "modelStreamErrorException"]
)
def test_a_passing_fault_inside_bedrocks_stream_is_retried(provider, code):
    fault = [frame("messageStart", role="assistant"), frame(code, message="Too many tokens")]
    answers = [Streams(fault), bedrock_says("Yes.", "end_turn")]
    provider.answer = lambda _: answers.pop(0)
    assert heard(provider, "bedrock:m") == ("Yes.", None)


def slowly(part, times):
    for _ in range(times):
        yield part
        time.sleep(0.1)


@pytest.mark.parametrize(
    ("name", "ping"), [("openai:m", b": keep-alive\n\n"), ("anthropic:m", event("ping"))]
)
def test_a_stream_of_nothing_but_pings_is_given_up_once(provider, monkeypatch, name, ping):
    monkeypatch.setattr("anamnesis.providers.stalls.STALL_SECONDS", 0.5)
    provider.answer = lambda _: Streams(slowly(ping, 20))
    assert heard(provider, name) == ("", "the model sent nothing for 0.5 seconds")
    assert len(provider.requests) <= 1


def test_thinking_is_no_stall(provider, monkeypatch):
    def thoughtful():
        yield from slowly(chunk(reasoning_content="hm"), 15)
        yield chunk("stop", content="Yes.")

    provider.answer = lambda _: Says("The client's first use is slow.")
    heard(provider, "openai:m")
    monkeypatch.setattr("anamnesis.providers.stalls.STALL_SECONDS", 1)
    provider.answer = lambda _: Streams(thoughtful())
    assert heard(provider, "openai:m") == ("Yes.", None)
