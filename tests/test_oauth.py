"""The SDK's own client, through the whole flow."""

import asyncio
import base64
import hashlib
import html
import re
from urllib.parse import parse_qs, urlsplit

import httpx2
import pytest
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata

from anamnesis import Memory
from tests.server import client, serving
from tests.tls import TlsProxy

CALLBACK = "http://localhost:1/callback"


class Application:
    """The client's storage, and a person who answers the consent page."""

    tokens = info = answer = None

    def __init__(self, token, decision="allow"):
        self.form = {"token": token, "decision": decision}

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.info

    async def set_client_info(self, info):
        self.info = info

    async def consent(self, url):
        page = httpx2.get(url, follow_redirects=True)
        assert "Let &lt;b&gt;App use your memory?" in page.text
        form = self.form | {
            "asked": html.unescape(re.search(r'name="asked" value="(.*?)"', page.text)[1])
        }
        assert (
            httpx2.post(page.url, data=form | {"token": "wrong", "decision": "allow"}).status_code
            == 401
        )
        forged = form | {
            "asked": form["asked"].replace("localhost:1/callback", "localhost:1/elsewhere")
        }
        assert httpx2.post(page.url, data=forged).status_code == 400
        location = httpx2.post(page.url, data=form).headers["location"]
        self.answer = {key: value for key, (value,) in parse_qs(urlsplit(location).query).items()}

    async def callback(self):
        return AuthorizationCodeResult(**self.answer)

    def call(self, url, tool, **arguments):
        metadata = OAuthClientMetadata(
            client_name="<b>App", redirect_uris=[CALLBACK], token_endpoint_auth_method="none"
        )
        auth = OAuthClientProvider(f"{url}/mcp", metadata, self, self.consent, self.callback)

        async def ask():
            async with (
                httpx2.AsyncClient(auth=auth, timeout=60) as http,
                Client(streamable_http_client(f"{url}/mcp", http_client=http)) as connected,
            ):
                return (await connected.call_tool(tool, arguments)).content[0].text

        return asyncio.run(ask())


def test_a_grant_calls_tools_survives_a_restart_rotates_and_is_revoked(db, memory):
    ana = memory.as_user("ana")
    app = Application(ana.tokens.create().token)
    with serving(memory) as site:
        assert "Remembered" in app.call(site.url, "remember", text="I keep bees")
        assert app.answer["iss"] == site.url
    assert (len(ana.beliefs()), memory.beliefs()) == (1, [])
    assert [each.name for each in ana.tokens.list()] == ["token", "<b>App"]

    app.form = None
    with Memory(db) as replica, serving(replica) as site:
        assert "bees" in app.call(site.url, "query_beliefs", query="bees")
        assert client(site, app.tokens.access_token).get("/api/v1/beliefs").status_code == 401

        def post(path, **form):
            return client(site).post(path, data=form | {"client_id": app.info.client_id})

        again = post(
            "/token",
            grant_type="authorization_code",
            code=app.answer["code"],
            code_verifier="x" * 43,
        )
        refresh = {"grant_type": "refresh_token", "refresh_token": app.tokens.refresh_token}
        renewed = post("/token", **refresh).json()
        assert again.json()["error"] == post("/token", **refresh).json()["error"] == "invalid_grant"
        assert post("/revoke", token=renewed["refresh_token"], client_secret="").is_success
        assert client(site, renewed["access_token"]).post("/mcp").status_code == 401


@pytest.mark.parametrize(("read_only", "decision"), [(True, "allow"), (False, "read")])
def test_a_grant_can_be_for_reading_alone(local, read_only, decision):
    app = Application(local.tokens.create(read_only=read_only).token, decision)
    with serving(local) as site:
        url = site.url.replace("127.0.0.1", "localhost")
        assert "may only read" in app.call(url, "remember", text="I keep bees")
        assert "empty" in app.call(url, "get_recent_state")


def test_a_denial_grants_nothing(local):
    app = Application("", "deny")
    with serving(local) as site, pytest.raises(ExceptionGroup):
        app.call(site.url, "self")
    assert (app.answer["error"], local.tokens.list()) == ("access_denied", [])


