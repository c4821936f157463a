"""Sentences as tokens, each with the part that it plays in an instruction or the term that it stands for."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from cmem.distil.rules import wordlists as words
from cmem.language import STOP_WORDS, stem
from cmem.text import fold, is_wide

CUT = "\u2026"
"""Stands where quoted text was left out."""

_HAN = "\u3400-\u9fff"
_TOKEN = (
    rf"[{_HAN}]|`[^`\n]{{1,60}}`"
    rf"|(?:(?<!\S)--[a-z-]*)?[^\W{_HAN}]+(?:['’./][^\W{_HAN}]+)*(?:\(\))?"  # also --a-flag, a.name and a call()
    r"|[,;:，；：—–（）]|(?<= )\(|(?<!\()\)| - "
)
_SENTENCE = r"(?:[^.!?。！？\n]+|\.(?=[\w/*]))+[.!?。！？]*"
_PORTUGUESE = r"[ãõçáéíóúêô]|\b(?:nao|nunca|sempre|de|que|em|um|uma|pra|para|com|os|na|nas|usa|voce|aqui|por|e|o)\b"
_ENGLISH = r"\b(?:the|to|is|and|of|in|you|we|it|for|with|not|this|that|always|never)\b"


class Signal(NamedTuple):
    """A turn's evidence for a rule. Terms are joined by spaces, so that JSON gives it back as it was."""

    turn: str
    session: str
    time: float
    kind: str  # said (an instruction), blamed (a complaint or remark) or done (a measure taken somewhere)
    strength: (
        int  # -1 only shows what the project talks about, 0 a plain request or remark, 1 a correction, 2 meant to last
    )
    text: str  # said: as an instruction, if it can stand as one; done: the measure
    want: str  # the terms asked for
    avoid: str = ""
    about: str = ""  # said: the terms around it; done: its places, as `kind|which|word`
    subject: str = ""  # the terms before a "must", which name the topic but not the demand
    choice: str = ""  # said: the terms of what is to be used; done: the language
    wording: str = ""  # the same for a sentence that was pasted again


class Token(NamedTuple):
    cue: str  # a key of the tables in wordlists, "," for punctuation, or empty
    term: str  # empty for a word that says nothing of the subject
    word: str  # folded
    start: int
    end: int


