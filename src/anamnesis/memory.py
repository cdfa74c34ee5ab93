"""The one front door. It checks arguments and wires the parts together."""

import copy
import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from types import TracebackType
from typing import Any, Self, TypeVar

from anamnesis import arguments, times
from anamnesis.access import Tokens
from anamnesis.arguments import StrPath
from anamnesis.errors import NotFound
from anamnesis.identity.keeper import Identity
from anamnesis.ingest import assisted, dumps, erasing, indexing, merging
from anamnesis.ingest.learning import Learner, live_turn
from anamnesis.ingest.pipeline import Pipeline
from anamnesis.ingest.progress import Progress, silent
from anamnesis.models.embedder import DEFAULT_EMBEDDER, EMBEDDERS
from anamnesis.providers.chosen import Chosen
from anamnesis.reading.llm import LlmReader
from anamnesis.recall import briefing, evidence, graph, lookup, omission, summary, timeline
from anamnesis.recall.held import HeldBeliefs, Selection
from anamnesis.recall.search import Search
from anamnesis.records import (
    AuditEntry,
    Belief,
    Consolidation,
    Context,
    Diff,
    Erasure,
    Finding,
    Hit,
    ImportReport,
    Inspection,
    Message,
    Month,
    Portrait,
    Recall,
    Review,
    Scene,
    Stats,
    Transcript,
    Triple,
    UnreadBatch,
    Why,
)
from anamnesis.revision import decisions
from anamnesis.revision.judge import LocalJudge
from anamnesis.revision.llm_judge import LlmJudge
from anamnesis.revision.reviser import Plan, Reviser
from anamnesis.settings import load_settings
from anamnesis.sources import places
from anamnesis.store import audit, messages
from anamnesis.store.database import Database, Store
from anamnesis.store.passages import Filters
from anamnesis.times import When
from anamnesis.upkeep import doctor, ops
from anamnesis.upkeep.consolidation import Consolidator
from anamnesis.upkeep.ops import Ops
from anamnesis.upkeep.rounds import rounds
from anamnesis.vocabulary import DIMENSIONS, ORIGINS, ROLES

T = TypeVar("T")
_EVER = Selection(include_ended=True)


