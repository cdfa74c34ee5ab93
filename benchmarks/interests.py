"""Whether upkeep finds what a person keeps asking about, among other people's real questions."""

import random
from datetime import timedelta
from pathlib import Path

from anamnesis import Memory
from anamnesis.jobs.learning import keep
from anamnesis.reading.reader import Reading
from anamnesis.store.backlog import Backlog
from benchmarks.common import imported, load, scratch, show
from benchmarks.filling import START

PLANTED = 6
DAYS = 90


def _pass_over(memory: Memory) -> None:
    """As a reader would that quotes none of it."""
    backlog, store = Backlog(), memory._store
    unread = store.read(lambda scope: backlog.following(scope, None, 10_000, notes=False))
    keep(memory._engine.reviser(store), backlog, [Reading(each.message) for each in unread])


def main(data: Path) -> None:
    written = load(Path(__file__).with_name("interests.json"))
    chats = load(data / "real" / "chats.json")["conversations"]
    openers = [
        chat["messages"][0]["text"] for chat in chats if chat["messages"][0]["role"] == "user"
    ]
    names, dice, found, false = list(written), random.Random(0), [], []
    for first in range(0, len(names), PLANTED):
        said = [(name, text) for name in names[first : first + PLANTED] for text in written[name]]
        said += [("", text) for text in dice.sample(openers, min(len(openers), 120))]
        dice.shuffle(said)
        step = timedelta(days=DAYS) / len(said)
        lines = [
            {
                "conversation": f"{name}/{n}",
                "role": "user",
                "text": text,
                "at": str(START + n * step),
            }
            for n, (name, text) in enumerate(said)
        ]
        with scratch() as folder, imported(folder / "m.db", lines, read=False) as memory:
            _pass_over(memory)
            memory.consolidate()
            for belief in memory.beliefs():
                evidence = memory.why(belief.id).evidence
                cited = [each.message.conversation.rpartition("/")[0] for each in evidence]
                most = max(cited, key=cited.count)
                is_planted = most and 2 * cited.count(most) > len(cited)
                (found if is_planted else false).append((most, belief.text))
    show("Planted interests found", len(dict(found)) / len(names), f"of {len(names)}")
    show("Others, of all that were added", len(false), f"of {len(found) + len(false)}")
    print("  ", "; ".join(text for _, text in found), "| Others:", "; ".join(t for _, t in false))
