"""The three Lambda handlers of `deploy/template.yaml`. Needs the `aws` extra."""

import json
import os
from contextlib import ExitStack
from dataclasses import asdict
from functools import cache, lru_cache
from typing import Any

import boto3
from mangum import Mangum
from mangum.protocols import LifespanCycle

from anamnesis import display, times
from anamnesis.errors import AnamnesisError
from anamnesis.memory import Memory
from anamnesis.providers.roles import Providers
from anamnesis.records import Inspection
from anamnesis.settings import load_settings
from anamnesis.web.app import build_app
from anamnesis.web.site import Limits, Site

REST_HOURS = 24
SPARE_SECONDS = 240
"""No user is begun with less than this left. The next run takes those who remain."""

Event = dict[str, Any]
_lifespans = ExitStack()
"""Held for as long as the process lives."""


def _secret(variable: str) -> str:
    reply = boto3.client("secretsmanager").get_secret_value(SecretId=os.environ[variable])
    return str(reply["SecretString"]).strip()


@cache
def _memory() -> Memory:
    return Memory(_secret("DATABASE_SECRET_ARN"))


@lru_cache(4)
def _api(domain: str) -> Mangum:
    site = Site(_memory(), Providers(load_settings()).chat, 443, f"https://{domain}", Limits())
    handler = Mangum(build_app(site), lifespan="off")
    # Mangum would start the application for each request, and MCP's transport starts only once.
    _lifespans.enter_context(LifespanCycle(handler.app, "on"))
    return handler


def chat(event: Event, context: Any) -> Event:
    """The gateway, and no caller, sets the domain in the request's context."""
    return _api(event["requestContext"]["domainName"])(event, context)


def consolidate(event: Event, context: Any) -> Event:
    seconds = context.get_remaining_time_in_millis() / 1000 - SPARE_SECONDS
    done = _memory().consolidate_users(rest_hours=REST_HOURS, seconds=seconds)
    counts = {
        "users": len(done),
        "failed": sum(bool(each.error) for each in done),
        "habits": sum(len(each.habits) for each in done),
        "faded": sum(len(each.faded) for each in done),
    }
    _report("consolidation", "json", json.dumps(counts))
    return counts


def ops(event: Event, context: Any) -> Event:
    """The report is written even if the store cannot be opened: that is when it matters most."""
    if os.environ.get("COCKROACH_KEY_SECRET_ARN"):
        os.environ["COCKROACH_API_KEY"] = _secret("COCKROACH_KEY_SECRET_ARN")
    try:
        found = _memory().ops(os.environ.get("COCKROACH_CLUSTER_ID") or None)
    except AnamnesisError as error:
        found = Inspection.failed(times.now(), str(error))
    _report("ops", "md", display.inspection(found))
    return asdict(found) | {"at": found.at.isoformat()}


def _report(kind: str, suffix: str, text: str) -> None:
    boto3.client("s3").put_object(
        Bucket=os.environ["ANAMNESIS_REPORT_BUCKET"],
        Key=f"{kind}/{times.now():%Y/%m/%d/%H%M%S-%f}.{suffix}",
        Body=text.encode(),
    )
