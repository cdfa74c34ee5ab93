"""Masks what is forgotten, and any stored secret, in the messages that leave the memory."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from anamnesis.privacy.secrets import secret_spans, without_secrets
from anamnesis.records import About, Belief, Evidence, Message, Portrait, Scene, Transcript, Why
from anamnesis.store import beliefs, changes, messages, quotes, subjects
from anamnesis.store.scope import Counters, Scope
from anamnesis.text import HIDDEN

if TYPE_CHECKING:
    from anamnesis.privacy.echoes import Place, Wording

BELIEF_BYTES = 1_500


class Veil:
    def __init__(self, scope: Scope, *, shows_secrets: bool) -> None:
        self.subjects = subjects.every(scope)
        self._hides_secrets = scope.counters.holds_secrets and not shows_secrets
        self._forgotten = [each for each in self.subjects if each.kind == "forgotten"]
        self._quotes: dict[str, list[Place]] = defaultdict(list)
        self._close: dict[str, list[Wording]] = defaultdict(list)
        self._in_replies: dict[str, list[Wording]] = defaultdict(list)
        self._anywhere: list[Wording] = []
        self.is_unmarked = scope.counters.unmarked
        self.size = 0
        self._load(scope)

    def _load(self, scope: Scope) -> None:
        if not (hidden := {each.id: each for each in beliefs.forgotten(scope)}):
            return
        from anamnesis.privacy.echoes import acknowledgement_of, wordings_of

        self.size = len(hidden)
        cited = quotes.of_beliefs(scope, hidden)
        # The answer to a confidence gives it away, in whatever words.
        confided = {each.message_id for each in cited if hidden[each.belief_id].intimate}
        for reply in messages.replies_to(scope, confided):
            self._quotes[reply.id].append((0, len(reply.text)))
        for quote in cited:
            self._quotes[quote.message_id].append((quote.start, quote.end))
            self._close[quote.conversation] += wordings_of(hidden[quote.belief_id], is_close=True)
            self._in_replies[quote.conversation].append(acknowledgement_of(hidden[quote.belief_id]))
        self._anywhere = [w for each in hidden.values() for w in wordings_of(each, is_close=False)]

    @property
    def is_empty(self) -> bool:
        return not (self.size or self._forgotten or self._hides_secrets)

    def message(self, message: Message) -> Message:
        if self.is_empty:
            return message
        text = self._masked(message.text, message, self._quotes.get(message.id, []))
        labels = message.metadata.items()
        metadata = {k: v for k, v in labels if self._masked(str(v), message, []) == str(v)}
        if self._hides_secrets:
            from anamnesis.privacy.labelled import json_without_secrets

            metadata = json_without_secrets(metadata)
        attachments = self._masked(message.attachments, message, [])
        return replace(message, text=text, attachments=attachments, metadata=metadata)

    def beliefs(self, found: Sequence[Belief]) -> list[Belief]:
        """An older release could draw a belief from a password."""
        if not self._hides_secrets:
            return list(found)
        return [_masked_belief(b) if _secrets_in(b.text) else b for b in found]

    def portrait(self, found: Portrait) -> Portrait:
        """The assistant's summaries can repeat what the person has since forgotten."""
        if self.is_empty:
            return found
        from anamnesis.privacy.echoes import Wording, covered, echoes_in

        wordings = [each for close in self._close.values() for each in close]
        wordings += [Wording.of_phrase(name) for s in self._forgotten for name in s.names[1:]]
        texts = {name: getattr(found, name) for name in ("text", "soul", "self_state", "anchors")}

        def mask(text: str) -> str:
            secrets = secret_spans(text) if self._hides_secrets else []
            return covered(text, secrets + echoes_in(text, wordings), HIDDEN)

        masked = {name: mask(text) for name, text in texts.items()}
        shown = (each for each in found.concepts if each.name in masked["text"])
        concepts = [replace(each, contexts=tuple(map(mask, each.contexts))) for each in shown]
        return Portrait(**masked, concepts=concepts)

    def title(self, title: str, first: Message) -> str:
        return title if self.is_empty else self._masked(title, first, [])

    def _masked(self, text: str, message: Message, quoted: list[Place]) -> str:
        from anamnesis.privacy.echoes import Wording, covered, echoes_in

        text = covered(text, quoted + (secret_spans(text) if self._hides_secrets else []), HIDDEN)
        wordings = self._anywhere + self._close.get(message.conversation, [])
        if message.role == "assistant":
            wordings += self._in_replies.get(message.conversation, [])
        for subject in self._forgotten:
            # If the person brings it up again, that is theirs to do.
            if message.at <= subject.at and message.id not in subject.kept:
                wordings += map(Wording.of_phrase, subject.names[1:])
        return covered(text, echoes_in(text, wordings), HIDDEN)

    def transcript(self, found: Transcript) -> Transcript:
        return Transcript(
            found.id,
            self.title(found.title, found.messages[0]),
            list(map(self.message, found.messages)),
            found.handoff and self.message(found.handoff),
        )

    def scene(self, found: Scene) -> Scene:
        if found.belief.forgotten:  # The person looks at it to decide on restoring it.
            return found
        evidence = self._evidence(found.evidence)
        title = self.title(found.title, evidence.message)
        shown = list(map(self.message, found.messages))
        (belief,) = self.beliefs([found.belief])
        return replace(found, belief=belief, title=title, evidence=evidence, messages=shown)

    def why(self, found: Why) -> Why:
        if found.belief.forgotten or self.is_empty:
            return found
        evidence = list(map(self._evidence, found.evidence))
        return replace(
            found,
            belief=self.beliefs([found.belief])[0],
            evidence=evidence,
            replaced=self.beliefs(found.replaced),
            replaced_by=found.replaced_by and self.beliefs([found.replaced_by])[0],
            disputed_by=self.beliefs(found.disputed_by),
            disputes=self.beliefs(found.disputes),
        )

    def _evidence(self, found: Evidence) -> Evidence:
        message = self.message(found.message)
        is_masked = found.is_context or (self._hides_secrets and _secrets_in(found.quote))
        quote = message.text[found.start : found.end] if is_masked else found.quote
        return replace(found, message=message, quote=quote)

    def about(self, found: About) -> About:
        """Without the messages that are there only for what is forgotten."""
        pairs = ((each, self.message(each)) for each in found.messages)
        shown = [masked for each, masked in pairs if masked == each or found.beliefs]
        return replace(found, messages=shown)

    def titles(self, scope: Scope, names: list[str]) -> dict[str, str]:
        titles = messages.titles(scope, names)
        if self.is_empty:
            return titles
        return {name: self.title(titles[name], messages.first_in(scope, name)) for name in titles}


@lru_cache(20_000)
def _secrets_in(text: str) -> bool:
    return bool(secret_spans(text))


def _masked_belief(belief: Belief) -> Belief:
    return replace(belief, text=without_secrets(belief.text)[0], relation=None, object=None)


class VeilCache:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._seen = Counters()
        self._veil: Veil | None = None

    @property
    def nbytes(self) -> int:
        return BELIEF_BYTES * self._veil.size if self._veil else 0

    def veil(self, scope: Scope, *, shows_secrets: bool) -> Veil:
        with self._lock:
            before, now = self._seen, scope.counters
            is_same = (before.holds_secrets, before.unmarked) == (now.holds_secrets, now.unmarked)
            if not (self._veil and is_same) or changes.since(scope, self._seen, "veil") != set():
                self._veil = Veil(scope, shows_secrets=shows_secrets)
            self._seen = scope.counters
            return self._veil
