"""Writes and reads while a real server, or the way to it, fails."""

import random
import threading
import time
from collections import Counter
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from anamnesis import Memory, OutcomeUnknown, StoreError
from drill.proxy import Proxy, free_port
from tests.helpers import sql, texts

pytestmark = pytest.mark.slow

OTHERS = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"


@pytest.fixture
def proxy(postgres):
    parts = urlsplit(postgres)
    with closing(Proxy(parts.port, parts.hostname)) as made:
        made.url = postgres.replace(f"{parts.hostname}:{parts.port}", f"127.0.0.1:{made.port}")
        made.url += f"{'&' if parts.query else '?'}sslmode=disable"
        yield made


def write_commits():
    """Says, of each thing that a client sends, whether it is the COMMIT of a write."""
    seen = threading.local()

    def is_one(sent):
        if b"BEGIN" in sent:
            seen.writing = b"SERIALIZABLE" in sent
        return b"COMMIT" in sent and getattr(seen, "writing", False)

    return is_one


def test_sixty_writes_survive_terminated_connections_and_lost_commits(postgres, proxy):
    shuffler, is_commit, lost, stop = random.Random(0), write_commits(), [], threading.Event()

    def terminate():
        while not stop.wait(0.1):
            sql(postgres, f"SELECT pg_terminate_backend(pid) {OTHERS}")

    with Memory(proxy.url) as memory:
        proxy.drops = lambda sent: (
            is_commit(sent) and shuffler.random() < 0.3 and not lost.append(1)
        )
        killer = threading.Thread(target=terminate)
        killer.start()
        try:
            for number in range(60):
                write = memory.add_message if number % 3 else memory.remember
                write(f"Note {number}")
        finally:
            stop.set()
            killer.join()
        assert len(lost) > 5 and memory.doctor() == []
        assert sum(each.action == "retry" for each in memory.audit(9999)) > 5
    stored = Counter(text for (text,) in sql(postgres, "SELECT text FROM messages"))
    assert stored == {f"Note {number}": 1 for number in range(60)}


def test_a_silent_host_is_left_for_the_next(postgres, proxy, monkeypatch):
    monkeypatch.setattr("anamnesis.store.postgres.SILENCE_SECONDS", 0.3)
    hosts = f":{free_port()},127.0.0.1:{proxy.port},{urlsplit(postgres).netloc.rpartition('@')[2]}"
    with Memory(proxy.url.replace(f":{proxy.port}", hosts) + "&connect_timeout=2") as memory:
        memory.remember("I keep bees")
        proxy.is_open.clear()
        started = time.monotonic()
        assert texts(memory.beliefs()) == ["I keep bees"]
        assert 0.3 < time.monotonic() - started < 10


def test_past_the_deadline_the_error_says_whether_a_retry_is_safe(postgres, proxy, monkeypatch):
    monkeypatch.setattr("anamnesis.store.database.DEADLINE_SECONDS", 0.3)
    with Memory(proxy.url, user="ana") as memory:
        proxy.drops = lambda sent: b"SERIALIZABLE" in sent
        with pytest.raises(StoreError, match="Nothing was changed, so a retry is safe"):
            memory.anchor("soul", "Lost")
        proxy.drops = write_commits()
        with pytest.raises(OutcomeUnknown, match="not safe"):
            memory.anchor("soul", "In doubt")
    assert sql(postgres, "SELECT text FROM identity_files") == [("In doubt",)]


def test_ops_holds_its_findings_as_beliefs_that_end(postgres, proxy, monkeypatch):
    monkeypatch.setattr("anamnesis.store.database.DEADLINE_SECONDS", 0.2)
    monkeypatch.setattr("anamnesis.store.database.INSPECTION_SECONDS", 0.2)
    with Memory(proxy.url) as memory:
        assert memory.ops().healthy and memory.ops().healthy
        sql(postgres, "SELECT pg_create_physical_replication_slot(current_database())")
        try:
            assert not memory.ops().healthy
        finally:
            sql(postgres, "SELECT pg_drop_replication_slot(current_database())")
        proxy.drops = lambda sent: True
        assert memory.ops().error
        proxy.drops = lambda sent: False
        assert memory.ops().healthy

        system = memory.as_user("system")
        story = [b for b in system.beliefs(include_ended=True) if b.subject == "health"]
        assert [each.text[:45] for each in story] == [
            "The cluster is healthy",
            "The cluster is not healthy: a replica is down",
            "The inspection failed: Cannot use the store p",
            "The cluster is healthy",
        ]
        assert [each.superseded_by for each in story] == [*(each.id for each in story[1:]), None]
        assert story[1] in system.beliefs(as_of=story[1].valid_from)
        assert (memory.beliefs(), system.doctor()) == ([], [])
