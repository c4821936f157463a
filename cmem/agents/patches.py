"""The patch format that several agents' editing tools take."""

import re

from cmem.agents.turns import TurnBuilder


def start_patch(turn: TurnBuilder, call: str, patch: str) -> None:
    """Begin a change for each file that the patch names."""
    for path in re.findall(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", patch):
        turn.start(call, "change", path.strip())
