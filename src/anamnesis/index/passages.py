"""The pieces in which a message is indexed and shown."""

from collections.abc import Collection

from anamnesis.records import Message
from anamnesis.terms import WORD, word_terms
from anamnesis.text import SENTENCE_END, one_line

PASSAGE_CHARACTERS = 900
SNIPPET_CHARACTERS = 240
SENTENCE_REACH = 200
"""How much further a snippet goes at each end, to take in the whole of a sentence."""


def searchable(message: Message) -> str:
    return f"{message.text}\n\n{message.attachments}" if message.attachments else message.text


def passage_end(text: str, start: int) -> int:
    """Ends at a line, a sentence or a word, if there is one in the passage's second half."""
    limit = start + PASSAGE_CHARACTERS
    if limit >= len(text):
        return len(text)
    for boundary in ("\n", ". ", "。", " ", "，"):
        if (found := text.rfind(boundary, limit - PASSAGE_CHARACTERS // 2, limit)) >= 0:
            return found + len(boundary)
    return limit


def snippet(message: Message, start: int, wanted: Collection[int]) -> str:
    """The sentences of the passage at `start` that hold most of the wanted terms."""
    text = searchable(message)
    if len(text) <= SNIPPET_CHARACTERS:
        return one_line(text, 2 * SNIPPET_CHARACTERS)
    matches = [
        (word.start() + (place % len(word[0]) if len(word[0]) > 40 else 0), term)
        for word in WORD.finditer(text, start, passage_end(text, start))
        for place, term in enumerate(word_terms(word[0]))
        if term in wanted
    ]
    lead = SNIPPET_CHARACTERS // 4

    def covered(at: int) -> int:
        return len({term for place, term in matches if 0 <= place - at < 2 * lead})

    centre = max((at for at, _ in matches), key=covered, default=start)
    earliest = max(centre - SENTENCE_REACH, 0)
    before = [each.end() for each in SENTENCE_END.finditer(text, earliest, centre)]
    is_whole = bool(before) or earliest == 0
    begin = (
        max(before, default=0) if is_whole else text.find(" ", centre - lead, centre) + 1 or centre
    )
    least = max(begin + SNIPPET_CHARACTERS // 2, centre + lead)
    farthest = min(least + SENTENCE_REACH, len(text))
    after = SENTENCE_END.search(text, least, farthest)
    end = after.end() if after else farthest
    shown = one_line(text[begin:end], PASSAGE_CHARACTERS)
    return ("" if is_whole else "…") + shown + ("" if after or end == len(text) else "…")