@pytest.mark.parametrize("registered_scope", [None, "read write offline_access"])
def test_an_app_may_change_its_loopback_port_and_ask_for_offline_access(local, registered_scope):
    verifier, moved = "v" * 43, "http://localhost:2/callback"
    challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode()
    with serving(local) as site:
        web = client(site)
        metadata = {
            "redirect_uris": [CALLBACK, "https://app.example/back"],
            "token_endpoint_auth_method": "none",
            "scope": registered_scope,
        }
        app = {"client_id": web.post("/register", json=metadata).json()["client_id"]}
        scope = {"scope": "read write offline_access"}
        asking = app | scope | {"response_type": "code", "code_challenge": challenge.rstrip("=")}

        def authorize(uri):
            return web.get("/authorize", params=asking | {"redirect_uri": uri})

        def given(response, name):
            return parse_qs(urlsplit(response.headers["location"]).query)[name][0]

        for other in ("https://app.example:2/back", "http://localhost:2/other"):
            assert authorize(other).status_code == 400
        form = {"asked": given(authorize(moved), "asked"), "token": local.tokens.create().token}
        code = given(web.post("/consent", data=form), "code")
        proof = {"code": code, "code_verifier": verifier, "redirect_uri": moved}
        tokens = web.post("/token", data=app | proof | {"grant_type": "authorization_code"}).json()
        renewal = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
        assert web.post("/token", data=app | scope | renewal).json()["scope"] == "read write"


def test_a_connectors_origin_reaches_mcp_and_nothing_else(local):
    with serving(local) as site:
        web = client(site)
        for origin in ("https://claude.ai", "https://chatgpt.com"):
            challenged = web.post("/mcp", headers={"Origin": origin})
            assert challenged.status_code == 401
            assert "resource_metadata" in challenged.headers["WWW-Authenticate"]
            assert web.get("/api/v1/beliefs", headers={"Origin": origin}).status_code == 403
        assert web.post("/mcp", headers={"Origin": "https://other.example"}).status_code == 403


def test_discovery_gives_the_public_url_and_unsafe_redirects_are_refused(local):
    with serving(local, public_url="https://memory.example.com/") as site:
        web, host = client(site), {"Host": "memory.example.com"}
        resource = web.get("/.well-known/oauth-protected-resource/mcp", headers=host).json()
        assert resource["resource"] == "https://memory.example.com/mcp"
        server = web.get("/.well-known/oauth-authorization-server", headers=host).json()
        assert server["registration_endpoint"] == "https://memory.example.com/register"
        for uri in ("javascript:alert(1)", "http://example.com/"):
            assert web.post("/register", json={"redirect_uris": [uri]}).status_code == 400


def test_the_whole_flow_behind_a_proxy_that_ends_tls(tmp_path, local, monkeypatch):
    token = local.tokens.create().token
    with TlsProxy(tmp_path / "own.pem") as proxy, serving(local, public_url=proxy.url) as site:
        proxy.port = urlsplit(site.url).port
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "own.pem"))
        app = Application(token)
        assert "empty" in app.call(proxy.url, "get_recent_state")
        assert app.answer["iss"] == proxy.url
        signed_in = httpx2.post(f"{proxy.url}/sign-in", data={"token": token})
        assert "Secure" in signed_in.headers["set-cookie"]


def test_consent_fits_the_sign_in_and_is_never_given_for_another_user(local):
    ana, ben = local.as_user("ana"), local.as_user("ben")
    with serving(local) as site:
        web = client(site)
        web.headers.update({"Origin": site.url, "Accept": "text/html"})
        metadata = {"redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"}
        asking = {"response_type": "code", "code_challenge": "c" * 43}
        asking["client_id"] = web.post("/register", json=metadata).json()["client_id"]
        web.post("/sign-in", data={"token": ana.tokens.create(read_only=True).token})
        shown = web.get("/authorize", params=asking, follow_redirects=True).text
        assert "add beliefs" not in shown and "another user" in shown
        hidden = re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', shown)
        form = {name: html.unescape(value) for name, value in hidden}
        assert web.post("/consent", data=form).status_code == 303

        web.post("/sign-in", data={"token": ben.tokens.create().token})
        refused = web.post("/consent", data=form)
        assert refused.status_code == 403 and "<strong>ben</strong>" in refused.text
        assert web.post("/consent", data=form | {"token": ana.tokens.create().token}).is_redirect

        for bad in ("/consent?asked=x", "/authorize?client_id=x"):
            answer = web.get(bad)
            assert answer.status_code == 400 and "<h1>This link cannot be used" in answer.text
