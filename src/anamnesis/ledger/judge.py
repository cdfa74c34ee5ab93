"""Says how a later claim bears on an earlier one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from anamnesis.claims import OBSERVER, Claim
from anamnesis.models.encoder import encoder
from anamnesis.models.language import is_foreign
from anamnesis.models.pairs import INDEPENDENT, PARTLY, REPLACES, SAME, compare
from anamnesis.models.runtime import Floats
from anamnesis.records import Verdict
from anamnesis.vocabulary import Ruling


@dataclass(frozen=True)
class Pair:
    """`aside` is what else the person said beside the later claim."""

    earlier: Claim
    later: Claim
    aside: str = ""

    @property
    def wordings(self) -> tuple[str, str, str]:
        return self.earlier.statement.meaning, self.later.statement.meaning, self.aside

    def ruled(self, ruling: Ruling, confidence: float, judge: str) -> Verdict:
        return Verdict(self.earlier.id, self.later.id, ruling, confidence, judge)


class Judge(Protocol):
    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        """A verdict for each pair, in order."""


class LocalJudge:
    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        evident = [(pair, _evident(pair)) for pair in pairs]
        # People repeat themselves, and the model needs to see each pair of wordings only once.
        open_ = sorted({pair.wordings for pair, verdict in evident if not verdict})
        rulings = dict(zip(open_, map(_ruling, compare(open_) if open_ else ()), strict=True))
        return [
            verdict or pair.ruled(*rulings[pair.wordings], "local") for pair, verdict in evident
        ]


def _evident(pair: Pair) -> Verdict | None:
    earlier, later, _ = pair.wordings
    if _plain(earlier) == _plain(later):
        return pair.ruled("same", 1.0, "wording")
    if pair.later.reader == OBSERVER:
        return pair.ruled("independent", 1.0, OBSERVER)
    # The model reads only English, and its guess on anything else could end a true belief.
    if is_foreign(earlier) or is_foreign(later):
        return pair.ruled("independent", 0.0, "language")
    return None


def _plain(text: str) -> str:
    return " ".join(text.casefold().replace("’", "'").split()).rstrip(" .!")


def _ruling(chances: Floats) -> tuple[Ruling, float]:
    heads = encoder("judge").heads
    # A change to one part of a belief disputes it, and does not end the rest.
    in_order: dict[Ruling, float] = {
        "same": chances[SAME],
        "replaces": chances[REPLACES],
        "unsure": chances[REPLACES] + chances[PARTLY],
    }
    for ruling, chance in in_order.items():
        if chance >= heads[f"threshold.{ruling}"][0]:
            return ruling, round(float(chance), 3)
    return "independent", round(float(chances[INDEPENDENT]), 3)
