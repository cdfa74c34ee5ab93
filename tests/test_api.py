"""One suite for the three ways in: `Memory`, `AsyncMemory` and `connect`."""

import asyncio
import inspect
import json
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest
from mcp import Client

from anamnesis import (
    AsyncMemory,
    Forbidden,
    InvalidInput,
    Memory,
    NotFound,
    StoreError,
    UnreadableHistory,
    connect,
    times,
)
from anamnesis.calls import READING, WRITING
from anamnesis.mcp.server import build_server
from tests.formats import jsonl
from tests.helpers import eventually, line, texts, write_json, write_lines
from tests.server import serving

EXAMPLES = Path(__file__).parent.parent / "examples"


class Awaiting:
    def __init__(self, memory):
        self.memory = memory

    def __getattr__(self, name):
        return lambda *given, **named: asyncio.run(getattr(self.memory, name)(*given, **named))


@pytest.fixture(params=["library", "awaited", "remote"])
def way(request, local):
    if request.param == "remote":
        with serving(local) as site, connect(site.url, local.tokens.create().token) as remote:
            yield remote
    else:
        yield local if request.param == "library" else Awaiting(AsyncMemory(local))


def test_every_way_gives_the_same_records_and_errors(tmp_path, way, local):
    berlin = way.remember("I live in Berlin", date(2024, 1, 15))
    turns = [
        {"role": "system", "content": "I am a pirate."},
        {
            "role": "user",
            "content": [{"type": "text", "text": "I moved to Porto."}, {"type": "image"}],
        },
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "user", "content": [{"type": "tool_result", "content": "I am a robot."}]},
        {"role": "tool", "content": "I live in Oslo."},
    ]
    done = way.add(turns, "c", None, {"plan": "pro"})
    assert (texts(done.messages), texts(done.added)) == (
        ["I moved to Porto."],
        ["I moved to Porto"],
    )
    assert [each.id for each in done.ended] == [berlin.id]
    for name, *given in (
        ("beliefs",),
        ("why", berlin.id),
        ("search", "Porto"),
        ("conversations",),
        ("profile",),
    ):
        assert getattr(way, name)(*given) == getattr(local, name)(*given)
    with pytest.raises(NotFound, match="No belief has the id"):
        way.why("nothing")
    with pytest.raises(InvalidInput, match="metadata"):
        way.add(turns, metadata={"long": "x" * 5_000})
    with pytest.raises(TypeError):
        way.search()

    (tmp_path / "folder").mkdir()
    write_lines(tmp_path / "folder" / "h.jsonl", [line("Hello there")])
    assert way.import_history(tmp_path / "folder", read=False).new_messages == 1
    with pytest.raises(UnreadableHistory):
        way.import_history(write_json(tmp_path / "other.json", [1]))
    assert "Porto" in way.export(tmp_path / "out")[0].read_text()
    assert way.add([{"role": "user", "content": "I keep bees."}], wait=False).added == []
    eventually(lambda: "I keep bees" in texts(way.beliefs()))


def test_no_method_is_left_out():
    public = {name for name in vars(Memory) if name[0] != "_"}
    assert public <= set(dir(AsyncMemory))
    assert inspect.iscoroutinefunction(AsyncMemory.add)
    own_routes = {
        "import_history",
        "export",
        "dump",
        "users",
        "as_user",
        "close",
        "jobs",
        "identity",
    }
    at_the_store = {
        "merge",
        "reindex",
        "ops",
        "consolidate_users",
        "tokens",
        "usual_histories",
        "doctor",
    }
    assert public - READING - WRITING == own_routes | at_the_store


def test_metadata_filters_search_and_beliefs(memory):
    memory.remember("I keep bees", metadata={"app": "garden", "rank": 2, "tags": ["a"]})
    memory.remember("I keep hens", metadata={"app": "garden", "rank": "2"})
    for wanted, found in (
        ({"rank": 2.0}, 1),
        ({"app": "garden"}, 2),
        ({"tags": ["a"], "rank": "2"}, 0),
    ):
        assert (
            len(memory.beliefs(metadata=wanted))
            == len(memory.search("keep", metadata=wanted))
            == found
        )
    assert memory.search("bees")[0].message.metadata["tags"] == ["a"]


def test_a_service_token_acts_for_any_user_and_no_other_token_does(local):
    service, own = local.tokens.create(service=True).token, local.tokens.create().token
    with serving(local) as site:
        connect(site.url, service, user="Zoë/1").add_message("Hello", read=False)
        assert local.as_user("Zoë/1").stats().messages == 1
        assert connect(site.url, service).users() == ["Zoë/1", "default"]
        assert (
            connect(site.url, service).users(1, 1) == connect(site.url, own).users() == ["default"]
        )
        for refused in (connect(site.url, own).as_user("Zoë/1"), connect(site.url, "anm_wrong")):
            with pytest.raises(Forbidden):
                refused.stats()
    with pytest.raises(StoreError, match="cannot be reached"):
        connect(site.url, own).stats()


def test_people_can_move_in_from_other_memories(tmp_path, local):
    kept = {
        "id": "1",
        "memory": "Loves hiking",
        "created_at": "2024-07-20T01:23:45-07:00",
        "user_id": "a",
    }
    graph = jsonl(
        {
            "type": "entity",
            "name": "Ana_Silva",
            "entityType": "person",
            "observations": ["Is a vet"],
        },
        {"type": "relation", "from": "default_user", "to": "Acme", "relationType": "works_at"},
    )
    (tmp_path / "memory.jsonl").write_text(graph)
    local.import_history(
        [write_json(tmp_path / "m.json", {"results": [kept]}), tmp_path / "memory.jsonl"]
    )
    assert {(each.text, each.origin) for each in local.beliefs()} == {
        (text, "imported") for text in ("Loves hiking", "Ana Silva: Is a vet", "user works at Acme")
    }
    with pytest.raises(UnreadableHistory, match="several users"):
        local.import_history(write_json(tmp_path / "all.json", [kept, kept | {"user_id": "b"}]))


def test_tools_take_absent_arguments_and_serve_deep_research(local):
    local.remember("I keep bees", "2020")

    async def converse():
        async with Client(build_server(lambda _: local)) as client:
            tools = [
                t.model_dump(by_alias=True, exclude_none=True)
                for t in (await client.list_tools()).tools
            ]
            assert len(json.dumps(tools)) <= 8_000 and '""' not in json.dumps(tools)
            for absent in (None, "null", ""):
                asked = {"query": "bees"} | dict.fromkeys(("source", "role", "since"), absent)
                assert (
                    "keep bees" in (await client.call_tool("search_history", asked)).content[0].text
                )
            found = await client.call_tool("search", {"query": "bees"})
            assert json.loads(found.content[0].text) == found.structured_content
            for result in found.structured_content["results"]:
                fetched = await client.call_tool("fetch", {"id": result["id"]})
                assert "keep bees" in fetched.structured_content["text"]

    asyncio.run(converse())
    start, end = times.start_of("last March"), times.end_of("last March")
    assert (start.month, start.day, end.day) == (3, 1, 31) and 0 < (times.now() - start).days < 397


@pytest.mark.parametrize("name", ["chatbot.py", "langchain_agent.py"])
@pytest.mark.slow
def test_the_examples_run_with_no_key(name):
    printed = subprocess.check_output([sys.executable, EXAMPLES / name], text=True)
    assert printed.count("allergic to peanuts") == 1
