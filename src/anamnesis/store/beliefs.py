"""Versions of beliefs."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from anamnesis.records import Belief
from anamnesis.store.schema import beliefs
from anamnesis.store.scope import AnyRow, AnySelect, Scope, Write, chunks

_FIELDS = list(Belief.__dataclass_fields__)
_DISPUTED_BY = _FIELDS.index("disputed_by")
CURRENT = (
    beliefs.c.retired_at.is_(None),
    beliefs.c.valid_to.is_(None),
    ~beliefs.c.forgotten,
    ~beliefs.c.retracted,
)


def _select(scope: Scope) -> AnySelect:
    return scope.select(beliefs, *(beliefs.c[name] for name in _FIELDS))


def _belief(row: AnyRow) -> Belief:
    values = list(row)
    values[_DISPUTED_BY] = tuple(values[_DISPUTED_BY].split())
    return Belief(*values)


def held(scope: Scope, known_at: datetime | None = None) -> list[Belief]:
    """All that the memory holds, or held at `known_at`, whatever has become of each belief."""
    query = _select(scope)
    if known_at is None:
        query = query.where(beliefs.c.retired_at.is_(None))
    else:
        not_yet_retired = beliefs.c.retired_at.is_(None) | (beliefs.c.retired_at > known_at)
        query = query.where(beliefs.c.recorded_at <= known_at, not_yet_retired)
    return [_belief(row) for row in scope.run(query)]


def held_in(scope: Scope, space: str) -> list[Belief]:
    """With the personal ones."""
    is_there = (beliefs.c.space == space) | beliefs.c.space.is_(None)
    query = _select(scope).where(is_there, beliefs.c.retired_at.is_(None))
    return [_belief(row) for row in scope.run(query)]


def current_in(scope: Scope, space: str) -> list[Belief]:
    query = _select(scope).where(beliefs.c.space == space, *CURRENT)
    return [_belief(row) for row in scope.run(query)]


def forgotten(scope: Scope) -> list[Belief]:
    query = _select(scope).where(beliefs.c.retired_at.is_(None), beliefs.c.forgotten)
    return [_belief(row) for row in scope.run(query)]


def intimate(scope: Scope) -> list[Belief]:
    query = _select(scope).where(beliefs.c.retired_at.is_(None), beliefs.c.intimate)
    return [_belief(row) for row in scope.run(query)]


def by_id(scope: Scope, ids: Iterable[str]) -> dict[str, Belief]:
    query = _select(scope).where(beliefs.c.retired_at.is_(None))
    return {row.id: _belief(row) for row in scope.among(query, beliefs.c.id, ids)}


def count(scope: Scope) -> int:
    return scope.count(beliefs, beliefs.c.retired_at.is_(None), ~beliefs.c.retracted)


def record(write: Write, latest: Mapping[str, Belief | None]) -> None:
    """Adds a version of each belief that differs from its last. None retires a belief."""
    before = by_id(write, latest)
    changed = {key: belief for key, belief in latest.items() if belief != before.get(key)}
    write.changed("belief", changed)
    if any(each and each.forgotten for key in changed for each in (changed[key], before.get(key))):
        write.changed("veil", [""])
    for some in chunks(changed):
        current = beliefs.c.id.in_(some) & beliefs.c.retired_at.is_(None)
        write.update(beliefs, current, retired_at=write.now)
    write.insert(
        beliefs,
        (
            {name: getattr(belief, name) for name in _FIELDS}
            | {"revision": write.revision, "recorded_at": write.now}
            | {"disputed_by": " ".join(belief.disputed_by)}
            for belief in changed.values()
            if belief
        ),
    )
    for key, belief in changed.items():
        if belief:
            write.audit("update" if key in before else "belief", key)
        else:
            write.audit("update", key)
