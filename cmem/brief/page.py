"""The lines chosen for a brief, under their headings, and the room that is left."""

from collections.abc import Iterable
from typing import NamedTuple

from cmem.render.quotes import length
from cmem.results import CAPS, Line
from cmem.tokens import estimate

HEADINGS = {
    "handoff": "",  # its first line is its heading
    "working": "## Earlier in this session",
    "identity": "## About the user",
    "critical": "## Keep in mind",
    "matches": "## On this subject",
    "wants": "## The user wants",
    "notes": "## Notes",
    "learned": "## Decided and learned",
    "earlier": "## Earlier sessions",
}
"""The sections, in the order in which they are read."""
_MISSES = 8  # lines that did not fit, after which a layer is taken to be full


class Entry(NamedTuple):
    """A line on offer."""

    id: str
    about: str  # the id that opens it
    text: str
    gist: str  # the same for two entries that say the same
    section: str
    time: float
    place: int = 0  # within its section, lines are ordered by this

    @property
    def tokens(self) -> int:
        return estimate(self.text + "\n")


class Page:
    def __init__(self, frame: str, budget: int, cap: int | None) -> None:
        self.tokens = budget - estimate(frame)
        self._characters = float("inf") if cap is None else cap - length(frame)
        self._caps = dict(CAPS)
        self._said: set[str] = set()
        self._taken: dict[str, list[tuple[Entry, Line]]] = {section: [] for section in HEADINGS}

    def add(self, layer: str, entries: Iterable[Entry], share: float = 1) -> None:
        """Take those that fit in the layer's cap and this share of the room. A section's first pays for its heading."""
        room, misses = self.tokens * share, _MISSES
        characters = self._characters * share
        for entry in entries:
            if entry.gist in self._said:
                continue
            heading = "" if self._taken[entry.section] else HEADINGS[entry.section]
            own = entry.tokens
            cost, size = own + (estimate(heading + "\n") if heading else 0), length(heading + entry.text) + 2
            if cost > room or size > characters or own > self._caps.get(layer, own):
                misses -= 1
                if not misses:
                    return
                continue
            room, characters = room - cost, characters - size
            self.tokens, self._characters = self.tokens - cost, self._characters - size
            if layer in self._caps:
                self._caps[layer] -= own
            self._said.add(entry.gist)
            self._taken[entry.section].append((entry, Line(entry.text, layer, entry.id, own)))

    def clear(self, section: str) -> None:
        """Give back the room of a section that has no heading of its own."""
        for entry, line in self._taken[section]:
            self.tokens, self._characters = self.tokens + line.tokens, self._characters + length(entry.text) + 2
            self._caps[line.layer] += line.tokens
            self._said.discard(entry.gist)
        self._taken[section] = []

    def entries(self) -> list[Entry]:
        return [entry for taken in self._taken.values() for entry, _ in taken]

    def sections(self) -> list[tuple[str, list[tuple[Entry, Line]]]]:
        """Each heading, with the lines under it."""
        return [(HEADINGS[name], sorted(taken, key=lambda pair: pair[0].place)) for name, taken in self._taken.items()]
