"""Counts what a memory holds."""

from collections import Counter
from collections.abc import Sequence

from anamnesis.models.embedder import DEFAULT_EMBEDDER
from anamnesis.records import Belief, Stats
from anamnesis.store import messages
from anamnesis.store.backlog import Backlog, count_outdated
from anamnesis.store.scope import Scope
from anamnesis.vocabulary import DIMENSIONS


def stats(scope: Scope, held: Sequence[Belief], chosen: str | None, llms: Sequence[str]) -> Stats:
    visible = [belief for belief in held if not belief.forgotten]
    current = [belief for belief in visible if belief.valid_to is None]
    by_dimension = Counter(belief.dimension for belief in current)
    conversations, count, first, last = messages.extent(scope)
    embedder = scope.counters.embedder or chosen or DEFAULT_EMBEDDER
    providers = [*llms, embedder] if ":" in embedder else llms
    return Stats(
        conversations=conversations,
        messages=count,
        unread=Backlog().size(scope)[0],
        current=len(current),
        ended=len(visible) - len(current),
        disputed=sum(bool(belief.disputed_by) for belief in current),
        forgotten=len(held) - len(visible),
        dimensions={name: by_dimension[name] for name in DIMENSIONS},
        first_message=first,
        last_message=last,
        embedder=embedder,
        outdated=count_outdated(scope),
        providers=list(dict.fromkeys(providers)),
    )
