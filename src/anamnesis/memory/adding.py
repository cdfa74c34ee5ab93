"""The methods of `Memory` by which words come in."""

import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from anamnesis import arguments
from anamnesis.arguments import StrPath
from anamnesis.errors import NotFound, after_storing
from anamnesis.memory.wiring import Wiring, parts
from anamnesis.progress import Progress, silent
from anamnesis.records import (
    Belief,
    ImportReport,
    Message,
    UnreadBatch,
)
from anamnesis.store.database import Database, Store
from anamnesis.times import When
from anamnesis.vocabulary import ORIGINS, ROLES


class Adding(Wiring):
    def import_history(
        self,
        path: StrPath | Sequence[StrPath],
        read: bool = True,
        *,
        dry_run: bool = False,
        max_cost: float | None = None,
        progress: Progress = silent,
    ) -> ImportReport:
        """Adds what is new in one or more exports, or a dump. `read=False` draws no beliefs."""
        pipeline = self._pipeline(max_cost, progress)
        return pipeline.import_history(arguments.paths(path), read=read, dry_run=dry_run)

    def reread(
        self, *, dry_run: bool = False, max_cost: float | None = None, progress: Progress = silent
    ) -> ImportReport:
        """Reads every stored message that this memory's reader has not read."""
        return self._pipeline(max_cost, progress).reread(dry_run=dry_run)

    def unread_batch(self) -> UnreadBatch | None:
        """For a caller that has a model of its own. None once all that may hold a fact is read."""
        return self._store.read(parts.assisted.next_batch)

    def submit_claims(
        self, batch_id: str, claims: list[dict[str, Any]], *, retract: Sequence[str] = ()
    ) -> ImportReport:
        """Checks and keeps what the caller's model drew from a batch.

        `retract` names those of the local reader's claims in the batch that the model finds wrong.
        """
        wrong = arguments.id_list(retract, "claims to retract")
        return parts.assisted.submit(self._store, self._learner(), batch_id, claims, wrong)

    def merge(
        self, other: StrPath, *, user: str | None = None, progress: Progress = silent
    ) -> ImportReport:
        """Folds in another store's memory of `user`, with its corrections and erasures."""
        arguments.path(other)
        with closing(Database(os.fspath(other), create=False)) as database:
            theirs = Store(database, arguments.text(user or self.user, "user"))
            if not theirs.read(lambda scope: scope.counters.revision):
                raise NotFound(f"{database.backend.location} holds no user {theirs.user!r}.")
            report = parts.merging.merge(
                self._store, theirs, self._reviser, self._embedder(), progress
            )
        return self._scrubbed(report)

    @staticmethod
    def usual_histories() -> dict[Path, str]:
        """Paths on this machine that look like histories, each with its assistant's name."""
        return parts.places.usual_histories()

    def add_message(
        self,
        text: str,
        role: str = "user",
        conversation: str = "default",
        at: When | None = None,
        *,
        speaker: str | None = None,
        read: bool = True,
    ) -> Message:
        """Stores one turn and, if it is the person's, draws beliefs from it."""
        turn = parts.live_message(
            arguments.text(text, "message"),
            "person" if arguments.choice(role, "role", ROLES) == "user" else "assistant",
            arguments.said_at(at),
            "live",
            arguments.text(conversation, "conversation"),
            arguments.optional_text(speaker, "speaker"),
        )
        parts.indexing.add_messages(self._store, [turn], self._embedder())
        if read and role == "user":
            with after_storing():
                self._pipeline().read_one(turn.message)
        return turn.message

    def remember(
        self,
        text: str,
        at: When | None = None,
        replaces: str | None = None,
        *,
        origin: str = "person",
    ) -> Belief:
        """Holds one statement, in its own words. A restatement returns the belief already held."""
        statement, said = arguments.text(text, "statement"), arguments.said_at(at)
        by = arguments.choice(origin, "origin", ORIGINS)
        return self._belief(self._learner().remember(statement, said, replaces, by))
