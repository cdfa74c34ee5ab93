"""Records as plain text, for a person at a terminal and for a model alike."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from anamnesis import times
from anamnesis.dates import with_resolved_dates
from anamnesis.records import (
    About,
    AuditEntry,
    Belief,
    ConversationSummary,
    Echo,
    Entity,
    Erasure,
    Evidence,
    Hit,
    ImportReport,
    Inspection,
    Job,
    Message,
    Month,
    Scene,
    Space,
    Transcript,
    Triple,
    Why,
)
from anamnesis.text import counted, one_line
from anamnesis.vocabulary import DIMENSIONS

EMPTY = (
    "The memory is empty. Fill it with `anamnesis import PATH`, where PATH is an export of chats, "
    'or with `anamnesis remember "..."`.'
)
TURN_CHARACTERS = 500


def day(moment: datetime) -> str:
    return moment.date().isoformat()


def due(moment: datetime, now: datetime) -> str:
    return f"past: it was due by {day(moment)}" if moment < now else f"due by {day(moment)}"


def title(dimension: str) -> str:
    return dimension.replace("_", " ").capitalize()


def belief(held: Belief) -> str:
    notes = [day(held.valid_from)]
    if held.valid_to:
        notes = [
            f"{notes[0]} to {day(held.valid_to)}",
            f"ended by {held.superseded_by or 'an erased belief'}",
        ]
    elif held.mention_count > 1:
        notes.append(f"said {held.mention_count} times, last {day(held.last_seen)}")
    if held.due:
        notes.append(due(held.due, times.now()))
    if held.origin != "person":
        notes.append(f"from {held.origin}")
    if held.disputed_by:
        notes.append(f"disputed by {', '.join(held.disputed_by[:3])}")
    if held.space:
        notes.append(f"in {one_line(held.space, 80)}")
    if held.intimate:
        notes.append("intimate")
    if held.forgotten:
        notes.append("forgotten")
    if held.retracted:
        notes.append("retracted")
    text = one_line(with_resolved_dates(held.text, held.first_seen))
    return f"[{held.id}] {text} ({', '.join(notes)})"


def section(heading: str, lines: Iterable[str]) -> str:
    """Empty if there are no lines."""
    body = "".join(f"\n  {line}" for line in lines)
    return body and f"{heading}:{body}"


def beliefs(heading: str, found: Iterable[Belief]) -> str:
    return section(heading, map(belief, found))


def joined(*parts: str) -> str:
    return "\n".join(filter(None, parts))


def by_dimension(found: Sequence[Belief]) -> str:
    return joined(
        *(beliefs(title(name), (b for b in found if b.dimension == name)) for name in DIMENSIONS)
    )


def triple(each: Triple) -> str:
    return f"{one_line(each.subject, 80)} {each.relation} {one_line(each.object, 80)}"


def author(message: Message) -> str:
    if message.source == "handoff":
        return "the agent's report"
    is_note = message.origin not in ("person", "assistant")
    return one_line(message.speaker or (message.origin if is_note else message.role), 40)


def place(message: Message) -> str:
    source, name = one_line(message.source, 40), one_line(message.conversation, 80)
    return f"{day(message.at)}, {author(message)}, {source} conversation {name}"


def hit(found: Hit) -> str:
    where = f", in {one_line(found.message.space, 80)}" if found.message.space else ""
    lines = [f"[{found.message.id}] {place(found.message)}{where}", f"  {found.snippet}"]
    lines += [f"  No longer true: {one_line(each.text)}" for each in found.ended]
    lines += [f"  Replaced by: {belief(each)}" for each in found.replaced_by]
    return "\n".join(lines)


def transcript(found: Transcript, characters: int) -> str:
    turns = [*found.messages, *filter(None, [found.handoff])]
    lines = (f"[{m.id}] {day(m.at)}, {author(m)}: {one_line(m.text, characters)}" for m in turns)
    return section(
        f"{one_line(found.title, 120)} (conversation {one_line(found.id)})".lstrip(), lines
    )


def conversation(found: ConversationSummary) -> str:
    details = [found.source, counted(found.messages, "message"), found.space]
    shown = one_line(", ".join(filter(None, details)))
    name = one_line(found.title, 100) or "Untitled"
    return f"[{one_line(found.id)}] {day(found.last_message)} {name} ({shown})"


def space(found: Space) -> str:
    held = f"{counted(found.beliefs, 'belief')}, {counted(found.conversations, 'conversation')}"
    last = f", last {day(found.last_message)}" if found.last_message else ""
    return f"{one_line(found.name)}: {held}{last}"


def entity(found: Entity) -> str:
    others = [f"also {one_line(each, 60)}" for each in found.names[1:]]
    details = [
        found.role if found.names else None,
        *others,
        counted(len(found.belief_ids), "belief"),
    ]
    return f"[{found.id}] {one_line(found.name, 60)} ({', '.join(filter(None, details))})"


def about(found: About) -> str:
    said = (f"[{m.id}] {day(m.at)}, {author(m)}: {one_line(m.text, 160)}" for m in found.messages)
    text = joined(
        section("Who", map(entity, found.entities)),
        beliefs("Beliefs", found.beliefs),
        section("Messages", said),
    )
    return text or f"Nothing is known of {one_line(found.subject, 60)}."


def amounts(found: About) -> str:
    said = counted(len(found.messages), "message")
    return f"{counted(len(found.beliefs), 'belief')} and the words on it in {said}"


def echoes(heading: str, found: Iterable[Echo]) -> str:
    return section(heading, (f"{each.place}: {one_line(each.text)}" for each in found))


def erasure(erased: Erasure) -> str:
    held, said = counted(erased.beliefs, "belief"), counted(erased.messages, "message")
    return joined(
        f"Erased {held}, and the words from {said}.",
        echoes("These still repeat it, and `anamnesis erase-about` takes them", erased.echoes),
        beliefs("Current again", erased.revived),
        erased.pending or "",
    )


def audit_entry(entry: AuditEntry) -> str:
    ids = " by ".join(filter(None, (entry.target, entry.other)))
    return f"{entry.at:%Y-%m-%d %H:%M:%S} {entry.action} {ids}".rstrip()


def _quoted(evidence: Evidence) -> str:
    line = f'"{one_line(evidence.quote)}" ({place(evidence.message)})'
    return f"  leaning on {line}" if evidence.is_context else line


def outdated(count: int) -> str:
    """Empty if the current reader has seen every message."""
    if not count:
        return ""
    return (
        f"An older local reader read {counted(count, 'message')}. "
        "`anamnesis reread` draws better beliefs from them, and keeps your corrections."
    )


def why(explained: Why) -> str:
    held = explained.belief
    return joined(
        belief(held),
        f"{title(held.dimension)}, from the {held.origin}, confidence {held.confidence:.2f}",
        section("Said", map(_quoted, explained.evidence)),
        beliefs("Replaced", explained.replaced),
        beliefs("Replaced by", filter(None, [explained.replaced_by])),
        beliefs("Disputed by", explained.disputed_by),
        section(
            "Verdicts",
            (
                f"{v.later} on {v.earlier}: {v.ruling} ({v.judge}, {v.confidence:.2f})"
                for v in explained.verdicts
            ),
        ),
        section("Audit", map(audit_entry, explained.audit)),
    )


def scene(found: Scene) -> str:
    evidence = found.evidence

    def turn(message: Message) -> str:
        text = message.text or "(an attachment)"
        if message == evidence.message:
            start = max(evidence.start - TURN_CHARACTERS // 3, 0)
            before, after = text[start : evidence.start], text[evidence.end :]
            opening = "…" if start else ""
            text = f"{opening}{before}«{evidence.quote}»{after}"
        return f"{author(message)}: {one_line(text, TURN_CHARACTERS)}"

    name = one_line(found.title or evidence.message.conversation, 80)
    return joined(
        belief(found.belief),
        section(f'Said on {day(evidence.message.at)} in "{name}"', map(turn, found.messages)),
        beliefs("Mood at the time", found.mood) or "No mood was recorded at the time.",
    )


def month(each: Month, limit: int | None = None) -> str:
    events = [f"+ [{b.id}] {one_line(b.text)}" for b in each.began]
    events += [f"- [{b.id}] no longer: {one_line(b.text)}" for b in each.ended]
    lines = events[:limit]
    if len(events) > len(lines):
        lines.append(f"and {len(events) - len(lines)} more")
    if each.projects:
        lines.insert(
            0, "Projects: " + "; ".join(one_line(name, 60) for name in each.projects[:limit])
        )
    return section(each.period, lines)


def report(done: ImportReport) -> str:
    erased = f", {done.erased_messages:,} that you erased" if done.erased_messages else ""
    lines = [
        done.found
        and f"Found {counted(done.found, 'conversation')}: {done.conversations:,} with text, "
        f"{done.empty:,} empty, {done.failed:,} failed.\n"
        f"They hold {counted(done.messages, 'message')}: {done.new_messages:,} new, "
        f"{done.known_messages:,} already stored{erased}.",
        done.notes and f"Found {counted(done.notes, 'note')}: memories, instructions and the like.",
        done.secrets
        and f"Blanked {counted(done.secrets, 'secret')}: passwords, keys and the like.",
        done.read and f"Read {done.read:,} and drew {counted(done.new_beliefs, 'new belief')}.",
        done.dropped_claims
        and f"Dropped {counted(done.dropped_claims, 'claim')} as unsupported, doubtful or secret.",
        done.retracted
        and f"Retracted {counted(done.retracted, 'claim')} that should not have been drawn.",
        done.not_english
        and f"Drew nothing from {counted(done.not_english, 'message')} in languages that the "
        "local reader does not know. `anamnesis reread --reader PROVIDER:MODEL` can read them.",
        done.unread and f"{counted(done.unread, 'message')} still to be read.",
        done.usage and f"{counted(done.usage.requests, 'request')} to the provider: {done.usage}.",
        done.reached_max_cost and "Stopped, since the next request could pass --max-cost.",
        section("Skipped", (f"{one_line(kind)}: {n:,}" for kind, n in done.skipped.items())),
        section("Note", (one_line(problem, 1000) for problem in done.problems)),
    ]
    return "\n".join(str(line) for line in lines if line) or "There was nothing to read."


def job(found: Job) -> str:
    state: str = found.state
    if found.state == "queued" and found.due_at > times.now():
        state = f"due at {found.due_at:%H:%M} UTC"
    elif found.state in ("queued", "running") and found.stage:
        whole = f" of {found.total:,}" if found.total else ""
        state += f", {found.stage} {found.done:,}{whole}"
    details = [state, *(str(each) for each in (found.usage, found.error) if each)]
    when = f"{found.created_at:%Y-%m-%d %H:%M}"
    return f"[{found.id}] {when} {found.kind}: {one_line('; '.join(details), 500)}"


def inspection(found: Inspection) -> str:
    """Markdown."""
    lines = [f"- {one_line(text, 600)}" for text in found.findings.values()]
    if found.error:
        lines.append("- These findings could not be stored.")
    return "\n".join([f"# Inspection of {found.at:%Y-%m-%d %H:%M:%S} UTC\n", *lines])
