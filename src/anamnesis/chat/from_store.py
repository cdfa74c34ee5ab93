"""What chat answers when it has no model. It knows a few kinds of question, in English."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from anamnesis import display, times
from anamnesis.errors import InvalidInput, NotFound
from anamnesis.memory import Memory
from anamnesis.records import Addition, Belief, Message, Recall, Why
from anamnesis.requests import asks_for_profile, asks_of_the_past
from anamnesis.terms import telling_words

NO_MODEL = "No model is answering. Start with --chat PROVIDER:MODEL for replies."
SHOWN = 10
EXPLAINED = 3
_CITATION = re.compile(r"\[([a-z2-7]{10})\]")
_WHY = re.compile(
    r"(?i)(?:why do you (?:believe|think|say)|how do you know)(?: that| this| so)?"
    r"(| (?:i|i'm|my|we|our)\b.*| \[\w+\])"
)
_WHAT = re.compile(r"(?i)what (did|do(?! you think)) you (?:believe|know|think|remember)\b(.*)")
_WHEN = re.compile(
    r"(?i)\b(?:(?P<word>on|in|as of|before) (?P<date>\d.*|\w+ \d.*|last \w+|yesterday)"
    r"|(?P<lately>yesterday|last \w+|\w+ \w+ ago))$"
)
_EARLIER = re.compile(r"(?i)\b(?:before(?: that| this| then)?|earlier|previously|used? to)\b")


def reply(
    memory: Memory, earlier: list[Message], text: str, recalled: Recall, changed: Addition
) -> str:
    if asks_for_profile(text):
        return recalled.text or "I know nothing about you yet."
    last = earlier[-1].text if earlier else ""
    try:
        answer = _answer(memory, text.strip().rstrip("?.! "), last)
    except InvalidInput as error:  # It names a date that cannot be read.
        answer = str(error)
    others = [each for each in recalled.beliefs if each not in changed.added]
    return answer or display.joined(
        NO_MODEL,
        display.beliefs("Learned", changed.added),
        display.beliefs("No longer true", changed.ended),
        display.beliefs("Recalled", others),
    )


def cited_in(memory: Memory, text: str) -> list[Why]:
    """Without those that a model made up, or that the person has forgotten."""
    found = []
    for belief_id in dict.fromkeys(_CITATION.findall(text)):
        with suppress(NotFound):
            found.append(memory.why(belief_id))
    return [each for each in found if not each.belief.forgotten]


def _answer(memory: Memory, question: str, last: str) -> str:
    """Empty for a question of no known kind."""
    if asked := _WHY.fullmatch(question):
        return _why(memory, asked[1].strip(), last)
    asked = _WHAT.fullmatch(question)
    if not (asked or asks_of_the_past(question)):
        return ""
    rest = asked[2] if asked else question
    dated = _WHEN.search(rest)
    query = _subject(rest[: dated.start()] if dated else rest)
    if asked and asked[1].lower() == "do":
        if query and not re.search(r"(?i)\b(my|me|i)\b", query):
            return ""
        return display.beliefs("I believe", memory.beliefs(query=query)[:SHOWN])
    if dated:
        return _on_a_date(memory, query, dated, is_of_knowing=bool(asked))
    return _formerly(memory, query, last) if asked or _EARLIER.search(rest) else ""


def _subject(words: str) -> str | None:
    subject = _EARLIER.sub("", words).strip().removeprefix("about").strip()
    return None if subject.lower() in ("", "me") else subject


def _formerly(memory: Memory, query: str | None, last: str) -> str:
    """With no subject, it is what the last reply spoke of, or else whatever ended most lately."""
    ended: list[Belief] = []
    if query is None:
        ended = [old for each in cited_in(memory, last) for old in each.replaced]
    if not ended:
        ended = [each for each in memory.beliefs(include_ended=True, query=query) if each.valid_to]
        if query is None:
            ended.sort(key=lambda each: each.valid_to or each.valid_from, reverse=True)
    answer = display.beliefs("This was true before", ended[:SHOWN])
    return answer or "I know of nothing like that which has changed."


def _on_a_date(
    memory: Memory, query: str | None, dated: re.Match[str], *, is_of_knowing: bool
) -> str:
    if (dated["word"] or "").lower() == "before":
        when = times.start_of(dated["date"]) - timedelta(microseconds=1)
    else:
        when = times.end_of(dated["date"] or dated["lately"])
    day, heading = display.day(when), f"On {display.day(when)} this was true"
    if is_of_knowing:
        if known := memory.beliefs(known_at=when, query=query):
            return display.beliefs(f"On {day} I believed", known[:SHOWN])
        heading = f"On {day} I had not yet been told. As I know now, this was true then"
    answer = display.beliefs(heading, memory.beliefs(when, query=query)[:SHOWN])
    return answer or f"I know of nothing that was true on {day}."


def _why(memory: Memory, subject: str, last: str) -> str:
    if not subject or _CITATION.search(subject):
        explained = cited_in(memory, subject or last)[:EXPLAINED]
    else:
        # The nearest belief may be about something else, so it must name what was asked of.
        name = (telling_words(subject) or [subject])[-1]
        explained = [memory.why(each.id) for each in memory.beliefs(query=subject, name=name)[:1]]
    answers = [display.why(replace(each, verdicts=[], audit=[])) for each in explained]
    return "\n\n".join(answers) or "I hold no belief that fits."
