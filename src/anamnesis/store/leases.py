"""A lease is a row, since CockroachDB has no advisory locks and a lost server releases nothing."""

from datetime import timedelta

from sqlalchemy import Connection, select

from anamnesis import times
from anamnesis.store.schema import leases, users
from anamnesis.store.scope import Scope, Write


def is_free(scope: Scope, name: str, for_at_least: timedelta = timedelta()) -> bool:
    since = times.now() - for_at_least
    return not scope.count(leases, leases.c.name == name, leases.c.until > since)


def take(write: Write, name: str, length: timedelta) -> bool:
    if was_free := is_free(write, name):
        hold(write, name, length)
    return was_free


def hold(write: Write, name: str, length: timedelta) -> None:
    write.delete(leases, leases.c.name == name)
    write.insert(leases, [{"name": name, "until": times.now() + length}])


def is_named(scope: Scope) -> bool:
    return bool(scope.count(users, users.c.name.is_not(None)))


def user_names(connection: Connection) -> list[str]:
    query = select(users.c.name).where(users.c.name.is_not(None)).order_by(users.c.user_id)
    return list(connection.execute(query).scalars())
