"""What the benchmarks share."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean, median
from typing import Any

from anamnesis import Belief, Memory

Line = dict[str, Any]
Cited = list[tuple[Belief, set[str]]]
"""Beliefs, each with the ids that its messages had in the imported file."""
Scores = dict[str, list[float]]
COMMAND = [sys.executable, "-m", "anamnesis"]


def show(name: str, value: float, beside: str = "") -> None:
    figure = f"{value:,.0f}" if value >= 100 or isinstance(value, int) else f"{value:.3g}"
    print(f"  {name:<58}{figure:>9}  {beside}".rstrip(), flush=True)


def show_shares(scores: Scores) -> None:
    for name, values in sorted(scores.items()):
        show(name, float(mean(values)), f"of {len(values)}")


def cited(memory: Memory) -> Cited:
    return [
        (belief, {each.message.source_id for each in memory.why(belief.id).evidence})
        for belief in memory.beliefs(include_ended=True)
    ]


def load(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def write_lines(path: Path, lines: Iterable[Line]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(line) + "\n" for line in lines)
    return path


def imported(db: Path, lines: Iterable[Line], *, read: bool) -> Memory:
    memory = Memory(db)
    memory.import_history(write_lines(db.with_suffix(".jsonl"), lines), read=read)
    return memory


def median_milliseconds(call: Callable[[str], object], arguments: Iterable[str]) -> float:
    times = []
    for argument in arguments:
        started = time.perf_counter()
        call(argument)
        times.append(1000 * (time.perf_counter() - started))
    return median(times)


def measured(command: list[str]) -> tuple[str, float, float]:
    """A new process's output, its seconds, and its peak memory in MB. Needs Linux."""
    # A child inherits its parent's peak, so a small process of its own starts the command.
    starter = (
        "import resource, subprocess, sys, time; started = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True); seconds = time.perf_counter() - started;"
        "print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    )
    quiet = {"MEM0_TELEMETRY": "False", "ANONYMIZED_TELEMETRY": "False"}
    quiet |= {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    output = subprocess.check_output(
        [sys.executable, "-S", "-c", starter, *command], text=True, env=os.environ | quiet
    )
    printed, _, figures = output.rstrip().rpartition("\n")
    seconds, megabytes = map(float, figures.split())
    return printed, seconds, megabytes
