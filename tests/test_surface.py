"""What later releases must keep: the public names, stored data, and the manual's word."""

import asyncio
import dataclasses
import gzip
import inspect
import json
import re
import shutil
from pathlib import Path

import pytest
import typer

import anamnesis
from anamnesis import Memory, records, sources
from anamnesis.cli.app import app
from anamnesis.integrations import langchain, langgraph
from anamnesis.mcp.server import build_server
from anamnesis.store.schema import VERSION
from anamnesis.web.app import build_app
from anamnesis.web.site import Limits, Site

HERE = Path(__file__).parent
PAGES = [HERE.parent / "README.md", *sorted(HERE.parent.glob("docs/*.md"))]
RELEASED = sorted(each.name for each in (HERE / "stores").iterdir())
PRIVATE = {"identity.reflect", "identity.anchor", "identity.portrait", "jobs.upload"}


def _signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=inspect.Parameter.empty) for each in parameters]
    return re.sub(r" at 0x\w+", "", str(inspect.Signature(bare)))


def _library(memory):
    for module in (anamnesis, sources, langchain, langgraph):
        yield from (f"name {module.__name__}.{each}" for each in module.__all__)
    yield f"class Memory{_signature(Memory)}"
    for prefix, owner in (
        ("", memory),
        ("identity.", memory.identity),
        ("tokens.", memory.tokens),
        ("jobs.", memory.jobs),
    ):
        for name in dir(owner):
            if (
                name[0] != "_"
                and callable(method := getattr(owner, name))
                and prefix + name not in PRIVATE
            ):
                yield f"method {prefix}{name}{_signature(method)}"
    for record in (
        *filter(dataclasses.is_dataclass, vars(records).values()),
        sources.Conversation,
        sources.Utterance,
    ):
        yield " ".join(["record", record.__name__, *(f.name for f in dataclasses.fields(record))])


def _flags(command):
    for each in command.params:
        yield from (each.opts[0], *each.secondary_opts)


def _commands(command, name="anamnesis"):
    yield " ".join(["command", name, *_flags(command)])
    for word, inner in getattr(command, "commands", {}).items():
        yield from _commands(inner, f"{name} {word}")


def _served(memory):
    server = build_server(lambda _: memory)
    for tool in asyncio.run(server.list_tools()):
        yield " ".join(["tool", tool.name, *tool.input_schema["properties"]])
    yield from (f"prompt {each.name}" for each in asyncio.run(server.list_prompts()))
    described = build_app(Site(memory, None, 1, None, Limits())).openapi()
    for path, methods in described["paths"].items():
        for method, operation in methods.items():
            body = described["components"]["schemas"].get(f"Body_{operation['operationId']}", {})
            given = [
                each["name"] for each in operation.get("parameters", []) if each["in"] != "path"
            ]
            yield " ".join(["route", method.upper(), path, *given, *body.get("properties", ())])


def surface(memory):
    return sorted([*_library(memory), *_commands(typer.main.get_command(app)), *_served(memory)])


def test_the_public_surface_is_as_pinned(local):
    """A line may be added to `surface.txt`, or gain an optional word. None may lose one."""
    assert surface(local) == (HERE / "surface.txt").read_text().splitlines()


def stored(memory):
    beliefs = memory.beliefs(include_ended=True, include_forgotten=True)
    return [
        [
            [
                b.id,
                b.text,
                b.superseded_by,
                b.forgotten,
                [e.quote for e in memory.why(b.id).evidence],
            ]
            for b in beliefs
        ],
        [each.text for each in memory.identity.history()],
        memory.stats().messages,
    ]


def unpacked(version, target):
    folder = HERE / "stores" / version
    for name in ("memory.db", "dump.jsonl"):
        with gzip.open(folder / f"{name}.gz") as packed, (target / name).open("wb") as file:
            shutil.copyfileobj(packed, file)
    return folder


def test_every_format_before_the_latest_has_a_sample():
    assert set(RELEASED) >= {f"{each:04}" for each in range(1, int(VERSION))}


@pytest.mark.parametrize("version", RELEASED)
def test_what_a_release_stored_opens_whole(tmp_path, memory, version):
    folder = unpacked(version, tmp_path)
    memory.import_history(tmp_path / "dump.jsonl")
    with Memory(tmp_path / "memory.db") as opened:
        for each in (opened, memory):
            assert stored(each) == json.loads((folder / "expected.json").read_text("utf-8"))
            assert each.doctor() == [] and "Porto" in each.search("Porto")[0].message.text


def test_the_librarys_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(
        (HERE.parent / "docs" / "library.md")
        .read_text("utf-8")
        .split("```python")[1]
        .split("```")[0]
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda each: each.name)
def test_the_manual_names_real_files_commands_and_flags(page):
    text, pinned = page.read_text("utf-8"), (HERE / "surface.txt").read_text()
    assert [
        each for each in re.findall(r"\]\(([^#):]+)[#)]", text) if not (page.parent / each).exists()
    ] == []
    for command, rest in re.findall(r"(?:^|`|\$ )anamnesis ([a-z]+)([^`\n#]*)", text, re.MULTILINE):
        lines = " ".join(re.findall(rf"command anamnesis {command}\b.*", pinned)).split()
        assert lines and {
            each.replace("--no-", "--") for each in re.findall(r"--[a-z-]+", rest)
        } <= set(lines), command
