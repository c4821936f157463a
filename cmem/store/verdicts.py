"""What the user decided by hand: a fact pinned, retired or reinstated; a rule approved or rejected."""

from collections.abc import Collection
from typing import NamedTuple

from cmem.model import Fact, Json, Rule
from cmem.store import bodies
from cmem.store.project import ProjectStore
from cmem.store.seal import Record

PINNED, RETIRED, CURRENT, APPROVED, REJECTED = "pinned", "retired", "current", "approved", "rejected"
AUTOMATIC = "none"  # takes a verdict back


class Verdicts(NamedTuple):
    facts: dict[str, tuple[str, Fact]]  # by id: the verdict, and a copy that outlives `prune`
    rules: dict[str, tuple[str, Rule]]

    def promoted(self) -> set[str]:
        """The turns that an approved rule now speaks for."""
        return {turn for verdict, rule in self.rules.values() if verdict == APPROVED for turn in rule.evidence}


def _latest(project: ProjectStore) -> list[Json]:
    return bodies.latest(record.body for record in project.records(project.listing("verdicts")))


def read(project: ProjectStore) -> Verdicts:
    verdicts = Verdicts({}, {})
    for body in _latest(project):
        if "fact" in body and body["verdict"] != AUTOMATIC:
            verdicts.facts[body["id"]] = body["verdict"], bodies.fact_from(body["fact"])
        elif "rule" in body:
            verdicts.rules[body["id"]] = body["verdict"], Rule(body["id"], body["rule"], tuple(body["from"]))
    return verdicts


def save(project: ProjectStore, subject: Fact | Rule, verdict: str) -> None:
    body: Json = {"id": subject.id, "verdict": verdict}
    if isinstance(subject, Fact):
        body |= {"fact": subject._asdict(), "from": [subject.turn], "session": subject.session}
    else:
        body |= {"rule": subject.text, "from": list(subject.evidence)}
    with project.store.lock():
        earlier = [old["revision"] for old in _latest(project) if old["id"] == subject.id]
        project.store.add(Record("verdict", project.id, body | {"revision": max(earlier, default=0) + 1}))


def in_rule(fact: Fact, promoted: Collection[str]) -> bool:
    """An approved rule retires its evidence, but not the state of the work that was told in the same turn."""
    return fact.turn in promoted and fact.kind not in ("next", "blocker")
