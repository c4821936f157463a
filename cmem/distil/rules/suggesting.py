"""A project's signals to the rules that the user has yet to see."""

from collections.abc import Iterable, Sequence

from cmem.distil.rules.evidence import Signal
from cmem.distil.rules.practices import practices
from cmem.distil.rules.reading import signals
from cmem.distil.rules.repeats import Claim, Repeats, claim_of
from cmem.model import Rule, Turn, make_id


def suggest(found: Iterable[Signal], settled: Sequence[Rule] = ()) -> list[Rule]:
    """Pending rules, the best supported first. `settled` are those already approved or rejected."""
    ordered = sorted(found, key=lambda signal: (signal.time, signal.turn))
    repeats = Repeats([signal for signal in ordered if signal.kind != "done"])
    rules: list[tuple[Rule, list[Claim]]] = []
    for text, group in repeats.groups():
        first = group[0].signal  # later evidence leaves it first, so the id lasts
        rule = Rule(make_id("r", first.turn, first.want, first.avoid), text, _turns(claim.signal for claim in group))
        rules.append((rule, group))
    for key, text, evidence in practices([signal for signal in ordered if signal.kind == "done"]):
        rule = Rule(make_id("r", "practice", key), text, _turns(evidence))
        if not any(_overlap(rule, other) for other, _ in rules):
            rules.append((rule, _claims(text)))
    known = [(rule, _claims(rule.text)) for rule in settled]
    pending = (rule for rule, group in rules if not any(_same(repeats, rule, group, *other) for other in known))
    return sorted(pending, key=lambda rule: -len(rule.evidence))


def _claims(text: str) -> list[Claim]:
    return [claim_of(signal) for signal in signals(Turn("", "", 0, 0.0, text)) if signal.kind != "done"]


def _turns(evidence: Iterable[Signal]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(signal.turn for signal in evidence))


def _overlap(rule: Rule, other: Rule) -> bool:
    return len(set(rule.evidence) & set(other.evidence)) >= 2


def _same(repeats: Repeats, rule: Rule, group: list[Claim], other: Rule, claims: list[Claim]) -> bool:
    """By id, evidence or wording: the evidence may have been pruned, and the wording may have been changed."""
    pairs = ((mine, theirs) for theirs in claims for mine in group if not mine.terms.isdisjoint(theirs.terms))
    return (
        rule.id == other.id
        or _overlap(rule, other)
        or any(repeats.agree(mine, theirs) or repeats.agree(theirs, mine) for mine, theirs in pairs)
    )
