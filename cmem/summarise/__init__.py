"""Summaries by a model, if `summary.provider` names one. Whatever fails here, the local summary stands."""
