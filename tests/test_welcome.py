"""`anamnesis` with no arguments."""

import os
import pty
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from anamnesis import Memory
from anamnesis.integrations.client_files import configuration
from anamnesis.settings import load_settings
from tests.formats import jsonl, record
from tests.helpers import COMMAND, run, texts


def on_a_terminal(typed):
    terminal, theirs = pty.openpty()
    with subprocess.Popen(COMMAND, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        os.write(terminal, typed.encode())
        shown = b""
        with suppress(OSError):
            while chunk := os.read(terminal, 4096):
                shown += chunk
    os.close(terminal)
    return process.returncode, shown.decode()


@pytest.fixture
def machine():
    """With one transcript, and the folders of Cursor and Codex."""
    project = Path.home() / ".claude" / "projects" / "shop"
    project.mkdir(parents=True)
    (project / "t.jsonl").write_text(jsonl(record("1", "I work as a nurse.")))
    for client in ("cursor", "codex"):
        configuration(client).parent.mkdir()


def test_it_does_what_is_confirmed_and_afterwards_shows_the_help(machine):
    status, shown = on_a_terminal("y\ny\nn\n")
    plan = shown.partition("stays on this machine")[0]
    assert status == 0
    assert all(step in plan for step in ("Import Claude Code", "Connect cursor", "Connect codex"))
    assert (configuration("cursor").exists(), configuration("codex").exists()) == (True, False)
    with Memory() as memory:
        assert texts(memory.beliefs()) == ["I work as a nurse"]
    assert "Usage:" in on_a_terminal("")[1]


@pytest.mark.parametrize(("typed", "status"), [("\n\n\n", 0), ("y\ny\n\x04", 130)])
def test_declining_or_leaving_changes_nothing(machine, monkeypatch, typed, status):
    monkeypatch.setenv("ANAMNESIS_READER", "deepseek:m")
    ended, shown = on_a_terminal(typed)
    assert (ended, "Nothing was changed" in shown) == (status, True)
    assert "deepseek:m, so what you import is sent there" in shown
    assert not (Path(load_settings().db).exists() or configuration("cursor").exists())


def test_a_step_that_fails_does_not_stop_the_rest(machine):
    configuration("cursor").write_text("{")
    status, shown = on_a_terminal("n\ny\ny\n")
    assert (status, "Cannot parse" in shown, configuration("codex").exists()) == (1, True, True)


def test_without_a_terminal_it_asks_nothing(machine):
    done = run(input="y\n")
    assert "Usage:" in done.stdout + done.stderr
