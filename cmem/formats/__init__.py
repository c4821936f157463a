"""Files that are no agent's transcript."""
