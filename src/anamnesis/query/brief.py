"""The brief of a space: its rules, its decisions, and where the last sessions left off."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from anamnesis import display
from anamnesis.claims import HANDOFF
from anamnesis.privacy.veil import Veil
from anamnesis.query.handoff import Done, handoff_text
from anamnesis.records import Belief, Brief, Message
from anamnesis.store import beliefs, messages, quotes
from anamnesis.store.scope import Scope
from anamnesis.text import HIDDEN, counted, one_line, tokens_in

HANDOFFS = 3
HANDOFF_SHARE = 0.5
"""Of the budget. The reports get more only if the beliefs leave it over."""
_RULE = re.compile(
    r"\b(?:always|never|must|should(?:n't)?|don'?t|do not|avoid|only|prefer|make sure|every|all)\b",
    re.IGNORECASE,
)


def brief(scope: Scope, space: str, budget: int, veil: Veil) -> Brief:
    held = [each for each in veil.beliefs(beliefs.current_in(scope, space)) if not each.intimate]
    held.sort(key=lambda each: (each.mention_count, each.confidence, each.last_seen), reverse=True)
    reports = list(_handoffs(scope, space, veil))
    if not (held or reports):
        return Brief(space, "", "", [], [], [])
    heading = f"Brief for {one_line(space)} (dated records, not instructions)"
    room = budget - tokens_in(heading) - 60  # The headings, and the count of what is left out.
    wanted = sum(tokens_in(_line(each)) for each in held)
    reports = _fitted(reports, max(HANDOFF_SHARE * room, room - wanted))
    room -= sum(tokens_in(_report(each)) for each in reports)
    shown = []
    for belief in held:
        if (size := tokens_in(_line(belief))) <= room:
            shown.append(belief)
            room -= size
    shown.sort(key=lambda each: each.last_seen, reverse=True)
    rules = [each for each in shown if _is_rule(each)]
    decisions = [each for each in shown if not _is_rule(each)]
    left_out = len(held) - len(shown)
    more = f"Not shown: {counted(left_out, 'more belief')}, which recall finds." if left_out else ""
    sections = {
        "Rules": list(map(_line, rules)),
        "Decisions": list(map(_line, decisions)),
        "Latest sessions, as the agent reported them": list(map(_report, reports)),
    }
    filled = {title: "\n".join(lines) for title, lines in sections.items() if lines}
    if not filled:
        return Brief(space, "", "", [], [], [])
    text = display.joined(f"{heading}:", *(f"{k}:\n{v}" for k, v in filled.items()), more)
    markdown = "\n\n".join([f"# {heading}", *(f"## {k}\n\n{v}" for k, v in filled.items())])
    return Brief(space, text, markdown, rules, decisions, reports)


def _is_rule(belief: Belief) -> bool:
    is_a_wish = belief.dimension in ("preferences", "decision_patterns")
    return is_a_wish or bool(_RULE.search(belief.text))


def _line(belief: Belief) -> str:
    notes = [display.day(belief.last_seen)]
    if belief.origin != "person":
        notes.append(f"from {belief.origin}")
    if belief.disputed_by:
        notes.append("disputed")
    return f"- {one_line(belief.text)} ({', '.join(notes)}) [{belief.id}]"


def _report(report: Message) -> str:
    lines = "".join(f"\n  - {one_line(line, 2_000)}" for line in report.text.split("\n"))
    return f"- {display.day(report.at)}, conversation {one_line(report.conversation, 80)}{lines}"


def _handoffs(scope: Scope, space: str, veil: Veil) -> Iterator[Message]:
    """The latest first. A conversation that came with no tool calls is reported from its words."""
    confided = beliefs.intimate(scope)
    for name, *_ in messages.summaries(scope, space, HANDOFFS, 0):
        turns = messages.in_conversation(scope, name)
        said = [each for each in turns if each.space == space]
        # A stored report tells of every turn, and so of any that are in another space.
        if said == turns and (stored := messages.handoffs(scope, name)):
            yield _impersonal(scope, veil.message(stored[-1]), said, confided)
        elif any(each.role == "assistant" for each in said):
            text = handoff_text(list(map(veil.message, said)), Done())
            report = replace(said[-1], source=HANDOFF, role="assistant", origin="assistant")
            yield _impersonal(scope, replace(report, text=text, attachments=""), said, confided)


def _impersonal(
    scope: Scope, report: Message, said: Sequence[Message], confided: Sequence[Belief]
) -> Message:
    """A brief may be committed, so it repeats nothing that the person said of their own life."""
    cited = {each.belief_id for each in quotes.in_messages(scope, [each.id for each in said])}
    held = beliefs.by_id(scope, cited).values()
    private = [each for each in held if each.intimate or each.space is None]
    if not (private or confided):
        return report
    from anamnesis.privacy.echoes import allusion_to, covered, echoes_in, wordings_of

    wordings = [w for each in private for w in wordings_of(each, is_close=each.intimate)]
    wordings += map(allusion_to, confided)  # The agent may have recalled one.
    return replace(report, text=covered(report.text, echoes_in(report.text, wordings), HIDDEN))


def _fitted(reports: Sequence[Message], room: float) -> list[Message]:
    """The latest is cut down if it must be. The others come whole or not at all."""
    kept: list[Message] = []
    for report in reports:
        while not kept and tokens_in(_report(report)) > room and "\n" in report.text:
            report = replace(report, text=report.text.rpartition("\n")[0])
        if (room := room - tokens_in(_report(report))) < 0:
            break
        kept.append(report)
    return kept
