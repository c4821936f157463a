"""Which facts later ones have retired."""

from collections.abc import Sequence

from cmem.model import Fact


def replaced(facts: Sequence[Fact]) -> dict[str, str]:
    """Each retired fact's id, to the id of the turn that retired it."""
    last = {fact.text: fact for fact in facts}
    return {fact.id: last[fact.text].turn for fact in facts if last[fact.text].turn != fact.turn}
