"""What one turn contributes towards a rule."""

from typing import NamedTuple

SESSIONS = 3  # in how many a pattern must be seen

# Strengths.
BACKGROUND = -1  # only shows what the project talks about
REQUEST = 0  # or a plain remark
CORRECTION = 1
LASTING = 2  # said to be meant for always


class Signal(NamedTuple):
    """A turn's evidence for a rule. Terms are joined by spaces, so that JSON gives it back as it was."""

    turn: str
    session: str
    time: float
    kind: str  # said (an instruction), blamed (a complaint or remark) or done (a measure taken somewhere)
    strength: int
    text: str  # said: as an instruction, if it can stand as one; done: the measure
    want: str  # the terms asked for
    avoid: str = ""
    about: str = ""  # said: the terms around it; done: its places, as `kind|which|word`
    subject: str = ""  # the terms before a "must", which name the topic but not the demand
    choice: str = ""  # said: the terms of what is to be used; done: the language
    wording: str = ""  # the same for a sentence that was pasted again

    @property
    def firm(self) -> bool:
        return self.strength >= CORRECTION
