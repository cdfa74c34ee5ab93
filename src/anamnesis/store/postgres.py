"""PostgreSQL with pgvector."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, create_engine, event, func, select
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import DBAPIError

from anamnesis.errors import StoreError
from anamnesis.store import wire
from anamnesis.store.backend import Health
from anamnesis.store.columns import READS_BLOBS

MIGRATION_LOCK = 0x616E616D
SILENCE_SECONDS = 6
COPIED_ROWS = 20
REWRITTEN_BYTES = 100 * 2**20
"""A rewrite stops every user, so it is done only while it is quick and waits for nobody."""
_WORDY = (
    "conversations", "messages", "claims", "beliefs", "identity_files", "concepts", "replies",
    "segments", "jobs",
)  # fmt: skip
_INDEXES = ("passages", "postings", "cells")
_CONFLICTS = ("40001", "40P01")
# A commit of unknown outcome, too many connections, a lost connection, a server going down.
_PASSING = ("40003", "53300", "08", "57P0", "25P03")
_READ_ONLY = "25006"
_LOCKED = "55P03"


class Postgres:
    searches_vectors = True
    copies = True
    scheme = "postgresql"
    reading_level = "REPEATABLE READ"

    def __init__(self, location: str) -> None:
        self._parameters = given = wire.parameters(location)
        self._hosts = str(given.get("host", "")).split(",")
        place = f"{given.get('host', '')}:{given.get('port') or 5432}/{given.get('dbname', '')}"
        self.location = f"{self.scheme}://{place}"
        self._has_connected = False
        self._is_pooled = False
        self.engine = create_engine(
            f"{self.scheme}+psycopg://",
            creator=self._connect,
            hide_parameters=True,
            pool_timeout=60,
        )
        event.listen(self.engine, "handle_error", self._leave_a_demoted_primary)
        event.listen(self.engine, "do_execute", _read_blobs)
        if self.copies:
            event.listen(self.engine, "do_executemany", _copy_many)

    def _connect(self) -> Any:
        connection = wire.WatchfulConnection.connect(**self._parameters)
        if connection.info.parameter_status("crdb_version") and self.scheme == "postgresql":
            connection.close()
            raise StoreError(f"{self.location} is CockroachDB. Begin its URL with cockroachdb://.")
        self._is_pooled = wire.is_pooled(connection)
        if self._is_pooled:
            # The next transaction may run in a session that lacks what this one prepared.
            connection.prepare_threshold = None
        self._has_connected = True
        return connection

    def _leave_a_demoted_primary(self, context: ExceptionContext) -> None:
        if getattr(context.original_exception, "sqlstate", None) == _READ_ONLY:
            context.is_disconnect = len(self._hosts) > 1

    @contextmanager
    def connected(self, *, writing: bool, breaks: int) -> Iterator[Connection]:
        # Each time it doubles, so that a statement which is only slow gets through in the end.
        token = wire.patience.set(SILENCE_SECONDS * 2 ** min(breaks, 3))
        try:
            with self.engine.connect() as connection:
                level = "SERIALIZABLE" if writing else self.reading_level
                connection.execution_options(isolation_level=level)
                if writing:
                    self._limit(connection)
                yield connection
        finally:
            wire.patience.reset(token)

    def _limit(self, connection: Connection) -> None:
        # Without the timeout, a writer that is cut off would keep its user's row locked. A foreign
        # key's check keeps the plan that it made for a small table, so it must not choose a scan.
        connection.exec_driver_sql(
            """SELECT set_config('idle_in_transaction_session_timeout', '15s', true),
            set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)"""
        )

    def prepare(self, connection: Connection) -> None:
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")
        try:
            connection.exec_driver_sql("CREATE EXTENSION IF NOT EXISTS vector")
            connection.exec_driver_sql("SELECT '[1]'::halfvec")
        except DBAPIError as error:
            raise StoreError(
                f"The store {self.location} needs pgvector 0.7 or later. Install it on the server "
                "and have an administrator run CREATE EXTENSION vector in this database."
            ) from error

    def is_transient(self, error: DBAPIError) -> bool:
        state = getattr(error.orig, "sqlstate", None) or ""
        constraint = getattr(getattr(error.orig, "diag", None), "constraint_name", None)
        # A server that has never answered is more likely mistyped than failing over.
        is_refused = not state and type(error).__name__ == "OperationalError"
        return (
            error.connection_invalidated
            or state.startswith((*_CONFLICTS, *_PASSING))
            or (is_refused and self._has_connected)
            # Two first writes both add the row.
            or constraint in ("users_pkey", "replies_pkey", "alembic_version_pkc")
        )

    def may_have_committed(self, error: DBAPIError) -> bool:
        return getattr(error.orig, "sqlstate", None) not in _CONFLICTS

    def explain(self, error: DBAPIError) -> str:
        # Later lines can quote the row, and so the person's words.
        cause = str(error.orig).partition("\n")[0].rstrip(".")
        if password := self._parameters.get("password"):
            cause = cause.replace(password, "***")
        return f"{cause}. Check the URL and that the server is running"

    def scrub(self) -> None:
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            size = connection.scalar(select(func.pg_total_relation_size("messages"))) or 0
            if size < REWRITTEN_BYTES:
                self._rewrite(connection)
            connection.exec_driver_sql(
                f"VACUUM (SKIP_LOCKED) users, {', '.join(_WORDY + _INDEXES)}"
            )

    def _rewrite(self, connection: Connection) -> None:
        if self._is_pooled:  # A time-out would stay with a session that others are given next.
            connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE, SKIP_LOCKED) {', '.join(_WORDY)}")
            return
        connection.exec_driver_sql("SET lock_timeout = '500ms'")
        try:
            for name in _WORDY:
                connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {name}")
        except DBAPIError as error:
            if getattr(error.orig, "sqlstate", None) != _LOCKED:
                raise
        finally:
            if not connection.invalidated:
                connection.exec_driver_sql("RESET lock_timeout")

    def damage(self, connection: Connection) -> list[str]:
        return []  # The server enforces the constraints and checks its own pages.

    def health(self, connection: Connection) -> Health:
        is_standby, streaming, slots, used, allowed = connection.exec_driver_sql(
            """SELECT pg_is_in_recovery(),
            (SELECT count(*) FROM pg_stat_replication),
            (SELECT count(*) FROM pg_replication_slots WHERE slot_type = 'physical'),
            (SELECT sum(numbackends) FROM pg_stat_database),
            current_setting('max_connections')::int"""
        ).one()
        expected, driver = max(slots, len(self._hosts) - 1), connection.connection.driver_connection
        assert driver
        problems = {
            "the server is a standby, and takes no writes": is_standby,
            "a replica is down": streaming < expected,
            "nearly all connections are in use": used > 0.9 * allowed,
        }
        facts = {
            "primary": f"The primary is {driver.info.host}:{driver.info.port}",
            "replicas": f"{streaming} of {max(expected, streaming)} replicas are streaming",
        }
        return Health([text for text, is_so in problems.items() if is_so], facts)

    def close(self) -> None:
        self.engine.dispose()


def _read_blobs(cursor: Any, statement: str, parameters: Any, context: Any) -> bool:
    """Returns whether it ran the statement."""
    if not (context and context.execution_options.get(READS_BLOBS)):
        return False
    cursor.execute(statement, parameters, binary=True)
    return True


def _copy_many(cursor: Any, statement: str, rows: Sequence[dict[str, Any]], context: Any) -> bool:
    """Loads many rows with COPY, in place of an INSERT for each. Returns whether it did."""
    if not context.isinsert or len(rows) < COPIED_ROWS:
        return False
    columns = ", ".join(f'"{name}"' for name in rows[0])
    with cursor.copy(
        f"COPY {context.compiled.statement.table.name} ({columns}) FROM STDIN"
    ) as copy:
        for row in rows:
            copy.write_row([row[name] for name in rows[0]])
    return True
