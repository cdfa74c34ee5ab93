"""Maps a relation in an LLM's own words onto the vocabulary."""

import re

from anamnesis.vocabulary import KINSHIPS, RELATED, RELATIONS

_OTHER_WORDS = {
    "lives_in": "resides_in based_in moved_to located_in lives_at relocated_to",
    "from": "born_in grew_up_in comes_from originally_from native_of",
    "works_at": "works_for employed_by employed_at employer joined",
    "works_as": "occupation job profession role employed_as job_title",
    "studies": "learns learning studies_at enrolled_in majors_in",
    "speaks": "fluent_in language",
    "has_condition": "diagnosed_with suffers_from",
    "allergic_to": "allergy allergy_to intolerant_of intolerant_to",
    "takes": "prescribed medication",
    "follows": "diet observes supports",
    "owns": "bought drives possesses",
    "uses": "works_with codes_in runs_on built_with written_in",
    "practises": "practices plays trains hobby",
    "works_on": "builds building develops maintains writes founded leads",
    "plans": "plans_to intends_to aims_to wants_to goal",
    "likes": "loves enjoys prefers favourite favorite fan_of interested_in",
    "dislikes": "hates detests does_not_like",
    "avoids": "refuses abstains_from does_not_eat",
    "values": "believes_in cares_about prioritises prioritizes",
    "fears": "afraid_of scared_of worries_about worried_about anxious_about dreads",
    "has_partner": "married_to engaged_to dating",
    "has_child": "parent_of mother_of father_of",
    "has_parent": "child_of son_of daughter_of",
    "has_sibling": "sister_of brother_of sibling_of",
    "has_friend": "friend_of friends_with",
    "has_colleague": "reports_to colleague_of",
    "has_pet": "adopted",
}
_EPHEMERAL = "asks asks_about asks_for mentions says requests discusses eating greets thanks"

_DENIAL = re.compile(
    r"\b(?:not|never|no|(?!can)\w+n['’]t|(?:do|does|is|did)nt|used to|stopped|quit|left|sold"
    r"|gave up|given up|former)\b",
    re.IGNORECASE,
)
_CLAUSE_BREAK = re.compile(r"[,;:]|\b(?:but|and|now|because|so)\b", re.IGNORECASE)
_AVERSIONS = ("dislikes", "avoids")


def _key(wording: str) -> str:
    """ "is living in" and "lives_in" have one key."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", wording).lower())
    kept = (word for word in words if word not in ("is", "was", "has", "a", "an", "currently"))
    return " ".join(re.sub(r"(?<=...)(ing|ed|es|s|e)$", "", word) for word in kept)


_RELATIONS = {
    _key(word): name
    for name, words in (*_OTHER_WORDS.items(), *KINSHIPS.items())
    for word in words.split()
}
_RELATIONS |= {_key(name): name for name in RELATIONS}


def relation_of(wording: str) -> str:
    # "Lived in" and "worked at" tell of the past, which no relation of the vocabulary does.
    if re.match(r"(?i)(lived|worked|used|owned|liked|studied)(?![a-z])", wording):
        return RELATED
    return _RELATIONS.get(_key(wording), RELATED)


def is_denied(relation: str, target: str, text: str) -> bool:
    """Whether the text denies or ends the relation, as "I'm not allergic to nuts" does."""
    before = text[: max(text.lower().rfind(target.lower()), 0)]
    if not (denial := _DENIAL.search(_CLAUSE_BREAK.split(before)[-1])):
        return False
    # "I don't like olives" is how a dislike is stated.
    return relation not in _AVERSIONS or denial[0].lower() == "used to"


def is_ephemeral(wording: str) -> bool:
    """Whether it describes the chat or the moment, and not the person."""
    return _key(wording) in map(_key, _EPHEMERAL.split()) and wording.lower() != "eats"
