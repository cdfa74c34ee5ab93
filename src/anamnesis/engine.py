"""What all the users of one store share: the database, the providers and the caches."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from cachetools import LRUCache

from anamnesis import arguments
from anamnesis.privacy.veil import Veil, VeilCache
from anamnesis.providers.llm import Meter
from anamnesis.providers.roles import Providers
from anamnesis.records import Usage
from anamnesis.settings import Settings
from anamnesis.store import spending
from anamnesis.store.database import Database, Store
from anamnesis.store.scope import Counters, Scope

if TYPE_CHECKING:
    from anamnesis.ledger.reviser import Reviser

CACHE_BYTES = 512 * 2**20
LEAST_BYTES = 20_000
"""What even an empty cache is taken to cost."""


class Cache(Protocol):
    @property
    def nbytes(self) -> int: ...


SomeCache = TypeVar("SomeCache", bound=Cache)


def _size(cache: Cache) -> int:
    # No one cache counts for so much that it would put out the same user's others.
    return min(LEAST_BYTES + cache.nbytes, CACHE_BYTES // 4)


class Engine:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.providers = Providers(settings)
        self._embedder = settings.embedder and self.embedder_named(settings.embedder)
        self._reindexed: dict[str, str] = {}
        self._caches: LRUCache[tuple[object, str], Any] = LRUCache(CACHE_BYTES, _size)
        self._lock = threading.Lock()
        self.unstored_findings: list[tuple[datetime, dict[str, str]]] = []
        """What `ops` found while the store was down."""
        self.served: list[str | None] = []
        """For each worker in this process, the one user that it serves, or None for all."""
        self._waiting: dict[str, Callable[[str], None]] = {}
        self._background: threading.Thread | None = None
        self.work_queued = threading.Event()
        self.database = Database(settings.db)

    def in_background(self, user: str, work: Callable[[str], None]) -> None:
        """One thread serves every user in turn. `close` waits for it."""
        with self._lock:
            self._waiting[user] = work
            if self._background is None:
                self._background = threading.Thread(target=self._serve_waiting, daemon=True)
                self._background.start()

    def _serve_waiting(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._background = None
                    return
                work = self._waiting.pop(user := next(iter(self._waiting)))
            work(user)

    def close(self) -> None:
        if background := self._background:
            background.join()
        self.database.close()

    def is_serving(self, user: str) -> bool:
        """Whether the user's jobs are left to workers, so that no request runs them."""
        return None in self.served or user in self.served

    def store(self, user: str) -> Store:
        return Store(self.database, user)

    @contextmanager
    def cached(self, kind: Callable[[], SomeCache], user: str) -> Iterator[SomeCache]:
        """The user's cache of this kind. When all have grown too large, the least used go."""
        key = kind, user
        with self._lock:
            if (cache := self._caches.get(key)) is None:
                cache = self._caches[key] = kind()
        try:
            yield cache
        finally:
            with self._lock:
                if self._caches.get(key) is cache:
                    self._caches[key] = cache  # It may have grown, and this weighs it again.

    def drop_caches(self, user: str) -> None:
        with self._lock:
            for key in [key for key in self._caches if key[1] == user]:
                del self._caches[key]

    def embedder_named(self, name: str) -> str:
        from anamnesis.models.embedder import EMBEDDERS

        if ":" in name:
            return self.providers.embedder_name(name)
        return arguments.choice(name, "embedder", [*EMBEDDERS, "PROVIDER:MODEL"])

    @property
    def llm_names(self) -> list[str]:
        """Of the reader and the judge, unless they are local."""
        named = (self.settings.reader, self.settings.judge)
        return [name for name in named if name and name != "local"]

    def chosen_embedder(self, user: str) -> str | None:
        return self._reindexed.get(user, self._embedder)

    def choose_embedder(self, user: str, name: str) -> None:
        """A reindex names an embedder, which then stands in for the setting."""
        self._reindexed[user] = name

    def embedder(self, store: Store, counters: Counters | None = None) -> str:
        """A caller that has just read the user's `counters` spares it a transaction."""
        from anamnesis.index.indexing import embedder_in_use

        counters = counters or store.read(lambda scope: scope.counters)
        return embedder_in_use(counters, self.chosen_embedder(store.user))

    def veil(self, scope: Scope) -> Veil:
        with self.cached(VeilCache, scope.user) as cache:
            return cache.veil(scope, shows_secrets=self.settings.keep_secrets)

    def meter(
        self, store: Store, so_far: Usage | None = None, budget: float | None = None
    ) -> Meter:
        """For one piece of work. A job brings the `budget` of the process that queued it."""

        def charge(usage: Usage) -> None:
            if cost := usage.cost:
                store.write_unaudited(lambda scope: spending.add(scope, cost))

        budgets = [each for each in (budget, self.settings.budget) if each is not None]
        return Meter(so_far, charge, min(budgets, default=None))

    def budget_left(self, store: Store, meter: Meter) -> float | None:
        """In dollars, for this month. None if there is no budget."""
        if meter.budget is None:
            return None
        return max(meter.budget - store.read(spending.this_month), 0)

    def reviser(self, store: Store, meter: Meter | None = None) -> Reviser:
        """Whatever goes through it stops if the user is erased meanwhile."""
        from anamnesis.ledger.cache import LedgerCache
        from anamnesis.ledger.judge import Judge, LocalJudge
        from anamnesis.ledger.llm_judge import LlmJudge
        from anamnesis.ledger.reviser import Reviser

        store, llm = store.until_erased(), self.providers.judge
        judge: Judge = LocalJudge()
        meter = meter or self.meter(store)
        if llm and self.budget_left(store, meter) != 0:
            judge = LlmJudge(llm, meter)
        return Reviser(
            store, partial(self.cached, LedgerCache, store.user), judge, self.embedder(store)
        )
