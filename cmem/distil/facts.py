"""The facts of a turn."""

import re
from collections.abc import Sequence

from cmem.model import Fact, Turn
from cmem.tokens import clip

_CUES = {
    "next": "tomorrow|next step",
    "blocker": "blocked",
    "rejected": "reverted",
    "preference": "always|never",
    "decision": "decided|we use|will use",
}


def extract(turn: Turn, before: Sequence[Turn], compaction: str = "") -> list[Fact]:
    facts = []
    for sentence in re.split(r"(?<=[.!?])\s+|\n", f"{turn.prompt[:4000]}\n{turn.reply[:4000]}"):
        if kind := next((kind for kind, cue in _CUES.items() if re.search(cue, sentence, re.I)), ""):
            facts.append(Fact(kind, clip(sentence, 70), turn.id, turn.session, turn.time, turn.branch, turn.headless))
    return facts
