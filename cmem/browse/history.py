"""The lists in order of time: sessions by day, and the timeline around a memory."""

from collections.abc import Collection, Sequence
from datetime import date
from functools import partial
from itertools import groupby

from cmem.browse import charts
from cmem.browse.opening import locate
from cmem.browse.rows import Listing, Row, type_cell
from cmem.browse.scope import Scope
from cmem.model import Session, short
from cmem.store.catalog import Catalog
from cmem.store.project import ProjectStore
from cmem.text import count
from cmem.times import day, minute
from cmem.upkeep.catalog.refresh import refresh
from cmem.upkeep.memories.reading import Reader

AROUND = 15  # turns on either side


def nothing_yet(project: ProjectStore) -> str:
    others = "\n\n6 lists the other projects." if any(each.id != project.id for each in project.home.projects()) else ""
    return (
        f"No sessions in {project.name} yet.\n\n"
        f"`cmem start` records one, and its turns appear here as it runs.\n`cmem import` brings in old ones.{others}"
    )


class Days:
    """A project's sessions, newest first, and which of them are unfolded to show their turns."""

    def __init__(self) -> None:
        self.unfolded: dict[str, bool] = {}
        self._version = ""
        self._days: list[tuple[str, list[Session]]] = []

    def listing(self, scope: Scope, project: ProjectStore) -> Listing:
        overview, catalog = refresh(project, scope.progress), Catalog(project)
        if not overview.sessions:
            return Listing("Sessions", empty=nothing_yet(project))
        if overview.version != self._version:
            by_day = groupby(reversed(catalog.sessions()), lambda session: day(session.ended))
            self._days, self._version = [(name, list(same)) for name, same in by_day], overview.version
        self.unfolded.setdefault(self._days[0][1][0].id, True)  # where a running session's turns arrive
        rows, turns, today = [], {}, date.today()
        for name, sessions in self._days:
            turns[name] = sum(session.turns for session in sessions)
            rows.append(_day_row(name, sessions, turns[name], today))
            for session in sessions:
                rows += _session_rows(session, name, catalog if self.unfolded.get(session.id) else None)
        title = f"{count(overview.sessions, 'session')}, {count(overview.turns, 'turn')}"
        return Listing(title, rows, chart=partial(charts.activity, turns, today))


def _day_row(name: str, sessions: Collection[Session], turns: int, today: date) -> Row:
    when = date.fromisoformat(name)
    called = {0: "today", 1: "yesterday"}.get((today - when).days) or f"{when:%A}"
    cells = (f"{name} {called}", "bold"), (f"  {count(len(sessions), 'session')}, {count(turns, 'turn')}", "dim")
    return Row("day", name, cells, text=" ".join(session.id for session in sessions))


def _session_rows(session: Session, name: str, catalog: Catalog | None) -> Sequence[Row]:
    cells = (
        (f"{'▾' if catalog else '▸'} {minute(session.ended)[-5:]} ", "dim"),
        (f"{count(session.turns, 'turn'):9} ", "cyan"),
        (session.topic or "(no topic)", ""),
        (f"  {session.agent}", "dim"),
    )
    rows = [Row("session", session.id, cells, session.id, under=name)]
    for card in reversed(catalog.digest(session.id).cards) if catalog else ():
        line = (f"  │ {minute(card.time)[-5:]} ", "dim"), type_cell(card.type), (card.title, "")
        rows.append(Row("turn", card.id, line, session.id, under=name))
    return rows


def timeline(anchor: Row, scope: Scope, project: ProjectStore) -> Listing:
    refresh(project, scope.progress)
    target, rows, session = locate(project, anchor), [], None
    for memory in Reader(project, scope.folder).around(target, AROUND, AROUND):
        hit, is_anchor = memory.hit, memory.id == target.id
        cells = (
            ("▶ " if is_anchor else "│ " if hit.session == session else "┌ ", "yellow" if is_anchor else "dim"),
            (f"{minute(memory.time)} ", "dim"),
            type_cell(hit.type),
            ("(replaced) " * bool(hit.replaced_by), "yellow"),
            (hit.title, "bold" * is_anchor),
        )
        session = hit.session
        kind = "session" if hit.kind == "summary" else hit.kind
        rows.append(Row(kind, memory.id, cells, session or "", anchor.project, under="" if is_anchor else "around"))
    return Listing(f"Around {short(target.id)}", rows)
