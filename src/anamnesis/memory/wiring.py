"""Opens a store, and builds each part when it is first needed."""

from __future__ import annotations

import copy
import os
from functools import cached_property
from importlib import import_module
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self, TypeVar

from anamnesis import arguments
from anamnesis.admin.access import Tokens
from anamnesis.arguments import StrPath
from anamnesis.identity.keeper import Identity
from anamnesis.index.held import HeldBeliefs
from anamnesis.progress import Progress, silent
from anamnesis.providers.roles import Providers
from anamnesis.records import Belief
from anamnesis.settings import load_settings
from anamnesis.store.database import Database, Store

T = TypeVar("T")


class _Late:
    def __getattr__(self, name: str) -> Any:
        return getattr(import_module("anamnesis.memory.heavy"), name)


if TYPE_CHECKING:
    from anamnesis.memory import heavy as parts
else:
    parts = _Late()

__all__ = ["Wiring", "parts"]


class Wiring:
    def __init__(
        self,
        db: StrPath | None = None,
        *,
        user: str | None = None,
        assistant: str | None = None,
        embedder: str | None = None,
        reader: str | None = None,
        judge: str | None = None,
        base_url: str | None = None,
        price: str | None = None,
        context: int | None = None,
        concurrency: int | None = None,
    ) -> None:
        self._settings = settings = load_settings(
            db=None if db is None else os.fspath(db),
            user=user,
            assistant=assistant,
            embedder=embedder,
            reader=reader,
            judge=judge,
            base_url=base_url,
            price=price,
            context=context,
            concurrency=concurrency,
        )
        names = (
            arguments.text(settings.user, "user"),
            arguments.text(settings.assistant, "assistant"),
        )
        self._providers = Providers(settings)
        self._chosen_embedder = settings.embedder and self._embedder_named(settings.embedder)
        self._owns_database = True
        self._wire(Database(settings.db), *names)

    def _wire(self, database: Database, user: str, assistant: str) -> None:
        self.user = user
        self._store = Store(database, user)
        self.tokens = Tokens(self._store)
        self.identity = Identity(self._store, assistant)
        self._held = HeldBeliefs(self._store)
        for name in ("_reviser", "_describer", "_search", "_ops"):  # Those of the copied user.
            vars(self).pop(name, None)

    @cached_property
    def _reviser(self) -> parts.Reviser:
        llm = self._providers.judge
        return parts.Reviser(self._store, parts.LlmJudge(llm) if llm else parts.LocalJudge())

    @cached_property
    def _describer(self) -> parts.Describer:
        return parts.Describer(self._store, self._held)

    @cached_property
    def _search(self) -> parts.Search:
        return parts.Search(self._store)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self.close()

    def close(self) -> None:
        if self._owns_database:
            self._store.database.close()

    def as_user(self, user: str) -> Self:
        """Another user's memory, which shares this one's connections and lives as long."""
        other = copy.copy(self)
        other._owns_database = False
        other._wire(self._store.database, arguments.text(user, "user"), self.identity.assistant)
        return other

    def _embedder_named(self, name: str) -> str:
        if ":" in name:
            return self._providers.embedder_name(name)
        return arguments.choice(name, "embedder", [*parts.EMBEDDERS, "PROVIDER:MODEL"])

    def _embedder(self) -> str:
        return parts.indexing.embedder_in_use(self._store, self._chosen_embedder)

    def _learner(self) -> parts.Learner:
        return parts.Learner(self._store, self._reviser, self._embedder())

    def _pipeline(
        self, max_cost: float | None = None, progress: Progress = silent
    ) -> parts.Pipeline:
        reader = parts.LlmReader(self._providers.reader) if self._providers.reader else None
        limits = self._settings.concurrency, arguments.dollars(max_cost)
        return parts.Pipeline(self._store, self._learner(), reader, *limits, progress)

    def _revise(self, plan: parts.Plan[T]) -> T:
        return self._reviser.revise(self._embedder(), plan)

    def _belief(self, belief_id: str) -> Belief:
        return self._store.read(lambda scope: parts.evidence.belief(scope, belief_id))

    def _scrubbed(self, result: T) -> T:
        self._store.database.scrub()
        return result
