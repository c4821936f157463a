"""The agents that cmem knows. Each is a module with an `AGENT`, imported only when it is used."""

import os
from importlib import import_module

from cmem.agents.base import Agent
from cmem.errors import UsageError

# A name is also the module's and the command's. In order of preference, when `start` is given no command.
NAMES = (
    "claude",
    "codex",
    "gemini",
    "opencode",
    "aider",
    "copilot",
    "hermes",
    "openclaw",
)


def named(name: str) -> Agent:
    if name.lower() not in NAMES:
        raise UsageError(f"unknown agent {name!r}", f"choose one of {', '.join(NAMES)}")
    agent: Agent = import_module(f"cmem.agents.{name.lower()}").AGENT
    return agent


def for_command(command: str) -> Agent | None:
    name = os.path.basename(command)
    return named(name) if name in NAMES else None
