"""Words a quoted clause so that it makes sense alone. It copies, and never paraphrases."""

import re

LONGEST = 240
LONGEST_QUESTION = 130
MOST_QUESTIONS = 2
"""After more than these, nobody can tell which one was answered."""
CLOSING_REACH = 80

_OPENS_WITH_SPEAKER = re.compile(r"(?:i|im|ive|we)\b", re.IGNORECASE)
_PRONOUN = re.compile(
    r"(?P<owner>his|hers?|their|its)"
    r"|(?:he|she|they|it|him|them|who|which)(?P<verb>['’]\w+|(?<=he)s|(?<=they)re)?",
    re.IGNORECASE,
)
_OPENS_WITH_STRANGER = re.compile(r"(?:s?hes?|they|theyre|his|her|their|who|which)\b", re.I)
_ENDS_AN_OBJECT = re.compile(
    r"\W*$|\W*(?:an?|the|to|in|on|at|for|from|with|and|but|so|up|out|about|since|every|any\w*"
    r"|now|again|because|when|last|yet|much|too)\b|[,.;]",
    re.IGNORECASE,
)
_PLURAL = re.compile(r"(?:\w+ )?(?:\w*children|[a-z]{2,}[^\Wsiu]s)(?:['’]s?)?")
_HAS_VERB = re.compile(r"\b(?:is|are|was|were|has|have|had)\b|n['’]t\b", re.IGNORECASE)
# Everybody has a mother, so to name the role alone says nothing.
_NO_STATEMENT = re.compile(
    r"(?:my|our|i have an?|i have) (?:m[ou]m|mam|mother|dad|father|parents|family"
    r"|friends?|boss|manager|job|work|house|home)",
    re.IGNORECASE,
)
# Addressed to the listener, or leaning on something that was said before.
_DEPENDENT = re.compile(
    r"i (?:wish|hope|appreciate|thank) your?\b.*"
    r"|(?:[\w'’]+ ){1,3}(?:(?-i:it)|them|that|this|those|these|him)(?: any ?more| now)?"
    r"|(?:i|we)(?:['’]?(?:ve|m|d|ll|re))?|\S+",
    re.IGNORECASE,
)
_LOOSE_START = re.compile(r"(?:[\s,;:.!?)*>–—]|-(?!-?\w)|(?:and|but|so|also|plus)\b(?!-))+", re.I)
_LOOSE_END = re.compile(r"(?:,? (?:and|but|or|because)|, (?:as|since|so|which|who))$")
_PAIRS = {"(": ")", "“": "”", "‘": "’", '"': '"', "'": "'"}
_QUESTION = re.compile(r"[^\s.!?:*#>\"”-][^.!?:\n]{0,260}\?")


def trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    """The span without what tied it to its neighbours, and with its quotation marks paired."""
    if loose := _LOOSE_START.match(text, start, end):
        start = loose.end()
    clause = text[start:end].rstrip(" \t\r\n\u00a0,;:.!?(*–—-")
    end = start + len(_LOOSE_END.sub("", clause))
    for opening, closing in _PAIRS.items():
        start, end = _paired(text, start, end, opening, closing)
    return start, end


def _paired(text: str, start: int, end: int, opening: str, closing: str) -> tuple[int, int]:
    # A mark inside a word is an apostrophe.
    opens = re.compile(rf"(?<![\w.,!?]){re.escape(opening)}(?=[\w$€£]|$)")
    closes = re.compile(rf"(?<=\S){re.escape(closing)}(?!\w)")
    if opened := list(opens.finditer(text, start, end)):
        closed = closes.search(text, opened[-1].end(), end + CLOSING_REACH)
        return start, max(end, closed.end()) if closed else end
    if start and text[start - 1] == opening and closes.search(text, start, end):
        return start - 1, end
    return start, end


def question_in(reply: str) -> tuple[int, int] | None:
    """Where the assistant's last question stands, if it is the one that an answer must be to."""
    if reply.count("?") > MOST_QUESTIONS:
        return None
    end = reply.rfind("?") + 1
    found = list(_QUESTION.finditer(reply, max(end - 2 * LONGEST_QUESTION, 0), end))
    return found[-1].span() if found and len(found[-1][0]) <= LONGEST_QUESTION else None


