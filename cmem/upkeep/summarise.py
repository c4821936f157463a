"""Summaries by a model, for projects that opted in. Whatever goes wrong here, the local summary stands.

What is due is worked out from the store each time, so a killed job loses nothing but its call.
"""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TypeVar

from cmem import disk
from cmem.errors import CmemError
from cmem.model import Card, Json, Turn, make_id
from cmem.providers import ledger, questions
from cmem.providers.base import Choice, Fault, Question
from cmem.redact import Redactor
from cmem.store.catalog import Catalog, Digest
from cmem.store.home import Home
from cmem.store.project import ProjectStore
from cmem.times import ago
from cmem.upkeep.catalog.refresh import mending, refresh

MOST_TURNS = 50  # in one call, whatever `summary.every` says; more would not fit the answer

T = TypeVar("T")


class _Capped(Exception):
    """Today's calls are used up."""


def uses_model(project: ProjectStore) -> bool:
    """Never inside a summariser, which could otherwise set off the next."""
    return project.settings["summary.provider"] != "local" and not os.environ.get("CMEM_SUMMARISER")


def summarise_due(project: ProjectStore, session_id: str, *, ended: bool, deadline: float) -> bool:
    """Make the calls that are due. True if nothing is left to do, False if it is worth asking again later.

    `deadline` is on the clock of `time.monotonic`. No call starts after it; one under way has `summary.timeout`.
    """
    if not (project.exists and uses_model(project)):
        return True
    patience = min(deadline - time.monotonic(), project.settings["summary.timeout"] + 5)
    with suppress(disk.Busy), disk.locked(project.home.folders.lock("summariser"), patience):
        attempted: set[str] = set()
        while work := mending(lambda: _next(project, session_id, ended, attempted)):
            turns, question = work
            attempted.update(turn.id for turn in turns)
            try:
                if time.monotonic() >= deadline or not _summarise(project, turns, question):
                    return False
            except _Capped:
                break
        return True
    return False


def estimate(project: ProjectStore, session_ids: Iterable[str]) -> int:
    """The calls that these ended sessions need, before the daily cap."""
    wanted = set(session_ids)

    def count() -> int:
        catalog = _catalog(project)
        digests = map(catalog.digest, wanted & catalog.ids().keys())
        return sum(len(_batches(project, digest, True, set())) for digest in digests)

    return mending(count) if project.exists and uses_model(project) else 0


def start_afresh(project: ProjectStore) -> None:
    """For when the user asks in person: end any pause, and try again what was given up."""
    if uses_model(project):
        _ledger(project).start_afresh()


def reword_rule(project: ProjectStore, text: str, evidence_texts: Sequence[str]) -> str | None:
    """None if there is no model to ask or it failed; the caller keeps its own wording."""
    if uses_model(project):
        redact = Redactor(project.settings["redact"])
        question = questions.about_rule(text, evidence_texts, redact)
        with suppress(_Capped, disk.Busy):
            return _call(project, question, lambda answer: questions.rule_from(answer, redact), [make_id("r", text)])
    return None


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


def _choice(project: ProjectStore) -> Choice:
    return Choice(*(project.settings[f"summary.{name}"] for name in Choice._fields))


def _digest(choice: Choice) -> str:
    return make_id("m", *map(str, choice))


def _ledger(project: ProjectStore) -> ledger.Ledger:
    choice = _choice(project)
    return ledger.Ledger(project.home.folders.state, project.id, choice.provider, _digest(choice))


def _catalog(project: ProjectStore) -> Catalog:
    refresh(project)
    return Catalog(project)


def _batches(project: ProjectStore, digest: Digest, ended: bool, attempted: set[str]) -> list[list[Card]]:
    settled = attempted | _ledger(project).given_up()
    settled.update(turn for summary in project.summaries(digest.id) for turn in summary.turns)
    every = digest.cards
    cards = [card for card in every if card.id not in settled]
    if cards and not ended and cards[-1] == every[-1]:
        last = project.turn_at(cards[-1].place)
        if not (last and last.reply):  # the agent is still at work on it
            cards.pop()
    size = min(project.settings["summary.every"], MOST_TURNS)
    return [cards[at : at + size] for at in range(0, len(cards), size) if ended or at + size <= len(cards)]


def _next(project: ProjectStore, session: str, ended: bool, attempted: set[str]) -> tuple[list[Turn], Question] | None:
    """The turns for the next call, and what to ask about them."""
    catalog = _catalog(project)
    if session not in catalog.ids():  # forgotten since it fell due
        return None
    digest = catalog.digest(session)
    for cards in _batches(project, digest, ended, attempted):
        turns = [turn for card in cards if (turn := project.turn_at(card.place)) and turn.id == card.id]
        if turns:
            earlier, retired = {card.id for card in digest.cards if card.number < cards[0].number}, catalog.replaced()
            known = [fact for fact in digest.facts if fact.turn in earlier and fact.id not in retired]
            topic = digest.session.topic if earlier else ""
            return turns, questions.about_turns(turns, topic, known, Redactor(project.settings["redact"]))
    return None


def _summarise(project: ProjectStore, turns: Sequence[Turn], question: Question) -> bool:
    """False if the call failed or has to wait."""
    author, redact = project.settings["summary.provider"], Redactor(project.settings["redact"])

    def keep(answer: Json) -> bool:
        project.save_summary(questions.summary_from(answer, turns, author, redact))
        return True

    return bool(_call(project, question, keep, [turn.id for turn in turns]))


def _call(project: ProjectStore, question: Question, use: Callable[[Json], T], about: list[str]) -> T | None:
    """One counted call. `about` holds the ids whose tries it uses up."""
    from cmem.providers.choose import connect

    book = _ledger(project)
    if book.is_paused() or book.given_up().issuperset(about):
        return None
    try:
        ask = connect(_choice(project))
    except CmemError as error:
        book.failed(error)
        return None
    characters = len(question.instructions) + len(question.material)
    if not book.spend(project.settings["summary.daily_calls"], characters, about):
        raise _Capped
    try:
        result = use(ask(question))
    except Fault as error:
        book.failed(error, about)
        return None
    book.succeeded(about)
    return result
