"""The real client libraries, against each failure that the providers document."""

import io
import json
import socket
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
from botocore.stub import ANY, Stubber

from anamnesis import InvalidInput, Memory, ModelUnavailable, StoreError
from anamnesis.privacy.secrets import redacted
from anamnesis.providers.api import BadReply, Prompt, TooLong
from anamnesis.providers.http import client_options
from anamnesis.providers.llm import Llm, Meter
from anamnesis.providers.presets import endpoint
from anamnesis.providers.roles import Providers
from anamnesis.settings import load_settings, settings_file
from tests.helpers import line, run, texts, write_lines
from tests.provider import Fails, Provider, Says, claim, finding

KEY = "not-a-real-key-0123456789"
PROMPT = Prompt("Reply in json.", [("user", "hello")], 100, {"type": "object"})
BOTH = pytest.mark.parametrize("name", ["openai:m", "anthropic:m"])


@pytest.fixture
def history(tmp_path):
    return write_lines(
        tmp_path / "h.jsonl",
        [line("I keep bees"), line("I play the oboe", "2024-02-01", conversation="c2")],
    )


@pytest.mark.parametrize(
    ("name", "variable", "expected"),
    [
        (
            "deepseek:m",
            "DEEPSEEK_API_KEY",
            {"thinking": {"type": "disabled"}, "response_format": {"type": "json_object"}},
        ),
        ("qwen:m", "DASHSCOPE_API_KEY", {"enable_thinking": False}),
        ("ollama:m", None, {"reasoning_effort": "none", "max_tokens": 100}),
        ("openai:m", "OPENAI_API_KEY", {"model": "m"}),
        (
            "anthropic:m",
            "ANTHROPIC_API_KEY",
            {
                "output_config": {
                    "format": {"type": "json_schema", "schema": PROMPT.schema},
                    "effort": "low",
                }
            },
        ),
    ],
)
def test_each_preset_sends_its_own_key_and_options(provider, monkeypatch, name, variable, expected):
    monkeypatch.setenv("OPENAI_API_KEY", "another-providers-key")
    monkeypatch.setenv(variable or "UNUSED", KEY)
    provider.answer = lambda _: Says('<think>hm</think>\n```json\n{"a": 1}\n```')
    assert Llm(endpoint(name, provider.url)).json(PROMPT, Meter()) == {"a": 1}
    assert expected.items() <= provider.requests[0].items()
    sent = str(provider.headers)
    assert (KEY in sent, "another" in sent, "stainless-os" in sent) == (
        bool(variable),
        False,
        False,
    )


@BOTH
@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (Says("   "), "blank"),
        (Says('{"claims": [', "length"), "truncated"),
        (Says("", refusal="No."), "refused"),
        (Says("{}", "content_filter"), "refused"),
        (Says("Sure! Here you are."), "not JSON"),
        (Says({"facts": []}), "no list"),
        (Says({"claims": [{"quote": 7}]}), "malformed"),
        (b"<html>A proxy's page</html>", "format"),
        (Fails(500), "500"),
        (Fails(400, "data_inspection_failed"), "data_inspection_failed"),
    ],
)
def test_a_bad_reply_is_a_failed_read_and_is_retried_alone(
    provider, file_db, history, name, answer, reason
):
    good = finding(claim("I keep bees"), claim("I play the oboe"))
    provider.answer = lambda request: answer if "oboe" in str(request) else good(request)
    with Memory(file_db, reader=name, base_url=provider.url) as memory:
        report = memory.import_history(history)
        assert (report.read, report.failed_reads, report.unread) == (1, 1, 1)
        assert reason in report.problems[0]
        assert memory.search("oboe")[0].message.text == "I play the oboe"

        provider.answer, provider.requests = good, []
        assert memory.import_history(history).failed_reads == 0
        assert ["oboe" in str(each) for each in provider.requests] == [True]
        assert texts(memory.beliefs()) == ["I keep bees", "I play the oboe"]


