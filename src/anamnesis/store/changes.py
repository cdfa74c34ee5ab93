"""What each write changed, by which a process brings its caches up to date."""

from anamnesis.store.schema import changes
from anamnesis.store.scope import ChangeKind, Counters, Scope


def since(scope: Scope, seen: Counters, kind: ChangeKind) -> set[str] | None:
    """The ids that have changed. None if nothing that was loaded at `seen` can be kept."""
    now = scope.counters
    if now.revision == seen.revision and now.written_at == seen.written_at and now.revision:
        return set()
    # A store goes back in time if a backup is put in its place.
    if not seen.revision or now.revision <= seen.revision:
        return None
    if (now.epoch, now.embedder, now.reindexing) != (seen.epoch, seen.embedder, seen.reindexing):
        return None
    return after(scope, seen.revision, kind)


def after(scope: Scope, revision: int, kind: ChangeKind) -> set[str]:
    query = scope.select(changes, changes.c.id)
    query = query.where(changes.c.kind == kind, changes.c.revision > revision)
    return set(scope.run(query).scalars())
