"""The one front door: an engine and a user. Each method checks its arguments and calls one part.

Parts that need numpy or a model are imported where they are used. The hooks and the identity
commands run at every prompt, and would otherwise take twice as long to start.
"""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from anamnesis import arguments
from anamnesis.admin.access import Tokens
from anamnesis.answers import Answers, Narrowing
from anamnesis.arguments import StrPath
from anamnesis.claims import REMEMBERED
from anamnesis.engine import Engine
from anamnesis.errors import NotFound
from anamnesis.identity.keeper import Identity
from anamnesis.index.held import EVER, EVERYTHING, Selection
from anamnesis.progress import Progress, silent
from anamnesis.records import (
    About,
    Addition,
    AuditEntry,
    Belief,
    Brief,
    Consolidation,
    Context,
    ConversationSummary,
    Diff,
    Entity,
    Erasure,
    Finding,
    Hit,
    ImportReport,
    Inspection,
    Message,
    Month,
    Portrait,
    Profile,
    Recall,
    Review,
    Scene,
    Space,
    Stats,
    Transcript,
    Triple,
    UnreadBatch,
    Why,
)
from anamnesis.settings import load_settings
from anamnesis.store import audit, spaces
from anamnesis.store.database import Database, Store
from anamnesis.store.tags import tags_of
from anamnesis.store.users import user_names
from anamnesis.times import When
from anamnesis.vocabulary import DIMENSIONS, ORIGINS, ROLES

if TYPE_CHECKING:
    from anamnesis.jobs.control import Jobs
    from anamnesis.jobs.live import Setting
    from anamnesis.jobs.tasks import Task
    from anamnesis.ledger.reviser import Command
    from anamnesis.query.about import Topic

