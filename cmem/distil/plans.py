"""Next steps: work that is put off. Each step is a fact of its own, so that it can be finished alone."""

from collections.abc import Iterator

from cmem.distil import keys, wording
from cmem.distil.choices import Choice, stems
from cmem.distil.cues import BREAK
from cmem.distil.exchange import ORDINARY, Claim, Exchange
from cmem.distil.prose import Sentence, names, size_of, statement, telling, width
from cmem.text import pattern

_STEP = (
    r"(?i)(?:[,;] (?:and |e )?| (?:and|e) )(?=(?:then|after that|afterwards|depois|em seguida)\b)"
    r"|[，；,;] ?(?=然后|之后|再|接着|其次)"
)
_AFTERTHOUGHT = r"，|, (?=\w+ \w+ \w)"
_IDLE = 250  # the width of a reply too short to report work
_USERS, _RESTATED = 1.4, 1.3  # the weights of a step that the user names, and of one in the agent's account of the plan


def find(exchange: Exchange, made: Choice | None) -> list[Claim]:
    return list(_pointed_at(exchange, made)) or list(_planned(exchange)) or list(_owed(exchange))


def _pointed_at(exchange: Exchange, made: Choice | None) -> Iterator[Claim]:
    """In "let's do that tomorrow", the step is what the agent has just proposed."""
    dated = [each for each in exchange.said if each.has("later", "weekday") and each.states]
    if not (made and made.chosen and dated and exchange.user("that", "assent")):
        return
    if size_of(dated) <= (5 if made.sure else 2):  # with more words, the user names the step
        step = made.chosen[0]
        reply = exchange.previous.answer if exchange.previous else ()
        earlier = reply[: reply.index(step)] if step in reply else ()
        about = [each for each in earlier if stems(each.terms) & stems(step.terms)]
        parts = [step, *about[-1:], dated[0]]
        yield Claim("next", wording.line(exchange, parts), _USERS, (keys.FLAG,))


def _planned(exchange: Exchange) -> Iterator[Claim]:
    # "Next" and "on Monday" put work off only if the user is leaving, or the agent does nothing about it now.
    leaving, lead = exchange.user("leaving"), exchange.lead
    reports = exchange.worked or (lead and lead.has("state", "me"))
    idle = width(exchange.turn.reply[:_IDLE]) < _IDLE and not reports
    if leaving:
        own = _run(exchange.said, ("later", "soon", "weekday"))
    else:
        own = _run(exchange.said, ("later", "soon") if idle else ("later",))
    restated = [
        each
        for each in _run(exchange.answer, ("later", "soon", "first", "weekday") if leaving or own else ("later",))
        if each.has("later", "then", "behind") or each.item or "#next" in each.section or each.terms & exchange.asked
    ]
    if own and not (leaving or idle or _put_off(exchange, own[0], restated)):
        return

    covered: set[Sentence] = set()
    for step in _steps(own):
        claim, same = _step(step, restated)
        covered.update(same)
        yield claim
    for each in [each for each in restated if each not in covered and each.size >= 2][:4]:
        if own and not (each.item or each.has("behind") or each.names):
            continue  # "See you on Monday"
        weight = _RESTATED if leaving or own else _unprompted(exchange, each, restated[0])
        if weight:
            yield Claim("next", statement(each.text), weight, (keys.FLAG,))


def _steps(plan: list[Sentence]) -> list[Sentence]:
    steps = [Sentence(step) for each in plan for step in pattern(_STEP).split(each.text) if step]
    return [step for step in steps if step.size >= (2 if step.has("leaving") else 1)][:6]


def _step(step: Sentence, restated: list[Sentence]) -> tuple[Claim, list[Sentence]]:
    """The fact for one of the user's steps, and the sentences of the agent's that then add nothing."""
    core = frozenset(telling(pattern(_AFTERTHOUGHT).split(step.text)[0]))
    core = core if len(core) > 1 else step.terms
    same = [each for each in restated if len(each.terms & core) >= max(len(core) * 0.3, 1)]
    covered = [each for each in same if names(each.text) <= step.terms]
    best = max(same, key=lambda each: len(each.terms & step.terms), default=None)
    if best and _says_it_all(best, step):
        subject = keys.mark(keys.SUBJECT, step.terms & best.terms)
        return Claim("next", statement(best.text), _USERS, subject), [best, *covered]
    return Claim("next", statement(step.text), _USERS, keys.mark(keys.SUBJECT, core)), covered


def _unprompted(exchange: Exchange, step: Sentence, first: Sentence) -> float:
    """The weight of a step that only the agent puts off, or 0. `first` opens its plan."""
    if not exchange.wordy and not exchange.long_answer and len(first.terms & exchange.asked) >= 2:
        return ORDINARY  # the user's plan, in words that no cue knows
    if first.opens("later") or "#next" in step.section or (step.has("first") and step.has("weekday")):
        # An agent ends many a report with suggestions that nobody takes up.
        return 0.8 if step.item or exchange.wordy else ORDINARY
    return 0


def _put_off(exchange: Exchange, first: Sentence, restated: list[Sentence]) -> bool:
    """False for "the demo is tomorrow", and for work that was done on the spot."""
    if any(each.opens("later", "will") or "#next" in each.section for each in restated):
        return True
    lead = exchange.lead
    if lead and lead.has("done", "state", "me") and len(lead.terms & first.terms) >= 2:
        return False
    opens_clause = any(BREAK in first.words[max(start - 1, 0) : start + 1] for start, _ in first.cues.get("later", ()))
    return opens_clause or exchange.user("chore")


def _says_it_all(tidy: Sentence, step: Sentence) -> bool:
    """Whether the agent's wording, which is usually the tidier, is of this step alone and leaves little out."""
    little = len(step.terms - tidy.terms) <= max(len(step.terms) * 0.6, 2)
    return little and tidy.size >= 2 and names(step.text) <= tidy.terms and not pattern(_STEP).search(tidy.text)


def _run(message: tuple[Sentence, ...], cues: tuple[str, ...]) -> list[Sentence]:
    """The sentences that put work off, and those that continue them."""
    found: list[Sentence] = []
    for at, each in enumerate(message):
        last = found[-1] if found else None
        if not last and not each.section and not each.has("weekday", *cues):
            continue
        dated = each.has(*cues) or (each.has("weekday") and each.has("first"))
        starts = dated and not each.has("if", "asks", "standing", "recap", "was", "muses")
        listed = "#next" in each.section and (not last or (bool(each.item) and last.line != each.line))
        if each.asserts and (starts or listed or (last and _continues(each, last, message[at - 1] is last))):
            found.append(each)
    return found


def _continues(sentence: Sentence, last: Sentence, adjacent: bool) -> bool:
    if sentence.item:
        return last.text[-1] in ":：" or (bool(last.item) and sentence.line == last.line + 1)
    ordered = sentence.opens("then") or (sentence.has("behind") and sentence.line == last.line)
    return adjacent and (ordered or last.size < 1)


def _owed(exchange: Exchange) -> Iterator[Claim]:
    """What the reply leaves for the user to do around a merge or a release."""
    if not exchange.agent("owed") or exchange.muses:
        return
    owed = [each for each in exchange.answer if each.has("owed") and each.has("milestone") and each.asserts]
    for each in owed[-2:]:
        if each.size >= 3:
            yield Claim("next", statement(each.text), ORDINARY if exchange.narrated < 2 else 0.7, (keys.FLAG,))
