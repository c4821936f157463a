"""Signs that something is over. They are never shown, and only retire a blocker or a next step."""

from collections.abc import Iterator

from cmem.distil import keys
from cmem.distil.cues import BREAK
from cmem.distil.exchange import ORDINARY, Claim, Exchange
from cmem.distil.prose import Sentence, statement, telling, terms_of
from cmem.model import DONE, Action
from cmem.text import one_line, pattern

_CHECK = r"\b(?:\w{0,8}test|tests|build|make|lint|check|tsc|mypy|deploy|migrate|tox|jest|rspec)\b"
_LOOKS = r"(?:cd \S+ && )?(?:git|grep|rg|ls|cat|find|sed|head|tail|echo|which|test|gh|diff)\b"
_REDIRECTION = r" 2>| \|"
_MOST_CUES = 20  # compared in one sentence, which bounds the time that a huge one takes


def find(exchange: Exchange, blocked: bool) -> Iterator[Claim]:
    """`blocked` tells that the turn has a blocker of its own."""
    news = [each for each in (*exchange.said, *exchange.answer[:12]) if each.has("resolved") and _affirms(each)]
    if news and not (blocked and exchange.agent("still")):
        topic = terms_of([*news, *filter(_affirms, exchange.answer[:1])])
        marks = keys.mark(keys.TOPIC, topic)
        if news[0] in exchange.said or not exchange.before:
            marks = (keys.NEWS, *marks)
        yield Claim(DONE, statement(news[0].text), ORDINARY, marks or (keys.FLAG,))
    passed = [keys.COMMAND + command for command, action in checks(exchange).items() if not action.status][-3:]
    terms = frozenset() if blocked else _work(exchange)
    if terms or passed:
        flags = [keys.WORK]
        if not _held_up(exchange) and not exchange.user("chore"):
            flags.append(keys.CLEAR)
        if not exchange.before and not exchange.tells and not exchange.asked & terms_of(exchange.answer[:1]):
            flags.append(keys.RESUMED)
        yield Claim(DONE, "", ORDINARY, (*flags, *passed, *keys.mark(keys.TOPIC, terms)))


def _held_up(exchange: Exchange) -> bool:
    """Whether the answer shows any sign of a blocker, however slight."""
    if exchange.refuses or exchange.agent("blocked"):
        return True
    return any(
        each.has("can't", "waits", "until") and (at == 0 or each.has("outside")) and not each.has("you")
        for at, each in enumerate(exchange.answer[:4])
    )


def _work(exchange: Exchange) -> frozenset[str]:
    """The terms of what was done in the turn, or what the user says was."""
    about = [each for each in exchange.said if each.has("done") and _affirms(each)]
    if not _did_work(exchange):
        return terms_of(about)
    opening = exchange.answer[: 1 if exchange.before else 2]
    about += [each for each in (*opening, exchange.lead) if each and not each.has("later")]
    if not exchange.enquires:
        about += [each for each in exchange.said[:2] if not each.has("don't", "not")]
    return terms_of(about).union(telling(exchange.heading))


def _did_work(exchange: Exchange) -> bool:
    lead = exchange.lead
    if exchange.muses or exchange.user("later") or (lead and lead.has("can't") and not lead.has("done")):
        return False
    if exchange.expounds and not exchange.asked & exchange.answered:
        return False
    reports = any(each.has("done", "state", "did", "resolved") and _affirms(each) for each in exchange.answer[:2])
    if exchange.changed or reports:
        return True
    # A session that opens with a report has most likely done what the last one left.
    if exchange.before or not lead or exchange.refuses or lead.has("would", "will", "later"):
        return False
    return not (exchange.enquires and exchange.asked & lead.terms)


def _affirms(sentence: Sentence) -> bool:
    return sentence.asserts and sentence.states and not sentence.has("if", "later") and not denied(sentence)


def denied(sentence: Sentence) -> bool:
    """Whether its good news is negated or only hoped for, within the same clause."""
    starts = [start for cue in ("resolved", "done", "did") for start, _ in sentence.cues.get(cue, ())]
    doubts = [start for cue in ("not", "still", "can't", "waits") for start, _ in sentence.cues.get(cue, ())]
    return bool(starts) and all(
        any(doubt < start and BREAK not in sentence.words[doubt + 1 : start + 1] for doubt in doubts[:_MOST_CUES])
        for start in starts[:_MOST_CUES]
    )


def checks(exchange: Exchange) -> dict[str, Action]:
    """The last run of each test or build command, in the order of those runs."""
    last: dict[str, Action] = {}
    for action in exchange.turn.actions:
        head = action.target[:300]
        ran = action.kind == "command" and action.status is not None
        if ran and pattern(_CHECK).search(head) and not pattern(_LOOKS).match(head):
            command = one_line(pattern(_REDIRECTION).split(head)[0])
            last.pop(command, None)
            last[command] = action
    return last
