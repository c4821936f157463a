"""Model-written material for what real sessions have too little of: plain statements, Portuguese and Chinese."""

import random
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from cmem.distil.candidates import accepts
from cmem.distil.sentences import sentences
from cmem.distil.tokeniser import spellings
from cmem.model import Action, Turn
from tests.distil.chats import CONVERSATIONS, load, session
from training.sessions import ANY, UNREAD, Label, Source

HERE = Path(__file__).parent
FILLINGS = 8  # of each pattern
_SLOT = r"\{(\w+)\}"


def sources() -> Iterator[Source]:
    yield from map(_chat, [*sorted(HERE.glob("chats/*.txt")), *CONVERSATIONS])
    yield _statements()


def glossary() -> dict[str, list[str]]:
    """A feature to the themes that it stands for. Words of one theme share a weight, across languages."""
    themes: dict[str, list[str]] = {}
    for row in re.split(r"\n(?! )", (HERE / "glossary.txt").read_text("utf-8")):
        theme, _, written = row.partition(": ")
        for phrase in written.split() if not row.startswith("#") else ():
            words = ["^"] * phrase.startswith("^") + spellings(phrase.replace("_", " "))
            themes.setdefault(" ".join(words[:2]), []).append(theme)
    return themes


def wording() -> set[str]:
    """The features in the patterns' own words, as opposed to what fills their slots."""
    pieces = (
        piece for _, parts in _patterns()[1] for part in parts for piece in re.split(r"\{\w+\}|(?<=[.?!。])", part)
    )
    spelled = [["^", *spellings(piece)] for piece in pieces]
    return {feature for words in spelled for feature in (*words, *map(" ".join, pairwise(words)))}


def _chat(path: Path) -> Source:
    """Its labels give words. Each is taken to mean the sentence that holds the most of them."""
    sessions, marks = load(path)
    turns = [turn for turns in sessions for turn in turns]
    labels = []
    for kind, words, identifier in marks:
        at = next(at for at, turn in enumerate(turns) if turn.id == identifier)
        places = [(turns[at], "reply"), (turns[at], "prompt")][:: -1 if kind in ("preference", "next") else 1]
        places += [(turns[at - 1], "reply")] * (at > 0 and accepts(turns[at].prompt))
        held = [
            (sum(word.casefold() in each.text.casefold() for word in words), turn.id, side, each)
            for turn, side in places
            for each in sentences(getattr(turn, side))
            if not (side == "prompt" and each.asks)
        ]
        count, turn_id, side, best = max(held, key=lambda each: each[0])
        if count and kind != "nothing":  # a fact that was later retired mattered when it was said
            labels.append(Label(turn_id, side, best.start, best.end, ANY if kind == "retired" else kind, 3, "-"))
            others = (each for each in held if each[0] == count and each[3] != best)
            labels += [Label(turn_id, side, each.start, each.end, UNREAD) for _, turn_id, side, each in others]
    return Source(path.stem, sessions, labels, (0.02, 1.6))


def _patterns() -> tuple[dict[str, list[str]], list[tuple[str, list[str]]]]:
    """What may fill each slot, and each pattern's kind and messages."""
    slots, patterns, kind = {}, [], ""
    for line in (HERE / "statements.txt").read_text("utf-8").splitlines():
        if slot := re.match(_SLOT + " = (.*)", line):
            slots[slot[1]] = slot[2].split(" ; ")
        elif line.startswith("== "):
            kind = line[3:]
        elif line and not line.startswith("#"):
            patterns.append((kind, line.split(" | ")))
    return slots, patterns


def _statements() -> Source:
    slots, patterns = _patterns()
    chance = random.Random(0)
    sessions, labels = [], []
    for number, (kind, parts) in enumerate(patterns * FILLINGS):
        filling = {name: chance.choice(choices) for name, choices in slots.items()}
        marked = [part.format_map(filling).format_map(filling).replace("\\n", "\n") for part in parts]
        busy = chance.random() < 0.3  # the same words in the middle of work
        if busy:
            marked[1] = "\n".join([*chance.sample(slots["work"], chance.randrange(len(slots["work"]))), marked[1]])
        plain = [re.sub("[«»]", "", part) for part in marked]
        edits = (Action("change", "a"),) * chance.choice((4, 12, 30) if busy else (0, 0, 1))
        earlier = [("go on", "Done.")] * chance.choice((0, 0, 1, 3))
        pairs = [(prompt, reply, edits) for prompt, reply in zip(plain[::2], plain[1::2], strict=True)]
        turns: list[Turn] = session(*earlier, *pairs, name=str(number))
        for at, part in enumerate(marked):
            if "«" in part:
                turn, side = turns[len(earlier) + at // 2], ("prompt", "reply")[at % 2]
                labels.append(Label(turn.id, side, part.index("«"), part.index("»") - 1, kind, 3))
        sessions.append(turns)
    return Source("statements", sessions, labels, (0.06, 2))
