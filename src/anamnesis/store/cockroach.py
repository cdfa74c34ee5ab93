"""CockroachDB 25.4 or later. `docs/cluster.md` says what has and has not been run against it."""

import sqlalchemy_cockroachdb  # noqa: F401 - Its absence must be found here, and explained.
from sqlalchemy import Connection

from anamnesis.store.backend import Health
from anamnesis.store.postgres import Postgres


class Cockroach(Postgres):
    copies = False  # Its COPY has never been run from here.
    scheme = "cockroachdb"
    reading_level = "SERIALIZABLE"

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
        nodes = connection.exec_driver_sql("SELECT is_live FROM crdb_internal.gossip_nodes")
        live = nodes.scalars().all()
        facts = {"replicas": f"{sum(live)} of {len(live)} nodes are live"}
        return Health([] if live and all(live) else ["a node is down"], facts)
