"""Whether one fact retires another: a reversed decision, a resolved blocker, a finished or restated step.

The thresholds count shared words, and were fitted to the conversations in tests/distil.
"""

import re
from collections.abc import Collection, Mapping

from cmem.distil import keys
from cmem.distil.prose import Sentence, lazy, names, size, telling
from cmem.model import DONE, Fact
from cmem.text import pattern

LASTING = ("decision", "preference")
RARE = 3  # a term is rare while the facts of no more turns than this have held it
_MEASURE = r"(?<![a-z\d.])(\d[\d.,]*) ?(%|[a-z]{1,3}|[\u3400-\u9fff])"  # a figure, and how its unit starts

Holders = Mapping[str, Collection[str]]
"""A term to the turns that have held it, up to one more than is rare."""


class Reading:
    """A fact's terms, by the part they play."""

    def __init__(self, fact: Fact, terms: frozenset[str]) -> None:
        self.fact = fact
        self.terms = terms

    @lazy
    def marks(self) -> tuple[str, ...]:
        fact = self.fact
        if fact.keys or fact.kind not in (*LASTING, "rejected"):
            return fact.keys
        marks = keys.of_decision(Sentence(fact.text), ())  # a model's fact has only its text
        if fact.kind == "rejected" and not any(mark[:1] == keys.DROPPED for mark in marks):
            marks += keys.mark(keys.DROPPED, self.names)
        return marks

    @lazy
    def topic(self) -> frozenset[str]:
        return self.terms.union(self.marks)  # a marked key never equals a term

    @lazy
    def subject(self) -> frozenset[str]:
        return self._role(keys.SUBJECT)

    @lazy
    def dropped(self) -> frozenset[str]:
        return self._role(keys.DROPPED)

    @lazy
    def left(self) -> frozenset[str]:
        return self._role(keys.LEFT) | self.dropped

    @lazy
    def commands(self) -> frozenset[str]:
        return self._role(keys.COMMAND)

    @lazy
    def names(self) -> frozenset[str]:
        return names(self.fact.text)

    def _role(self, sign: str) -> frozenset[str]:
        return frozenset(mark[1:] for mark in self.marks if mark[:1] == sign)


def retires(new: Reading, old: Reading, turns: Holders) -> bool:
    return _overtakes(new, old, turns) or _replaces(new, old)


def _overtakes(new: Reading, old: Reading, turns: Holders) -> bool:
    """A later session returns to a subject that little else has touched. Then less evidence will do."""
    kind, marks = old.fact.kind, new.marks
    if new.fact.session == old.fact.session:
        return False
    if kind in ("blocker", "next") and new.fact.kind == DONE:
        opening = keys.RESUMED in marks and keys.CLEAR in marks
        least = 1 if opening or keys.NEWS in marks else 1.2 if kind == "next" and keys.CLEAR in marks else 0
        return bool(least) and not old.commands and size(_rare(old.terms & new.topic, turns)) >= least
    # A sure decision is not retired so lightly: the brief shows it with its sequel.
    if old.fact.weight >= 1 or kind == "rejected" or new.fact.kind != "decision" or keys.SWITCH not in marks:
        return False
    shared = _rare(old.terms & new.terms, turns)
    return size(shared) >= 1.8 and bool(shared & old.names)


def _rare(terms: frozenset[str], turns: Holders) -> set[str]:
    return {term for term in terms if len(turns[term]) <= RARE and not term.isdigit()}


def _replaces(new: Reading, old: Reading) -> bool:
    kind = old.fact.kind
    if old.fact.weight < 1 and keys.SETTLES + old.fact.turn in new.marks:
        return True
    if kind == "blocker":
        return _unblocks(new, old)
    if kind == "next":
        return _completes(new, old)
    said_again = kind == new.fact.kind and old.terms <= new.terms and len(new.terms) <= 2 * len(old.terms)
    if said_again and new.fact.weight >= old.fact.weight:
        return True
    if kind == "rejected":
        return new.fact.kind == "decision" and _revives(new, old)
    undone = keys.TURN + old.fact.turn in new.marks
    return undone or _gives_up(new, old) or _supersedes(new, old) or _alters(new, old)


def _unblocks(new: Reading, old: Reading) -> bool:
    if commands := old.commands:
        # The same check has since been run, or one that includes it.
        return any(command.startswith(later) for command in commands for later in new.commands)
    shared = old.terms & new.topic
    if new.fact.kind == "blocker":
        restated = size(shared) >= 2 and len(shared) >= 0.25 * min(len(old.terms), len(new.terms))
        return (
            restated
            and new.fact.weight >= min(old.fact.weight, 1)
            and bool(shared & old.names or size(shared) >= 3 or len(shared) >= 0.6 * len(old.terms))
        )
    if keys.WORK in new.marks:  # the very work that was held up goes ahead
        later = keys.CLEAR in new.marks and new.fact.session != old.fact.session
        return later and size(shared) + 0.5 * len(shared & old.names) >= (2.4 if old.fact.weight >= 1 else 1.8)
    if "unblock" in new.topic:
        return True
    return size(shared) + 0.5 * len(shared & old.names) >= 2 or len(shared) * 3 >= len(old.terms)


