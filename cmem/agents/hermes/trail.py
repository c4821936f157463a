"""Finds a run's Hermes sessions: those with its mark, the one that it resumed, and their descendants."""

import os

from cmem.agents.base import Trail
from cmem.agents.database import reading
from cmem.agents.hermes.transcript import sessions
from cmem.model import Json, Transcript


def locate(trail: Trail) -> list[Transcript]:
    path = trail.marks.get("database", "")
    if not os.path.exists(path):
        return []
    kin: dict[str, Json] = {}
    with reading(path) as database:
        query = "SELECT id FROM sessions WHERE started_at >= ? AND instr(system_prompt, ?)"
        ours = {row[0] for row in database.execute(query, (trail.started - 1, trail.marks["mark"]))}
        if trail.marks["resumed"]:
            ours.add(trail.marks["resumed"])
        for each in sorted(ours):
            kin |= sessions(database, each)
    for session in kin.values():
        if session["parent_session_id"] in ours and session["started_at"] >= trail.started:
            ours.add(session["id"])
    roots = (session["root"] for session in kin.values() if session["id"] in ours)
    return [Transcript(path, root) for root in dict.fromkeys(roots)]
