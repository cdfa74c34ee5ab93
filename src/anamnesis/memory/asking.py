"""The methods of `Memory` that answer questions."""

from anamnesis import arguments, times
from anamnesis.index.held import Selection
from anamnesis.memory.wiring import Wiring, parts
from anamnesis.records import (
    AuditEntry,
    Belief,
    Context,
    Diff,
    Hit,
    Month,
    Recall,
    Review,
    Scene,
    Stats,
    Transcript,
    Triple,
    Why,
)
from anamnesis.store import audit, messages
from anamnesis.times import When
from anamnesis.vocabulary import DIMENSIONS, ROLES

_EVER = Selection(include_ended=True)


class Asking(Wiring):
    def beliefs(
        self,
        as_of: When | None = None,
        known_at: When | None = None,
        include_ended: bool = False,
        *,
        query: str | None = None,
        name: str | None = None,
        dimension: str | None = None,
        source: str | None = None,
        include_forgotten: bool = False,
    ) -> list[Belief]:
        """What was true `as_of` a date, as the memory held it at `known_at`; both default to now.

        Oldest first, or with a `query` the most relevant first. `name` keeps those that use it.
        """
        chosen = None if dimension is None else arguments.choice(dimension, "dimension", DIMENSIONS)
        when = arguments.up_to(as_of), arguments.up_to(known_at)
        selection = Selection(*when, include_ended, include_forgotten, chosen)
        if query is None:
            found = self._held.select(selection)
        else:
            query, embedder = arguments.text(query, "query"), self._embedder()
            found = parts.lookup.on_subject(
                self._describer.described(selection, embedder), query, embedder
            )
        if source is not None:
            told = arguments.text(source, "source")
            cited = self._store.read(lambda scope: messages.beliefs_from(scope, told))
            found = [belief for belief in found if belief.id in cited]
        return found if name is None else parts.lookup.naming(found, arguments.text(name, "name"))

    def why(self, belief_id: str) -> Why:
        """A belief's quotes, its lineage, the verdicts behind that, and its audit history."""
        return self._store.read(lambda scope: parts.evidence.why(scope, belief_id))

    def scene(self, belief_id: str, turns: int = 2) -> Scene:
        """Where a belief was first stated, with this many turns on each side."""
        arguments.count(turns, "number of turns", least=0)
        feelings = self.beliefs(include_ended=True, dimension="emotional_signals")
        return self._store.read(
            lambda scope: parts.evidence.scene(scope, belief_id, turns, feelings)
        )

    def conversation(self, conversation: str) -> Transcript:
        name = arguments.text(conversation, "conversation")
        return self._store.read(lambda scope: parts.evidence.transcript(scope, name))

    def search(
        self,
        query: str,
        limit: int = 10,
        *,
        since: When | None = None,
        until: When | None = None,
        source: str | None = None,
        role: str | None = None,
        conversation: str | None = None,
    ) -> list[Hit]:
        """Messages by their words and meaning, best first."""
        filters = parts.Filters(
            *arguments.stretch(since, until),
            arguments.optional_text(source, "source"),
            None if role is None else arguments.choice(role, "role", ROLES),
            arguments.optional_text(conversation, "conversation"),
        )
        arguments.count(limit, "limit")
        if arguments.is_blank(query):
            return []
        return self._search.search(arguments.text(query, "query"), self._embedder(), filters, limit)

    def recall(self, request: str, limit: int = 5, budget: int = 400) -> Recall:
        """The beliefs that an answer to the request would miss most, within `budget` tokens."""
        limit, budget = arguments.count(limit, "limit"), arguments.count(budget, "budget", least=0)
        if arguments.is_blank(request):
            return Recall()
        request, embedder = arguments.text(request, "request"), self._embedder()
        held = self._describer.described(Selection(), embedder)
        recalled = parts.briefing.recall(held, request, embedder, times.now(), limit, budget)
        self._held.renew(recalled.beliefs)
        return recalled

    def context(self, query: str, limit: int = 15) -> Context:
        """Up to `limit` beliefs on a topic, and as many more that its names lead to."""
        on_topic = self.beliefs(query=query)[: arguments.count(limit, "limit")]
        return parts.graph.context(on_topic, self.beliefs(), limit)

    def triples(self, as_of: When | None = None, known_at: When | None = None) -> list[Triple]:
        """The knowledge graph."""
        return parts.graph.triples(self.beliefs(as_of, known_at))

    def timeline(self, since: When | None = None, until: When | None = None) -> list[Month]:
        return parts.timeline.timeline(self._held.select(_EVER), *arguments.stretch(since, until))

    def lineages(self, query: str | None = None) -> list[list[Belief]]:
        """Each belief, followed by those that replaced it in turn."""
        found = parts.timeline.lineages(self._held.select(_EVER))
        if query is None:
            return found
        wanted = {each.id for each in self.beliefs(include_ended=True, query=query)}
        return [chain for chain in found if any(each.id in wanted for each in chain)]

    def diff(self, since: When, until: When | None = None) -> Diff:
        """The beliefs that began or ended between two dates, or from one on."""
        return parts.timeline.diff(self._held.select(_EVER), *arguments.stretch(since, until))

    def stats(self) -> Stats:
        held = self.beliefs(include_ended=True, include_forgotten=True)
        embedder = self._chosen_embedder or parts.DEFAULT_EMBEDDER
        return self._store.read(lambda scope: parts.summary.stats(scope, held, embedder))

    def audit(self, limit: int = 50) -> list[AuditEntry]:
        """The latest writes, newest first."""
        arguments.count(limit, "limit")
        return self._store.read(lambda scope: audit.latest(scope, limit))

    def review(self, limit: int = 10) -> Review:
        """Every open dispute, and up to `limit` stale beliefs."""
        held = self._describer.described(Selection(), self._embedder())
        stale = [
            each
            for each in parts.omission.worth_confirming(held, times.now())
            if not each.disputed_by
        ]
        disputed = [each for each in reversed(held.beliefs) if each.disputed_by]
        return Review(disputed, stale[: arguments.count(limit, "limit", least=0)])