T = TypeVar("T")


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
        base_url: str | None = None,
        price: str | None = None,
        context: int | None = None,
        concurrency: int | None = None,
    ) -> None:
        settings = load_settings(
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
        self.user = arguments.text(settings.user, "user")
        arguments.text(settings.assistant, "assistant")
        self._engine = Engine(settings)
        self._owns_engine = True

    def as_user(self, user: str) -> Self:
        """Another user's memory, which shares this one's engine and lives as long."""
        other = object.__new__(type(self))
        other.user = arguments.text(user, "user")
        other._engine = self._engine
        other._owns_engine = False
        return other

    def close(self) -> None:
        if self._owns_engine:
            self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @property
    def tokens(self) -> Tokens:
        return Tokens(self._store)

    @property
    def jobs(self) -> Jobs:
        from anamnesis.jobs.control import Jobs

        return Jobs(self._engine, self._store)

    @property
    def identity(self) -> Identity:
        settings = self._engine.settings
        name = arguments.text(settings.assistant, "assistant")
        return Identity(self._store, name, keeps_secrets=settings.keep_secrets)

    # Adding

    def import_history(
        self,
        path: StrPath | Sequence[StrPath],
        read: bool = True,
        *,
        dry_run: bool = False,
        max_cost: float | None = None,
        progress: Progress = silent,
        space: str | None = None,
    ) -> ImportReport:
        """Adds what is new in one or more exports, or a dump. `read=False` draws no beliefs.

        With a `space`, all of it goes there, whatever space the files would give it.
        """
        from anamnesis.jobs import forecast, scrubbing
        from anamnesis.jobs.tasks import Import

        paths, limit = arguments.paths(path), arguments.dollars(max_cost)
        if dry_run:
            return forecast.of_import(self._engine, self._store, paths, progress, read=read)
        report = self._run(Import.of(paths, read, limit, self._target(space)), progress)
        scrubbing.scrub(self._engine, self._store)  # In case one failed after an erasure.
        return report

    def reread(
        self, *, dry_run: bool = False, max_cost: float | None = None, progress: Progress = silent
    ) -> ImportReport:
        """Reads every stored message that this memory's reader has not read."""
        from anamnesis.jobs import forecast
        from anamnesis.jobs.tasks import Reread

        task = Reread(arguments.dollars(max_cost))
        return (
            forecast.of_reread(self._engine, self._store) if dry_run else self._run(task, progress)
        )

    def unread_batch(self) -> UnreadBatch | None:
        """For a caller that has a model of its own. None once all that may hold a fact is read."""
        from anamnesis.jobs import assisted

        return self._store.read(lambda scope: assisted.next_batch(scope, self._engine.veil(scope)))

    def submit_claims(
        self, batch_id: str, claims: list[dict[str, Any]], *, retract: Sequence[str] = ()
    ) -> ImportReport:
        """Checks and keeps what the caller's model drew from a batch.

        `retract` names those of the local reader's claims in the batch that the model finds wrong.
        """
        from anamnesis.jobs import assisted

        wrong = arguments.id_list(retract, "claims to retract")
        reviser, veil = self._engine.reviser(self._store), self._answers.veil()
        return assisted.submit(reviser, batch_id, claims, wrong, veil)

    def merge(
        self, other: StrPath, *, user: str | None = None, progress: Progress = silent
    ) -> ImportReport:
        """Folds in another store's memory of `user`, with its corrections and erasures."""
        from anamnesis.jobs.scrubbing import scrub
        from anamnesis.transfer.merging import merge

        arguments.path(other)
        with closing(Database(os.fspath(other), create=False)) as database:
            theirs = Store(database, arguments.text(user or self.user, "user"))
            if not theirs.read(lambda scope: scope.counters.revision):
                raise NotFound(f"{database.backend.location} holds no user {theirs.user!r}.")
            report = merge(self._engine.reviser(self._store), theirs, progress)
        if pending := scrub(self._engine, self._store):
            report.problems.append(pending)
        return report

    @staticmethod
    def usual_histories() -> dict[Path, str]:
        """Paths on this machine that look like histories, each with its assistant's name."""
        from anamnesis.sources.places import usual_histories

        return usual_histories()

    def add(
        self,
        messages: Sequence[Mapping[str, Any]],
        conversation: str = "default",
        space: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        at: When | None = None,
        wait: bool = True,
        *,
        pinned: bool = False,
    ) -> Addition:
        """Stores turns, as OpenAI's and Anthropic's clients hold them, and says what they changed.

        With `wait=False` they are read in a job, and nothing has changed yet. What the person says
        about themselves is personal, unless the turns are `pinned` to their space.
        """
        from anamnesis.jobs import live

        turns, name = arguments.turns(messages), arguments.text(conversation, "conversation")
        setting = self._setting(name, at, space, metadata, pinned)
        return live.add(self._engine, self._store, turns, setting, wait)

    def add_message(
        self,
        text: str,
        role: str = "user",
        conversation: str = "default",
        at: When | None = None,
        *,
        speaker: str | None = None,
        read: bool = True,
        space: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        pinned: bool = False,
    ) -> Message:
        """Stores one turn and, if it is the person's, draws beliefs from it."""
        from anamnesis.jobs import live

        name = arguments.text(conversation, "conversation")
        stored = self._setting(name, at, space, metadata, pinned).message(
            arguments.text(text, "message", arguments.MESSAGE_LIMIT),
            live.origin_of(arguments.choice(role, "role", ROLES)),
            arguments.optional_text(speaker, "speaker"),
        )
        return live.keep(self._engine, self._store, [stored], read=read)[0]

    def remember(
        self,
        text: str,
        at: When | None = None,
        replaces: str | None = None,
        *,
        origin: str = "person",
        space: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        pinned: bool = True,
    ) -> Belief:
        """Holds one statement, in its own words. A restatement returns the belief already held.

        It stays in the `space`. With `pinned=False`, one about the person is personal instead.
        """
        from anamnesis.jobs.remembering import remember

        stored = self._setting(None, at, space, metadata, pinned).message(
            arguments.text(text, "statement", arguments.STATEMENT_LIMIT),
            arguments.choice(origin, "origin", ORIGINS),
            source=REMEMBERED,
        )
        reviser, keep = self._engine.reviser(self._store), self._engine.settings.keep_secrets
        return remember(reviser, stored, replaces, keep_secrets=keep)

    # Asking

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
        latest: int | None = None,
        space: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        conversation: str | None = None,
    ) -> list[Belief]:
        """What was true `as_of` a date, as the memory held it at `known_at`; both default to now.

        Oldest first, or with a `query` the most relevant first. `name` keeps those that use it.
        `latest` keeps that many of the most recently mentioned, newest first. The `space` "" keeps
        the personal ones. `metadata` keeps those that cite a message which has all of it.
        """
        chosen = None if dimension is None else arguments.choice(dimension, "dimension", DIMENSIONS)
        when = arguments.up_to(as_of), arguments.up_to(known_at)
        selection = Selection(*when, include_ended, include_forgotten, chosen, self._space(space))
        only = Narrowing(
            arguments.optional_query(query),
            arguments.optional_text(name, "name"),
            arguments.optional_text(source, "source"),
            tags_of(arguments.metadata(metadata)),
            arguments.optional_text(conversation, "conversation"),
            None if latest is None else arguments.count(latest, "number of latest beliefs"),
        )
        return self._answers.beliefs(selection, only)

    def why(self, belief_id: str) -> Why:
        """A belief's quotes, its lineage, the verdicts behind that, and its audit history."""
        from anamnesis.query import evidence

        return self._store.read(
            lambda scope: self._engine.veil(scope).why(evidence.why(scope, belief_id))
        )

    def scene(self, belief_id: str, turns: int = 2) -> Scene:
        """Where a belief was first stated, with this many turns on each side."""
        from anamnesis.query import evidence

        arguments.count(turns, "number of turns", least=0)
        feelings = self.beliefs(include_ended=True, dimension="emotional_signals")
        found = self._store.read(lambda scope: evidence.scene(scope, belief_id, turns, feelings))
        return self._answers.veil().scene(found)

    def conversation(self, conversation: str) -> Transcript:
        from anamnesis.query import evidence

        name = arguments.text(conversation, "conversation")
        found = self._store.read(lambda scope: evidence.transcript(scope, name))
        return self._answers.veil().transcript(found)

    def conversations(
        self,
        limit: int = 50,
        offset: int = 0,
        *,
        space: str | None = None,
        source: str | None = None,
    ) -> list[ConversationSummary]:
        """The latest first."""
        from anamnesis.query import evidence

        page = arguments.count(limit, "limit"), arguments.count(offset, "offset", least=0)
        name, told = self._space(space), arguments.optional_text(source, "source")
        veil = self._answers.veil()
        return self._store.read(lambda s: evidence.conversations(s, name, told, *page, veil))

    def message(self, message_id: str, turns: int = 2) -> Transcript:
        """One message, with this many turns on each side."""
        from anamnesis.query import evidence

        name = arguments.text(message_id, "message's id")
        arguments.count(turns, "number of turns", least=0)
        found = self._store.read(lambda scope: evidence.around(scope, name, turns))
        return self._answers.veil().transcript(found)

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
        space: str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> list[Hit]:
        """Messages by their words and meaning, best first."""
        from anamnesis.store.passages import Filters

        filters = Filters(
            *arguments.stretch(since, until),
            arguments.optional_text(source, "source"),
            None if role is None else arguments.choice(role, "role", ROLES),
            arguments.optional_text(conversation, "conversation"),
            self._space(space),
            tags_of(arguments.metadata(metadata)),
        )
        arguments.count(limit, "limit")
        if arguments.is_blank(query):
            return []
        query = arguments.text(query, "query", arguments.QUERY_LIMIT)
        return self._answers.search(query, filters, limit)

    def recall(
        self,
        request: str,
        limit: int = 5,
        budget: int = 400,
        *,
        space: str | None = None,
        renew: bool = True,
        personal: bool = True,
    ) -> Recall:
        """The beliefs that an answer to the request would miss most, within `budget` tokens.

        With no `space`, they are personal or of a space that the request names. With
        `personal=False`, they are the space's alone. A preview sets `renew=False`.
        """
        limit, budget = arguments.count(limit, "limit"), arguments.count(budget, "budget", least=0)
        if arguments.is_blank(request):
            return Recall()
        text = arguments.text(request, "request", arguments.REQUEST_LIMIT)
        name = self._space(space) or None
        return self._answers.recall(text, name, limit, budget, renew=renew, personal=personal)

    def profile(self, budget: int = 400) -> Profile:
        """The few current beliefs that say who the person is. None of them is intimate."""
        from anamnesis.query.profile import profile

        held = self._answers.snapshot(self._engine.embedder(self._store))
        return profile(held, arguments.count(budget, "budget", least=0))

    def about(self, subject: str) -> About:
        """All that is held on an entity or a topic, ended beliefs included."""
        from anamnesis.query.about import about

        topic = self._topic(subject, EVER)
        return self._answers.veil().about(self._store.read(lambda scope: about(scope, topic)))

    def entities(self) -> list[Entity]:
        """The people, pets, organisations and projects, those with most beliefs first."""
        return self._answers.entities().all

    def context(self, query: str, limit: int = 15) -> Context:
        """Up to `limit` beliefs on a topic, and as many more that its names lead to."""
        topic = arguments.text(query, "query", arguments.QUERY_LIMIT)
        return self._answers.context(topic, arguments.count(limit, "limit"))

    def triples(
        self,
        as_of: When | None = None,
        known_at: When | None = None,
        *,
        query: str | None = None,
        entity: str | None = None,
        space: str | None = None,
    ) -> list[Triple]:
        """The knowledge graph, or the part that is relevant to a `query` or touches an `entity`."""
        when = arguments.up_to(as_of), arguments.up_to(known_at)
        selection = Selection(*when, space=self._space(space))
        name = arguments.optional_text(entity, "entity")
        return self._answers.triples(selection, arguments.optional_query(query), name)

    def timeline(self, since: When | None = None, until: When | None = None) -> list[Month]:
        from anamnesis.query import timeline

        return timeline.timeline(self._answers.held(EVER), *arguments.stretch(since, until))

    def lineages(
        self, query: str | None = None, *, known_at: When | None = None, space: str | None = None
    ) -> list[list[Belief]]:
        """Each belief, followed by those that replaced it in turn."""
        then, name = arguments.up_to(known_at), self._space(space)
        selection = Selection(known_at=then, include_ended=True, space=name)
        return self._answers.lineages(selection, arguments.optional_query(query))

    def diff(self, since: When, until: When | None = None) -> Diff:
        """The beliefs that began or ended between two dates, or from one on."""
        from anamnesis.query import timeline

        return timeline.diff(self._answers.held(EVER), *arguments.stretch(since, until))

    def stats(self) -> Stats:
        from anamnesis.query import summary

        held = self._answers.held(EVERYTHING)
        chosen = self._engine.chosen_embedder(self.user)
        llms = self._engine.llm_names
        return self._store.read(lambda scope: summary.stats(scope, held, chosen, llms))

    def users(self, limit: int = 50, offset: int = 0) -> list[str]:
        """The names of all who have a memory in this store, in order."""
        end = arguments.count(limit, "limit") + arguments.count(offset, "offset", least=0)
        return self._engine.database.transact(user_names, writing=False)[offset:end]

    def audit(self, limit: int = 50) -> list[AuditEntry]:
        """The latest writes, newest first."""
        arguments.count(limit, "limit")
        return self._store.read(lambda scope: audit.latest(scope, limit))

    def review(self, limit: int = 10) -> Review:
        """Every open dispute, and up to `limit` stale beliefs."""
        return self._answers.review(arguments.count(limit, "limit", least=0))

    # Correcting

    def forget(self, belief_id: str) -> Belief:
        """Hides a belief until it is restored."""
        from anamnesis.ledger.corrections import Forget

        return self._belief(self._revise(Forget(belief_id)))

    def restore(self, belief_id: str) -> Belief:
        """Undoes a forget, or else a wrong replacement or dispute."""
        from anamnesis.ledger.corrections import Restore

        return self._belief(self._revise(Restore(belief_id)))

    def confirm(self, belief_id: str) -> Belief:
        """Says that a belief is still true. It is fresh and certain again, and no other changes."""
        from anamnesis.ledger.corrections import Confirm

        return self._belief(self._revise(Confirm(belief_id)))

    def replace(self, belief_id: str, by: str) -> Belief:
        """Ends a belief in favour of a later one that is already held. Returns the ended one."""
        from anamnesis.ledger.corrections import Replace

        return self._belief(self._revise(Replace(belief_id, by)))

    def mark(self, belief_id: str, *, intimate: bool) -> Belief:
        """An intimate belief is recalled only for a request that needs it."""
        from anamnesis.ledger.corrections import MarkIntimate

        return self._belief(self._revise(MarkIntimate(belief_id, bool(intimate))))

    def merge_entities(self, first: str, second: str) -> None:
        """Says that two entities, each given by its id, name or role, are one."""
        from anamnesis.query import naming

        names = arguments.text(first, "entity"), arguments.text(second, "entity")
        entities = self._answers.entities()
        self._store.write(lambda write: naming.merge(write, entities, *names))

    def split_entity(self, entity: str, name: str) -> None:
        """Says that one of an entity's names is someone else's."""
        from anamnesis.query import naming

        names = arguments.text(entity, "entity"), arguments.text(name, "name")
        entities = self._answers.entities()
        self._store.write(lambda write: naming.split(write, entities, *names))

    def forget_about(self, subject: str, *, keep: Sequence[str] = ()) -> About:
        """Hides what `about` finds, but for the beliefs and messages whose ids are in `keep`."""
        from anamnesis.privacy.forgetting import ForgetSubject

        kept = arguments.id_list(keep, "items to keep")
        command = ForgetSubject(self._topic(subject, EVERYTHING), kept)
        return self._answers.as_changed(self._revise(command))

    def restore_about(self, subject: str) -> About:
        from anamnesis.privacy.forgetting import RestoreSubject

        command = RestoreSubject(self._topic(subject, EVERYTHING))
        return self._answers.as_changed(self._revise(command))

    def erase(
        self,
        belief_id: str,
        *,
        echoes: bool = False,
        keep_ended: bool = False,
        dry_run: bool = False,
    ) -> Erasure:
        """Destroys a belief and the words that it quotes, for good.

        What repeats it in other words is reported, or with `echoes` destroyed too. A belief that
        it had ended is current again, unless `keep_ended` is set.
        """
        from anamnesis.privacy.sweeping import EraseWithEchoes

        return self._erase(EraseWithEchoes(belief_id, bool(echoes), bool(keep_ended)), dry_run)

    def erase_about(
        self,
        subject: str,
        *,
        keep: Sequence[str] = (),
        keep_ended: bool = False,
        dry_run: bool = False,
    ) -> Erasure:
        """Destroys the beliefs and sentences on a subject, forgotten ones and echoes included."""
        from anamnesis.privacy.sweeping import EraseSubject

        kept = arguments.id_list(keep, "items to keep")
        command = EraseSubject(self._topic(subject, EVERYTHING), kept, keep_ended)
        return self._erase(command, dry_run)

    def erase_secrets(self) -> Erasure:
        """Destroys the passwords and keys that an older release, or `keep_secrets`, has stored."""
        from anamnesis.jobs.screening import erase_stored

        return self._scrubbed(erase_stored(self._engine.reviser(self._store)))

    def erase_conversation(self, conversation: str, *, dry_run: bool = False) -> Erasure:
        """Destroys a conversation's messages, and the beliefs that rest on them alone."""
        from anamnesis.privacy.erasure import EraseConversation

        name = arguments.text(conversation, "conversation")
        return self._erase(EraseConversation(name), dry_run)

    def erase_user(self) -> Erasure:
        """Destroys all that the store holds on this user, and stops any work on it."""
        from anamnesis.jobs.scrubbing import erase_user

        return erase_user(self._engine, self._store)

    # Spaces

    def spaces(self) -> list[Space]:
        return self._store.read(spaces.listed)

    def brief(self, space: str, budget: int = 1000) -> Brief:
        """The space's rules, its decisions and its latest hand-offs, within `budget` tokens."""
        from anamnesis.query.brief import brief

        name, veil = self._space(arguments.text(space, "space")) or space, self._answers.veil()
        arguments.count(budget, "budget", least=0)
        return self._store.read(lambda scope: brief(scope, name, budget, veil))

    def move(self, belief_id: str, space: str | None) -> Belief:
        """Puts a belief into a space, or with None makes it personal. It is judged anew there."""
        from anamnesis.ledger.corrections import Move

        return self._belief(self._revise(Move(belief_id, self._target(space))))

    def move_conversation(self, conversation: str, space: str | None) -> None:
        from anamnesis.ledger.placing import Place

        found = self.conversation(conversation)
        ids = [each.id for each in (*found.messages, found.handoff) if each]
        self._revise(Place({self._target(space): ids}))

    def rename_space(self, space: str, to: str) -> None:
        """Later sessions in its repository go to the new name."""
        from anamnesis.ledger.placing import Rename

        self._revise(Rename(self._named_space(space), arguments.text(to, "space").strip(), False))

    def merge_spaces(self, space: str, into: str) -> None:
        from anamnesis.ledger.placing import Rename

        self._revise(Rename(self._named_space(space), self._named_space(into), True))

    def erase_space(self, space: str, *, dry_run: bool = False) -> Erasure:
        """Destroys all that was said in a space, and the beliefs that rest on it alone."""
        from anamnesis.privacy.sweeping import EraseSpace

        return self._erase(EraseSpace(self._named_space(space)), dry_run)

    # Copying and upkeep

    def consolidate(self, *, dry_run: bool = False) -> Consolidation:
        """Makes beliefs of what keeps coming up in passing, and fades those no longer used."""
        from anamnesis.jobs.consolidation import consolidate
        from anamnesis.jobs.tasks import Consolidate

        if dry_run:
            return consolidate(self._engine, self._store, None, dry_run=True)
        return self._run(Consolidate())

    def consolidate_users(
        self, users: list[str] | None = None, *, rest_hours: float = 0, seconds: float | None = None
    ) -> list[Consolidation]:
        """Each user in turn, or those named, unless done within `rest_hours` or in another's hands.

        It starts on no user once `seconds` have passed. A failure is in that user's `error`.
        """
        from anamnesis.jobs.rounds import rounds

        rest, database = timedelta(hours=rest_hours), self._engine.database
        return list(rounds(database, users, lambda u: self.as_user(u).consolidate(), rest, seconds))

    def export(self, folder: StrPath) -> list[Path]:
        """Writes `belief_graph.json` and `conversations_index.json`."""
        from anamnesis.transfer.export import export

        return export(self._store, arguments.path(folder), self._answers.veil())

    def dump(self, path: StrPath, *, all_users: bool = False) -> int:
        """Writes a backup that `import_history` reads. Returns how many users it leaves out."""
        from anamnesis.transfer.dumps import write_dump

        return write_dump(self._store, arguments.path(path), all_users=all_users)

    def reindex(self, embedder: str | None = None, *, progress: Progress = silent) -> int:
        """Changes to another embedder, or finishes a change. Returns the messages indexed."""
        from anamnesis.jobs.tasks import Reindex
        from anamnesis.models.embedder import EMBEDDERS

        engine = self._engine
        target = engine.embedder_named(embedder) if embedder else engine.chosen_embedder(self.user)
        target = target or arguments.choice(self.stats().embedder, "embedder", list(EMBEDDERS))
        count = self._run(Reindex(target), progress)
        engine.choose_embedder(self.user, target)
        return count

    def doctor(self, *, repair: bool = False) -> list[Finding]:
        """What is wrong with the store or the models, after any repair. Empty if all is well."""
        from anamnesis.admin import doctor

        if repair:
            doctor.repair(self._engine, self._store)
        return doctor.examine(self._engine, self._store)

    def ops(self, cluster: str | None = None) -> Inspection:
        """Inspects the store's cluster, or one in CockroachDB Cloud, as the user `system`."""
        from anamnesis.admin import ops

        return ops.inspect(self._engine, cluster)

    # Shared by the methods above

    @property
    def _store(self) -> Store:
        return self._engine.store(self.user)

    @property
    def _answers(self) -> Answers:
        return Answers(self._engine, self._store)

    def _space(self, space: str | None) -> str | None:
        name = arguments.space(space)
        return name and self._store.read(lambda scope: spaces.resolve(scope, name))

    def _named_space(self, space: str) -> str:
        return self._target(arguments.text(space, "space")) or space

    def _target(self, space: str | None) -> str | None:
        """For a write, which a shortened name must not send into another space."""
        if not (name := arguments.space(space)):
            return None
        return self._store.read(lambda scope: spaces.resolve(scope, name, is_exact=True))

    def _setting(
        self,
        conversation: str | None,
        at: When | None,
        space: str | None,
        metadata: Mapping[str, Any] | None,
        pinned: bool,
    ) -> Setting:
        from anamnesis.jobs.live import Setting

        said_at, labels = arguments.said_at(at), arguments.metadata(metadata)
        name = self._target(space)
        return Setting(conversation, said_at, name, labels, bool(pinned and name))

    def _topic(self, subject: str, selection: Selection) -> Topic:
        return self._answers.topic(arguments.text(subject, "subject"), selection)

    def _erase(self, command: Command[Erasure], dry_run: bool) -> Erasure:
        reviser = self._engine.reviser(self._store)
        return reviser.preview(command) if dry_run else self._scrubbed(reviser.revise(command))

    def _revise(self, command: Command[T]) -> T:
        return self._engine.reviser(self._store).revise(command)

    def _belief(self, belief_id: str) -> Belief:
        from anamnesis.query import evidence

        return self._store.read(lambda scope: evidence.belief(scope, belief_id))

    def _run(self, task: Task[T], progress: Progress = silent) -> T:
        from anamnesis.jobs.running import run_here

        return run_here(self._engine, self._store, task, progress)

    def _scrubbed(self, erased: Erasure) -> Erasure:
        from anamnesis.jobs.scrubbing import scrub

        return dataclasses.replace(erased, pending=scrub(self._engine, self._store))

    # The assistant's identity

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

    def self(self, *, masked: bool = False) -> Portrait:
        """For an assistant it is `masked`, so that it repeats nothing that was forgotten."""
        found = self.identity.portrait()
        return self._answers.veil().portrait(found) if masked else found
