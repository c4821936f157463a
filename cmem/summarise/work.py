"""What a model is given to do: a session's turns in batches, and the wording of a rule.

What is due is worked out from the store each time, so a killed job loses nothing but its call.
"""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from cmem import disk
from cmem.catalog.facts import Facts
from cmem.catalog.refresh import refresh, retry_if_damaged
from cmem.catalog.tables import Catalog, Digest
from cmem.model import Card, Json, Turn, make_id
from cmem.redact import Redactor
from cmem.store.project import ProjectStore
from cmem.store.sessions import SessionWriter
from cmem.summarise import questions
from cmem.summarise.calls import Capped, call, ledger_of, uses_model
from cmem.summarise.provider import Question

MOST_TURNS = 50  # in one call, whatever `summary.every` says; more would not fit the answer


def summarise_due(project: ProjectStore, session_id: str, *, ended: bool, deadline: float) -> bool:
    """Make the calls that are due. True if nothing is left to do, False if it is worth asking again later.

    `deadline` is on the clock of `time.monotonic`. No call starts after it; one under way has `summary.timeout`.
    """
    if not (project.exists and uses_model(project)):
        return True
    patience = min(deadline - time.monotonic(), project.settings["summary.timeout"] + 5)
    with suppress(disk.Busy), disk.locked(project.home.folders.lock("summariser"), patience):
        attempted: set[str] = set()
        while work := retry_if_damaged(lambda: _next(project, session_id, ended, attempted)):
            turns, question = work
            attempted.update(turn.id for turn in turns)
            try:
                if time.monotonic() >= deadline or not _summarise(project, turns, question):
                    return False
            except Capped:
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

    return retry_if_damaged(count) if project.exists and uses_model(project) else 0


def reword_rule(project: ProjectStore, text: str, evidence_texts: Sequence[str]) -> str | None:
    """None if there is no model to ask or it failed; the caller keeps its own wording."""
    if uses_model(project):
        redact = Redactor(project.settings["redact"])
        question = questions.about_rule(text, evidence_texts, redact)
        with suppress(Capped, disk.Busy):
            return call(project, question, lambda answer: questions.rule_from(answer, redact), [make_id("r", text)])
    return None


def _catalog(project: ProjectStore) -> Catalog:
    refresh(project)
    return Catalog(project)


def _batches(project: ProjectStore, digest: Digest, ended: bool, attempted: set[str]) -> list[list[Card]]:
    settled = attempted | ledger_of(project).given_up()
    settled.update(turn for summary in project.summaries(digest.id) for turn in summary.turns)
    cards = [card for card in digest.cards if card.id not in settled]
    if cards and not ended and cards[-1] == digest.cards[-1]:
        last = project.turn_at(cards[-1].place)
        if not (last and last.reply):  # the agent is still at work on it
            cards.pop()
    size = min(project.settings["summary.every"], MOST_TURNS)
    return [cards[at : at + size] for at in range(0, len(cards), size) if ended or at + size <= len(cards)]


def _next(project: ProjectStore, session: str, ended: bool, attempted: set[str]) -> tuple[list[Turn], Question] | None:
    """The turns for the next call, and what to ask about them."""
    catalog = _catalog(project)
    if session not in catalog.ids():  # the session was forgotten after it fell due
        return None
    digest = catalog.digest(session)
    for cards in _batches(project, digest, ended, attempted):
        turns = [turn for card in cards if (turn := project.turn_at(card.place)) and turn.id == card.id]
        if turns:
            earlier = {card.id for card in digest.cards if card.number < cards[0].number}
            known = [e.fact for e in Facts(project).of_session(digest) if e.in_force and e.fact.turn in earlier]
            topic = digest.session.topic if earlier else ""
            return turns, questions.about_turns(turns, topic, known, Redactor(project.settings["redact"]))
    return None


def _summarise(project: ProjectStore, turns: Sequence[Turn], question: Question) -> bool:
    """False if the call failed or has to wait."""
    author, redact = project.settings["summary.provider"], Redactor(project.settings["redact"])

    def keep(answer: Json) -> bool:
        SessionWriter(project, turns[0].session).add_summary(questions.summary_from(answer, turns, author, redact))
        return True

    return bool(call(project, question, keep, [turn.id for turn in turns]))
