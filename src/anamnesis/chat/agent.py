"""One turn of chat: it learns from the person's words, answers, and stores the answer."""

from collections.abc import Generator, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from anamnesis import arguments, times
from anamnesis.chat import from_model, from_store
from anamnesis.errors import ModelUnavailable, NotFound, after_storing
from anamnesis.memory import Memory
from anamnesis.providers.api import BadReply
from anamnesis.providers.llm import Llm
from anamnesis.records import Addition, Belief, Message, Recall
from anamnesis.requests import asks_for_profile
from anamnesis.text import storable

TURNS = 20
"""Earlier turns that the model is given."""
CUT_SHORT = "\n\n(This reply was cut short.)"
"""Stored with the reply, so that a later search or model does not take it for whole."""


@dataclass(frozen=True)
class ChatTurn:
    """`model` is None if none answered. `problem` says what failed; the message is stored still."""

    conversation: str
    reply: str
    model: str | None
    recalled: list[Belief]
    cited: list[str]
    learned: list[Belief]
    ended: list[Belief]
    problem: str | None


@dataclass(frozen=True)
class Agent:
    memory: Memory
    llm: Llm | None

    def turn(self, text: str, conversation: str) -> Generator[str | ChatTurn]:
        """The reply in pieces, and last the whole turn. Closing it early stops the reply."""
        text = arguments.text(text, "request", arguments.REQUEST_LIMIT)
        earlier, problem = self._history(conversation), None
        # Learning comes first, so that the answer never rests on what this message ends.
        try:
            changed = self.memory.add([{"role": "user", "content": text}], conversation)
        except ModelUnavailable as error:
            if error.may_retry:
                raise
            changed, problem = Addition([], [], []), str(error)
        with after_storing():
            began, recalled = times.now(), self._recall(text)
            if self.llm:
                pieces = from_model.reply(self.memory, self.llm, earlier, text, recalled.text)
            else:
                pieces = iter([from_store.reply(self.memory, earlier, text, recalled, changed)])
            reply, failure = yield from self._spoken(pieces, conversation, began)
            yield ChatTurn(
                conversation,
                reply,
                model=self.llm.endpoint.name if self.llm else None,
                recalled=recalled.beliefs,
                cited=[each.belief.id for each in from_store.cited_in(self.memory, reply)],
                learned=changed.added,
                ended=changed.ended,
                problem=failure or problem,
            )

    def _spoken(
        self, pieces: Iterable[str], conversation: str, began: datetime
    ) -> Generator[str, None, tuple[str, str | None]]:
        """Passes the pieces on and stores them. Returns the reply, and what went wrong with it."""
        reply, problem, ending = "", None, CUT_SHORT
        try:
            for piece in map(storable, pieces):
                reply += piece
                yield piece
            ending = ""
        except (BadReply, ModelUnavailable) as error:
            problem = f"The model's reply failed: {str(error).rstrip('.')}."
        finally:
            # A stopped reply may be stored after the person's next message, so it has its time.
            if reply.strip():
                self.memory.add_message(reply + ending, "assistant", conversation, began)
        if not reply.strip():
            return reply, problem or "The model's reply was blank."
        if ending:
            yield ending
        return reply + ending, problem

    def _recall(self, text: str) -> Recall:
        if not asks_for_profile(text):
            return self.memory.recall(text)
        profile = self.memory.profile()
        return Recall(profile.beliefs, profile.text)

    def _history(self, conversation: str) -> list[Message]:
        with suppress(NotFound):
            return self.memory.conversation(conversation).messages[-TURNS:]
        return []
