"""Which facts matter most to a session that is about to start."""

import math
from operator import itemgetter
from typing import NamedTuple

from cmem.catalog.material import Material, Present
from cmem.model import DAY, KINDS, Fact

AGAIN = 0.3  # what a fact gains each time that the number of its tellings doubles
CROWDED = 0.75  # what a fact keeps for each better one from its turn
LEAST = 0.4  # a fact of less importance is not worth its tokens, however much room there is


class Ranked(NamedTuple):
    fact: Fact
    times: int  # in how many turns it was said
    importance: float


def ranked(material: Material, now: float) -> list[Ranked]:
    """The facts in force that are worth offering, most important first. One said several times is there once."""
    present = Present.of(material)
    groups: dict[int | str, list[Fact]] = {}
    for fact in material.facts:
        if fact.kind in KINDS:
            groups.setdefault(material.tellings.get(fact.text, fact.text), []).append(fact)
    # A pin stands for every telling of its fact, and a retirement for all but those that came after it.
    for fact in material.pinned:
        groups.pop(material.tellings.get(fact.text, fact.text), None)
    for fact in material.retired:
        if (key := material.tellings.get(fact.text, fact.text)) in groups:
            groups[key] = [each for each in groups[key] if each.time > fact.time]
    found = [each for told in groups.values() if told and (each := _merged(told, material, present, now))]
    found.sort(key=lambda each: (-each.importance, -each.fact.time))
    taken: dict[str, int] = {}
    for at, each in enumerate(found):
        if better := taken.get(each.fact.turn, 0):
            found[at] = Ranked(each.fact, each.times, each.importance * CROWDED**better)
        taken[each.fact.turn] = better + 1
    return sorted((each for each in found if each.importance >= LEAST), key=itemgetter(2), reverse=True)


def wording_of(told: list[Fact]) -> Fact:
    """The telling that stands for all: the last that a model merged them into, else the weightiest."""
    merged = [fact for fact in told if fact.merges]
    return merged[-1] if merged else max(reversed(told), key=lambda fact: fact.weight)


def _merged(told: list[Fact], material: Material, present: Present, now: float) -> Ranked | None:
    """The best telling, as young as the last. None if even that is archived, or not worth its tokens."""
    best = last = told[-1]
    weight, uses, times, headless = last.weight, material.uses.get(last.turn, 0), 1, last.headless
    if len(told) > 1:  # most facts are told once, and a brief ranks a thousand of them
        best, times = wording_of(told), len({fact.turn for fact in told})
        weight, uses = max(fact.weight for fact in told), max(material.uses.get(fact.turn, 0) for fact in told)
        weight, headless = weight * (1 + AGAIN * math.log2(times)), all(fact.headless for fact in told)
    day, thresholds = DAY * (1 + 0.2 * uses), material.thresholds
    if now - last.time >= thresholds[-1] * day and not present.holds(last.session, last.time, thresholds):
        return None
    age = max(present.time - last.time, 0) // DAY * DAY / day
    importance = weight / (1 + age / KINDS[best.kind].half_life)
    if headless:
        importance /= 2
    if material.branch and last.branch == material.branch:
        importance *= 1.1
    return Ranked(best, times, importance) if importance >= LEAST else None
