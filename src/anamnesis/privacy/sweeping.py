"""Erasures that reach through the whole memory: echoes, subjects, spaces and secrets."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from anamnesis import times
from anamnesis.claims import Decision, Span
from anamnesis.errors import no_such_space
from anamnesis.ledger.corrections import resolve
from anamnesis.ledger.projection import belief_of
from anamnesis.ledger.reviser import Edit
from anamnesis.privacy import erasure
from anamnesis.privacy.echoes import (
    Place,
    Wording,
    acknowledgement_of,
    covered,
    echoes_in,
    wordings_of,
)
from anamnesis.privacy.forgetting import matching
from anamnesis.privacy.labelled import json_without_secrets
from anamnesis.privacy.secrets import secret_spans
from anamnesis.query.about import Topic, speaking_of
from anamnesis.records import Belief, Echo, Erasure, Message
from anamnesis.store import erasing, identity, messages, spaces, subjects
from anamnesis.store.quotes import of_beliefs
from anamnesis.store.scope import Scope
from anamnesis.terms import WORD, terms
from anamnesis.text import ERASED, one_line

Finder = Callable[[str, str | None], list[Place]]
"""Given a text and the conversation that it belongs to, the places that must go."""


@dataclass(frozen=True)
class EraseWithEchoes:
    """Erases a belief, and takes or reports whatever repeats it in other words."""

    belief_id: str
    takes_echoes: bool
    keeps_ended: bool

    def apply(self, edit: Edit) -> Erasure:
        ledger = edit.ledger
        belief_id = resolve(ledger, self.belief_id)
        belief = belief_of(ledger, belief_id)
        assert belief
        quoted = messages.by_id(edit.write, {c.message_id for c in ledger.mentions(belief_id)})
        close = {each.conversation for each in quoted.values()}
        near, far = (wordings_of(belief, is_close=each) for each in (True, False))
        older = _replaced_by(edit, [belief_id], keep_ended=self.keeps_ended)
        erased = erasure.EraseBelief(belief_id).apply(edit)

        def find(text: str, conversation: str | None) -> list[Place]:
            return echoes_in(text, near if conversation in (None, *close) else far)

        telling = [w for w in WORD.findall(belief.text) if far and set(terms(w)) & far[0].terms]
        found = {each.id: each for each in messages.in_conversations(edit.write, close)}
        longest = sorted(telling, key=len)[-3:]
        found |= {m.id: m for m in messages.containing(edit.write, [w[:6] for w in longest])}
        sweep = _Sweep(edit, found.values(), find)
        if self.takes_echoes:
            more = sweep.erase()
            erased = Erasure(erased.beliefs + more.beliefs, erased.messages + more.messages)
        echoes = [] if self.takes_echoes else sweep.echoes()
        return replace(erased, echoes=echoes, revived=_revived(edit, older))


@dataclass(frozen=True)
class EraseSubject:
    """`keep` holds the ids of beliefs and messages that the person leaves out."""

    topic: Topic
    keep: Collection[str]
    keeps_ended: bool

    def apply(self, edit: Edit) -> Erasure:
        ledger, write, topic = edit.ledger, edit.write, self.topic
        said, of_namesakes = speaking_of(write, topic)
        wanted = [b for b in topic.beliefs if b.id not in self.keep and b.id in ledger.claims]
        older = _replaced_by(edit, [each.id for each in wanted], keep_ended=self.keeps_ended)
        spared = [i for i in (*self.keep, *topic.namesakes) if i in ledger.claims]
        kept = {*self.keep, *(c.message_id for each in spared for c in ledger.mentions(each))}
        kept |= of_namesakes
        quotes = [claim.span for each in wanted for claim in ledger.mentions(each.id)]
        wordings = [Wording.of_phrase(each) for each in topic.phrases]
        wordings += [w for each in wanted for w in wordings_of(each, is_close=False)]
        close = messages.in_conversations(write, {each.conversation for each in said})
        shown = [each for each in close if each.id not in kept]
        sweep = _Sweep(edit, shown, lambda text, _: echoes_in(text, wordings))
        erased = sweep.erase(quotes, _said_back(write, wanted, shown))
        names = {each.casefold() for entity in topic.entities for each in entity.names}
        held = subjects.every(write)
        on_them = [s for s in held if any(key.partition(":")[2] in names for key in s.names)]
        subjects.remove(write, [*matching(held, topic), *on_them])
        write.audit("erase_subject")
        return replace(erased, revived=_revived(edit, older))


@dataclass(frozen=True)
class EraseSecrets:
    """Those in some messages that an older release stored, or that were kept on purpose."""

    message_ids: Sequence[str]

    def apply(self, edit: Edit) -> Erasure:
        stored = messages.by_id(edit.write, self.message_ids).values()
        found = [replace(each, metadata=json_without_secrets(each.metadata)) for each in stored]
        erasing.rewrite(edit.write, found, {})
        edit.write.audit("erase_secrets")
        erased = _Sweep(edit, found, lambda text, _: secret_spans(text), is_exact=True).erase()
        return replace(erased, messages=len(found))


@dataclass(frozen=True)
class EraseSpace:
    name: str

    def apply(self, edit: Edit) -> Erasure:
        ledger, write = edit.ledger, edit.write
        if not spaces.exists(write, self.name):
            raise no_such_space(self.name)
        said = erasure.EraseMessages(spaces.message_ids(write, self.name)).apply(edit)
        moved_in = [c.span for c in ledger.claims.values() if ledger.space_of(c) == self.name]
        rest = _Sweep(edit, [], lambda text, _: []).erase(moved_in)
        spaces.forget_name(write, self.name)
        write.audit("erase_space")
        return Erasure(said.beliefs + rest.beliefs, said.messages + rest.messages)


class _Sweep:
    """Looks through some messages, their titles and the assistant's identity.

    Unless it `is_exact`, `find` gives whole sentences, in which other facts may be stated too.
    """

    def __init__(
        self, edit: Edit, found: Iterable[Message], find: Finder, *, is_exact: bool = False
    ) -> None:
        self._edit, self._find, self._is_exact = edit, find, is_exact
        self._messages = {each.id: each for each in found}
        self._titles = messages.titles(
            edit.write, {m.conversation for m in self._messages.values()}
        )

    def _spans(self, also: Sequence[Span] = ()) -> list[Span]:
        found = [
            Span(message.id, *place)
            for message in self._messages.values()
            for place in self._find(message.text, message.conversation)
        ]
        if self._is_exact:
            return found
        return [rest for span in (*found, *also) for rest in _without(span, self._unrelated(span))]

    def _unrelated(self, span: Span) -> list[Span]:
        """The words in it that other beliefs rest on, if those hold nothing that must go."""
        message, spared = self._messages[span.message_id], []
        for claim in self._edit.ledger.citing(span):
            cited = [e for e in (claim.span, *claim.statement.leans_on) if e.overlaps(span)]
            texts = [claim.statement.text, *(message.text[e.start : e.end] for e in cited)]
            is_standing = not self._edit.ledger.is_retracted(claim)
            if is_standing and not any(self._find(text, message.conversation) for text in texts):
                spared += cited
        return spared

    def _blanked(self, text: str, conversation: str | None) -> str:
        return covered(text, self._find(text, conversation), ERASED)

    def echoes(self) -> list[Echo]:
        spans, ledger = self._spans(), self._edit.ledger
        found = [
            Echo(
                "message",
                s.message_id,
                one_line(self._messages[s.message_id].text[s.start : s.end]),
            )
            for s in spans
        ]
        citing = set(map(ledger.belief_id, ledger.ids_citing(spans)))
        found += [Echo("belief", i, ledger.claims[i].statement.text) for i in sorted(citing)]
        found += [Echo("title", k, v) for k, v in self._titles.items() if self._find(v, k)]
        for text in identity.texts(self._edit.write):
            found += [Echo("identity", "", one_line(text[a:b])) for a, b in self._find(text, None)]
        return list(dict.fromkeys(found))

    def erase(self, quotes: Sequence[Span] = (), replies: Sequence[Span] = ()) -> Erasure:
        """Every belief that rests on the erased words goes too."""
        edit = self._edit
        # First, so that nothing is spared for the sake of a belief that goes.
        gone = erasure.erase_claims(edit, edit.ledger.ids_citing(quotes))
        spans = [*quotes, *self._spans(replies)]
        gone += erasure.erase_claims(edit, edit.ledger.ids_citing(spans))
        quoted = messages.by_id(edit.write, {span.message_id for span in quotes})
        changed, whole = [], []
        for message in (self._messages | quoted).values():
            places = [(s.start, s.end) for s in spans if s.message_id == message.id]
            attachments = self._blanked(message.attachments, message.conversation)
            left = replace(
                message, text=covered(message.text, places, ERASED), attachments=attachments
            )
            labels = message.metadata.items()
            kept = {k: v for k, v in labels if not self._find(str(v), message.conversation)}
            left = replace(left, metadata=kept)
            if places and erasure.is_statement(message):
                whole.append(message.id)
            elif left != message:
                changed.append(left)
        erasure.rewrite(edit, changed, {k: self._blanked(v, k) for k, v in self._titles.items()})
        erasing.blank_identity(edit.write, lambda text: self._blanked(text, None))
        left_over = {claim.id for each in whole for claim in edit.ledger.drawing_on(each)}
        gone += erasure.erase_claims(edit, left_over)
        erasing.erase_messages(edit.write, whole)
        for each in gone:
            edit.write.audit("erase", each)
        return Erasure(len(gone), len(changed) + len(whole))


def _without(span: Span, spared: Iterable[Span]) -> list[Span]:
    places, start = [], span.start
    for each in sorted(spared, key=lambda each: each.start):
        places.append((start, each.start))
        start = max(start, each.end)
    places.append((start, span.end))
    return [Span(span.message_id, start, end) for start, end in places if start < end]


def _said_back(scope: Scope, beliefs: Sequence[Belief], among: Iterable[Message]) -> list[Span]:
    """Where the assistant's replies acknowledge these beliefs. One to a confidence goes whole."""
    wording = {each.id: acknowledgement_of(each) for each in beliefs}
    cited, spans = of_beliefs(scope, wording), []
    intimate = {each.id for each in beliefs if each.intimate}
    confided = {e.message_id for e in cited if e.belief_id in intimate}
    answers = {each.id for each in messages.replies_to(scope, confided)}
    for reply in (each for each in among if each.role == "assistant"):
        if reply.id in answers:
            spans.append(Span(reply.id, 0, len(reply.text)))
        own = [wording[each.belief_id] for each in cited if each.conversation == reply.conversation]
        spans += [Span(reply.id, *place) for place in echoes_in(reply.text, own)]
    return spans


def _replaced_by(edit: Edit, belief_ids: Collection[str], *, keep_ended: bool) -> list[str]:
    """The beliefs that these ended. With `keep_ended`, they stay so once these are erased."""
    ledger = edit.ledger
    mentions = (claim for each in belief_ids for claim in ledger.mentions(each))
    older = {each for claim in mentions for each in ledger.outcome(claim.id).replaces}
    older -= set(belief_ids)
    for belief in [belief_of(ledger, each) for each in older] if keep_ended else ():
        if belief:
            span = ledger.claims[belief.id].span
            edit.fold.decide([Decision("end", span, times.now(), belief.valid_to)])
    return sorted(older)


def _revived(edit: Edit, older: Iterable[str]) -> list[Belief]:
    found = (belief_of(edit.ledger, each) for each in older if each in edit.ledger.claims)
    return [each for each in found if each and each.valid_to is None and not each.forgotten]
