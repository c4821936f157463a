"""Summaries by a model, for projects that opted in. Whatever goes wrong here, the local summary stands."""

from cmem.upkeep.summarise.calls import problems, start_afresh, usage, uses_model
from cmem.upkeep.summarise.work import estimate, reword_rule, summarise_due

__all__ = ["estimate", "problems", "reword_rule", "start_afresh", "summarise_due", "usage", "uses_model"]
