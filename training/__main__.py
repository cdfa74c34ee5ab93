"""Rebuilds all the weights, or the one part that is named."""

import argparse
import shutil
from functools import partial
from pathlib import Path

from anamnesis.models.embedder import EMBEDDERS
from training import bridge, graphs, heads, judge, languages, reader
from training.fitting import CHECKPOINTS

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "data", type=Path, help="the folder that holds coding-prompts.jsonl and statements.txt"
)
parser.add_argument(
    "part", nargs="?", choices=["graphs", "reader", *EMBEDDERS, "bridge", "judge", "languages"]
)
given = parser.parse_args()

# The judge comes last, since it learns from what the reader draws and the heads propose.
parts = {"graphs": graphs.main, "reader": partial(reader.main, given.data)}
parts |= {name: partial(heads.main, name, given.data) for name in EMBEDDERS}
parts["bridge"] = bridge.main
parts["judge"] = partial(judge.main, given.data)
parts["languages"] = languages.main
for name in [given.part] if given.part else parts:
    print(f"== {name}", flush=True)
    parts[name]()
if not given.part:
    shutil.rmtree(CHECKPOINTS)
