"""What differs between engines."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError


@dataclass(frozen=True)
class Health:
    """`facts` are whole sentences, by topic."""

    problems: list[str]
    facts: dict[str, str]


class Backend(Protocol):
    engine: Engine
    location: str
    """Safe to show: it holds no password."""
    searches_vectors: bool

    def connected(self, *, writing: bool, breaks: int) -> AbstractContextManager[Connection]:
        """A connection in a transaction. `breaks` counts those that this unit of work has lost."""

    def prepare(self, connection: Connection) -> None:
        """Begin the transaction in which migrations run, which only one process may hold."""

    def is_transient(self, error: DBAPIError) -> bool:
        """Whether doing the whole unit of work again may succeed."""

    def may_have_committed(self, error: DBAPIError) -> bool:
        """For an error from COMMIT."""

    def explain(self, error: DBAPIError) -> str: ...

    def scrub(self) -> None:
        """Remove what deleted rows have left in the engine's files."""

    def damage(self, connection: Connection) -> list[str]: ...

    def health(self, connection: Connection) -> Health: ...

    def close(self) -> None: ...
