"""Where the work stands: what is blocked, what comes next, and what has been finished."""

import re
from collections.abc import Iterator

from cmem.distil import keys
from cmem.distil.exchange import Claim, Exchange, text
from cmem.distil.prose import Sentence, shorten, statement, telling, width
from cmem.model import DONE
from cmem.text import one_line

_STEP = re.compile(
    r"(?i)(?:[,;] (?:and |e )?| (?:and|e) )(?=(?:then|after that|afterwards|depois|em seguida)\b)|[，；,;] ?(?=然后|之后|再|接着|其次)"
)
_CHECK = re.compile(r"\b(?:\w*test|tests|build|make|lint|check|tsc|mypy|deploy|migrate|tox|jest|rspec)\b")
_LOOKS = re.compile(r"(?:cd \S+ && )?(?:git|grep|rg|ls|cat|find|sed|head|tail|echo|which|test|gh|diff)\b")


def blockers(exchange: Exchange) -> Iterator[Claim]:
    if exchange.muses:
        return
    pool = [each for each in (*exchange.answer, *exchange.said) if each.has("blocked", "waits", "can't", "until")]
    scored = [(_obstruction(exchange, each), -at, each) for at, each in enumerate(pool)]
    score, _, best = max(scored, default=(0, 0, None))
    # Less will do when the reply opens by saying that the work cannot be done.
    refusal = any(each.has("can't", "blocked", "regret") for each in exchange.answer[:2]) and exchange.narrated < 4
    least = 2 if score < 3 and refusal else 3
    if not best or score < least:
        return
    # Of those that are sure enough, the one that names what was asked for.
    best = max((each for points, _, each in sorted(scored, reverse=True) if points >= least), key=lambda each: each in exchange.answer and bool(each.terms & exchange.asked))
    parts = [best]
    earlier, later = exchange.near(best, -1), exchange.near(best, 1)
    if earlier and (best.opens("pronoun") or best.size < 3) and earlier.size >= 2 and earlier.line == best.line:
        parts.insert(0, earlier)
    # The line has to say both what is held up and who can free it.
    others = [each for points, _, each in sorted(scored, reverse=True) if points >= 2 and each is not best]
    others += [each for each in (earlier, later) if each and each.has("outside", "because") and (each.line == best.line or each.terms & best.terms)]
    for other in others:
        known = frozenset().union(*(each.terms for each in parts))
        who = other.has("outside", "because") and not any(each.has("outside") for each in parts)
        what = not known & exchange.asked and other.terms & exchange.asked
        if (other in exchange.said) == (best in exchange.said) and other not in parts and (who or what or keys.names(other.text) - known):
            parts.append(other)
            break
    if sum(each.size for each in parts) >= 2:
        line = statement(*(each.text for each in parts))
        yield Claim("blocker", line, 1.4 if score >= 3.5 else 1.1 if score >= 3 else 0.9 if score >= 2.5 else 0.7, (keys.FLAG,))


def _obstruction(exchange: Exchange, sentence: Sentence) -> float:
    """How sure it is that work is held up by someone else; 3 is enough."""
    if not sentence.asserts or sentence.has("if") or sentence.opens("when") or (sentence.has("resolved") and not _denied(sentence) and not sentence.has("blocked", "can't")):
        return 0
    if sentence.has("try") and sentence.has("futile"):
        return 0  # a dead end
    if sentence.item and "#blocker" not in sentence.section and not sentence.has("blocked"):
        return 0
    score = 2.0 * sentence.has("blocked") + sentence.has("waits") + sentence.has("can't") + sentence.has("until")
    score = min(score, 3 if sentence.has("blocked") else 2)
    around = [each for step in (-1, 1) if (each := exchange.near(sentence, step))]
    if sentence.has("outside"):
        score += 1
    elif any(each.has("outside") for each in around):
        score += 0.5 + 0.5 * sentence.has("blocked")
    elif sentence.has("blocked") and sentence.has("because", "by"):
        score += 1
    message = exchange.said if sentence in exchange.said else exchange.answer
    refused = any(each.has("can't", "blocked") for each in message if each is not sentence)
    score += 0.5 * (sentence.has("still") and sentence.has("can't", "blocked"))
    score -= not sentence.has("blocked", "can't", "outside")
    score += 0.5 * refused + 0.5 * any(action.status for action in exchange.turn.actions[-2:])
    # In a long explanation, or a report of finished work, waiting is more often the program's than the project's.
    lead = exchange.lead
    described = len(exchange.answer) > 20 or bool(lead and lead.has("state") and not refused and not sentence.has("blocked"))
    return score - described


def failing(exchange: Exchange) -> Iterator[Claim]:
    """A check that the turn left failing."""
    for command, (status, excerpt) in list(_checks(exchange).items())[-1:]:
        if status:
            line = shorten(f"`{shorten(command, 100)}` was left failing" + (f": {one_line(excerpt)}" if excerpt else ""), 200)
            yield Claim("blocker", line, 0.8, (keys.COMMAND + command,))


def _checks(exchange: Exchange) -> dict[str, tuple[int, str]]:
    """How each test or build command last ended, in the order of those ends."""
    ended: dict[str, tuple[int, str]] = {}
    for action in exchange.turn.actions:
        head = action.target[:300]
        if action.kind == "command" and action.status is not None and _CHECK.search(head) and not _LOOKS.match(head):
            command = one_line(re.split(r" 2>| \|", head)[0])
            ended.pop(command, None)
            ended[command] = (action.status, action.excerpt[:300])
    return ended


