"""Whether a later fact ends an earlier one, or says it again. A false ending hides the truth, so doubt ends nothing."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from cmem.distil import wordlists
from cmem.distil.sentences import sentences, shorten, width
from cmem.distil.tokeniser import language_of, mentions, telling, terms_of, tokens, vocabulary
from cmem.language import stem
from cmem.model import AGENT, DONE, KINDS, Fact, Turn
from cmem.text import is_wide

# What opens a key of a fact. A key with no sign is a term said around the fact; any other sign is passed over.
DROPPED = "-"  # a term of what it gives up
UNDONE = "^"  # the id of a turn whose work was taken back
WORK = "!work"  # a whole key: the terms are of work done, which ends a step but no blocker

_REPLACES = {
    "decision": ("decision", "preference"),
    "preference": ("decision", "preference"),
    "rejected": ("decision",),
}
_MOST_KEYS = 40
_ALIKE = 0.5  # the cosine between the terms of two facts that say the same


class Reading(NamedTuple):
    """A fact's terms, by the part they play."""

    fact: Fact
    terms: frozenset[str]
    subject: frozenset[str]  # what its first clause is about
    values: frozenset[str]  # the figures and the names of things chosen
    names: frozenset[str]  # with figures and identifiers
    dropped: frozenset[str]  # X, in "instead of X", "drop X" and "replace X with Y"


@cache
def _frame() -> frozenset[str]:
    return frozenset(map(stem, wordlists.FRAME.split()))


def read(fact: Fact) -> Reading:
    text, language = fact.text, language_of(fact.text)
    for word in filter(is_wide, _frame()) if language == "zh" else ():
        text = text.replace(word, " ")
    words = tokens(text, language)
    values, names, dropped = set(), set(), {key[1:] for key in fact.keys if key[:1] == DROPPED}
    clauses: list[set[str]] = [set()]
    cue, leaving = "", False  # the last cue, and whether it gives up what follows
    for word in words:
        terms = set(terms_of([word])) - _frame()
        written = text[word.start : word.end]
        figure = written[0].isdigit()
        proper = (word.start > 0 and written[0].isupper()) or (language == "zh" and written.isascii())
        if figure or proper or not written.isalpha():
            names |= terms
        if figure or (proper and (cue in ("use", "link", "swap", "of") or leaving)):
            values |= terms
        if word.cue == "," or word.word in ("because", "since", "porque"):
            clauses.append(set())
        if word.cue not in ("", "article", "of"):
            changes = any(each.cue == "replace" or each.term == "switch" for each in words[:3])
            leaving = (
                word.cue in ("instead", "remove")
                or word.word in ("replace", "不_用")
                or (word.word in ("from", "从") and changes)
            )
            leaving |= word.word == "not" and cue == ","
            cue = word.cue
        elif leaving:
            dropped |= terms
        else:
            clauses[-1] |= terms - values
    subject = next((clause for clause in clauses if clause - vocabulary().general), set())
    every = set(terms_of(words)).union(key for key in fact.keys if key[:1].isalnum()) - _frame()
    return Reading(fact, *map(frozenset, (every, subject, values, names, dropped)))


def bears_on(new: Fact, old: Fact) -> bool:
    """Whether the two are worth comparing."""
    return new.turn != old.turn and (new.kind != DONE or KINDS[old.kind].is_open or UNDONE + old.turn in new.keys)


def ends(now: Reading, was: Reading) -> bool:
    new, old = now.fact, was.fact
    if UNDONE + old.turn in new.keys:
        return old.kind == "decision"
    if new.kind == DONE:
        core = (was.terms - vocabulary().general) or was.terms
        shared = len(core & now.terms)
        if old.kind == "blocker" and WORK not in new.keys:
            return shared >= max(min(2, len(core)), len(core) / 4) or (shared > 0 and "unblock" in now.terms)
        return old.kind == "next" and shared > 0.6 * len(core)
    # A passing remark does not overrule a firm statement.
    if old.kind not in _REPLACES.get(new.kind, ()) or new.weight < min(old.weight, 1) / 2:
        return False
    if given_up := (now.dropped & was.terms) - was.dropped:
        # One tool may serve several jobs, so both must be about the same job, unless one names none.
        theirs, ours = was.subject - given_up, now.subject - now.names
        same_job = not theirs or not ours or 2 * len(theirs & now.terms) >= len(theirs)
        named = bool(given_up & was.values) or len(given_up) >= 0.4 * len(was.terms)
        if named and same_job:
            return True
    same = was.subject & now.subject
    gone, come = was.values - now.terms, now.values - was.terms
    alike = new.kind != "rejected" and bool(same) and len(same) >= 0.75 * len(was.subject | now.subject)
    return alike and len(gone) == 1 and any(each[0].isdigit() == min(gone)[0].isdigit() for each in come)


def repeats(now: Reading, was: Reading) -> bool:
    if now.fact.kind == DONE or KINDS[now.fact.kind].is_open != KINDS[was.fact.kind].is_open:
        return False
    # The same words about another thing, or with another figure, are another fact.
    if now.names and was.names and now.names.isdisjoint(was.terms) and was.names.isdisjoint(now.terms):
        return False
    return len(now.terms & was.terms) ** 2 >= _ALIKE**2 * len(now.terms) * len(was.terms)


def keys_against(replaced: str) -> tuple[str, ...]:
    """For a fact that is known to replace what these words name."""
    return tuple(DROPPED + term for term in telling(replaced)[:_MOST_KEYS])


def endings(turn: Turn, before: Sequence[Turn]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The text and keys of each sign that something is over. They are never shown."""
    prompt = sentences(turn.prompt)[: 2 if turn.speaker == AGENT else 3]
    if before and width(turn.prompt) < 40 and mentions(turn.prompt, "undo", first=True):
        yield "", (UNDONE + before[-1].id,)
    said = [shorten(each.text) for each in (*prompt, *sentences(turn.reply)[:2]) if not each.asks]
    said = [text for text in said if not mentions(text, "doubt")]
    if news := next((text for text in said if mentions(text, "cleared")), ""):
        yield news, ()
    changed = any(action.kind == "change" for action in turn.actions)
    if said and (changed or any(mentions(text, "done") for text in said)):
        yield "", (WORK, *telling(" ".join(said))[:_MOST_KEYS])
