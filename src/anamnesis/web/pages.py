"""The three pages: the application, sign-in, and OAuth's consent."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from mcp.server.auth.provider import construct_redirect_uri
from mcp.shared.auth import OAuthClientInformationFull
from starlette.responses import RedirectResponse
from starlette.templating import Jinja2Templates

from anamnesis.admin.access import LIFETIMES, Credential, derived
from anamnesis.errors import InvalidInput
from anamnesis.text import one_line, storable
from anamnesis.web.guard import POLICY
from anamnesis.web.oauth import WRITE, Asked, registered
from anamnesis.web.site import site_of

pages = APIRouter(include_in_schema=False)
_templates = Jinja2Templates(Path(__file__).with_name("templates"))
Field = Annotated[str, Form()]
_UNKNOWN = "That token is not known. It may have been revoked."


def _page(request: Request, name: str, status: int = 200, **values: object) -> Response:
    shown = {"credential": request.scope["credential"]} | values
    return _templates.TemplateResponse(request, f"{name}.html", shown, status)


@pages.get("/")
def home(request: Request) -> Response:
    llm = site_of(request).llm
    if not request.scope["credential"]:
        return _page(request, "sign-in")
    return _page(request, "memory", model=llm.endpoint.name if llm else "")


@pages.get("/sign-in")
def follow_link(request: Request, code: str = "") -> Response:
    signer = site_of(request).keyring.spend(code, "link")
    return _signed_in(request, signer, "That link has been used, or has expired.")


@pages.post("/sign-in")
def sign_in(request: Request, token: Field = "") -> Response:
    return _signed_in(request, site_of(request).keyring.find(token.strip(), "token"), _UNKNOWN)


def _signed_in(request: Request, signer: Credential | None, problem: str) -> Response:
    site, response = site_of(request), RedirectResponse("/", 303)
    if signer is None:
        is_in = request.scope["credential"] and request.method == "GET"
        return response if is_in else _page(request, "sign-in", 401, problem=problem)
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
    site, response = site_of(request), RedirectResponse("/", 303)
    if (credential := request.scope["credential"]) and credential.kind == "browser":
        site.keyring.revoke(credential)
    response.delete_cookie(site.cookie)
    return response


def _checked(request: Request, text: str) -> tuple[Asked, OAuthClientInformationFull]:
    try:
        asked = Asked.model_validate_json(storable(text))
    except ValueError:
        raise InvalidInput("This request for consent is malformed. Connect again.") from None
    client = registered(site_of(request).keyring, asked.client_id)
    if not client or not client.may_return_to(asked.params.redirect_uri):
        raise InvalidInput("This request for consent names no registered client. Connect again.")
    return asked, client


@pages.get("/consent")
def consent(request: Request, asked: str = "") -> Response:
    return _consent_page(request, asked)


def _consent_page(request: Request, text: str, problem: str = "") -> Response:
    asked, client = _checked(request, text)
    uri = asked.params.redirect_uri
    response = _page(
        request,
        "consent",
        401 if problem else 200,
        asked=text,
        client=one_line(client.client_name or "An application", 60),
        destination=uri.host if uri.scheme.startswith("http") else f"{uri.scheme}:",
        writes=WRITE in (asked.params.scopes or [WRITE]),
        problem=problem,
    )
    # Browsers apply `form-action` to the redirect that follows, which leads to the client.
    response.headers["Content-Security-Policy"] = POLICY
    return response


@pages.post("/consent")
def decide(
    request: Request, asked: Field = "", token: Field = "", decision: Field = "allow"
) -> Response:
    keyring, (checked, client) = site_of(request).keyring, _checked(request, asked)
    params, answer = checked.params, {"error": "access_denied"}
    if decision in ("allow", "read"):
        signer = keyring.find(token.strip(), "token") if token else request.scope["credential"]
        if not signer:
            return _consent_page(request, asked, _UNKNOWN)
        name = one_line(client.client_name or "OAuth client", 60)
        code = derived(signer, "code", name, checked.model_dump_json())
        if decision == "read" or WRITE not in (params.scopes or [WRITE]):
            code = replace(code, read_only=True)
        keyring.keep_client(checked.client_id)
        answer = {"code": keyring.issue(code)}
    answer["iss"] = str(site_of(request).origin_of(request))
    return RedirectResponse(
        construct_redirect_uri(str(params.redirect_uri), state=params.state, **answer), 303
    )
