"""What a person or an agent does with memories: read, note, judge and promote them, or be briefed."""
