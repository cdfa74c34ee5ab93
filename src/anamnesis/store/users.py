"""Who has a memory in the store."""

from sqlalchemy import Connection, select

from anamnesis.store.schema import users


def user_names(connection: Connection) -> list[str]:
    """Sorted here, since each engine orders text in its own way."""
    return sorted(connection.execute(select(users.c.name).where(users.c.name > "")).scalars())
