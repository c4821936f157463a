"""Calls to a summarising model. Nothing here runs unless the user sets `summary.provider`."""
