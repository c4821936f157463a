"""A turn as the finders of facts see it: what the user said, what the agent answered, and what came just before."""

from collections.abc import Sequence
from typing import NamedTuple

from cmem.distil.cues import BREAK
from cmem.distil.prose import Sentence, lazy, sentences, size_of, terms_of
from cmem.model import Turn
from cmem.text import pattern

_HEADING = r"(?m)^#{1,4} +(\S.*)"
_PASTED = 1500  # characters; nobody types more, so only the first and last lines of such a prompt are the user's own
_REPORT = 1500  # characters; the bullets of a longer reply list edits and findings
_WORDY, _LECTURE = 20, 6  # sentences; more make a reply a long report, and an answer an exposition
_SUBSTANCE = 5  # telling words

ORDINARY = 1.0
"""The least weight of a fact whose kind is no guess."""


class Claim(NamedTuple):
    """A fact, before it is tied to its turn."""

    kind: str
    text: str
    weight: float = ORDINARY
    keys: tuple[str, ...] = ()

    @property
    def sure(self) -> bool:
        return self.weight >= ORDINARY


class Place(NamedTuple):
    """Where a sentence was said. Places sort in the order of speaking."""

    turn: int  # 0 for this one, -1 for the last
    replied: bool
    at: int


class Exchange:
    def __init__(self, turn: Turn, before: Sequence[Turn] = ()) -> None:
        self.turn = turn
        self.before = before
        self.reply = sentences(turn.reply, len(turn.reply) <= _REPORT)
        self.heading, self.said = _typed(turn.prompt)
        self.odds: dict[Sentence, float] = {}  # what `salience` has worked out
        self._user_cues = set[str]().union(*[each.cues for each in self.said])
        self._agent_cues = set[str]().union(*[each.cues for each in self.reply])

    @lazy
    def previous(self) -> "Exchange | None":
        return Exchange(self.before[-1], self.before[:-1]) if self.before else None

    def user(self, *cues: str) -> bool:
        return not self._user_cues.isdisjoint(cues)

    def agent(self, *cues: str) -> bool:
        return not self._agent_cues.isdisjoint(cues)

    @lazy
    def asked(self) -> frozenset[str]:
        """The terms of the prompt."""
        return terms_of(self.said)

    @lazy
    def answered(self) -> frozenset[str]:
        """The terms that the answer opens with."""
        return terms_of(self.answer[:4])

    @lazy
    def tells(self) -> bool:
        """Whether the user states something of substance."""
        return size_of(each for each in self.said if each.states) >= _SUBSTANCE

    @lazy
    def answer(self) -> tuple[Sentence, ...]:
        """The reply from where the agent stops narrating its work."""
        if not self.agent("narration"):
            return self.reply
        narration = [at for at, each in enumerate(self.reply[:-1]) if each.opens("narration")]
        start = max((at + 1 for at in narration if not self.reply[at].words[1].startswith("here")), default=0)
        return self.reply[start:]

    @lazy
    def narrated(self) -> int:
        """How many sentences precede the answer. After a long run of work, its first sentence seldom is the point."""
        return len(self.reply) - len(self.answer)

    @lazy
    def wordy(self) -> bool:
        """Whether this is a long working session, where talk is mostly of edits and cues mean less."""
        return (
            self.narrated > 0
            or len(self.reply) > _WORDY
            or any(len(turn.reply) > _REPORT or "\n## " in turn.reply for turn in (*self.before, self.turn))
            or bool(self.previous and self.previous.narrated)
        )

    @lazy
    def lead(self) -> Sentence | None:
        """The first sentence of the answer that says something."""
        summary = [each for each in self.answer if each.section and "#summary" in each.section and not each.item]
        for each in (*summary[:1], *self.answer[:5]):
            idle = each.has("chatter", "heeds", "chore") and each.size < 4
            idle = idle or (each.text[-1] == ":" and each.size < 6 and each.opens("me"))
            if each.asserts and each.size >= 2 and not idle and not each.item and not each.opens("narration"):
                return each
        return None

    @lazy
    def outcome(self) -> Sentence | None:
        """The sentence of a short answer that says how things are from now on. A diagnosis often precedes it."""
        if self.wordy or self.muses:
            return None
        told = [each for each in self.answer[:4] if each.asserts and each.size >= 3 and not each.item]
        for cues in (("switch",), ("changes", "now"), ("did",)):
            for each in told:
                supposed = each.has("would", "advises", "offers") and not each.has("now")
                if each.has(*cues) and not supposed and not each.has("chore", "later", "can't"):
                    return each
        return None

    @lazy
    def remedy(self) -> Sentence | None:
        """An outcome that follows a diagnosis, and puts something new in place."""
        outcome = self.outcome
        if not outcome or outcome is self.answer[0] or self.answer[0].has("did", "heeds", "done", "removed", "undone"):
            return None
        return outcome if outcome.has("switch", "changes", "now") or outcome.names - self.asked else None

    @lazy
    def enquires(self) -> bool:
        """Whether the user wants an answer rather than work."""
        return any(not each.states and not each.has("request") for each in self.said)

    @lazy
    def muses(self) -> bool:
        """Whether the user only wonders what would happen."""
        if self.changed or not self.enquires:
            return False
        questions = [each for each in self.said if each.question or each.has("asks")]
        return self.user("muses") or any(each.has("if") and not each.has("request", "try") for each in questions)

    @lazy
    def expounds(self) -> bool:
        """Whether the answer is long, and opens with no word of what the agent did, found or cannot do."""
        reports = ("i", "did", "now", "switch", "heeds", "regret", "blocked", "undone")
        return self.long_answer and not self.changed and not any(each.has(*reports) for each in self.answer[:3])

    @property
    def long_answer(self) -> bool:
        return len(self.answer) > _LECTURE

    @lazy
    def refuses(self) -> bool:
        """Whether the answer opens with a bare no."""
        if not self.answer:
            return False
        first = self.answer[0]
        end = first.words.index(BREAK, 1)  # of its first clause
        denies = end <= 5 and any(start < end for start, _ in first.cues.get("not", ()))
        return (denies or first.has("regret")) and not first.has("heeds")

    @lazy
    def changed(self) -> bool:
        return any(action.kind == "change" for action in self.turn.actions)

    @lazy
    def worked(self) -> bool:
        """Whether anything was done. An imported chat has no actions, so the reply's own word is taken for it."""
        told = [each for each in self.answer if each.has("done", "did", "now") and not each.item]
        return self.changed or (not self.turn.actions and any(not each.has("if", "advises") for each in told))

    def place(self, sentence: Sentence) -> Place:
        if sentence in self.said:
            return Place(0, False, self.said.index(sentence))
        if sentence in self.reply:
            return Place(0, True, self.reply.index(sentence))
        said, reply = (self.previous.said, self.previous.reply) if self.previous else ((), ())
        if sentence in said:
            return Place(-1, False, said.index(sentence))
        return Place(-1, True, reply.index(sentence) if sentence in reply else 0)  # an option may be half a sentence

    def around(self, sentence: Sentence) -> list[Sentence]:
        return [each for step in (-1, 1) if (each := self.near(sentence, step))]

    def near(self, sentence: Sentence, step: int) -> Sentence | None:
        """The statement just before or after one, in the same message."""
        message = self.said if sentence in self.said else self.reply
        at = message.index(sentence) + step if sentence in message else -1
        other = message[at] if 0 <= at < len(message) else None
        return other if other and other.asserts and other.size >= 1 and not other.opens("chatter") else None


def _typed(prompt: str) -> tuple[str, tuple[Sentence, ...]]:
    """The heading of a pasted plan or an expanded command, whose text is not the user speaking; and what is."""
    heading = ""
    mark = pattern(_HEADING).search(prompt) if "# " in prompt else None
    if mark and "```" not in prompt[: mark.start()]:
        heading, prompt = mark[1][:300], prompt[: mark.start()]
    said = sentences(prompt)
    if len(prompt) > _PASTED and sum(len(each.text) for each in said) > _PASTED:
        first = [each for each in said if each.line == said[0].line]
        last = [each for each in said if each.line == said[-1].line]
        said = tuple(dict.fromkeys(first[:4] + last[-4:]))
    return heading, said


def grade(score: float, weights: Sequence[tuple[float, float]]) -> float:
    """The weight for a score, from pairs of a least score and its weight, highest first. 0 if it earns none."""
    return next((weight for least, weight in weights if score >= least), 0)
