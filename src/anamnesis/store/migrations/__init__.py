"""Alembic's scripts. A new one also changes `schema.py` and its `VERSION`.

Each statement must be safe to repeat, since CockroachDB commits them one by one.
"""

import threading

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection

# Alembic keeps the running migration in module state.
_running = threading.Lock()


def upgrade(connection: Connection) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "anamnesis.store:migrations")
    with _running:
        command.upgrade(config, "head")
