"""What each tool says: compact, dated text with ids."""

from anamnesis import display
from anamnesis.memory import Memory
from anamnesis.records import Belief
from anamnesis.text import one_line

FORGOTTEN = "The user chose to forget that, so it stays hidden."
BELIEFS = 10
MONTHS, EVENTS_A_MONTH = 12, 6


def _or_nothing(memory: Memory, text: str, nothing: str) -> str:
    if text:
        return text
    stats = memory.stats()
    if not stats.messages:
        return display.EMPTY
    unread = f" {stats.unread} messages are not read yet." if stats.unread else ""
    return nothing + unread


def _latest(found: list[Belief]) -> list[Belief]:
    return sorted(found, key=lambda belief: belief.last_seen, reverse=True)[:BELIEFS]


def query_beliefs(memory: Memory, query: str, dimension: str, as_of: str, known_at: str) -> str:
    when, subject = (as_of or None, known_at or None), query.strip() or None
    if dimension == "knowledge_graph":
        rank = {
            belief.id: place for place, belief in enumerate(memory.beliefs(*when, query=subject))
        }
        triples = [each for each in memory.triples(*when) if each.belief_ids[0] in rank]
        triples.sort(key=lambda each: rank[each.belief_ids[0]])
        lines = [
            f"[{each.belief_ids[0]}] {display.triple(each)}" for each in triples[: 2 * BELIEFS]
        ]
    else:
        found = memory.beliefs(*when, query=subject, dimension=dimension or None)
        lines = list(map(display.belief, found[:BELIEFS] if subject else _latest(found)))
    return _or_nothing(memory, "\n".join(lines), "No belief on that. search_history may find it.")


def user_context(memory: Memory, query: str) -> str:
    context = memory.context(query, BELIEFS)
    text = display.joined(
        display.by_dimension(context.beliefs),
        display.beliefs("Connected", context.related),
        display.section("Knowledge graph", map(display.triple, context.triples)),
    )
    return _or_nothing(memory, text, "Nothing is known on that topic.")


def context_around(memory: Memory, belief_id: str) -> str:
    if not memory.stats().messages:
        return display.EMPTY
    scene = memory.scene(belief_id)
    return FORGOTTEN if scene.belief.forgotten else display.scene(scene)


def recent_state(memory: Memory) -> str:
    text = display.joined(
        display.beliefs("Current projects", _latest(memory.beliefs(dimension="projects"))),
        display.beliefs("Recent feelings", _latest(memory.beliefs(dimension="emotional_signals"))),
    )
    return _or_nothing(memory, text, "No projects or feelings are recorded.")


def decision_pattern(memory: Memory, query: str) -> str:
    heading = "How they decide"
    found = memory.beliefs(query=query, dimension="decision_patterns") if query.strip() else []
    if not found:
        heading = "Nothing on that domain; how they decide elsewhere" if query.strip() else heading
        found = _latest(memory.beliefs(dimension="decision_patterns"))
    lines = []
    for belief in found[: BELIEFS // 2]:
        lines.append(display.belief(belief))
        for each in memory.why(belief.id).evidence[-2:]:
            around = each.message.text[max(each.start - 100, 0) : each.end + 100]
            lines.append(f'  e.g. {display.day(each.message.at)}: "{one_line(around)}"')
    return _or_nothing(memory, display.section(heading, lines), "No way of deciding is recorded.")


def relationship(memory: Memory, name: str) -> str:
    found = memory.beliefs(include_ended=True, name=name)
    current = [belief for belief in found if not belief.valid_to]
    current.sort(key=lambda belief: belief.dimension != "relationships")
    ids = {belief.id for belief in current[:BELIEFS]}
    text = display.joined(
        display.beliefs(f"On {one_line(name, 60)}", current[:BELIEFS]),
        display.section(
            "Relations", (display.triple(t) for t in memory.triples() if ids & set(t.belief_ids))
        ),
        display.beliefs("No longer true", _latest([belief for belief in found if belief.valid_to])),
    )
    return _or_nothing(memory, text, "Nobody by that name is known. search_history may find them.")


def timeline(memory: Memory, since: str, until: str) -> str:
    months = memory.timeline(since or None, until or None)
    earlier = f"{len(months) - MONTHS} earlier months are left out; set `until`." * (
        len(months) > MONTHS
    )
    text = display.joined(
        earlier, *(display.month(each, EVENTS_A_MONTH) for each in months[-MONTHS:])
    )
    return _or_nothing(memory, text, "Nothing is recorded for that period.")


def recall(memory: Memory, request: str, budget: int) -> str:
    text = memory.recall(request, budget=budget).text
    return _or_nothing(memory, text, "Nothing in the memory matters for this request.")


def search_history(memory: Memory, query: str, **filters: str) -> str:
    hits = memory.search(query, **{name: value or None for name, value in filters.items()})  # type: ignore[arg-type]
    return _or_nothing(memory, "\n".join(map(display.hit, hits)), "No message matches.")


def remember(memory: Memory, text: str, replaces: str) -> str:
    belief = memory.remember(text, replaces=replaces or None, origin="assistant")
    if belief.forgotten:
        return FORGOTTEN
    disputed = [each for each in memory.beliefs() if belief.id in each.disputed_by]
    return display.joined(
        f"Remembered: {display.belief(belief)}",
        display.beliefs("It replaced", memory.why(belief.id).replaced),
        display.beliefs(
            "It disputes these; to end one, call again with its id as `replaces`", disputed
        ),
    )


def why(memory: Memory, belief_id: str) -> str:
    explained = memory.why(belief_id)
    return FORGOTTEN if explained.belief.forgotten else display.why(explained)


def forget(memory: Memory, belief_id: str) -> str:
    belief = memory.forget(belief_id)
    return f"Forgot {belief.id}. The user can undo that with `anamnesis restore {belief.id}`."
