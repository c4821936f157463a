"""The sealed index, ranking and vectors."""
