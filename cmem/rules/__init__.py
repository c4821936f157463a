"""Patterns that the user may approve into CLAUDE.md or AGENTS.md."""
