"""The knowledge graph, derived from beliefs on demand so that a triple ends with its belief."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from anamnesis.mentions import mention_in
from anamnesis.records import Belief, Context, Triple
from anamnesis.terms import terms
from anamnesis.vocabulary import KINSHIPS, PERSON

STEPS = 2
Entity = tuple[int, ...]

_DETERMINER = re.compile(r"^(?:my|our|the|an?) +", re.IGNORECASE)
_ROLE_AND_NAME = re.compile(r"(?:[Mm]y|[Oo]ur) (?:[a-z][\w-]*,? )+([A-Z][\w'’ -]*)")
_CALLED = re.compile(r".* (?:called|named) ([A-Z][\w'’-]*(?: [A-Z][\w'’-]*)*).*")
_ROLE = re.compile(r"(?:[Mm]y|[Oo]ur) (?:[a-z]+ )?([a-zé]+)(?:,? [A-Z][\w -]*)?")
_FORMER = re.compile(r"\b(?:ex|former|late|previous) ")
_KINSHIP = {role: relation for relation, roles in KINSHIPS.items() for role in roles.split()}


def entity_name(words: str) -> str:
    """ "My sister Ana" and "Ana's" are both Ana."""
    if (mention := mention_in(words)) and mention.role and mention.name:
        return mention.name
    named = _CALLED.fullmatch(words) or _ROLE_AND_NAME.fullmatch(words)
    return re.sub(r"['’]s$", "", named[1] if named else _DETERMINER.sub("", words))


def _entity(words: str) -> Entity:
    return tuple(terms(entity_name(words).lower()))


def _names(belief: Belief) -> list[str]:
    return [
        each for each in (belief.subject, belief.object, belief.project) if each and each != PERSON
    ]


class _Entities:
    """One spelling for each entity, and "my sister" resolved where she has been named."""

    def __init__(self, found: Iterable[Belief]) -> None:
        self._spelling: dict[Entity, str] = {}
        roles: dict[Entity, set[Entity]] = defaultdict(set)
        self._keys: dict[str, Entity] = {}
        for words in dict.fromkeys(words for belief in found for words in _names(belief)):
            name = entity_name(words)
            key = self._keys[words] = tuple(terms(name.lower()))
            if key not in self._spelling or (self._spelling[key].islower() and not name.islower()):
                self._spelling[key] = name
            if _ROLE_AND_NAME.fullmatch(words):
                roles[_entity(words.removesuffix(name).strip(" ,"))].add(key)
        self._aliases = {role: min(named) for role, named in roles.items() if len(named) == 1}

    def name(self, words: str) -> str:
        if words not in self._keys:
            self._keys[words] = _entity(words)
        key = self._keys[words]
        return self._spelling.get(self._aliases.get(key, key), words)


def _stated(belief: Belief) -> Iterator[tuple[str, str, str]]:
    """ "My sister Ana is a vet" also says whose sister she is."""
    if belief.relation and belief.object:
        yield belief.subject, belief.relation, belief.object
    role = _ROLE.fullmatch(belief.subject)
    if role and role[1] in _KINSHIP and not _FORMER.search(belief.subject):
        yield PERSON, _KINSHIP[role[1]], belief.subject


def triples(found: Sequence[Belief]) -> list[Triple]:
    entities = _Entities(found)
    grouped: dict[tuple[str, str, str], list[Belief]] = defaultdict(list)
    for belief in found:
        for subject, relation, target in _stated(belief):
            grouped[entities.name(subject), relation, entities.name(target)].append(belief)
    return [
        Triple(*key, sum(each.mention_count for each in group), tuple(each.id for each in group))
        for key, group in grouped.items()
    ]


def stated_by(found: Sequence[Triple], ranked: Sequence[Belief]) -> list[Triple]:
    """The triples that these beliefs state, in the beliefs' order."""
    places = {belief.id: place for place, belief in enumerate(ranked)}

    def place_of(triple: Triple) -> int:
        return min(places.get(each, len(places)) for each in triple.belief_ids)

    return sorted((each for each in found if place_of(each) < len(places)), key=place_of)


def touching(found: Sequence[Triple], names: Iterable[str]) -> list[Triple]:
    """The triples that have any of one entity's names at either end."""
    wanted = {entity_name(each).casefold() for each in names}
    return [each for each in found if wanted & {each.subject.casefold(), each.object.casefold()}]


def project_names(found: Sequence[Belief]) -> dict[str, str]:
    """By belief id. A project without a name goes by what was said of it."""
    projects = [belief for belief in found if belief.dimension == "projects"]
    entities = _Entities(projects)
    return {
        each.id: entities.name(each.project) if each.project else each.text for each in projects
    }


def context(on_topic: list[Belief], everything: Sequence[Belief], limit: int) -> Context:
    entities = _Entities(everything)
    by_name: dict[str, list[Belief]] = defaultdict(list)
    for belief in reversed(everything):
        for words in _names(belief):
            by_name[entities.name(words)].append(belief)
    reached = {belief.id: belief for belief in on_topic}
    for _ in range(STEPS):
        names = [entities.name(words) for belief in reached.values() for words in _names(belief)]
        reached |= {each.id: each for name in names for each in by_name[name]}
    kept = list(reached.values())[: len(on_topic) + limit]
    return Context(on_topic, kept[len(on_topic) :], triples(kept))
