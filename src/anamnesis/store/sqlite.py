"""SQLite: one private file in WAL mode."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError

from anamnesis import arguments
from anamnesis.errors import StoreError
from anamnesis.store.backend import Health

BUSY_SECONDS = 30
LEAST_FREE_BYTES = 200 * 2**20
_REMEDIES = {
    "SQLITE_FULL": "the disk is full. Free some space on it",
    "SQLITE_IOERR": "the disk is full or failing. Free some space on it",
    "SQLITE_NOTADB": "it is not an Anamnesis store. Name another with --db",
    "SQLITE_CORRUPT": "the file is damaged. Restore a backup, or import into a new store",
    "SQLITE_READONLY": "it is read-only. Check the permissions of the file and its folder",
    "SQLITE_CANTOPEN": "it cannot be opened. Check the path and its permissions",
    "SQLITE_BUSY": "another process is holding it. Try again when that has finished",
}


class Sqlite:
    searches_vectors = False

    def __init__(self, location: str) -> None:
        # Threads need a connection each, and connections cannot share a store in memory.
        self._scratch = tempfile.TemporaryDirectory() if location == ":memory:" else None
        path = Path(self._scratch.name, "memory.db") if self._scratch else arguments.path(location)
        try:
            path = path.absolute()
            # Opening an existing file here would release this process's SQLite locks on it.
            if not path.exists():
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                path.touch(mode=0o600)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise StoreError(f"Cannot create the store {path}: {cause}.") from error
        self.location = str(path)
        self._is_copy = not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))
        self.engine = create_engine(
            URL.create("sqlite", database=str(self._copy(path) if self._is_copy else path)),
            connect_args={"timeout": BUSY_SECONDS, "isolation_level": None},
            hide_parameters=True,
            max_overflow=-1,
        )
        event.listen(self.engine, "connect", _configure)

    def _copy(self, path: Path) -> Path:
        """Even to read, SQLite writes beside a store, and an older one must first be migrated."""
        self._scratch = tempfile.TemporaryDirectory()
        try:
            for each in (path, path.with_name(f"{path.name}-wal")):
                if each.exists():
                    shutil.copyfile(each, Path(self._scratch.name, each.name))
        except OSError as error:
            raise StoreError(f"Cannot read the store {path}: {error.strerror}.") from error
        return Path(self._scratch.name, path.name)

    @contextmanager
    def connected(self, *, writing: bool, breaks: int) -> Iterator[Connection]:
        if writing and self._is_copy:
            cause = _REMEDIES["SQLITE_READONLY"]
            raise StoreError(f"Cannot use the store {self.location}: {cause}.")
        with self.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
            yield connection

    def prepare(self, connection: Connection) -> None:
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def is_transient(self, error: DBAPIError) -> bool:
        return _code(error) == "SQLITE_BUSY"

    def may_have_committed(self, error: DBAPIError) -> bool:
        return False

    def explain(self, error: DBAPIError) -> str:
        return _REMEDIES.get(_code(error), f"{error.orig}. Run `anamnesis doctor`")

    def scrub(self) -> None:
        with self.engine.connect() as connection:
            # Page splits leave copies that `secure_delete` does not reach.
            connection.exec_driver_sql("VACUUM")
            if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                raise StoreError(
                    "Another process is reading the store, so its log cannot be emptied."
                )

    def damage(self, connection: Connection) -> list[str]:
        found = connection.exec_driver_sql("PRAGMA quick_check(3)").scalars().all()
        orphans = connection.exec_driver_sql("PRAGMA foreign_key_check").all()
        return [line for line in found if line != "ok"] + sorted(
            {f"rows of {row[0]} refer to missing {row[2]}" for row in orphans}
        )

    def health(self, connection: Connection) -> Health:
        problems = {
            "the file is damaged": self.damage(connection),
            "the disk is nearly full": shutil.disk_usage(self.location).free < LEAST_FREE_BYTES,
        }
        return Health([text for text, is_so in problems.items() if is_so], {})

    def close(self) -> None:
        self.engine.dispose()
        if self._scratch:
            self._scratch.cleanup()


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")


def _code(error: DBAPIError) -> str:
    return "_".join(getattr(error.orig, "sqlite_errorname", "").split("_")[:2])
