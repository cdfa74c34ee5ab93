"""Whether recall returns the beliefs that a request needs, and nothing when it needs none."""

import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import numpy as np

from anamnesis import Memory, times
from anamnesis.index.snapshot import Snapshot
from anamnesis.models.embedder import embedder
from anamnesis.models.heads import heads
from anamnesis.query import omission
from benchmarks import datasets
from benchmarks.common import imported, load, scratch, show
from benchmarks.reading import cited, matching

PREFEVAL_DRAWS = 4
VITAL = re.compile("(?i)allerg|intoleran|diabet|coeliac|celiac|asthma|pregnan|medic|injur|migraine")


@dataclass(frozen=True)
class Trial:
    """A memory, and requests with, for each fact that they need, the beliefs that state it."""

    memory: Memory
    tasks: list[tuple[str, list[set[str]]]]
    now: datetime


def _remembered(data: Path, folder: Path) -> Iterator[Trial]:
    for number, history in enumerate(datasets.histories(data)):
        memory = Memory(folder / f"remembered-{number}.db")
        ids = {
            f["id"]: memory.remember(f["statement"]).id
            for f in history["facts"]
            if not f["ended_by"]
        }
        tasks = [
            (task["text"], [{ids[each]} for each in task["needs"]]) for task in history["tasks"]
        ]
        yield Trial(memory, tasks, times.now())


def _imported(data: Path, folder: Path) -> Iterator[Trial]:
    """Here beliefs differ in age and confidence, and some repeat each other."""
    for number, history in enumerate(datasets.histories(data)):
        memory = imported(folder / f"imported-{number}.db", history["lines"], read=True)
        found = cited(memory)
        ids = {
            f["id"]: {b.id for b in matching(found, f["messages"], f["keywords"])}
            for f in history["facts"]
        }
        tasks = [(task["text"], [ids[each] for each in task["needs"]]) for task in history["tasks"]]
        yield Trial(memory, tasks, memory.stats().last_message)


def _draws(data: Path) -> Iterator[list[dict[str, str]]]:
    topics = [load(path) for path in sorted((data / "prefeval").glob("*.json"))]
    for draw in range(PREFEVAL_DRAWS):
        shuffler = random.Random(draw)
        yield [pair for topic in topics for pair in shuffler.sample(topic, 5)]


def _prefeval(data: Path, folder: Path) -> Iterator[Trial]:
    for draw, pairs in enumerate(_draws(data)):
        memory = Memory(folder / f"prefeval-{draw}.db")
        for pair in pairs:
            memory.remember(pair["preference"])
        # One that was merged into another counts as lost, even if the two say the same.
        held = {belief.text: belief.id for belief in memory.beliefs()}
        tasks = [(pair["question"], [{held.get(pair["preference"].strip(), "")}]) for pair in pairs]
        yield Trial(memory, tasks, times.now())


def _described(trial: Trial) -> Snapshot:
    return trial.memory._answers.snapshot("english")


Recaller = Callable[[Trial, Snapshot, str], list[str]]


def _product(trial: Trial, _: Snapshot, request: str) -> list[str]:
    return [belief.id for belief in trial.memory.recall(request, limit=5, renew=False).beliefs]


def _nearest(vectors: np.ndarray, request: str) -> np.ndarray:
    return np.argsort(-vectors @ embedder("english").embed(request))[:5]


def _vectors(_: Trial, held: Snapshot, request: str) -> list[str]:
    cosines = held.traits.vectors @ embedder("english").embed(request)
    return [held.beliefs[row].id for row in held.best_first(cosines, held.selected, 5)]


def _unstopped(_: Trial, held: Snapshot, request: str) -> list[str]:
    """Always five, ranked by the heads that make recall's shortlist."""
    model = heads("english")
    bearing = model.bearing(model.request(embedder("english").embed(request)), held.traits)
    return [held.beliefs[row].id for row in held.best_first(bearing, held.selected, 5)]


def _at_the_time(trial: Trial, held: Snapshot, request: str) -> list[str]:
    weighed = omission.weigh(held, omission.Request(request, None, trial.now), "english")
    return [belief.id for belief, _ in islice(omission.ranked(weighed), 5)]


ABLATIONS = {
    "with every factor": {"STAKES": omission.STAKES},
    "without stakes": {"STAKES": np.ones(3, np.float32)},
    "without freshness": {"freshness": lambda held, now, rows: np.ones(len(rows), np.float32)},
    "without novelty": {"DUPLICATE": 1 - 1e-6},
}


def _vital(trial: Trial, held: Snapshot) -> Trial:
    """With only the needs that guard against harm."""
    ids = {each.id for each in held.beliefs if VITAL.search(each.text)}
    tasks = [(request, [each for each in needs if each & ids]) for request, needs in trial.tasks]
    return replace(trial, tasks=[task for task in tasks if task[1]])


def _scores(trials: list[tuple[Trial, Snapshot]], recaller: Recaller) -> tuple[float, float]:
    needed, silent = [], []
    for trial, held in trials:
        for request, needs in trial.tasks:
            found = set(recaller(trial, held, request))
            if needs:
                needed.append(mean(bool(found & each) for each in needs))
            else:
                silent.append(not found)
    return float(mean(needed or [0])), float(mean(silent or [0]))


def _show_losses(memories: list[Memory]) -> None:
    found = [belief for each in memories for belief in each.beliefs(include_ended=True)]
    said = sum(belief.mention_count for belief in found)
    show("  preferences merged into another", (said - len(found)) / said, f"of {said}")
    show("  preferences ended by another", sum(bool(each.valid_to) for each in found) / said)


def _show_unjudged(data: Path) -> None:
    """A vector store has no judge, so it loses no preference to one."""
    embed, found = embedder("english").embed, []
    for pairs in _draws(data):
        vectors = np.stack([embed(pair["preference"]) for pair in pairs])
        for row, pair in enumerate(pairs):
            found.append(row in _nearest(vectors, pair["question"]))
    show("  vectors over every preference, with no judge", mean(found))


def main(data: Path) -> None:
    with scratch() as folder:
        for name, build in (
            ("Histories", _remembered),
            ("PrefEval", _prefeval),
            ("Histories, imported", _imported),
        ):
            trials = [(trial, _described(trial)) for trial in build(data, folder)]
            (needed, silent), plain = _scores(trials, _product), _scores(trials, _vectors)
            show(f"{name}: needed belief in the top 5", needed, f"vectors: {plain[0]:.3f}")
            show("  always five, by the heads alone", _scores(trials, _unstopped)[0])
            if build is _prefeval:
                _show_losses([trial.memory for trial, _ in trials])
                _show_unjudged(data)
            if silent:
                show(f"{name}: silence on impersonal requests", silent, f"vectors: {plain[1]:.3f}")
            vital = [(_vital(trial, held), held) for trial, held in trials]
            count = sum(len(trial.tasks) for trial, _ in vital)
            for label, changed in ABLATIONS.items():
                with patch.multiple(omission, **changed):
                    harm = f"on health: {_scores(vital, _at_the_time)[0]:.3f} of {count}"
                    show(f"  {label}", _scores(trials, _at_the_time)[0], harm)
            for trial, _ in trials:
                trial.memory.close()
