"""Reads the backlog with an LLM: many requests at once, and a checkpoint after each."""

import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from queue import SimpleQueue

from anamnesis.errors import AnamnesisError, InvalidInput, ModelUnavailable
from anamnesis.jobs import learning
from anamnesis.jobs.interrupts import deferred_interrupt
from anamnesis.ledger.reviser import Reviser
from anamnesis.progress import Progress
from anamnesis.providers.api import BadReply, TooLong
from anamnesis.reading.batches import SMALLEST, Batch, batches
from anamnesis.reading.llm import LlmReader
from anamnesis.reading.reader import Reading
from anamnesis.records import Message, Usage
from anamnesis.store import messages
from anamnesis.store.backlog import Backlog
from anamnesis.store.scope import Scope

Answer = tuple[list[Reading], int] | Exception


@dataclass
class Tally:
    """`results` counts messages, and `failures` counts them by the reason."""

    results: Counter[str] = field(default_factory=Counter)
    failures: Counter[str] = field(default_factory=Counter)
    failed_ids: set[str] = field(default_factory=set)
    dropped: int = 0
    is_over_budget: bool = False
    is_paused: bool = False


def waiting(
    scope: Scope, backlog: Backlog, conversation: str
) -> tuple[list[Message], dict[str, int]]:
    turns = messages.in_conversation(scope, conversation)
    return turns, backlog.pending(scope, (each.id for each in turns))


def expected(reader: LlmReader, turns: Sequence[Message], pending: Mapping[str, int]) -> Usage:
    usage = Usage()
    while pending:
        planned = list(batches(turns, pending, reader.batch_size))
        usage = sum(map(reader.expected, planned), usage)
        parts = (part for batch in planned for part in batch.parts)
        pending = {part.message.id: part.end for part in parts if part.end < len(part.message.text)}
    return usage


class LlmRun:
    """It leaves out the messages in `passed_over`, and stops early once it `should_pause`."""

    def __init__(
        self,
        reviser: Reviser,
        reader: LlmReader,
        backlog: Backlog,
        progress: Progress,
        passed_over: Set[str] = frozenset(),
        should_pause: Callable[[], bool] = lambda: False,
    ) -> None:
        self._passed_over, self._should_pause = passed_over, should_pause
        self._store, self._reviser = reviser.store, reviser
        self._reader, self._backlog = reader, backlog
        self._progress = progress
        self.tally = Tally()
        self._again: deque[Batch] = deque()
        self._sent: list[Batch] = []
        self._answers: SimpleQueue[tuple[Batch, Answer]] = SimpleQueue()

    @property
    def usage(self) -> Usage:
        return self._reader.meter.usage

    def read(
        self, conversations: Iterable[str], concurrency: int | None, max_cost: float | None
    ) -> Tally:
        width = concurrency or self._reader.llm.endpoint.preset.concurrency
        total = self._store.read(self._backlog.size)[0] - len(self._passed_over)
        return self._run(self._planned(conversations), total, width, max_cost)

    def read_now(self, own: Sequence[Message], max_cost: float | None) -> Tally:
        """For messages of one conversation, whose caller waits. A failed read is an error."""
        turns, _ = self._waiting(own[0].conversation)
        planned = batches(turns, {message.id: 0 for message in own}, self._reader.batch_size)
        tally = self._run(planned, len(own), 1, max_cost)
        for reason in tally.failures:
            raise ModelUnavailable(
                f"The message is stored, but {self._reader.name} could not read it: {reason}. "
                "The next import or `anamnesis reread` tries again."
            )
        return tally

    def _run(
        self, planned: Iterator[Batch], total: int, concurrency: int, max_cost: float | None
    ) -> Tally:
        if max_cost is not None and self._reader.llm.endpoint.price is None:
            raise InvalidInput(
                f"A budget or a limit on cost needs the price of {self._reader.name}. "
                "Give --price IN/OUT, in dollars for a million tokens."
            )
        # An interrupt between an answer and its checkpoint would have it paid for twice.
        with deferred_interrupt() as interrupted:
            try:
                while not (interrupted.is_set() or self.tally.is_paused):
                    self._report(total)  # It raises after a cancel, so nothing more is sent.
                    self._fill(planned, concurrency, max_cost)
                    if not self._sent:
                        break
                    self._receive()
                    self.tally.is_paused = self._has_got_on and self._should_pause()
            except AnamnesisError:
                self._keep_what_is_paid_for()
                raise
            self._keep_what_is_paid_for()
        self._report(total)
        self.tally.is_over_budget = bool(self._again) and not self.tally.is_paused
        return self.tally

    @property
    def _has_got_on(self) -> bool:
        """A pause before that would repeat the same requests for ever."""
        return bool(self.tally.results.total() or self.tally.failures)

    def _fill(self, planned: Iterator[Batch], concurrency: int, max_cost: float | None) -> None:
        while len(self._sent) < concurrency and (batch := self._next(planned)):
            if not self._is_affordable(batch, max_cost):
                self._again.appendleft(batch)
                return
            self._send(batch)

    def _planned(self, conversations: Iterable[str]) -> Iterator[Batch]:
        for name in conversations:
            turns, pending = self._waiting(name)
            yield from batches(turns, pending, self._reader.batch_size)

    def _waiting(self, name: str) -> tuple[list[Message], dict[str, int]]:
        turns, pending = self._store.read(lambda scope: waiting(scope, self._backlog, name))
        return turns, {key: upto for key, upto in pending.items() if key not in self._passed_over}

    def _next(self, planned: Iterator[Batch]) -> Batch | None:
        return self._again.popleft() if self._again else next(planned, None)

    def _is_affordable(self, batch: Batch, max_cost: float | None) -> bool:
        at_most = sum(map(self._reader.dearest, [*self._sent, batch]), self.usage)
        return max_cost is None or (at_most.cost or 0) <= max_cost

    def _send(self, batch: Batch) -> None:
        def ask() -> None:
            try:
                self._answers.put((batch, self._reader.read(batch)))
            except Exception as error:  # Raised again by the thread that is waiting.
                self._answers.put((batch, error))

        _ = self._reader.llm.api  # Made here, so that threads share one client.
        self._sent.append(batch)
        # A daemon, so that a second Ctrl-C need not wait for the provider.
        threading.Thread(target=ask, daemon=True).start()

    def _receive(self) -> None:
        batch, answer = self._answers.get()
        self._sent.remove(batch)
        smaller = min(batch.size, len(batch.transcript.encode())) // 2
        if isinstance(answer, TooLong) and smaller >= SMALLEST:
            self._plan_again(batch, smaller)
        elif isinstance(answer, BadReply):
            self.tally.failures[str(answer)] += len(batch.parts)
            self.tally.failed_ids.update(part.message.id for part in batch.parts)
        elif isinstance(answer, Exception):
            raise answer
        else:
            readings, dropped = answer
            results = learning.keep(self._reviser, self._backlog, readings)
            self.tally.dropped += dropped
            if results.pop("partly", 0):
                self._plan_again(batch, batch.size)
            self.tally.results += results

    def _plan_again(self, batch: Batch, size: int) -> None:
        turns, pending = self._waiting(batch.parts[0].message.conversation)
        own = {part.message.id for part in batch.parts} & pending.keys()
        self._again += batches(turns, {each: pending[each] for each in own}, size)

    def _keep_what_is_paid_for(self) -> None:
        while self._sent:
            try:
                self._receive()
            except AnamnesisError:
                continue

    def _report(self, total: int) -> None:
        done = self.tally.results.total() + self.tally.failures.total()
        self._progress(f"reading: {self.usage}", done, total)
