"""From a transcript to the store."""
