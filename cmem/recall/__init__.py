"""Ageing, the brief and compact rendering. Takes data and a clock and returns data."""
