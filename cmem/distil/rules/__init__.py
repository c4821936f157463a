"""Rules: corrections and practices that recur in three sessions. A bad rule is worse than none.

`signals` looks at one turn, so that its result can be kept. `suggest` looks at a project's signals.
"""

from cmem.distil.rules.evidence import Signal
from cmem.distil.rules.reading import signals
from cmem.distil.rules.suggesting import suggest

__all__ = ["Signal", "signals", "suggest"]
