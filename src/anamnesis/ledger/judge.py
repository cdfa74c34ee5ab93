"""Says how a later claim bears on an earlier one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from anamnesis.claims import OBSERVER, Claim
from anamnesis.models import multilingual
from anamnesis.models.encoder import encoder
from anamnesis.models.language import is_foreign, is_unreadable
from anamnesis.models.pairs import INDEPENDENT, PARTLY, REPLACES, SAME, compare
from anamnesis.models.runtime import Floats
from anamnesis.records import Verdict
from anamnesis.vocabulary import RULINGS, Ruling

STANDS = 0.9
"""The chance from which a part of a belief is taken to be untouched."""
_TWO_CLAUSES = re.compile(r"(?P<first>(?:I|My)\b.{5,80}?),? and (?P<second>(?:I|my)\b.{5,80})")
_TWO_OBJECTS = re.compile(
    r"(?P<verb>I(?:'m \w+ to| really \w+| \w+)) (?P<first>(?:\S+ ){0,2}\S+) and "
    r"(?P<second>(?:\S+ ){0,2}\S+)"
)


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
        mixed = [each for each in open_ if is_foreign(each[0]) or is_foreign(each[1])]
        english = sorted(set(open_) - set(mixed))
        rulings = dict(zip(english, map(_ruling, compare(english) if english else ()), strict=True))
        for wordings, (ruling, confidence) in rulings.items():
            if ruling == "replaces" and _leaves_a_part(*wordings):
                rulings[wordings] = "unsure", confidence
        if mixed:
            chances = multilingual.compare([each[:2] for each in mixed])
            rulings |= zip(mixed, map(_ruling_across_languages, chances), strict=True)
        return [
            verdict or pair.ruled(*rulings[pair.wordings], "local") for pair, verdict in evident
        ]


def _evident(pair: Pair) -> Verdict | None:
    earlier, later, _ = pair.wordings
    if _plain(earlier) == _plain(later):
        return pair.ruled("same", 1.0, "wording")
    if pair.later.reader == OBSERVER:
        return pair.ruled("independent", 1.0, OBSERVER)
    # A guess on a language that the models were not taught could end a true belief.
    if is_unreadable(earlier) or is_unreadable(later):
        return pair.ruled("independent", 0.0, "language")
    return None


def _leaves_a_part(earlier: str, later: str, aside: str) -> bool:
    """The model often misses that one of two facts still holds, so it is asked about each."""
    if both := _TWO_CLAUSES.fullmatch(earlier):
        parts = [both["first"], both["second"]]
    elif both := _TWO_OBJECTS.fullmatch(earlier):
        parts = [f"{both['verb']} {both['first']}", f"{both['verb']} {both['second']}"]
    else:
        return False
    return bool(compare([(part, later, aside) for part in parts])[:, INDEPENDENT].max() >= STANDS)


def _plain(text: str) -> str:
    return " ".join(text.casefold().replace("’", "'").split()).rstrip(" .!")


def _ruling(chances: Floats) -> tuple[Ruling, float]:
    # A change to one part of a belief disputes it, and does not end the rest.
    unsure = chances[REPLACES] + chances[PARTLY]
    return _first_passed("judge", chances[SAME], chances[REPLACES], unsure, chances[INDEPENDENT])


def _ruling_across_languages(chances: Floats) -> tuple[Ruling, float]:
    same, independent, replaces = chances
    return _first_passed("languages", same, replaces, replaces, independent)


def _first_passed(adapter: str, *chances: float) -> tuple[Ruling, float]:
    """`chances` are in the order of `RULINGS`."""
    heads = encoder(adapter).heads
    for ruling, chance in zip(RULINGS[:-1], chances, strict=False):
        if chance >= heads[f"threshold.{ruling}"][0]:
            return ruling, round(float(chance), 3)
    return "independent", round(float(chances[-1]), 3)
