"""Writes the belief graph that other tools read."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from anamnesis import times
from anamnesis.claims import HANDOFF
from anamnesis.files import replacing
from anamnesis.privacy.veil import Veil
from anamnesis.query.graph import triples
from anamnesis.query.timeline import timeline
from anamnesis.records import Belief
from anamnesis.store import beliefs, ledger, messages
from anamnesis.store.database import Store
from anamnesis.store.scope import Scope
from anamnesis.vocabulary import DIMENSIONS


def export(store: Store, folder: Path, veil: Veil) -> list[Path]:
    contents = store.read(lambda scope: _contents(scope, veil))
    for name, content in contents.items():
        with replacing(folder / name) as file:
            json.dump(content, file, ensure_ascii=False, indent=2)
    return [folder / name for name in contents]


def _contents(scope: Scope, veil: Veil) -> dict[str, Any]:
    """The files' contents, by name. The format cannot mark an end, so it lists current beliefs."""
    by_conversation: dict[str, list[Any]] = defaultdict(list)
    pointers = {}
    for row in messages.outlines(scope):
        if row.source == HANDOFF:
            continue
        pointers[row.id] = {
            "msg_index": len(by_conversation[row.conversation]),
            "role": "human" if row.role == "user" else row.role,
            "timestamp": row.at.isoformat(),
            "conv_uuid": row.conversation,
        }
        by_conversation[row.conversation].append(row)
    entries, cited = ledger.entries(scope), defaultdict[str, dict[str, Any]](dict)
    outcomes = entries.outcomes
    for claim in sorted(entries.claims, key=lambda claim: claim.order):
        joined = outcomes[claim.id].merges_into if claim.id in outcomes else None
        cited[joined or claim.id][claim.message_id] = pointers[claim.message_id]

    held = sorted(
        (
            each
            for each in veil.beliefs(beliefs.held(scope))
            if not (each.forgotten or each.retracted)
        ),
        key=lambda b: (b.first_seen, b.text),
    )
    current = [belief for belief in held if belief.valid_to is None]
    meta = {"extracted_at": times.now().isoformat(), "total_conversations": len(by_conversation)}
    graph: dict[str, Any] = {"meta": meta | {"pipeline": "anamnesis v1"}}
    graph |= {name: [] for name in DIMENSIONS}
    for number, belief in enumerate(current, 1):
        graph[belief.dimension].append(_entry(number, belief, list(cited[belief.id].values())))
    graph["knowledge_graph"] = [
        {"id": f"kg{number:04}"}
        | {name: getattr(each, name) for name in ("subject", "relation", "object", "mention_count")}
        for number, each in enumerate(triples(current), 1)
    ]
    graph["timeline"] = [
        {
            "period": each.period,
            "active_projects": each.projects,
            "key_events": [b.text for b in each.began],
        }
        for each in timeline(held, None, None)
    ]
    titles = veil.titles(scope, list(by_conversation))
    index = [
        {
            "conv_uuid": name,
            "name": titles[name],
            "source": rows[0].source,
            "created_at": rows[0].at.isoformat(),
            "updated_at": rows[-1].at.isoformat(),
            "message_count": len(rows),
        }
        for name, rows in by_conversation.items()
    ]
    return {"belief_graph.json": graph, "conversations_index.json": index}


def _entry(number: int, belief: Belief, pointers: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "id": f"b{number:04}",
        "belief_id": belief.id,
        "content": belief.text,
        "confidence": belief.confidence,
        "first_seen": belief.first_seen.date().isoformat(),
        "last_seen": belief.last_seen.date().isoformat(),
        "mention_count": belief.mention_count,
        "space": belief.space,
        "intimate": belief.intimate,
        "source_conversations": list(dict.fromkeys(each["conv_uuid"] for each in pointers)),
        "source_messages": pointers,
    }
