"""Calls to a project's model: counted, capped and paused after a failure, and what `status` says of them."""

import os
import time
from collections.abc import Callable
from typing import TypeVar

from cmem.errors import CmemError
from cmem.model import Json, make_id
from cmem.store.home import Home
from cmem.store.project import ProjectStore
from cmem.summarise import ledger
from cmem.summarise.provider import Choice, Fault, Question
from cmem.times import ago

T = TypeVar("T")


class Capped(Exception):
    """Today's calls are used up."""


def uses_model(project: ProjectStore) -> bool:
    """Whether the project has a model. False inside a summariser, which could otherwise start another."""
    return project.settings["summary.provider"] != "local" and not os.environ.get("CMEM_SUMMARISER")


def call(project: ProjectStore, question: Question, use: Callable[[Json], T], about: list[str]) -> T | None:
    """Make one call, counted against the daily cap. A failure uses up a try of each id in `about`."""
    from cmem.summarise.connection import connect

    book = ledger_of(project)
    if book.is_paused() or book.given_up().issuperset(about):
        return None
    try:
        ask = connect(_choice(project))
    except CmemError as error:
        book.failed(error)
        return None
    characters = len(question.instructions) + len(question.material)
    if not book.spend(project.settings["summary.daily_calls"], characters, about):
        raise Capped
    try:
        result = use(ask(question))
    except Fault as error:
        book.failed(error, about)
        return None
    book.succeeded(about)
    return result


def start_afresh(project: ProjectStore) -> None:
    """For when the user asks in person: end any pause, and try again what was given up."""
    if uses_model(project):
        ledger_of(project).start_afresh()


def usage(home: Home) -> Json:
    """Today's spend, over all projects."""
    book = ledger.read(home.folders.state)
    return {
        "provider": home.settings["summary.provider"],
        "day": book["day"],
        "calls": book["calls"],
        "daily_calls": home.settings["summary.daily_calls"],
        "characters": book["characters"],
        "capped": book["capped"],
    }


def problems(home: Home) -> list[str]:
    """The last failure in each project that still has the settings it failed with."""
    book, found = ledger.read(home.folders.state), []
    for identifier, fault in book["faults"].items():
        project = home.project_with_id(identifier)
        if project and _digest(_choice(project)) == fault["choice"]:
            when = ago(fault["time"], time.time())
            found.append(
                f"the summariser ({fault['provider']}) last failed {when}: {fault['message']}. "
                f"Local summaries stand in; {fault['hint']}"
            )
    if book["capped"] and any(each.settings["summary.daily_calls"] <= book["calls"] for each in home.projects()):
        found.append(
            f"the summariser has reached its daily cap, at {book['calls']} calls. "
            "Local summaries stand in; summary.daily_calls sets the cap"
        )
    return list(dict.fromkeys(found))


def ledger_of(project: ProjectStore) -> ledger.Ledger:
    choice = _choice(project)
    return ledger.Ledger(project.home.folders.state, project.id, choice.provider, _digest(choice))


def _choice(project: ProjectStore) -> Choice:
    return Choice(*(project.settings[f"summary.{name}"] for name in Choice._fields))


def _digest(choice: Choice) -> str:
    return make_id("m", *map(str, choice))
