"""Input that is huge or shaped to be slow, and machines that are out of room or read-only."""

import importlib
import os
import pkgutil
import re
import resource
import socket
import subprocess
import time
import zipfile
from contextlib import ExitStack
from pathlib import Path

import httpx2
import pytest

import anamnesis
from anamnesis import Memory, StoreError, UnreadableHistory
from tests.helpers import (
    COMMAND,
    day,
    everything_stored,
    line,
    run,
    sql,
    state,
    write_json,
    write_lines,
)
from tests.test_surface import unpacked

RUNS = [" ", "\n", "a", "1", "1 ", "a.", '"', "<a ", "my ", "pin ", "*", "Ab "]
GIVEN_SHORT_TEXT = {"_CLOCK"}


def patterns():
    """Each of the product's named patterns, with each way in which it is used."""
    for found in pkgutil.walk_packages(anamnesis.__path__, "anamnesis."):
        source = Path(found.module_finder.find_spec(found.name).origin).read_text("utf-8")
        for name in set(re.findall(r"(?m)^(\w+) = re\.compile", source)) - GIVEN_SHORT_TEXT:
            pattern = getattr(importlib.import_module(found.name), name)
            for use in set(re.findall(rf"\b{name}\.(\w*match)\b", source)):
                yield name, getattr(pattern, use)
            if re.search(rf"\b{name}\.(search|find|sub|split)", source):
                yield name, pattern.findall


def test_no_pattern_takes_quadratic_time_on_a_long_run():
    slow, tried = set(), list(patterns())
    for name, use in tried:
        for each in RUNS:
            started = time.process_time()
            use("I like tea" + each * (20_000 // len(each)) + "\0x")
            if time.process_time() - started > 0.3:
                slow.add((name, each))
    assert (slow, len(tried) > 50) == (set(), True)


def test_a_long_run_of_spaces_is_stored_read_searched_and_recalled_quickly(local):
    local.remember("I like coffee")
    text, started = "I like tea" + " " * 40_000 + "x", time.process_time()
    local.add_message(text)
    local.recall(text)
    assert local.search(text[:20_000])[0].message.text == text
    assert time.process_time() - started < 15


@pytest.mark.parametrize("opening", ['[{"uuid": "a", "chat_messages": [', '{"text": ['])
def test_a_small_archive_of_countless_values_is_refused(tmp_path, local, opening):
    with zipfile.ZipFile(path := tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("conversations.json", opening + "{}," * 5_000_000 + "{}]}]")
    with pytest.raises(UnreadableHistory, match="limit of 5,000,000 values"):
        local.import_history(path)


@pytest.mark.parametrize(
    ("at", "expected"),
    [
        (20250314, "2025-03-14"),
        (202503140930, "2025-03-14T09:30"),
        (1741944600, "2025-03-14T09:30"),
    ],
)
def test_a_date_may_be_a_number(tmp_path, local, at, expected):
    local.import_history(write_lines(tmp_path / "h.jsonl", [line("Hello", at)]), read=False)
    assert local.stats().first_message == day(expected)


@pytest.mark.parametrize("at", [2025, 45730, 20251314, 0])
def test_a_number_that_is_no_date_is_reported(tmp_path, local, at):
    with pytest.raises(UnreadableHistory, match='"at" is not a time'):
        local.import_history(write_lines(tmp_path / "h.jsonl", [line("Hello", at)]))


def test_an_unreadable_date_in_a_belief_graph_is_reported(tmp_path, local):
    graph = {"beliefs": [{"content": "Keeps bees", "first_seen": "last spring"}]}
    report = local.import_history(write_json(tmp_path / "belief_graph.json", graph), read=False)
    assert "1 date that cannot be read" in report.problems[0]


def test_a_damaged_date_in_a_store_is_explained(file_db, local):
    local.remember("I keep bees")
    sql(file_db, "UPDATE beliefs SET first_seen = 'spring'")
    with Memory(file_db) as memory, pytest.raises(StoreError, match="date that cannot be read"):
        memory.beliefs()


def test_a_store_that_cannot_be_written_is_listed_and_dumped(tmp_path, monkeypatch):
    (folder := tmp_path / "mount").mkdir()
    unpacked("0001", folder)
    before = everything_stored(db := str(folder / "memory.db"))
    # Permissions do not bind root, and a mount needs privileges that a test lacks.
    monkeypatch.setattr("anamnesis.store.sqlite.os.access", lambda path, mode: mode != os.W_OK)
    with Memory(db) as memory:
        assert state(memory) and memory.recall("Where do I live?").beliefs
        memory.dump(tmp_path / "dump.jsonl")
        with pytest.raises(StoreError, match="read-only"):
            memory.remember("I keep bees")
    assert everything_stored(db) == before


def test_an_erasure_on_a_nearly_full_disk_holds_and_is_scrubbed_later(tmp_path, file_db):
    with Memory(file_db) as memory:
        filler = [line(f"{n} " + "x" * 800, role="assistant") for n in range(300)]
        memory.import_history(path := write_lines(tmp_path / "h.jsonl", filler), read=False)
        axolotls = memory.remember("I keep axolotls")

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    erased = run("erase", axolotls.id, "--yes", "--db", file_db, preexec_fn=fill_the_disk)
    assert erased.returncode == 0 and "erasure holds" in erased.stdout
    with Memory(file_db) as memory:
        assert (memory.beliefs(), [each.check for each in memory.doctor()]) == ([], ["scrub"])
        memory.import_history(path)
        assert (b"axolotl" in everything_stored(file_db), memory.doctor()) == (False, [])


def test_more_idle_connections_than_descriptors_do_not_stop_the_server(file_db):
    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    command = [*COMMAND, "serve", "--http", "--port", "0", "--db", file_db]
    options = {"stderr": subprocess.PIPE, "text": True, "preexec_fn": few_descriptors}
    with subprocess.Popen(command, **options) as server, ExitStack() as stack:
        stack.callback(server.kill)
        port = int(re.search(r"127\.0\.0\.1:(\d+)", server.stderr.readline())[1])
        health = f"http://127.0.0.1:{port}/health"
        assert httpx2.get(health, timeout=20).status_code == 200
        with ExitStack() as idle:
            for _ in range(400):
                idle.enter_context(socket.create_connection(("127.0.0.1", port)))
            assert httpx2.get(health, timeout=5).status_code == 200
        assert httpx2.get(health, timeout=5).status_code == 200
