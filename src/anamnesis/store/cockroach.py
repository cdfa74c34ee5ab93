"""CockroachDB 25.4 or later. `docs/cluster.md` says what has and has not been run against it."""

from typing import Any

import sqlalchemy_cockroachdb  # noqa: F401 - Its absence must be found here, and explained.
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from sqlalchemy import Connection
from sqlalchemy.exc import NotSupportedError

from anamnesis.store.backend import Health
from anamnesis.store.postgres import Postgres


class _PlainNumber(Loader):
    """Its sum of integers is a DECIMAL, which Python would refuse to mix with a float."""

    def load(self, data: Buffer) -> int | float:
        text = bytes(data).decode()
        return int(text) if text.lstrip("-").isdecimal() else float(text)


class Cockroach(Postgres):
    copies = False  # Its COPY has never been run from here.
    scheme = "cockroachdb"
    reading_level = "SERIALIZABLE"

    def _connect(self) -> Any:
        connection = super()._connect()
        connection.adapters.register_loader("numeric", _PlainNumber)
        return connection

    def _limit(self, connection: Connection) -> None:
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '15s'")

    def prepare(self, connection: Connection) -> None:
        """It has no advisory locks and its DDL is not atomic, so each step is safe to repeat."""
        connection.execution_options(isolation_level="AUTOCOMMIT")

    def scrub(self) -> None:
        """Deleted rows leave its files after `gc.ttlseconds`, and nothing hastens that."""

    def health(self, connection: Connection) -> Health:
        # From 26.1 the only view of the nodes is behind this switch; earlier versions lack it.
        switch = "SELECT count(*) FROM pg_catalog.pg_settings WHERE name = 'allow_unsafe_internals'"
        if connection.exec_driver_sql(switch).scalar():
            connection.exec_driver_sql("SET LOCAL allow_unsafe_internals = true")
        try:
            nodes = connection.exec_driver_sql("SELECT is_live FROM crdb_internal.gossip_nodes")
        except NotSupportedError:  # The Basic and Standard plans share their nodes.
            connection.rollback()
            return Health([], {"replicas": "The cluster answers, and its plan hides the nodes"})
        live = nodes.scalars().all()
        facts = {"replicas": f"{sum(live)} of {len(live)} nodes are live"}
        return Health([] if live and all(live) else ["a node is down"], facts)
