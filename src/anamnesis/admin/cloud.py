"""Asks CockroachDB Cloud about a cluster: through its API with a key, or else through `ccloud`."""

import json
import os
import re
import subprocess
from datetime import datetime, timedelta
from typing import Any

from anamnesis import times
from anamnesis.errors import InvalidInput, StoreError
from anamnesis.store.backend import Health

API = "https://cockroachlabs.cloud/api/v1/clusters"
SECONDS = 30


def cloud_health(cluster: str) -> Health:
    if not re.fullmatch(r"\w[\w-]{0,99}", cluster, re.ASCII):
        raise InvalidInput("A cluster's id has only letters, digits and hyphens.")
    if key := os.environ.get("COCKROACH_API_KEY", "").strip():
        # Backups come in pages, and by default the oldest come first.
        paths = ("", "/backups?pagination.sort_order=DESC", "/backups-config")
        replies = [_get(f"{API}/{cluster}{path}", key) for path in paths]
    else:
        commands = (["info"], ["backup", "list"], ["backup", "config", "get"])
        replies = [_ccloud([*words, cluster]) for words in commands]
    try:
        return _judged(*replies)
    except (LookupError, TypeError, ValueError, AttributeError):
        raise StoreError("CockroachDB Cloud answered in an unknown format.") from None


def _judged(info: Any, backups: Any, schedule: Any) -> Health:
    state = info["state"].removeprefix("CLUSTER_STATE_")
    listed = backups if isinstance(backups, list) else backups["backups"]
    taken = [times.in_utc(datetime.fromisoformat(each["as_of_time"])) for each in listed]
    due = 2 * timedelta(minutes=schedule.get("frequency_minutes") or 24 * 60)
    is_recent = any(times.now() - each <= due for each in taken)
    problems = {
        f"its state is {state}": state != "CREATED",
        "its last operation failed": str(info.get("operation_status")).endswith("_FAILED"),
        "backups are off": not schedule["enabled"],
        "a backup is overdue": schedule["enabled"] and not is_recent,
    }
    facts = {"version": f"The cluster runs {info['cockroach_version']} on the {info['plan']} plan"}
    return Health([text for text, is_so in problems.items() if is_so], facts)


def _get(url: str, key: str) -> Any:
    import httpx2

    headers = {"Authorization": f"Bearer {key}", "Cc-Version": "2024-09-16"}
    try:
        return httpx2.get(url, headers=headers, timeout=SECONDS).raise_for_status().json()
    except httpx2.HTTPStatusError as error:
        raise StoreError(f"The Cloud API answered {error.response.status_code}.") from None
    except (httpx2.HTTPError, ValueError, ImportError):  # A SOCKS proxy needs another package.
        raise StoreError("The Cloud API could not be reached or understood.") from None


def _ccloud(words: list[str]) -> Any:
    command = ["ccloud", "cluster", *words, "-o", "json"]
    try:
        done = subprocess.run(
            command, capture_output=True, stdin=subprocess.DEVNULL, timeout=SECONDS, check=True
        )
        return json.loads(done.stdout)
    except (OSError, subprocess.SubprocessError, ValueError):
        raise StoreError(
            "`ccloud` is missing or failed. Run `ccloud auth login`, or set COCKROACH_API_KEY."
        ) from None
