import shutil
import socket
import stat
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from anamnesis import AnamnesisError, InvalidInput, Memory, NotFound, StoreError, UnreadableHistory
from anamnesis.example import EXAMPLE
from anamnesis.store.schema import metadata
from tests.helpers import engine, line, sql, state, texts, write_lines


@pytest.mark.filterwarnings("ignore:Did not recognize type", "ignore:Couldn't determine")
def test_the_migrations_give_the_schema(db, memory):
    with engine(db).connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_the_files_are_private(file_db, local):
    local.remember("I keep bees")
    assert {stat.S_IMODE(path.stat().st_mode) for path in Path(file_db).parent.iterdir()} == {0o600}


def test_a_newer_store_is_refused_untouched(db):
    Memory(db).close()
    sql(db, "UPDATE alembic_version SET version_num = '0099'")
    before = "://" in db or Path(db).read_bytes()
    with pytest.raises(StoreError, match="newer release"):
        Memory(db)
    assert before == ("://" in db or Path(db).read_bytes())
    assert sql(db, "SELECT version_num FROM alembic_version") == [("0099",)]


def test_other_files_are_refused_untouched(tmp_path):
    notes, other = tmp_path / "notes.txt", tmp_path / "other.db"
    notes.write_text("Not a database. " * 20)
    sql(str(other), "CREATE TABLE recipes (name TEXT)")
    for path, cause in ((notes, "not an Anamnesis store"), (other, "another program")):
        before = path.read_bytes()
        with pytest.raises(StoreError, match=cause):
            Memory(path)
        assert path.read_bytes() == before


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@127.0.0.1:{port}/db",
        "postgresql://me@127.0.0.1:{port}/db?password=hunter2",
        "postgresql://me:p@hunter2@127.0.0.1:{port}/db",
        "postgresql://me:hunter2@127.0.0.1:port/db",
        "mysql://me:hunter2@127.0.0.1:{port}/db",
    ],
)
def test_a_bad_url_is_explained_without_its_password(url):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        with pytest.raises(AnamnesisError, match="URL") as raised:
            Memory(url.format(port=unanswered.getsockname()[1]))
    assert "hunter2" not in str(raised.value)


def test_a_missing_extension_is_explained(postgres):
    db = postgres
    name = db.rpartition("/")[2]
    sql(db, f"CREATE ROLE {name} LOGIN")
    with pytest.raises(StoreError, match="pgvector"):
        Memory(f"postgresql://{name}@{db.partition('@')[2]}")
    sql(db, f"DROP ROLE {name}")


def test_users_neither_see_nor_change_each_other(db):
    with Memory(db, user="ana") as ana, Memory(db, user="bo") as bo:
        hers = ana.remember("I live in Berlin")
        bo.remember("I live in Lima")
        for attempt in (bo.why, bo.scene, bo.forget, bo.restore, bo.erase):
            with pytest.raises(NotFound):
                attempt(hers.id)
        assert [hit.message.text for hit in bo.search("Berlin")] == ["I live in Lima"]
        assert hers.id not in str(bo.audit())
        assert ana.beliefs() == [hers]


def test_a_dump_moves_a_memory_between_engines_whole(tmp_path, db):
    with (
        Memory(tmp_path / "first.db") as first,
        Memory(db, user="moved") as moved,
        Memory(tmp_path / "back.db") as back,
    ):
        first.import_history(EXAMPLE)
        then = datetime.now(UTC)
        first.forget(first.beliefs()[0].id)
        first.erase_conversation(first.search("Python")[0].message.conversation)
        first.dump(tmp_path / "one.jsonl")
        assert moved.import_history(tmp_path / "one.jsonl").new_messages == first.stats().messages
        assert moved.import_history(tmp_path / "one.jsonl").new_messages == 0
        moved.dump(tmp_path / "two.jsonl")
        back.import_history(tmp_path / "two.jsonl")
        for copy in (moved, back):
            assert [copy.why(each.id) for each in state(copy)] == [
                first.why(each.id) for each in state(first)
            ]
            assert copy.beliefs(known_at=then) == first.beliefs(known_at=then)
            assert [hit.message for hit in copy.search("lunch")] == [
                hit.message for hit in first.search("lunch")
            ]
            assert copy.import_history(EXAMPLE).erased_messages == 2
            assert copy.doctor() == []


def test_a_dump_of_all_users_keeps_their_names(tmp_path, db):
    for user in ("ana", "bo"):
        with Memory(db, user=user) as memory:
            memory.remember(f"My cat is called {user}")
            assert memory.dump(tmp_path / "own.jsonl") == (user == "bo")
            memory.dump(tmp_path / "all.jsonl", all_users=True)
    assert "called ana" not in (tmp_path / "own.jsonl").read_text()
    with Memory(tmp_path / "new.db", user="ana") as restored:
        restored.import_history(tmp_path / "all.jsonl")
        assert texts(restored.beliefs()) == ["My cat is called ana"]


def test_a_dump_is_restored_whole_or_not_at_all(tmp_path, local):
    local.remember("I keep bees")
    dump = tmp_path / "dump.jsonl"
    local.dump(dump)
    (tmp_path / "cut.jsonl").write_text("".join(dump.read_text().splitlines(keepends=True)[:-2]))
    with Memory(tmp_path / "new.db") as target:
        with pytest.raises(UnreadableHistory, match="truncated"):
            target.import_history(tmp_path / "cut.jsonl")
        target.remember("I play the oboe")
        with pytest.raises(InvalidInput, match="has or had a memory"):
            target.import_history(dump)
        assert texts(target.beliefs()) == ["I play the oboe"]


@pytest.mark.parametrize(
    ("damage", "check", "is_repaired"),
    [
        ("UPDATE beliefs SET superseded_by = id", "beliefs", True),
        ("DELETE FROM beliefs", "beliefs", True),
        ("DELETE FROM passages", "indexes", True),
        ("UPDATE messages SET text = 'Something else entirely'", "quotes", False),
        ("UPDATE links SET later = earlier", "chains", False),
        ("DELETE FROM audit", "audit", False),
    ],
)
def test_doctor_finds_damage_and_repairs_what_is_derived(db, memory, damage, check, is_repaired):
    memory.remember("I live in Berlin")
    memory.remember("I live in Lima")
    before = state(memory)
    sql(db, damage)
    assert {finding.check for finding in memory.doctor()} == {check}
    assert (memory.doctor(repair=True) == []) is is_repaired
    assert state(memory) == before


def test_a_copy_of_a_closed_store_is_whole(tmp_path, file_db):
    with Memory(file_db) as memory:
        memory.remember("I keep bees")
    with pytest.raises(StoreError, match="closed"):
        memory.beliefs()
    with Memory(shutil.copy(file_db, tmp_path / "copy.db")) as copy:
        assert texts(copy.beliefs()) == ["I keep bees"]


def test_checking_a_foreign_key_scans_no_table(postgres, tmp_path):
    lines = [line("ok", conversation=f"c{n}", role="assistant") for n in range(200)]
    with Memory(postgres) as memory:
        memory.remember("I keep bees")
        sql(postgres, "ANALYZE")
        memory.import_history(write_lines(tmp_path / "chats.jsonl", lines))
    counts = "SELECT n_tup_ins, seq_scan FROM pg_stat_user_tables WHERE relname = 'conversations'"
    deadline = time.monotonic() + 60
    while (counted := sql(postgres, counts)[0]).n_tup_ins < len(lines):
        assert time.monotonic() < deadline
        time.sleep(0.05)  # A connection reports its counts as it ends.
    assert counted.seq_scan < len(lines) / 4
