"""Examples for the check on wording, from `statements.txt`, which has another author."""

import random
from pathlib import Path

import numpy as np

from anamnesis.models.embedder import embedder
from training.examples import Inference

NEAREST = slice(3, 12)
"""The very nearest statements are skipped, since they may well follow too."""


def _stated(data: Path) -> list[Inference]:
    """A line is `context ||| message ||| statements`. The context holds `U:` and `A:` turns."""
    found = []
    for line in (data / "statements.txt").read_text(encoding="utf-8").splitlines():
        if line.count(" ||| ") != 2:
            continue
        context, said, statements = line.split(" ||| ")
        earlier, _, asked = context.removeprefix("-").rpartition("A: ")
        if statements != "none" and (not context.startswith("U: ") or asked != context):
            said = f"{earlier.removeprefix('U: ')}{said}"
            found += [
                Inference(asked, said, each, follows=True) for each in statements.split(" ; ")
            ]
    return found


def inferences_in(data: Path, count: int, shuffler: random.Random) -> list[Inference]:
    """That many which follow, and a third as many in which a like statement has been swapped in."""
    stated = shuffler.sample(_stated(data), count)
    vectors = embedder("english").embed_all([each.statement for each in stated])
    swapped = []
    for each, vector in zip(stated[: count // 3], vectors, strict=False):
        other = stated[shuffler.choice(np.argsort(-vectors @ vector)[NEAREST].tolist())]
        if other.said != each.said:
            swapped.append(Inference(each.asked, each.said, other.statement, follows=False))
    return stated + swapped
