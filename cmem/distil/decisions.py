"""Decisions, and whatever else a turn settles in words that name no kind."""

from collections.abc import Iterator, Sequence

from cmem.distil import keys, wording
from cmem.distil.choices import Choice, picked
from cmem.distil.exchange import ORDINARY, Claim, Exchange
from cmem.distil.prose import Sentence, figures_of, size, size_of, telling, terms_of

# Chances that the turn matters.
_WORTH_NOTING, _WORTH_NOTING_AT_WORK = 0.2, 0.35  # the second in a long working session
_DESIGNED = 0.55  # given to a remedy that has a name, a figure or a reason
_TOLD, _TOLD_AND_OBEYED, _TOLD_AT_WORK = 0.7, 0.55, 0.5  # at which the user's order is a decision
_UNTOLD = 0.8  # the same, for words that no cue marks as an order

_SWAP, _ORDER = 250, 800  # characters of a prompt that only asks for a change, and of one that was typed


def find(exchange: Exchange, made: Choice | None, chance: float, others: Sequence[Claim]) -> Iterator[Claim]:
    """`others` are the turn's sure facts of other kinds, whose sentences are taken."""
    taken = " ".join(claim.text for claim in others)
    announced = [each for each in _announced(exchange) if not wording.said_in(each, taken)]
    claim = _main(exchange, made, chance, announced[:1], others)
    if claim:
        taken += claim.text
        yield claim
    for each in announced:
        if not wording.said_in(each, taken) and len(each.terms.difference(telling(taken))) >= 0.5 * len(each.terms):
            yield Claim("decision", wording.line(exchange, [each]), 1.2, keys.of_decision(each, ()))


def _main(
    exchange: Exchange, made: Choice | None, chance: float, announced: list[Sentence], others: Sequence[Claim]
) -> Claim | None:
    taken = " ".join(claim.text for claim in others)
    kinds = {claim.kind for claim in others}
    told = _told(exchange, taken)
    chosen = [each for each in _chosen(exchange, made) if not wording.said_in(each, taken)] if made else []
    chose = bool(made and made.sure and chosen) and (not exchange.wordy or _weighed(exchange, chosen[0]))
    given = chosen or announced or ([told] if told and (others or exchange.wordy) else [])
    if others and not given:
        # What is used in place of a dead end, or is settled beside a rule.
        given = [each for each in exchange.answer[:8] if _settles(each) and not wording.said_in(each, taken)][:1]
        if not given or kinds & {"next", "blocker"}:
            return None
    least = _least_chance(exchange)
    chance = max(chance, _remedy_chance(exchange, least))
    swapped = _swaps(exchange, told)
    if chance < least and not (announced or swapped or ((chose or told) and not exchange.wordy)):
        return None
    parts = wording.gather(exchange, given, taken)
    if chosen:
        parts += _problem(exchange, parts)
    kind = "decision" if announced or chose else _kind(exchange, parts)
    if set(announced) & set(parts) or chose:
        weight = 1.1 + chance / 2
    elif (swapped and kind != "blocker") or (kind == "decision" and _directs(exchange, parts, told, chance)):
        kind, weight = "decision", max(0.8 + chance / 2, ORDINARY)
    elif chance >= least and size_of(parts) >= 4 and any(each.states for each in parts):
        # The turn's chance is partly spent on its other facts.
        weight = doubtful(chance / 2 if kinds - {"rejected"} and not told else chance)
    else:
        return None
    return Claim(kind, wording.line(exchange, parts), round(weight, 2), _keys(exchange, parts))


def _least_chance(exchange: Exchange) -> float:
    """What a remark needs to be kept."""
    if exchange.wordy:
        return _WORTH_NOTING_AT_WORK
    return 1 if exchange.expounds else _WORTH_NOTING


def _remedy_chance(exchange: Exchange, least: float) -> float:
    """A remedy may be what replaces an earlier fact; and with a name or a figure, it is a design and not a repair."""
    remedy = exchange.remedy
    if not remedy or not remedy.has("switch", "changes", "now"):
        return 0
    if remedy.names - exchange.asked or remedy.figures or remedy.has("because"):
        return _DESIGNED
    return least if remedy.has("switch", "changes") else 0


def _swaps(exchange: Exchange, told: Sentence | None) -> bool:
    """Whether the user briefly asks for a change to something by name, and the agent reports it."""
    brief = len(exchange.turn.prompt) < _SWAP and "\n" not in exchange.turn.prompt
    if not (told and brief and told.has("switch") and exchange.lead) or exchange.user("try", "bug", "refactor"):
        return False
    return bool(exchange.lead.names & told.terms) and not (
        exchange.refuses or exchange.lead.has("can't", "would", "harm")
    )


def _directs(exchange: Exchange, parts: Sequence[Sentence], told: Sentence | None, chance: float) -> bool:
    """Whether the user says how it is to be, and the agent goes along."""
    replied = [each for each in parts if each not in exchange.said]
    if (
        exchange.user("try")
        or exchange.expounds
        or any(each.has("futile", "harm", "can't", "waits") for each in replied)
    ):
        return False
    if exchange.wordy:
        own_words = exchange.user("i", "we")  # rather than a pasted review or log
        return told in parts and own_words and chance >= _TOLD_AT_WORK and size_of(parts) >= 4
    obeyed = (exchange.worked or len(exchange.reply) <= 2) and not exchange.user("bug", "chore")
    figures = figures_of(each for each in exchange.said if each.states)
    if obeyed and any(each.has("state") and each.figures & figures for each in replied):
        return True
    if told and any(told.terms & each.terms for each in parts):
        plainly = told.has("switch") and len(exchange.reply) <= 2 and told.size >= 2
        return (chance >= _TOLD_AND_OBEYED or plainly) if obeyed else chance >= _TOLD
    return obeyed and chance >= _UNTOLD and not exchange.enquires and any(each in exchange.said for each in parts)


