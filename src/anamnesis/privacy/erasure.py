"""Destroys a belief, a conversation or a user, and lets the fold mend what is left."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from anamnesis.claims import CONSOLIDATOR, REMEMBERED, Span
from anamnesis.index.indexing import passages_of
from anamnesis.ledger.decisions import resolve
from anamnesis.ledger.fold import Fold
from anamnesis.ledger.state import Ledger
from anamnesis.query.evidence import transcript
from anamnesis.records import Erasure, Message
from anamnesis.store import beliefs, erasing, identity, messages, passages
from anamnesis.store.database import Store
from anamnesis.store.scope import Scope, Write
from anamnesis.text import ERASED


def erase_belief(
    fold: Fold, store: Store, embedder: str, belief_id: str
) -> Callable[[Write], Erasure]:
    ledger = fold.ledger
    belief_id = resolve(ledger, belief_id)
    quoting = {
        each.id: each for claim in ledger.mentions(belief_id) for each in ledger.quoting(claim.span)
    }
    quotes = [claim.span for claim in quoting.values()]
    quoted = store.read(lambda scope: messages.by_id(scope, {each.message_id for each in quotes}))
    wordings = [quoted[span.message_id].text[span.start : span.end] for span in quotes]
    wordings += [claim.statement.text for claim in quoting.values()]
    nearby, titles = store.read(lambda s: _surroundings(s, quoted.values(), wordings, belief_id))
    echo = _any_of(wordings)

    # A claim that leans on the quote repeats its words, and so goes with it.
    doomed = {claim.id for span in quotes for claim in ledger.citing(span)}
    copies = [span for claim in quoting.values() for span in claim.statement.leans_on]
    copies += [Span(m.id, *match.span()) for m in nearby for match in echo.finditer(m.text)]
    blanks = quotes + [span for span in copies if not _is_evidence(ledger, span, doomed)]
    doomed |= {claim.id for span in blanks for claim in ledger.citing(span)}
    gone = _erase_claims(fold, doomed)

    # A remembered or imported statement is nothing but its quote, so its message goes too.
    whole = [each.id for each in quoted.values() if _is_statement(each)]
    changed = [
        blanked
        for message in nearby
        if message.id not in whole and (blanked := _blanked(message, blanks, echo)) != message
    ]
    rewrite = rewriting(changed, {k: echo.sub(_blank, v) for k, v in titles.items()}, embedder)

    def destroy(write: Write) -> Erasure:
        rewrite(write)
        identity.blank(write, lambda text: echo.sub(_blank, text))
        erasing.erase_messages(write, whole)
        for each in gone:
            write.audit("erase", each)
        return Erasure(len(gone), len(changed) + len(whole))

    return destroy


def rewriting(
    changed: Sequence[Message], titles: Mapping[str, str], embedder: str
) -> Callable[[Write], None]:
    indexed = passages_of(changed, embedder)

    def rewrite(write: Write) -> None:
        erasing.rewrite(write, changed, titles)
        erasing.erase_withdrawn(write, [span for each in changed for span in blanks_in(each)])
        passages.replace(write, embedder, [message.id for message in changed], indexed)

    return rewrite


def _surroundings(
    scope: Scope, quoted: Iterable[Message], wordings: Iterable[str], belief_id: str
) -> tuple[list[Message], dict[str, str]]:
    """Assistants repeat what they are told and title the chat with it, so copies lie close by."""
    names = {message.conversation for message in quoted}
    # Further away, a word or two may be there by chance.
    for words in {belief_id, *(each for each in wordings if len(each.split()) > 2)}:
        names |= messages.holding(scope, words)
    nearby = [message for name in names for message in messages.in_conversation(scope, name)]
    return nearby, messages.titles(scope, names)


def _is_statement(message: Message) -> bool:
    return message.source == REMEMBERED or message.origin == "imported"


def _any_of(wordings: Sequence[str]) -> re.Pattern[str]:
    longest_first = sorted(set(wordings), key=len, reverse=True)
    either = "|".join(r"\s+".join(map(re.escape, each.split())) for each in longest_first)
    return re.compile(rf"(?<![a-z])(?:{either})(?![a-z])", re.IGNORECASE)


def _blank(match: re.Match[str]) -> str:
    return ERASED * len(match[0])


def _is_evidence(ledger: Ledger, span: Span, doomed: set[str]) -> bool:
    """Words that a surviving belief cites must stay."""
    return any(c.id not in doomed and not ledger.is_retracted(c) for c in ledger.citing(span))


def _blanked(message: Message, blanks: Iterable[Span], echo: re.Pattern[str]) -> Message:
    text = message.text
    for span in blanks:
        if span.message_id == message.id:
            text = text[: span.start] + ERASED * (span.end - span.start) + text[span.end :]
    return replace(message, text=text, attachments=echo.sub(_blank, message.attachments))


def blanks_in(message: Message) -> list[Span]:
    return [Span(message.id, *match.span()) for match in re.finditer(f"{ERASED}+", message.text)]


def erase_conversation(fold: Fold, store: Store, conversation: str) -> Callable[[Write], Erasure]:
    found = store.read(lambda scope: transcript(scope, conversation))
    erase = erase_messages(fold, [message.id for message in found.messages])

    def destroy(write: Write) -> Erasure:
        # A summary in the self-state names its conversation. One word may be there by chance.
        if len(found.title.split()) > 1:
            identity.blank(write, lambda text: _any_of([found.title]).sub(_blank, text))
        return erase(write)

    return destroy


def _erase_claims(fold: Fold, doomed: set[str]) -> list[str]:
    """Returns the beliefs that go with them. A habit goes whole, and upkeep may find it again."""
    ledger = fold.ledger
    habits = {c.id: c.statement.text for c in ledger.claims.values() if c.reader == CONSOLIDATOR}
    spoilt = {habits[each] for each in doomed & habits.keys()}
    doomed = doomed | {each for each, text in habits.items() if text in spoilt}
    touched = {ledger.belief_id(each) for each in doomed}
    gone = [each for each in touched if all(claim.id in doomed for claim in ledger.mentions(each))]
    fold.erase(doomed)
    return sorted(gone)


def erase_messages(fold: Fold, ids: Sequence[str]) -> Callable[[Write], Erasure]:
    gone = _erase_claims(fold, {c.id for each in ids for c in fold.ledger.drawing_on(each)})

    def destroy(write: Write) -> Erasure:
        erasing.erase_messages(write, ids)
        for erased_id in (*gone, *ids):
            write.audit("erase", erased_id)
        return Erasure(len(gone), len(ids))

    return destroy


def erase_user(write: Write) -> Erasure:
    erased = Erasure(beliefs.count(write), messages.extent(write)[1])
    erasing.erase_user(write)
    write.audit("erase")
    return erased
