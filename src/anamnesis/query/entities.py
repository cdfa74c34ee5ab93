"""Who is who. Entities follow from the beliefs, and from the person's merges and splits."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import combinations

from anamnesis.ids import digest
from anamnesis.mentions import (
    Mention,
    are_one_name,
    is_a_name,
    is_also_a_word,
    mention_in,
    mentions_in,
)
from anamnesis.records import Belief, Entity
from anamnesis.roles import FAMILIAR, PARTNERS, ROLE_OF
from anamnesis.store.subjects import Subject
from anamnesis.vocabulary import PERSON

_WORD = re.compile(r"[^\W\d_]+")


@lru_cache(20_000)
def _mentions(belief: Belief) -> tuple[Mention, ...]:
    found = list(mentions_in(belief.text))
    is_kin = (belief.relation or "").startswith("has_") and belief.relation != "has_condition"
    phrases = [belief.subject if belief.subject != PERSON else "", belief.object if is_kin else ""]
    for words in filter(None, phrases):
        mention = mention_in(words)
        if not mention and belief.dimension == "relationships" and is_a_name(words.title()):
            mention = Mention("", words.title()) if " " not in words else None
        if mention and words.lower().startswith("the ") and not mention.name:
            continue
        if mention and belief.relation == "has_pet" and not mention.role:
            mention = Mention("pet", mention.name)
        if mention and (mention.role or belief.dimension == "relationships"):
            found.append(mention)
    if belief.project and is_a_name(belief.project):
        found.append(Mention("project", belief.project))
    if (
        belief.relation == "works_at"
        and belief.subject == PERSON
        and is_a_name(belief.object or "")
    ):
        found.append(Mention("employer", belief.object or ""))
    full = [each for each in found if each.role and each.name]

    def is_part(each: Mention) -> bool:
        return each not in full and any(
            each.role == f.role or each.name in f.name.split() for f in full
        )

    return tuple(dict.fromkeys(each for each in found if not is_part(each)))


def may_name(text: str, beliefs: Iterable[Belief]) -> bool:
    """A quick test, which spares most requests the work of finding who is who."""
    if mentions_in(text):
        return True
    starts = {word[:3] for word in _WORD.findall(text.casefold())}
    return any(
        each.name[:3].casefold() in starts for belief in beliefs for each in _mentions(belief)
    )


class Entities:
    def __init__(self, beliefs: Sequence[Belief], said: Iterable[Subject] = ()) -> None:
        cited = _cited(beliefs)
        self._groups = {each: frozenset([each]) for each in cited}
        by_key = {each.key: each for each in cited}
        pairs = {kind: [s.names for s in said if s.kind == kind] for kind in ("same", "apart")}
        self._apart = [frozenset(each) for each in pairs["apart"]]
        for first, second in pairs["same"]:
            if first in by_key and second in by_key:
                self._join(by_key[first], by_key[second])
        self._join_alike(sorted(cited))
        order = {belief.id: place for place, belief in enumerate(beliefs)}
        self._members: dict[Entity, frozenset[Mention]] = {}
        for group in dict.fromkeys(self._groups.values()):
            ids = sorted(
                {belief_id for each in group for belief_id in cited[each]}, key=order.__getitem__
            )
            self._members[_entity(group, ids)] = group
        self.all = sorted(self._members, key=lambda each: (-len(each.belief_ids), each.id))

    def _join(self, first: Mention, second: Mention) -> None:
        group = self._groups[first] | self._groups[second]
        keys = {each.key for each in group}
        if not any(pair <= keys for pair in self._apart):
            self._groups |= dict.fromkeys(group, group)

    def _join_alike(self, found: Sequence[Mention]) -> None:
        by_start = defaultdict(list)
        for each in (each for each in found if each.name):
            by_start[each.name[:3].casefold()].append(each)
        for named in by_start.values():
            for first, second in combinations(named, 2):
                if _is_same_role(first.role, second.role) and _may_be_one(first, second):
                    self._join(first, second)
        full = [each for each in found if each.role and each.name]
        for part in (each for each in found if not (each.role and each.name)):
            fitting = _fitting(part, by_start[part.name[:3].casefold()] if part.name else full)
            # With two brothers, "my brother" is neither until the person says which.
            if len({self._groups[each] for each in fitting}) == 1:
                self._join(part, fitting[0])

    def keys_of(self, entity: Entity) -> list[str]:
        """Of its mentions, the fullest first."""
        return [each.key for each in sorted(self._members[entity], key=_fullness, reverse=True)]

    def called(self, subject: str) -> list[Entity]:
        """By an id, a name, a role or both."""
        if by_id := [each for each in self.all if each.id == subject.strip("[] ")]:
            return by_id
        asked = mention_in(subject)
        if asked is None or not asked.role:
            asked = Mention("", subject.strip())
        found = [each for each in self.all if _answers_to(each, self._members[each], asked)]
        exact = [e for e in found if asked.name.casefold() in map(str.casefold, e.names)]
        return exact or found

    def named_in(self, text: str) -> list[Entity]:
        spoken = mentions_in(text)
        words = set(_WORD.findall(text.casefold())) - {m.name.casefold() for m in spoken}
        capitalised = set(_WORD.findall(text))
        return [
            entity
            for entity, group in self._members.items()
            if any(_answers_to(entity, group, each) for each in spoken)
            or any(
                _is_written(spoken_name(entity.role, name), words, capitalised)
                for name in entity.names
            )
        ]


def _is_written(name: str, words: set[str], as_typed: set[str]) -> bool:
    if " " in name:
        return set(name.split()) <= as_typed
    folded = name.casefold()
    return folded in words and (name in as_typed or not is_also_a_word(folded))


def _cited(beliefs: Sequence[Belief]) -> dict[Mention, list[str]]:
    """The beliefs of each mention. A name that is known is also found where it stands alone."""
    cited: dict[Mention, list[str]] = defaultdict(list)
    for belief in beliefs:
        for mention in _mentions(belief):
            cited[mention].append(belief.id)
    spoken = (spoken_name(each.role, each.name) for each in cited if each.name)
    known = {name.casefold(): name for name in spoken}
    for belief in beliefs:
        own = {word.casefold() for each in _mentions(belief) for word in each.name.split()}
        for name in _names_in(belief.text, known):
            if name.casefold() not in own:
                cited[Mention("", name)].append(belief.id)
    return cited


def _names_in(text: str, known: dict[str, str]) -> Iterator[str]:
    as_typed = set(_WORD.findall(text))
    words = {each.casefold() for each in as_typed}
    for word in sorted(words):
        if word in known and _is_written(known[word], words, as_typed):
            yield known[word]
        elif word.endswith(("y", "ie")) and word.title() in as_typed:
            root = re.sub("(?:y|ie)$", "", word)
            if len(root) > 2 and (root in known or root[:-1] in known):
                yield word.title()


def _may_be_one(first: Mention, second: Mention) -> bool:
    """With the same role, a name may also be cut short, as Joshua is to Josh."""
    short, long = sorted((first.name, second.name), key=len)
    is_cut = first.role in FAMILIAR - {"friend"} and long.startswith(short)
    return is_cut or are_one_name(first.name, second.name)


def spoken_name(role: str | None, name: str) -> str:
    """A person goes by a first name. New Relic does not go by New."""
    return name if role in ("project", "employer") else name.split()[0]


def _is_same_role(first: str, second: str) -> bool:
    return bool(first and second) and (first == second or {first, second} <= PARTNERS | {"ex"})


def _fitting(part: Mention, among: Sequence[Mention]) -> list[Mention]:
    full = [each for each in among if each.role and each.name]
    if part.role:
        is_partner = part.role in PARTNERS
        return [e for e in full if e.role == part.role or (is_partner and e.role in PARTNERS)]
    alike = [e for e in full if are_one_name(part.name, e.name)]
    exact = [each for each in alike if each.name.casefold() == part.name.casefold()]
    is_pet_name = part.name.endswith(("y", "ie"))
    if is_pet_name or " " in part.name:
        return exact or [each for each in alike if each.role in FAMILIAR] or alike
    return alike


def _fullness(mention: Mention) -> tuple[bool, bool, int, Mention]:
    return bool(mention.name), bool(mention.role), len(mention.name.split()), mention


def _entity(group: frozenset[Mention], belief_ids: Sequence[str]) -> Entity:
    ranked = sorted(group, key=_fullness, reverse=True)
    names = tuple(dict.fromkeys(each.name for each in ranked if each.name))
    roles = [each.role for each in ranked if each.role]
    role = "ex" if "ex" in roles else next(iter(roles), None)
    name = names[0] if names else f"my {role}"
    return Entity(digest(ranked[0].key, length=8), name, role, names, tuple(belief_ids))


def _answers_to(entity: Entity, group: frozenset[Mention], asked: Mention) -> bool:
    roles = {each.role for each in group}
    if asked.role in PARTNERS and "ex" in roles:
        return False
    is_any_partner = asked.role == "partner" and roles & PARTNERS
    if asked.role and asked.role not in roles and not is_any_partner:
        return False
    if not asked.name:
        return bool(asked.role)
    if asked.name.casefold() in ROLE_OF:
        return ROLE_OF[asked.name.casefold()] in roles
    if entity.role in ("project", "employer"):
        return asked.name.casefold() in map(str.casefold, entity.names)
    surnames = {name.casefold().split()[-1] for name in entity.names}
    is_short = len(asked.name.split()) <= 2
    is_alike = is_short and any(are_one_name(asked.name, name) for name in entity.names)
    return is_alike or asked.name.casefold() in surnames
