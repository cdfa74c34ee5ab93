"""What the person said beside a claim, which the judge sees too: it may hold the "not any more"."""

import re
from collections.abc import Iterable

from anamnesis.text import ERASED

REACH = 140
"""Characters on each side of the quote."""
# Any other remark made the judge worse, so only those that may tell of a change are shown.
_TELLS_OF_CHANGE = re.compile(
    r"\b(?:used to|no longer|any ?more|gave up|given up|stopped|quit|instead|switched|went off)\b",
    re.IGNORECASE,
)


def aside_of(text: str, quote: tuple[int, int], others: Iterable[tuple[int, int]]) -> str:
    """What tells of a change next to a quote, up to the quotes of any other claims."""
    start, end = quote
    first, last = max(start - REACH, 0), end + REACH
    for other_start, other_end in others:
        if other_end <= start:
            first = max(first, other_end)
        elif other_start >= end:
            last = min(last, other_start)
    pieces = re.split(r"[.!?\n]+", f"{text[first:start]}\n{text[end:last]}")
    kept = (each for each in pieces if _TELLS_OF_CHANGE.search(each) and ERASED not in each)
    return ". ".join(each.strip(" ,;") for each in kept)
