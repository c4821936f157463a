"""The facts of a turn. Each kind has a finder of its own; this settles what they disagree on."""

import re
from collections.abc import Iterator, Sequence

from cmem.distil import dead_ends, decisions, keys, preferences, progress
from cmem.distil.exchange import Claim, Exchange
from cmem.distil.prose import Sentence, sentences, statement, telling
from cmem.model import DONE, FACT_KINDS, Fact, Turn

_PATH = re.compile(r"(?<![\w/.:@-])(?:\./)?((?:[\w.-]+/)*[\w-][\w.-]*\.[A-Za-z][A-Za-z0-9]{0,5})(?![\w(/])", re.ASCII)
_ENDINGS = "py js ts tsx jsx go rs rb php java kt swift c h cc cpp cs sql sh md txt json yaml yml toml ini html css vue"
_SUMMARY_CUES = {"undone": "rejected", "blocked": "blocker", "standing": "preference", "decided": "decision", "recalled": "decision"}


def extract(turn: Turn, before: Sequence[Turn], compaction: str = "") -> list[Fact]:
    """`before` holds the last few earlier turns of the session, oldest first."""
    exchange = Exchange(turn, before)
    blockers = list(progress.blockers(exchange))
    steps = list(progress.next_steps(exchange)) or list(progress.owed(exchange))
    # What is taken out while it is blocked has not been given up.
    dropped = [] if any(claim.weight >= 1 for claim in blockers) and not exchange.agent("undone") else list(dead_ends.find(exchange))
    wishes = list(preferences.find(exchange))
    # One statement is one fact: a sure one of another kind keeps it, and a doubtful one yields it to a decision.
    found = [*blockers, *steps, *dropped, *wishes]
    claims = [claim for claim in found if claim.weight >= 1]
    decided = list(decisions.find(exchange, claims))
    doubtful = [claim for claim in found if claim.weight < 1]
    for claim in (*sorted(decided + doubtful, key=lambda claim: -claim.weight), *_listed(exchange.answer, 0.9, ("decision",)), *_compacted(compaction)):
        if not any(_repeats(claim, other) for other in claims):
            claims.append(claim)
    claims += [] if blockers or dropped else progress.failing(exchange)
    claims += progress.finished(exchange, any(claim.weight >= 1 for claim in blockers))

    changed = [action.target for action in turn.actions if action.kind in ("change", "read")]
    facts = (
        Fact(kind, text, turn.id, turn.session, turn.time, turn.branch, turn.headless, files(text, changed), weight, marks)
        for kind, text, weight, marks in claims
        if text or kind == DONE
    )
    return list({fact.id: fact for fact in facts}.values())


def _repeats(claim: Claim, other: Claim) -> bool:
    terms = set(telling(claim.text))
    return len(terms.intersection(telling(other.text))) >= 0.7 * len(terms)


def _listed(message: Sequence[Sentence], weight: float, kinds: Sequence[str]) -> Iterator[Claim]:
    """The first few items under a heading such as "Key decisions"."""
    for kind in kinds:
        lines: dict[int, list[Sentence]] = {}
        for each in message:
            if "#" + kind in each.section and each.asserts:
                lines.setdefault(each.line, []).append(each)
        for line in list(lines.values())[: 5 if weight >= 1 else 3]:
            if line[0].size >= 2 and line[-1].text[-1] != ":" and line[0].words[1] not in ("none", "no", "nothing", "nenhum", "nenhuma", "nada", "无", "没"):
                yield Claim(kind, statement(*(each.text for each in line)), weight, keys.of_decision(line[0], line[1:]))


def _compacted(summary: str) -> Iterator[Claim]:
    """From the summary that the agent wrote for itself."""
    if not summary:
        return
    message = [each for each in sentences(summary.rpartition("</analysis>")[2]) if "#quoted" not in each.section]
    yield from _listed(message, 1.0, FACT_KINDS)
    for each in message:
        kind = next((kind for cue, kind in _SUMMARY_CUES.items() if each.has(cue)), "")
        if kind and each.asserts and each.size >= 3 and not each.opens("pronoun"):
            yield Claim(kind, statement(each.text), 1.0, keys.of_decision(each, ()))


def files(text: str, touched: Sequence[str] = ()) -> tuple[str, ...]:
    """The files that a text names. A bare name stands for the touched file that has it."""
    found = []
    for path in _PATH.findall(text):
        whole = next((each for each in touched if each == path or each.endswith("/" + path)), "")
        library = path.endswith(".js") and path[0].isupper() and "/" not in path  # Node.js
        if whole or (path.rpartition(".")[2] in _ENDINGS.split() and not library):
            found.append(whole or path)
    return tuple(dict.fromkeys(found))
