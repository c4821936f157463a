"""Which facts later ones have retired or repeated. A ledger of the work lets the next call judge only what is new."""

import hashlib
import marshal
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from cmem.distil import retire
from cmem.model import DONE, KINDS, Fact

_REACH = 12  # how many of the latest facts that share a term are looked at, which keeps the work linear
_COMPARED = 6  # of those, the ones that share the most


class Ledger(NamedTuple):
    """What is known of a list of facts, by position."""

    checksums: Sequence[int] = ()
    terms: Sequence[str] = ()  # between spaces
    retired: Sequence[Sequence[int]] = ()  # a fact, and the one that retired it
    repeated: Sequence[Sequence[int]] = ()  # a fact, and one that said it again


BLANK = Ledger()


def judge(facts: Sequence[Fact], earlier: Ledger = BLANK) -> Ledger:
    """`facts` are in time order. The result does not depend on `earlier`, which may be of any other list."""
    checksums = list(map(_checksum, facts))
    pairs = enumerate(zip(checksums, earlier.checksums, strict=False))
    settled = next((at for at, (ours, theirs) in pairs if ours != theirs), min(len(facts), len(earlier.checksums)))
    retired, repeated = ([(old, new) for old, new in each if new < settled] for each in earlier[2:])
    reading = cache(lambda at: retire.read(facts[at]))
    terms = [*earlier.terms[:settled], *(" ".join(sorted(reading(at).terms)) for at in range(settled, len(facts)))]
    gone = {old for old, _ in retired}
    holders: dict[str, list[int]] = {}
    for at, fact in enumerate(facts):
        if at >= settled and (fact.kind in KINDS or fact.kind == DONE):
            handles = (*terms[at].split(), *(key.removeprefix(retire.DROPPED) for key in fact.keys))
            near = Counter(old for term in dict.fromkeys(handles) for old in holders.get(term, ())[-_REACH:])
            olds = [old for old in near if old not in gone and retire.bears_on(fact, facts[old])]
            olds = sorted(olds, key=lambda old: (-near[old], -old))[:_COMPARED]
            ended = {old for old in olds if retire.ends(reading(at), reading(old))}
            for old, new in reversed(repeated) if ended else ():  # what ends a fact ends its earlier tellings
                ended.update({old} - gone if new in ended else ())
            retired += [(old, at) for old in sorted(ended)]
            gone |= ended
            repeated += [(old, at) for old in olds if old not in gone and retire.repeats(reading(at), reading(old))][:1]
        if fact.kind in KINDS:
            for term in (*terms[at].split(), retire.UNDONE + fact.turn):
                holders.setdefault(term, []).append(at)
    return Ledger(checksums, terms, retired, repeated)


def tellings(facts: Sequence[Fact], ledger: Ledger) -> dict[str, int]:
    """The text of each fact that was said more than once, to a number that all its tellings share."""
    first: dict[int, int] = {}
    for old, new in ledger.repeated:
        first[new] = first.setdefault(old, old)
    return {facts[at].text: group for at, group in first.items()}


def _checksum(fact: Fact) -> int:
    data = marshal.dumps(tuple(fact), 2)  # later versions' bytes depend on reference counts
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest())
