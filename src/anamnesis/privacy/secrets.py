"""Finds keys, tokens and passwords.

`secret_spans` decides what is blanked for good, so it must seldom be wrong. What is believed or
sent to a provider passes a wider net, where a false alarm costs little.
"""

import re
from collections.abc import Iterator
from functools import cache

REDACTED = "[redacted]"
Place = tuple[int, int]

_SHAPED = re.compile(
    r"""
    -----BEGIN[A-Z\ ]{0,30}PRIVATE\ KEY[A-Z\ ]{0,10}-----
      (?:(?:\s|\\n){1,9}[\w+/=]{16,}|\s{1,9}[\w-]+:\ \S+)*
      (?:(?:\s|\\n){0,9}[\w+/=]*\s{0,9}-----END[^\n]*)?
    | \b(?:sk|rk|gh[pousr]|github_pat|glpat|xox[abprs]|hf|whsec|npm)[-_](?=[\w-]{0,40}\d)[\w-]{12,}
    | \b(?:gh[pousr]|hf|npm|[sr]k_(?:live|test))_[A-Za-z]{24,}
    | \bAIza[\w-]{20,} | \beyJ[\w-]{8,500}\.[\w-]{8,}\.[\w-]*
    | \b\d{3}-\d\d-\d{4}\b
    """,
    re.ASCII | re.VERBOSE,
)
_PLACED = re.compile(
    r"""
    ://[^\s/:@]{0,100}:(?P<url>[^\s/]{1,200})@
    | \b(?:Bearer|Basic|Authorization:\ Token)\ (?P<header>(?=[\w.~+/=-]{0,40}[\d=])[\w.~+/=-]{8,})
    | \b(?:curl|wget)\b[^\n]{0,300}?\ (?:-u|--user)[\ =]?['"]?[^\s:'"]{0,100}:(?P<login>[^\s'"]+)
    | (?:\b(?:mysql\w*|mariadb)\b[^\n]{0,200}?\ -p
      |\b(?:sshpass|docker\ login)\b[^\n]{0,200}?\ -p\ ?)
      ['"]?(?P<flag>[^\s'"]+)
    | (?i:--(?:password|token|api-key)\ ['"]?)(?P<option>[^\s'"-][^\s'"]*)
    | (?i:<\w{0,20}(?:password|secret|token|apikey)>)(?P<element>[^<\n]{1,200})</
    | (?i:\b(?:identified\ by|with\ password)\ ')(?P<sql>[^'\n]{1,200})'
    | (?i:\bI\ (?:use|used|set|chose|picked)\ )(?P<used>\S{4,100})
      (?i:\ (?:as|for)\ (?:my|the|our|a)\ (?:\w+\ ){0,2}(?:password|passcode|pin)\b)
    """,
    re.VERBOSE,
)
_ASSIGNED = re.compile(
    r"""
    (?P<name>
      (?i:pass(?:word|wd|phrase|code)|pwd|secret|token|credentials?
        |(?:api|access|secret|private|license|licence|signing|encryption|account)[\ _-]?key)
      | (?<![A-Za-z])(?i:pass|pw|pin|psk) | (?<=[a-z])Pass | (?<=[A-Z\d]_)KEY )
    ["'*`\]]{0,3}(?P<sign>\ {0,20}(?:=>|:=|[:=：](?![=:])|(?<=['\"]),(?=\ ?['\"]))\*{0,2}\ {0,20})
    (?: (?P<quote>["'`])(?P<quoted>[^\n]{1,300}?)(?P=quote)
      | (?P<bare>(?:[^\s,;"'`&]|&(?!\w+=|&)){1,300}) )
    """,
    re.VERBOSE,
)
_TOLD = re.compile(
    r"""
    (?<![a-z])
    (?: (?P<phrase>pass\ ?(?:word|phrase)|(?:seed|recovery)\ (?:phrase|codes?))
      | pass(?:code|wd|wort)|pwd|pin(?:\ code|\ number)?|cvv|ssn|iban|token
      | (?:api|access|secret|private|license|licence)[\ _-]?key
      | (?:door|alarm|gate|security|safe|lock|backup)\ code
      | (?:card|account|passport|security|insurance)\ (?:number|no)
      | kennwort|mot\ de\ passe|contraseña|clave|senha|пароль
      | 密码|密碼|パスワード|暗証番号|비밀번호 )
    (?:\ (?:for|to|on|at|of|für|de|du|del|do|da|wifi)(?:\ \S{1,30}){0,3}?)?
    (?: \ {0,3}[:：]|\ (?:is|was|are|to|ist|lautet|est|c'est|es|é)\b:?|'s\b
      |[是为は는]|(?=\ \S{0,30}\d) )
    \ {0,3}(?:(?:now|still|just)\ )?["'“「]?
    (?P<value>(?P<first>[^\s"'”」，。,;\u3040-\u9fff]{1,200})(?:\ [^\s"”,;]{1,40}){0,23})
    """,
    re.IGNORECASE | re.VERBOSE,
)
_TALK = re.compile(
    r"""(?:\w+(?:ed|ing|ly)|an?|the|my|your|our|their|its?|this|that|too|so|not|no|never|always|in
    |on|at|for|with|from|of|and|or|but|only|also|already|very|what|how|when|being|be|wrong|right
    |weak|strong|long|short|\w+er\ than|empty|blank|invalid|incorrect|valid|secure|safe|fine|good
    |bad|set|sent|same|different|optional|easy|hard|something|reset|shown|hidden|kept|visible
    |less|more|part|correct(?!\ \w+\ \w)|\d+\ (?:characters|chars|digits|words|letters))\b""",
    re.IGNORECASE | re.VERBOSE,
)
_SMALL_WORDS = re.compile(
    r"(?i)an?|the|of|in|on|at|to|for|from|with|by|than|as|not|too|very|it|my|i|when|being|\d+"
)
_STAND_IN = re.compile(
    r"""\$(?-i:[{(]|[A-Z_]+\d?\b|[A-Za-z_:]+\b)|[%<{\[(*.…█░]
    |(?:x{3,}|your|my_|changeme$|example|placeholder|redacted|none$|null$|nil$)
    |(?:true|false|undefined|str|string|int|bool|boolean|any|text|required|await|new|yes|no)\W*$""",
    re.IGNORECASE | re.VERBOSE,
)
_CODE = re.compile(r"[A-Za-z_][\w:>-]*[.(\[<][\w(\[)\"']|\w*(?:pass|token|secret|key)\D*$", re.I)
_NEAR_A_LOGIN = re.compile(
    r"(?i:password|passwort|contraseña|senha|mot de passe|credential|securestring"
    r"|log ?in(?: as| with|\()|sign ?in (?:as|with))"
)
_MADE_UP = re.compile(
    r"(?<![\w./:@-])(?=\S{0,30}[A-Z])[A-Za-z][A-Za-z!#$%*@&_-]{5,30}\d{1,6}!?(?![\w.(/-]\w)"
)
LOGIN_REACH = 90
_TECHNICAL = re.compile(r"(?i)v?\d+(?:\.\d+)+|(?:u?int|gpio|sha|erc|utf|base|bytes?|oauth)-?\d+")
_LONG_WORD = re.compile(r"[^\s\"'`,;()<>]{16,}")
_CARD = re.compile(r"(?<![\w.-])[3-6]\d{3}(?:[ -]?\d){11,12}(?![\w-])")
_OPAQUE = re.compile(
    r"""
    (?<![\w+/])(?=[\w+/]*\d)(?=[\w+/]*[A-Za-z])[\w+/]{24,} | \b\d(?:[\ -]?\d){12,18}\b
    | \b(?:sk|pk|rk|gh[pousr]|hf|whsec)[-_][\w-]{8,} | \b(?:AKIA|ASIA|AIza|eyJ)[\w.-]{12,}
    | -----BEGIN(?s:.*?)(?:-----END[^\n]*|\Z) | (?<=Bearer\ )[\w.~+/=-]{8,}
    """,
    re.ASCII | re.VERBOSE,
)


