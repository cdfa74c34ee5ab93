"""Writers that race, are killed, lose their connection, or run out of disk or network."""

import os
import random
import resource
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from anamnesis import Memory, ModelUnavailable
from anamnesis.example import EXAMPLE
from anamnesis.models.hub import Published
from tests.helpers import COMMAND, line, run, sql, state, write_lines

pytestmark = pytest.mark.slow

CITIES = [
    "Berlin",
    "Porto",
    "Lima",
    "Osaka",
    "Nairobi",
    "Denver",
    "Perth",
    "Oslo",
    "Cairo",
    "Quito",
]


def test_several_first_writers_at_once_leave_one_current_belief(db):
    with ThreadPoolExecutor(4) as pool:
        finished = list(
            pool.map(lambda city: run("remember", f"I live in {city}", "--db", db), CITIES[:4])
        )
    assert [(each.returncode, each.stderr) for each in finished] == [(0, "")] * 4
    with Memory(db) as memory:
        assert (len(state(memory)), len(memory.beliefs())) == (4, 1)
        assert memory.doctor() == []


def test_threads_may_share_a_memory(memory):
    def use(city):
        memory.remember(f"I live in {city}")
        return len(memory.beliefs()), city in str(memory.search(city))

    with ThreadPoolExecutor(5) as pool:
        assert list(pool.map(use, CITIES)) == [(1, True)] * 10


KILLED_WRITERS = """
import os, sys
from sqlalchemy import Engine, event
from anamnesis import Memory

with Memory(":memory:") as warming:  # The models load once, and each writer is a fork.
    warming.remember("I live in Rome")
    warming.remember("I live in Bern")

def die(connection, cursor, statement, *_):
    global left
    left -= statement.startswith(("INSERT", "UPDATE", "DELETE"))
    if not left:
        os.kill(os.getpid(), 9)

for order in sys.stdin:
    if not os.fork():
        statements, *cities = order.split()
        memory, left = Memory(sys.argv[1]), int(statements)
        event.listen(Engine, "after_cursor_execute", die)
        for city in cities:
            memory.forget(memory.remember(f"I live in {city}").id)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


@pytest.fixture
def killed_writer(db):
    """Writes about some cities, and is killed after so many statements."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", KILLED_WRITERS, db], **pipes) as writers:

        def write(statements, cities):
            print(statements, *cities, file=writers.stdin, flush=True)
            assert int(writers.stdout.readline()) == -signal.SIGKILL

        yield write


def test_a_writer_killed_at_any_statement_leaves_a_sound_store(killed_writer, memory):
    dice = random.Random(0)
    for statements in dice.sample(range(1, 45), 6):
        killed_writer(statements, dice.sample(CITIES, 4))
        assert memory.doctor() == []
        audited = [entry.action for entry in memory.audit(1000)]
        assert (
            audited.count("message")
            == memory.stats().messages
            == sum(b.mention_count for b in state(memory))
        )
    assert state(memory)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_import_resumes(tmp_path, file_db, local, stop):
    lines = [
        line(f"What is {n} times {n}?", f"2024-01-01T00:{n // 60:02}:{n % 60:02}")
        for n in range(140)
    ]
    path = write_lines(
        tmp_path / "h.jsonl",
        [line("I keep bees.", "2023-01-01"), *lines, line("I live in Lima.", "2025-01-01")],
    )
    importer = subprocess.Popen(
        [*COMMAND, "import", path, "--db", file_db], stderr=subprocess.PIPE, text=True
    )
    while not local.beliefs() and importer.poll() is None:
        time.sleep(0.02)
    importer.send_signal(stop)
    assert "Traceback" not in importer.communicate()[1]
    assert importer.returncode != 0
    sql(file_db, "UPDATE jobs SET held_until = created_at")  # Or its lease is waited out.
    report = local.import_history(path)
    assert (report.new_messages, report.unread) == (0, 0)
    assert 0 < report.read < 142
    assert [(each.text, each.mention_count) for each in local.beliefs()] == [
        ("I keep bees", 1),
        ("I live in Lima", 1),
    ]


def test_a_full_disk_is_explained_and_loses_nothing(tmp_path, file_db):
    with Memory(file_db) as memory:
        memory.remember("I keep bees")
    path = write_lines(tmp_path / "h.jsonl", [line(f"{n} " + "x" * 800) for n in range(300)])

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (250_000, 250_000))

    failed = run("import", path, "--no-read", "--db", file_db, preexec_fn=fill_the_disk)
    assert (failed.returncode, failed.stderr.count("\n")) == (1, 1)
    assert "disk is full" in failed.stderr
    with Memory(file_db) as memory:
        assert (len(memory.beliefs()), memory.doctor()) == (1, [])


@pytest.fixture
def offline():
    """The hub's address is a port of ours on which nothing answers."""
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        yield os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{unanswered.getsockname()[1]}"}


def test_first_use_without_a_network_is_explained(tmp_path, offline):
    failed = run("import", EXAMPLE, env=offline | {"HF_HUB_CACHE": str(tmp_path / "empty")})
    assert (failed.returncode, failed.stderr.count("\n")) == (1, 1)
    assert "network connection" in failed.stderr


@pytest.mark.parametrize("is_silent", [False, True])
def test_a_missing_network_is_noticed_in_seconds(monkeypatch, tmp_path, is_silent):
    monkeypatch.delenv("HF_HUB_ETAG_TIMEOUT", raising=False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("anamnesis.models.hub.CONNECT_SECONDS", 0.5)
    with socket.socket() as hub:
        hub.bind(("127.0.0.1", 0))
        if is_silent:
            hub.listen()
        address = f"https://127.0.0.1:{hub.getsockname()[1]}"
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", address)
        monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: "not reached")
        started = time.monotonic()
        with pytest.raises(ModelUnavailable, match="network connection"):
            Published("a/model", "1", "weights", 1).file("weights")
    assert time.monotonic() - started < 4


LOADED = """
import sys
from anamnesis import Memory
from anamnesis.models.encoder import checkpoint

with Memory(sys.argv[1]) as memory:
    assert memory.search("bees") and memory.recall("What do I keep as a hobby?").beliefs
heavy = {"alembic", "mcp", "torch", "huggingface_hub.file_download"} & sys.modules.keys()
print(checkpoint.cache_info().currsize, sorted(heavy))
"""


def test_search_and_recall_load_only_the_embedder_and_need_no_network(file_db, local, offline):
    local.remember("I keep bees")
    assert (
        subprocess.check_output([sys.executable, "-c", LOADED, file_db], env=offline, text=True)
        == "0 []\n"
    )
