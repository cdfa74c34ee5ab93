"""Finds the people and pets that a text speaks of, each by a role, a name or both."""

import re
from dataclasses import dataclass
from functools import lru_cache

from anamnesis.roles import OWNERS, PARTNERS, ROLE_OF

SEARCHED_CHARACTERS = 2_000
_LONGEST_FIRST = sorted(ROLE_OF, key=len, reverse=True)
_ROLE = "|".join(re.escape(word) for word in _LONGEST_FIRST if word < "\u3000")
_UNSPACED_ROLE = "|".join(word for word in _LONGEST_FIRST if word >= "\u3000")
_WORD = r"(?!(?:I|I'\w+|My|The|And|But|So|He|She|We)\b)[A-ZÀ-ÞĀ-Ž][^\W\d_A-Z][^\W\d_]*(?:-\w+)?"
_NAME = rf"{_WORD}(?: {_WORD})?"
_ADJECTIVE = (
    r"older|younger|elder|eldest|oldest|youngest|little|big|baby|twin|best|new|old|rescue|teenage"
    r"|late|line|half|\d+[ -]?(?:yo|years?[ -]old)|ex|former"
)
_PHRASE = rf"(?i:(?P<kind>(?:(?:{_ADJECTIVE}) ){{0,2}})(?P<role>{_ROLE}))(?![\w-])"
_ROLE_FIRST = re.compile(
    rf"(?i:(?<!\w)(?P<owner>{OWNERS}) |^){_PHRASE}"
    rf"(?:(?:'s name is|,? (?:is )?(?:called|named)| heißt| se llama| s'appelle)"
    rf" (?P<told>{_NAME}|\w+)"
    rf"|(?:,| is|:)? \(?(?P<name>{_NAME}))?"
    rf"|(?:我们?的?|うちの|私の|^)(?P<unspaced>{_UNSPACED_ROLE})"
)
_NAME_FIRST = re.compile(
    # Hasty typists give only the first word a capital.
    rf"(?P<name>^{_WORD}(?<!est) [a-z]{{4,}}(?<!ly)(?<!ed)(?= is my )|{_NAME})"
    rf"(?:,| is|'s)? \(?(?i:my|our) {_PHRASE}(?!')"
)
_NOUN_PHRASE = re.compile(rf"(?i:(?:{OWNERS}) )?{_PHRASE},?(?: (?P<name>[^\W\d_]+))?")
_NOT_NAMES = re.compile(r"(?:\w+day|\w+(?:ish|ese|ican)|German|French|Italian|Indian|Muslim)$")
_ALSO_WORDS = re.compile(
    "(?i)will|mark|bill|may|june|april|rose|hope|grace|max|pat|sue|ray|art|joy|rob|jack|frank|dawn"
    "|faith|chase|grant|drew|nick|penny|summer|rich|guy|don|bug|pepper|biscuit|shadow|lucky"
)


@dataclass(frozen=True, order=True)
class Mention:
    """Either may be empty."""

    role: str
    name: str

    @property
    def key(self) -> str:
        return f"{self.role}:{self.name.casefold()}"

    def differs_from(self, other: "Mention") -> bool:
        """Only a role on both sides is sure enough, and one partner can follow another."""
        roles = {self.role, other.role}
        if "" in roles or roles <= PARTNERS | {"ex"} or roles <= {"boss", "colleague", "friend"}:
            return False
        return len(roles) == 2


def are_one_name(first: str, second: str) -> bool:
    """As "Josh", "Joshy" and "Josh Tuilagi" may be, and "Maria" and "Mario" are not."""
    ours, theirs = first.casefold().split(), second.casefold().split()
    if len(ours) > 1 and len(theirs) > 1 and ours[-1] != theirs[-1]:
        return False
    short, long = sorted((ours[0], theirs[0]), key=len)
    return bool(re.fullmatch(rf"{re.escape(short)}(?:{re.escape(short[-1])}?(?:y|ie))?", long))


def is_also_a_word(name: str) -> bool:
    return bool(_ALSO_WORDS.fullmatch(name))


def is_a_name(words: str) -> bool:
    return bool(re.fullmatch(_NAME, words)) and not _NOT_NAMES.match(words)


def _role(match: re.Match[str]) -> str:
    role = ROLE_OF[match["role"].lower()]
    if not re.search(r"(?i)\b(?:ex|former) ", match["kind"]):
        return role
    return "ex" if role in PARTNERS else f"former {role}"


@lru_cache(20_000)
def mentions_in(text: str) -> tuple[Mention, ...]:
    found = [
        Mention(_role(m), m["name"].title())
        for m in _NAME_FIRST.finditer(text[:SEARCHED_CHARACTERS])
    ]
    for match in _ROLE_FIRST.finditer(text[:SEARCHED_CHARACTERS]):
        if match["unspaced"]:
            found.append(Mention(ROLE_OF[match["unspaced"]], ""))
            continue
        name = (match["told"] or match["name"] or "").title()
        name = "" if _NOT_NAMES.match(name) else name
        is_had = re.search(r"(?i)\b(?:have|got|adopted) $", text[: match.start()])
        # "I'm a teacher" and "the doctor said" are about nobody of theirs.
        is_anyone = (match["owner"] or "").lower() in ("a", "an", "the") and not is_had
        is_named_before = not name and any(each.role == _role(match) for each in found)
        if (name or not is_anyone) and not is_named_before:
            found.append(Mention(_role(match), name))
    return tuple(found)


@lru_cache(20_000)
def mention_in(words: str) -> Mention | None:
    """For a noun phrase, in which a word after the role is a name, capitalised or not."""
    words = re.sub(r"['’]s$", "", words.strip())
    if phrase := _NOUN_PHRASE.fullmatch(words):
        return Mention(_role(phrase), (phrase["name"] or "").title())
    if words in ROLE_OF:
        return Mention(ROLE_OF[words], "")
    if found := mentions_in(words):
        return found[0] if len(found) == 1 and not re.search(r"['’]s ", words) else None
    return Mention("", words) if is_a_name(words) else None
