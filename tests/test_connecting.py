"""What `setup` gives a server, where it writes on Windows, and what `doctor` finds in clients."""

import json
import os
import stat
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from anamnesis import InvalidInput
from anamnesis.cli import app
from anamnesis.integrations import checkup, client_files, clients
from anamnesis.settings import load_settings, settings_file
from tests.helpers import run

KEY = "not-a-real-key-0123456789"


def made(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def set_up(client, db):
    clients.planned(client, ["--db", str(db)], undo=False).make(undo=False)


def command(*words):
    return CliRunner().invoke(app, [str(word) for word in words], catch_exceptions=False)


def test_a_server_is_given_the_key_that_its_settings_need_and_no_other(monkeypatch, file_db):
    monkeypatch.setenv("ANAMNESIS_JUDGE", "deepseek:m")
    monkeypatch.setenv("OPENAI_API_KEY", "another-providers-key")
    path = made(client_files.configuration("antigravity"), "{}")
    with pytest.raises(InvalidInput, match="needs DEEPSEEK_API_KEY"):
        command("setup", "antigravity", "--db", file_db)
    assert path.read_text() == "{}"

    monkeypatch.setenv("DEEPSEEK_API_KEY", KEY)
    shown = [command("setup", "--json"), command("setup", "antigravity", "--dry-run")]
    done = run("setup", "antigravity", "--db", file_db)
    assert "The server needs DEEPSEEK_API_KEY" in done.stdout
    assert not any(KEY in each.stdout for each in [*shown, done])
    given = json.loads(path.read_text())["mcpServers"]["anamnesis"]["env"]
    assert (given["ANAMNESIS_JUDGE"], given["DEEPSEEK_API_KEY"]) == ("deepseek:m", KEY)
    assert not given.keys() & {"OPENAI_API_KEY", "AWS_SECRET_ACCESS_KEY"}
    assert os.name == "nt" or stat.S_IMODE(path.stat().st_mode) == 0o600


def test_bedrocks_profile_and_a_proxy_are_passed_on_and_a_password_is_not_shown(monkeypatch):
    monkeypatch.setenv("ANAMNESIS_EMBEDDER", "bedrock:titan")
    monkeypatch.setenv("AWS_PROFILE", "work")
    monkeypatch.setenv("HTTPS_PROXY", "http://me:s3cret@127.0.0.1:1")
    entry = clients.server_entry([])
    shown = clients.without_secrets(entry)["env"]
    assert "s3cret" in entry["env"]["HTTPS_PROXY"]
    names = ("AWS_PROFILE", "AWS_SECRET_ACCESS_KEY", "HTTPS_PROXY")
    assert [shown[name] for name in names] == ["work", "...", "..."]


@pytest.fixture
def app_data(monkeypatch):
    """Windows, with Claude Desktop installed as a package."""
    local = Path(os.environ["LOCALAPPDATA"])
    (local / "Packages" / "Claude_pzs8sxrjxfjjc").mkdir(parents=True)
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr("platformdirs.user_data_path", lambda name, appauthor: local / name)
    return local.parent


def test_the_packaged_desktop_app_is_given_the_file_that_it_reads(app_data):
    name = "Roaming/Claude/claude_desktop_config.json"
    private = app_data / "Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache" / name
    assert client_files.configuration("claude-desktop") == private
    from_the_old_installer = made(app_data / name)
    assert client_files.configuration("claude-desktop") == from_the_old_installer
    made(private)
    assert client_files.configuration("claude-desktop") == private


def test_a_store_on_windows_is_kept_out_of_appdata_and_an_old_one_is_found(app_data):
    new = Path.home() / ".anamnesis" / "memory.db"
    assert load_settings().db == str(new)
    old = made(app_data / "Local" / "anamnesis" / "memory.db")
    assert load_settings().db == str(old)
    with pytest.raises(InvalidInput, match="can lose writes"):
        command("setup", "claude-desktop")
    made(new)
    assert load_settings().db == str(new)
    assert "would change" in command("setup", "claude-desktop", "--dry-run").stdout


def test_doctor_names_the_clients_that_are_in_order(local, file_db):
    for client in ("cursor", "codex", "claude-code-hooks"):
        set_up(client, file_db)
    made(client_files.configuration("gemini-cli"), "{ // Not connected, and not our concern.\n}")
    done = run("doctor", "--db", file_db)
    assert done.returncode == 0
    assert done.stdout.split("connected clients:")[1].split() == [
        "cursor",
        "codex",
        "claude-code-hooks",
    ]


def test_doctor_finds_what_would_stop_each_client(local, file_db, tmp_path, monkeypatch):
    set_up("cursor", tmp_path / "moved.db")
    set_up("antigravity", file_db)
    made(client_files.configuration("gemini-cli"), '{"mcpServers": {"anamnesis": ')
    with monkeypatch.context() as earlier:
        earlier.setattr(sys, "executable", str(tmp_path / "old-python"))
        set_up("claude-code-recall", file_db)
        earlier.undo()
        earlier.setenv("ANAMNESIS_READER", "local")
        set_up("codex", made(tmp_path / "notes.txt", "This is not a store. " * 20))
    made(settings_file(), 'reader = "deepseek:m"')

    in_order, findings = checkup.examine()
    problems = {each.check: each.problem for each in findings}
    assert problems.pop("gemini-cli").startswith("Cannot parse")
    assert (in_order, problems) == (
        [],
        {
            "cursor": f"Its store, {tmp_path / 'moved.db'}, is gone.",
            "codex": "The client's server does not start.",
            "antigravity": "Its server is not given DEEPSEEK_API_KEY.",
            "claude-code-recall": f"Its program, {tmp_path / 'old-python'}, is gone.",
        },
    )
