"""A turn's title and type."""

from cmem.model import Turn
from cmem.text import one_line
from cmem.tokens import clip


def describe(turn: Turn) -> tuple[str, str]:
    changed = any(action.kind == "change" for action in turn.actions)
    return clip(one_line((turn.prompt or turn.reply)[:400]), 24), "change" if changed else "discovery"
