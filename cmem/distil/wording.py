"""A fact's line. What is settled is seldom in one sentence, so the likeliest few are joined, whoever said them."""

from collections.abc import Sequence

from cmem.distil import salience
from cmem.distil.exchange import Exchange
from cmem.distil.prose import WIDEST, Sentence, plain, size, statement, terms_of, width

_LIKELY = 0.12  # the chance at which a sentence earns a place in a line
_THIN, _ENOUGH = 100, 160  # widths of a line: below the first it takes a less likely one, from the second no more
_PASTED = 400  # characters
_WHOLE = 200  # a prompt up to this width is kept whole
_FRAGMENT, _SHORT = 45, 100  # widths of a user's sentence that needs its neighbour, and that is better with it
_JOINT = 3  # the width of what stands between two parts


def pool(exchange: Exchange) -> list[Sentence]:
    """The sentences that a line may be made of."""
    said = [each for each in exchange.said[:8] if each.size >= 1]
    if len(exchange.turn.prompt) > _PASTED and "\n" in exchange.turn.prompt:  # mostly a log or someone's review
        said = [each for each in said if each.has("i", "we", "must", "adopt", "switch", "standing", "ban", "later")]
    answer = exchange.answer[:5]
    if exchange.wordy:  # an agent at work says "X now does Y" of every edit, which git tells better
        lead = exchange.lead
        answer = (lead,) if lead and lead.has("state", "switch") and size(lead.terms & terms_of(said)) >= 2 else ()
    return said + [each for each in answer if each.asserts and each.size >= 2]


def gather(exchange: Exchange, given: Sequence[Sentence] = (), taken: str = "") -> list[Sentence]:
    """`given`, then what best completes it. `taken` is the text of the turn's other facts."""
    rest = [each for each in pool(exchange) if not said_in(each, taken)]
    openers = [each for each in rest if each in exchange.said] if exchange.wordy else rest
    parts = list(given) or _remedy(exchange, rest) or _likeliest(exchange, openers, [], 0)
    if parts and exchange.long_answer:  # the more is said, the less of it bears on any one fact
        rest = [each for each in rest if each.terms & terms_of(parts) or each.has("because", "that", "pronoun")]
    whole = [each for each in rest if each in exchange.said and each not in parts and each.size >= 2]
    if parts and parts[0] in exchange.said and not parts[0].has("decided") and _width([*parts, *whole]) <= _WHOLE:
        parts += whole
    if parts and not given and exchange.tells and not exchange.remedy and not set(parts) & set(exchange.said):
        # The agent's report tells what was done this once; the user's words may tell what is wanted always.
        own = [each for each in rest if each in exchange.said and each.states and each.size >= 2]
        parts += _likeliest(exchange, [each for each in own if _width([*parts, each]) <= WIDEST], parts, _LIKELY / 2)
    parts += _context(exchange, parts, taken, _FRAGMENT)
    parts = _filled(exchange, parts, rest)
    return parts + _context(exchange, parts, taken, _SHORT)


def _filled(exchange: Exchange, parts: list[Sentence], rest: list[Sentence]) -> list[Sentence]:
    """`parts`, and more from `rest` while the line is short or ends in a question."""
    while 0 < len(parts) < 3:
        used, known = _width(parts), terms_of(parts)
        if used >= _ENOUGH and parts[-1].states:
            break
        rest = [each for each in rest if used + width(each.text) <= WIDEST and _adds(each, known)]
        least = _LIKELY / 2 if used < _THIN else _LIKELY
        more = _likeliest(exchange, rest, parts, least if any(each.states for each in parts) else 0)
        if not more and used < _THIN:
            # The agent's account of the same thing often has the subject that the user left out.
            more = [each for each in rest if each in exchange.answer and size(each.terms & known) >= 1.5][:1]
        if not more:
            break
        parts = parts + more
    return parts


def _remedy(exchange: Exchange, rest: list[Sentence]) -> list[Sentence]:
    """After a complaint and its diagnosis comes what was changed. That lasts, so it has the first claim on the room."""
    outcome = exchange.outcome
    swapped = outcome and outcome is exchange.answer[0] and outcome.has("switch") and exchange.tells
    remedy = outcome if swapped else exchange.remedy
    return [remedy] if remedy and remedy in rest and not exchange.user("standing", "ban", "must", "don't") else []


def _adds(sentence: Sentence, known: frozenset[str]) -> bool:
    """Whether it is a whole sentence, with more than a third of its terms new."""
    whole = len(sentence.words) > 4 and (sentence.size >= 3 or bool(sentence.figures))
    return whole and len(sentence.terms - known) * 3 > len(sentence.terms)


def _likeliest(exchange: Exchange, some: list[Sentence], parts: list[Sentence], least: float) -> list[Sentence]:
    """The one that best joins `parts`; or none, if its chance is below `least`."""
    chances = {each: salience.of_sentence(exchange, each, parts) for each in some}
    return sorted((each for each in some if chances[each] >= least), key=chances.__getitem__, reverse=True)[:1]


def _width(parts: Sequence[Sentence]) -> int:
    return sum(width(each.text) + _JOINT for each in parts)


def said_in(sentence: Sentence, text: str) -> bool:
    """Told by its opening, as the rest may have been cut."""
    return bool(text) and plain(sentence.text)[:30].rstrip(".。") in text


def _context(exchange: Exchange, parts: list[Sentence], taken: str, fragment: int) -> list[Sentence]:
    """What the first part's "it" stands for, and the reason that is given next, where there is room."""
    if not parts or exchange.place(parts[0]).turn != 0:
        return []
    part, own = parts[0], parts[0] in exchange.said
    earlier, later = exchange.near(part, -1), exchange.near(part, 1)
    leans = part.opens("pronoun")
    goes_on = later and later.has("because") and not part.has("because")
    if own and not part.has("decided"):  # people type in fragments, and one alone may say the opposite of the whole
        at = exchange.said.index(part)
        earlier = exchange.said[at - 1] if at else None
        leans = leans or part.has("that") or width(part.text) < fragment
        more = later and later.states and width(later.text) < fragment and not later.has("chore", "leaving", "later")
        goes_on = goes_on or more
    found: list[Sentence] = []
    for other in (earlier if leans else None, later if goes_on else None):
        fits = other and other.size >= 2 and other.line == part.line and _width([*parts, *found, other]) <= WIDEST
        if other and fits and other not in parts and not other.has("chatter") and not said_in(other, taken):
            found.append(other)
    return found


def line(exchange: Exchange, parts: Sequence[Sentence]) -> str:
    """In the order said, with an arrow where the speaker changes. The last of `parts` is the one to be cut."""
    texts, room = {}, WIDEST
    for each in parts:
        if room >= min(width(each.text), _THIN):
            texts[each] = statement(each.text, widest=room)
            room -= width(texts[each]) + _JOINT
    messages: dict[tuple[int, bool], list[str]] = {}
    for each in sorted(texts, key=exchange.place):
        place = exchange.place(each)
        messages.setdefault((place.turn, place.replied), []).append(texts[each])
    *first, last = [statement(*message) for message in messages.values()] or [""]
    return " → ".join([*(text.rstrip(".。") for text in first), last])
