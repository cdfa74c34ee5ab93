"""Checks that an LLM's wording follows from what the person said, and cites what it leans on.

The local reader needs no such check, since it only copies. English is checked by the local model.
In any other language the wording must keep most of the person's words, their numbers, and
whether they said yes or no.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from anamnesis.claims import Span, Statement
from anamnesis.dates import without_resolved_dates
from anamnesis.models.embedder import embedder
from anamnesis.models.language import is_foreign
from anamnesis.models.pairs import are_supported
from anamnesis.reading.windows import without_code
from anamnesis.records import Message
from anamnesis.terms import WORD, telling_words
from anamnesis.text import ERASED

REACH = 200
"""Characters on each side of a quote, and of a sentence that is cited beside it."""
EARLIER_CHARACTERS = 2_000
MOST_CITED = 3
STEM_LETTERS = 4
"""Words that begin alike count as one, in place of a stemmer for each language."""
LEAST_SHARED = 0.3
"""Of the letters of a wording in another language, so that short helping words count for less."""
TRANSLATION = 0.6
"""The least cosine between a wording and its English. It is a judgement call, and is not fitted."""

_SENTENCE = re.compile(rf"[^\s.!?。！？](?:[^.!?。！？\n]|[.!?](?=\w)){{0,{REACH}}}[.!?。！？]?")
_NEGATION = re.compile(
    r"\b(?:not|no|never|none|nothing|cannot|without|nor|neither|nicht|nichts|nie|kein\w*|ohne|nunca"
    r"|ni|sin|nada|não|nao|sem|nem|ne|pas|jamais|sans|aucune?|non|mai|niet|geen|не|нет)\b"
    r"|n['’]t\b|\bn['’]|[不没無无别未]|ない|なし|ません|なく|なかっ",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Proposal:
    """An LLM's statement, the message that it quotes, and the turns before that."""

    statement: Statement
    message: Message
    earlier: Sequence[Message]


@dataclass(frozen=True)
class _Sentence:
    span: Span
    text: str
    is_assistant: bool


def grounded(proposals: Sequence[Proposal]) -> list[Statement | None]:
    """Each statement with the spans that it leans on, or None if it does not follow from them."""
    results: list[Statement | None] = []
    doubtful: dict[int, tuple[str, str, str]] = {}
    for number, proposal in enumerate(proposals):
        statement, own = proposal.statement, _own_words(proposal)
        cited = _leaned_on(proposal, own)
        asked = " ".join(each.text for each in cited if each.is_assistant)
        said = " ".join([*(each.text for each in cited if not each.is_assistant), own])
        leaning = replace(statement, leans_on=tuple(each.span for each in cited))
        if is_foreign(statement.text) or is_foreign(without_code(proposal.message.text)):
            is_kept = _keeps_the_words(statement, f"{asked} {said}")
            results.append(_checked(leaning, f"{asked} {said}") if is_kept else None)
            continue
        # The judge goes by `english`, so there it could say what the checked text does not.
        results.append(_checked(replace(leaning, english=None), f"{asked} {said}"))
        if _plain(statement.text) != _plain(proposal.message.text):
            doubtful[number] = asked, said, without_resolved_dates(statement.text)
    for number, follows in zip(doubtful, are_supported(list(doubtful.values())), strict=True):
        if not follows:
            results[number] = None
    return results


def _checked(statement: Statement, source: str) -> Statement:
    """Without a translation or a triple that says what the statement does not."""
    if statement.english and not _is_a_translation(statement.text, statement.english):
        statement = replace(statement, english=None)
    named = _stems(statement.object or "")
    if named and not named & _stems(f"{statement.text} {statement.english or ''} {source}"):
        return replace(statement, relation=None, wording=None, object=None)
    return statement


def _is_a_translation(text: str, english: str) -> bool:
    first, second = embedder("multilingual").embed_all([without_resolved_dates(text), english])
    return bool(first @ second >= TRANSLATION)


def _plain(text: str) -> list[str]:
    return WORD.findall(text.casefold())


def _sentences(message: Message, start: int, end: int) -> Iterator[_Sentence]:
    for match in _SENTENCE.finditer(without_code(message.text[:end]), start):
        if ERASED not in match[0]:
            span = Span(message.id, *match.span())
            yield _Sentence(span, match[0], message.role == "assistant")


def _own_words(proposal: Proposal) -> str:
    """The sentences that hold the quote, since a few words cut out can say the opposite."""
    text, start, end = proposal.message.text, proposal.statement.start, proposal.statement.end
    before = re.split(r"[.!?]\s|[\n。！？]", text[max(start - REACH, 0) : start])[-1]
    after = re.match(r"[^.!?。！？\n]*[.!?。！？]?", text[end - 1 : end + REACH])
    return before + text[start : end - 1] + (after[0] if after else "")


def _stems(text: str) -> set[str]:
    return {word[:STEM_LETTERS] for word in telling_words(text)}


def _leaned_on(proposal: Proposal, own: str) -> list[_Sentence]:
    """The few other sentences that give most of the words which the quote's own sentence lacks."""
    statement, message = proposal.statement, proposal.message
    quote = Span(message.id, statement.start, statement.end)
    others = [
        sentence
        for turn in proposal.earlier
        for sentence in _sentences(turn, 0, EARLIER_CHARACTERS)
    ]
    nearby = _sentences(message, max(quote.start - EARLIER_CHARACTERS, 0), quote.end + 2 * REACH)
    others += [each for each in nearby if not each.span.overlaps(quote)]
    missing = _stems(statement.text) - _stems(own)
    cited: list[_Sentence] = []
    while missing and others and len(cited) < MOST_CITED:
        # Of two that give as much, the person's own counts, and then the later.
        best = max(
            reversed(others),
            key=lambda each: (len(missing & _stems(each.text)), not each.is_assistant),
        )
        if not missing & _stems(best.text):
            break
        missing -= _stems(best.text)
        cited.append(best)
    return sorted(cited, key=others.index)


def _keeps_the_words(statement: Statement, source: str) -> bool:
    words, said = telling_words(statement.text), _stems(source)
    shared = (word for word in words if word[:STEM_LETTERS] in said)
    if sum(map(len, shared)) < LEAST_SHARED * sum(map(len, words)):
        return False
    # A year may have been worked out from the date of the message.
    numbers = {each for each in re.findall(r"\d+", statement.text) if len(each) != 4}
    if numbers - set(re.findall(r"\d+", source)) and not statement.stated:
        return False
    is_denial = _NEGATION.search(statement.text) or _NEGATION.search(statement.english or "")
    return not is_denial or bool(_NEGATION.search(source))
