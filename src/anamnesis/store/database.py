"""Opens a store, and runs units of work against it."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Connection, inspect
from sqlalchemy.exc import DBAPIError
from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_random_exponential

from anamnesis import ids
from anamnesis.errors import InvalidInput, StoreError
from anamnesis.store import schema
from anamnesis.store.backend import Backend
from anamnesis.store.postgres import Postgres
from anamnesis.store.scope import Scope, Write
from anamnesis.store.sqlite import Sqlite

T = TypeVar("T")
DEADLINE_SECONDS = 60


class Database:
    def __init__(self, location: str, *, create: bool = True) -> None:
        if not create and "://" not in location and not Path(location).expanduser().is_file():
            raise StoreError(f"There is no store at {location}. Check the path.")
        self.backend = _backend(location)
        self._closed = False
        try:
            if self.transact(self._version, writing=False) != schema.VERSION:
                self._retrying(self._migrate)
        except StoreError:
            self.close()
            raise

    def transact(self, work: Callable[[Connection], T], *, writing: bool) -> T:
        """Runs `work` in a transaction, again from the start if that fails in a passing way."""

        def attempt() -> T:
            with self.backend.engine.connect() as connection:
                self.backend.begin(connection, writing=writing)
                result = work(connection)
                connection.commit()
                return result

        return self._retrying(attempt)

    def scrub(self) -> None:
        self._retrying(self.backend.scrub)

    def damage(self) -> list[str]:
        return self.transact(self.backend.damage, writing=False)

    def close(self) -> None:
        self._closed = True
        self.backend.close()

    def _retrying(self, attempt: Callable[[], T]) -> T:
        if self._closed:
            raise StoreError("This Memory is closed. Open a new one.")
        retrying = Retrying(
            retry=retry_if_exception(
                lambda error: isinstance(error, DBAPIError) and self.backend.is_transient(error)
            ),
            wait=wait_random_exponential(0.01, max=1),
            stop=stop_after_delay(DEADLINE_SECONDS),
            reraise=True,
        )
        with self._explained():
            return retrying(attempt)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            cause = self.backend.explain(error)
            raise StoreError(f"Cannot use the store {self.backend.location}: {cause}.") from error

    def _version(self, connection: Connection) -> str | None:
        tables = inspect(connection).get_table_names()
        if "alembic_version" not in tables:
            if tables:
                raise StoreError(
                    f"{self.backend.location} holds another program's tables. "
                    "Name an empty database or a new file with --db."
                )
            return None
        version = str(
            connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
        )
        if not (re.fullmatch(r"\d{4}", version) and "0001" <= version <= schema.VERSION):
            raise StoreError(
                f"The store {self.backend.location} was written by a newer release of Anamnesis "
                f"(format {version}), and is left untouched. Upgrade anamnesis-recall to open it."
            )
        return version

    def _migrate(self) -> None:
        from anamnesis.store.migrations import upgrade

        with self.backend.engine.connect() as connection:
            self.backend.prepare(connection)
            upgrade(connection)
            connection.commit()


class Store:
    """One user's part of a database."""

    def __init__(self, database: Database, user: str) -> None:
        self.database = database
        self.user = user

    def read(self, work: Callable[[Scope], T]) -> T:
        return self.database.transact(lambda each: work(Scope(each, self.user)), writing=False)

    def write(self, work: Callable[[Write], T]) -> T:
        """Commits `work` with its audit rows, exactly once. It may be run more than once."""
        operation = ids.fresh()
        results: list[T] = []
        attempts = 0

        def attempt(connection: Connection) -> T:
            nonlocal attempts
            attempts += 1
            # A connection lost during COMMIT leaves the outcome unknown; the operation id knows.
            done = schema.operations.c.id == operation
            if results and Scope(connection, self.user).count(schema.operations, done):
                return results[-1]
            write = Write(connection, self.user)
            if attempts > 1:
                write.audit("retry")
            results.append(work(write))
            write.finish(operation)
            return results[-1]

        return self.database.transact(attempt, writing=True)


def _backend(location: str) -> Backend:
    if not location.strip():
        raise InvalidInput("The store's path is blank.")
    scheme, is_url, rest = location.partition("://")
    if not is_url:
        return Sqlite(location)
    if scheme == "sqlite":
        return Sqlite(rest.removeprefix("/") or ":memory:")
    if scheme.partition("+")[0] in ("postgresql", "postgres"):
        return Postgres(location)
    raise InvalidInput(f"A store is a file or a postgresql:// URL, not {scheme[:20]}://.")
