"""CockroachDB and AWS, as far as they can be checked without either."""

import io
import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import boto3
import numpy as np
import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations
from alembic.script import ScriptDirectory
from moto import mock_aws
from sqlalchemy import make_url
from sqlalchemy.exc import ProgrammingError

from anamnesis import Memory, times
from anamnesis.integrations import aws
from anamnesis.store import migrations
from anamnesis.store.passages import Filters, nearest_query
from anamnesis.store.scope import Scope
from tests.helpers import engine, is_cockroach, run, sql
from tests.provider import Says

pytestmark = pytest.mark.slow

DEPLOY = Path(__file__).parent.parent / "deploy"
COCKROACH = make_url("cockroachdb+psycopg://").get_dialect()()
NEWEST_BACKUPS = "/c1/backups?pagination.sort_order=DESC"
SCHEDULED = {"version": "0", "detail-type": "Scheduled Event", "source": "aws.events", "detail": {}}


def test_cockroachs_migration_can_be_repeated_and_indexes_vectors_by_user():
    written = io.StringIO()
    context = MigrationContext.configure(
        dialect=COCKROACH, opts={"as_sql": True, "output_buffer": written}
    )
    with Operations.context(context):
        for step in reversed(list(ScriptDirectory(migrations.__path__[0]).walk_revisions())):
            step.module.upgrade()
    statements = [each.strip() for each in written.getvalue().split(";") if each.strip()]
    creating = r"CREATE (TABLE|(UNIQUE |VECTOR )?INDEX)|ALTER TABLE \w+ ADD COLUMN"
    assert all(re.match(rf"({creating}) IF NOT EXISTS", each) for each in statements)
    assert any(s.endswith("ON passages (user_id, embedding vector_ip_ops)") for s in statements)
    assert "embedding VECTOR(384) NOT NULL" in written.getvalue()
    assert "SERIAL" not in written.getvalue()


def test_the_vector_query_has_the_form_that_cockroachs_index_serves():
    query = nearest_query(Scope(None, "ana"), np.ones(384), Filters(), 10)
    text = re.sub(
        r"%\(\w+\)s(::\w+)?", "?", " ".join(str(query.compile(dialect=COCKROACH)).split())
    )
    assert text.endswith(
        "passages.embedding <#> CAST(? AS VECTOR(384)) AS distance FROM passages "
        "WHERE passages.user_id = ? ORDER BY distance LIMIT ?"
    )


def test_cockroach_uses_its_vector_index(new_postgres):
    if not is_cockroach(db := new_postgres()):
        pytest.skip("ANAMNESIS_TEST_URL names no CockroachDB cluster")
    Memory(db).close()
    order = f"embedding <#> CAST('{[1] * 384}' AS VECTOR(384))"
    plan = sql(
        db, f"EXPLAIN SELECT start FROM passages WHERE user_id = 'a' ORDER BY {order} LIMIT 9"
    )
    assert "vector search" in str(plan)


def test_the_observers_role_sees_counts_and_no_words(postgres):
    with Memory(postgres, user="ana") as memory:
        memory.remember("I keep bees")
    with engine(postgres).connect() as connection:
        connection.exec_driver_sql((DEPLOY / "introspection.sql").read_text())
        try:
            connection.exec_driver_sql("SET ROLE anamnesis_observer")
            views = ("activity", "message_counts", "belief_counts", "audit_counts")
            rows = [connection.exec_driver_sql(f"TABLE introspection.{v}").all() for v in views]
            assert all(rows) and not re.search("bees|'ana'", str(rows))
            with pytest.raises(ProgrammingError, match="permission denied"):
                connection.exec_driver_sql("TABLE messages")
        finally:
            connection.exec_driver_sql(
                "RESET ROLE; DROP OWNED BY anamnesis_observer; DROP ROLE anamnesis_observer"
            )


