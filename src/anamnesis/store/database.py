"""Opens a store, and runs units of work against it."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from sqlalchemy import Connection, inspect
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_random_exponential

from anamnesis import arguments, ids
from anamnesis.errors import Cancelled, InvalidInput, OutcomeUnknown, StoreError
from anamnesis.store import schema
from anamnesis.store.backend import Backend, Health
from anamnesis.store.scope import Scope, Write
from anamnesis.store.sqlite import Sqlite

T = TypeVar("T")
DEADLINE_SECONDS = 90
INSPECTION_SECONDS = 3
"""An inspection that waited out a failover would miss it."""


class Database:
    def __init__(self, location: str, *, create: bool = True) -> None:
        if not create and "://" not in location and not arguments.path(location).is_file():
            raise StoreError(f"There is no store at {location}. Check the path.")
        self.backend = _backend(location)
        self._closed = False
        try:
            if self.transact(self._version, writing=False) != schema.VERSION:
                self._retrying(self._migrate)
        except StoreError:
            self.close()
            raise

    def transact(
        self, work: Callable[[Connection], T], *, writing: bool, seconds: float | None = None
    ) -> T:
        """Runs `work` in a transaction, and again from the start after a conflict or a break."""
        breaks, is_in_doubt = 0, False

        def attempt() -> T:
            nonlocal breaks, is_in_doubt
            is_committing = False
            try:
                with self.backend.connected(writing=writing, breaks=breaks) as connection:
                    result = work(connection)
                    is_committing = writing
                    connection.commit()
                    return result
            except DBAPIError as error:
                breaks += error.connection_invalidated
                is_in_doubt |= is_committing and self.backend.may_have_committed(error)
                raise

        try:
            return self._retrying(attempt, seconds)
        except StoreError as error:
            if is_in_doubt:
                raise OutcomeUnknown(
                    f"{error} The write may have been made, so a retry is not safe until "
                    "`anamnesis audit` shows that it was not."
                ) from error.__cause__
            if breaks:
                raise StoreError(
                    f"{error} Nothing was changed, so a retry is safe."
                ) from error.__cause__
            raise

    def health(self) -> Health:
        return self.transact(self.backend.health, writing=False, seconds=INSPECTION_SECONDS)

    def scrub(self) -> None:
        self._retrying(self.backend.scrub)

    def damage(self) -> list[str]:
        return self.transact(self.backend.damage, writing=False)

    def close(self) -> None:
        self._closed = True
        self.backend.close()

    def _retrying(self, attempt: Callable[[], T], seconds: float | None = None) -> T:
        if self._closed:
            raise StoreError("This Memory is closed. Open a new one.")
        retrying = Retrying(
            retry=retry_if_exception(
                lambda error: isinstance(error, DBAPIError) and self.backend.is_transient(error)
            ),
            wait=wait_random_exponential(0.01, max=1),
            stop=stop_after_delay(seconds or DEADLINE_SECONDS),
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
        except PoolTimeout as error:
            raise StoreError(
                "The store is too busy. Nothing was changed, so a retry is safe."
            ) from error

    def _version(self, connection: Connection) -> str | None:
        tables = inspect(connection).get_table_names()
        if "alembic_version" not in tables:
            if tables:
                raise StoreError(
                    f"{self.backend.location} holds another program's tables. "
                    "Name an empty database or a new file with --db."
                )
            return None
        query = "SELECT version_num FROM alembic_version"
        version: str | None = connection.exec_driver_sql(query).scalar()
        if version is not None and not (
            re.fullmatch(r"\d{4}", version) and "0001" <= version <= schema.VERSION
        ):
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

    def __init__(self, database: Database, user: str, epoch: int | None = None) -> None:
        self.database = database
        self.user = user
        self._epoch = epoch

    def until_erased(self) -> "Store":
        """For work of several steps: once the user has been erased, its writes are refused."""
        if self._epoch is not None:
            return self
        return Store(self.database, self.user, self.read(lambda scope: scope.counters.epoch))

    def read(self, work: Callable[[Scope], T]) -> T:
        return self.database.transact(lambda each: work(Scope(each, self.user)), writing=False)

    def write_unaudited(self, work: Callable[[Scope], T]) -> T:
        """For bookkeeping that is no part of the memory, such as the state of a job."""
        return self.database.transact(lambda each: work(Scope(each, self.user)), writing=True)

    def write(self, work: Callable[[Write], T]) -> T:
        """Commits `work` with its audit rows, exactly once. It may be run more than once."""
        operation = ids.fresh()
        results: list[T] = []
        attempts = 0

        def attempt(connection: Connection) -> T:
            nonlocal attempts
            attempts += 1
            write = Write(connection, self.user)
            if self._epoch not in (None, write.counters.epoch):
                raise Cancelled("The user was erased meanwhile, so nothing more was stored.")
            if attempts > 1:
                write.audit("retry")
            # A connection lost during COMMIT leaves the outcome unknown; the operation id knows.
            if results and write.count(schema.operations, schema.operations.c.id == operation):
                # That commit may not have reached a replica. This one waits until it has.
                write.finish(ids.fresh())
                return results[-1]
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
    engine = scheme.partition("+")[0]
    try:
        if engine in ("postgresql", "postgres"):
            from anamnesis.store.postgres import Postgres

            return Postgres(location)
        if engine == "cockroachdb":
            from anamnesis.store.cockroach import Cockroach

            return Cockroach(location)
    except ImportError as error:
        extra = "cockroach" if engine == "cockroachdb" else "postgres"
        raise StoreError(
            f"This store needs the {extra} extra: install 'anamnesis-recall[{extra}]'."
        ) from error
    raise InvalidInput(
        f"A store is a file, or a postgresql:// or cockroachdb:// URL; not {scheme[:20]}://."
    )
