"""What `Memory` returns. Every time is an aware datetime in UTC."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from anamnesis.vocabulary import Dimension, JobKind, JobState, Origin, Role, Ruling, Target


@dataclass(frozen=True, slots=True)
class Message:
    """One turn. `attachments` is text that came with it, which its author may not have written."""

    id: str
    source_id: str
    conversation: str
    source: str
    role: Role
    speaker: str | None
    text: str
    at: datetime
    origin: Origin
    attachments: str = ""
    space: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Transcript:
    """`handoff` is the agent's report of a coding session."""

    id: str
    title: str
    messages: list[Message]
    handoff: Message | None = None


@dataclass(frozen=True)
class ConversationSummary:
    id: str
    title: str
    source: str
    space: str | None
    messages: int
    first_message: datetime
    last_message: datetime


@dataclass(frozen=True)
class Space:
    """`beliefs` counts those that are current."""

    name: str
    beliefs: int
    conversations: int
    last_message: datetime | None


@dataclass(frozen=True, slots=True)
class Belief:
    """Claims that say the same thing over one stretch of time.

    `due` is the last instant of a dated plan. A `retracted` belief is one that a better reader
    found should not have been drawn: it is never listed, and its id still resolves.
    """

    id: str
    text: str
    dimension: Dimension
    origin: Origin
    confidence: float
    first_seen: datetime
    last_seen: datetime
    mention_count: int
    valid_from: datetime
    valid_to: datetime | None
    superseded_by: str | None
    disputed_by: tuple[str, ...]
    forgotten: bool
    subject: str
    relation: str | None
    object: str | None
    project: str | None
    due: datetime | None = None
    retracted: bool = False
    space: str | None = None
    intimate: bool = False


@dataclass(frozen=True)
class Evidence:
    """`quote` is `message.text[start:end]`. `wording` is the relation in the reader's words.

    With `is_context`, the quote only completes the one before it: it is the name that a pronoun
    stood for, or the question that was answered.
    """

    quote: str
    message: Message
    start: int
    end: int
    origin: Origin
    reader: str
    wording: str | None
    is_context: bool = False


@dataclass(frozen=True, slots=True)
class Verdict:
    """How the claim `later` bears on the claim `earlier`, and who said so."""

    earlier: str
    later: str
    ruling: Ruling
    confidence: float
    judge: str


@dataclass(frozen=True)
class AuditEntry:
    """One write. It holds ids and never the person's words."""

    at: datetime
    action: str
    target: str | None
    other: str | None


@dataclass(frozen=True)
class Why:
    """`disputes` are the earlier beliefs that this one puts in doubt."""

    belief: Belief
    evidence: list[Evidence]
    replaced: list[Belief]
    replaced_by: Belief | None
    disputed_by: list[Belief]
    verdicts: list[Verdict]
    audit: list[AuditEntry]
    disputes: list[Belief] = field(default_factory=list)


@dataclass(frozen=True)
class Scene:
    """The turns around a belief's first quote, and what the person felt at about that time."""

    belief: Belief
    title: str
    evidence: Evidence
    messages: list[Message]
    mood: list[Belief]


@dataclass(frozen=True)
class Addition:
    """The messages that were stored, the beliefs that they state, and those that they ended."""

    messages: list[Message]
    added: list[Belief]
    ended: list[Belief]


@dataclass(frozen=True)
class Hit:
    """`ended` are the message's beliefs that are no longer true, and `replaced_by` what is now."""

    message: Message
    score: float
    snippet: str
    ended: list[Belief] = field(default_factory=list)
    replaced_by: list[Belief] = field(default_factory=list)


@dataclass(frozen=True)
class Brief:
    """What an agent needs to start work in a space. `markdown` is for an `AGENTS.md`."""

    space: str
    text: str
    markdown: str
    rules: list[Belief]
    decisions: list[Belief]
    handoffs: list[Message]


@dataclass(frozen=True)
class Factors:
    """Why a belief was recalled. `cost` is the product of the other numbers."""

    belief_id: str
    cost: float
    bearing: float
    stakes: float
    confidence: float
    freshness: float
    salience: float
    novelty: float
    stale: bool


@dataclass(frozen=True)
class Recall:
    """`unknown` names what the request depends on and the memory lacks or holds only stale."""

    beliefs: list[Belief] = field(default_factory=list)
    text: str = ""
    unknown: list[str] = field(default_factory=list)
    factors: list[Factors] = field(default_factory=list)
    passages: list[Hit] = field(default_factory=list)
    """For a direct question that no belief answers, and a message does."""


@dataclass(frozen=True)
class Profile:
    """`more` counts the current beliefs that it leaves out."""

    beliefs: list[Belief]
    text: str
    more: int


@dataclass(frozen=True)
class Entity:
    """A person, pet, organisation or project. `role` says what it is to the user."""

    id: str
    name: str
    role: str | None
    names: tuple[str, ...]
    belief_ids: tuple[str, ...]


@dataclass(frozen=True)
class About:
    """What is held on a subject. `entities` is empty if the subject is a topic."""

    subject: str
    entities: list[Entity]
    beliefs: list[Belief]
    messages: list[Message]


@dataclass(frozen=True)
class Triple:
    subject: str
    relation: str
    object: str
    mention_count: int
    belief_ids: tuple[str, ...]


@dataclass(frozen=True)
class Context:
    """The beliefs on a topic, those that its names lead to, and the triples of them all."""

    beliefs: list[Belief]
    related: list[Belief]
    triples: list[Triple]


@dataclass(frozen=True)
class Month:
    """`period` is `YYYY-MM`."""

    period: str
    projects: list[str]
    began: list[Belief]
    ended: list[Belief]


