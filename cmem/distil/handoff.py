"""Where a session left the work. Each turn is read once, into a trace; the handoff follows from the traces."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from cmem.commands import commands_in
from cmem.distil import checks, passages
from cmem.distil.passages import GOAL, OPEN, OUTCOME, Passage
from cmem.distil.sentences import sentences, shorten
from cmem.model import Handoff, Quote, Session, Signal, Turn
from cmem.text import one_line, terms
from cmem.tokens import estimate

_SUBJECT = r"""(?s)\bcommit\b.*?\s-\w*m\s*["']?(?:\$\(cat <<\S+\s+)?([^\n"]+)"""
_SAYS_COMMITTED = r"(?i)(?<!not )(?<!nothing )(?<!n't )(?<!yet )(?<!been )\b(?:committed|pushed)\b"
_PASSING = r"(?i)[?？]$|commit|push|merge|\bPR\b|\byou|提交"
_LEAST = {GOAL: -6.0, OUTCOME: -6.0, OPEN: -2.0}
_REPEATED = 0.6  # the share of a sentence's terms that, if already quoted, makes it a repeat
_INVESTIGATION = 10  # actions, from which a single question is work
_MOST = 40  # files, commits or steps


class _Limits(NamedTuple):
    room: int  # in tokens, for all turns
    each: int  # for one turn
    first: int  # for the turn with the best sentence
    turns: int
    spread: float  # how far below the best score a sentence may be
    fatigue: float  # what each sentence quoted takes from the scores of its turn's others


_LIMITS = {
    GOAL: _Limits(150, 90, 90, 2, 2.0, 0),
    OUTCOME: _Limits(340, 110, 220, 3, 5.0, 0.4),
    OPEN: _Limits(90, 90, 90, 1, 1.5, 0),
}


class Trace(NamedTuple):
    """What a handoff needs of one turn. It is kept as JSON, so its parts come back as lists."""

    time: float
    actions: int
    asks: bool  # whether the prompt says more than "yes" or "thanks"
    files: Sequence[str]
    committed: int  # how many of `files` came before the turn's last commit; -1 without one
    checks: Sequence[checks.Event]
    signals: Sequence[Sequence[str]]
    opening: str  # the start of the prompt, as the goal if no sentence will do
    passages: Sequence[Sequence[Any]]


def trace(turn: Turn, quoted: bool = True) -> Trace:
    files: list[str] = []
    committed, subjects = -1, []
    reported = [each for each in turn.signals if each.kind == "commit"]
    for kind, target, status, _ in turn.actions:
        if kind == "change" and not status and not target.startswith(("/", "~")):
            files.append(target)
        elif kind == "command" and "commit" in target and _commits(target) and (status == 0 or reported):
            committed = len(files)
            subjects += re.findall(_SUBJECT, target)[:1]
    if committed < 0 and (reported or re.search(_SAYS_COMMITTED, turn.reply[-2000:])):  # by a script or a subagent
        committed = len(files)
    before, after = (list(dict.fromkeys(part)) for part in (files[: max(committed, 0)], files[max(committed, 0) :]))
    signals = [each for each in turn.signals if each.kind in ("step", "commit", "pull_request", "recap", "cut")]
    if not any(each.text for each in reported):  # git was quiet, or its output was not kept
        signals = [each for each in signals if each.kind != "commit" or not subjects]
        signals += [Signal("commit", subject.strip("' ")) for subject in subjects[-1:]]
    return Trace(
        turn.time,
        len(turn.actions),
        len(terms(turn.prompt[:200])) > 2,
        before + after,
        len(before) if committed >= 0 else -1,
        [event for event, _ in groupby(checks.events(turn.actions))],
        signals + list(_ending(turn)),
        shorten(" ".join(each.text for each in sentences(turn.prompt)[:2]), 150) if turn.number < 2 else "",
        passages.best(turn) if quoted else [],
    )


def _commits(line: str) -> bool:
    return any(re.match(r"(?:\w+=\S* )*git (?:-\w \S+ )*commit\b(?!.*--dry-run)", each) for each in commands_in(line))


def _ending(turn: Turn) -> Iterator[Signal]:
    """What matters only if this turn proves to be the last."""
    cut = any(each.kind == "cut" for each in turn.signals)
    if not turn.signals and turn.actions and turn.actions[-1].status == 130:  # stored before interrupts were marked
        cut = True
        yield Signal("cut", detail="interrupt")
    if cut or not (turn.reply or turn.actions):
        yield Signal("request", shorten(" ".join(each.text for each in sentences(turn.typed)[:4])))
    plans = [each for each in turn.signals if each.kind == "plan"]
    if plans and not plans[-1].detail and (heading := sentences(plans[-1].text)):
        yield Signal("plan", shorten(heading[0].text))
    if cut and not plans and not any(each.target == "ExitPlanMode" for each in turn.actions):
        yield from (Signal("last_words", shorten(each.text)) for each in sentences(turn.reply)[-2:])


def handoff(session: Session, traces: Sequence[tuple[str, Trace]]) -> Handoff:
    """From the ids and traces of a session's turns, in order."""
    if not traces:
        return Handoff(session.id, session.agent, session.branch, session.ended)
    signals = [(turn, Signal(*signal)) for turn, each in traces for signal in each.signals]
    last, end = traces[-1][0], traces[-1][1].time

    def at_end(kind: str) -> list[Quote]:
        return [
            Quote(each.text, turn, end) for turn, each in signals if turn == last and each.kind == kind and each.text
        ]

    opening = [Quote(each.opening, turn, each.time) for turn, each in traces[:1] if each.opening]
    goal = _pick(traces, GOAL, ()) or opening
    request = at_end("request") if traces[-1][1].asks and goal and goal[0].turn != last else []
    goal = [quote for quote in goal if not request or quote.turn != last]
    left = _pick(traces, OPEN, ())
    recap = [Quote(each.text, last, end) for text, *_ in at_end("recap") for each in sentences(text)]
    outcome = _pick(traces, OUTCOME, left + recap)
    outcome += [quote for quote in at_end("last_words") if quote not in outcome + left]
    left = [
        plan._replace(text=f"Proposed, not yet approved or implemented: {plan.text}") for plan in at_end("plan")
    ] + left
    answered = {quote.turn for quote in outcome} | {last}
    goal = [quote for quote in goal if quote.turn == goal[0].turn or quote.turn in answered]
    files, uncommitted = _files(each for _, each in traces)
    commits = [one_line(f"{each.key[:8]} {shorten(each.text, 120)}") for _, each in signals if each.kind == "commit"]
    recent = [turn for turn, _ in traces[-3:]]
    failing = checks.failing((turn, each.checks) for turn, each in traces)
    cut = next((each.detail for turn, each in signals if turn == last and each.kind == "cut"), "")
    steps = _open_steps(traces)
    is_work = bool(files or steps or at_end("plan")) or sum(each.actions for _, each in traces) >= _INVESTIGATION
    return Handoff(
        session.id,
        session.agent,
        session.branch,
        session.closed,
        cut,
        not session.headless and (is_work or sum(each.asks for _, each in traces) > 1),
        tuple(goal),
        tuple(outcome),
        tuple(request),
        tuple(steps[:_MOST]),
        tuple(left),
        tuple(recap),
        tuple(each for each in failing if not each.edited or each.turn in recent)[-3:],  # else probably mended
        tuple(files[:_MOST]),
        tuple(name for name in files[:_MOST] if name in uncommitted),
        tuple(dict.fromkeys(commits))[-_MOST:],
        tuple(dict.fromkeys(each.text for _, each in signals if each.kind == "pull_request"))[-3:],
    )


