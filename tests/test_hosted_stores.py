"""What lies between the product and a hosted database: a pooler, TLS, or CockroachDB's dialect."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
import threading
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from sqlalchemy import Engine, event

from anamnesis import Memory, StoreError
from anamnesis.store import wire
from anamnesis.store.cockroach import Cockroach
from anamnesis.store.postgres import Postgres
from tests.helpers import eventually, line, sql, texts, write_lines

# Round robin hands each transaction to another session, as a busy pooler does.
POOLER = """
[databases]
* = host={server.hostname} port={server.port} user={server.username}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
server_round_robin = 1
"""
REFUSED_BY_COCKROACH = {
    "a placeholder with nothing to give it a type": r"(SELECT|,) %\(\w+\)s( AS|,| FROM)|%\(\w+\)s IS ",
    "advisory locks and notifications": r"pg_(try_)?advisory|\b(LISTEN|NOTIFY)\b",
    "PostgreSQL's own upkeep": r"\b(VACUUM|COPY|LOCK TABLE|ctid|xmin|set_config)\b|pg_stat_",
    "types that it lacks": r"\b(HALFVEC|\w+RANGE)\b",
    "cursors that go backwards or outlive a transaction": r"\bSCROLL\b|WITH HOLD",
}


def answers(port):
    with socket.socket() as caller:
        return caller.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def pooled(postgres):
    if not shutil.which("pgbouncer"):
        pytest.skip("PgBouncer is not installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = urlsplit(postgres)
    with tempfile.NamedTemporaryFile("w") as settings:
        settings.write(POOLER.format(server=server, port=port))
        settings.flush()
        Path(settings.name).chmod(0o644)
        user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        with subprocess.Popen(["pgbouncer", "-q", settings.name], user=user) as pooler:
            try:
                eventually(lambda: answers(port))
                yield f"postgresql://{server.username}@127.0.0.1:{port}{server.path}"
            finally:
                pooler.kill()


def use_every_part(memory, folder):
    said = [line("I live in Porto"), line("I moved to Lisbon", "2025-01-01", conversation="c2")]
    history = write_lines(folder / "history.jsonl", said)
    memory.import_history(history, read=False)
    assert memory.import_history(history, dry_run=True).unread == 2
    memory.import_history(history)
    for _ in range(7):  # psycopg prepares a statement after its fifth use.
        assert memory.search("Lisbon")[0].message.text == "I moved to Lisbon"
    memory.search("Lisbon", since="2024-06-01")
    memory.recall("Where do I live?")
    (belief,) = memory.beliefs()
    memory.why(belief.id)
    memory.reflect([{"name": "care", "context": "tests"}], "A day's work")
    memory.tokens.revoke(memory.tokens.create().id)
    memory.consolidate()
    memory.dump(folder / "dump.jsonl")
    memory.erase_conversation("c2")
    assert (texts(memory.beliefs()), memory.doctor()) == (["I live in Porto"], [])


def test_the_product_works_behind_a_transaction_pooler_and_leaves_its_sessions_clean(
    pooled, tmp_path
):
    parameters = wire.parameters(pooled)
    with (
        wire.WatchfulConnection.connect(**parameters) as one,
        wire.WatchfulConnection.connect(**parameters) as other,
    ):
        left_behind = (
            "SELECT current_setting('lock_timeout'), (SELECT count(*) FROM pg_prepared_statements)"
        )

        def sessions():
            found = [each.execute(left_behind).fetchone() for each in (one, other)]
            one.rollback()
            other.rollback()
            return found

        sessions()  # Now the pooler has two to alternate between.
        with Memory(pooled) as memory:
            use_every_part(memory, tmp_path)
        assert sessions() == [("0", 0), ("0", 0)]


def test_a_direct_connection_still_prepares_its_statements(postgres):
    backend = Postgres(postgres)
    with backend.engine.connect() as connection:
        assert connection.connection.driver_connection.prepare_threshold
    backend.close()


def test_verify_full_needs_no_certificate_file_but_prefers_the_users_own(monkeypatch):
    monkeypatch.delenv("PGSSLROOTCERT", raising=False)
    heard = []

    def offer_tls(listener):
        with listener.accept()[0] as connection:
            connection.recv(8)
            connection.sendall(b"S")
            heard.append(connection.recv(1))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=offer_tls, args=(listener,), daemon=True).start()
        url = f"postgresql://me@127.0.0.1:{listener.getsockname()[1]}/db?sslmode=verify-full"
        with pytest.raises(StoreError):
            Memory(f"{url}&gssencmode=disable")
    assert heard == [b"\x16"]  # A TLS handshake begins so.

    assert wire.parameters(f"{url}&sslrootcert=mine.crt")["sslrootcert"] == "mine.crt"
    monkeypatch.setenv("PGSSLROOTCERT", "mine.crt")
    assert "sslrootcert" not in wire.parameters(url)


@pytest.fixture
def as_cockroach(postgres):
    """PostgreSQL, spoken to through CockroachDB's backend and dialect."""
    Memory(postgres).close()
    return postgres.replace("postgresql://", "cockroachdb://")


def test_no_statement_is_of_a_kind_that_cockroach_refuses(as_cockroach, tmp_path):
    sent = set()

    def note(connection, cursor, statement, *rest):
        sent.add(" ".join(statement.split()))

    event.listen(Engine, "before_cursor_execute", note)
    try:
        with Memory(as_cockroach) as memory:
            use_every_part(memory, tmp_path)
    finally:
        event.remove(Engine, "before_cursor_execute", note)
    assert len(sent) > 50
    for kind, pattern in REFUSED_BY_COCKROACH.items():
        queries = [each.partition(" VALUES ")[0] for each in sent]
        assert [each for each in queries if re.search(pattern, each)] == [], kind


def test_cockroachs_decimal_sums_are_plain_numbers(as_cockroach):
    backend = Cockroach(as_cockroach)
    with backend.engine.connect() as connection:
        assert connection.exec_driver_sql("SELECT sum(3::bigint)").scalar() / 2.0 == 1.5
    backend.close()


def test_ops_is_content_with_a_plan_that_hides_its_nodes(postgres, as_cockroach):
    sql(
        postgres,
        """CREATE SCHEMA crdb_internal;
        CREATE FUNCTION refuse() RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
            RAISE feature_not_supported USING MESSAGE = 'unsupported within a virtual cluster';
        END $$;
        CREATE VIEW crdb_internal.gossip_nodes AS SELECT refuse() AS is_live""",
    )
    with Memory(as_cockroach) as memory:
        found = memory.ops()
    assert (found.healthy, found.findings["replicas"]) == (
        True,
        "The cluster answers, and its plan hides the nodes",
    )
