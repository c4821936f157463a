"""A fact's `keys`: terms, each marked with the part it plays when one fact retires another."""

from collections.abc import Iterable

from cmem.distil import cues
from cmem.distil.prose import Sentence, telling, terms_of
from cmem.text import pattern

TOPIC = ""  # said around the fact
SUBJECT = "@"  # what it is about
DROPPED = "-"  # what it gives up
LEFT = "~"  # what it may be giving up
COMMAND = "$"  # a command line, whole
TURN = "^"  # the id of a turn whose work it undoes
SETTLES = ">"  # the id of a turn whose remark was only the way to this fact
FLAG = "!"  # alone, it tells a fact without keys from a model's, which has none at all
SWITCH, USES, WORK = "!switch", "!uses", "!work"  # a change of mind; "X uses Y"; done, but with no word of unblocking
CHANGE, CLEAR = "!change", "!clear"  # any sign of change; work with no sign of being held up
RESUMED = "!resumed"  # work that a session opens with unasked
NEWS = "!news"  # good news that the user brings, or that a session opens with

_MOST = 40  # terms in one role
_LONGEST_SUBJECT = 6  # terms
_OBJECT_END = r" (?:to|with|for|and|in|because|por|pelo|pela|para|pra|e) "
_PURPOSE_END = r" (?:because|since|instead|and|so|porque|e) "
_FROM_TO = r"(?: from | d[eoa] |从)(.{1,40}?)(?= to | para | pra |改|换|迁|切)"


def mark(role: str, terms: Iterable[str]) -> tuple[str, ...]:
    return tuple(role + term for term in sorted(set(terms))[:_MOST])


def dropped(sentence: Sentence) -> set[str]:
    """X, in "instead of X", "remove X" and "X is gone"."""
    spans = [cues.after(sentence.words, span, 4) for span in sentence.cues.get("drop", ())]
    spans = [pattern(_OBJECT_END).split(span)[0] for span in spans]
    if sentence.has("switch"):
        spans += pattern(_FROM_TO).findall(cues.join(sentence.words))
    spans += [cues.before(sentence.words, span) for span in sentence.cues.get("gone", ())]
    return set(telling(" ".join(spans)))


def subject(sentence: Sentence) -> list[str]:
    """X, in "use Y for X" and "X is Y"."""
    words, found = sentence.words, sentence.cues
    if "uses" in found:
        _, verb_end = found["uses"][0]
        for start, end in found.get("for", ()):
            if 0 < start - verb_end < 4:  # Y is a name of up to three words
                return telling(pattern(_PURPOSE_END).split(cues.after(words, (start, end), 4))[0])
    for span in found.get("verb", ()):
        if any(start == span[0] for start, _ in found.get("gone", ())):
            break
        if terms := telling(cues.before(words, span)):
            return terms if len(terms) <= _LONGEST_SUBJECT else []
    return []


def of_decision(main: Sentence, around: Iterable[Sentence]) -> tuple[str, ...]:
    """The keys of a decision, from the sentence that states it and those that bear on it."""
    every = [each for each in (main, *around) if each is main or not each.has("keep")]
    # Away from the main sentence, too much is "removed" or "gone" in passing for any but a name to count.
    gone = dropped(main).union(*(dropped(each) & (each.names | main.terms) for each in every))
    flags = [SWITCH] if any(each.has("switch") for each in every) else []
    if main.has("uses"):
        flags.append(USES)
    # What was said around it matters only if it may retire something.
    changes = gone or any(each.has("switch", "changes") for each in every)
    topic = terms_of(every) - main.terms if changes else ()
    return (*flags, *mark(SUBJECT, subject(main)), *mark(DROPPED, gone), *mark(TOPIC, topic)) or (FLAG,)
