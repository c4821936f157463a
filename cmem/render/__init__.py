"""Recorded text, worded for a reader. Takes data and a clock and returns data."""
