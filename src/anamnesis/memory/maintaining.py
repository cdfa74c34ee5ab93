"""The methods of `Memory` that copy, check and keep up a store."""

from __future__ import annotations

from datetime import timedelta
from functools import cached_property
from pathlib import Path

from anamnesis import arguments
from anamnesis.arguments import StrPath
from anamnesis.index.held import Selection
from anamnesis.memory.asking import Asking
from anamnesis.memory.wiring import parts
from anamnesis.progress import Progress, silent
from anamnesis.records import (
    Consolidation,
    Finding,
    Inspection,
)


class Maintaining(Asking):
    def consolidate(self, *, dry_run: bool = False) -> Consolidation:
        """Makes beliefs of what keeps coming up in passing, and fades those no longer used."""
        embedder = self._embedder()
        consolidator = parts.Consolidator(
            self._store, self._reviser, embedder, self._providers.reader
        )
        return consolidator.run(self._describer.described(Selection(), embedder), dry_run=dry_run)

    def consolidate_users(
        self, users: list[str] | None = None, *, rest_hours: float = 0, seconds: float | None = None
    ) -> list[Consolidation]:
        """Each user in turn, or those named, unless done within `rest_hours` or in another's hands.

        It starts on no user once `seconds` have passed. A failure is in that user's `error`.
        """
        rest, database = timedelta(hours=rest_hours), self._store.database
        return list(
            parts.rounds(database, users, lambda u: self.as_user(u).consolidate(), rest, seconds)
        )

    def export(self, folder: StrPath) -> list[Path]:
        """Writes `belief_graph.json` and `conversations_index.json`."""
        return parts.dumps.write_json(
            arguments.path(folder), self._store.read(parts.summary.belief_graph)
        )

    def dump(self, path: StrPath, *, all_users: bool = False) -> int:
        """Writes a backup that `import_history` reads. Returns how many users it leaves out."""
        return parts.dumps.write_dump(self._store, arguments.path(path), all_users=all_users)

    def reindex(self, embedder: str | None = None, *, progress: Progress = silent) -> int:
        """Changes to another embedder, or finishes a change. Returns the messages indexed."""
        target = self._embedder_named(embedder) if embedder else self._chosen_embedder
        target = target or arguments.choice(
            self.stats().embedder, "embedder", list(parts.EMBEDDERS)
        )
        count = parts.indexing.reindex(self._store, target, progress)
        self._chosen_embedder = target
        return count

    def doctor(self, *, repair: bool = False) -> list[Finding]:
        """What is wrong with the store or the models, after any repair. Empty if all is well."""
        embedder = self._store.read(lambda scope: scope.counters.embedder)
        if repair:
            if embedder not in (None, *parts.EMBEDDERS):
                self._embedder()  # A repair sends messages to it, which needs the user's word.
            parts.doctor.repair(self._store, self._reviser, embedder)
        return parts.doctor.examine(
            self._store, embedder or self._chosen_embedder or parts.DEFAULT_EMBEDDER
        )

    def ops(self, cluster: str | None = None) -> Inspection:
        """Inspects the store's cluster, or one in CockroachDB Cloud, as the user `system`."""
        return self._ops.inspect(cluster)

    @cached_property
    def _ops(self) -> parts.Ops:
        system = self.as_user(parts.ops.USER)
        return parts.Ops(system._store, system._learner)
