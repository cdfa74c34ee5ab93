"""Setting up each client, and Claude Code's hooks."""

import json
import runpy
import sys
import tomllib
from pathlib import Path

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage

from anamnesis import InvalidInput
from anamnesis.integrations import client_files, clients
from anamnesis.integrations.langchain import AnamnesisChatMessageHistory, anamnesis_tools
from tests.formats import jsonl, record
from tests.helpers import eventually, run, texts

ROOT = Path(__file__).parent.parent
JSON = '\ufeff{"theme": "dünkel",\r\n "mcpServers": {"other": {"command": "x"}}, "hooks": {"SessionStart": [{"hooks": []}]}}'
TOML = '# Mine\nmodel = "x"\n\n[mcp_servers.other]\ncommand = "x"\n'


def set_up(client, undo=False):
    clients.planned(client, ["--db", "m.db"], undo=undo).make(undo=undo)


def written(client, text):
    path = clients.configuration(client)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize("client", client_files.CLIENTS)
def test_setup_keeps_the_rest_runs_twice_and_is_undone(client):
    original = TOML if client == "codex" else JSON
    path = written(client, original)
    set_up(client)
    once = path.read_text("utf-8")
    set_up(client)
    assert path.read_text("utf-8") == once
    assert once.count(sys.executable) == (3 if client == "claude-code-hooks" else 1)
    assert "other" in once and ("# Mine" in once or "dünkel" in once)
    assert (tomllib.loads if client == "codex" else json.loads)(once)
    assert Path(f"{path}.before-anamnesis").read_bytes() == original.encode()
    set_up(client, undo=True)
    assert path.read_bytes() == original.encode()


@pytest.mark.parametrize("client", ["cursor", "codex"])
def test_undo_removes_a_file_that_setup_made(client):
    set_up(client)
    set_up(client, undo=True)
    assert not list(clients.configuration(client).parent.iterdir())


def test_undo_does_not_bring_back_an_earlier_setup():
    clients.planned("cursor", ["--db", "earlier.db"], undo=False).make(undo=False)
    set_up("cursor")
    set_up("cursor", undo=True)
    assert "anamnesis" not in clients.configuration("cursor").read_text()


def test_undo_keeps_later_changes():
    path = written("cursor", "{}")
    set_up("cursor")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"later": 1}))
    set_up("cursor", undo=True)
    assert json.loads(path.read_text()) == {"later": 1}


@pytest.mark.parametrize(
    ("client", "text"),
    [
        ("cursor", "{ // hi\n}"),
        ("cursor", "[]"),
        ("cursor", '{"mcpServers": []}'),
        ("codex", "a = "),
    ],
)
def test_a_file_that_cannot_be_understood_is_left_alone(client, text):
    path = written(client, text)
    with pytest.raises(InvalidInput, match="left alone"):
        set_up(client)
    assert [each.read_text() for each in path.parent.iterdir()] == [text]


@pytest.mark.parametrize(
    ("platform", "folder"),
    [("darwin", "Library/Application Support"), ("win32", "AppData/Roaming")],
)
def test_claude_desktop_is_found_on_each_platform(monkeypatch, platform, folder):
    monkeypatch.setattr(sys, "platform", platform)
    assert clients.configuration("claude-desktop").parent == Path.home() / folder / "Claude"


def test_the_command_checks_that_the_server_starts_without_a_path(file_db, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "would change" in run("setup", "cursor", "--dry-run", "--db", file_db).stdout
    assert not clients.configuration("cursor").exists()
    assert "The server starts, with 19 tools" in run("setup", "cursor", "--db", file_db).stdout


def hook(name, db, **event):
    """As the plugins run it."""
    files = (
        json.loads(each.read_text())["hooks"] for each in ROOT.glob("plugin/*/hooks/hooks.json")
    )
    (entry,) = (each[name][0]["hooks"][0] for each in files if name in each)
    done = run(*entry["args"], "--db", db, input=json.dumps(event | {"hook_event_name": name}))
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]


def test_the_hooks_load_recall_and_learn_but_never_learn_back(tmp_path, file_db, local):
    local.anchor("soul", "Kind. " * 9000)
    local.remember("I'm allergic to peanuts")
    opening = hook("SessionStart", file_db, source="startup")
    assert "Kind." in opening and len(opening) < 10_000
    assert (
        hook("UserPromptSubmit", file_db, prompt="What is the syntax of a Python for loop?") == ""
    )
    recalled = hook("UserPromptSubmit", file_db, prompt="Book a Thai dinner")
    assert "peanuts" in recalled

    said = record("1", f"{recalled}\nI work as a nurse."), record("2", "Noted.", "assistant")
    (tmp_path / "crashed.jsonl").write_text(jsonl(*(each | {"cwd": "/x/shop"} for each in said)))
    assert "nurse" not in hook("SessionStart", file_db, transcript_path=str(tmp_path / "t.jsonl"))
    eventually(lambda: len(local.beliefs()) == 2, seconds=90)
    assert "Summary: Noted." in hook("SessionStart", file_db, cwd="/x/shop")
    assert "Noted" not in hook("SessionStart", file_db, cwd="/x/blog")
    for number, name in enumerate(("PreCompact", "SessionEnd"), 3):
        (tmp_path / "t.jsonl").write_text(jsonl(record(name, name, "assistant", thread="s2")))
        hook(name, file_db, transcript_path=str(tmp_path / "t.jsonl"))
        eventually(lambda number=number: local.stats().messages == number)
    assert [(b.text, b.mention_count) for b in local.beliefs()] == [
        ("I work as a nurse", 1),
        ("I'm allergic to peanuts", 1),
    ]


@pytest.mark.parametrize(
    ("words", "sent"),
    [
        ([], ""),
        (["prompt", "--nonsense"], "{}"),
        (["prompt"], "{"),
        (["session-start", "--db", "/"], "{}"),
    ],
)
def test_a_hook_never_fails_the_client(words, sent):
    done = run("hook", *words, input=sent)
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (0, "", False)


def test_the_marketplace_names_plugins_that_exist():
    for each in json.loads((ROOT / ".claude-plugin" / "marketplace.json").read_text())["plugins"]:
        manifest = ROOT / each["source"] / ".claude-plugin" / "plugin.json"
        assert json.loads(manifest.read_text())["name"] == each["name"]


def test_the_retriever_and_tools_outlive_langchains_deprecated_class(monkeypatch, local):
    monkeypatch.setitem(sys.modules, "langchain_core.chat_history", None)
    loaded = runpy.run_path(str(ROOT / "src/anamnesis/integrations/langchain.py"))
    assert "recall" in [each.name for each in loaded["anamnesis_tools"](local)]


def test_langchains_history_learns_from_the_human_alone(local):
    history = AnamnesisChatMessageHistory("c", local)
    kept = [HumanMessage("I work as a nurse."), AIMessage("I live in Oslo.")]
    history.add_messages([SystemMessage("I am a pirate."), *kept])
    assert (history.messages, texts(local.beliefs())) == (kept, ["I work as a nurse"])
    history.clear()
    assert (history.messages, local.beliefs()) == ([], [])
    why = next(each for each in anamnesis_tools(local) if each.name == "why")
    assert "No belief has the id" in why.invoke({"belief_id": "x"})
