"""Forgetting and pruning."""
