"""The parts that need numpy or a model. Identity and the hooks start without importing them."""

from anamnesis.ingest import assisted, dumps, erasing, indexing, merging
from anamnesis.ingest.learning import Learner, live_turn
from anamnesis.ingest.pipeline import Pipeline
from anamnesis.models.embedder import DEFAULT_EMBEDDER, EMBEDDERS
from anamnesis.reading.llm import LlmReader
from anamnesis.recall import briefing, evidence, graph, lookup, omission, summary, timeline
from anamnesis.recall.described import Describer
from anamnesis.recall.search import Search
from anamnesis.revision import decisions
from anamnesis.revision.judge import LocalJudge
from anamnesis.revision.llm_judge import LlmJudge
from anamnesis.revision.reviser import Plan, Reviser
from anamnesis.sources import places
from anamnesis.store.passages import Filters
from anamnesis.upkeep import doctor, ops
from anamnesis.upkeep.consolidation import Consolidator
from anamnesis.upkeep.ops import Ops
from anamnesis.upkeep.rounds import rounds

__all__ = [
    "DEFAULT_EMBEDDER", "EMBEDDERS", "Consolidator", "Describer", "Filters", "Learner",
    "LlmJudge", "LlmReader", "LocalJudge", "Ops", "Pipeline", "Plan", "Reviser", "Search",
    "assisted", "briefing", "decisions", "doctor", "dumps", "erasing", "evidence", "graph",
    "indexing", "live_turn", "lookup", "merging", "omission", "ops", "places", "rounds",
    "summary", "timeline",
]  # fmt: skip
