"""When each belief was last recalled, and how far it has faded."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime

from anamnesis.records import Belief
from anamnesis.store.schema import salience
from anamnesis.store.scope import Scope, Write


@dataclass(frozen=True)
class Salience:
    used_at: datetime
    level: float = 1.0

    def of(self, belief: Belief) -> float:
        """A mention renews it with no write."""
        return self.level if belief.last_seen <= self.used_at else 1.0


def held(scope: Scope) -> dict[str, Salience]:
    return {row.id: Salience(row.used_at, row.level) for row in scope.run(scope.select(salience))}


def faded(scope: Scope, ids: Collection[str]) -> dict[str, Salience]:
    rows = scope.among(scope.select(salience).where(salience.c.level < 1), salience.c.id, ids)
    return {row.id: Salience(row.used_at, row.level) for row in rows}


def put(write: Write, changed: Mapping[str, Salience], action: str) -> None:
    write.delete_among(salience, "id", changed)
    write.insert(salience, ({"id": key} | vars(each) for key, each in changed.items()))
    write.changed("belief", changed)
    for key in changed:
        write.audit(action, key)


def due_renewal(scope: Scope, ids: Collection[str], since: datetime) -> set[str]:
    query = scope.select(salience, salience.c.id).where(salience.c.used_at >= since)
    return set(ids) - {row.id for row in scope.among(query, salience.c.id, ids)}
