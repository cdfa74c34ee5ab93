"""The parts that need numpy or a model. Identity and the hooks start without importing them."""

from anamnesis.admin import doctor, ops
from anamnesis.admin.ops import Ops
from anamnesis.index import indexing
from anamnesis.index.snapshot import Describer
from anamnesis.jobs import assisted
from anamnesis.jobs.consolidation import Consolidator
from anamnesis.jobs.learning import Learner, live_message
from anamnesis.jobs.pipeline import Pipeline
from anamnesis.jobs.rounds import rounds
from anamnesis.ledger import decisions
from anamnesis.ledger.judge import LocalJudge
from anamnesis.ledger.llm_judge import LlmJudge
from anamnesis.ledger.reviser import Plan, Reviser
from anamnesis.models.embedder import DEFAULT_EMBEDDER, EMBEDDERS
from anamnesis.privacy import erasure as erasing
from anamnesis.query import briefing, evidence, graph, lookup, omission, summary, timeline
from anamnesis.query.search import Search
from anamnesis.reading.llm import LlmReader
from anamnesis.sources import places
from anamnesis.store.passages import Filters
from anamnesis.transfer import dumps, merging

__all__ = [
    "DEFAULT_EMBEDDER", "EMBEDDERS", "Consolidator", "Describer", "Filters", "Learner",
    "LlmJudge", "LlmReader", "LocalJudge", "Ops", "Pipeline", "Plan", "Reviser", "Search",
    "assisted", "briefing", "decisions", "doctor", "dumps", "erasing", "evidence", "graph",
    "indexing", "live_message", "lookup", "merging", "omission", "ops", "places", "rounds",
    "summary", "timeline",
]  # fmt: skip
