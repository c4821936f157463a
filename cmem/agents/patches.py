"""The patch format that several agents' editing tools take."""

import re

from cmem.agents.turns import TurnBuilder


def patched(patch: str) -> list[str]:
    """The files that a patch names."""
    return [path.strip() for path in re.findall(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", patch)]


def start_patch(turn: TurnBuilder, call: str, patch: str) -> None:
    """Begin a change for each file that the patch names."""
    for path in patched(patch):
        turn.start(call, "change", path)
