"""Destroys a belief, a conversation or a user, and lets the fold mend what is left."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from anamnesis.claims import CONSOLIDATOR, REMEMBERED, Span
from anamnesis.ledger.corrections import resolve
from anamnesis.ledger.reviser import Edit
from anamnesis.ledger.state import Ledger
from anamnesis.query.evidence import transcript
from anamnesis.records import Erasure, Message
from anamnesis.store import beliefs, erasing, messages, passages
from anamnesis.store.scope import Scope, Write
from anamnesis.text import ERASED


@dataclass(frozen=True)
class EraseBelief:
    belief_id: str

    def apply(self, edit: Edit) -> Erasure:
        ledger, write = edit.ledger, edit.write
        belief_id = resolve(ledger, self.belief_id)
        quoting = {each for own in ledger.mentions(belief_id) for each in ledger.quoting(own.span)}
        quotes = [claim.span for claim in quoting]
        quoted = messages.by_id(write, {span.message_id for span in quotes})
        wordings = [quoted[span.message_id].text[span.start : span.end] for span in quotes]
        wordings += [claim.statement.text for claim in quoting]
        nearby, titles = _surroundings(write, quoted.values(), wordings, belief_id)
        echo = _any_of(wordings)

        # A claim that leans on the quote repeats its words, and so goes with it.
        doomed = ledger.ids_citing(quotes)
        copies = [span for claim in quoting for span in claim.statement.leans_on]
        copies += [Span(m.id, *match.span()) for m in nearby for match in echo.finditer(m.text)]
        blanks = quotes + [span for span in copies if not _is_evidence(ledger, span, doomed)]
        doomed |= ledger.ids_citing(blanks)
        gone = erase_claims(edit, doomed)

        # A remembered or imported statement is nothing but its quote, so its message goes too.
        whole = {each.id for each in quoted.values() if is_statement(each)}
        changed = [
            blanked
            for message in nearby
            if message.id not in whole and (blanked := _blanked(message, blanks, echo)) != message
        ]
        rewrite(edit, changed, {name: echo.sub(_blank, title) for name, title in titles.items()})
        erasing.blank_identity(write, lambda text: echo.sub(_blank, text))
        erasing.erase_messages(write, whole)
        for each in gone:
            write.audit("erase", each)
        return Erasure(len(gone), len(changed) + len(whole))


@dataclass(frozen=True)
class EraseConversation:
    conversation: str

    def apply(self, edit: Edit) -> Erasure:
        found = transcript(edit.write, self.conversation)
        # A summary in the self-state names its conversation. One word may be there by chance.
        if len(found.title.split()) > 1:
            erasing.blank_identity(
                edit.write, lambda text: _any_of([found.title]).sub(_blank, text)
            )
        reports = messages.handoffs(edit.write, self.conversation)
        erased = EraseMessages([each.id for each in (*found.messages, *reports)]).apply(edit)
        return replace(erased, messages=len(found.messages))


@dataclass(frozen=True)
class EraseMessages:
    ids: Sequence[str]

    def apply(self, edit: Edit) -> Erasure:
        doomed = {claim.id for each in self.ids for claim in edit.ledger.drawing_on(each)}
        gone = erase_claims(edit, doomed)
        erasing.erase_messages(edit.write, self.ids)
        for erased_id in (*gone, *self.ids):
            edit.write.audit("erase", erased_id)
        return Erasure(len(gone), len(self.ids))


def erase_user(write: Write) -> Erasure:
    erased = Erasure(beliefs.count(write), messages.extent(write)[1])
    erasing.erase_user(write)
    write.audit("erase")
    return erased


def erase_claims(edit: Edit, ids: Collection[str]) -> list[str]:
    """Returns the beliefs that go with them. A habit goes whole, and upkeep may find it again."""
    ledger, doomed = edit.ledger, set(ids)
    claims = [ledger.claims[each] for each in doomed]
    if spoilt := {claim.statement.text for claim in claims if claim.reader == CONSOLIDATOR}:
        habits = (claim for claim in ledger.claims.values() if claim.reader == CONSOLIDATOR)
        doomed |= {claim.id for claim in habits if claim.statement.text in spoilt}
    touched = {ledger.belief_id(each) for each in doomed}
    gone = [each for each in touched if all(claim.id in doomed for claim in ledger.mentions(each))]
    if doomed:
        erasing.erase_claims(edit.write, doomed)
        edit.fold.erase(doomed)
    return sorted(gone)


def rewrite(edit: Edit, changed: Sequence[Message], titles: Mapping[str, str]) -> None:
    """Stores messages and titles in which words have been blanked."""
    erasing.rewrite(edit.write, changed, titles)
    erasing.erase_withdrawn(edit.write, [span for each in changed for span in blanks_in(each)])
    indexed = edit.models.passages(changed)
    passages.replace(edit.write, edit.embedder, [message.id for message in changed], indexed)


def blanks_in(message: Message) -> list[Span]:
    return [Span(message.id, *match.span()) for match in re.finditer(f"{ERASED}+", message.text)]


def _surroundings(
    scope: Scope, quoted: Iterable[Message], wordings: Iterable[str], belief_id: str
) -> tuple[list[Message], dict[str, str]]:
    """Assistants repeat what they are told and title the chat with it, so copies lie close by."""
    names = {message.conversation for message in quoted}
    # Further away, a word or two may be there by chance.
    phrases = {belief_id, *(each for each in wordings if len(each.split()) > 2)}
    # An apostrophe is typed in several ways, so the longest stretch without one is sought.
    names |= messages.holding(scope, {max(re.split("['’]", each), key=len) for each in phrases})
    return messages.in_conversations(scope, names), messages.titles(scope, names)


def is_statement(message: Message) -> bool:
    return message.source == REMEMBERED or message.origin == "imported"


def _any_of(wordings: Sequence[str]) -> re.Pattern[str]:
    longest_first = sorted(set(wordings), key=len, reverse=True)
    either = "|".join(r"\s+".join(map(re.escape, each.split())) for each in longest_first)
    either = re.sub("['’]", "['’]?", either)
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
