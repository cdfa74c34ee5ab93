"""Says how a later claim bears on an earlier one."""

import re
from collections.abc import Sequence
from typing import Protocol

from anamnesis.claims import OBSERVER, Claim
from anamnesis.models.encoder import encoder
from anamnesis.models.language import is_foreign
from anamnesis.models.pairs import INDEPENDENT, PARTLY, REPLACES, SAME, compare
from anamnesis.models.runtime import Floats
from anamnesis.records import Verdict
from anamnesis.vocabulary import Ruling


class Judge(Protocol):
    def judge(self, earlier: Sequence[Claim], later: Claim) -> list[Verdict]: ...


class LocalJudge:
    def judge(self, earlier: Sequence[Claim], later: Claim) -> list[Verdict]:
        evident = [verdict for claim in earlier if (verdict := _evident(claim, later))]
        settled = {verdict.earlier for verdict in evident}
        open_ = [claim for claim in earlier if claim.id not in settled]
        if not open_:
            return evident
        chances = compare([(claim.statement.meaning, later.statement.meaning) for claim in open_])
        return evident + [
            Verdict(claim.id, later.id, *_ruling(row), "local")
            for claim, row in zip(open_, chances, strict=True)
        ]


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
    return re.sub(r"[\s.!]+$", "", " ".join(text.casefold().replace("’", "'").split()))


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
