"""Injects faults into concurrent imports, writes and erasures, and checks what was acknowledged.

Each writer is a fork that works until its one fault: it is killed, its connection is cut, or its
disk fills. It runs on SQLite, and on the PostgreSQL server that ANAMNESIS_TEST_URL names. That must
be a throwaway server on Linux, since a full disk makes it crash and recover.
"""

import argparse
import os
import random
import resource
import signal
import socket
import sys
import tempfile
import traceback
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import timedelta
from functools import cache
from itertools import product
from pathlib import Path

from sqlalchemy import Engine, event
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from anamnesis import AnamnesisError, Memory, StoreError
from anamnesis.jobs import running
from anamnesis.models import encoder
from anamnesis.store import jobs
from tests.helpers import everything_stored, line, new_database, write_lines

WRITERS = 3
FAULTS_A_STORE = 250
"""Then the store is checked and a new one begun, which keeps each erasure's scrub short."""
USERS = ("ana", "bo")
STATEMENTS = ("I live in Rome", "I live in Bern", "I keep bees")
IMPORTED_MESSAGES = 3
FULL_AT_BYTES = 4096
FAULTS_OF_A_FILE = {"kill": 1, "full": 1}
FAULTS_OF_A_SERVER = {"kill": 12, "cut": 12, "full": 1}
"""How often each is chosen. A server takes a second or two to recover from a full disk."""


def _warm_up() -> None:
    """The models see only a few inputs here, and the forks inherit their answers."""
    encode = encoder.Encoder.encode

    @cache
    def one(model, ids, steps):
        return encode(model, [encoder.Tokens(ids, steps)])[0]

    encoder.Encoder.encode = lambda model, found: [
        one(model, tuple(each.ids), tuple(each.steps)) for each in found
    ]
    encoder.IDLE_SECONDS = 10**6
    running.BEAT_SECONDS = 0.01
    jobs.LEASE = timedelta(seconds=0.1)
    with Memory(":memory:") as memory, tempfile.TemporaryDirectory() as folder:
        for number, pair in enumerate(product(STATEMENTS, repeat=2)):
            for text in pair:
                memory.as_user(str(number)).remember(text)
        memory.import_history(write_lines(Path(folder, "h.jsonl"), [line("Hello")]), read=False)
        memory.erase_conversation("c1")


@retry(
    retry=retry_if_exception_type(StoreError),
    wait=wait_fixed(0.1),
    stop=stop_after_delay(60),
    reraise=True,
)
def _opened(db: str, user: str) -> Memory:
    """The server may be recovering from another writer's fault."""
    return Memory(db, user=user)


def _fill_the_disk(db: str, connection) -> None:
    """A limit on the size of files stands for it. A server sets that on its own process."""
    if "://" in db:
        driver = connection.connection.driver_connection
        command = f"prlimit --pid {driver.info.backend_pid} --fsize={FULL_AT_BYTES}"
        driver.execute(f"COPY (SELECT WHERE false) TO PROGRAM '{command}'")
    else:
        resource.setrlimit(resource.RLIMIT_FSIZE, (FULL_AT_BYTES, FULL_AT_BYTES))


