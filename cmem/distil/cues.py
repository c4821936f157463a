"""Finds the lexicon's phrases in a sentence, at the cost of about one dictionary look-up a word."""

import re
from functools import cache, lru_cache
from itertools import chain, product
from typing import Any

from cmem.distil.lexicon import chinese, english, portuguese
from cmem.text import fold, is_wide

Cues = dict[str, list[tuple[int, int]]]
"""A cue, to the spans of the words that signal it."""
_Trie = dict[str, Any]

LANGUAGES = (english, portuguese, chinese)
BREAK = "^"
# Code and quotations are one word each, so that nothing inside them is a cue.
_WORD = re.compile(r"`[^`]*`|\"[^\"]*\"|“[^”]*”|[\u3400-\u9fff]|[a-z0-9_]+(?:['./-][a-z0-9_]+)*|[,;:(—–]")
_CHUNK = re.compile(r"(?:`[^`]*`|\"[^\"]*\"|[^\s`\"]+)+")
_BREAKS = frozenset(",;:(—–")
_BY_ENDING = " "  # in a node of the trie, holds the branches that a word's ending takes
_OTHER_WORDS = ("we'll", "we're", "i'd", "i'll", "it's")  # without the apostrophe


def _units(alternative: str) -> list[str]:
    parts = alternative.replace("$", BREAK).split("_")
    return [unit for part in parts for unit in (part if is_wide(part) else [part]) if unit]


def _add(trie: _Trie, phrase: str, cue: str) -> None:
    slots = []
    for slot in phrase.split():
        choices = slot.removesuffix("?").split("|") + [""] * slot.endswith("?")
        choices += [each.replace("'", "") for each in choices if "'" in each and each not in _OTHER_WORDS]
        slots.append([_units(choice) for choice in choices])
    for parts in product(*slots):
        node = trie
        for part in parts:
            for unit in part:
                ending = unit[0] == "*" and unit[1:]
                node = node.setdefault(_BY_ENDING, {}).setdefault(ending, {}) if ending else node.setdefault(unit, {})
        node[""] = (*node.get("", ()), cue)


@cache
def _tries() -> tuple[_Trie, _Trie]:
    """The cues; and what is passed over, which is fillers at the start of a clause and neutral phrases anywhere."""
    cues: _Trie = {}
    passed: _Trie = {}
    for language in LANGUAGES:
        _add(passed, "|".join(language.FILLERS.split()), "filler")
        for cue, phrases in language.PHRASES.items():
            for phrase in re.sub(r"\s+\|", "|", phrases).split(","):
                _add(passed if cue == "neutral" else cues, phrase, cue)
    return cues, passed


def _walk(node: _Trie, words: list[str], at: int, found: list[tuple[str, int]]) -> None:
    """Adds each cue that `words` complete from here, with where it ends."""
    if "" in node:
        found += [(cue, at) for cue in node[""]]
    if at < len(words):
        word = words[at]
        if word in node:
            _walk(node[word], words, at + 1, found)
        if "*" in node and word != BREAK:
            _walk(node["*"], words, at + 1, found)
        if _BY_ENDING in node:
            for ending, child in node[_BY_ENDING].items():
                if word.endswith(ending):
                    _walk(child, words, at + 1, found)


@lru_cache(1 << 15)
def _words(chunk: str) -> tuple[str, ...]:
    if chunk == "-":
        return (BREAK,)
    return tuple(BREAK if word in _BREAKS else word for word in _WORD.findall(fold(chunk).replace("’", "'")))


def read(text: str) -> tuple[list[str], Cues]:
    """The folded words of a sentence, with BREAK around each clause, and its cues."""
    trie, passed = _tries()
    chunks = _CHUNK.findall(text) if "`" in text or '"' in text else text.split()
    raw = list(chain.from_iterable(map(_words, chunks)))
    words, skip = [BREAK], 0
    for at, word in enumerate(raw):
        if at < skip:
            continue
        if word in passed and ("" in passed[word] or (at + 1 < len(raw) and raw[at + 1] in passed[word])):
            found: list[tuple[str, int]] = []
            _walk(passed[word], raw, at + 1, found)
            if found and (found[-1][0] == "neutral" or words[-1] == BREAK):
                cue, skip = found[-1]
                if cue == "neutral":
                    words.append(f"`{join(raw[at:skip])}`")
                continue
        if word != BREAK or words[-1] != BREAK:
            words.append(word)
    words.append(BREAK)

    cues: Cues = {}
    for at, (node, following) in enumerate(zip(map(trie.get, words), [*words[1:], BREAK], strict=True)):
        if node and (following in node or "" in node or "*" in node or _BY_ENDING in node):
            found = []
            _walk(node, words, at + 1, found)
            for cue, end in found:
                cues.setdefault(cue, []).append((at, end))
    return words, cues


def join(words: list[str]) -> str:
    return "".join(word if is_wide(word) else f" {word} " for word in words)


def after(words: list[str], span: tuple[int, int], most: int = 5) -> str:
    """The words that follow a cue within its clause. A Chinese character counts as half."""
    rest = words[span[1] : span[1] + 2 * most]
    rest = rest[: rest.index(BREAK)] if BREAK in rest else rest
    return join(rest if rest and is_wide(rest[0]) else rest[:most])


def before(words: list[str], span: tuple[int, int]) -> str:
    """The words of a cue's clause that precede it."""
    start = span[0]
    while start and words[start] != BREAK:
        start -= 1
    return join(words[start + 1 : span[0]])
