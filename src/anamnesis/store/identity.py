"""Each assistant's concepts, and every version of its three files."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict

from sqlalchemy import func

from anamnesis.records import Concept, IdentityVersion
from anamnesis.store import schema
from anamnesis.store.schema import audit, identity_files
from anamnesis.store.scope import AnySelect, Scope, Write
from anamnesis.vocabulary import Target

_concepts = schema.concepts


def _select(scope: Scope, assistant: str) -> AnySelect:
    columns = (identity_files.c[name] for name in IdentityVersion.__dataclass_fields__)
    return scope.select(identity_files, *columns).where(identity_files.c.assistant == assistant)


def latest(scope: Scope, assistant: str) -> dict[Target, IdentityVersion]:
    newest = scope.select(identity_files, func.max(identity_files.c.version))
    newest = newest.where(identity_files.c.assistant == assistant).group_by(identity_files.c.target)
    query = _select(scope, assistant).where(identity_files.c.version.in_(newest.correlate(None)))
    return {row.target: IdentityVersion(*row) for row in scope.run(query)}


def versions(
    scope: Scope, assistant: str, target: Target | None, limit: int
) -> list[IdentityVersion]:
    query = _select(scope, assistant).order_by(identity_files.c.version.desc()).limit(limit)
    query = query.where(identity_files.c.target == target) if target else query
    return [IdentityVersion(*row) for row in scope.run(query)]


def version(scope: Scope, assistant: str, number: int) -> IdentityVersion | None:
    row = scope.run(_select(scope, assistant).where(identity_files.c.version == number)).first()
    return IdentityVersion(*row) if row else None


def add_version(write: Write, assistant: str, target: Target, text: str) -> None:
    number = 1 + max((each.version for each in latest(write, assistant).values()), default=0)
    row = asdict(IdentityVersion(number, target, write.now, text))
    write.insert(identity_files, [row | {"assistant": assistant}])
    write.audit("anchor", target)


def concepts(scope: Scope, assistant: str) -> dict[str, Concept]:
    """By key, oldest first."""
    query = scope.select(_concepts).where(_concepts.c.assistant == assistant)
    return {
        row.key: Concept(
            row.name, row.first_seen, row.last_seen, row.total_recalls, row.distinct_days,
            tuple(json.loads(row.contexts)), row.promoted,
        )
        for row in scope.run(query.order_by(_concepts.c.position))
    }  # fmt: skip


def set_concepts(
    write: Write, assistant: str, before: Mapping[str, Concept], after: Mapping[str, Concept]
) -> None:
    own = _concepts.c.assistant == assistant
    for key in before.keys() - after.keys():
        write.delete(_concepts, own, _concepts.c.key == key)
    for place, (key, concept) in enumerate(after.items()):
        if concept == before.get(key):
            continue
        row = asdict(concept) | {"contexts": json.dumps(concept.contexts, ensure_ascii=False)}
        del row["score"]
        if key in before:
            write.update(_concepts, own, _concepts.c.key == key, **row)
        else:
            position = write.revision * 10**6 + place
            write.insert(
                _concepts, [row | {"assistant": assistant, "key": key, "position": position}]
            )


def is_untouched(scope: Scope) -> bool:
    """Whether the default assistant never had an identity, and the user was never erased."""
    if any(
        scope.count(each, each.c.assistant == "default") for each in (identity_files, _concepts)
    ):
        return False
    marks = audit.c.action.in_(["identity_import", "erase"])
    return not scope.count(audit, audit.c.target.is_(None), marks)


def texts(scope: Scope) -> list[str]:
    """Of every version of every file, and of every concept."""
    files = scope.run(scope.select(identity_files, identity_files.c.text).distinct()).scalars()
    rows = scope.run(scope.select(_concepts)).all()
    return [*files, *(text for row in rows for text in (row.name, *json.loads(row.contexts)))]


def blank(write: Write, without: Callable[[str], str]) -> bool:
    """Returns whether anything was changed."""
    is_changed = False
    files = write.select(identity_files, identity_files.c.text).distinct()
    for text in write.run(files).scalars().all():
        if (rest := without(text)) != text:
            write.update(identity_files, identity_files.c.text == text, text=rest)
            is_changed = True
    for row in write.run(write.select(_concepts)).all():
        own = (_concepts.c.assistant == row.assistant) & (_concepts.c.key == row.key)
        contexts = json.loads(row.contexts)
        if without(row.name) != row.name:
            write.delete(_concepts, own)
            is_changed = True
        elif (left := [without(each) for each in contexts]) != contexts:
            write.update(_concepts, own, contexts=json.dumps(left, ensure_ascii=False))
            is_changed = True
    return is_changed
