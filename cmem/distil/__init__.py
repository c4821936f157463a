"""Turns to titles, summaries and rule candidates. Takes data and returns data."""
