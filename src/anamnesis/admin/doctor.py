"""Checks the store's invariants and the models, and mends what can be derived again."""

from collections.abc import Callable, Iterator

from anamnesis.errors import ModelUnavailable
from anamnesis.index.indexing import reindex
from anamnesis.ledger.fold import Fold
from anamnesis.ledger.projection import belief_of
from anamnesis.ledger.reviser import Reviser
from anamnesis.ledger.state import Ledger
from anamnesis.models.embedder import belief_embedder
from anamnesis.models.encoder import encoder
from anamnesis.progress import silent
from anamnesis.records import Finding
from anamnesis.store import audit, beliefs, ledger, messages, passages
from anamnesis.store.database import Store
from anamnesis.store.scope import Scope, Write
from anamnesis.text import counted

_REPAIR = "Run `anamnesis doctor --repair`."
_BACKUP = "Restore a dump, or import your histories into a new store."


def examine(store: Store, embedder_name: str) -> list[Finding]:
    if damage := store.database.damage():
        return [Finding("file", each, _BACKUP) for each in damage]
    return [*store.read(lambda scope: list(_broken_invariants(scope))), *_models(embedder_name)]


def _broken_invariants(scope: Scope) -> Iterator[Finding]:
    outcomes = ledger.outcomes(scope)
    held = Ledger(ledger.all_claims(scope)[0], outcomes, ledger.all_decisions(scope), {})
    claims = held.claims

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

    if unaudited := audit.unaudited(scope):
        yield Finding("audit", f"The audit lacks {counted(unaudited, 'write')}.", _BACKUP)


def _models(embedder_name: str) -> Iterator[Finding]:
    for load, name in ((belief_embedder, embedder_name), (encoder, "reader")):
        try:
            load(name)
        except ModelUnavailable as error:
            problem, _, remedy = str(error).partition(". ")
            yield Finding("models", f"{problem}.", remedy)


def repair(store: Store, reviser: Reviser, embedder_name: str | None) -> None:
    def plan(fold: Fold) -> Callable[[Write], None]:
        fold.refresh(fold.ledger.claims)
        return lambda write: write.audit("repair")

    if embedder_name:
        # Beliefs derived from a damaged ledger would be worse than those that are stored.
        if any(each.check in ("file", "chains") for each in examine(store, embedder_name)):
            return
        reindex(store, embedder_name, silent)
        reviser.revise(embedder_name, plan)
    store.database.scrub()
