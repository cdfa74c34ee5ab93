"""Turns a quoted clause into a statement that makes sense alone."""

import re

_PRONOUN = re.compile(
    r"(?:(?P<owner>his|her|their|its)|(?:he|she|they|it|who|which)(?P<verb>['’]\w+|(?<=he)s)?)\b",
    re.IGNORECASE,
)
FIRST_PERSON = re.compile(r"\b(?:i|im|ive|my|me|we|our|us|mine)\b", re.IGNORECASE)
_VERB = re.compile(r"(?:[a-z]*[^\Ws]s|[a-z]+ed|had|can|will|\w+n['’]t) ")
# Everybody has a mother, so to name the role alone says nothing.
_NO_STATEMENT = re.compile(
    r"(?:my|our) (?:m[ou]m|mam|mother|dad|father|parents|family"
    r"|friends?|boss|manager|job|work|house|home)",
    re.IGNORECASE,
)
# Addressed to the listener, or leaning on something that was said before.
_DEPENDENT = re.compile(
    r"(?:your?|you['’]\w+|i (?:wish|hope|appreciate|thank) your?)\b.*"
    r"|(?:[\w'’]+ ){1,3}(?:(?-i:it)|them|that|this|those|these|him)"
    r"|(?:i|we)(?:['’]?(?:ve|m|d|ll|re))?",
    re.IGNORECASE,
)
_EDGES = re.compile(
    r"^(?:[\s,;:.!?)*>–—-]|(?:and|but|so|also|plus)\b)+"
    r"|(?:,?\s+(?-i:and|but|or|because)|,\s+(?:as|since|so|which|who))?[\s,;:.!?(*–—-]*$",
    re.IGNORECASE,
)


def trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    """The span without the punctuation and conjunctions that tied it to its neighbours."""
    clause = text[start:end]
    for edge in _EDGES.finditer(clause):
        if edge.start() == 0:
            start += edge.end()
        else:
            end -= len(edge[0])
    closes_bracket = clause.count("(") > clause.count(")") and text[end : end + 1] == ")"
    return start, end + closes_bracket


def standing_alone(clause: str, subject: str | None) -> str | None:
    """`subject` is given if it lies outside the clause. None if nobody could tell who is meant."""
    pronoun = _PRONOUN.match(clause)
    if not subject and (_NO_STATEMENT.fullmatch(clause) or _DEPENDENT.fullmatch(clause)):
        return None
    if subject and pronoun:
        suffix = "'s" if pronoun["owner"] or pronoun["verb"] == "s" else pronoun["verb"] or ""
        clause = subject + suffix + clause[pronoun.end() :]
    elif subject and not FIRST_PERSON.match(clause):
        clause = f"{subject}{'' if _VERB.match(clause) else ':'} {clause}"
    elif pronoun and not (pronoun[0].lower().startswith("it") and FIRST_PERSON.search(clause)):
        return None
    clause = re.sub(r"\bi(?=['’]| |$)", "I", " ".join(clause.split()))
    clause = re.sub(r"\b[iI](m|ve)\b(?<![A-Z]{2})", r"I'\1", clause)
    first_word = clause.partition(" ")[0]
    return clause[0].upper() + clause[1:] if first_word.islower() else clause
