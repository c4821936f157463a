"""Finds the lexicon's phrases in a sentence, at the cost of about one dictionary look-up a word.

A brief may wait for one turn to be read, so the tree of phrases is built only as far as sentences lead into it.
"""

from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import chain

from cmem.distil.lexicon import chinese, english, portuguese
from cmem.text import fold, is_wide, pattern

Span = tuple[int, int]
Cues = dict[str, list[Span]]
"""A cue, to the spans of the words that signal it."""
_Phrase = tuple[str, str]
"""A cue, and the part of its phrase that is still to be matched."""

BREAK = "^"
# Code and quotations are one word each, so that nothing inside them is a cue.
_WORD = r"`[^`]*`|\"[^\"]*\"|“[^”]*”|[a-z0-9_]+(?:['./-][a-z0-9_]+)*|[,;:(]|[^\x00-\x7f]"
_CHUNK = r"(?:`[^`]*`|\"[^\"]*\"|[^\s`\"]+)+"
_BREAKS = frozenset(",;:(—–")
_FIRST_HAN, _LAST_HAN = "\u3400", "\u9fff"
_OTHER_WORDS = ("we'll", "we're", "i'd", "i'll", "it's")  # without the apostrophe


class _Node(dict[str, "_Node"]):
    """The phrases that begin with the same words. `node[word]` narrows them by one of `node.branches`."""

    __slots__ = ("branches", "cues", "endings")

    def __init__(self, phrases: Iterable[_Phrase]) -> None:
        self.cues: list[str] = []  # of the phrases that end here
        self.branches: dict[str, list[_Phrase]] = {}
        for cue, phrase in phrases:
            self._add(cue, phrase)
        # What `*ing` and its like ask a word to end with. A bare `*` asks for nothing, and is tried first.
        self.endings = tuple(sorted((word[1:] for word in self.branches if word[0] == "*"), key=bool))

    def __missing__(self, word: str) -> "_Node":
        node = self[word] = _Node(self.branches[word])
        return node

    def _add(self, cue: str, phrase: str) -> None:
        if not phrase:
            self.cues.append(cue)
            return
        slot, _, rest = phrase.partition(" ")
        choices = slot.removesuffix("?").split("|")
        if "'" in slot:  # people leave apostrophes out
            spelled = [each for each in choices if "'" in each.partition("_")[0] and each not in _OTHER_WORDS]
            choices += [each.replace("'", "") for each in spelled]
        for choice in choices:
            if choice.isascii():
                word, _, more = choice.partition("_")
            else:  # every Chinese character is a word
                word, more = choice[0], choice[1:].removeprefix("_")
            self.branches.setdefault(word, []).append((cue, f"{more} {rest}".strip() if more else rest))
        if slot[-1] == "?":
            self._add(cue, rest)

    def walk(self, words: list[str], at: int) -> list[tuple[str, int]]:
        """Each cue that `words` complete from here, with where it ends."""
        found = []
        for cue in self.cues:
            found.append((cue, at))
        if self.branches and at < len(words):
            word = words[at]
            if word in self.branches:
                found += self[word].walk(words, at + 1)
            if self.endings and word.endswith(self.endings) and word != BREAK:
                for ending in self.endings:
                    if word.endswith(ending):
                        found += self["*" + ending].walk(words, at + 1)
        return found


@cache
def _trees(with_chinese: bool) -> tuple[_Node, _Node]:
    """The cues; and what is passed over, which is fillers at the start of a clause and neutral phrases anywhere."""
    cues: list[_Phrase] = []
    passed: list[_Phrase] = []
    for language in (english, portuguese, chinese) if with_chinese else (english, portuguese):
        passed.append(("filler", "|".join(language.FILLERS.split())))
        for cue, written in language.PHRASES.items():
            phrases = " ".join(written.split()).replace(" |", "|").replace("$", BREAK).split(", ")
            (passed if cue == "neutral" else cues).extend([(cue, phrase) for phrase in phrases])
    return _Node(cues), _Node(passed)


@lru_cache(1 << 16)
def _words(chunk: str) -> tuple[str, ...]:
    if chunk.isascii() and chunk.isalnum():
        return (chunk.lower(),)
    if chunk == "-":
        return (BREAK,)
    words = []
    for word in pattern(_WORD).findall(fold(chunk).replace("’", "'")):
        if word in _BREAKS:
            words.append(BREAK)
        elif len(word) > 1 or word.isascii() or _FIRST_HAN <= word <= _LAST_HAN:
            words.append(word)
    return tuple(words)


def read(text: str) -> tuple[list[str], Cues]:
    """The folded words of a sentence, with BREAK around each clause, and its cues."""
    chunks = pattern(_CHUNK).findall(text) if "`" in text or '"' in text else text.split()
    written = list(chain.from_iterable(map(_words, chunks)))
    tree, passed = _trees(not text.isascii() and max(written, default="") >= _FIRST_HAN)
    words = _clauses(written, passed)
    cues: Cues = {}
    openers, last = tree.branches, len(words) - 1
    for at, word in enumerate(words):
        if word in openers and at < last:
            node, following = tree[word], words[at + 1]
            if node.cues or following in node.branches or (node.endings and following.endswith(node.endings)):
                for cue, end in node.walk(words, at + 1):
                    cues.setdefault(cue, []).append((at, end))
    return words, cues


def _clauses(written: list[str], passed: _Node) -> list[str]:
    """Without opening fillers and empty clauses, and with each neutral phrase as one word."""
    words, resume = [BREAK], 0
    openers, last = passed.branches, len(written) - 1
    for at, word in enumerate(written):
        if at < resume:
            continue
        if word in openers:
            node = passed[word]
            may_match = node.cues or (at < last and written[at + 1] in node.branches)
            if may_match and (found := node.walk(written, at + 1)):
                kind, end = found[-1]
                if kind == "neutral":
                    words.append(f"`{join(written[at:end])}`")
                if kind == "neutral" or words[-1] == BREAK:
                    resume = end
                    continue
        if word != BREAK or words[-1] != BREAK:
            words.append(word)
    words.append(BREAK)
    return words


def join(words: list[str]) -> str:
    return "".join(word if is_wide(word) else f" {word} " for word in words)


def after(words: list[str], span: Span, most: int) -> str:
    """The words that follow a cue within its clause. A Chinese character counts as half."""
    rest = words[span[1] : span[1] + 2 * most]
    rest = rest[: rest.index(BREAK)] if BREAK in rest else rest
    return join(rest if rest and is_wide(rest[0]) else rest[:most])


def before(words: list[str], span: Span) -> str:
    """The words of a cue's clause that precede it."""
    start = span[0]
    while start and words[start] != BREAK:
        start -= 1
    return join(words[start + 1 : span[0]])
