import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from mcp import Client

from anamnesis import InvalidInput, Memory, UnreadableHistory
from anamnesis.errors import Conflict
from anamnesis.mcp import identity_tools
from anamnesis.mcp.server import build_server
from tests.helpers import day, run

RECORD = {
    "first_seen": "2026-01-01",
    "last_seen": "2026-01-02",
    "total_recalls": 2,
    "distinct_days": 2,
    "contexts": ["a", None],
    "promoted": False,
}


@pytest.fixture
def on(monkeypatch):
    return lambda date: monkeypatch.setattr("anamnesis.times.now", lambda: day(f"{date}T12:00"))


def saw(name, *contexts):
    return [{"name": name, "context": each} for each in contexts or ["work"]]


def test_concepts_are_scored_promoted_and_pruned(memory, on):
    on("2026-01-01")
    assert (
        memory.reflect(saw("tests-first", "a") + saw("tangent"))
        == "Recorded 2 new concept(s).\n  tests-first: 1.0\n  tangent: 1.0"
    )
    on("2026-01-20")
    assert (
        memory.reflect(saw("Tests First", "b") + saw("care"))
        == "Recorded 1 new, 1 updated concept(s).\n  care: 1.0\n  tests-first: 3.3"
    )
    on("2026-02-05")
    assert memory.reflect(saw("testsFirst", "c"), "Done.").split("\n") == [
        "Recorded 1 updated concept(s).",
        "  tests-first: 6.2",
        "Promotable (>=5): tests-first (6.2)",
        "Pruned 1 stale concept(s).",
        "Session summary saved to self-state.",
    ]
    assert memory.reflect([], auto_promote=True) == "Recorded 0 concepts.\nPromoted 1: tests-first"
    assert memory.self().text.endswith(
        "- tests-first\n\n\n## Observed Patterns\n\n\n"
        "- **tests-first** (score: 6.2, recalls: 3, days: 3)\n\n- **care** (score: 0.8, recalls: 1, days: 1)"
    )
    memory.identity.remove_anchor("Tests first")
    memory.reflect([], auto_promote=True)
    assert "tests-first" not in memory.self().anchors


def test_one_call_cannot_promote(local):
    assert "No concepts crossed" in local.reflect(saw("x", *"abcdefg"), auto_promote=True)


def test_the_self_state_keeps_five_whole_entries_and_undated_text(local, on):
    on("2026-01-01")
    local.anchor("self-state", "Mid-refactor.")
    assert local.self().text == "Mid-refactor."
    local.reflect([], "One\n## 2020-01-01\nstill one")
    assert (
        local.self().self_state
        == "# Self-State\n\n## 2026-01-01\n\nOne\n### 2020-01-01\nstill one\n\n## 2026-01-01\n\nMid-refactor.\n"
    )
    for number in range(5):
        local.reflect([], f"Entry {number}")
    assert local.self().self_state.split("\n\n")[2::2] == [
        "Entry 4",
        "Entry 3",
        "Entry 2",
        "Entry 1",
        "Entry 0\n",
    ]


def test_an_overwritten_soul_is_restored_and_each_assistant_has_its_own(db, memory):
    assert memory.anchor("soul", "First") == "Updated soul.md"
    memory.anchor("soul", "Second")
    memory.identity.restore(memory.identity.history("soul")[-1].version)
    assert [each.text for each in memory.identity.history()] == ["First", "Second", "First"]
    assert [each.action for each in memory.audit()] == ["anchor"] * 3
    with Memory(db, assistant="other") as other:
        assert other.self().text == ""


def test_erasing_reaches_the_identity(local):
    belief = local.remember("I keep bees")
    local.reflect(saw("care", "they said I keep bees"), "They said: I keep bees.")
    local.erase(belief.id)
    assert "bees" not in str([local.self(), local.identity.history()])
    local.erase_user()
    assert local.self().text == ""


