"""Reads "yes, do the second", which takes its content from the list that it answers."""

import re
from collections.abc import Sequence

from anamnesis.claims import Span, Statement
from anamnesis.privacy.secrets import holds_secret
from anamnesis.reading.windows import without_code
from anamnesis.records import Message
from anamnesis.text import ERASED

CONFIDENCE = 0.7
LONGEST_ITEM = 170
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_CHOICE = re.compile(
    rf"""\W{{0,3}}(?:(?:yes|yeah|yep|ok|okay|sure|great|good|please)\W{{1,3}}){{0,2}}
    (?P<quote>(?:(?:let'?s\ |I'?ll\ |we'?ll\ )?
      (?:do|go\ (?:with|for)|use|take|implement|try|pick)[ ]
      |I\ (?:like|prefer|want|choose)\ )?
    (?:(?:option|approach|solution)\ \#?(?P<label>[1-5a-e])\b
      |the\ (?P<ordinal>{"|".join(_ORDINALS)})(?:\ (?:one|option|approach))?
      (?=\ ?[^\w\ ]|$|\ please)))
    (?!\ ?(?:\?|,?\ ?(?:and|or|&)\ \d|is\b|does|won|would|seems|looks))""",
    re.IGNORECASE | re.VERBOSE,
)
_NAMED_ITEM = re.compile(
    r"(?im)^[ #*-]{0,8}(?:option|approach|solution) (?P<label>[1-5a-e])\b"
    r"[ *:.)–—-]{1,6}(?P<item>\S.*)"
)
_NUMBERED_ITEM = re.compile(r"(?im)^[#* ]{0,5}(?P<label>[1-5a-e])[.)] \**(?P<item>\S.*)")


def choice_in(messages: Sequence[Message]) -> Statement | None:
    """For the last of these messages."""
    if len(messages) < 2 or messages[-2].role != "assistant":
        return None
    if not (chosen := _CHOICE.match(messages[-1].text.replace("’", "'"))):
        return None
    reply = without_code(messages[-2].text[:20_000])
    items = list(_NAMED_ITEM.finditer(reply)) or list(_NUMBERED_ITEM.finditer(reply))
    number = _number(chosen["label"] or chosen["ordinal"])
    fitting = [each for each in items if _number(each["label"]) == number]
    if len(fitting) != 1:  # With two lists, nobody can tell which was meant.
        return None
    start, end = fitting[0].span("item")
    if end - start > LONGEST_ITEM:
        end = reply.rfind(" ", start, start + LONGEST_ITEM)
    item = " ".join(reply[start:end].replace("**", "").split()).rstrip(".:")
    if len(item.split()) < 2 or ERASED in item or holds_secret(item):
        return None
    leans_on = (Span(messages[-2].id, start, end),)
    return Statement(
        *chosen.span("quote"), f'Chose "{item}"', "projects", CONFIDENCE, leans_on=leans_on
    )


def _number(label: str) -> int:
    label = label.lower()
    return _ORDINALS.index(label) if label in _ORDINALS else "12345abcde".index(label) % 5
