import json
import os
import pty
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

from anamnesis import InvalidInput, Memory
from anamnesis.cli.app import app
from anamnesis.example import EXAMPLE
from anamnesis.settings import settings_file
from tests.helpers import COMMAND, chat, run, texts, turn, write_json


@pytest.fixture
def cli(file_db, monkeypatch):
    monkeypatch.setenv("ANAMNESIS_DB", file_db)

    def invoke(*arguments, typed=None, code=0):
        result = CliRunner().invoke(
            app, list(map(str, arguments)), input=typed, catch_exceptions=False
        )
        assert result.exit_code == code
        return json.loads(result.stdout) if "--json" in arguments else result.stdout

    return invoke


def test_an_import_ends_with_counts_beliefs_and_the_next_command(file_db):
    done = run("import", EXAMPLE, "--db", file_db)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith(
        "Found 8 conversations: 7 with text, 1 empty, 0 failed.\n"
        "They hold 22 messages: 22 new, 0 already stored.\n"
    )
    assert "I'm allergic to peanuts" in done.stdout
    assert "Said:" in run(*done.stdout.split("`")[1].split()[1:]).stdout


@pytest.mark.slow
def test_progress_is_shown_on_a_terminal(file_db):
    terminal, stderr = pty.openpty()
    command = [*COMMAND, "import", EXAMPLE, "--json", "--db", file_db]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=stderr, env=os.environ | {"TERM": "xterm"}
    ) as importer:
        os.close(stderr)
        shown = b""
        with pytest.raises((OSError, EOFError)):
            while chunk := os.read(terminal, 4096):
                shown += chunk
            raise EOFError
        assert json.load(importer.stdout)["messages"] == 22
    os.close(terminal)
    assert b"Indexing" in shown
    assert b"Reading" in shown


def test_a_dry_run_counts_and_writes_nothing(cli, file_db):
    report = cli("import", EXAMPLE, "--dry-run", "--json")
    assert (report["new_messages"], report["unread"]) == (22, 11)
    assert report["expected_seconds"] > 0
    assert not Path(file_db).parent.exists()


def test_a_newer_export_adds_and_reads_only_what_is_new(cli, tmp_path):
    first = turn("m1", "I keep bees.")
    cli("import", write_json(tmp_path / "old.json", [chat("c", first)]))
    newer = write_json(tmp_path / "new.json", [chat("c", first, turn("m2", "I live in Lima."))])
    report = cli("import", newer, "--json")
    assert [report[key] for key in ("messages", "new_messages", "read", "new_beliefs")] == [
        2,
        1,
        1,
        1,
    ]


def test_every_report_comes_as_text_and_as_json(cli, tmp_path):
    cli("import", EXAMPLE)
    belief = cli("beliefs", "allergies", "--json")[0]
    assert belief["first_seen"] == "2025-02-10T11:40:00+00:00"
    for arguments, expected in {
        ("beliefs", "--as-of", "2025-03-01"): "Berlin",
        ("beliefs", "--include-ended", "--as-of", "last week"): "Berlin",
        ("why", belief["id"]): "I have a peanut allergy",
        ("scene", belief["id"]): "lentil salad",
        ("search", "head torch"): "titanium mug",
        ("recall", "Book a Thai dinner", "--explain"): "stakes",
        ("triples",): "allergic_to",
        ("timeline", "--since", "2025-04"): "Sprout",
        ("diff", "2025-09-01", "2025-10-01"): "Berlin",
        ("stats",): "22",
        ("audit",): "supersession",
        ("forget", belief["id"]): "forgotten",
        ("restore", belief["id"]): "peanuts",
        ("dump", tmp_path / "backup.jsonl"): "backup.jsonl",
        ("reindex",): "english",
    }.items():
        assert expected in cli(*arguments)
        assert expected in json.dumps(cli(*arguments, "--json"))
    assert cli("doctor", "--json") == []


def test_export_points_back_at_the_messages(cli, tmp_path):
    cli("import", EXAMPLE)
    graph, index = (
        json.loads(Path(each).read_text("utf-8"))
        for each in cli("export", tmp_path / "out", "--json")
    )
    (allergy,) = [each for each in graph["beliefs"] if "peanuts" in each["content"]]
    assert (allergy["first_seen"], allergy["last_seen"], allergy["mention_count"]) == (
        "2025-02-10",
        "2025-11-29",
        2,
    )
    assert allergy["source_messages"][0] == {
        "msg_index": 0,
        "role": "human",
        "timestamp": "2025-02-10T11:40:00+00:00",
        "conv_uuid": index[0]["conv_uuid"],
    }
    assert graph["meta"]["total_conversations"] == len(index) == 7
    assert graph["knowledge_graph"][0].keys() == {
        "id",
        "subject",
        "relation",
        "object",
        "mention_count",
    }
    assert graph["timeline"][0].keys() == {"period", "active_projects", "key_events"}


def test_erase_asks_first(cli, local):
    belief = local.remember("I keep bees")
    for typed in ("n\n", ""):
        cli("erase", belief.id, typed=typed, code=1)
    assert local.beliefs() == [belief]
    cli("erase", belief.id, typed="y\n")
    assert local.beliefs() == []


@pytest.mark.parametrize(
    ("answer", "cities"), [("later", ["Lima"]), ("e", ["Berlin"]), ("what?\nb", ["Berlin", "Lima"])]
)
def test_review_settles_a_dispute(cli, local, answer, cities):
    local.remember("I live in Berlin")
    local.remember("I live in Lima", origin="assistant")
    assert len(cli("review", "--json")["disputed"]) == 1
    cli("review", typed=f"{answer}\n")
    assert texts(local.beliefs()) == [f"I live in {city}" for city in cities]
    assert cli("review") == "Nothing to review.\n"


def test_review_asks_about_what_is_stale(cli, local):
    local.remember("I'm renovating the kitchen", at="2015")
    cli("review", typed="changed\nThe kitchen is finished\n")
    assert texts(local.beliefs()) == ["The kitchen is finished"]


def test_options_go_before_or_after_the_command(cli):
    cli("--user", "ana", "remember", "I keep bees")
    assert len(cli("beliefs", "--user", "ana", "--json")) == 1
    assert "anamnesis import" in cli("beliefs")


def test_terminal_escapes_stay_text(cli):
    assert "\x1b" not in cli("remember", "I like [bold]red\x1b[31m") + cli("search", "red")
    assert "[bold]red" in cli("beliefs")


def test_a_failure_is_one_line_without_a_traceback(tmp_path):
    failed = run("import", tmp_path / "missing.zip", "--json")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert failed.stderr == f"Error: {tmp_path / 'missing.zip'} does not exist. Check the path.\n"


def test_settings_come_from_the_file_unless_a_variable_wins(monkeypatch):
    settings_file().parent.mkdir(parents=True)
    settings_file().write_text('user = "ana"\r\n', encoding="utf-8-sig")
    with Memory() as memory:
        assert memory.user == "ana"
    monkeypatch.setenv("ANAMNESIS_USER", "bo")
    with Memory() as memory:
        assert memory.user == "bo"
    settings_file().write_text("usr = 1")
    with pytest.raises(InvalidInput, match="usr"):
        Memory()
