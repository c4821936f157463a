"""Work that keeps the store, the catalog and the index in step."""
