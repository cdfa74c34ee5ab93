"""What a server must share with its replicas: credentials, OAuth clients and replies given."""

import json
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy import Connection, select

from anamnesis import times
from anamnesis.store.schema import credentials, oauth_clients, replies
from anamnesis.store.scope import AnyRow, Scope, Write

Kind = Literal["token", "link", "browser", "code", "access", "refresh"]
REPLIES_KEPT = timedelta(hours=24)


@dataclass(frozen=True)
class Credential:
    """Those of one `family` are revoked together, and with their `parent` family.

    With `spaces`, it reaches only those. A `service` token acts for any user that a request names.
    """

    kind: Kind
    user: str
    family: str
    parent: str | None
    name: str
    read_only: bool
    created_at: datetime
    expires_at: datetime | None
    details: str
    spaces: tuple[str, ...] | None = None
    service: bool = False


_COLUMNS = [credentials.c[name] for name in Credential.__dataclass_fields__]


def _credential(row: AnyRow) -> Credential:
    return replace(Credential(*row), spaces=row.spaces and tuple(json.loads(row.spaces)))


def add(write: Write, digest: str, credential: Credential) -> None:
    write.delete(credentials, credentials.c.expires_at < write.now)
    spaces = credential.spaces and json.dumps(credential.spaces)
    write.insert(credentials, [asdict(credential) | {"digest": digest, "spaces": spaces}])
    write.audit("grant", credential.family)


def find(connection: Connection, digest: str) -> Credential | None:
    """The one query that starts from no user: the credential says who that is."""
    is_live = credentials.c.expires_at.is_(None) | (credentials.c.expires_at > times.now())
    row = connection.execute(
        select(*_COLUMNS).where(credentials.c.digest == digest, is_live)
    ).first()
    return _credential(row) if row else None


def owner(connection: Connection, family: str) -> str | None:
    query = select(credentials.c.user).where(credentials.c.family == family)
    return connection.execute(query.limit(1)).scalar()


def spend(write: Write, digest: str) -> bool:
    is_unspent = bool(write.count(credentials, credentials.c.digest == digest))
    write.delete(credentials, credentials.c.digest == digest)
    return is_unspent


def lasting(scope: Scope) -> list[Credential]:
    query = scope.select(credentials, *_COLUMNS).where(credentials.c.kind.in_(["token", "refresh"]))
    return [_credential(row) for row in scope.run(query.order_by(credentials.c.created_at))]


def revoke(write: Write, family: str) -> bool:
    is_known = bool(write.count(credentials, credentials.c.family == family))
    write.delete(credentials, (credentials.c.family == family) | (credentials.c.parent == family))
    if is_known:
        write.audit("revoke", family)
    return is_known


def rename_space(write: Write, name: str, to: str) -> None:
    limited = write.select(credentials).where(credentials.c.spaces.is_not(None))
    for row in write.run(limited).all():
        renamed = [to if each == name else each for each in json.loads(row.spaces)]
        write.update(credentials, credentials.c.digest == row.digest, spaces=json.dumps(renamed))


def client(connection: Connection, client_id: str) -> str | None:
    query = select(oauth_clients.c.registration).where(oauth_clients.c.id == client_id)
    return connection.execute(query).scalar()


def add_client(connection: Connection, client_id: str, registration: str) -> None:
    """Anyone may register, so a client that no user approves within a day is dropped."""
    now = times.now()
    is_spent = (oauth_clients.c.expires_at < now) | (oauth_clients.c.id == client_id)
    connection.execute(oauth_clients.delete().where(is_spent))
    row = {"id": client_id, "registration": registration, "expires_at": now + timedelta(days=1)}
    connection.execute(oauth_clients.insert(), row)


def keep_client(connection: Connection, client_id: str) -> None:
    own = oauth_clients.c.id == client_id
    connection.execute(oauth_clients.update().where(own).values(expires_at=None))


@dataclass(frozen=True)
class StoredReply:
    """`status` is None while the first request runs, and `body` once its words are erased."""

    request: str
    status: int | None
    body: bytes | None


def reserve(scope: Scope, key: str, request: str, attempt: str) -> StoredReply | None:
    """None if the key is this attempt's to use."""
    own = replies.c.user_id == scope.user_id
    scope.run(replies.delete().where(own, replies.c.at < times.now() - REPLIES_KEPT))
    if row := scope.run(scope.select(replies).where(replies.c.key == key)).first():
        return None if row.attempt == attempt else StoredReply(row.request, row.status, row.body)
    values = {"key": key, "request": request, "attempt": attempt, "at": times.now()}
    scope.run(replies.insert().values(user_id=scope.user_id, **values))
    return None


def settle(scope: Scope, key: str, status: int | None, body: bytes | None) -> None:
    """With no status, the key is free again."""
    own = (replies.c.user_id == scope.user_id) & (replies.c.key == key)
    change = replies.update().values(status=status, body=body) if status else replies.delete()
    scope.run(change.where(own))
