"""What the person says in a game, or quotes as another's, is not testimony."""

import re
from collections.abc import Sequence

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
_QUOTES_ANOTHER = re.compile(
    r"\b(?:my|our|an?) [a-z]{2,15}'s (?:bio|cv|resume|profile|essay|email|letter|message|post)"
    r"[^.:\n]{0,30}:",
    re.IGNORECASE,
)


def own_part(text: str) -> int:
    """Where the person's own words end, if they say that what follows is someone else's."""
    quoting = _QUOTES_ANOTHER.search(text.replace("’", "'"))
    return quoting.end() if quoting else len(text)


def in_role_play(earlier: Sequence[str], text: str) -> bool:
    """The model sees only a few turns, so a game that spans more is followed here."""
    playing = False
    for turn in map(_plain, earlier):
        playing = bool(
            _ROLE_PLAY_BEGINS.search(turn) or (playing and not _ROLE_PLAY_ENDS.search(turn))
        )
    return playing and not _ROLE_PLAY_ENDS.search(_plain(text))


def _plain(text: str) -> str:
    return re.sub(r"[^\S\n]+", " ", text).replace("’", "'")
