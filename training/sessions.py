"""Real sessions, and the labels that point into them."""

import csv
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cmem import agents, plans
from cmem.model import Draft, Transcript, Turn, make_id

LABELS = Path(__file__).with_name("labels")
UNREAD = "unread"
ANY = "fact"  # of a kind that is not recorded
VERDICTS = ("sound", "past", "asked", "unfit")  # on a line that the picker put into a brief
_CHECKED = 40  # characters at the start of a passage


class Label(NamedTuple):
    """A passage of a prompt or a reply."""

    turn: str
    side: str  # prompt or reply
    start: int
    end: int
    kind: str  # of a fact; goal, outcome or open, for the handoff; one of VERDICTS; or UNREAD
    importance: int = 2  # 1 marginal, 2 useful, 3 essential
    alone: str = "y"  # y, n, or - if unknown
    group: str = ""  # the same for every passage that states the same fact
    until: int = 0  # the time of the turn that ended it, if one did


class Source(NamedTuple):
    name: str
    sessions: list[list[Turn]]
    labels: list[Label]
    weights: tuple[float, float] = (1, 1)  # of each of its sentences: in the tables for every turn, and for terse ones


def real_projects(folder: Path) -> Iterator[Source]:
    """Each project that has labels, from a folder named after it anywhere below `folder`."""
    for path in sorted(LABELS.glob("*.tsv")):
        found = next(folder.glob(f"**/{path.stem}/sessions"), None)
        if found is None:
            raise SystemExit(f"no {path.stem}/sessions below {folder}")
        sessions = read_sessions(found)
        yield Source(path.stem, sessions, list(_labels(path, sessions)))


def read_sessions(folder: Path) -> list[list[Turn]]:
    """Oldest first. A turn that a fork repeats is read once."""
    sessions, seen = [], set()
    for turns in sorted(filter(None, map(_turns, sorted(folder.iterdir()))), key=lambda turns: turns[0].time):
        sessions.append([turn for turn in turns if turn.id not in seen])
        seen.update(turn.id for turn in turns)
    return list(filter(None, sessions))


def _turns(path: Path) -> list[Turn]:
    head = path.read_bytes()[:65536]
    agent = next(agent for agent in map(agents.named, agents.NAMES) if agent.recognises(path, head))
    turns: list[Turn] = []
    for source, draft, _ in agent.read(Transcript(str(path)), None, lambda _: None):
        if isinstance(draft, Draft):
            draft = plans.unwrapped(draft, source.agent)
            said = {name: value for name, value in draft._asdict().items() if name in Turn._fields}
            said |= {"number": len(turns) + 1, "agent": source.agent, "source": source.id}
            turns.append(Turn(make_id("t", source.agent, "", draft.origin), make_id("s", source.id), **said))
    return turns


def _labels(path: Path, sessions: list[list[Turn]]) -> Iterator[Label]:
    by_time: dict[int, list[Turn]] = {}
    for turn in (turn for turns in sessions for turn in turns):
        by_time.setdefault(int(turn.time), []).append(turn)
    for row in csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t"):
        start, size = int(row["start"]), int(row["end"]) - int(row["start"])
        for turn in sorted(by_time.get(int(row["time"]), ()), key=lambda turn: turn.source != row["session"]):
            at = _locate(getattr(turn, row["side"]), start, min(size, _CHECKED), int(row["checksum"], 16))
            if at is not None:
                about = (
                    row["kind"],
                    int(row["importance"]),
                    row["alone"],
                    row["group"],
                    int(row["until"].replace("-", "0")),
                )
                yield Label(turn.id, row["side"], at, at + size, *about)
                break


def _locate(message: str, start: int, size: int, checksum: int) -> int | None:
    """A change in how transcripts are read moves a passage, so it is looked for by its checksum, nearest first."""
    for distance in range(max(start, len(message)) + 1):
        for at in (start - distance, start + distance):
            if at >= 0 and zlib.crc32(message[at : at + size].encode("utf-8", "replace")) == checksum:
                return at
    return None
