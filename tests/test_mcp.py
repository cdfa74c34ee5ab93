import asyncio
import json
import os
import subprocess

import pytest
from mcp import Client, StdioServerParameters

from anamnesis.example import EXAMPLE
from anamnesis.mcp.server import build_server
from anamnesis.mcp.tools import ANSWER_CHARACTERS
from tests.helpers import COMMAND, texts


def call(memory, tool, **arguments):
    async def ask():
        async with Client(build_server(lambda _: memory)) as client:
            return await client.call_tool(tool, arguments)

    result = asyncio.run(ask())
    return ("ERROR " if result.is_error else "") + result.content[0].text


@pytest.fixture
def server(file_db, tmp_path):
    """It starts outside this checkout, which it would take for its space."""
    arguments = [*COMMAND[1:], "serve", "--db", file_db]
    return StdioServerParameters(
        command=COMMAND[0], args=arguments, env=dict(os.environ), cwd=tmp_path
    )


def test_a_client_with_the_older_handshake_is_answered(server, local):
    local.remember("I keep bees")

    async def converse():
        async with Client(server, mode="legacy") as client:
            return client.instructions, await client.call_tool("query_beliefs", {"query": "bees"})

    instructions, result = asyncio.run(converse())
    assert "recall" in instructions and "I keep bees" in result.content[0].text


def test_a_real_client_is_answered_before_during_and_after_an_import(server, file_db, local):
    async def converse():
        async with Client(server) as client:

            async def ask(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error
                assert result.structured_content is None
                return result.content[0].text

            assert "recall" in client.instructions
            assert "anamnesis import" in await ask("query_beliefs", query="food")
            importer = subprocess.Popen(
                [*COMMAND, "import", EXAMPLE, "--db", file_db], stdout=subprocess.DEVNULL
            )
            while importer.poll() is None:
                await ask("get_recent_state")
                await asyncio.sleep(0.1)
            assert importer.returncode == 0

            (porto,) = local.beliefs(name="Porto")
            assert "allergic to peanuts" in await ask("query_beliefs", query="allergies")
            assert "Berlin" in await ask("query_beliefs", query="where they live", as_of="2025-06")
            assert "user allergic_to peanuts" in await ask(
                "query_beliefs", query="food", dimension="knowledge_graph"
            )
            assert "Ana works_as vet" in await ask("get_user_context", query="sister")
            scene = await ask("get_context_around", belief_id=f"[{porto.id}]")
            assert all(
                each in scene
                for each in (
                    "2025-09-08",
                    "«I moved to Porto last week»",
                    "Câmara",
                    "Mood at the time",
                )
            )
            assert "Sprout" in await ask("get_recent_state")
            assert "one-star" in await ask("get_decision_pattern", query="shopping")
            assert "sister" in await ask("get_relationship", query="ana")
            assert "no longer: I live in Berlin" in await ask(
                "get_timeline", since="2025-09", until="2025-09"
            )
            assert "peanuts" in await ask("recall", query="Book a Thai dinner")
            assert "sorted(" in await ask("search_history", query="sort dicts", role="assistant")
            assert "Berlin" in await ask("why", belief_id=porto.id)

    asyncio.run(converse())


def test_the_tools_are_small_and_say_what_they_change(local):
    async def listed():
        async with Client(build_server(lambda _: local)) as client:
            return (await client.list_tools()).tools

    tools = asyncio.run(listed())
    assert {tool.name for tool in tools if not tool.annotations.read_only_hint} == {
        "remember",
        "forget",
        "reflect",
        "anchor",
        "submit_claims",
    }
    assert not any("erase" in tool.name for tool in tools)
    assert (
        len(json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools]))
        <= 10_000
    )


def test_an_assistant_disputes_and_ends_only_by_saying_so(local):
    berlin = local.remember("I live in Berlin")
    assert berlin.id in call(local, "remember", text="I live in Lima").partition("It disputes")[2]
    call(local, "remember", text="I live in Lima", replaces=berlin.id)
    (lima,) = local.beliefs()
    assert lima.origin == "assistant"
    call(local, "forget", belief_id=lima.id)
    assert local.beliefs() == []
    for tool in ("why", "get_context_around"):
        assert "Lima" not in call(local, tool, belief_id=lima.id)
    assert texts([local.restore(lima.id)]) == ["I live in Lima"]


def test_the_model_is_told_what_was_wrong(local):
    local.remember("I keep bees")
    assert "No belief has the id 'nope'" in call(local, "why", belief_id="nope")
    assert call(local, "get_timeline", since="whenever").startswith("ERROR")
    assert "Nothing is known of anyone" in call(local, "get_relationship", query="Zed")


def test_answers_are_bounded(local):
    text = "I keep bees" + ", and bees" * 25
    for _ in range(25):
        belief = local.remember(text)
    assert (
        ANSWER_CHARACTERS - 500
        < len(call(local, "why", belief_id=belief.id))
        < ANSWER_CHARACTERS + 100
    )