def is_quoted(at: int, turns: int) -> bool:
    """Whether a handoff may quote the turn at this place in a session of so many."""
    return at < 2 or at >= turns - 12


def places(traces: Sequence[Trace]) -> Iterator[tuple[int, int, int]]:
    """The arguments of `passages.placed` for each turn that is quoted."""
    work = sum(bool(each.files) for each in traces)
    for number, each in enumerate(traces):
        work -= bool(each.files)
        if is_quoted(number, len(traces)):
            yield number, len(traces) - 1 - number, work


def _scored(traces: Sequence[tuple[str, Trace]], role: int) -> Iterator[tuple[float, tuple[int, ...], Quote]]:
    for number, back, work in places([each for _, each in traces]):
        turn, each = traces[number]
        # Any later turn may have done what this one left open, unless it only committed or said thanks.
        went_on = work or any(later.asks and later.committed < 0 for _, later in traces[number + 1 :])
        for start, side, text, scores in map(Passage._make, each.passages):
            score = scores[role] + passages.scores(passages.placed(side, number, back, work))[role]
            settled = role == OPEN and back and (went_on or re.search(_PASSING, text))
            # Of the turns that later ones built on, only those that changed something count, and not their "Done".
            passed = role == OUTCOME and work and not (each.files or each.committed >= 0)
            passed = passed or (role == OUTCOME and work and len(terms(text)) < 5)
            if score >= _LEAST[role] and not (settled or passed):
                yield score, (number, side == "reply", start), Quote(text, turn, each.time)