@BOTH
@pytest.mark.parametrize(
    ("answer", "remedy"),
    [
        (Fails(401, f"Incorrect API key provided: {KEY}"), "Check .*_API_KEY"),
        (Fails(402), "no balance"),
        (Fails(429, "insufficient_quota"), "no balance"),
        (Fails(400, "Your credit balance is too low"), "no balance"),
        (Fails(400, "You have reached your specified API usage limits."), "spending limit"),
        (Fails(429, "enforced_spend_limit_reached"), "spending limit"),
        (Fails(404), "has no model m"),
        (Fails(400, "Model Not Exist"), "has no model m"),
        (Fails(429, headers={"Retry-After": "86400"}), "within its limits"),
    ],
)
def test_what_no_retry_cures_stops_at_once(
    provider, monkeypatch, file_db, history, name, answer, remedy
):
    monkeypatch.setenv(f"{name[:-2].upper()}_API_KEY", KEY)
    provider.answer = lambda _: answer
    with Memory(file_db, reader=name, base_url=provider.url, concurrency=1) as memory:
        with pytest.raises(ModelUnavailable, match=remedy) as caught:
            memory.import_history(history)
        assert (len(provider.requests), memory.stats().unread) == (1, 2)
    assert KEY not in str(caught.value)
    assert caught.value.__cause__ is None


@BOTH
def test_a_server_that_is_down_is_named(name):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(ModelUnavailable, match=f"nothing answered at {url}"):
            Llm(endpoint(name, url)).json(PROMPT, Meter())


@BOTH
def test_a_rate_limit_is_waited_out_as_asked(provider, name):
    answers = [Fails(429, headers={"Retry-After": "0.4"}), Fails(503), Says({})]
    provider.answer, started = lambda _: answers.pop(0), time.monotonic()
    assert Llm(endpoint(name, provider.url)).json(PROMPT, Meter()) == {}
    assert time.monotonic() - started >= 0.4


def test_qwens_throttle_is_waited_out(provider):
    throttle = Fails(429, "insufficient_quota: You exceeded your current quota, check your plan")
    answers = [throttle] * 4 + [Says({})]
    provider.answer = lambda _: answers.pop(0)
    assert Llm(endpoint("qwen:m", provider.url)).json(PROMPT, Meter()) == {}


def test_a_reply_that_broke_its_schema_is_discarded(provider):
    provider.answer = lambda _: Says({}, "schema_enforcement_failed")
    with pytest.raises(BadReply, match="malformed"):
        Llm(endpoint("anthropic:m", provider.url)).json(PROMPT, Meter())


def hosted(name, provider):
    """With the options for the provider's own address, but sent to the stand-in."""
    real = endpoint(name)
    return Llm(replace(real, preset=replace(real.preset, url=provider.url)))


@pytest.mark.parametrize(
    ("name", "refusal"),
    [
        ("openai:m", "Unrecognized request argument supplied: reasoning_effort"),
        ("anthropic:m", "This model does not support the effort parameter."),
    ],
)
def test_a_model_is_given_little_effort_and_room_to_think_unless_it_refuses(
    provider, name, refusal
):
    provider.answer = lambda request: Fails(400, refusal) if "effort" in str(request) else Says({})
    llm = hosted(name, provider)
    assert (llm.json(PROMPT, Meter()), llm.json(PROMPT, Meter())) == ({}, {})
    assert list(hosted(name, provider).stream(PROMPT)) == ["{}"]
    limit_name = llm.endpoint.preset.limit_name
    asked = [("effort': 'low'" in str(each), each[limit_name]) for each in provider.requests]
    assert asked == [(True, 4100), (False, 100), (False, 100), (True, 4100), (False, 100)]
    assert "json_schema" in str(provider.requests[2])


def test_claude_on_bedrock_is_given_little_effort_unless_it_refuses(provider):
    refusal = "This model does not support the effort parameter."
    refused = Fails(400, refusal, {"x-amzn-ErrorType": "ValidationException"})
    answers = [refused, json.dumps(_conversed("{}")).encode()]
    provider.answer = lambda _: answers.pop(0)
    llm = Llm(endpoint("bedrock:global.anthropic.m", provider.url))
    assert llm.json(PROMPT, Meter()) == {}
    asked = [(set(each["outputConfig"]), each["inferenceConfig"]) for each in provider.requests]
    assert asked == [
        ({"textFormat", "effort"}, {"maxTokens": 4100}),
        ({"textFormat"}, {"maxTokens": 100}),
    ]


