"""Starts three PostgreSQL nodes, fails the primary twice while writing, and checks every write.

With ANAMNESIS_TEST_URL set it uses that cluster instead, and fails it with the commands given.
"""

import argparse
import os
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from anamnesis import AnamnesisError, Memory, display, ids
from drill.patroni import cluster

WRITES, FAIL_AT = 200, 60
Step = Callable[[], object]


def _survives(memory: Memory, name: str, fail: Step, mend: Step) -> bool:
    acknowledged, longest = [], 0.0
    memory.remember("I am warming the models up")
    for number in range(WRITES):
        if number == FAIL_AT:
            threading.Timer(0.05, fail).start()  # So that it falls in the middle of a write.
        text, started = f"I keep ticket {number} from the drill.", time.monotonic()
        try:
            if number % 4:
                memory.add_message(text, read=False)
            else:
                memory.remember(text)
            acknowledged.append(text)
        except AnamnesisError as error:
            print(f"  {error}")
        longest = max(longest, time.monotonic() - started)
    mend()
    stored = Counter(hit.message.text for hit in memory.search("ticket", 2 * WRITES))
    kept, twice = sum(each in stored for each in acknowledged), sum(n > 1 for n in stored.values())
    retries = sum(each.action == "retry" for each in memory.audit(10 * WRITES))
    findings = memory.doctor()
    print(
        f"{name}: {len(acknowledged)} of {WRITES} acknowledged, {kept} stored, {twice} twice; "
        f"longest stall {longest:.1f} s; {retries} retried; doctor: {findings or 'in order'}",
        flush=True,
    )
    return kept == WRITES and not twice and not findings


@contextmanager
def _inspected_every_second(memory: Memory) -> Iterator[None]:
    stopped = threading.Event()

    def inspect() -> None:
        while not stopped.wait(1):
            memory.ops()

    memory.ops()
    (thread := threading.Thread(target=inspect)).start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()


def _run(url: str, faults: Iterable[tuple[str, Step, Step]]) -> bool:
    with Memory(url) as memory, Memory(url) as watcher:
        with _inspected_every_second(watcher):
            passed = [_survives(memory.as_user(f"drill-{ids.fresh()}"), *each) for each in faults]
        found = memory.as_user("system").beliefs(include_ended=True)
        print(
            display.section(
                "The ops agent recorded", (f"{b.valid_from:%H:%M:%S} {b.text[:110]}" for b in found)
            )
        )
    return all(passed) and any(each.valid_to for each in found)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--fault", nargs=2, action="append", metavar=("FAIL", "MEND"), help="two shell commands"
    )
    given, url = parser.parse_args().fault, os.environ.get("ANAMNESIS_TEST_URL")
    if bool(given) != bool(url):
        parser.error("--fault and ANAMNESIS_TEST_URL go together")
    if not url:
        with cluster() as started:
            return _run(started.url, started.faults())
    shell = partial(subprocess.run, shell=True, check=True)
    return _run(url, [(fail, partial(shell, fail), partial(shell, mend)) for fail, mend in given])


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
