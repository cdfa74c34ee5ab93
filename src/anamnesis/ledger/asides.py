"""What the person said beside a claim, which the judge sees too: it may hold the "not any more"."""

import re
from collections.abc import Iterable

from anamnesis.text import ERASED, FIRST_PERSON

REACH = 140
"""Characters on each side of the quote."""
LEAST_WORDS = 3


def aside_of(text: str, quote: tuple[int, int], others: Iterable[tuple[int, int]]) -> str:
    """The sentences about the person next to a quote, up to the quotes of any other claims."""
    start, end = quote
    first, last = max(start - REACH, 0), end + REACH
    for other_start, other_end in others:
        if other_end <= start:
            first = max(first, other_end)
        elif other_start >= end:
            last = min(last, other_start)
    pieces = re.split(r"[.!?\n]+", f"{text[first:start]}\n{text[end:last]}")
    kept = (
        each.strip(" ,;") for each in pieces if FIRST_PERSON.search(each) and ERASED not in each
    )
    return ". ".join(each for each in kept if len(each.split()) >= LEAST_WORDS)
