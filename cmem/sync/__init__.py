"""One memory on several machines, and moving a store."""
