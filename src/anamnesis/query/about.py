"""All that the memory holds on one entity or topic."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from anamnesis.index.held import age_order
from anamnesis.index.snapshot import Snapshot
from anamnesis.mentions import (
    SEARCHED_CHARACTERS,
    are_one_name,
    is_a_name,
    is_also_a_word,
    mention_in,
    mentions_in,
)
from anamnesis.models.embedder import belief_embedder
from anamnesis.privacy.echoes import Wording, echoes_in, sentences
from anamnesis.query.entities import Entities, spoken_name
from anamnesis.records import About, Belief, Entity, Message
from anamnesis.roles import words_for
from anamnesis.store import messages, quotes
from anamnesis.store.scope import Scope
from anamnesis.store.subjects import Subject
from anamnesis.terms import WORD, query_terms
from anamnesis.vocabulary import FACETS

ON_TOPIC = 0.5
"""The cosine from which a belief is on a topic that it does not name."""
OF_FACET = 0.6
_OPENING = re.compile(r"(?i)^(?:(?:everything|anything|all) )?(?:about )?")
_FACET_WORDS = {"finances": "money", "work": "job", "career": "job", "mental health": "mind"}


@dataclass(frozen=True)
class Topic:
    """What a subject was found to mean. A sentence is about it if it has one of the `phrases`."""

    subject: str
    entities: list[Entity]
    beliefs: list[Belief]
    phrases: list[str]
    namesakes: list[str]
    """Ids of the beliefs about someone else who goes by the same name or role."""


def topic_of(held: Snapshot, subject: str, said: Sequence[Subject], embedder: str) -> Topic:
    subject = _OPENING.sub("", " ".join(subject.split())) or subject
    found = [held.beliefs[row] for row in np.flatnonzero(held.selected).tolist()]
    found.sort(key=age_order)
    entities = Entities(found, said)
    if not (meant := entities.called(subject)):
        mention = mention_in(subject)
        phrases = _role_phrases(mention.role) if mention and not mention.name else _phrases(subject)
        return Topic(subject, [], _on_topic(held, subject, embedder), phrases, [])
    ids = {belief_id for each in meant for belief_id in each.belief_ids}
    names = [spoken_name(each.role, name) for each in meant for name in each.names]
    others = [each for each in entities.all if each not in meant]
    roles = {each.role for each in meant} - {each.role for each in others}
    phrases = names + [words for role in filter(None, roles) for words in _role_phrases(role)]
    phrases += [name.lower() for name in names if not is_also_a_word(name)]
    namesakes = [e for e in others if any(spoken_name(e.role, n) in names for n in e.names)]
    theirs = [each for entity in namesakes for each in entity.belief_ids if each not in ids]
    beliefs = [each for each in found if each.id in ids]
    return Topic(subject, meant, beliefs, list(dict.fromkeys(phrases)), theirs)


def _phrases(subject: str) -> list[str]:
    """ "My work" is not in every sentence that has "work"."""
    if owned := re.fullmatch(r"(?:my|our) (\w+)", subject.lower()):
        return [f"{owner} {owned[1]}" for owner in ("my", "your", "our")]
    return [subject if is_also_a_word(subject) else subject.lower()]


def _role_phrases(role: str) -> list[str]:
    """With whose they are: "dog" alone would take in every dog."""
    spaced = [word for word in words_for(role) if word < "\u3000"]
    owned = [f"{owner} {word}" for word in spaced for owner in ("my", "your", "our")]
    return owned + [word for word in words_for(role) if not word.isascii()]


def _on_topic(held: Snapshot, subject: str, embedder: str) -> list[Belief]:
    is_about = held.words.coverage(query_terms(subject), held.selected) > 0.999
    # To an embedder one name is much like another, and the wrong person is worse than nobody.
    if not (is_a_name(subject) or mention_in(subject)):
        is_about |= held.traits.vectors @ belief_embedder(embedder).embed(subject) >= ON_TOPIC
    bare = re.sub("^my ", "", subject.lower())
    if (facet := _FACET_WORDS.get(bare, bare)) in FACETS:
        is_about |= held.traits.facets[:, FACETS.index(facet)] >= OF_FACET
    if bare != subject.lower():  # What is theirs is personal, and no rule of a repository.
        is_about &= held.in_space(None)
    rows = np.flatnonzero(is_about & held.selected).tolist()
    return sorted((held.beliefs[row] for row in rows), key=age_order)


def speaking_of(scope: Scope, topic: Topic) -> tuple[list[Message], set[str]]:
    """The messages on the topic, oldest first, and the ids of those that are on a namesake."""
    cited = {each.message_id for each in quotes.of_beliefs(scope, [b.id for b in topic.beliefs])}
    theirs = {each.message_id for each in quotes.of_beliefs(scope, topic.namesakes)} - cited
    wordings = [Wording.of_phrase(each) for each in topic.phrases]
    # The start of a word stands for its other forms, which only the terms can confirm.
    starts = {max(WORD.findall(each) or [each], key=len)[:6] for each in topic.phrases}
    found = messages.by_id(scope, cited)
    for message in messages.containing(scope, starts):
        text = f"{message.text}\n{message.attachments}"
        if message.id in theirs or message.id in cited or not echoes_in(text, wordings):
            continue
        if _is_on_a_namesake(text, topic):
            theirs.add(message.id)
        else:
            found[message.id] = message
    return sorted(found.values(), key=lambda each: (each.at, each.id)), theirs


def _is_on_a_namesake(text: str, topic: Topic) -> bool:
    """Whether "my brother" was meant, and the text is plainly on someone else of his name."""
    asked = mention_in(topic.subject)
    if not (asked and asked.role) or len(text) > SEARCHED_CHARACTERS:
        return False
    names = [name for each in topic.entities for name in each.names]
    if any(each.role == asked.role for each in mentions_in(text)):
        return False
    # Only "My foreman Josh" at the start is sure. "Tell my mom Josh rang" names no other Josh.
    openings = (" ".join(text[start:end].split()[:3]) for start, end in sentences(text))
    others = (m for each in openings for m in mentions_in(each) if m.name and m.differs_from(asked))
    return any(are_one_name(each.name, name) for each in others for name in names)


def about(scope: Scope, topic: Topic) -> About:
    return About(topic.subject, topic.entities, topic.beliefs, speaking_of(scope, topic)[0])
