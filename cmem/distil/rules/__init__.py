"""Rules: corrections and practices that recur in three sessions. A bad rule is worse than none.

`reading.signals` looks at one turn, so its result can be kept. `suggesting.suggest` looks at a project's signals.
"""
