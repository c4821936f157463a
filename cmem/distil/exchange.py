"""A turn as the finders of facts see it: what the user said, what the agent answered, and what came just before."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from cmem.distil.prose import Sentence, sentences
from cmem.model import Turn

_HEADING = re.compile(r"^#{1,4} +(\S.*)", re.MULTILINE)
_PASTED = 1500  # characters; nobody types more, so only the first and last lines of such a prompt are the user's own


class Claim(NamedTuple):
    """A fact, before it is tied to its turn."""

    kind: str
    text: str
    weight: float = 1.0
    keys: tuple[str, ...] = ()


class Exchange:
    def __init__(self, turn: Turn, before: Sequence[Turn] = ()) -> None:
        self.turn = turn
        self.before = before
        self.reply = sentences(turn.reply)
        self.heading = ""  # of a pasted plan or an expanded command, whose text is not the user speaking
        prompt = turn.prompt
        if (mark := _HEADING.search(prompt)) and "```" not in prompt[: mark.start()]:
            self.heading, prompt = mark[1][:300], prompt[: mark.start()]
        self.said = sentences(prompt)
        if sum(len(each.text) for each in self.said) > _PASTED:
            lines = (self.said[0].line, self.said[-1].line)
            own = [[each for each in self.said if each.line == line] for line in lines]
            self.said = tuple(dict.fromkeys(own[0][:4] + own[1][-4:]))

    @cached_property
    def previous(self) -> "Exchange | None":
        return Exchange(self.before[-1], self.before[:-1]) if self.before else None

    def user(self, *cues: str) -> bool:
        return any(each.has(*cues) for each in self.said)

    def agent(self, *cues: str) -> bool:
        return any(each.has(*cues) for each in self.reply)

    @cached_property
    def asked(self) -> frozenset[str]:
        """The terms of the prompt."""
        return frozenset().union(*(each.terms for each in self.said))

    @cached_property
    def answer(self) -> tuple[Sentence, ...]:
        """The reply from where the agent stops narrating its work."""
        start = max((at + 1 for at, each in enumerate(self.reply[:-1]) if each.opens("narration") and each.words[1][:4] != "here"), default=0)
        return self.reply[start:]

    @property
    def narrated(self) -> int:
        """How many sentences precede the answer. After a long run of work, its first sentence seldom is the point."""
        return len(self.reply) - len(self.answer)

    @cached_property
    def lead(self) -> Sentence | None:
        """The first sentence of the answer that says something."""
        summary = [each for each in self.answer if "#summary" in each.section and not each.item]
        for each in (*summary[:1], *self.answer[:5]):
            idle = each.has("chatter", "heeds", "chore") and each.size < 4
            idle = idle or (each.text[-1] == ":" and each.size < 6 and each.opens("me"))
            if each.asserts and each.size >= 2 and not idle and not each.item and not each.opens("narration"):
                return each
        return None

    @cached_property
    def enquires(self) -> bool:
        """Whether the user wants an answer rather than work."""
        return any((each.question or each.has("asks")) and not each.has("request") for each in self.said)

    @cached_property
    def muses(self) -> bool:
        """Whether the user only wonders what would happen."""
        return any(each.has("muses") or (each.has("if") and (each.question or each.has("asks")) and not each.has("request", "try")) for each in self.said) and not self.changed and self.enquires

    @cached_property
    def changed(self) -> bool:
        return any(action.kind == "change" for action in self.turn.actions)

    @cached_property
    def worked(self) -> bool:
        """Whether anything was done. An imported chat has no actions, so the reply's own word is taken for it."""
        told = (each for each in self.answer if each.has("done", "did", "now") and not each.has("if", "advises") and not each.item)
        return self.changed or (not self.turn.actions and any(told))

    def near(self, sentence: Sentence, step: int) -> Sentence | None:
        """The statement just before or after one, in the same message."""
        message = self.said if sentence in self.said else self.reply
        at = message.index(sentence) + step
        other = message[at] if 0 <= at < len(message) else None
        return other if other and other.asserts and other.size >= 1 and not other.opens("chatter") else None


def text(sentence: Sentence | None) -> str:
    return sentence.text if sentence else ""
