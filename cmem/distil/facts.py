"""The facts of a turn. Each kind has a finder of its own; this settles what they disagree on."""

from collections.abc import Iterator, Sequence

from cmem.distil import blockers, dead_ends, decisions, finished, keys, plans, preferences, salience
from cmem.distil.choices import Choice, choice
from cmem.distil.exchange import ORDINARY, Claim, Exchange
from cmem.distil.prose import Sentence, sentences, statement, telling
from cmem.model import DONE, FACT_KINDS, Fact, Turn
from cmem.text import pattern

_PATH = r"(?a)(?<![\w/.:@-])(?:\./)?((?:[\w.-]+/)*[\w-][\w.-]*\.[A-Za-z][A-Za-z0-9]{0,5})(?![\w(/])"
_ENDINGS = "py js ts tsx jsx go rs rb php java kt swift c h cc cpp cs sql sh md txt json yaml yml toml ini html css vue"
_NOTHING = ("none", "no", "nothing", "nenhum", "nenhuma", "nada", "无", "没")
_UNLIKELY = 0.3  # a chance that the turn matters
_REPEATED = 0.7  # the share of a fact's terms that another must hold to make it needless
_LISTED = 0.55  # the weight of what a reply lists as its decisions, which are mostly details of the edit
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
    held = _blockers(exchange, chance)
    blocked = any(claim.sure for claim in held)
    # What is taken out while it is blocked has not been given up.
    dropped = [] if blocked and not exchange.agent("undone") else list(dead_ends.find(exchange))
    found = [*held, *plans.find(exchange, made), *dropped, *preferences.find(exchange)]
    # One statement is one fact: a sure one of another kind keeps it, and a doubtful one yields it to a decision.
    claims = [claim for claim in found if claim.sure]
    hint = next((claim for claim in found if not claim.sure), None)
    rest = _with_hint(exchange, list(decisions.find(exchange, made, chance, claims)), hint, chance)
    for claim in (*rest, *_listed(exchange.answer, _LISTED, ("decision",)), *_compacted(compaction)):
        if not any(_repeats(claim, other) for other in claims):
            claims.append(claim)
    claims = [claim._replace(keys=(*claim.keys, *_changes(exchange, claim))) for claim in claims]
    if claims and _settles_last_turn(exchange, claims[0], made):
        claims[0] = claims[0]._replace(keys=(*claims[0].keys, keys.SETTLES + exchange.before[-1].id))
    if not held and not dropped:
        claims += blockers.failing(exchange)
    return [*claims, *finished.find(exchange, blocked)]


def _blockers(exchange: Exchange, chance: float) -> list[Claim]:
    held = list(blockers.find(exchange))
    if chance < _UNLIKELY and not (exchange.agent("blocked") or exchange.user("blocked") or exchange.refuses):
        return [claim._replace(weight=0.8) for claim in held]  # more likely the program's wait than the project's
    return held


def _with_hint(exchange: Exchange, decided: list[Claim], hint: Claim | None, chance: float) -> list[Claim]:
    """`hint` is a doubtful fact of another kind. It takes the place of a first decision that is no surer."""
    if exchange.muses and not exchange.tells and not exchange.agent("i", "did", "futile", "removed"):
        return [claim for claim in decided if claim.sure]
    if not hint or (decided and (decided[0].sure or decided[0].kind == "blocker" or hint.kind == "preference")):
        return decided
    if hint.kind == "rejected" and exchange.remedy and not exchange.agent("undone", "removed"):
        return decided  # what was found wanting is the old way, and the news is what took its place
    # In a short exchange, a cue is good evidence whatever the structure says.
    weight = decisions.doubtful(chance if exchange.wordy else chance / 2 + 0.35)
    return [hint._replace(weight=weight), *decided[1:]]


def _settles_last_turn(exchange: Exchange, claim: Claim, made: Choice | None) -> bool:
    """The options are old news once one is chosen, and so is work that the user has just had taken back."""
    if not exchange.before or not claim.sure:
        return False
    if claim.kind == "preference":
        return exchange.agent("undone", "removed")
    return claim.kind == "decision" and bool(made and made.sure and made.chosen)


def _changes(exchange: Exchange, claim: Claim) -> tuple[str, ...]:
    """What the user brings up when something is changed, and the agent passes over, is often what is being left."""
    if claim.kind not in ("decision", "preference") or exchange.wordy or len(exchange.said) > 4:
        return ()
    left = keys.mark(keys.LEFT, exchange.asked - exchange.answered)
    if any(each.has("switch", "changes", "gone") and each.states for each in exchange.said + exchange.answer[:2]):
        return (keys.CHANGE, *left)
    return left if claim.kind == "decision" and claim.sure else ()


def _repeats(claim: Claim, other: Claim) -> bool:
    terms = set(telling(claim.text))
    return len(terms.intersection(telling(other.text))) >= _REPEATED * len(terms)


def _listed(message: Sequence[Sentence], weight: float, kinds: Sequence[str]) -> Iterator[Claim]:
    """The first few items under a heading such as "Key decisions"."""
    for kind in kinds:
        lines: dict[int, list[Sentence]] = {}
        for each in message:
            if "#" + kind in each.section and each.asserts:
                lines.setdefault(each.line, []).append(each)
        for line in list(lines.values())[: 5 if weight >= ORDINARY else 3]:
            if line[0].size >= 2 and line[-1].text[-1] != ":" and line[0].words[1] not in _NOTHING:
                yield Claim(kind, statement(*(each.text for each in line)), weight, keys.of_decision(line[0], line[1:]))


def _compacted(summary: str) -> Iterator[Claim]:
    """From the summary that the agent wrote for itself."""
    if not summary:
        return
    message = [each for each in sentences(summary.rpartition("</analysis>")[2]) if "#quoted" not in each.section]
    yield from _listed(message, ORDINARY, FACT_KINDS)
    for each in message:
        kind = next((kind for cue, kind in _SUMMARY_CUES.items() if each.has(cue)), "")
        if kind and each.asserts and each.size >= 3 and not each.opens("pronoun"):
            yield Claim(kind, statement(each.text), ORDINARY, keys.of_decision(each, ()))


def files(text: str, touched: Sequence[str] = ()) -> tuple[str, ...]:
    """The files that a text names. A bare name stands for the touched file that has it."""
    found = []
    for path in pattern(_PATH).findall(text):
        whole = next((each for each in touched if each == path or each.endswith("/" + path)), "")
        library = path.endswith(".js") and path[0].isupper() and "/" not in path  # Node.js
        if whole or (path.rpartition(".")[2] in _ENDINGS.split() and not library):
            found.append(whole or path)
    return tuple(dict.fromkeys(found))