class Writer:
    """It logs `tried` before each step and `done` after it, with the step's unique word."""

    def __init__(self, db: str, folder: Path, number: int, seed: int) -> None:
        self._db, self._folder, self._number = db, folder, number
        self._dice = random.Random(f"{seed} {number}")
        faults = FAULTS_OF_A_SERVER if "://" in db else FAULTS_OF_A_FILE
        (self._fault,) = self._dice.choices(list(faults), list(faults.values()))
        self._statements_left = self._dice.randrange(1, 120)

    def run(self) -> None:
        with _opened(self._db, self._dice.choice(USERS)) as memory:
            event.listen(Engine, "after_cursor_execute", self._count_down)
            step = 0
            while self._statements_left > 0:
                step += 1
                with suppress(AnamnesisError):
                    self._step(memory, f"{memory.user}x{self._number}x{step}x")

    def _log(self, *words: str) -> None:
        # One file for each writer stays under the limit that stands for a full disk.
        with (self._folder / f"{self._number}.log").open("a") as file:
            print(*words, file=file)

    def _step(self, memory: Memory, word: str) -> None:
        kind = self._dice.choice(["say", "import", "remember", "erase"])
        if kind == "erase":
            if not (hits := memory.search("note", 5, role="assistant")):
                return
            word = self._dice.choice(hits).message.conversation
        self._log("tried", kind, memory.user, word)
        if kind == "say":
            memory.add_message(f"note {word}", "assistant", word)
        elif kind == "import":
            lines = [
                line(f"note {word} {n}", conversation=word, role="assistant")
                for n in range(IMPORTED_MESSAGES)
            ]
            memory.import_history(write_lines(self._folder / f"{word}.jsonl", lines))
        elif kind == "remember":
            memory.remember(self._dice.choice(STATEMENTS))
        else:
            memory.erase_conversation(word)
        self._log("done", kind, memory.user, word)

    def _count_down(self, connection, *_: object) -> None:
        self._statements_left -= 1
        if self._statements_left:
            return
        self._log("fault", self._fault, "-", "-")
        if self._fault == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        elif self._fault == "full":
            _fill_the_disk(self._db, connection)
        else:
            descriptor = connection.connection.driver_connection.fileno()
            with socket.socket(fileno=os.dup(descriptor)) as own:
                own.shutdown(socket.SHUT_RDWR)


def _inject(db: str, folder: Path, numbers: range, seed: int) -> int:
    """Returns how many writers met an error that the product had not explained."""
    endings, alive = [], 0
    for number in numbers:
        if alive == WRITERS:
            endings.append(os.wait()[1])
            alive -= 1
        alive += 1
        if not os.fork():
            try:
                Writer(db, folder, number, seed).run()
            except Exception:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
    endings += [os.wait()[1] for _ in range(alive)]
    return sum(os.waitstatus_to_exitcode(each) not in (0, -signal.SIGKILL) for each in endings)


def _check(db: str, folder: Path) -> Counter[str]:
    log = [tuple(each.split()) for path in folder.glob("*.log") for each in path.open()]
    counts = Counter(f"{stage} {kind}" for stage, kind, _, _ in log if stage != "tried")
    doomed = {word for stage, kind, _, word in log if (stage, kind) == ("tried", "erase")}
    for user in USERS:
        own = [(stage, kind, word) for stage, kind, name, word in log if name == user]
        with _opened(db, user) as memory:
            counts["BROKEN"] += len(memory.doctor(repair=True))
            held = [hit.message for hit in memory.search("note", 10**6, role="assistant")]
            mentions = sum(each.mention_count for each in memory.beliefs(include_ended=True))
        copies = Counter(message.text for message in held)
        sizes = Counter(message.conversation for message in held)
        counts["DOUBLED"] += sum(count > 1 for count in copies.values())
        counts["LEAKED"] += sum(not name.startswith(user) for name in sizes)
        for stage, kind, word in own:
            if stage == "done" and kind in ("say", "import") and word not in doomed:
                counts["LOST"] += sizes[word] != (1 if kind == "say" else IMPORTED_MESSAGES)
        remembered = Counter(stage for stage, kind, _ in own if kind == "remember")
        counts["LOST"] += max(remembered["done"] - mentions, 0)
        counts["DOUBLED"] += max(mentions - remembered["tried"], 0)
    stored = everything_stored(db)
    erased = {word for stage, kind, _, word in log if (stage, kind) == ("done", "erase")}
    counts["LEAKED"] += sum(f"note {word}".encode() in stored for word in erased)
    return counts


def _soak(server: str | None, faults: int, seed: int) -> Counter[str]:
    counts = Counter[str]()
    for first in range(0, faults, FAULTS_A_STORE):
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            db = stack.enter_context(new_database(server)) if server else f"{folder}/store/m.db"
            Memory(db).close()
            numbers = range(first, min(first + FAULTS_A_STORE, faults))
            counts["UNEXPLAINED"] += _inject(db, folder, numbers, seed)
            counts.update(_check(db, folder))
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=10_000, help="shared among the engines")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    _warm_up()
    engines = {"SQLite": None, "PostgreSQL": os.environ["ANAMNESIS_TEST_URL"]}
    failures = 0
    for name, server in engines.items():
        counts = _soak(server, given.faults // len(engines), given.seed)
        print(name, dict(sorted(counts.items())), flush=True)
        failures += sum(count for kind, count in counts.items() if kind.isupper())
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
