"""`python -m benchmarks DATA` runs them all; name some to run those alone."""

import argparse
import os
from importlib import import_module
from pathlib import Path

NAMES = (
    "facts",
    "memora",
    "people",
    "coding",
    "languages",
    "secrets",
    "interests",
    "reading",
    "assistant",
    "revision",
    "recall",
    "search",
    "large",
    "speed",
    "writes",
    "peers",
    "llm",
    "sources",
    "identity",
    "upkeep",
    "api",
    "web",
    "cluster",
)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the folder that docs/benchmarks.md describes")
parser.add_argument("names", nargs="*", metavar="name", help=", ".join(NAMES))
for option in ("--reader", "--judge", "--base-url"):
    parser.add_argument(option, help="as for `anamnesis import`, to score a provider's model")
given = parser.parse_args()
for setting in ("reader", "judge", "base_url"):
    if value := getattr(given, setting) or (setting == "judge" and given.reader):
        os.environ[f"ANAMNESIS_{setting.upper()}"] = value
if unknown := set(given.names) - set(NAMES):
    parser.error(f"there is no benchmark {', '.join(unknown)}")
for name in given.names or NAMES:
    print(name.capitalize(), flush=True)
    import_module(f"benchmarks.{name}").main(given.data)
