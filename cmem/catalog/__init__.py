"""Sessions, turns and facts, derived from the store."""