def test_an_estimate_counts_thinking(provider, file_db, history):
    def expected(reader):
        with Memory(file_db, reader=reader, base_url=provider.url, context=16_384) as memory:
            return memory.import_history(history, dry_run=True).usage

    thinking, plain = expected("anthropic:m"), expected("deepseek:m")
    assert thinking.output_tokens == plain.output_tokens + 1_000 * plain.requests


@pytest.mark.parametrize("name", ["ollama:m", "anthropic:m", "bedrock:m"])
@pytest.mark.parametrize(("variable", "scheme"), [("http_proxy", "http"), ("all_proxy", "socks5")])
def test_a_model_on_this_machine_is_reached_past_any_proxy(
    provider, monkeypatch, name, variable, scheme
):
    provider.answer = lambda _: (
        json.dumps(_conversed("{}")).encode() if name == "bedrock:m" else Says({})
    )
    with Provider() as proxy:
        monkeypatch.setenv(variable, f"{scheme}://127.0.0.1:{proxy.server_port}")
        monkeypatch.setenv("no_proxy", "")
        url = provider.url.replace("127.0.0.1", "localhost")
        assert (Llm(endpoint(name, url)).json(PROMPT, Meter()), proxy.requests) == ({}, [])


def test_a_proxy_that_cannot_be_used_is_explained(monkeypatch):
    monkeypatch.setenv("all_proxy", "socks5://127.0.0.1:1")
    monkeypatch.setitem(sys.modules, "socksio", None)
    with pytest.raises(ModelUnavailable, match="socksio"):
        client_options(endpoint("openai:m", "https://models.invalid/v1"))


def test_a_server_without_schemas_is_asked_for_plain_json(provider):
    refusal = Fails(400, "This response_format type is unavailable now")
    provider.answer = lambda request: refusal if "json_schema" in str(request) else Says({})
    llm = Llm(endpoint("openai:m", provider.url))
    assert [llm.json(PROMPT, Meter()), llm.json(PROMPT, Meter()), len(provider.requests)] == [
        {},
        {},
        3,
    ]


@pytest.mark.parametrize("kept", [2050, 4096])
def test_a_prompt_that_the_server_cut_is_noticed(provider, kept):
    provider.answer = lambda _: Says({}, prompt_tokens=kept)
    with pytest.raises(TooLong, match="OLLAMA_CONTEXT_LENGTH"):
        Llm(endpoint("ollama:m", provider.url)).json(
            Prompt("", [("user", "word " * 4000)], 10), Meter()
        )


@BOTH
def test_replies_stream(provider, name):
    provider.answer = lambda _: Says("One, two, three.")
    assert list(Llm(endpoint(name, provider.url)).stream(PROMPT)) == ["One, tw", "o, thre", "e."]


def _conversed(text, reason="end_turn"):
    return {
        "output": {"message": {"role": "assistant", "content": [{"text": text}]}},
        "stopReason": reason,
        "usage": {"inputTokens": 9, "outputTokens": 2, "totalTokens": 11},
        "metrics": {"latencyMs": 1},
    }


def test_bedrock(provider):
    llm = Llm(endpoint("bedrock:a.b-v1:0"))
    plain = {"modelId": "a.b-v1:0", "system": ANY, "messages": ANY, "inferenceConfig": ANY}
    with Stubber(llm.api.client) as stub:
        stub.add_client_error("converse", "ThrottlingException")
        stub.add_response("converse", _conversed("{}"), plain | {"outputConfig": ANY})
        assert (llm.json(PROMPT, meter := Meter()), meter.usage.input_tokens) == ({}, 9)

        stub.add_client_error("converse", "ValidationException", "no support for outputConfig")
        stub.add_response("converse", _conversed("[]"), plain)
        assert llm.json(PROMPT, Meter()) == []

        for reason, said in (
            ("max_tokens", "truncated"),
            ("guardrail_intervened", "refused"),
            ("malformed_model_output", "malformed"),
        ):
            stub.add_response("converse", _conversed("{}", reason))
            with pytest.raises(BadReply, match=said):
                llm.json(PROMPT, Meter())

        stub.add_client_error("converse", "AccessDeniedException")
        with pytest.raises(ModelUnavailable, match="AccessDeniedException"):
            llm.json(PROMPT, Meter())

        body = io.BytesIO(b'{"embedding": [0.5, 1]}')
        stub.add_response("invoke_model", {"body": body, "contentType": "application/json"})
        assert llm.embed(["tea"]) == [[0.5, 1]]


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("my password is hunter2 ok", "hunter2"),
        ('{"api_key": "abc def"}', "abc def"),
        ("DB_PASSWORD=tr0ub4dor", "tr0ub4dor"),
        ("Authorization: Bearer abcdefgh.ijkl", "abcdefgh"),
        ("postgres://me:s3cret@db/x", "s3cret"),
        ("use sk-proj-abcdefgh12345678 please", "abcdefgh"),
        ("-----BEGIN KEY-----\nMIIE\nabcd\n-----END KEY-----", "abcd"),
        ("my seed phrase is apple boat cat", "boat"),
        ("Mein Passwort ist Sonne99", "Sonne99"),
        ("我的密码是abc123，别说", "abc123"),
    ],
)
def test_secrets_are_redacted(text, secret):
    assert secret not in redacted(text)


