"""Puts the server together."""

import mimetypes
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from mcp.server import MCPServer
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from mcp.server.transport_security import TransportSecuritySettings
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, generate_latest
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

from anamnesis.errors import Forbidden
from anamnesis.mcp.server import build_server
from anamnesis.memory import Memory
from anamnesis.web import asking, calls, consent, correcting, jobs, spaces, streams, subjects
from anamnesis.web.failures import EXPECTED, answer
from anamnesis.web.guard import Guard, current_credential
from anamnesis.web.oauth import OFFLINE, READ, WRITE, Provider
from anamnesis.web.pages import pages
from anamnesis.web.routing import CallersMemory
from anamnesis.web.site import Site

_STATIC_TYPES = {
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}


def build_app(site: Site, groups: Sequence[str] = ()) -> FastAPI:
    # OAuth's documents must give the very name that the client used, so each name has its own.
    servers = {origin: _mcp_server(site, origin, groups) for origin in site.origins}
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)  # `Guard` checks.
    mcp_apps = {
        origin: server.streamable_http_app(
            stateless_http=True, json_response=True, transport_security=unchecked
        )
        for origin, server in servers.items()
    }

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for server in servers.values():
                await stack.enter_async_context(server.session_manager.run())
            yield

    app = FastAPI(
        title="Anamnesis",
        version=version("anamnesis-recall"),
        lifespan=lifespan,
        docs_url=None,  # Its script comes from another host.
        redoc_url=None,
        redirect_slashes=False,
        exception_handlers=dict.fromkeys(EXPECTED, answer),  # type: ignore[arg-type]
    )
    requests = CollectorRegistry()
    app.add_middleware(Guard, site=site, registry=requests)
    for routes in (
        asking.api,
        correcting.api,
        spaces.api,
        subjects.api,
        calls.api,
        streams.api,
        jobs.api,
        pages,
        consent.pages,
    ):
        app.include_router(routes)

    @app.get("/health", include_in_schema=False)
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/metrics", include_in_schema=False)
    def metrics(memory: CallersMemory) -> Response:
        text = generate_latest(requests) + generate_latest(_counts(memory))
        return Response(text, media_type=CONTENT_TYPE_LATEST)

    async def otherwise(scope: Scope, receive: Receive, send: Send) -> None:
        mcp_app = mcp_apps[site.origin_of(Request(scope)) or site.origins[0]]
        if scope["path"] not in (getattr(route, "path", None) for route in mcp_app.routes):
            raise HTTPException(404, "There is no such route. /openapi.json lists them.")
        if scope["path"] == "/authorize" and "text/html" in Request(scope).headers.get(
            "accept", ""
        ):
            await consent.authorize_in_browser(mcp_app, scope, receive, send)
        else:
            await mcp_app(scope, receive, send)

    # Windows' registry can give these other types, and a browser then refuses the files.
    for suffix, kind in _STATIC_TYPES.items():
        mimetypes.add_type(kind, suffix)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.router.default = otherwise
    return app


def _mcp_server(site: Site, origin: str, groups: Sequence[str]) -> MCPServer[Any]:
    def reach(writes: bool) -> Memory:
        credential = current_credential.get()
        if credential is None or (writes and credential.read_only):
            raise Forbidden("This credential may only read.")
        return site.memory_of(credential)

    scopes = [READ, WRITE]
    auth = AuthSettings.model_validate(
        {
            "issuer_url": origin,
            "resource_server_url": f"{origin}/mcp",
            # This server issues tokens for itself alone, and `Provider` refuses any other resource.
            "validate_token_resource": False,
            "scopes_supported": scopes,
            "client_registration_options": ClientRegistrationOptions(
                enabled=True, valid_scopes=[*scopes, OFFLINE], default_scopes=scopes
            ),
            "revocation_options": RevocationOptions(enabled=True),
        }
    )
    provider = Provider(site.keyring, origin)
    # The tools never change, and a stream that waited for a change would hold a Lambda open.
    return build_server(
        reach, groups, auth=auth, auth_server_provider=provider, subscriptions=False
    )


def _counts(memory: Memory) -> CollectorRegistry:
    """The caller's own, so that no user learns of another."""
    registry, stats = CollectorRegistry(), memory.stats()
    beliefs = Gauge("anamnesis_beliefs", "The caller's beliefs", ["state"], registry=registry)
    for state in ("current", "ended", "disputed", "forgotten"):
        beliefs.labels(state).set(getattr(stats, state))
    for name in ("conversations", "messages", "unread"):
        Gauge(f"anamnesis_{name}", f"The caller's {name}", registry=registry).set(
            getattr(stats, name)
        )
    return registry
