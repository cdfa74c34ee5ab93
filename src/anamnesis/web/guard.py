"""What every request passes: Host, Origin, credential, rate and size. Then it is counted."""

import logging
import time
import traceback
from contextvars import ContextVar
from dataclasses import replace
from urllib.parse import unquote

import limits
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from prometheus_client import CollectorRegistry, Histogram
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from anamnesis import arguments
from anamnesis.admin.access import Credential
from anamnesis.calls import USER_HEADER
from anamnesis.web.failures import EXPECTED, answer, failure
from anamnesis.web.site import Site

UPLOADS = "/api/v1/imports"
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; frame-ancestors 'none'"
)
PAGE_POLICY = f"{POLICY}; form-action 'self'"
_HEADERS = {
    "Content-Security-Policy": PAGE_POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
# OAuth clients call these from their own origins, and no cookie counts there.
_OAUTH = ("/.well-known/", "/token", "/register", "/revoke")
# Their connectors send an Origin to `/mcp`, where no cookie counts either.
_CONNECTORS = ("https://claude.ai", "https://claude.com", "https://chatgpt.com")
_MOUNTED = ("/mcp", "/authorize", *_OAUTH, "/static/")
_METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE")
current_credential: ContextVar[Credential | None] = ContextVar("credential", default=None)
"""For the MCP tools, which are not given the request."""
_log = logging.getLogger("anamnesis.web")


def _acting(credential: Credential, request: Request) -> Credential:
    """The page names its user too, since another tab may have signed in as someone else."""
    if (named := request.headers.get(USER_HEADER)) is None:
        return credential
    user = arguments.text(unquote(named), "user")
    if user != credential.user and not credential.service:
        raise HTTPException(403, "This credential is another user's. Sign in again.")
    return replace(credential, user=user)


class Guard:
    def __init__(self, app: ASGIApp, site: Site, registry: CollectorRegistry) -> None:
        self._app, self._site = app, site
        self._limiter = FixedWindowRateLimiter(MemoryStorage())
        self._user_rate = limits.parse(site.limits.per_user)
        self._address_rate = limits.parse(site.limits.per_address)
        self._seconds = Histogram(
            "anamnesis_request_seconds",
            "Requests",
            ["method", "route", "status"],
            registry=registry,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        scope["site"], request = self._site, Request(scope)
        path, started, status = scope["path"], time.perf_counter(), 0

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            if path != "/health":
                await self._admit(request, path)
            await self._app(scope, self._bounded(request, receive), sending)
        except ClientDisconnect:
            status = status or 499
        except Exception as error:
            if not isinstance(error, EXPECTED):
                # An exception's message can hold the person's words, so only its place is logged.
                frames = "".join(traceback.format_tb(error.__traceback__))
                _log.error("%s\n%s", type(error).__name__, frames)
            if not status:
                is_expected = isinstance(error, EXPECTED)
                response = (
                    answer(request, error) if is_expected else failure(500, "See the server's log.")
                )
                await response(scope, receive, sending)
        route = getattr(scope.get("route"), "path", "") or next(
            (e for e in _MOUNTED if path.startswith(e)), "other"
        )
        method = request.method if request.method in _METHODS else "OTHER"
        seconds = time.perf_counter() - started
        self._seconds.labels(method, route, status).observe(seconds)
        # The page asks for these every second.
        is_poll = status == 200 and route.endswith(("/audit", "/health", "/jobs"))
        _log.log(
            logging.DEBUG if is_poll else logging.INFO,
            "%s %s %d %.0f ms",
            method,
            route,
            status,
            1000 * seconds,
        )
        return None

    async def _admit(self, request: Request, path: str) -> None:
        own, origin = self._site.origin_of(request), request.headers.get("origin")
        if own is None:
            raise HTTPException(421, "This server has another name. Start it with --public-url.")
        is_connector = path == "/mcp" and origin in _CONNECTORS
        if origin not in (None, own) and not (is_connector or path.startswith(_OAUTH)):
            raise HTTPException(403, "Requests from another origin are refused.")
        credential = await self._credential(request, path)
        credential = request.scope["credential"] = credential and _acting(credential, request)
        current_credential.set(credential)
        rate = self._user_rate if credential else self._address_rate
        address = request.client.host if request.client else ""
        if not self._limiter.hit(rate, credential.user if credential else address):
            wait = {"Retry-After": str(rate.get_expiry())}
            raise HTTPException(429, f"The limit is {rate}. Wait and try again.", wait)
        if not credential and path.startswith(("/api/", "/metrics")):
            message = "Send `Authorization: Bearer TOKEN`, with one from `anamnesis token create`."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
        is_cookie_write = (
            credential and credential.kind == "browser" and request.method not in ("GET", "HEAD")
        )
        if is_cookie_write and origin is None:
            raise HTTPException(403, "A write with the cookie must come from this server's page.")
        declared = request.headers.get("content-length", "0")
        self._check_size(request, int(declared[:20]) if declared.isdecimal() else 0)

    async def _credential(self, request: Request, path: str) -> Credential | None:
        """An assistant's OAuth grant reaches MCP alone, where nothing can be erased."""
        find = self._site.keyring.find
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return await run_in_threadpool(
                find, secret.strip(), "token", "access" if path == "/mcp" else "token"
            )
        cookie = request.cookies.get(self._site.cookie)
        if not cookie or path.startswith(("/mcp", *_OAUTH)):
            return None
        return await run_in_threadpool(find, cookie, "browser")

    def _check_size(self, request: Request, size: int) -> None:
        allowed, path = self._site.limits, request.scope["path"]
        limit = allowed.upload_bytes if path == UPLOADS else allowed.body_bytes
        limit = limit if request.scope.get("credential") else 2**14
        # Without a credential, `/mcp` must answer 401: that is what starts a client's sign-in.
        if size > limit and (path != "/mcp" or size > allowed.body_bytes):
            raise HTTPException(413, f"The body is larger than the limit of {limit:,} bytes.")

    def _bounded(self, request: Request, receive: Receive) -> Receive:
        size = 0

        async def receiving() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            self._check_size(request, size)
            return message

        return receiving