def test_ordinary_words_are_not_redacted():
    text = "I forgot my password again. The secret is salt. 我从2019年开始在Google做工程师已经很多年了真的很久很久"
    assert redacted(text) == text


def test_a_key_in_the_environment_is_not_consent(provider, monkeypatch, local, history):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    assert (local.import_history(history).read, provider.requests) == (2, [])


def test_the_command_reads_its_choice_from_the_file_and_fails_on_a_failed_read(
    provider, monkeypatch, file_db, history
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    settings_file().parent.mkdir(parents=True)
    settings_file().write_text(f'reader = "openai:m"\nbase_url = "{provider.url}"\nconcurrency = 2')
    echo = Says({"claims": [claim("I keep bees", f"I keep bees {KEY}")]})
    provider.answer = lambda request: echo if "bees" in str(request) else Fails(400, KEY)
    done = run("import", history, "--db", file_db, "--json")
    assert (done.returncode, json.loads(done.stdout)["failed_reads"]) == (1, 1)
    assert KEY not in done.stdout + done.stderr
    assert not any(KEY.encode() in each.read_bytes() for each in Path(file_db).parent.iterdir())


def test_a_url_stays_with_the_provider_that_it_was_set_with(monkeypatch):
    local = "http://127.0.0.1:1/v1"
    monkeypatch.setenv("ANAMNESIS_JUDGE", "openai:m")
    monkeypatch.setenv("ANAMNESIS_BASE_URL", local)
    monkeypatch.setenv("DEEPSEEK_API_KEY", KEY)
    for reader in ("local", "deepseek:m"):
        chosen = Providers(load_settings(reader=reader))
        assert chosen.judge.endpoint.preset.url == local
    assert "deepseek" in chosen.reader.endpoint.preset.url

    monkeypatch.setenv("ANAMNESIS_JUDGE", "deepseek:m")
    other = "http://127.0.0.1:2/v1"
    chosen = Providers(load_settings(embedder="openai:e", base_url=other))
    assert chosen.embedder_name("openai:e") == f"openai:e at {other}"
    assert chosen.judge.endpoint.preset.url == local


@pytest.mark.parametrize(
    "options",
    [
        {"reader": "gpt"},
        {"reader": "acme:m"},
        {"reader": "openai:m", "base_url": "localhost:8080"},
        {"reader": "openai:m", "base_url": "http://me:key@localhost"},
        {"reader": "openai:m", "price": "cheap"},
        {"concurrency": 0},
    ],
)
def test_a_bad_choice_is_refused(file_db, options):
    with pytest.raises(InvalidInput):
        Memory(file_db, **options)


def test_a_providers_embedder_serves_search_only_while_it_is_named(provider, db, history):
    with Memory(db, embedder="openai:e", base_url=provider.url) as memory:
        memory.import_history(history)
        assert memory.search("oboeist")[0].message.text == "I play the oboe"
        sent = len(provider.requests)
        assert texts(memory.beliefs(query="beekeeping")) == ["I keep bees"]
        assert (len(provider.requests), memory.doctor()) == (sent, [])
    with Memory(db) as memory:
        with pytest.raises(StoreError, match="Name it in the embedder setting"):
            memory.search("bees")
        assert memory.reindex("english") == 2
        assert len(provider.requests) == sent
