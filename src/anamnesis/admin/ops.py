"""Inspects the cluster, and holds what it finds as beliefs of the system user."""

from collections.abc import Callable
from datetime import datetime, timedelta

from anamnesis import times
from anamnesis.admin.cloud import cloud_health
from anamnesis.errors import AnamnesisError, InvalidInput
from anamnesis.jobs.learning import Learner
from anamnesis.records import Inspection
from anamnesis.store import beliefs
from anamnesis.store.backend import Health
from anamnesis.store.database import Store

USER = "system"
HEALTHY = "The cluster is healthy"
REPEATED_AFTER = timedelta(days=1)
"""An unchanged finding is not stored at every inspection."""


class Ops:
    def __init__(self, store: Store, learner: Callable[[], Learner]) -> None:
        self._store, self._learner = store, learner
        self._unstored: list[tuple[datetime, dict[str, str]]] = []

    def inspect(self, cluster: str | None) -> Inspection:
        """What is found while the store is down is stored, with its time, once it is back."""
        findings = self._findings(cluster)
        at, error = times.now(), None
        if not self._unstored or self._unstored[-1][1] != findings:
            self._unstored.append((at, findings))
        try:
            while self._unstored:
                self._record(*self._unstored[0])
                del self._unstored[0]
        except AnamnesisError as failure:
            error = str(failure)
        return Inspection(at, findings["health"] == HEALTHY and not error, findings, error)

    def _findings(self, cluster: str | None) -> dict[str, str]:
        try:
            health: Health = cloud_health(cluster) if cluster else self._store.database.health()
        except InvalidInput:
            raise
        except AnamnesisError as error:
            return Inspection.failed(times.now(), str(error)).findings
        unwell = f"The cluster is not healthy: {'; '.join(health.problems)}"
        return {"health": unwell if health.problems else HEALTHY} | health.facts

    def _record(self, at: datetime, findings: dict[str, str]) -> None:
        held = {each.subject: each for each in self._store.read(beliefs.held) if not each.valid_to}
        for topic, text in findings.items():
            last = held.get(topic)
            if not last or last.text != text or at - last.last_seen >= REPEATED_AFTER:
                self._learner().observe(topic, text, at)
