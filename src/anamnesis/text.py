"""Makes text safe to store and to show."""

import re

ERASED = "█"
"""Stands for each erased character, so that the other quotes of a message stay where they are."""

HIDDEN = "░"
"""Stands for each character that is stored and not shown: it is forgotten, or a secret."""

RECALLED = "anamnesis-memory"
"""The tag around all that the hooks inject."""

FIRST_PERSON = re.compile(r"\b(?:i|im|ive|my|me|we|our|us|mine)\b", re.IGNORECASE)
SENTENCE_END = re.compile(r"(?<!\b\d)[.!?][\"')*]{0,3}\s|[\n。！？]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def storable(text: str) -> str:
    """Neither engine takes a lone surrogate, and PostgreSQL takes no NUL."""
    whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return whole.replace("\0", "")


def printable(text: str) -> str:
    """Without the characters that a terminal would obey."""
    return _CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str, limit: int = 300) -> str:
    """Text that cannot pass for another line of the output around it."""
    line = re.sub(f"{ERASED}+", "[erased]", " ".join(text.split()))
    line = printable(re.sub(f"{HIDDEN}+(?: {HIDDEN}+)*", "[hidden]", line))
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def whole_sentences(text: str, limit: int) -> str:
    """On one line. It is cut inside a sentence only if none ends in its later two thirds."""
    line = " ".join(text.split())
    if len(line) <= limit:
        return line
    ends = [each.end() for each in SENTENCE_END.finditer(line, limit // 3, limit + 1)]
    return line[: ends[-1]].rstrip() if ends else line[: limit - 1].rsplit(" ", 1)[0] + "…"


def tokens_in(line: str) -> float:
    """Errs high, as the assistant's tokenizer is unknown and dates and ids are dear."""
    return (len(line.encode()) + 1) / 3