def _pick(traces: Sequence[tuple[str, Trace]], role: int, taken: Iterable[Quote]) -> list[Quote]:
    """The best sentences for a role, in the order in which they were said."""
    limits, offered = _LIMITS[role], list(_scored(traces, role))
    least = max(offered)[0] - limits.spread if offered else 0
    said = {term for quote in taken for term in terms(quote.text)}
    chosen: list[tuple[tuple[int, ...], Quote]] = []
    counts: Counter[str] = Counter()
    rooms: dict[str, int] = {}  # by turn
    room = limits.room
    while offered:
        score, place, quote = best = max(offered, key=lambda each: each[0] - limits.fatigue * counts[each[2].turn])
        offered.remove(best)
        size, words = estimate(quote.text), set(terms(quote.text))
        own = rooms.get(
            quote.turn, max(size, limits.each if rooms else limits.first) if len(rooms) < limits.turns else 0
        )
        if score >= least and size <= min(room, own) and len(words & said) <= _REPEATED * len(words):
            chosen.append((place, quote))
            counts[quote.turn] += 1
            said |= words
            room, rooms[quote.turn] = room - size, own - size
    return [quote for _, quote in sorted(chosen)]


def _files(traces: Iterable[Trace]) -> tuple[list[str], set[str]]:
    """Those changed, the last first, and those that no commit followed."""
    changed: list[str] = []
    uncommitted: set[str] = set()
    for each in traces:
        changed += each.files
        if each.committed >= 0:
            uncommitted.clear()
        uncommitted.update(each.files[max(each.committed, 0) :])
    return list(dict.fromkeys(reversed(changed))), uncommitted


def _open_steps(traces: Sequence[tuple[str, Trace]]) -> list[Quote]:
    steps: dict[str, tuple[Quote, str]] = {}
    since: list[Trace] = []  # the turns that changed the project after the list was last touched
    for turn, each in traces:
        told = [Signal(*signal) for signal in each.signals if signal[0] == "step"]
        if not all(signal.key for signal in told):
            steps = {}
        for at, (_, subject, status, key) in enumerate(told):
            quote, old = steps.get(key, (Quote("", turn, each.time), "pending"))
            quote = Quote(shorten(one_line(subject), 150), turn, each.time) if subject else quote
            steps[key or f"#{at}"] = quote, status or old
        if told:
            since = []
        elif each.files or each.committed >= 0:
            since.append(each)
    if len(since) > 1 and any(each.committed >= 0 for each in since):  # agents often stop keeping their list
        return []
    return [
        quote._replace(text=f"{quote.text} (begun)") if status == "in_progress" else quote
        for quote, status in steps.values()
        if quote.text and status not in ("completed", "deleted")
    ]
