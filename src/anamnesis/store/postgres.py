"""PostgreSQL with pgvector."""

from sqlalchemy import Connection, create_engine, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError

from anamnesis.errors import InvalidInput, StoreError
from anamnesis.store import schema

MIGRATION_LOCK = 0x616E616D
_CONNECTION = {
    "connect_timeout": "5",
    "keepalives_idle": "3",
    "keepalives_interval": "2",
    "keepalives_count": "2",
    "client_encoding": "utf8",
}
_WORDY = ("conversations", "messages", "claims", "beliefs", "identity_files", "concepts", "replies")
# A serialization failure and a deadlock.
_CONFLICTS = {"40001", "40P01"}


class Postgres:
    searches_vectors = True

    def __init__(self, location: str) -> None:
        try:
            url = make_url(location).set(drivername="postgresql+psycopg")
            if "@" in f"{url.host}{url.database}":
                raise ValueError
        except (ArgumentError, ValueError):
            raise InvalidInput(
                "The store's URL cannot be read. Write postgresql://USER:PASSWORD@HOST:PORT/NAME, "
                "with any @ or / in the password as %40 or %2F."
            ) from None
        self.location = f"postgresql://{url.host or ''}:{url.port or 5432}/{url.database or ''}"
        url = url.set(query=_CONNECTION | dict(url.query))
        try:
            self.engine = create_engine(url, hide_parameters=True, pool_pre_ping=True)
        except ImportError as error:
            raise StoreError(
                "PostgreSQL needs the postgres extra: install 'anamnesis-recall[postgres]'."
            ) from error

    def begin(self, connection: Connection, *, writing: bool) -> None:
        level = "SERIALIZABLE" if writing else "REPEATABLE READ"
        connection.execution_options(isolation_level=level)

    def prepare(self, connection: Connection) -> None:
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")
        try:
            connection.exec_driver_sql("CREATE EXTENSION IF NOT EXISTS vector")
        except DBAPIError as error:
            raise StoreError(
                f"The store {self.location} needs the pgvector extension. Install it on the server "
                "and have an administrator run CREATE EXTENSION vector in this database."
            ) from error

    def is_transient(self, error: DBAPIError) -> bool:
        diagnosis = getattr(error.orig, "diag", None)
        return (
            error.connection_invalidated
            or getattr(error.orig, "sqlstate", None) in _CONFLICTS
            # Two first writes both add the user's row.
            or getattr(diagnosis, "constraint_name", None) in ("users_pkey", "replies_pkey")
        )

    def explain(self, error: DBAPIError) -> str:
        # Later lines can quote the row, and so the person's words.
        cause = str(error.orig).partition("\n")[0]
        if password := self.engine.url.password:
            cause = cause.replace(password, "***")
        return f"{cause}. Check the URL and that the server is running"

    def scrub(self) -> None:
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            for name in _WORDY:
                connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {name}")
            connection.exec_driver_sql(f"VACUUM {schema.passages.name}, {schema.users.name}")

    def damage(self, connection: Connection) -> list[str]:
        return []  # The server enforces the constraints and checks its own pages.

    def close(self) -> None:
        self.engine.dispose()
