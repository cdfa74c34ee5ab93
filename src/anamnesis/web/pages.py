"""The application's page, and signing in and out."""

import base64
import hashlib
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from starlette.responses import RedirectResponse
from starlette.templating import Jinja2Templates

from anamnesis.admin.access import LIFETIMES, Credential, derived
from anamnesis.web.guard import PAGE_POLICY
from anamnesis.web.site import site_of

pages = APIRouter(include_in_schema=False)
_templates = Jinja2Templates(Path(__file__).with_name("templates"))
Field = Annotated[str, Form()]
UNKNOWN_TOKEN = "That token is not known. It may have been revoked."
_LIMITED = (
    "That token is limited to some spaces, and the page shows the whole memory. "
    "Sign in with a token that has no such limit."
)
_IMPORT_MAP = '{"imports": {"preact": "/static/vendor/preact/preact.mjs"}}'
"""Preact's hooks import it by name. A map must be inline, so the policy admits it by its hash."""
_MAP_HASH = base64.b64encode(hashlib.sha256(_IMPORT_MAP.encode()).digest()).decode()
_POLICY = PAGE_POLICY.replace("script-src 'self'", f"script-src 'self' 'sha256-{_MAP_HASH}'")


def page(request: Request, name: str, status: int = 200, **values: object) -> Response:
    shown = {"credential": request.scope["credential"]} | values
    return _templates.TemplateResponse(request, f"{name}.html", shown, status)


@pages.get("/")
def home(request: Request) -> Response:
    site, credential = site_of(request), request.scope["credential"]
    if not credential:
        return page(request, "sign-in")
    if credential.spaces is not None:
        return page(request, "sign-in", 403, problem=_LIMITED)
    session = {
        "user": credential.user,
        "mayWrite": not credential.read_only,
        "model": site.llm.endpoint.name if site.llm else None,
        "assistant": site.memory_of(credential).identity.assistant,
    }
    response = page(request, "memory", session=session, import_map=_IMPORT_MAP)
    response.headers["Content-Security-Policy"] = _POLICY
    return response


@pages.get("/sign-in")
def follow_link(request: Request, code: str = "") -> Response:
    if not code:
        return page(request, "sign-in")
    signer = site_of(request).keyring.spend(code, "link")
    return _signed_in(request, signer, "That link has been used, or has expired.")


@pages.post("/sign-in")
def sign_in(request: Request, token: Field = "") -> Response:
    signer = site_of(request).keyring.find(token.strip(), "token")
    return _signed_in(request, signer, UNKNOWN_TOKEN)


def _signed_in(request: Request, signer: Credential | None, problem: str) -> Response:
    site, response = site_of(request), RedirectResponse("/", 303)
    if signer is None:
        is_in = request.scope["credential"] and request.method == "GET"
        return response if is_in else page(request, "sign-in", 401, problem=problem)
    if signer.spaces is not None:
        return page(request, "sign-in", 403, problem=_LIMITED)
    _end_session(request)  # Once its cookie is replaced, signing out could not reach it.
    response.set_cookie(
        site.cookie,
        site.keyring.issue(derived(signer, "browser")),
        int(LIFETIMES["browser"].total_seconds()),
        secure=str(site.origin_of(request)).startswith("https"),
        httponly=True,
    )
    return response


@pages.post("/sign-out")
def sign_out(request: Request) -> Response:
    _end_session(request)
    response = RedirectResponse("/", 303)
    response.delete_cookie(site_of(request).cookie)
    return response


def _end_session(request: Request) -> None:
    if (credential := request.scope["credential"]) and credential.kind == "browser":
        site_of(request).keyring.revoke(credential)