@dataclass(frozen=True)
class Diff:
    began: list[Belief]
    ended: list[Belief]


@dataclass(frozen=True)
class Review:
    """Beliefs that the person should settle or confirm, the most pressing first."""

    disputed: list[Belief]
    stale: list[Belief]


@dataclass(frozen=True)
class Echo:
    """Words that repeat an erased belief. `place` is a message, title, belief or identity."""

    place: str
    id: str
    text: str


@dataclass(frozen=True)
class Erasure:
    """`pending` says so if the store's files are still to be scrubbed. The erasure holds anyway.

    `echoes` are left in the memory. `revived` are the older beliefs that are current again.
    """

    beliefs: int
    messages: int
    pending: str | None = None
    echoes: list[Echo] = field(default_factory=list)
    revived: list[Belief] = field(default_factory=list)


@dataclass(frozen=True)
class Stats:
    """`outdated` counts the messages that only an older local reader has read.

    `providers` are the models that are sent what is added. It is empty if all of them are local.
    """

    conversations: int
    messages: int
    unread: int
    current: int
    ended: int
    disputed: int
    forgotten: int
    dimensions: dict[str, int]
    first_message: datetime | None
    last_message: datetime | None
    embedder: str
    outdated: int = 0
    providers: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Habit:
    """With the ids of the messages that it newly cites."""

    text: str
    message_ids: list[str]


@dataclass(frozen=True)
class Consolidation:
    """`faded` holds the ids of beliefs."""

    user: str
    habits: list[Habit]
    faded: list[str]
    error: str | None = None


@dataclass(frozen=True)
class Concept:
    """A pattern that an assistant has observed in itself. Its dates are `YYYY-MM-DD`."""

    name: str
    first_seen: str
    last_seen: str
    total_recalls: int
    distinct_days: int
    contexts: tuple[str, ...]
    promoted: bool
    score: float = 0


@dataclass(frozen=True)
class Portrait:
    """An assistant's identity: as one text, and in its parts. `concepts` are best first."""

    text: str
    soul: str
    self_state: str
    anchors: str
    concepts: list[Concept]


@dataclass(frozen=True)
class IdentityVersion:
    version: int
    target: Target
    at: datetime
    text: str


@dataclass(frozen=True)
class Token:
    id: str
    name: str
    user: str
    read_only: bool
    created_at: datetime
    token: str | None = None
    spaces: tuple[str, ...] | None = None
    service: bool = False


@dataclass(frozen=True)
class Inspection:
    """`findings` are by topic. `error` says why they could not be stored."""

    at: datetime
    healthy: bool
    findings: dict[str, str]
    error: str | None = None

    @classmethod
    def failed(cls, at: datetime, cause: str) -> "Inspection":
        return cls(at, False, {"health": f"The inspection failed: {cause}"}, cause)


@dataclass(frozen=True)
class Finding:
    """Something that `doctor` found wrong."""

    check: str
    problem: str
    remedy: str


@dataclass(frozen=True)
class Usage:
    """What was asked of providers. `cost` is in US dollars, and None if a price is unknown."""

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None

    def __add__(self, other: "Usage") -> "Usage":
        return self._plus(other, 1)

    def __sub__(self, other: "Usage") -> "Usage":
        return self._plus(other, -1)

    def _plus(self, other: "Usage", sign: int) -> "Usage":
        is_unknown = self.cost is None and other.cost is None
        return Usage(
            self.requests + sign * other.requests,
            self.input_tokens + sign * other.input_tokens,
            self.output_tokens + sign * other.output_tokens,
            None if is_unknown else (self.cost or 0) + sign * (other.cost or 0),
        )

    def __str__(self) -> str:
        tokens = f"{self.input_tokens:,} tokens in, {self.output_tokens:,} out"
        return tokens if self.cost is None else f"{tokens}, ${self.cost:.{2 + (self.cost < 1)}f}"


@dataclass(frozen=True)
class UnreadBatch:
    """Messages for the caller's own model to read. `unread` counts these and all that remain.

    `likely` counts those of the unread that probably hold a fact. They are given first.
    """

    id: str
    instructions: str
    transcript: str
    unread: int
    likely: int = 0


@dataclass(frozen=True)
class ImportReport:
    """`found` is `conversations + empty + failed`, and `messages` is the three counts after it.

    `notes` are memories and instructions that came beside the conversations. `read`,
    `not_english` and `unread` count messages, earlier imports' included; `failed_reads` are among
    the unread. `secrets` counts those that were blanked. A dry run looks for none, and its
    `usage` is an estimate.
    """

    found: int = 0
    conversations: int = 0
    empty: int = 0
    failed: int = 0
    messages: int = 0
    new_messages: int = 0
    known_messages: int = 0
    erased_messages: int = 0
    notes: int = 0
    read: int = 0
    not_english: int = 0
    unread: int = 0
    failed_reads: int = 0
    dropped_claims: int = 0
    new_beliefs: int = 0
    usage: Usage | None = None
    reached_max_cost: bool = False
    skipped: dict[str, int] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    expected_seconds: int | None = None
    retracted: int = 0
    secrets: int = 0


@dataclass(frozen=True)
class Job:
    """Work that outlives a request. It is `done` far of `total` through its present `stage`.

    `usage` is what it has asked of providers. A job that imports or reads has a `report`.
    """

    id: str
    kind: JobKind
    state: JobState
    created_at: datetime
    due_at: datetime
    finished_at: datetime | None
    stage: str | None
    done: int
    total: int | None
    usage: Usage | None
    report: ImportReport | None
    error: str | None
