"""What differs between engines."""

from typing import Protocol

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError


class Backend(Protocol):
    engine: Engine
    location: str
    """Safe to show: it holds no password."""
    searches_vectors: bool

    def begin(self, connection: Connection, *, writing: bool) -> None: ...

    def prepare(self, connection: Connection) -> None:
        """Begin the transaction in which migrations run, which only one process may hold."""

    def is_transient(self, error: DBAPIError) -> bool:
        """Whether doing the whole unit of work again may succeed."""

    def explain(self, error: DBAPIError) -> str: ...

    def scrub(self) -> None:
        """Remove what deleted rows have left in the engine's files."""

    def damage(self, connection: Connection) -> list[str]: ...

    def close(self) -> None: ...
