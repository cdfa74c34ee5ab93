"""The chat agent. Questions about the memory itself are answered from the store, not by a model."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from anamnesis import arguments, display, times
from anamnesis.errors import InvalidInput, ModelUnavailable, NotFound, after_storing
from anamnesis.memory import Memory
from anamnesis.providers.api import BadReply, Prompt
from anamnesis.providers.llm import Llm
from anamnesis.records import Addition, Belief, Message, Recall, Why
from anamnesis.text import storable

NO_MODEL = "No model is answering. Start with --chat PROVIDER:MODEL for replies."
SHOWN = 10
"""Beliefs in an answer from the store."""
TURNS = 20
"""Earlier turns that the model is given."""
REPLY_TOKENS = 2_000
_SYSTEM = """\
You are the user's assistant, with a memory of them. Today is {today}. Use what is recalled below \
where it matters, and cite each record that you use by its id in square brackets. Ask before \
relying on one marked stale or disputed. Never claim to remember what is not below."""
_CITATION = re.compile(r"\[([a-z2-7]{10})\]")
_WHY = re.compile(
    r"(?i)(?:why do you (?:believe|think|say)|how do you know)(?: that| this| so)?"
    r"(| (?:i|i'm|my|we|our)\b.*| \[\w+\])"
)
_WHAT = re.compile(r"(?i)what (did|do(?! you think)) you (?:believe|know|think|remember)\b(.*)")
_WHEN = re.compile(
    r"(?i)\b(?:(?:on|in|as of) (\d.*|\w+ \d.*)|(yesterday|last \w+|\w+ \w+ ago))\s*$"
)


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

    def turn(self, text: str, conversation: str) -> Iterator[str | ChatTurn]:
        """The reply in pieces, and last the whole turn."""
        memory, problem = self.memory, None
        text = arguments.text(text, "request", arguments.REQUEST_LIMIT)
        earlier = self._history(conversation)
        # Learning comes first, so that the answer never rests on what this message ends.
        try:
            changed = memory.add([{"role": "user", "content": text}], conversation)
        except ModelUnavailable as error:
            if error.may_retry:
                raise
            changed, problem = Addition([], [], []), str(error)
        with after_storing():
            yield from self._answer(text, conversation, earlier, changed, problem)

    def _answer(
        self,
        text: str,
        conversation: str,
        earlier: list[Message],
        changed: Addition,
        problem: str | None,
    ) -> Iterator[str | ChatTurn]:
        memory, learned, ended = self.memory, changed.added, changed.ended
        from_store = self._from_store(text.strip().rstrip("?.! "), earlier)
        recalled = Recall() if from_store else memory.recall(text)
        llm, reply = None if from_store else self.llm, ""
        pieces = (
            llm.stream(self._prompt(llm, earlier, text, recalled))
            if llm
            else [from_store or _without_model(recalled, learned, ended)]
        )
        try:
            for piece in map(storable, pieces):
                reply += piece
                yield piece
        except (BadReply, ModelUnavailable) as error:
            problem = f"The model's reply failed: {str(error).rstrip('.')}."
        if reply.strip():
            memory.add_message(reply, "assistant", conversation)
        cited = [each.belief.id for each in self._explained(_CITATION.findall(reply))]
        problem = problem or (None if reply.strip() else "The model's reply was blank.")
        model = llm.endpoint.name if llm else None
        yield ChatTurn(conversation, reply, model, recalled.beliefs, cited, learned, ended, problem)

    def _history(self, conversation: str) -> list[Message]:
        with suppress(NotFound):
            return self.memory.conversation(conversation).messages[-TURNS:]
        return []

    def _prompt(self, llm: Llm, earlier: list[Message], text: str, recalled: Recall) -> Prompt:
        system = _SYSTEM.format(today=display.day(times.now()))
        system = display.joined(system, self.memory.self().soul[:2_000], recalled.text)
        turns = [*((each.role, each.text) for each in earlier if each.text), ("user", text)]
        prompt = Prompt(system, turns, REPLY_TOKENS)
        room = 3 * (llm.endpoint.preset.context - REPLY_TOKENS)
        while len(turns) > 1 and (prompt.size > room or turns[0][0] != "user"):
            del turns[0]
        return prompt

    def _from_store(self, question: str, earlier: list[Message]) -> str:
        if asked := _WHY.fullmatch(question):
            return self._why(asked[1].strip(), earlier)
        if not (asked := _WHAT.fullmatch(question)):
            return ""
        rest, dated = asked[2], _WHEN.search(asked[2])
        subject = (rest[: dated.start()] if dated else rest).strip().removeprefix("about").strip()
        query = None if subject.lower() in ("", "me") else subject
        if not dated or asked[1].lower() == "do":
            is_personal = query is None or re.search(r"(?i)\b(my|me|i)\b", query)
            found = self.memory.beliefs(query=query) if is_personal else []
            return display.beliefs("I believe", found[:SHOWN] if query else found[-SHOWN:])
        try:
            when = times.end_of(dated[1] or dated[2])
        except InvalidInput as error:
            return str(error)
        day = display.day(when)
        return (
            display.beliefs(
                f"On {day} I believed", self.memory.beliefs(known_at=when, query=query)[:SHOWN]
            )
            or display.beliefs(
                f"On {day} I had not yet been told. As I know now, this was true then",
                self.memory.beliefs(when, query=query)[:SHOWN],
            )
            or f"I know of nothing that was true on {day}."
        )

    def _why(self, subject: str, earlier: list[Message]) -> str:
        ids = _CITATION.findall(subject or "".join(each.text for each in earlier[-1:]))
        if subject and not ids:
            ids = [each.id for each in self.memory.beliefs(query=subject)[:1]]
        answers = [
            display.why(replace(explained, verdicts=[], audit=[]))
            for explained in self._explained(ids)[:3]
        ]
        return "\n\n".join(answers) or ("" if self.llm else "I hold no belief that fits.")

    def _explained(self, ids: list[str]) -> list[Why]:
        """Without those that a model made up, or that the person has forgotten."""
        found = []
        for each in dict.fromkeys(ids):
            with suppress(NotFound):
                found.append(self.memory.why(each))
        return [each for each in found if not each.belief.forgotten]


def _without_model(recalled: Recall, learned: list[Belief], ended: list[Belief]) -> str:
    others = [each for each in recalled.beliefs if each not in learned]
    return display.joined(
        NO_MODEL,
        display.beliefs("Learned", learned),
        display.beliefs("No longer true", ended),
        display.beliefs("Recalled", others),
    )
