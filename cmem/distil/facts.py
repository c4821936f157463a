"""The facts of a turn. Each kind has a finder of its own; this settles what they disagree on."""

from collections.abc import Iterator, Sequence

from cmem.distil import blockers, dead_ends, decisions, finished, keys, plans, preferences, salience
from cmem.distil.choices import choice
from cmem.distil.exchange import Claim, Exchange
from cmem.distil.prose import Sentence, sentences, statement, telling
from cmem.model import DONE, FACT_KINDS, Fact, Turn
from cmem.text import pattern

_PATH = r"(?a)(?<![\w/.:@-])(?:\./)?((?:[\w.-]+/)*[\w-][\w.-]*\.[A-Za-z][A-Za-z0-9]{0,5})(?![\w(/])"
_ENDINGS = "py js ts tsx jsx go rs rb php java kt swift c h cc cpp cs sql sh md txt json yaml yml toml ini html css vue"
_NOTHING = ("none", "no", "nothing", "nenhum", "nenhuma", "nada", "无", "没")
_SUMMARY_CUES = {
    "undone": "rejected",
    "blocked": "blocker",
    "standing": "preference",
    "decided": "decision",
    "recalled": "decision",
}


def extract(turn: Turn, before: Sequence[Turn], compaction: str = "") -> list[Fact]:
    """`before` holds the last few earlier turns of the session, oldest first."""
    touched = [action.target for action in turn.actions if action.kind in ("change", "read")]
    origin = (turn.id, turn.session, turn.time, turn.branch, turn.headless)
    facts = (
        Fact(claim.kind, claim.text, *origin, files(claim.text, touched), claim.weight, claim.keys)
        for claim in _claims(Exchange(turn, before), compaction)
        if claim.text or claim.kind == DONE
    )
    return list({fact.id: fact for fact in facts}.values())


def _claims(exchange: Exchange, compaction: str) -> list[Claim]:
    made = choice(exchange)
    chance = salience.of_turn(exchange, made)
    held = list(blockers.find(exchange))
    if chance < 0.3 and not (exchange.agent("blocked") or exchange.user("blocked")) and not exchange.refuses:
        held = [claim._replace(weight=0.8) for claim in held]  # more likely the program's wait than the project's
    blocked = any(claim.weight >= 1 for claim in held)
    # What is taken out while it is blocked has not been given up.
    dropped = [] if blocked and not exchange.agent("undone") else list(dead_ends.find(exchange))
    found = [*held, *plans.find(exchange, made), *dropped, *preferences.find(exchange)]
    # One statement is one fact: a sure one of another kind keeps it, and a doubtful one yields it to a decision.
    claims = [claim for claim in found if claim.weight >= 1]
    rest = list(decisions.find(exchange, made, chance, claims))
    hint = next((claim for claim in found if claim.weight < 1), None)
    if exchange.muses and not exchange.tells and not exchange.agent("i", "did", "futile", "removed"):
        hint, rest = None, [claim for claim in rest if claim.weight >= 1]
    if hint and hint.kind == "rejected" and exchange.remedy and not exchange.agent("undone", "removed"):
        hint = None  # what was found wanting is the old way, and the news is what took its place
    if hint and not (rest and (rest[0].weight >= 1 or hint.kind == "preference" or rest[0].kind == "blocker")):
        weight = decisions.doubtful(chance if exchange.wordy else chance / 2 + 0.35)
        rest = [hint._replace(weight=weight), *rest[1:]]
    for claim in (*rest, *_listed(exchange.answer, 0.55, ("decision",)), *_compacted(compaction)):
        if not any(_repeats(claim, other) for other in claims):
            claims.append(claim)
    claims = [claim._replace(keys=(*claim.keys, *_changes(exchange, claim))) for claim in claims]
    if claims and exchange.before and claims[0].weight >= 1:
        # The options are old news once one is chosen, and so is work that the user has just had taken back.
        corrected = claims[0].kind == "preference" and exchange.agent("undone", "removed")
        if corrected or (made and made.sure and made.chosen and claims[0].kind == "decision"):
            claims[0] = claims[0]._replace(keys=(*claims[0].keys, keys.SETTLES + exchange.before[-1].id))
    claims += [] if held or dropped else blockers.failing(exchange)
    return [*claims, *finished.find(exchange, blocked)]


def _changes(exchange: Exchange, claim: Claim) -> tuple[str, ...]:
    """What the user brings up when something is changed, and the agent passes over, is often what is being left."""
    if claim.kind not in ("decision", "preference") or exchange.wordy or len(exchange.said) > 4:
        return ()
    changes = any(each.has("switch", "changes", "gone") and each.states for each in exchange.said + exchange.answer[:2])
    if not changes and not (claim.kind == "decision" and claim.weight >= 1):
        return ()
    return (*[keys.CHANGE] * changes, *keys.mark(keys.LEFT, exchange.asked - exchange.answered))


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
            if line[0].size >= 2 and line[-1].text[-1] != ":" and line[0].words[1] not in _NOTHING:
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
    for path in pattern(_PATH).findall(text):
        whole = next((each for each in touched if each == path or each.endswith("/" + path)), "")
        library = path.endswith(".js") and path[0].isupper() and "/" not in path  # Node.js
        if whole or (path.rpartition(".")[2] in _ENDINGS.split() and not library):
            found.append(whole or path)
    return tuple(dict.fromkeys(found))
