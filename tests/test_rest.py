import json
import logging
import mimetypes
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest

from anamnesis import Memory
from anamnesis.example import EXAMPLE
from tests.helpers import COMMAND, run, sql, state
from tests.provider import Fails
from tests.server import client, serving

BELIEFS = "/api/v1/beliefs"


@pytest.fixture
def site(local):
    with serving(local) as running:
        yield running


@pytest.fixture
def api(site, local):
    return client(site, local.tokens.create().token)


def routes(site, **ids):
    for path, methods in client(site).get("/openapi.json").json()["paths"].items():
        for method, operation in methods.items():
            url = re.sub(r"\{(\w+)\}", lambda name: ids.get(name[1], "1"), path)
            yield method, url, method != "get" and "x-only-reads" not in operation


def test_every_route_is_closed(db, memory):
    secret = memory.remember("I keep bees")
    memory.add_message("A private word", conversation="private")
    revoked = memory.tokens.create()
    memory.tokens.revoke(revoked.id)
    reading, other = memory.tokens.create(read_only=True), memory.as_user("eve").tokens.create()
    before, body = (
        state(memory),
        {"text": "x", "by": secret.id, "replaces": secret.id, "request": "bees", "intimate": True},
    )
    with serving(memory) as site:
        nobody, gone, reader, eve = (
            client(site, t and t.token) for t in (None, revoked, reading, other)
        )
        walked = list(routes(site, belief_id=secret.id, conversation="private", user="default"))
        assert len(walked) > 30
        for method, url, writes in [*walked, ("get", "/metrics", False)]:
            for each in (nobody, gone):
                assert each.request(method, url).json()["error"]["code"] == "unauthorized", url
            assert (reader.request(method, url, json=body).status_code == 403) == writes, url
            if not url.endswith("/demo"):
                answer = eve.request(method, url, json=body, params={"query": "bees private"})
                assert not re.search("keep bees|private word", answer.text), url
                if re.search(f"{secret.id}|private|default", url):
                    assert answer.status_code == 404, url
        assert {each.post("/mcp").status_code for each in (nobody, gone)} == {401}
        assert nobody.get("/health").json() == {"status": "ok"}
        assert "Sign in" in nobody.get("/").text
    assert state(memory) == before
    assert reading.token not in str(sql(db, "SELECT * FROM credentials"))


def test_paging_time_travel_and_one_error_shape(api):
    old = api.post(BELIEFS, json={"text": "I live in Berlin", "at": "2020"}).json()
    for text in ("I moved to Porto", "I keep bees"):
        api.post(BELIEFS, json={"text": text})
    first, second = (api.get(BELIEFS, params={"limit": 1, "offset": n}).json() for n in (0, 1))
    assert (first["items"][0]["text"], first["total"], first["next_offset"]) == (
        "I keep bees",
        2,
        1,
    )
    assert (second["items"][0]["text"], second["next_offset"]) == ("I moved to Porto", None)
    assert api.get(BELIEFS, params={"as_of": "2021"}).json()["items"][0]["id"] == old["id"]
    for answer, status in (
        (api.get(BELIEFS, params={"as_of": "whenever"}), 400),
        (api.get(BELIEFS, params={"limit": 0}), 422),
        (api.post(BELIEFS, content="{", headers={"Content-Type": "application/json"}), 422),
        (api.get("/api/v1/nothing"), 404),
        (api.put(BELIEFS), 405),
    ):
        assert (answer.status_code, answer.json()["error"].keys()) == (status, {"code", "message"})


def test_an_idempotency_key_applies_a_write_once_and_keeps_nothing_erased(db, memory):
    with serving(memory) as site:
        api = client(site, memory.tokens.create().token)

        def post(text):
            return api.post(BELIEFS, json={"text": text}, headers={"Idempotency-Key": "k"})

        assert post(" ").status_code == 400
        with ThreadPoolExecutor(4) as pool:
            assert {each.status_code for each in pool.map(post, ["I keep bees"] * 4)} <= {200, 409}
        (belief,) = memory.beliefs()
        assert (post("I keep bees").json()["id"], belief.mention_count) == (belief.id, 1)
        assert post("Another").status_code == 422
        memory.erase(belief.id)
        assert post("I keep bees").status_code == 410


def test_a_key_holds_when_reading_fails_after_the_message_is_stored(file_db, provider):
    provider.answer = lambda _: Fails(401)
    with (
        Memory(file_db, reader="openai:m", base_url=provider.url) as memory,
        serving(memory) as site,
    ):
        api, key = client(site, memory.tokens.create().token), {"Idempotency-Key": "k"}
        first, second = (
            api.post("/api/v1/messages", json={"text": "Hi"}, headers=key) for _ in "ab"
        )
        assert "is stored" in first.json()["error"]["message"]
        assert (second.status_code, memory.stats().messages) == (409, 1)