class Memory:
    """One user's memory in a store, which is a file's path or a database URL.

    Threads may share one, and any number of processes may use a store at once. Every expected
    failure is an `AnamnesisError`.
    """

    def __init__(
        self,
        db: StrPath | None = None,
        *,
        user: str | None = None,
        assistant: str | None = None,
        embedder: str | None = None,
        reader: str | None = None,
        judge: str | None = None,
        chat: str | None = None,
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
            chat=chat,
            base_url=base_url,
            price=price,
            context=context,
            concurrency=concurrency,
        )
        names = (
            arguments.text(settings.user, "user"),
            arguments.text(settings.assistant, "assistant"),
        )
        self._providers = Chosen(settings)
        self._chosen_embedder = settings.embedder and self._embedder_named(settings.embedder)
        self._owns_database = True
        self._wire(Database(settings.db), *names)

    def _wire(self, database: Database, user: str, assistant: str) -> None:
        self.user = user
        self._store = Store(database, user)
        self.tokens = Tokens(self._store)
        self.identity = Identity(self._store, assistant)
        llm = self._providers.judge
        self._reviser = Reviser(self._store, LlmJudge(llm) if llm else LocalJudge())
        self._held = HeldBeliefs(self._store)
        self._search = Search(self._store)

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

    def as_user(self, user: str) -> "Memory":
        """Another user's memory, which shares this one's connections and lives as long."""
        other = copy.copy(self)
        other._owns_database = False
        other._wire(self._store.database, arguments.text(user, "user"), self.identity.assistant)
        return other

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
        """For a caller that has a model of its own. None once it has read everything."""
        return self._store.read(assisted.next_batch)

    def submit_claims(self, batch_id: str, claims: list[dict[str, Any]]) -> ImportReport:
        """Checks and keeps what the caller's model drew from a batch."""
        return assisted.submit(self._store, self._learner(), batch_id, claims)

    def merge(
        self, other: StrPath, *, user: str | None = None, progress: Progress = silent
    ) -> ImportReport:
        """Folds in another store's memory of `user`, with its corrections and erasures."""
        with closing(Database(os.fspath(other), create=False)) as database:
            theirs = Store(database, arguments.text(user or self.user, "user"))
            if not theirs.read(lambda scope: scope.counters.revision):
                raise NotFound(f"{database.backend.location} holds no user {theirs.user!r}.")
            report = merging.merge(self._store, theirs, self._reviser, self._embedder(), progress)
        return self._scrubbed(report)

    @staticmethod
    def usual_histories() -> dict[Path, str]:
        """Paths on this machine that look like histories, each with its assistant's name."""
        return places.usual_histories()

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
        turn = live_turn(
            arguments.text(text, "message"),
            "person" if arguments.choice(role, "role", ROLES) == "user" else "assistant",
            arguments.said_at(at),
            "live",
            arguments.text(conversation, "conversation"),
            arguments.optional_text(speaker, "speaker"),
        )
        indexing.add_messages(self._store, [turn], self._embedder())
        if read and role == "user":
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
            found = lookup.on_subject(self._held.described(selection, embedder), query, embedder)
        if source is not None:
            told = arguments.text(source, "source")
            cited = self._store.read(lambda scope: messages.beliefs_from(scope, told))
            found = [belief for belief in found if belief.id in cited]
        return found if name is None else lookup.naming(found, arguments.text(name, "name"))

    def why(self, belief_id: str) -> Why:
        """A belief's quotes, its lineage, the verdicts behind that, and its audit history."""
        return self._store.read(lambda scope: evidence.why(scope, belief_id))

    def scene(self, belief_id: str, turns: int = 2) -> Scene:
        """Where a belief was first stated, with this many turns on each side."""
        arguments.count(turns, "number of turns", least=0)
        feelings = self.beliefs(include_ended=True, dimension="emotional_signals")
        return self._store.read(lambda scope: evidence.scene(scope, belief_id, turns, feelings))

    def conversation(self, conversation: str) -> Transcript:
        name = arguments.text(conversation, "conversation")
        return self._store.read(lambda scope: evidence.transcript(scope, name))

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
        filters = Filters(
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
        held = self._held.described(Selection(), embedder)
        recalled = briefing.recall(held, request, embedder, times.now(), limit, budget)
        self._held.renew(recalled.beliefs)
        return recalled

    def context(self, query: str, limit: int = 15) -> Context:
        """Up to `limit` beliefs on a topic, and as many more that its names lead to."""
        on_topic = self.beliefs(query=query)[: arguments.count(limit, "limit")]
        return graph.context(on_topic, self.beliefs(), limit)

    def triples(self, as_of: When | None = None, known_at: When | None = None) -> list[Triple]:
        """The knowledge graph."""
        return graph.triples(self.beliefs(as_of, known_at))

    def timeline(self, since: When | None = None, until: When | None = None) -> list[Month]:
        return timeline.timeline(self._held.select(_EVER), *arguments.stretch(since, until))

    def lineages(self, query: str | None = None) -> list[list[Belief]]:
        """Each belief, followed by those that replaced it in turn."""
        found = timeline.lineages(self._held.select(_EVER))
        if query is None:
            return found
        wanted = {each.id for each in self.beliefs(include_ended=True, query=query)}
        return [chain for chain in found if any(each.id in wanted for each in chain)]

    def diff(self, since: When, until: When | None = None) -> Diff:
        """The beliefs that began or ended between two dates, or from one on."""
        return timeline.diff(self._held.select(_EVER), *arguments.stretch(since, until))

    def stats(self) -> Stats:
        held = self.beliefs(include_ended=True, include_forgotten=True)
        embedder = self._chosen_embedder or DEFAULT_EMBEDDER
        return self._store.read(lambda scope: summary.stats(scope, held, embedder))

    def audit(self, limit: int = 50) -> list[AuditEntry]:
        """The latest writes, newest first."""
        arguments.count(limit, "limit")
        return self._store.read(lambda scope: audit.latest(scope, limit))

    def review(self, limit: int = 10) -> Review:
        """Every open dispute, and up to `limit` stale beliefs."""
        held = self._held.described(Selection(), self._embedder())
        stale = [
            each for each in omission.worth_confirming(held, times.now()) if not each.disputed_by
        ]
        disputed = [each for each in reversed(held.beliefs) if each.disputed_by]
        return Review(disputed, stale[: arguments.count(limit, "limit", least=0)])

    def forget(self, belief_id: str) -> Belief:
        """Hides a belief until it is restored."""
        return self._belief(self._revise(lambda fold: decisions.forget(fold, belief_id)))

    def restore(self, belief_id: str) -> Belief:
        """Undoes a forget, or else a wrong replacement or dispute."""
        return self._belief(self._revise(lambda fold: decisions.restore(fold, belief_id)))

    def replace(self, belief_id: str, by: str) -> Belief:
        """Ends a belief in favour of a later one that is already held. Returns the ended one."""
        return self._belief(self._revise(lambda fold: decisions.replace(fold, belief_id, by)))

    def erase(self, belief_id: str) -> Erasure:
        """Destroys a belief and the words that it quotes, for good."""
        store, embedder = self._store, self._embedder()
        return self._scrubbed(
            self._revise(lambda f: erasing.erase_belief(f, store, embedder, belief_id))
        )

    def erase_conversation(self, conversation: str) -> Erasure:
        """Destroys a conversation's messages, and the beliefs that rest on them alone."""
        name = arguments.text(conversation, "conversation")
        return self._scrubbed(
            self._revise(lambda f: erasing.erase_conversation(f, self._store, name))
        )

    def erase_user(self) -> Erasure:
        """Destroys all that the store holds on this user."""
        return self._scrubbed(self._store.write(erasing.erase_user))

    def reflect(
        self,
        concepts: Sequence[Mapping[str, Any]],
        session_summary: str | None = None,
        auto_promote: bool = False,
    ) -> str:
        """Records what the assistant saw in itself. Each concept has a `name` and a `context`."""
        return self.identity.reflect(concepts, session_summary, auto_promote)

    def anchor(self, target: str, content: str) -> str:
        """Rewrites the `soul` or the `self-state`, or adds to the `anchors`."""
        return self.identity.anchor(target, content)

    def self(self) -> Portrait:
        return self.identity.portrait()

    def consolidate(self, *, dry_run: bool = False) -> Consolidation:
        """Makes beliefs of what keeps coming up in passing, and fades those no longer used."""
        embedder = self._embedder()
        consolidator = Consolidator(self._store, self._reviser, embedder, self._providers.reader)
        return consolidator.run(self._held.described(Selection(), embedder), dry_run=dry_run)

    def consolidate_users(
        self, users: list[str] | None = None, *, rest_hours: float = 0, seconds: float | None = None
    ) -> list[Consolidation]:
        """Each user in turn, or those named, unless done within `rest_hours` or in another's hands.

        It starts on no user once `seconds` have passed. A failure is in that user's `error`.
        """
        rest, database = timedelta(hours=rest_hours), self._store.database
        return list(rounds(database, users, lambda u: self.as_user(u).consolidate(), rest, seconds))

    def export(self, folder: StrPath) -> list[Path]:
        """Writes `belief_graph.json` and `conversations_index.json`."""
        return dumps.write_json(arguments.path(folder), self._store.read(summary.belief_graph))

    def dump(self, path: StrPath, *, all_users: bool = False) -> int:
        """Writes a backup that `import_history` reads. Returns how many users it leaves out."""
        return dumps.write_dump(self._store, arguments.path(path), all_users=all_users)

    def reindex(self, embedder: str | None = None, *, progress: Progress = silent) -> int:
        """Changes to another embedder, or finishes a change. Returns the messages indexed."""
        target = self._embedder_named(embedder) if embedder else self._chosen_embedder
        target = target or arguments.choice(self.stats().embedder, "embedder", list(EMBEDDERS))
        count = indexing.reindex(self._store, target, progress)
        self._chosen_embedder = target
        return count

    def doctor(self, *, repair: bool = False) -> list[Finding]:
        """What is wrong with the store or the models, after any repair. Empty if all is well."""
        embedder = self._store.read(lambda scope: scope.counters.embedder)
        if repair:
            if embedder not in (None, *EMBEDDERS):
                self._embedder()  # A repair sends messages to it, which needs the user's word.
            doctor.repair(self._store, self._reviser, embedder)
        return doctor.examine(self._store, embedder or self._chosen_embedder or DEFAULT_EMBEDDER)

    def ops(self, cluster: str | None = None) -> Inspection:
        """Inspects the store's cluster, or one in CockroachDB Cloud, as the user `system`."""
        return self._ops.inspect(cluster)

    @cached_property
    def _ops(self) -> Ops:
        system = self.as_user(ops.USER)
        return Ops(system._store, system._learner)

    def _embedder_named(self, name: str) -> str:
        if ":" in name:
            return self._providers.embedder_name(name)
        return arguments.choice(name, "embedder", [*EMBEDDERS, "PROVIDER:MODEL"])

    def _embedder(self) -> str:
        return indexing.embedder_in_use(self._store, self._chosen_embedder)

    def _learner(self) -> Learner:
        return Learner(self._store, self._reviser, self._embedder())

    def _pipeline(self, max_cost: float | None = None, progress: Progress = silent) -> Pipeline:
        reader = LlmReader(self._providers.reader) if self._providers.reader else None
        limits = self._settings.concurrency, arguments.dollars(max_cost)
        return Pipeline(self._store, self._learner(), reader, *limits, progress)

    def _revise(self, plan: Plan[T]) -> T:
        return self._reviser.revise(self._embedder(), plan)

    def _belief(self, belief_id: str) -> Belief:
        return self._store.read(lambda scope: evidence.belief(scope, belief_id))

    def _scrubbed(self, result: T) -> T:
        self._store.database.scrub()
        return result
