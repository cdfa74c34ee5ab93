"""The pieces in which a message is indexed and shown."""

from collections.abc import Collection

from anamnesis.records import Message
from anamnesis.terms import WORD, word_terms
from anamnesis.text import one_line

PASSAGE_CHARACTERS = 900
SNIPPET_CHARACTERS = 240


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
    """The stretch of the passage at `start` that holds most of the wanted terms."""
    text = searchable(message)
    if len(text) <= SNIPPET_CHARACTERS:
        return one_line(text)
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
    begin = max(centre - lead, 0) if matches else start
    if begin > start:
        begin = text.find(" ", begin, centre) + 1 or begin
    end = begin + SNIPPET_CHARACTERS
    opening = "…" if begin > 0 else ""
    closing = "…" if end < len(text) else ""
    return opening + one_line(text[begin:end]) + closing
