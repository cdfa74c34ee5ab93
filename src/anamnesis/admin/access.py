"""Who may reach a memory over HTTP. Only a digest of each secret is stored."""

import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from anamnesis import arguments, ids, times
from anamnesis.errors import InvalidInput, NotFound
from anamnesis.records import Token
from anamnesis.store import credentials, spaces
from anamnesis.store.credentials import Credential, Kind, StoredReply
from anamnesis.store.database import Database, Store

__all__ = ["Credential", "Keyring", "StoredReply", "Tokens"]

LIFETIMES: dict[Kind, timedelta] = {
    "link": timedelta(hours=1),
    "browser": timedelta(days=30),
    "code": timedelta(minutes=5),
    "access": timedelta(hours=1),
    "refresh": timedelta(days=90),
}


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()


def new_credential(kind: Kind, user: str, name: str = "", *, read_only: bool = False) -> Credential:
    return Credential(kind, user, ids.fresh(), None, name, read_only, times.now(), None, "")


def derived(signer: Credential, kind: Kind, name: str = "", details: str = "") -> Credential:
    """It can do no more than the credential that it was made with, and is revoked with that."""
    made = new_credential(kind, signer.user, name, read_only=signer.read_only)
    parent = signer.family if signer.kind == "token" else signer.parent
    return replace(made, parent=parent, details=details, spaces=signer.spaces)


class Keyring:
    """The server's side, which spans users."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def issue(self, credential: Credential) -> str:
        secret, lifetime = f"anm_{secrets.token_urlsafe(32)}", LIFETIMES.get(credential.kind)
        timed = replace(credential, expires_at=times.now() + lifetime if lifetime else None)
        self._of(credential).write(lambda write: credentials.add(write, _digest(secret), timed))
        return secret

    def find(self, secret: str, *kinds: Kind) -> Credential | None:
        digest = _digest(secret)
        found = self._database.transact(lambda each: credentials.find(each, digest), writing=False)
        return found if found and found.kind in kinds else None

    def spend(self, secret: str, kind: Kind) -> Credential | None:
        """Of any number of callers, one gets it."""
        found = self.find(secret, kind)
        is_first = found and self._of(found).write(lambda w: credentials.spend(w, _digest(secret)))
        return found if is_first else None

    def revoke(self, credential: Credential) -> None:
        self._of(credential).write(lambda write: credentials.revoke(write, credential.family))

    def client(self, client_id: str) -> str | None:
        return self._database.transact(lambda c: credentials.client(c, client_id), writing=False)

    def add_client(self, client_id: str, registration: str) -> None:
        self._database.transact(
            lambda c: credentials.add_client(c, client_id, registration), writing=True
        )

    def keep_client(self, client_id: str) -> None:
        self._database.transact(lambda each: credentials.keep_client(each, client_id), writing=True)

    def reserve(self, user: str, key: str, request: str) -> StoredReply | None:
        """The reply already given under this idempotency key, if there is one."""
        attempt = ids.fresh()
        return Store(self._database, user).write_unaudited(
            lambda s: credentials.reserve(s, _digest(key), request, attempt)
        )

    def settle(self, user: str, key: str, status: int | None, body: bytes | None = None) -> None:
        Store(self._database, user).write_unaudited(
            lambda scope: credentials.settle(scope, _digest(key), status, body)
        )

    def _of(self, credential: Credential) -> Store:
        return Store(self._database, credential.user)


class Tokens:
    """One user's bearer tokens and OAuth grants. Reached as `Memory.tokens`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.keyring = Keyring(store.database)

    def create(
        self,
        name: str = "token",
        *,
        read_only: bool = False,
        spaces: Sequence[str] | None = None,
        service: bool = False,
    ) -> Token:
        """The secret is in `token`, here and never again.

        With `spaces`, it reaches only those. A `service` token acts for any user that it names.
        """
        made = new_credential(
            "token", self._store.user, arguments.text(name, "name"), read_only=read_only
        )
        made = replace(made, spaces=self._named(spaces), service=bool(service))
        return replace(_shown(made), token=self.keyring.issue(made))

    def _named(self, given: Sequence[str] | None) -> tuple[str, ...] | None:
        if given is None:
            return None
        if isinstance(given, str) or not given:
            raise InvalidInput("The spaces must be a list of at least one name.")
        names = [arguments.text(each, "space").strip() for each in given]
        return self._store.read(lambda scope: tuple(spaces.resolve(scope, each) for each in names))

    def list(self) -> list[Token]:
        return [_shown(each) for each in self._store.read(credentials.lasting)]

    def revoke(self, token_id: str) -> None:
        """Also signs out the browsers, and ends the grants, that were let in with it."""
        if not self._store.write(lambda write: credentials.revoke(write, ids.tidy(token_id))):
            if owner := self._store.read(
                lambda s: credentials.owner(s.connection, ids.tidy(token_id))
            ):
                raise NotFound(f"That token is the user {owner!r}'s. Name them with --user.")
            raise NotFound("No token of this user has that id. `anamnesis token list` shows them.")


def _shown(each: Credential) -> Token:
    return Token(
        each.family,
        each.name,
        each.user,
        each.read_only,
        each.created_at,
        None,
        each.spaces,
        each.service,
    )
