"""The closed sets of words. The trained heads number their classes in the order given here."""

from typing import Literal, get_args

Role = Literal["user", "assistant"]
Origin = Literal["person", "assistant", "vendor", "imported", "system"]
Dimension = Literal[
    "beliefs", "projects", "preferences", "decision_patterns", "relationships", "emotional_signals"
]
Target = Literal["soul", "self-state", "anchors"]
Ruling = Literal["same", "replaces", "unsure", "independent"]

ROLES: tuple[Role, ...] = get_args(Role)
ORIGINS: tuple[Origin, ...] = get_args(Origin)
TARGETS: tuple[Target, ...] = get_args(Target)
RULINGS: tuple[Ruling, ...] = get_args(Ruling)
DIMENSIONS: tuple[Dimension, ...] = get_args(Dimension)

DUMP_FORMAT = "anamnesis-dump"
"""The first line of a dump gives this as its `format`."""

PERSON = "user"
"""The subject of a triple that is about the person."""

RELATIONS = (
    "lives_in", "from", "works_at", "works_as", "studies", "speaks", "has_condition",
    "allergic_to", "takes", "follows", "owns", "uses", "practises", "works_on", "plans", "likes",
    "dislikes", "avoids", "values", "fears", "feels", "has_partner", "has_child", "has_parent",
    "has_sibling", "has_relative", "has_friend", "has_colleague", "has_pet", "knows",
)  # fmt: skip
KINSHIPS = {
    "has_partner": "wife husband spouse partner girlfriend boyfriend fiancé fiancée",
    "has_child": "son daughter child",
    "has_parent": "mother father mum mom dad",
    "has_sibling": "sister brother",
    "has_relative": "aunt uncle cousin grandmother grandfather grandma grandpa niece nephew",
    "has_friend": "friend",
    "has_colleague": "manager boss coworker colleague",
    "has_pet": "dog cat",
}
"""The roles by which people speak of those to whom they stand in each relation."""
RELATED = "related_to"
"""Stands for any relation of an LLM's or another tool's that the vocabulary lacks."""

FACETS = (
    "allergy", "diet", "food", "drink", "cooking", "health", "medication", "mobility", "senses",
    "mind", "mood", "fears", "fitness", "sleep", "body", "identity", "language", "religion",
    "values", "location", "housing", "partner", "children", "family", "job", "colleagues",
    "workstyle", "business", "project", "schedule", "money", "legal", "education", "learning",
    "skills", "code", "devices", "answers", "writing", "transport", "travel", "hobbies", "media",
    "style", "shopping", "social", "decisions", "pets",
)  # fmt: skip

JobKind = Literal["import", "read", "reread", "consolidate", "reindex", "scrub"]
JobState = Literal["queued", "running", "done", "failed", "cancelled"]

ASPECTS = ("name", "age", "home", "work", "household", "constraint", "answers")
"""The parts of a profile. The head has one more class, for all other beliefs."""
