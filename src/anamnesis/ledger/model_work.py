"""What a command needs from the models, which never run inside a transaction or under a lock.

A command asks for a result. If that is not ready, the request is noted and a stand-in is given.
The attempt is then thrown away, the noted work is done, and the command is applied again.
"""

from collections.abc import Iterable, Sequence

from anamnesis.index.indexing import passages_of
from anamnesis.ledger.judge import Judge, Pair
from anamnesis.records import Message, Verdict
from anamnesis.store.passages import Passage

Key = tuple[str, str]
"""The ids of an earlier and a later claim."""


class ModelWork:
    def __init__(self, judge: Judge, embedder: str) -> None:
        self._judge = judge
        self._embedder = embedder
        self._verdicts: dict[Key, Verdict] = {}
        self._passages: dict[Message, list[Passage]] = {}
        self._unjudged: dict[Key, Pair] = {}
        self._unindexed: list[Message] = []

    @property
    def is_pending(self) -> bool:
        return bool(self._unjudged or self._unindexed)

    def suggest(self, verdicts: Iterable[Verdict]) -> None:
        """Verdicts that were given elsewhere spare the judge."""
        self._verdicts |= {(each.earlier, each.later): each for each in verdicts}

    def given(self, key: Key) -> Verdict | None:
        return self._verdicts.get(key)

    def ask(self, pair: Pair) -> Verdict:
        """Returns a stand-in."""
        self._unjudged[pair.earlier.id, pair.later.id] = pair
        # Nearly all verdicts are this one, so few of the pairs that it leads to are wasted.
        return pair.ruled("independent", 0.0, "")

    def passages(self, messages: Sequence[Message]) -> list[Passage]:
        self._unindexed += [each for each in messages if each not in self._passages]
        return [passage for each in messages for passage in self._passages.get(each, ())]

    def run(self) -> None:
        self.suggest(self._judge.judge(list(self._unjudged.values())))
        for message in self._unindexed:
            self._passages[message] = passages_of([message], self._embedder)
        self._unjudged, self._unindexed = {}, []