@pytest.fixture
def old_folder(tmp_path):
    folder = tmp_path / "home" / "claude-memory"
    (folder / "identity").mkdir(parents=True)
    (folder / "identity" / "soul.md").write_bytes("\ufeff# Soul\r\n\r\nKind.".encode())
    (folder / "identity" / "identity-anchors.md").write_text("# Identity Anchors\n")
    (folder / "observations.json").write_text(json.dumps({"a-b": RECORD, "A B": RECORD, "c": None}))
    return folder


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.*")}


def test_an_old_folder_is_adopted_once_and_left_untouched(old_folder, local, caplog):
    before, found = snapshot(old_folder), local.self()
    assert (found.soul, found.anchors) == ("# Soul\n\nKind.", "")
    assert [(c.name, c.total_recalls, c.contexts) for c in found.concepts] == [("a-b", 4, ("a",))]
    assert "'c' is malformed" in caplog.text
    local.anchor("soul", "New")
    assert (local.self().soul, local.as_user("ana").self().text) == ("New", "")
    local.erase_user()
    assert (local.self().text, snapshot(old_folder)) == ("", before)


def test_damaged_observations_are_never_taken_for_none(old_folder, local):
    (old_folder / "observations.json").write_text("{")
    with pytest.raises(UnreadableHistory, match="no sound backup"):
        local.self()
    (old_folder / "observations.json.bak").write_text(json.dumps({"x": RECORD}))
    assert "backup" in local.identity.import_folder()[0]


def test_an_export_is_edited_and_read_back(tmp_path, local):
    local.reflect(saw("care"), "Began.")
    local.identity.export_folder(tmp_path / "out")
    (tmp_path / "out" / "identity" / "soul.md").write_text("Edited")
    local.identity.import_folder(tmp_path / "out")
    found = local.self()
    assert (found.soul, found.concepts[0].total_recalls, len(local.identity.history())) == (
        "Edited",
        1,
        2,
    )


@pytest.mark.parametrize("concepts", ["x", [{"name": "x"}], [*saw("ok"), None], saw("x" * 999)])
def test_malformed_concepts_change_nothing(local, concepts):
    with pytest.raises(InvalidInput):
        local.reflect(concepts, "A summary")
    assert local.audit() == []


def test_the_commands_print_what_scripts_expect_and_load_no_model(file_db, monkeypatch):
    monkeypatch.setenv("ANAMNESIS_DB", file_db)
    assert (
        run("anchor", "anchors", "Asks", "before", "rm", "-rf").stdout
        == "Appended to identity-anchors.md (anchors)\n"
    )
    for words, cause in (
        (["reflect", "{"], "not valid JSON"),
        (["anchor", "heart", "x"], "soul, self-state"),
        (["anchor", "soul"], "Refused to write empty content to soul."),
    ):
        done = run(*words)
        assert (done.returncode, done.stdout, cause in done.stderr) == (1, "", True)
    monkeypatch.setenv("EDITOR", "sed -i s/Asks/Checks/")
    assert run("identity", "edit", "anchors").stdout == "Updated identity-anchors.md\n"
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "anamnesis", "self"],
        capture_output=True,
        text=True,
    )
    assert "- Checks before rm -rf" in done.stdout
    assert not any(each in done.stderr for each in ("onnxruntime", " mcp", "openai"))


@pytest.mark.slow
def test_fifty_processes_lose_no_observation(file_db):
    def reflect(number):
        return run("reflect", json.dumps({"concepts": saw("care", str(number))}), "--db", file_db)

    with ThreadPoolExecutor(5) as pool:
        assert {each.returncode for each in pool.map(reflect, range(50))} == {0}
    with Memory(file_db) as memory:
        (care,) = memory.self().concepts
    assert (care.total_recalls, len(care.contexts)) == (50, 50)


def test_the_identity_tools_can_be_served_alone(local):
    async def converse():
        async with Client(build_server(lambda _: local, ["identity"])) as client:
            assert [each.name for each in (await client.list_tools()).tools] == [
                "reflect",
                "anchor",
                "self",
            ]
            await client.call_tool("anchor", {"target": "soul", "content": "Kind."})
            await client.call_tool("reflect", {"concepts": saw("care")})
            assert (await client.call_tool("self", {})).content[0].text.startswith("Kind.")
            return (await client.get_prompt("identity")).messages[0].content.text

    assert asyncio.run(converse()).startswith(
        "# Identity Context\n\n## Soul\n\nKind.\n\n## Observed Patterns\n\n- care (score: 1.0)\n\n## Instructions"
    )


