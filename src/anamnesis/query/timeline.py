"""What began and ended over a stretch of time."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from anamnesis.query.graph import project_names
from anamnesis.records import Belief, Diff, Month


def timeline(
    found: Sequence[Belief], since: datetime | None, until: datetime | None
) -> list[Month]:
    """Only months in which something began or ended, or a project was last spoken of."""
    months: dict[str, Month] = {}
    spans: dict[str, list[str]] = defaultdict(list)

    def month(moment: datetime | None) -> Month | None:
        if moment is None or not _is_within(moment, since, until):
            return None
        return months.setdefault(_period(moment), Month(_period(moment), [], [], []))

    names = project_names(found)
    for belief in found:
        if began := month(belief.valid_from):
            began.began.append(belief)
        if ended := month(belief.valid_to):
            ended.ended.append(belief)
        if belief.id in names:
            month(belief.last_seen)
            spans[names[belief.id]] += map(
                _period, (belief.valid_from, belief.valid_to or belief.last_seen)
            )
    for period, each in months.items():
        each.projects.extend(
            name for name, seen in spans.items() if min(seen) <= period <= max(seen)
        )
    return [months[period] for period in sorted(months)]


def _period(moment: datetime) -> str:
    return moment.isoformat()[:7]


def diff(found: Sequence[Belief], since: datetime | None, until: datetime | None) -> Diff:
    return Diff(
        [belief for belief in found if _is_within(belief.valid_from, since, until)],
        [belief for belief in found if _is_within(belief.valid_to, since, until)],
    )


def _is_within(moment: datetime | None, since: datetime | None, until: datetime | None) -> bool:
    return moment is not None and (since or moment) <= moment <= (until or moment)


def lineages(found: Sequence[Belief]) -> list[list[Belief]]:
    """Those that have changed come first, and among them the latest."""
    by_id, successors = {each.id: each for each in found}, {each.superseded_by for each in found}
    chains = [[each] for each in found if each.id not in successors]
    for chain in chains:
        while (later := by_id.get(chain[-1].superseded_by or "")) and len(chain) <= len(found):
            chain.append(later)
    return sorted(chains, key=lambda chain: (len(chain) > 1, chain[-1].valid_from), reverse=True)