def _completes(new: Reading, old: Reading) -> bool:
    core = old.subject or old.terms
    if new.fact.kind == "next":
        # A headless run does not displace a person's plan.
        displaces = (old.fact.headless or not new.fact.headless) and new.fact.weight >= min(old.fact.weight, 1)
        return displaces and len(core & new.terms) >= 0.8 * len(core)
    shared = core & (new.dropped if new.fact.kind == "rejected" else new.topic if new.fact.kind == DONE else new.terms)
    if new.fact.kind == "decision" and not new.fact.keys:
        return False  # a model reports finished work as such
    enough = 0.6 if keys.RESUMED in new.marks else 2
    if new.fact.kind == DONE and new.fact.session != old.fact.session and size(old.terms & new.topic) >= enough:
        return True
    return len(shared) > 0.5 * len(core) or (size(shared) >= 2 and len(shared) >= 0.4 * len(core))


def _revives(new: Reading, old: Reading) -> bool:
    """What was given up is taken up after all."""
    again = (old.dropped & new.terms & new.names) - new.dropped - new.subject
    return new.fact.weight >= 1 and bool(again) and len(again) * 2 >= len(old.dropped) and not new.dropped & old.dropped


def _gives_up(new: Reading, old: Reading) -> bool:
    """The new fact names, as given up, what the old one chose."""
    given_up = (new.dropped & old.terms) - old.dropped
    # "Celery for webhooks was wrong" gives up Celery, not webhooks, which the new fact is itself about.
    thing = given_up - new.subject - old.subject
    named = thing & (old.names | new.names)
    if not given_up or (new.fact.weight < min(old.fact.weight, 1) and not thing & old.names & new.names):
        return False
    also_shared = (old.terms & new.topic) - (named or thing)
    if named:  # unless the two are about different things: one tool may serve several
        return bool(also_shared or not old.subject or not (new.subject or new.fact.kind == "rejected"))
    if old.fact.kind == "preference" and new.fact.kind != "preference" and old.fact.weight >= 1.4:
        return False
    on_topic = size(also_shared) >= 1 and (not old.subject or bool(old.subject & new.topic))
    return bool(thing and on_topic and new.fact.weight >= 1) or len(given_up) >= 0.6 * len(old.terms)


def _supersedes(new: Reading, old: Reading) -> bool:
    """The new fact settles the same matter otherwise, with no word of giving anything up."""
    if new.fact.kind == "rejected" or new.fact.weight < min(old.fact.weight, 1):
        return False
    shared, switches = old.terms & new.terms, keys.SWITCH in new.marks
    if not old.subject or old.subject != new.subject:
        related = old.subject <= new.subject or new.subject <= old.subject
        return switches and related and size(shared) >= 2 and len(shared) * 2 >= min(len(old.terms), len(new.terms))
    if len(shared) * 2 >= len(old.terms | new.terms):
        return True
    if switches and (size(shared - old.subject) >= 1 or (old.names and new.names)):
        return True
    if keys.USES in old.marks and keys.USES in new.marks and len(old.terms) <= len(old.subject) + 3:
        return True
    # Another name; and the old name only in an afterword, or the old fact only a remark.
    afterword = new.terms.difference(telling(re.split(r"[,;，；]", new.fact.text)[0]))
    renamed = old.fact.session != new.fact.session and bool(new.names - old.terms)
    return renamed and (old.fact.weight < 0.9 or bool((old.names - old.subject) & afterword))


def _alters(new: Reading, old: Reading) -> bool:
    """A turn that changes something returns to the old fact's subject, and leaves its name or its figure behind."""
    if old.fact.kind != "decision" or new.fact.weight < min(old.fact.weight, 0.6):
        return False
    left = new.left - old.dropped
    if keys.CHANGE not in new.marks:  # with no word of change, only a remark gives way, and only to a decision
        later = new.fact.session != old.fact.session and new.fact.kind == "decision"
        return later and old.fact.weight < 1 <= new.fact.weight and bool(left & old.names)
    shared = {term for term in old.terms & (new.topic | left) if not term.isdigit()}
    if named := left & old.names:
        return size(shared - named) >= 1
    remark = old.fact.weight < 1 and new.fact.session != old.fact.session
    if remark and shared & new.dropped and size(shared & (new.terms | new.dropped)) >= 2:
        return True
    was, now = (pattern(_MEASURE).findall(each.fact.text.casefold()) for each in (old, new))
    units = {unit for _, unit in was} & {unit for _, unit in set(now) - set(was)}
    subject = size(term for term in shared & new.terms if not term.startswith(tuple(units)))
    return bool(units) and subject >= (1.8 if new.fact.session == old.fact.session else 0.6)
