"""The SDK serves OAuth's routes and checks PKCE. This gives it storage and a consent page."""

from dataclasses import replace
from urllib.parse import urlencode

from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    AuthorizeError,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    RegistrationError,
    TokenError,
)
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from pydantic import AnyUrl, BaseModel
from starlette.concurrency import run_in_threadpool

from anamnesis.admin.access import LIFETIMES, Credential, Keyring
from anamnesis.text import storable

READ, WRITE = "read", "write"
OFFLINE = "offline_access"
"""Clients ask for it to get a refresh token. Every grant has one, so it changes nothing."""
_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_UNSAFE_SCHEMES = ("javascript", "data", "vbscript", "file", "blob")


class Asked(BaseModel):
    """It travels through the browser to the consent page, and is checked again there."""

    client_id: str
    params: AuthorizationParams


class Registered(OAuthClientInformationFull):
    def may_return_to(self, uri: AnyUrl) -> bool:
        return _without_loopback_port(uri) in map(_without_loopback_port, self.redirect_uris or [])

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        if redirect_uri and self.may_return_to(redirect_uri):
            return redirect_uri
        return super().validate_redirect_uri(redirect_uri)

    def validate_scope(self, requested_scope: str | None) -> list[str] | None:
        asked = [scope for scope in (requested_scope or "").split() if scope != OFFLINE]
        return super().validate_scope(" ".join(asked))


def _without_loopback_port(uri: AnyUrl) -> str:
    """An app on the person's machine listens on whichever port is free (RFC 8252, 7.3)."""
    if uri.scheme == "http" and uri.host in _LOOPBACK:
        return str(uri).replace(f"//{uri.host}:{uri.port}/", f"//{uri.host}/", 1)
    return str(uri)


def registered(keyring: Keyring, client_id: str) -> Registered | None:
    stored = keyring.client(storable(client_id))
    return Registered.model_validate_json(stored) if stored else None


def _scopes(credential: Credential) -> list[str]:
    return [READ] if credential.read_only else [READ, WRITE]


def _client_id(credential: Credential) -> str:
    return (
        Asked.model_validate_json(credential.details).client_id if credential.details else "token"
    )


class Provider(OAuthAuthorizationServerProvider[AuthorizationCode, RefreshToken, AccessToken]):
    def __init__(self, keyring: Keyring, origin: str) -> None:
        self._keyring, self._origin = keyring, origin

    async def get_client(self, client_id: str) -> OAuthClientInformationFull | None:
        return await run_in_threadpool(registered, self._keyring, client_id)

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        for uri in client_info.redirect_uris or []:
            is_exposed = uri.scheme == "http" and uri.host not in _LOOPBACK
            if is_exposed or uri.scheme in _UNSAFE_SCHEMES:
                raise RegistrationError(
                    "invalid_redirect_uri", "Use HTTPS, loopback or an app's own scheme."
                )
        stored = client_info.model_dump_json()
        await run_in_threadpool(self._keyring.add_client, client_info.client_id, stored)

    async def authorize(
        self, client: OAuthClientInformationFull, params: AuthorizationParams
    ) -> str:
        if params.resource and params.resource.rstrip("/") not in (
            self._origin,
            f"{self._origin}/mcp",
        ):
            raise AuthorizeError("invalid_request", f"The resource must be {self._origin}/mcp.")
        asked = Asked(client_id=client.client_id, params=params)
        return f"{self._origin}/consent?{urlencode({'asked': asked.model_dump_json()})}"

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> AuthorizationCode | None:
        found = await run_in_threadpool(self._keyring.find, authorization_code, "code")
        if not (found and found.expires_at):
            return None
        asked = Asked.model_validate_json(found.details)
        return AuthorizationCode(
            code=authorization_code,
            scopes=_scopes(found),
            expires_at=found.expires_at.timestamp(),
            client_id=asked.client_id,
            **asked.params.model_dump(exclude={"state", "scopes"}),
        )

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: AuthorizationCode
    ) -> OAuthToken:
        spent = await run_in_threadpool(self._keyring.spend, authorization_code.code, "code")
        return await self._tokens(spent, authorization_code.scopes)

    async def load_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: str
    ) -> RefreshToken | None:
        found = await run_in_threadpool(self._keyring.find, refresh_token, "refresh")
        if found is None:
            return None
        scopes = [*_scopes(found), OFFLINE]
        return RefreshToken(token=refresh_token, client_id=_client_id(found), scopes=scopes)

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        spent = await run_in_threadpool(self._keyring.spend, refresh_token.token, "refresh")
        return await self._tokens(spent, scopes)

    async def load_access_token(self, token: str) -> AccessToken | None:
        found = await run_in_threadpool(self._keyring.find, token, "access", "token")
        if found is None:
            return None
        return AccessToken(
            token=token, client_id=_client_id(found), scopes=_scopes(found), subject=found.user
        )

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        if found := await run_in_threadpool(self._keyring.find, token.token, "access", "refresh"):
            await run_in_threadpool(self._keyring.revoke, found)

    async def _tokens(self, spent: Credential | None, scopes: list[str]) -> OAuthToken:
        if spent is None:
            raise TokenError("invalid_grant", "It has been used already.")
        access = replace(spent, kind="access", read_only=spent.read_only or WRITE not in scopes)
        return OAuthToken(
            access_token=await run_in_threadpool(self._keyring.issue, access),
            refresh_token=await run_in_threadpool(
                self._keyring.issue, replace(spent, kind="refresh")
            ),
            expires_in=int(LIFETIMES["access"].total_seconds()),
            scope=" ".join(_scopes(access)),
        )
