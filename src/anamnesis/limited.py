"""A memory as a limited token sees it. What is not allowed here by name is refused."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar, cast

from anamnesis import arguments
from anamnesis.claims import LIVE
from anamnesis.errors import Forbidden, NotFound, no_such_belief
from anamnesis.memory import Memory
from anamnesis.records import (
    Addition,
    Belief,
    Brief,
    ConversationSummary,
    Hit,
    Message,
    Recall,
    Scene,
    Space,
    Stats,
    Transcript,
    Why,
)

Titled = TypeVar("Titled", ConversationSummary, Scene, Transcript)


def limited(memory: Memory, spaces: Sequence[str] | None, *, read_only: bool) -> Memory:
    if spaces is not None:
        memory = cast(Memory, _WithinSpaces(memory, spaces))
    return cast(Memory, _Looking(memory)) if read_only else memory


class _Looking:
    """Whoever may only read leaves no trace of it. The server refuses their writes."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def __getattr__(self, name: str) -> Any:
        return getattr(self._memory, name)

    def recall(self, *given: Any, **named: Any) -> Recall:
        named["renew"] = False
        return self._memory.recall(*given, **named)


class _WithinSpaces:
    """It sees all that was said in its spaces, and no personal belief. What it adds stays there."""

    def __init__(self, memory: Memory, spaces: Sequence[str]) -> None:
        self._memory, self._spaces, self.user = memory, spaces, memory.user

    def __getattr__(self, name: str) -> Any:
        raise Forbidden(f"This token is limited to some spaces, and cannot use {name}.")

    def _one(self, space: str | None) -> str:
        name = arguments.space(space)
        fitting = [s for s in self._spaces if not name or s == name or s.endswith(f"/{name}")]
        if name in self._spaces or len(fitting) == 1:
            return name if name and name in self._spaces else fitting[0]
        raise Forbidden(f"Name one of this token's spaces: {', '.join(self._spaces)}.")

    def _each(self, space: str | None) -> Sequence[str]:
        return [self._one(space)] if space else self._spaces

    def spaces(self) -> list[Space]:
        return [each for each in self._memory.spaces() if each.name in self._spaces]

    def brief(self, space: str, budget: int = 1000) -> Brief:
        brief = self._memory.brief(self._one(space), budget)
        return brief if brief.space in self._spaces else Brief(space, "", "", [], [], [])

    def beliefs(self, *given: Any, space: str | None = None, **named: Any) -> list[Belief]:
        found = (self._memory.beliefs(*given, space=s, **named) for s in self._each(space))
        return [belief for some in found for belief in some if belief.space in self._spaces]

    def search(
        self, query: str, limit: int = 10, *, space: str | None = None, **named: Any
    ) -> list[Hit]:
        found = (self._memory.search(query, limit, space=s, **named) for s in self._each(space))
        hits = [
            replace(hit, ended=self._own(hit.ended), replaced_by=self._own(hit.replaced_by))
            for some in found
            for hit in some
            if hit.message.space in self._spaces
        ]
        return sorted(hits, key=lambda hit: -hit.score)[:limit]

    def recall(self, *given: Any, space: str | None = None, **named: Any) -> Recall:
        named["personal"] = False
        return self._memory.recall(*given, space=self._exact(space), **named)

    def conversations(
        self,
        limit: int = 50,
        offset: int = 0,
        *,
        space: str | None = None,
        source: str | None = None,
    ) -> list[ConversationSummary]:
        reach = arguments.count(limit, "limit") + arguments.count(offset, "offset", least=0)
        found = (
            c
            for s in self._each(space)
            for c in self._memory.conversations(reach, space=s, source=source)
        )
        own = (_titled(each, [each.source]) for each in found if each.space in self._spaces)
        return sorted(own, key=lambda each: each.last_message, reverse=True)[offset:reach]

    def conversation(self, conversation: str) -> Transcript:
        return self._transcript(self._memory.conversation(conversation))

    def message(self, message_id: str, turns: int = 2) -> Transcript:
        return self._transcript(self._memory.message(message_id, turns))

    def why(self, belief_id: str) -> Why:
        found = self._memory.why(belief_id)
        if found.belief.space not in self._spaces:
            raise no_such_belief(belief_id)
        return replace(
            found,
            evidence=[each for each in found.evidence if each.message.space in self._spaces],
            replaced=self._own(found.replaced),
            replaced_by=next(iter(self._own([found.replaced_by])), None),
        )

    def scene(self, belief_id: str, turns: int = 2) -> Scene:
        found = self._memory.scene(self.why(belief_id).belief.id, turns)
        if found.evidence.message.space not in self._spaces:
            raise NotFound("That was said outside this token's spaces.")
        own = [each for each in found.messages if each.space in self._spaces]
        return _titled(replace(found, messages=own), [each.source for each in own])

    def stats(self) -> Stats:
        current = sum(each.beliefs for each in self.spaces())
        said = self.conversations(10**6)
        count = sum(each.messages for each in said) or current
        return Stats(len(said), count, 0, current, 0, 0, 0, {}, None, None, "")

    def add(
        self,
        messages: Any,
        conversation: str = "default",
        space: str | None = None,
        *given: Any,
        **named: Any,
    ) -> Addition:
        return self._memory.add(
            messages, conversation, self._exact(space), *given, **named | _PINNED
        )

    def add_message(self, *given: Any, space: str | None = None, **named: Any) -> Message:
        return self._memory.add_message(*given, space=self._exact(space), **named | _PINNED)

    def remember(
        self,
        text: str,
        at: Any = None,
        replaces: str | None = None,
        *,
        space: str | None = None,
        **named: Any,
    ) -> Belief:
        if replaces is not None:
            space = self.why(replaces).belief.space
        return self._memory.remember(
            text, at, replaces, space=self._exact(space), **named | _PINNED
        )

    def forget(self, belief_id: str) -> Belief:
        return self._memory.forget(self.why(belief_id).belief.id)

    def restore(self, belief_id: str) -> Belief:
        return self._memory.restore(self.why(belief_id).belief.id)

    def _exact(self, space: str | None) -> str:
        """A short name with no space of its own would lead to a longer one, which may be closed."""
        name = self._one(space)
        if self._memory.brief(name, 0).space != name:
            raise Forbidden(f"The name {name!r} now leads to a space that this token cannot use.")
        return name

    def _own(self, found: Sequence[Belief | None]) -> list[Belief]:
        return [each for each in found if each and each.space in self._spaces]

    def _transcript(self, found: Transcript) -> Transcript:
        if not (own := [each for each in found.messages if each.space in self._spaces]):
            raise NotFound("No conversation or message of this token's spaces has that id.")
        is_own = found.handoff and found.handoff.space in self._spaces
        shown = replace(found, messages=own, handoff=found.handoff if is_own else None)
        return _titled(shown, [each.source for each in own])


def _titled(found: Titled, sources: Sequence[str]) -> Titled:
    """Only an import gives a title. If the token sees only live turns, it is another space's."""
    return replace(found, title="") if set(sources) == {LIVE} else found


_PINNED: dict[str, Any] = {"pinned": True}
