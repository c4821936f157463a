"""Runs a program on a terminal, and reads turns from its screen."""
