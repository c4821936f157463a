"""Signs that something is over. They are never shown, and only retire a blocker or a next step."""

import re
from collections.abc import Iterator

from cmem.distil import keys
from cmem.distil.cues import BREAK
from cmem.distil.exchange import Claim, Exchange
from cmem.distil.prose import Sentence, statement, telling, terms_of
from cmem.model import DONE, Action
from cmem.text import one_line, pattern

_CHECK = r"\b(?:\w{0,8}test|tests|build|make|lint|check|tsc|mypy|deploy|migrate|tox|jest|rspec)\b"
_LOOKS = r"(?:cd \S+ && )?(?:git|grep|rg|ls|cat|find|sed|head|tail|echo|which|test|gh|diff)\b"


def find(exchange: Exchange, blocked: bool) -> Iterator[Claim]:
    """`blocked` tells that the turn has a blocker of its own."""
    news = [each for each in (*exchange.said, *exchange.answer[:12]) if each.has("resolved") and _affirms(each)]
    if news and not (blocked and exchange.agent("still")):
        topic = terms_of([*news, *filter(_affirms, exchange.answer[:1])])
        brought = news[0] in exchange.said or not exchange.before
        marks = (*[keys.NEWS] * brought, *keys.mark(keys.TOPIC, topic))
        yield Claim(DONE, statement(news[0].text), 1, marks or (keys.FLAG,))
    passed = [keys.COMMAND + command for command, action in checks(exchange).items() if not action.status][-3:]
    terms = set() if blocked else _work(exchange)
    if terms or passed:
        held = (
            exchange.refuses
            or exchange.agent("blocked")
            or any(
                each.has("can't", "waits", "until") and (each.has("outside") or not at)
                for at, each in enumerate(exchange.answer[:4])
                if not each.has("you")
            )
        )
        flags = [keys.WORK, *[keys.CLEAR] * (not held and not exchange.user("chore"))]
        resumed = not exchange.before and not exchange.tells and not exchange.asked & terms_of(exchange.answer[:1])
        flags += [keys.RESUMED] * resumed
        yield Claim(DONE, "", 1, (*flags, *passed, *keys.mark(keys.TOPIC, terms)))


def _work(exchange: Exchange) -> set[str]:
    """The terms of what was done in the turn, or what the user says was."""
    about = [each for each in exchange.said if each.has("done") and _affirms(each)]
    lead = exchange.lead
    worked = exchange.changed or any(
        each.has("done", "state", "did", "resolved") and _affirms(each) for each in exchange.answer[:2]
    )
    # A session that opens with a report has most likely done what the last one left.
    worked = worked or bool(
        not exchange.before
        and lead
        and not (exchange.enquires and exchange.asked & lead.terms)
        and not lead.has("would", "will", "later")
        and not exchange.refuses
    )
    if (
        not worked
        or (exchange.expounds and not exchange.asked & exchange.answered)
        or exchange.muses
        or exchange.user("later")
        or (lead and lead.has("can't") and not lead.has("done"))
    ):
        return set().union(*(each.terms for each in about))
    about += [
        each
        for each in (*exchange.answer[: 1 if exchange.before else 2], *filter(None, [lead]))
        if not each.has("later")
    ]
    about += [] if exchange.enquires else [each for each in exchange.said[:2] if not each.has("don't", "not")]
    return set(telling(exchange.heading)).union(*(each.terms for each in about))


def _affirms(sentence: Sentence) -> bool:
    return sentence.asserts and sentence.states and not sentence.has("if", "later") and not denied(sentence)


def denied(sentence: Sentence) -> bool:
    """Whether its good news is negated or only hoped for, within the same clause."""
    starts = [start for cue in ("resolved", "done", "did") for start, _ in sentence.cues.get(cue, ())]
    doubts = [start for cue in ("not", "still", "can't", "waits") for start, _ in sentence.cues.get(cue, ())]
    return bool(starts) and all(
        any(doubt < start and BREAK not in sentence.words[doubt + 1 : start + 1] for doubt in doubts[:20])
        for start in starts[:20]
    )


def checks(exchange: Exchange) -> dict[str, Action]:
    """The last run of each test or build command, in the order of those runs."""
    last: dict[str, Action] = {}
    for action in exchange.turn.actions:
        head = action.target[:300]
        if (
            action.kind == "command"
            and action.status is not None
            and pattern(_CHECK).search(head)
            and not pattern(_LOOKS).match(head)
        ):
            command = one_line(re.split(r" 2>| \|", head)[0])
            last.pop(command, None)
            last[command] = action
    return last