class Vocabulary(NamedTuple):
    general: frozenset[str]
    everyday: frozenset[str]  # known here, and so no tool's or construct's own name
    safeguards: frozenset[str]
    rivals: dict[str, frozenset[str]]


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compiled on first use, since hooks import this package."""
    return re.compile(source)


def language_of(text: str) -> str:
    text = text[:300].lower()
    if not text.isascii() and pattern(f"[{_HAN}]").search(text):
        return "zh"
    marks = len(pattern(_PORTUGUESE).findall(text))
    return "pt" if marks and marks > len(pattern(_ENGLISH).findall(text)) else "en"


def sentences(text: str) -> Iterator[str]:
    return filter(None, (each.lstrip(" \t-*•").rstrip() for each in pattern(_SENTENCE).findall(text)))


def tokens(sentence: str, language: str) -> list[Token]:
    """The longest known phrase wins. Chinese characters that are in none are joined into runs."""
    phrases, longest = _phrases(language)
    spans = list(pattern(_TOKEN).finditer(sentence))
    parts = [_word(span[0]) for span in spans]
    plain, stems = [part[0] for part in parts], [part[1] for part in parts]
    found: list[Token] = []
    at, in_run = 0, False
    while at < len(spans):
        word, stemmed, term = parts[at]
        size, known = max(longest.get(word, 0), longest.get(stemmed, 0)), None
        while size and not (
            known := phrases.get("_".join(plain[at : at + size])) or phrases.get("~" + "_".join(stems[at : at + size]))
        ):
            size -= 1
        size = min(size, len(spans) - at) or 1
        start, end = spans[at].start(), spans[at + size - 1].end()
        if known:
            found.append(Token(*known, "_".join(plain[at : at + size]), start, end))
        elif in_run and is_wide(word) and found[-1].end == start:
            run = found[-1].word + word
            found[-1] = Token("", run, run, found[-1].start, end)
        else:
            found.append(Token("" if word[-1].isalnum() or word[0] == "`" else ",", term, word, start, end))
        at, in_run = at + size, not known and is_wide(word)
    return found


def terms_of(some: list[Token]) -> list[str]:
    """In order, each once. A run of Chinese gives its pairs of characters."""
    found: list[str] = []
    for token in some:
        term = token.term
        if len(term) > 2 and is_wide(term):
            found += [term[at : at + 2] for at in range(len(term) - 1)]
        elif len(term) > 1 or term.isdigit():
            found.append(term)
    return list(dict.fromkeys(found))


@cache
def vocabulary() -> Vocabulary:
    alike = {word: row.partition(" ")[0] for row in words.ALIKE.split("\n") for word in row.split()}

    def named(row: str) -> frozenset[str]:
        return frozenset(alike.get(word, stem(word)) for word in row.split())

    rows = [named(row) for row in words.RIVALS.strip().split("\n")]
    rivals = {term: row - {term} for row in rows for term in row}
    return Vocabulary(
        named(words.GENERAL),
        frozenset(name for name in alike.values() if "_" not in name),
        named(words.SAFEGUARDS),
        rivals,
    )


@lru_cache(1 << 15)
def _word(text: str) -> tuple[str, str, str]:
    """Folded, stemmed, and as a term. Code is never a cue or a stop word."""
    word = fold(text).removesuffix("()").replace("'", "").replace("’", "") or "-"
    if word[0] == "`":
        inner = stem("_".join(pattern(r"[\w./-]+").findall(word))[:40])
        return word, inner, inner
    silent = word in STOP_WORDS or word in _empty() or not word[-1].isalnum()
    return word, stem(word), "" if silent else stem(word)[:40]


@cache
def _empty() -> frozenset[str]:
    return frozenset(words.EMPTY.split())


@cache
def _phrases(language: str) -> tuple[dict[str, tuple[str, str]], dict[str, int]]:
    """Each phrase's cue and term, and the longest phrase that each word opens. `~` marks one that is stemmed."""
    phrases: dict[str, tuple[str, str]] = {}
    longest: dict[str, int] = {}

    def enter(phrase: str, cue: str, term: str, stemmed: bool = False) -> None:
        if is_wide(phrase) and language != "zh":
            return
        parts = list(phrase) if is_wide(phrase) else phrase.split("_")
        parts = [stem(part) for part in parts] if stemmed else parts
        phrases.setdefault("~" * stemmed + "_".join(parts), (cue, term))
        longest[parts[0]] = max(longest.get(parts[0], 0), len(parts))

    for row in words.ALIKE.strip().split("\n"):
        for phrase in row.split():
            enter(phrase, "", row.partition(" ")[0], stemmed=True)
    for table in {"en": [words.ENGLISH], "pt": [words.PORTUGUESE], "zh": [words.CHINESE, words.ENGLISH]}[language]:
        for cue, row in table.items():
            for phrase in row.split():
                alike = phrases.get(f"~{stem(phrase)}", ("", ""))[1] if cue in ("verb", "remove") else ""
                enter(phrase, cue, alike or (stem(phrase) if not cue or phrase in words.TELLING.split() else ""))
    for row in words.ALIKE.strip().split("\n"):  # spelled exactly, "página" is no form of "pagination"
        for phrase in row.split():
            enter(phrase, "", row.partition(" ")[0])
    for phrase in filter(is_wide, f"{words.GENERAL} {words.SAFEGUARDS} {words.EMPTY}".split()):
        enter(phrase, "", "" if phrase in _empty() else phrase)
    return phrases, longest
