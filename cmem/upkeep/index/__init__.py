"""Derives the search index from the catalog, and searches it."""
