"""Turns to titles, summaries and rule candidates."""

VERSION = 3
"""Raised whenever the same turns would give other titles or facts, so that catalogs are rebuilt."""