def secret_spans(text: str) -> list[Place]:
    """In order, and none overlaps another."""
    found = [match.span() for match in _SHAPED.finditer(text)]
    found += [m.span() for m in _CARD.finditer(text) if _passes_luhn(m[0])]
    found += [*_placed(text), *_assigned(text), *_told(text), *_vendors_keys(text)]
    for login in _NEAR_A_LOGIN.finditer(text):
        near = _MADE_UP.finditer(text, login.end(), login.end() + LOGIN_REACH)
        found += [each.span() for each in near if _is_made_up(each[0])]
    merged: list[Place] = []
    for start, end in sorted(found):
        if merged and start <= merged[-1][1]:
            start, before = merged.pop()
            end = max(end, before)
        merged.append((start, end))
    return merged


def _placed(text: str) -> Iterator[Place]:
    for match in _PLACED.finditer(text):
        place = match.lastgroup or 0
        is_talk = place == "used" and not _is_unlike_a_word(match[place])
        if not (is_talk or _STAND_IN.match(match[place]) or match[place].lower() == "password"):
            yield match.span(place)


def _assigned(text: str) -> Iterator[Place]:
    for match in _ASSIGNED.finditer(text):
        group = "quoted" if match["quoted"] else "bare"
        value, name = match[group], match["name"].lower()
        is_setting = match["name"].isupper() and match["sign"] == "="
        is_code = group == "bare" and _CODE.match(value) and ("(" in value or not is_setting)
        if is_code or _STAND_IN.match(value) or _is_a_name(name, value):
            continue
        is_password = name.startswith(("pass", "pw", "psk"))
        if "," in match["sign"] and not (match["name"].isupper() and _is_unlike_a_word(value)):
            continue  # PHP's `define` sets it so, and any other list only names it.
        is_random = _is_unlike_a_word(value) and (is_password or name == "pin" or len(value) >= 6)
        is_string = group == "quoted" and (is_password or "key" in name or " " not in value)
        is_listed = name not in ("pass", "pw", "pwd") and is_password and _is_alone(text, match)
        if is_random or is_setting or is_listed or (is_string and not _TALK.match(value)):
            yield match.span(group)


