"""Whom to ask about a session. Under the provider `agent`, that is the agent and vendor that already had its text."""

import os

from cmem import agents
from cmem.model import Session, Turn
from cmem.settings import OWN_AGENT, WRITERS
from cmem.store.project import ProjectStore
from cmem.summarise.provider import Choice


def configured(project: ProjectStore) -> Choice:
    names = ("provider", "model", "base_url", "command", "timeout")
    return Choice(*(project.settings[f"summary.{name}"] for name in names))


def choice_for(project: ProjectStore, origin: Session | Turn | None) -> Choice | None:
    """None if the local summary has to stand. Without an `origin`, the text may be from any session."""
    choice = configured(project)
    if choice.provider != OWN_AGENT:
        return choice
    if origin is None or origin.agent not in WRITERS:
        return None
    served_by = agents.named(origin.agent).served_by(origin.source, os.environ)
    # `summary.model` is left out: no one name suits every agent, and it could name another vendor.
    return None if served_by is None else Choice(origin.agent, timeout=choice.timeout, served_by=served_by)
