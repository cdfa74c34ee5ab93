"""A simulated year of chatter, with habits planted in it."""

import random
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean

from anamnesis import Memory
from benchmarks import datasets
from benchmarks.common import Line, imported, load, scratch, show

START = datetime(2025, 1, 1, tzinfo=UTC)
CHATTER = Path(__file__).with_name("chatter.json")


def _year(data: Path, seed: int) -> tuple[list[Line], dict[str, str]]:
    """Three requests a day, some opened by a remark; and the habit of each such message."""
    shuffler, chatter = random.Random(seed), load(CHATTER)
    requests = [task["text"] for history in datasets.histories(data) for task in history["tasks"]]
    planted = shuffler.sample(sorted(chatter["habits"]), 6)
    remarks = [
        (name, shuffler.choice(chatter["habits"][name])) for name in planted for _ in range(10)
    ]
    remarks += [("", each) for each in chatter["once"]] + [
        ("", each) for each in chatter["filler"] * 8
    ]
    remarks += [("", "")] * (3 * 365 - len(remarks))
    shuffler.shuffle(remarks)
    lines = [
        {
            "conversation": f"chatter{n}",
            "id": f"chatter{n}",
            "role": "user",
            "text": f"{remark} {shuffler.choice(requests)}".strip(),
            "at": (START + timedelta(hours=8 * n)).isoformat(),
        }
        for n, (_, remark) in enumerate(remarks)
    ]
    return lines, {f"chatter{n}": name for n, (name, _) in enumerate(remarks) if name}


def _needed(memory: Memory, tasks: list[tuple[str, list[str]]]) -> float:
    found = ({b.id for b in memory.recall(text).beliefs} for text, _ in tasks)
    return mean(
        mean(each in got for each in needs) for got, (_, needs) in zip(found, tasks, strict=True)
    )


def main(data: Path) -> None:
    by_reader = by_either = found = false = 0
    before, after = [], []
    for seed, history in enumerate(datasets.histories(data)):
        lines, habit_of = _year(data, seed)
        with scratch() as folder, imported(folder / "m.db", lines, read=True) as memory:
            current = (fact for fact in history["facts"] if not fact["ended_by"])
            ids = {f["id"]: memory.remember(f["statement"], START).id for f in current}
            tasks = [
                (t["text"], [ids[e] for e in t["needs"]]) for t in history["tasks"] if t["needs"]
            ]
            memory.dump(folder / "dump.jsonl")
            with Memory(folder / "copy.db") as copy:  # Recalling would renew what is to fade.
                copy.import_history(folder / "dump.jsonl")
                before.append(_needed(copy, tasks))

            def planted_in(
                belief_id: str, memory: Memory = memory, habit_of: dict = habit_of
            ) -> list:
                return [habit_of.get(e.message.source_id) for e in memory.why(belief_id).evidence]

            by_reader += len({name for b in memory.beliefs() for name in planted_in(b.id)} - {None})
            memory.consolidate()
            cited = {belief: planted_in(belief.id) for belief in memory.beliefs()}
            by_either += len({name for names in cited.values() for name in names} - {None})
            habits = (names for b, names in cited.items() if b.origin == "system")
            found += len({max(names, key=names.count) for names in habits} - {None})
            wrong = [
                b.text
                for b, names in cited.items()
                if b.origin == "system" and names.count(None) * 2 > len(names)
            ]
            false += len(wrong)
            after.append(_needed(memory, tasks))
    show(f"Planted habits that consolidation found, of {6 * len(before)}", found)
    show(
        "  cited by any belief",
        by_either,
        f"before consolidation: {by_reader}",
    )
    show("False habits added", false)
    show("Needed belief in the top 5", mean(after), f"before consolidation: {mean(before):.3f}")
