"""Answers questions about one user's beliefs from the engine's caches, with any secrets masked.

What needs numpy or a model is imported where it is used, for the reason that `memory` gives.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from anamnesis import times
from anamnesis.engine import Engine
from anamnesis.errors import StoreError
from anamnesis.index.held import CURRENT, EVER, HeldBeliefs, Selection
from anamnesis.privacy.veil import Veil
from anamnesis.records import About, Belief, Context, Hit, Recall, Review, Triple
from anamnesis.store import beliefs, messages
from anamnesis.store.database import Store
from anamnesis.vocabulary import PERSON

if TYPE_CHECKING:
    from anamnesis.index.snapshot import Snapshot
    from anamnesis.query.about import Topic
    from anamnesis.query.entities import Entities
    from anamnesis.store.passages import Filters


@dataclass(frozen=True)
class Narrowing:
    """What a list of beliefs is cut down to. `Memory.beliefs` says what each field means."""

    query: str | None = None
    name: str | None = None
    source: str | None = None
    tags: tuple[str, ...] = ()
    conversation: str | None = None
    latest: int | None = None


@dataclass(frozen=True)
class Answers:
    engine: Engine
    store: Store

    def veil(self) -> Veil:
        return self.store.read(self.engine.veil)

    def held(self, selection: Selection = CURRENT) -> list[Belief]:
        """Oldest first."""
        if (veil := self.veil()).is_unmarked:
            self._mark_older_claims()
        with self.engine.cached(HeldBeliefs, self.store.user) as held:
            return veil.beliefs(held.select(self.store, selection))

    def snapshot(self, embedder: str, selection: Selection = CURRENT) -> Snapshot:
        from anamnesis.index.snapshot import BeliefIndex

        with self.engine.cached(BeliefIndex, self.store.user) as index:
            held = index.snapshot(self.store, embedder, selection)
            if index.seen.unmarked:
                self._mark_older_claims()
                held = index.snapshot(self.store, embedder, selection)
            if index.seen.holds_secrets:
                return replace(held, beliefs=self.veil().beliefs(held.beliefs))
            return held

    def _mark_older_claims(self) -> None:
        from anamnesis.ledger.placing import MarkOlderClaims

        with suppress(StoreError):  # A store that is read-only must still answer.
            self.engine.reviser(self.store).revise(MarkOlderClaims())

    def on_subject(self, query: str, selection: Selection = CURRENT) -> list[Belief]:
        """The most relevant first."""
        from anamnesis.query.lookup import on_subject

        embedder = self.engine.embedder(self.store)
        return on_subject(self.snapshot(embedder, selection), query, embedder)

    def beliefs(self, selection: Selection, only: Narrowing) -> list[Belief]:
        found = self.on_subject(only.query, selection) if only.query else self.held(selection)
        if only.source or only.tags or only.conversation:
            cited = self.store.read(
                lambda scope: messages.beliefs_from(
                    scope, only.source, only.tags, only.conversation
                )
            )
            found = [belief for belief in found if belief.id in cited]
        if only.name:
            from anamnesis.query.lookup import naming

            found = naming(found, only.name)
        if only.latest is None:
            return found
        return sorted(found, key=lambda belief: belief.last_seen, reverse=True)[: only.latest]

    def search(self, query: str, filters: Filters, limit: int) -> list[Hit]:
        from anamnesis.query.search import Search

        embedder = self.engine.embedder(self.store)
        with self.engine.cached(Search, self.store.user) as search:
            return search.search(self.store, query, embedder, filters, limit, self.engine.veil)

    def recall(
        self, text: str, space: str | None, limit: int, budget: int, *, renew: bool, personal: bool
    ) -> Recall:
        from anamnesis.index.snapshot import BeliefIndex
        from anamnesis.query import renewal
        from anamnesis.query.omission import Request
        from anamnesis.query.recall import PASSAGES, recall
        from anamnesis.store.passages import Filters

        veil, counters = self.store.read(lambda scope: (self.engine.veil(scope), scope.counters))
        embedder = self.engine.embedder(self.store, counters)
        store = Store(self.engine.database, self.store.user, counters.epoch)
        with self.engine.cached(BeliefIndex, store.user) as index:
            held = index.for_work_in(store, embedder, space) if space else None
        held = held or self.snapshot(embedder)

        def search(query: str) -> list[Hit]:
            return self.search(query, Filters(role="user", space=space or ""), PASSAGES)

        asked = Request(text, space, times.now(), veil.subjects)
        shown = held if personal else held.only(space)
        recalled = recall(shown, asked, embedder, search, limit, budget)
        if renew:
            renewal.renew(store, recalled.beliefs)
        return recalled

    def entities(self) -> Entities:
        from anamnesis.query.entities import Entities

        return Entities(self.held(EVER), self.veil().subjects)

    def topic(self, subject: str, selection: Selection) -> Topic:
        from anamnesis.query.about import topic_of

        embedder = self.engine.embedder(self.store)
        return topic_of(self.snapshot(embedder, selection), subject, self.veil().subjects, embedder)

    def as_changed(self, found: About) -> About:
        """With each belief and message as a change has just left it."""
        ids = [each.id for each in found.beliefs]
        now = self.store.read(lambda scope: beliefs.by_id(scope, ids))
        said = list(map(self.veil().message, found.messages))
        return replace(found, beliefs=list(now.values()), messages=said)

    def context(self, query: str, limit: int) -> Context:
        from anamnesis.query import graph

        held, named = self.held(), self.entities().called(query)
        theirs = {belief_id for each in named for belief_id in each.belief_ids}
        on_topic = [b for b in held if b.id in theirs] if named else self.on_subject(query)
        return graph.context(on_topic[:limit], [b for b in held if not b.intimate], limit)

    def triples(self, selection: Selection, query: str | None, entity: str | None) -> list[Triple]:
        from anamnesis.query import graph

        found = graph.triples(self.held(selection))
        if query:
            found = graph.stated_by(found, self.on_subject(query, replace(selection, space=None)))
        if not entity:
            return found
        named = [] if entity == PERSON else self.entities().called(entity)
        return graph.touching(found, [entity, *(name for each in named for name in each.names)])

    def lineages(self, selection: Selection, query: str | None) -> list[list[Belief]]:
        from anamnesis.query import timeline

        found = timeline.lineages(self.held(selection))
        if not query:
            return found
        wanted = {each.id for each in self.on_subject(query, replace(selection, space=None))}
        return [chain for chain in found if any(each.id in wanted for each in chain)]

    def review(self, limit: int) -> Review:
        from anamnesis.query.omission import worth_confirming

        stale = worth_confirming(self.snapshot(self.engine.embedder(self.store)), times.now())
        disputed = [each for each in reversed(self.held()) if each.disputed_by]
        return Review(disputed, [each for each in stale if not each.disputed_by][:limit])
