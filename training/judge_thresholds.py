"""Chooses the judge's thresholds on held-out examples, by how often each may be wrong."""

import numpy as np

from anamnesis.models.pairs import INDEPENDENT, PARTLY, REPLACES, SAME, compare, support
from anamnesis.models.runtime import Floats
from training.examples import inferences, is_held_out
from training.judge_lives import is_clear, meetings
from training.judge_pairs import pairs_in

# The shares of held-out look-alikes that a threshold may get wrong.
WRONGLY_ENDED = 0.02
WRONGLY_MERGED = 0.002
NEEDLESSLY_DISPUTED = 0.08
WRONGLY_DROPPED = 0.02
HIGHEST_SUPPORT = 0.3
"""An LLM's real claims score lower than the held-out ones, and a higher bar dropped too many."""


def _bar(name: str, wanted: Floats, unwanted: Floats, allowed: float, least: float) -> float:
    threshold = max(least, float(np.quantile(unwanted, 1 - allowed)))
    print(f"{name}: threshold {threshold:.3f} catches {np.mean(wanted >= threshold):.3f}")
    return threshold


def _for_rulings() -> dict[str, float]:
    pairs = pairs_in("judge", "judge-hard", "changes", "changes-again", held_out=True)
    chances = compare([(earlier, later, "") for earlier, later, _ in pairs])
    labels = np.array([label for *_, label in pairs])
    print(f"accuracy {np.mean(chances.argmax(1) == labels):.3f} on {len(labels)} pairs")
    ends, merges = chances[:, REPLACES], chances[:, SAME]
    changes = ends + chances[:, PARTLY]
    is_change, is_same, is_other = labels == REPLACES, labels == SAME, labels == INDEPENDENT
    return {
        "replaces": _bar("replaces", ends[is_change], ends[~is_change], WRONGLY_ENDED, 0.5),
        "unsure": _bar("unsure", changes[is_change], changes[is_other], NEEDLESSLY_DISPUTED, 0.2),
        "same": _bar("same", merges[is_same], merges[~is_same], WRONGLY_MERGED, 0.9),
    }


def _for_support() -> float:
    cases = [each for each in inferences() if is_held_out(each.said)]
    chances = support([(each.asked, each.said, each.statement) for each in cases])
    follows = np.array([each.follows for each in cases])
    threshold = min(HIGHEST_SUPPORT, float(np.quantile(chances[follows], WRONGLY_DROPPED)))
    stopped = np.mean(chances[~follows] < threshold)
    print(f"support: threshold {threshold:.3f} stops {stopped:.3f} of what does not follow")
    return threshold


def _report_on_lives(threshold: float) -> None:
    """Where the changes in held-out lives are lost, once the reader has drawn both claims."""
    found = [each for each in meetings(held_out=True) if is_clear(each)]
    is_ended = compare([each.wordings for each in found])[:, REPLACES] >= threshold
    is_change = np.array([each.label == REPLACES for each in found])
    is_candidate = np.array([each.rank is not None for each in found])
    print(
        f"lives: of {is_change.sum()} changes, {(is_change & ~is_candidate).sum()} were not "
        f"candidates and {(is_change & is_candidate & ~is_ended).sum()} were misjudged; "
        f"{(~is_change & is_ended).sum()} of {(~is_change).sum()} other pairs ended a belief"
    )


def thresholds() -> dict[str, float]:
    chosen = _for_rulings() | {"support": _for_support()}
    _report_on_lives(chosen["replaces"])
    return {f"threshold.{name}": value for name, value in chosen.items()}
