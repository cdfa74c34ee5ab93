"""Connections that speak PostgreSQL's protocol, and notice a server that has gone silent."""

import logging
import os
import sys
import time
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import certifi
import psycopg
from psycopg.conninfo import conninfo_to_dict

from anamnesis.errors import InvalidInput

patience: ContextVar[float | None] = ContextVar("patience", default=None)
"""The seconds of silence after which the unit of work in hand gives up its connection."""

# They log conflicts and breaks that are retried anyway, which with no handler would be printed.
for _name in ("psycopg", "sqlalchemy.pool"):
    logging.getLogger(_name).addHandler(logging.NullHandler())

_DEFAULTS = {
    "connect_timeout": "3",
    "keepalives_idle": "3",
    "keepalives_interval": "2",
    "keepalives_count": "2",
    "tcp_user_timeout": "8000",
    "client_encoding": "utf8",
}


def parameters(url: str) -> dict[str, Any]:
    """libpq reads the URL, so it may list several hosts."""
    try:
        given = conninfo_to_dict(f"postgresql://{url.partition('://')[2]}")
        ports = str(given.get("port", "")).replace(",", "")
        if "@" in f"{given.get('host')}{given.get('dbname')}" or (ports and not ports.isdecimal()):
            raise ValueError
    except (psycopg.Error, ValueError):
        raise InvalidInput(
            "The store's URL cannot be read. Write postgresql://USER:PASSWORD@HOST:PORT/NAME, "
            "with any @ or / in the password as %40 or %2F."
        ) from None
    if given.get("sslmode") == "verify-full" and not _has_own_roots():
        # libpq would refuse to connect, and its bundled OpenSSL cannot find the system's roots.
        given.setdefault("sslrootcert", certifi.where())
    is_cluster = "," in str(given.get("host"))
    return _DEFAULTS | ({"target_session_attrs": "read-write"} if is_cluster else {}) | given


def _has_own_roots() -> bool:
    folder = "%APPDATA%/postgresql" if sys.platform == "win32" else "~/.postgresql"
    usual = Path(os.path.expandvars(folder), "root.crt").expanduser()
    return bool(os.environ.get("PGSSLROOTCERT") or os.environ.get("PGSERVICE")) or usual.exists()


def is_pooled(connection: psycopg.Connection[Any]) -> bool:
    """A pooler greets its client with a process id of its own making."""
    served_by = connection.execute("SELECT pg_backend_pid()").fetchone()
    connection.rollback()
    return served_by != (connection.info.backend_pid,)


class WatchfulConnection(psycopg.Connection[Any]):
    """Keepalives are answered by any proxy on the way, so they prove nothing about the server."""

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        seconds = patience.get()
        return super().wait(self._watched(gen, seconds) if seconds else gen, *arguments, **options)

    def _watched(self, steps: Any, seconds: float) -> Any:
        heard_at, ready = time.monotonic(), None
        try:
            while True:
                if ready := (yield steps.send(ready)):
                    heard_at = time.monotonic()
                elif time.monotonic() - heard_at > seconds:
                    self.pgconn.finish()
                    raise psycopg.OperationalError(f"the server was silent for {seconds:g} seconds")
        except StopIteration as done:
            return done.value
