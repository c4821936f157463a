"""A fact's `keys`: terms, each marked with the part it plays when one fact retires another."""

import re
from collections.abc import Iterable

from cmem.distil import cues
from cmem.distil.prose import Sentence, telling, terms_of

TOPIC = ""  # said around the fact
SUBJECT = "@"  # what it is about
DROPPED = "-"  # what it gives up
LEFT = "~"  # what it may be giving up
COMMAND = "$"  # a command line, whole
TURN = "^"  # the id of a turn whose work it undoes
SETTLES = ">"  # the id of a turn whose remark was only the way to this fact
FLAG = "!"
SWITCH, USES, WORK = "!switch", "!uses", "!work"  # a change of mind; "X uses Y"; done, but with no word of unblocking
CHANGE, CLEAR = "!change", "!clear"  # any sign of change; work with no sign of being held up
RESUMED = "!resumed"  # work that a session opens with unasked
NEWS = "!news"  # good news that the user brings, or that a session opens with


def mark(role: str, terms: Iterable[str]) -> tuple[str, ...]:
    return tuple(role + term for term in sorted(set(terms))[:40])


def dropped(sentence: Sentence) -> set[str]:
    """X, in "instead of X", "remove X" and "X is gone"."""
    spans = [cues.after(sentence.words, span, 4) for span in sentence.cues.get("drop", ())]
    spans = [re.split(r" (?:to|with|for|and|in|because|por|pelo|pela|para|pra|e) ", span)[0] for span in spans]
    if sentence.has("switch"):
        spans += re.findall(
            r"(?: from | d[eoa] |从)(.{1,40}?)(?= to | para | pra |改|换|迁|切)", cues.join(sentence.words)
        )
    spans += [cues.before(sentence.words, span) for span in sentence.cues.get("gone", ())]
    return set(telling(" ".join(spans)))


def subject(sentence: Sentence) -> list[str]:
    """X, in "use Y for X" and "X is Y"."""
    words, found = sentence.words, sentence.cues
    if "uses" in found and (
        purposes := [span for span in found.get("for", ()) if 0 < span[0] - found["uses"][0][1] < 4]
    ):
        return telling(re.split(r" (?:because|since|instead|and|so|porque|e) ", cues.after(words, purposes[0], 4))[0])
    for span in found.get("verb", ()):
        if any(start == span[0] for start, _ in found.get("gone", ())):
            break
        if terms := telling(cues.before(words, span)):
            return terms if len(terms) <= 6 else []
    return []


def of_decision(main: Sentence, around: Iterable[Sentence]) -> tuple[str, ...]:
    """The keys of a decision, from the sentence that states it and those that bear on it."""
    every = [each for each in (main, *around) if each is main or not each.has("keep")]
    # Away from the main sentence, too much is "removed" or "gone" in passing for any but a name to count.
    gone = dropped(main).union(*(dropped(each) & (each.names | main.terms) for each in every))
    flags = [SWITCH] * any(each.has("switch") for each in every) + [USES] * main.has("uses")
    # What was said around it matters only if it may retire something.
    changes = gone or any(each.has("switch", "changes") for each in every)
    topic = terms_of(every) - main.terms if changes else ()
    return (*flags, *mark(SUBJECT, subject(main)), *mark(DROPPED, gone), *mark(TOPIC, topic)) or (FLAG,)
