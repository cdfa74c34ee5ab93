"""What the local reader must not take for testimony."""

import re
from collections.abc import Sequence

_SECRET = re.compile(
    r"""
    \b(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[abprs]|hf|whsec)[-_][\w-]{8,}
    | \b(?:AKIA|ASIA|AIza|eyJ)[\w-]{12,}
    | -----BEGIN
    | ://[^\s/:@]+:[^\s/@]+@
    | \b(?=[\w+/]*\d)(?=[\w+/]*[a-z])[\w+/]{24,}
    | \b\d{3}-\d\d-\d{4}\b | \b(?:\d[ -]?){13,19}\b
    | \b(?:pass(?:word|code|phrase|wd)|pwd|pin(?:\ code|\ number)?|cvv|ssn|iban
        | (?:api|access|secret|private|license|licence)[\ _-]?(?:key|token)|token
        | (?:seed|recovery)\ (?:phrase|codes?)|(?:door|alarm|gate|security|safe|lock)\ code
        | (?:card|account|passport|security|insurance)\ (?:number|no))
      (?:\ (?:for|to|on|at|of)\ (?:\S+\ ){0,3}?\S+)?
      (?:\s*[:=]|\ (?:is|was|are|to)\b|'s\b|\ \S*\d)
    """,
    re.IGNORECASE | re.VERBOSE,
)
_ROLE_PLAY_BEGINS = re.compile(
    r"\b(?:let'?s|can we|could we|i want to|i'd like to|we'll|we will|time to) "
    r"(?:do an? |play an? )?(?:role-? ?play|pretend)|^role-? ?play\b|\bstay in character\b"
    r"|\byou(?:'ll| will)? (?:be|play|are) [^.?!\n]{2,60}\bI(?:'ll| will)? (?:be|play) ",
    re.IGNORECASE,
)
_ROLE_PLAY_ENDS = re.compile(
    r"\b(?:out of character|ooc|break(?:ing)? character|in real life|irl|back to (?:reality|real)"
    r"|(?:stop|end|enough|done with)(?: of)?(?: the| this)? "
    r"(?:role-? ?play|scene|game|pretending))",
    re.IGNORECASE,
)


def holds_secret(text: str) -> bool:
    return bool(_SECRET.search(text))


def in_role_play(earlier: Sequence[str], text: str) -> bool:
    """The model sees one message at a time, so a game that spans turns is followed here."""
    playing = False
    for turn in earlier:
        turn = turn.replace("’", "'")
        playing = bool(
            _ROLE_PLAY_BEGINS.search(turn) or (playing and not _ROLE_PLAY_ENDS.search(turn))
        )
    return playing and not _ROLE_PLAY_ENDS.search(text)
