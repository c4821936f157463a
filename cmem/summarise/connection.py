"""From the user's choice to a function that asks the model."""

from cmem.errors import CmemError
from cmem.summarise import compatible, programs
from cmem.summarise.provider import Ask, Choice

PROVIDERS = {"claude": programs.claude, "command": programs.command} | dict.fromkeys(
    compatible.PRESETS, compatible.connect
)


def connect(choice: Choice) -> Ask:
    """The chosen provider, without calling it. Raises if something that a call needs is missing."""
    if choice.provider not in PROVIDERS:
        raise CmemError("summary.provider is not one that cmem knows", f"choose local, {', '.join(PROVIDERS)}")
    return PROVIDERS[choice.provider](choice)