def doubtful(chance: float) -> float:
    """The weight of a fact that may matter, but whose kind is a guess. It stays below `recall.material.SURE`."""
    return round(0.4 + 0.49 * chance, 2)


def _announced(exchange: Exchange) -> list[Sentence]:
    """The sentences in which either side says outright that something is decided."""
    if not exchange.user("decided") and not exchange.agent("decided"):
        return []
    teaches = exchange.enquires and not exchange.agent("i", "we", "did") and len(exchange.reply) > 2
    reply = () if exchange.muses or exchange.agent("offers") else exchange.reply
    reply = tuple(each for each in reply if each is reply[0] or each.opens("decided")) if teaches else reply
    said = [each for each in exchange.said if _announces(exchange, each)]
    replied = [each for each in reply if _announces(exchange, each) and (each.names or not each.has("if", "will"))]
    return (said + replied)[:4]


def _announces(exchange: Exchange, sentence: Sentence) -> bool:
    if not (sentence.has("decided") and sentence.asserts and sentence.states) or sentence.text[-1] == ":":
        return False
    if sentence.has("undone", "passing", "request", "recap", "try", "muses") or sentence.opens("pronoun"):
        return False
    return sentence.size >= (3 if exchange.wordy else 1)


def _told(exchange: Exchange, taken: str) -> Sentence | None:
    """The sentence in which the user says how it is to be."""
    if len(exchange.turn.prompt) > _ORDER or exchange.turn.prompt.count('"') % 2:  # an open quotation was pasted
        return None
    firm = (
        each
        for each in exchange.said
        if each.has("decided", "switch", "adopt", "gone") and each.size >= 1 and not wording.said_in(each, taken)
        if not each.item and not each.has("try", "asks", "later", "recap", "chore", "passing", "if")
        if not each.question or (each.has("request") and exchange.worked and not exchange.wordy)
    )
    return next(firm, None)


def _chosen(exchange: Exchange, made: Choice) -> list[Sentence]:
    """What was chosen, in the agent's report if that names it, and the user's amendment or reason."""
    lead, previous = exchange.lead, exchange.previous
    settled = lead and lead.has("state", "switch") and not lead.opens("me")
    offered = terms_of(previous.answer if previous and (settled or not made.chosen) else made.chosen)
    reports = lead and not exchange.wordy and (size(lead.terms & offered) >= 2 or lead.names & offered)
    if lead and settled and previous and not exchange.wordy:  # a figure that was proposed is as good as a name
        reports = reports or any(each.figures & lead.figures for each in previous.answer[:6])
    parts = [lead] if lead and reports and not lead.opens("pronoun") else []
    if made.chosen and not (parts and settled):
        parts.insert(0, made.chosen[0])
    riders = [each for each in exchange.said if each.states and (each.figures or each.size >= 3)]
    return parts and parts + [each for each in riders if not each.has("chore")][:1]


def _weighed(exchange: Exchange, option: Sentence) -> bool:
    """In a long session, a list that the user picks from may as well be of findings, or of things to do."""
    previous = exchange.previous
    offered = option.alternative or bool(previous and previous.agent("offers") and len(previous.answer) <= 15)
    numbered = picked(exchange.turn.prompt) and option.item not in ("", "-")
    return offered and bool(numbered or option.has("advises")) and not option.has("chore")


def _settles(sentence: Sentence) -> bool:
    return sentence.asserts and sentence.has("state", "switch", "uses") and bool(sentence.names) and not sentence.item


def _problem(exchange: Exchange, parts: Sequence[Sentence]) -> list[Sentence]:
    """An option seldom says what it is an answer to."""
    said = exchange.previous.said[:4] if exchange.previous else ()
    problem = max(said, key=lambda each: each.size, default=None)
    short = problem and 2 <= problem.size <= 9 and size_of(parts) < 7
    return [problem] if problem and short and len(problem.terms & terms_of(parts)) < 2 else []


def _kind(exchange: Exchange, parts: Sequence[Sentence]) -> str:
    """What a remark most resembles, which tells how it is retired."""
    own = [each for each in parts if each in exchange.said and each.states]
    if any(each.has("later", "weekday") for each in own) and not exchange.worked:
        return "next"
    replied = [each for each in parts if each in exchange.reply]
    outcome = exchange.outcome
    changes = outcome and outcome in parts and outcome.has("switch", "changes", "now")
    if changes and not exchange.agent("can't", "waits"):
        return "decision"
    held = any(each.has("can't", "blocked") or (each.has("waits", "until") and each.has("outside")) for each in replied)
    troubled = any(each.has("bug", "outside") and not each.has("drop") for each in exchange.answer[:2])
    stuck = (held and (exchange.enquires or not own)) or ((held or troubled) and not exchange.worked)
    if replied and (exchange.refuses or stuck):
        return "blocker"
    failed = any(each.has("harm", "futile", "not") for each in replied) and exchange.agent("removed", "undone", "gone")
    return "rejected" if failed and (exchange.user("try") or exchange.enquires or not exchange.tells) else "decision"


def _keys(exchange: Exchange, parts: Sequence[Sentence]) -> tuple[str, ...]:
    # The agent's wording is the tidier, so its subject is the easier to find.
    main = next((each for each in parts if each.has("decided", "state")), parts[0])
    around = [
        each
        for each in (*parts, *exchange.said[:3], *exchange.answer[: 2 if exchange.long_answer else 4])
        if each is not main and not each.item
    ]
    return keys.of_decision(main, around)
