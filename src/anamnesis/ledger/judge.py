"""Says how a later claim bears on an earlier one."""

from collections.abc import Sequence
from typing import Protocol

from anamnesis.claims import OBSERVER, Claim
from anamnesis.models.encoder import encoder
from anamnesis.models.language import is_foreign
from anamnesis.models.pairs import INDEPENDENT, PARTLY, REPLACES, SAME, compare
from anamnesis.models.runtime import Floats
from anamnesis.records import Verdict
from anamnesis.vocabulary import Ruling

Pairs = Sequence[tuple[Claim, Claim]]
"""Each is an earlier claim and a later one."""


class Judge(Protocol):
    def judge(self, pairs: Pairs) -> list[Verdict]:
        """A verdict for each pair, in order."""


class LocalJudge:
    def judge(self, pairs: Pairs) -> list[Verdict]:
        evident = [_evident(earlier, later) for earlier, later in pairs]
        # People repeat themselves, and the model needs to see each pair of wordings only once.
        open_ = {_meanings(pair) for pair, found in zip(pairs, evident, strict=True) if not found}
        wordings = sorted(open_)
        rulings = dict(zip(wordings, map(_ruling, compare(wordings) if open_ else ()), strict=True))
        return [
            found or Verdict(pair[0].id, pair[1].id, *rulings[_meanings(pair)], "local")
            for pair, found in zip(pairs, evident, strict=True)
        ]


def _meanings(pair: tuple[Claim, Claim]) -> tuple[str, str]:
    return pair[0].statement.meaning, pair[1].statement.meaning


def _evident(earlier: Claim, later: Claim) -> Verdict | None:
    if _plain(earlier.statement.meaning) == _plain(later.statement.meaning):
        return Verdict(earlier.id, later.id, "same", 1.0, "wording")
    if later.reader == OBSERVER:
        return Verdict(earlier.id, later.id, "independent", 1.0, OBSERVER)
    # The model reads only English, and its guess on anything else could end a true belief.
    if is_foreign(earlier.statement.meaning) or is_foreign(later.statement.meaning):
        return Verdict(earlier.id, later.id, "independent", 0.0, "language")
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
