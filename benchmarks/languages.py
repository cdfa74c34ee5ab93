"""Reading, judging and recall for people who write other languages."""

from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from benchmarks import datasets, facts, people
from benchmarks.common import Scores, cited, imported, scratch, show_shares


def _scores(life: people.Life) -> Scores:
    scores: Scores = defaultdict(list)
    with scratch() as folder, imported(folder / "m.db", life["lines"], read=True) as memory:
        found = cited(memory)
        facts.score(found, life["facts"], scores)
        for trap in life["traps"]:
            citing = (b.text.lower() for b, sources in found if trap["message"] in sources)
            scores["Traps taken"].append(
                any(w.lower() in e for e in citing for w in trap["keywords"])
            )
        recalled: Scores = defaultdict(list)
        people.score(memory, life, *people.drawn(memory, life), recalled)
    return scores | ({"Needed": recalled["Needed"]} if recalled["Needed"] else {})


def main(data: Path) -> None:
    together: Scores = defaultdict(list)
    for life in datasets.lives(data / "languages"):
        scores = _scores(life)
        show_shares({f"Found in {life['language']}": scores["Found"]})
        for name, values in scores.items():
            together[name] += values
    show_shares(together)
    with ExitStack() as stack:  # The product passes over these two, so here it is made to try.
        for module in ("reading.local", "ledger.judge"):
            stack.enter_context(patch(f"anamnesis.{module}.is_unreadable", return_value=False))
        for life in datasets.lives(Path(__file__).with_name("untrained")):
            print(f" Not trained on: {life['language']}")
            show_shares(_scores(life))