def test_ops_asks_the_cloud_api(local, monkeypatch):
    replies = {
        "/c1": {"state": "CREATED", "cockroach_version": "v26.2", "plan": "BASIC"},
        NEWEST_BACKUPS: {"backups": [{"as_of_time": times.now().isoformat()}]},
        "/c1/backups-config": {"enabled": True, "frequency_minutes": 60},
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.headers["Authorization"] == "Bearer k" else 401)
            self.end_headers()
            self.wfile.write(json.dumps(replies[self.path]).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr("anamnesis.admin.cloud.API", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("COCKROACH_API_KEY", "k")
        assert local.ops("c1").healthy
        replies[NEWEST_BACKUPS] = {"backups": [{"as_of_time": "2020-01-01T00:00:00Z"}]}
        assert local.ops("c1").findings["health"].endswith("a backup is overdue")
        replies["/c1"] = {}
        assert "unknown format" in local.ops("c1").findings["health"]
        monkeypatch.setenv("COCKROACH_API_KEY", "wrong")
        assert local.ops("c1").findings == {
            "health": "The inspection failed: The Cloud API answered 401."
        }
        server.shutdown()


@pytest.mark.skipif(os.name == "nt", reason="The stand-in is a shell script")
def test_the_command_asks_ccloud_and_writes_a_report(tmp_path, file_db, monkeypatch):
    (tmp_path / "ccloud").write_text(
        """#!/bin/sh
case "$*" in
  "cluster info c1 -o json") echo '{"state": "CLUSTER_STATE_LOCKED", "cockroach_version": "v", "plan": "P"}';;
  "cluster backup list c1 -o json") echo '[]';;
  "cluster backup config get c1 -o json") echo '{"enabled": false}';;
esac"""
    )
    (tmp_path / "ccloud").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("COCKROACH_API_KEY", raising=False)
    assert (
        run("ops", "--cluster", "c1", "--db", file_db, "--report", tmp_path / "r.md").returncode
        == 1
    )
    assert "its state is LOCKED; backups are off" in (tmp_path / "r.md").read_text()


@pytest.fixture
def deployed(postgres, monkeypatch):
    with mock_aws():
        secret = boto3.client("secretsmanager").create_secret(Name="db", SecretString=postgres)
        monkeypatch.setenv("DATABASE_SECRET_ARN", secret["ARN"])
        monkeypatch.setenv("ANAMNESIS_REPORT_BUCKET", "reports")
        with Memory(postgres, user="ana") as memory:
            memory.bucket = boto3.resource("s3").create_bucket(Bucket="reports")
            yield memory
    aws._lifespans.close()
    aws._api.cache_clear()
    aws._memory.cache_clear()


def request(token, body, path="/api/v1/chat", headers=None):
    host = "abc.execute-api.us-east-1.amazonaws.com"
    return {
        "version": "2.0",
        "routeKey": "$default",
        "rawPath": path,
        "rawQueryString": "",
        "headers": {
            "host": host,
            "content-type": "application/json",
            "authorization": f"Bearer {token}",
            **(headers or {}),
        },
        "requestContext": {
            "domainName": host,
            "stage": "$default",
            "http": {
                "method": "POST",
                "path": path,
                "protocol": "HTTP/1.1",
                "sourceIp": "192.0.2.1",
            },
        },
        "body": json.dumps(body),
        "isBase64Encoded": False,
    }


def lasting(seconds):
    return SimpleNamespace(get_remaining_time_in_millis=lambda: 1000 * seconds)


def test_the_chat_handler_is_closed_and_answers_a_token(deployed, provider, monkeypatch):
    monkeypatch.setenv("ANAMNESIS_CHAT", "openai:m")
    monkeypatch.setenv("ANAMNESIS_BASE_URL", provider.url)
    provider.answer, said = lambda _: Says("Noted."), {"text": "I work as a nurse."}
    assert aws.chat(request("none", said), lasting(30))["statusCode"] == 401
    token = deployed.tokens.create().token
    for _ in range(2):
        assert json.loads(aws.chat(request(token, said), lasting(30))["body"])["reply"] == "Noted."
    assert [each.mention_count for each in deployed.beliefs()] == [2]


def test_the_chat_handler_serves_mcp_from_one_request_to_the_next(deployed):
    def post(token, method, version, **params):
        headers = {
            "accept": "application/json, text/event-stream",
            "mcp-protocol-version": version,
            "mcp-method": method,
            "mcp-name": params.get("name", ""),
        }
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return aws.chat(request(token, body, "/mcp", headers), lasting(30))

    assert (
        "resource_metadata"
        in post("none", "tools/list", "2025-11-25")["headers"]["www-authenticate"]
    )
    token = deployed.tokens.create().token
    post(
        token,
        "tools/call",
        "2025-11-25",
        name="anchor",
        arguments={"target": "soul", "content": "Kind."},
    )
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    answer = post(token, "tools/call", "2026-07-28", name="self", arguments={}, _meta=meta)
    assert "Kind." in json.loads(answer["body"])["result"]["content"][0]["text"]
    listening = post(token, "subscriptions/listen", "2026-07-28", notifications={}, _meta=meta)
    assert "error" in json.loads(listening["body"])


def test_the_scheduled_handlers_resume_and_report(deployed):
    deployed.remember("I love jazz", "2020-01-01")
    assert [aws.consolidate(SCHEDULED, lasting(s))["faded"] for s in (10, 900, 900)] == [0, 1, 0]
    assert aws.ops(SCHEDULED, lasting(280))["healthy"]

    aws._memory.cache_clear()
    boto3.client("secretsmanager").put_secret_value(SecretId="db", SecretString="/dev/null/gone.db")
    assert not aws.ops(SCHEDULED, lasting(280))["healthy"]
    reports = [each.get()["Body"].read().decode() for each in deployed.bucket.objects.all()]
    assert len(reports) == 5 and "is healthy" in reports[3] and "inspection failed" in reports[4]
