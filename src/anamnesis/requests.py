"""What kind of thing a request asks, where its wording alone shows that."""

import re

_SMALL_TALK = re.compile(
    r"""(?:\W*(?:hi|hello|hey|hiya|yo|there|good|morning|afternoon|evening|night|thanks?|you|thx
    |ty|cheers|ok|okay|yes|yeah|yep|no|nope|sure|great|cool|nice|perfect|bye|goodbye|please|go|on
    |continue|so|very|much|a|lot|lol|how|are|hallo|danke|hola|gracias|olá|oi|obrigad[oa]|bonjour
    |salut|merci|你好|谢谢|こんにちは|ありがとう(?:ございます)?)\b){0,6}\W*""",
    re.IGNORECASE | re.VERBOSE,
)
_ABOUT_THEMSELVES = re.compile(
    r"""\W*(?:so\ )?(?:(?:tell\ me\ )?(?:what|everything|all)\ (?:do\ )?(?:you|u)
      \ (?:know|remember|believe|have)\ (?:about|of|on)\ me(?:\ so\ far)?
    |who\ am\ i|tell\ me\ about\ myself|was\ wei(?:ß|ss)t\ du\ über\ mich
    |qué\ sabes\ (?:de|sobre)\ mí
    |o\ que\ você\ sabe\ sobre\ mim|que\ sais-tu\ (?:de|sur)\ moi
    |你(?:知道|了解)我?(?:的|关于我的)?什么
    |私について何を知って\w*)\W*""",
    re.IGNORECASE | re.VERBOSE,
)
_DIRECT = re.compile(
    r"""\W*(?:(?:what|who|where|when|which)(?:'?s|\ (?:is|was|are|were))
      \ (?:the\ \w+\ of\ )?(?:my|our)\b
    |(?:what|who|where|when|which|why|how\ (?:old|many|much|long|often))(?:\ \w+){0,3}
      \ (?:(?:do|did|am|was|have|had)\ (?:i|we)|(?:does|did|is|was|has)\ (?:my|our))\b
      (?!\ (?:need|get|make|go|say|tell|cook|buy|do\ (?:about|if|with)))
    |(?:do|did|am|was|have)\ i\b(?!\ need)
    |remind\ me\ (?:what|who|where|when|of)|do\ you\ remember)""",
    re.IGNORECASE | re.VERBOSE,
)
_PAST = re.compile(
    r"\b(?:before|used? to|previous(?:ly)?|former(?:ly)?|earlier|my (?:old|last)|did (?:i|we)"
    r"|was (?:i|my)|back then)\b",
    re.IGNORECASE,
)
LONGEST = 200
"""None of these kinds is longer, and the patterns need not look further."""


def _plain(request: str) -> str:
    return " ".join(request[: 2 * LONGEST].replace("’", "'").split())


def is_small_talk(request: str) -> bool:
    return len(request) <= 60 and bool(_SMALL_TALK.fullmatch(_plain(request)))


def asks_for_profile(request: str) -> bool:
    return len(request) <= LONGEST and bool(_ABOUT_THEMSELVES.fullmatch(_plain(request)))


def is_direct(request: str) -> bool:
    """Whether it asks for a fact about the person, and not for advice."""
    return len(request) <= LONGEST and bool(_DIRECT.match(_plain(request)))


def asks_of_the_past(request: str) -> bool:
    return is_direct(request) and bool(_PAST.search(request))
