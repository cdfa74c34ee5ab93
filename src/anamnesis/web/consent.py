"""The page on which a person lets an OAuth client in."""

from dataclasses import replace

from fastapi import APIRouter, Request, Response
from mcp.server.auth.provider import construct_redirect_uri
from mcp.shared.auth import OAuthClientInformationFull
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from anamnesis.admin.access import derived
from anamnesis.text import one_line, storable
from anamnesis.web.guard import POLICY
from anamnesis.web.oauth import WRITE, Asked, registered
from anamnesis.web.pages import UNKNOWN_TOKEN, Field, page
from anamnesis.web.site import site_of

pages = APIRouter(include_in_schema=False)
_ANOTHER_USER = (
    "This browser has since signed in as someone else. Check the name, and choose again."
)


def _checked(request: Request, text: str) -> tuple[Asked, OAuthClientInformationFull] | None:
    try:
        asked = Asked.model_validate_json(storable(text))
    except ValueError:
        return None
    client = registered(site_of(request).keyring, asked.client_id)
    return (asked, client) if client and client.may_return_to(asked.params.redirect_uri) else None


def _bad_link(request: Request) -> Response:
    return page(request, "bad-link", 400)


def _consent_page(request: Request, text: str, status: int = 200, problem: str = "") -> Response:
    if not (checked := _checked(request, text)):
        return _bad_link(request)
    asked, client = checked
    uri, credential = asked.params.redirect_uri, request.scope["credential"]
    may_write = not (credential and credential.read_only)
    response = page(
        request,
        "consent",
        status,
        asked=text,
        client=one_line(client.client_name or "An application", 60),
        destination=uri.host if uri.scheme.startswith("http") else f"{uri.scheme}:",
        writes=may_write and WRITE in (asked.params.scopes or [WRITE]),
        problem=problem,
    )
    # Browsers apply `form-action` to the redirect that follows, which leads to the client.
    response.headers["Content-Security-Policy"] = POLICY
    return response


@pages.get("/consent")
def consent(request: Request, asked: str = "") -> Response:
    return _consent_page(request, asked)


@pages.post("/consent")
def decide(
    request: Request,
    asked: Field = "",
    token: Field = "",
    user: Field = "",
    decision: Field = "allow",
) -> Response:
    """`user` is the name that the form showed, since another tab can change the cookie's."""
    if not (found := _checked(request, asked)):
        return _bad_link(request)
    keyring, (checked, client) = site_of(request).keyring, found
    params, answer = checked.params, {"error": "access_denied"}
    if decision in ("allow", "read"):
        signer = keyring.find(token.strip(), "token") if token else request.scope["credential"]
        if not signer:
            problem = UNKNOWN_TOKEN if token else "You are signed out. Give a token."
            return _consent_page(request, asked, 401, problem)
        if not token and signer.user != user:
            return _consent_page(request, asked, 403, _ANOTHER_USER)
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


async def authorize_in_browser(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """The SDK refuses a bad link in JSON, which is of no use to the person who followed it."""
    is_refused = False

    async def unless_refused(message: Message) -> None:
        nonlocal is_refused
        is_refused = is_refused or message.get("status") == 400
        if not is_refused:
            await send(message)

    await app(scope, receive, unless_refused)
    if is_refused:
        await _bad_link(Request(scope))(scope, receive, send)
