"""The doors through which turns arrive: the wrapper and the hooks."""
