"""`python -m training` rebuilds everything; name a part to rebuild that alone."""

import argparse

from anamnesis.models.embedder import EMBEDDERS
from training import graphs, heads, judge, reader

PARTS = {"graphs": graphs.main, "reader": reader.main, "judge": judge.main}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("part", nargs="?", choices=[*PARTS, *EMBEDDERS])
chosen = parser.parse_args().part
for name in [chosen] if chosen else [*PARTS, *EMBEDDERS]:
    print(f"== {name}", flush=True)
    if name in PARTS:
        PARTS[name]()
    else:
        heads.main(name)
