"""What an agent is told unasked: the brief and recall."""
