"""Calls to a summarising model."""