def next_steps(exchange: Exchange) -> Iterator[Claim]:
    leaving = exchange.user("leaving")
    lead = exchange.lead
    idle = not exchange.changed and width(exchange.turn.reply[:999]) < 250 and not (lead and lead.has("done", "state", "me"))
    cues = ("later", "soon", "weekday") if leaving else ("later", "soon") if idle else ("later",)
    own = _plan(exchange.said, cues)
    steps = [Sentence(step) for each in own for step in _STEP.split(each.text) if step]
    steps = [step for step in steps if step.size >= 1]
    restated = _plan(exchange.answer, ("later", "soon", "first", "weekday") if leaving or own else ("later",))
    restated = [each for each in restated if each.has("later", "then", "behind") or each.item or "#next" in each.section or each.terms & exchange.asked]
    if steps and not (leaving or idle or any(each.opens("later", "will") or "#next" in each.section for each in restated)):
        deferred = any(own[0].words[start] == "^" or own[0].words[start - 1] == "^" for start, _ in own[0].cues.get("later", ()))
        if not (deferred or exchange.user("chore")) or (lead and len(lead.terms & steps[0].terms) >= 2 and lead.has("done", "state", "me")):
            return  # "the demo is tomorrow", or work that was done on the spot
    used = set()
    for step in steps:
        # The agent's wording is usually the tidier, if it is of this step alone and leaves nothing out.
        same = [each for each in restated if len(each.terms & step.terms) >= max(len(step.terms) * 0.3, 1)]
        best = max(same, key=lambda each: len(each.terms & step.terms), default=None)
        tidy = best and not _STEP.search(best.text) and keys.names(step.text) <= best.terms and best.size >= 2
        core = telling(re.split(r"，|, (?=\w+ \w+ \w)", step.text)[0])
        core = core if len(core) > 1 else list(step.terms)
        tidy = tidy and best and len(step.terms - best.terms) <= max(len(step.terms) * 0.6, 2)
        if tidy and best:
            core = [term for term in step.terms if term in best.terms]
        # Otherwise both are kept, unless the agent's adds no name.
        used.update(each for each in same if (tidy and each is best) or keys.names(each.text) <= step.terms)
        yield Claim("next", statement(text(best) if tidy else step.text), 1.4, keys.mark(keys.SUBJECT, core))
    for each in [each for each in restated if each not in used and each.size >= 2][:4]:
        if leaving or own or restated[0].opens("later") or "#next" in each.section or (each.has("first") and each.has("weekday")):
            yield Claim("next", statement(each.text), 1.3 if leaving or own else 1 if not each.item and not exchange.narrated else 0.8, (keys.FLAG,))


def owed(exchange: Exchange) -> Iterator[Claim]:
    """What the reply leaves for the user to do, such as a step after the merge."""
    for each in [each for each in exchange.answer if each.has("owed") and each.asserts and each.size >= 3][-2:]:
        if each.has("milestone") and not exchange.muses:
            yield Claim("next", statement(each.text), 1.0 if exchange.narrated < 2 else 0.7, (keys.FLAG,))


def _plan(message: tuple[Sentence, ...], cues: tuple[str, ...]) -> list[Sentence]:
    """The sentences that put work off, and those that continue them."""
    found: list[Sentence] = []
    for at, each in enumerate(message):
        listed = "#next" in each.section and (not found or (bool(each.item) and found[-1].line != each.line))
        follows = bool(found) and message[at - 1] is found[-1] and (each.opens("then") or found[-1].size < 1 or (each.has("behind") and each.line == found[-1].line))
        follows = follows or (bool(found) and found[-1].text[-1] in ":：" and bool(each.item))
        follows = follows or (bool(found and each.item and found[-1].item) and each.line == found[-1].line + 1)
        starts = (each.has(*cues) or (each.has("first") and each.has("weekday") and not each.has("was"))) and not each.has("if", "asks", "standing", "recap", "was", "muses")
        if each.asserts and (listed or follows or starts):
            found.append(each)
    return found


def finished(exchange: Exchange, blocked: bool) -> Iterator[Claim]:
    """What retires a blocker or a next step."""
    freed = [
        each
        for each in (*exchange.said, *exchange.answer[:12])
        if each.has("resolved") and each.asserts and not each.has("if") and not _denied(each)
    ]
    lead = exchange.lead
    if freed and not (blocked and exchange.agent("still")):
        topic = frozenset().union(*(each.terms for each in freed))
        yield Claim(DONE, statement(freed[0].text), 1, keys.mark(keys.TOPIC, topic) or (keys.FLAG,))
    passed = [keys.COMMAND + command for command, (status, _) in _checks(exchange).items() if not status][-3:]
    opening = exchange.answer[:2]
    worked = exchange.changed or any(each.has("done", "state") and not _denied(each) for each in opening)
    told = [each for each in exchange.said if each.has("done") and each.asserts and not _denied(each) and not each.has("later")]
    terms: set[str] = set().union(*(each.terms for each in told))
    if worked and not blocked and not exchange.muses and not exchange.user("later") and not (lead and lead.has("can't")):
        terms |= set(telling(exchange.heading)) | (lead.terms if lead else set())
        terms |= set() if exchange.enquires else set().union(*(each.terms for each in exchange.said[:2] if not each.has("don't", "not")))
    if terms or passed:
        yield Claim(DONE, "", 1, (keys.WORK, *passed, *keys.mark(keys.TOPIC, terms)))


def _denied(sentence: Sentence) -> bool:
    """Whether good news is negated or only hoped for, within its own clause."""
    starts = [start for cue in ("resolved", "done") for start, _ in sentence.cues.get(cue, ())]
    doubts = [start for cue in ("not", "still", "can't", "waits") for start, _ in sentence.cues.get(cue, ())]
    return bool(starts) and all(
        any(doubt < start and "^" not in sentence.words[doubt + 1 : start + 1] for doubt in doubts) for start in starts
    )
