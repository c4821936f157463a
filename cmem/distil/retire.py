"""Which facts later ones have retired. A ledger of the work lets the next call judge only the facts that are new."""

import hashlib
import marshal
from collections.abc import Sequence
from typing import NamedTuple

from cmem.distil import keys
from cmem.distil.prose import telling
from cmem.distil.retiring import LASTING, RARE, Reading, retires
from cmem.model import DONE, Fact

_RETIRES = {
    "decision": ("decision", "preference", "rejected", "next"),
    "preference": ("decision", "preference"),
    "rejected": ("decision", "rejected", "next"),
    "blocker": ("blocker",),
    "next": ("next",),
    DONE: ("blocker", "next"),
}
_REACH = 6  # how many of the latest facts that share a term are compared, which keeps the work linear


class Ledger(NamedTuple):
    """What is known of a list of facts, by position."""

    checksums: Sequence[int] = ()
    terms: Sequence[str] = ()  # between spaces
    retired: Sequence[Sequence[int]] = ()  # a fact, and the one that retired it


BLANK = Ledger()


def replaced(facts: Sequence[Fact]) -> dict[str, str]:
    """Each retired fact's id, to the id of the turn that retired it."""
    return {facts[old].id: facts[new].turn for old, new in judge(facts).retired}


def judge(facts: Sequence[Fact], earlier: Ledger = BLANK) -> Ledger:
    """`facts` are in time order. The result does not depend on `earlier`, which may be of any other list."""
    checksums = list(map(_checksum, facts))
    known = dict(zip(earlier.checksums, earlier.terms, strict=True))
    terms = [
        known[checksum] if checksum in known else " ".join(telling(fact.text))
        for fact, checksum in zip(facts, checksums, strict=True)
    ]
    settled = _shared_start(checksums, earlier.checksums)
    retired = [(old, new) for old, new in earlier.retired if new < settled]
    fresh = {at: Reading(facts[at], frozenset(terms[at].split())) for at in range(settled, len(facts))}
    in_force = _InForce({term for reading in fresh.values() for term in reading.topic})
    gone = {old for old, _ in retired}
    for at in range(settled):
        if facts[at].kind != DONE:
            in_force.add(at, Reading(facts[at], frozenset(terms[at].split())), standing=at not in gone)
    for at, new in fresh.items():
        retired += ((old, at) for old in in_force.retire(new))
        if new.fact.kind != DONE:
            in_force.add(at, new, standing=True)
    return Ledger(checksums, terms, retired)


def _checksum(fact: Fact) -> int:
    data = marshal.dumps(tuple(fact), 2)  # later versions' bytes depend on reference counts
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest())


def _shared_start(ours: Sequence[int], theirs: Sequence[int]) -> int:
    differing = (at for at, (mine, other) in enumerate(zip(ours, theirs, strict=False)) if mine != other)
    return next(differing, min(len(ours), len(theirs)))


class _InForce:
    """The facts that still stand, by kind and by those of their terms that will be asked for."""

    def __init__(self, asked: set[str]) -> None:
        self._asked = asked
        self._readings: dict[int, Reading] = {}
        self._standing: dict[str, dict[str, list[int]]] = {kind: {} for kind in _RETIRES}
        self._turns: dict[str, set[str]] = {}

    def add(self, at: int, reading: Reading, standing: bool) -> None:
        fact = reading.fact
        if fact.kind not in _RETIRES:  # from a later release
            return
        self._readings[at] = reading
        for term in self._handles(reading):
            if standing:
                self._standing[fact.kind].setdefault(term, []).append(at)
            if len(seen := self._turns.setdefault(term, set())) <= RARE:
                seen.add(fact.turn)

    def retire(self, new: Reading) -> list[int]:
        """Take out the facts that this one retires, and return their positions."""
        retired = []
        for kind in _RETIRES.get(new.fact.kind, ()):
            holders = self._standing[kind]
            shared: dict[int, int] = {}
            for term in holders.keys() & new.topic:
                for at in holders[term][-_REACH:]:
                    shared[at] = shared.get(at, 0) + 1
            # One common word is no evidence, unless it is the very thing given up.
            lone = kind not in LASTING or keys.SWITCH in new.marks or keys.USES in new.marks or new.dropped
            for at, count in shared.items():
                old = self._readings[at]
                enough = count > 1 or lone or old.fact.weight < 1 <= new.fact.weight
                if enough and old.fact.turn != new.fact.turn and retires(new, old, self._turns):
                    retired.append(at)
                    for term in self._handles(old):
                        holders[term].remove(at)
        return sorted(retired)

    def _handles(self, reading: Reading) -> set[str]:
        """What a later fact may find this one by."""
        fact = reading.fact
        handles = {*reading.terms, keys.TURN + fact.turn, keys.SETTLES + fact.turn}
        if keys.WORK in self._asked and any(key[:1] == keys.COMMAND for key in fact.keys):
            handles.add(keys.WORK)
        return handles & self._asked