@pytest.mark.slow
def test_the_langchain_example_runs():
    example = Path(__file__).parent.parent / "examples" / "langchain_memory.py"
    printed = subprocess.check_output([sys.executable, example], text=True)
    assert "Retrieved: I'm allergic to peanuts" in printed and "dried mango" in printed


def test_erased_words_with_quotation_marks_leave_the_concepts_sound(local):
    words = 'I call my boss "the dragon"'
    local.reflect([{"name": "nicknames", "context": words}, {"name": words, "context": ""}])
    local.erase(local.remember(words).id)
    assert [(each.name, each.contexts) for each in local.self().concepts] == [
        ("nicknames", ("█" * len(words),))
    ]


def test_edited_files_are_not_taken_for_templates(tmp_path, local):
    (folder := tmp_path / "identity").mkdir()
    (folder / "identity-anchors.md").write_text("# Anchors\n1. Ask first\n")
    (folder / "soul.md").write_text(
        "# Soul\n\nCore truths about who I am. This file is carved.\nI never guess."
    )
    (folder / "self-state.md").write_text(
        "# Self-State\n\nCurrent state, in brief. Updated each session.\n"
    )
    local.identity.import_folder(tmp_path)
    assert local.self().self_state == ""
    assert "Ask first" in local.self().anchors and "never guess" in local.self().soul


def test_anchors_are_told_apart_and_removed_cleanly(local):
    local.identity.rewrite("anchors", "# Anchors\n- one\n- under 1.5 pages\n")
    local.identity.remove_anchor("One")
    local.anchor("anchors", "under 15 pages")
    assert local.self().anchors.strip() == "# Anchors\n- under 1.5 pages\n\n- under 15 pages"


def test_a_long_identity_fits_a_clients_limit_and_keeps_some_of_each_part(local):
    local.anchor("soul", "我很善良。" * 19_000)
    local.anchor("self-state", "Busy. " * 15_000)
    local.anchor("anchors", "Tests come first")
    for text in (identity_tools.self(local), identity_tools.identity(local)):
        assert 50_000 < len(text.encode()) < 60_000
        assert all(part in text for part in ("我很善良", "Busy.", "Tests come first", "left out"))


def test_an_edit_keeps_what_was_changed_meanwhile_or_is_refused(memory):
    memory.identity.rewrite("anchors", base := "- one\n- two\n- three\n")
    memory.anchor("anchors", "four")
    memory.identity.rewrite("anchors", "- first\n- two\n- three\n- five", base=base)
    assert memory.self().anchors == "- first\n- two\n- three\n\n- four\n- five\n"
    with pytest.raises(Conflict):
        memory.identity.rewrite("anchors", "- uno\n- two\n- three\n", base=base)
    with pytest.raises(InvalidInput, match="50,000"):
        memory.identity.rewrite("anchors", "x" * 50_001)
    memory.identity.rewrite("anchors", " \n")
    assert memory.self().anchors == ""


def test_the_editor_keeps_a_draft_that_cannot_be_saved(tmp_path, file_db, local, monkeypatch):
    local.anchor("soul", "I am terse.")
    editor = tmp_path / "editor.py"
    editor.write_text(
        "import pathlib, sys, anamnesis\n"
        f"anamnesis.Memory({file_db!r}).anchor('soul', 'I am kind.')\n"
        "pathlib.Path(sys.argv[1]).write_text('I am bold.')\n"
    )
    monkeypatch.setenv("EDITOR", f"{sys.executable} {editor}")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    draft = run("identity", "edit", "soul", "--db", file_db).stderr.split("draft is in")[1].strip()
    assert (Path(draft).read_text(), local.self().soul) == ("I am bold.", "I am kind.")