def with_name(clause: str, pronoun: tuple[int, int], name: str) -> str:
    """The clause with a name in its pronoun's place, or beside a word such as "there"."""
    before, word, after = clause[: pronoun[0]], clause[slice(*pronoun)], clause[pronoun[1] :]
    name = _as_the_person_says(name)
    if not (form := _PRONOUN.fullmatch(word)):
        return f"{before}{word} ({name}){after}"
    if before:
        name = re.sub(r"^(?:My|Our|The|An?) ", lambda opening: opening[0].lower(), name)
    bare, verb = re.sub(r"['’]s$", "", name), (form["verb"] or "").lower().lstrip("'’")
    if word.lower() == "its" and not before:
        verb = "s"  # Hasty typists leave out the apostrophe, and it reads alike for both words.
    elif form["owner"]:
        is_object = word.lower() == "her" and _ENDS_AN_OBJECT.match(after)
        return f"{before}{bare}{after}" if is_object else f"{before}{bare}'s{after}"
    return f"{before}{bare}{_spelled_out(verb, after)}{after}"


def _spelled_out(verb: str, after: str) -> str:
    if verb != "s":
        return {"": "", "re": " are", "ve": " have", "ll": " will"}.get(verb, f"'{verb}")
    if re.match(r" (?:been|got|had)\b", after):
        return " has"
    return " is" if re.match(r" (?:an?|the|my|in|on|at|\d+|\w+ing)\b", after) else "'s"


def with_lead(clause: str, lead: str) -> str:
    """ "my brother Ivo" becomes "I have a brother Ivo", and "as a nurse" becomes "I'm a nurse"."""
    if not lead or _OPENS_WITH_SPEAKER.match(clause):
        return clause
    first, _, rest = clause.partition(" ")
    is_owned = first.lower() in ("my", "our")
    if is_owned and (not lead.startswith("I have") or _HAS_VERB.search(clause)):
        return clause
    if lead == "I'm" and first.lower() == "am":
        lead = "I"
    elif lead == "I" and re.fullmatch(r"\w*[aeiouy]\w*ing", first.lower()):
        lead = "I'm"
    if is_owned or (lead == "I'm" and first.lower() in ("as", "being")):
        clause = rest
    elif first.istitle() and (lead == "I" or re.fullmatch(r"An?|\w+(?:ing|ed)", first)):
        clause = first.lower() + clause[len(first) :]
    if lead == "I have a" and _PLURAL.fullmatch(clause):
        lead, clause = "I have", re.sub(r"['’]s?$", "", clause)
    elif lead == "I have a":
        clause = re.sub(r"^an? |['’]s$", "", clause)
        lead += "n" if re.match("[aeiouAEIOU8]", clause) else ""
    return f"{lead} {clause}"


def with_setting(clause: str, topic: str | None, question: str | None) -> str:
    """The clause after what it is about, and the question that it answers."""
    topic = topic and _as_the_person_says(topic)
    if topic and question:
        return f'{topic} (asked "{question}"): {clause}'
    if question:
        return f'Asked "{question}": {clause}'
    return f"{topic}: {clause}" if topic else clause


def with_subject(clause: str, subject: str) -> str:
    """For a clause that shares the subject of the one before it."""
    if re.match(r"(?:[a-z]*[^\Ws]s|[a-z]+ed|had|can|will|\w+n['’]?t) ", clause):
        return f"{_as_the_person_says(subject)} {clause}"
    return with_setting(clause, subject, None)


def _as_the_person_says(name: str) -> str:
    return re.sub(r"^[Yy]our ", "my ", name)


def finished(text: str) -> str | None:
    """As a belief is shown. None if nobody could tell who or what is meant."""
    text = " ".join(text.split()).replace("’", "'")
    if _NO_STATEMENT.fullmatch(text) or _DEPENDENT.fullmatch(text):
        return None
    if _OPENS_WITH_STRANGER.match(text):
        return None
    text = re.sub(r"(?<![\w./-])i(?=['’]| |$)", "I", text)
    text = re.sub(r"\b[iI](m|ve)\b(?<![A-Z]{2})", r"I'\1", text)
    first_word = text.partition(" ")[0]
    # "iPhone" and "main.py" keep their case.
    is_plain = first_word.islower() and not re.search(r"[._/]\w", first_word)
    return text[0].upper() + text[1:] if is_plain else text
