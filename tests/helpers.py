import json
import os
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

from hypothesis import HealthCheck, seed, settings
from sqlalchemy import NullPool, create_engine

from anamnesis.store.schema import metadata
from anamnesis.store.wire import parameters

COMMAND = [sys.executable, "-m", "anamnesis"]


def day(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def texts(found):
    return [each.text for each in found]


def engine(db):
    options = {"poolclass": NullPool, "isolation_level": "AUTOCOMMIT"}
    if "://" not in db:
        return create_engine(f"sqlite:///{db}", **options)
    dialect = f"{db.partition(':')[0]}+psycopg://"
    return create_engine(dialect, connect_args=parameters(db), **options)


@contextmanager
def new_database(server):
    """The URL of an empty database beside the one that `server` names."""
    name = f"test_{uuid.uuid4().hex}"
    sql(server, f"CREATE DATABASE {name}")
    try:
        yield urlsplit(server)._replace(path=f"/{name}").geturl()
    finally:
        sql(server, f"DROP DATABASE {name} {'CASCADE' if is_cockroach(server) else 'WITH (FORCE)'}")


def is_cockroach(db):
    return db.startswith("cockroachdb")


def sql(db, statement):
    with engine(db).connect() as connection:
        result = connection.exec_driver_sql(statement)
        return result.all() if result.returns_rows else None


def run(*arguments, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options
    )


def line(text, at="2024-01-01", conversation="c1", role="user", **more):
    return {
        "conversation": conversation,
        "id": f"{at}:{text[:40]}.",
        "role": role,
        "text": text,
        "at": at,
    } | more


def write_lines(path, lines):
    path.write_text("".join(json.dumps(each) + "\n" for each in lines), encoding="utf-8")
    return path


def write_json(path, value):
    path.write_text(json.dumps(value), encoding="utf-8")
    return path


def turn(uuid, text, sender="human", at="2024-01-01T10:00:00Z", **more):
    content = [{"type": "text", "text": text}]
    return {
        "uuid": uuid,
        "sender": sender,
        "text": text,
        "content": content,
        "created_at": at,
    } | more


def chat(uuid, *turns, name=""):
    return {
        "uuid": uuid,
        "name": name,
        "created_at": "2024-01-01T09:00:00Z",
        "chat_messages": list(turns),
    }


def state(memory):
    """All that import order must not change."""
    return memory.beliefs(include_ended=True, include_forgotten=True)


def exploring(examples):
    """Seeded and quick, unless `make explore` or `make fuzz` sets the variables."""
    count = int(os.environ.get("EXPLORE_EXAMPLES", examples))
    limits = settings(
        max_examples=count, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )
    return lambda test: seed(int(os.environ.get("EXPLORE_SEED", 0)))(limits(test))


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def everything_stored(db):
    if "://" in db:
        return (
            str([sql(db, f"SELECT * FROM {table}") for table in metadata.tables]).lower().encode()
        )
    return b"".join(path.read_bytes() for path in Path(db).parent.iterdir()).lower()
