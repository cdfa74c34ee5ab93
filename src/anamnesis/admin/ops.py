"""Inspects the cluster, and holds what it finds as beliefs of the system user."""

from datetime import datetime, timedelta

from anamnesis import times
from anamnesis.admin.cloud import cloud_health
from anamnesis.claims import OBSERVING_USER
from anamnesis.engine import Engine
from anamnesis.errors import AnamnesisError, InvalidInput
from anamnesis.jobs.remembering import observe
from anamnesis.records import Inspection
from anamnesis.store import beliefs
from anamnesis.store.backend import Health

HEALTHY = "The cluster is healthy"
REPEATED_AFTER = timedelta(days=1)
"""An unchanged finding is not stored at every inspection."""


def inspect(engine: Engine, cluster: str | None) -> Inspection:
    """What is found while the store is down is stored, with its time, once it is back."""
    findings, unstored = _findings(engine, cluster), engine.unstored_findings
    at, error = times.now(), None
    if not unstored or unstored[-1][1] != findings:
        unstored.append((at, findings))
    try:
        while unstored:
            _record(engine, *unstored[0])
            del unstored[0]
    except AnamnesisError as failure:
        error = str(failure)
    return Inspection(at, findings["health"] == HEALTHY and not error, findings, error)


def _findings(engine: Engine, cluster: str | None) -> dict[str, str]:
    try:
        health: Health = cloud_health(cluster) if cluster else engine.database.health()
    except InvalidInput:
        raise
    except AnamnesisError as error:
        return Inspection.failed(times.now(), str(error)).findings
    unwell = f"The cluster is not healthy: {'; '.join(health.problems)}"
    return {"health": unwell if health.problems else HEALTHY} | health.facts


def _record(engine: Engine, at: datetime, findings: dict[str, str]) -> None:
    store = engine.store(OBSERVING_USER)
    held = {each.subject: each for each in store.read(beliefs.held) if not each.valid_to}
    for topic, text in findings.items():
        last = held.get(topic)
        if not last or last.text != text or at - last.last_seen >= REPEATED_AFTER:
            observe(engine.reviser(store), topic, text, at)
