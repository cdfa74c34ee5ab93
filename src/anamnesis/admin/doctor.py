"""Checks the store's invariants and the models, and mends what can be derived again."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass

from anamnesis.engine import Engine
from anamnesis.errors import ModelUnavailable
from anamnesis.index.reindexing import reindex
from anamnesis.jobs import scrubbing
from anamnesis.ledger.cache import LedgerCache
from anamnesis.ledger.judge import LocalJudge
from anamnesis.ledger.projection import belief_of
from anamnesis.ledger.reviser import Edit, Reviser
from anamnesis.ledger.state import Ledger
from anamnesis.models.embedder import DEFAULT_EMBEDDER, EMBEDDERS, belief_embedder
from anamnesis.models.encoder import encoder
from anamnesis.progress import silent
from anamnesis.records import Finding
from anamnesis.store import audit, beliefs, jobs, ledger, messages, passages
from anamnesis.store.database import Store
from anamnesis.store.scope import Scope, chunks
from anamnesis.text import counted

_REPAIR = "Run `anamnesis doctor --repair`."
_BACKUP = "Restore a dump, or import your histories into a new store."


def examine(engine: Engine, store: Store) -> list[Finding]:
    if damage := store.database.damage():
        return [Finding("file", each, _BACKUP) for each in damage]
    embedder_name = store.read(lambda scope: scope.counters.embedder)
    embedder_name = embedder_name or engine.chosen_embedder(store.user) or DEFAULT_EMBEDDER
    return [*store.read(lambda scope: list(_broken_invariants(scope))), *_models(embedder_name)]


def _broken_invariants(scope: Scope) -> Iterator[Finding]:
    entries, held = ledger.entries(scope), Ledger()
    held.load(entries)
    claims, outcomes = held.claims, entries.outcomes

    quoted = messages.by_id(scope, {each for c in claims.values() for each in c.message_ids})
    for claim in claims.values():
        if not claim.is_borne_out(quoted):
            remedy = f"Restore a dump, or run `anamnesis erase {claim.id}`."
            yield Finding("quotes", f"The message of belief {claim.id} lacks its quote.", remedy)

    # Links that all point back in time cannot form a loop.
    pairs = ((later, earlier) for later, did in outcomes.items() for _, earlier in did.links)
    if forward := sum(claims[earlier].order >= claims[later].order for later, earlier in pairs):
        yield Finding("chains", f"{counted(forward, 'link')} could form a loop.", _BACKUP)
        return

    stored = {belief.id: belief for belief in beliefs.held(scope)}
    if wrong := sum(belief_of(held, each) != stored.get(each) for each in claims):
        yield Finding(
            "beliefs", f"The ledger does not bear out {counted(wrong, 'belief')}.", _REPAIR
        )

    name = scope.counters.embedder or ""
    missing = len(passages.unindexed(scope, name)) + len(ledger.unembedded(scope, name))
    if missing or scope.counters.reindexing:
        yield Finding(
            "indexes", f"Indexing is unfinished for {counted(missing, 'record')}.", _REPAIR
        )

    for failed in [row for row in scrubbing.pending(scope) if row.state == "queued"][:1]:
        problem = "Copies of erased words may remain in the store's files."
        yield Finding("scrub", f"{problem} {failed.error or ''}".strip(), _REPAIR)

    if unaudited := audit.unaudited(scope):
        yield Finding("audit", f"The audit lacks {counted(unaudited, 'write')}.", _BACKUP)


def _models(embedder_name: str) -> Iterator[Finding]:
    for load, name in ((belief_embedder, embedder_name), (encoder, "reader")):
        try:
            load(name)
        except ModelUnavailable as error:
            problem, _, remedy = str(error).partition(". ")
            yield Finding("models", f"{problem}.", remedy)


@dataclass(frozen=True)
class DeriveAgain:
    """Stores the beliefs of these claims as the ledger makes them."""

    claim_ids: Sequence[str]

    def apply(self, edit: Edit) -> None:
        edit.fold.refresh(self.claim_ids)
        edit.write.audit("repair")


def repair(engine: Engine, store: Store) -> None:
    if embedder_name := store.read(lambda scope: scope.counters.embedder):
        if embedder_name not in EMBEDDERS:
            engine.embedder(store)  # A repair sends messages to it, which needs the user's word.
        # Beliefs derived from a damaged ledger would be worse than those that are stored.
        if any(each.check in ("file", "chains") for each in examine(engine, store)):
            return
        reindex(store, embedder_name, silent)
        cache = LedgerCache()
        reviser = Reviser(store, lambda: nullcontext(cache), LocalJudge(), embedder_name)
        for some in chunks(claim.id for claim in store.read(ledger.entries).claims):
            reviser.revise(DeriveAgain(some))
    store.write_unaudited(lambda scope: jobs.add(scope, "scrub"))
    scrubbing.scrub(engine, store)