def _is_a_name(label: str, value: str) -> bool:
    """As in `SORT_KEY=created_at`, "tests pass: 42" and "token: uint256"."""
    if label == "key":
        return bool(re.fullmatch(r"id|[a-z]+(?:_[a-z]+)+", value))
    return (label == "pass" and value.isdigit()) or bool(_TECHNICAL.fullmatch(value))


def _is_alone(text: str, match: re.Match[str]) -> bool:
    """As in a list of settings, and unlike a variable or the start of a sentence."""
    ends_line = text[match.end() : match.end() + 1] in ("", "\n", ";", "&")
    return ends_line and " =" not in match["sign"] and match[0][-1].isalnum()


def _told(text: str) -> Iterator[Place]:
    place = 0
    while match := _TOLD.search(text, place):
        first, place = match["first"].rstrip(".!?)"), match.end("first")
        start, is_talk = match.start("first"), _TALK.match(match["value"])
        if _STAND_IN.match(first) or _TECHNICAL.fullmatch(first):
            continue
        is_theirs = re.search(
            r"(?i)\b(?:my|our) (?:\S+ ){0,3}$", text[max(match.start() - 40, 0) : match.start()]
        )
        if _CODE.match(first) and not (is_theirs and "(" not in first):
            continue
        if re.fullmatch(r"(?:\d{2,}[ -]?)+", first) and not is_talk:
            digits = re.match(r"[\d -]*\d", match["value"])
            if digits and len(digits[0]) > 2:
                yield start, start + digits.end()
        elif _is_unlike_a_word(first) and len(first) > 3:
            yield start, start + len(first)
        elif match["phrase"] and _is_a_passphrase(match, is_theirs=bool(is_theirs)):
            # A passphrase is plain words, so it runs to the end of its sentence.
            yield start, start + len(re.split(r"[.!?](?: |$)| (?:and|but|so) ", match["value"])[0])


def _is_a_passphrase(match: re.Match[str], *, is_theirs: bool) -> bool:
    """Plain words are one only if they are not a sentence about the password."""
    if not re.search(r" (?:is|was)\b", match[0][:60]):
        return False
    words = re.split(r"[.!?](?: |$)| (?:and|but|so) ", match["value"])[0].split()
    has_grammar = any(_SMALL_WORDS.fullmatch(each) for each in words)
    if len(words) >= 3 and not has_grammar:
        return not words[0].endswith(("ed", "ly"))
    return not _TALK.match(match["value"]) and (is_theirs or not has_grammar)


def _is_unlike_a_word(value: str) -> bool:
    return bool(re.search(r"\d|\w[!@#$%^&*+]|[a-z][A-Z]\w*[A-Z]", value.rstrip("!")))


def _is_made_up(word: str) -> bool:
    """As people make passwords, and unlike "Windows11" or "Argon2id"."""
    has_parts = re.search(r"[a-z][A-Z!#$%*@&-]", word) and re.search(r"\d\d", word)
    return bool(has_parts) and not re.search(r"(?i)sha|utf|base|oauth|error|^[a-z]+-\d+$", word)


def _passes_luhn(number: str) -> bool:
    digits = [int(each) for each in reversed(number) if each.isdigit()]
    doubled = (sum(divmod(2 * each, 10)) for each in digits[1::2])
    return (sum(digits[::2]) + sum(doubled)) % 10 == 0


def _vendors_keys(text: str) -> Iterator[Place]:
    """Word by word, since not all of these rules take linear time."""
    for word in _LONG_WORD.finditer(text):
        if len(word[0]) <= 400 and re.search(r"\d", word[0]):
            for rule in _vendors_rules():
                if key := rule.search(word[0]):
                    yield word.start() + key.start(), word.end()


@cache
def _vendors_rules() -> list[re.Pattern[str]]:
    """Only the patterns are used. The library's checks against each vendor are never called."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    left_out = ("Public IP (ipv4)", "Basic Auth Credentials", "Artifactory Credentials")
    detectors: dict[str, type] = get_mapping_from_secret_type_to_class()
    rules = (
        getattr(each, "denylist", ()) for name, each in detectors.items() if name not in left_out
    )
    return [rule for each in rules for rule in each]


def without_secrets(text: str) -> tuple[str, int]:
    """With the number that were blanked."""
    spans, pieces, done = secret_spans(text), [], 0
    for start, end in spans:
        pieces += [text[done:start], REDACTED]
        done = end
    return "".join([*pieces, text[done:]]), len(spans)


def may_be_one(word: str) -> bool:
    """For a word that something else has labelled as a secret."""
    return _is_unlike_a_word(word) and not (_STAND_IN.match(word) or _TECHNICAL.fullmatch(word))


def redacted(text: str) -> str:
    return _OPAQUE.sub(REDACTED, without_secrets(text)[0])


def holds_secret(text: str) -> bool:
    return REDACTED in redacted(text)
