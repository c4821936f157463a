"""Derives the catalog from the store."""