def test_host_origin_and_forgery_are_checked(site, local, api):
    assert api.get(BELIEFS, headers={"Host": "evil.example"}).status_code == 421
    assert api.get(BELIEFS, headers={"Origin": "http://127.0.0.1:1"}).status_code == 403
    browser, token = client(site), local.tokens.create()
    assert "HttpOnly" in browser.post("/sign-in", data={"token": token.token}).headers["set-cookie"]
    assert "default-src 'none'" in browser.get("/").headers["content-security-policy"]
    for origin, status in (({}, 403), ({"Origin": "null"}, 403), ({"Origin": site.url}, 200)):
        assert (
            browser.post(BELIEFS, json={"text": "I keep bees"}, headers=origin).status_code
            == status
        )
    local.tokens.revoke(token.id)
    assert browser.get(BELIEFS).status_code == 401


def test_limits_on_size_and_rate(local):
    with serving(local, body_bytes=100, upload_bytes=200, per_user="5 per hour") as site:
        api = client(site, local.tokens.create().token)
        assert api.post(BELIEFS, json={"text": "x" * 101}).status_code == 413
        assert api.post(BELIEFS, content=iter([b" " * 60] * 2)).status_code == 413
        assert api.post("/api/v1/imports", content=iter([b" " * 201])).status_code == 413
        answers = [api.get(BELIEFS) for _ in range(3)]
        assert [each.status_code for each in answers] == [200, 200, 429]
        assert answers[-1].headers["retry-after"]
        assert client(site, local.as_user("ana").tokens.create().token).get(BELIEFS).is_success


def test_an_upload_reports_progress_and_is_never_taken_for_a_dump(tmp_path, api, local):
    def upload(content):
        return list(
            map(
                json.loads,
                api.post("/api/v1/imports?read=false", content=content).text.splitlines(),
            )
        )

    *steps, last = upload(EXAMPLE.read_bytes())
    assert (steps[-1]["progress"]["done"], last["report"]["new_messages"]) == (22, 22)
    assert upload(EXAMPLE.read_bytes()[:900])[-1]["error"]["message"].startswith(
        "The file is truncated"
    )
    assert "no conversations" in upload(api.get("/api/v1/dump").content)[-1]["error"]["message"]


def test_logs_and_metrics_hold_no_personal_text(api, caplog):
    with caplog.at_level(logging.INFO, "anamnesis.web"):
        api.post(BELIEFS, json={"text": "I keep bees"})
        for path in (f"{BELIEFS}?query=bees", "/api/v1/conversations/bees", "/bees"):
            api.get(path)
        metrics = api.get("/metrics").text
    logged = str([each.getMessage() for each in caplog.records if each.name == "anamnesis.web"])
    assert "GET /api/v1/beliefs 200" in logged and "bees" not in logged + metrics
    assert 'anamnesis_beliefs{state="current"} 1.0' in metrics


def test_the_command_prints_a_link_that_works_once(file_db):
    token = json.loads(run("token", "create", "--json", "--db", file_db).stdout)["token"]
    command = [*COMMAND, "serve", "--http", "--port", "0", "--db", file_db]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            link = httpx2.URL([server.stderr.readline() for _ in range(2)][1].split()[-1])
            assert [httpx2.get(link, timeout=30).status_code for _ in range(2)] == [303, 401]
            assert httpx2.get(
                link.join(BELIEFS), headers={"Authorization": f"Bearer {token}"}
            ).is_success
            assert (
                "Choose another --port"
                in run("serve", "--http", "--port", link.port, "--db", file_db).stderr
            )
        finally:
            server.terminate()


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(tmp_path, local):
    local.remember("I keep bees")
    with serving(local, per_user="9999 per second") as site:
        done = subprocess.run(
            [
                *(
                    Path(sys.executable).with_name("schemathesis"),
                    "run",
                    f"{site.url}/openapi.json",
                ),
                *("--header", f"Authorization: Bearer {local.tokens.create().token}"),
                *("--checks", "not_a_server_error", "--phases", "fuzzing", "--seed", "1"),
                *("--max-examples", "10", "--exclude-operation-id", "erase_user"),
            ],
            capture_output=True,
            text=True,
            cwd=tmp_path,
        )
    assert done.returncode == 0, done.stdout[-6000:]


def test_scripts_keep_their_type_whatever_the_system_says(local, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    with serving(local) as site:
        served = client(site).get("/static/app.js")
    assert served.headers["Content-Type"].startswith("text/javascript")
