"""Sentences as tokens, each with the part that it plays in an instruction or the term that it stands for."""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

from cmem.distil import wordlists
from cmem.language import STOP_WORDS, stem
from cmem.text import fold, is_wide, pairs, pattern

CUT = "\u2026"  # stands where quoted text was left out
_HAN = "\u3400-\u9fff"
_TOKEN = (
    rf"[{_HAN}]|`[^`\n]{{1,60}}`"
    rf"|(?:(?<!\S)--[a-z-]*)?[^\W{_HAN}]+(?:['’./][^\W{_HAN}]+)*(?:\(\))?"  # also --a-flag, a.name and a call()
    r"|[,;:，；：—–（）]|(?<= )\(|(?<!\()\)| - "
)
_ACCENTED = "ãõçáéíóúêô"
_PORTUGUESE = frozenset(wordlists.TYPICAL["pt"].split())
_ENGLISH = frozenset(wordlists.TYPICAL["en"].split())
_LONGEST_TERM = 40
_STEMMED = "~"  # before a phrase whose words match in any form
_EMPTY = frozenset(wordlists.EMPTY.split())
_ALIKE = [row.split() for row in wordlists.ALIKE.split(";")]
_CUES = {"en": [wordlists.ENGLISH], "pt": [wordlists.PORTUGUESE], "zh": [wordlists.CHINESE, wordlists.ENGLISH]}


class Token(NamedTuple):
    cue: str  # a key of the tables in wordlists, "," for punctuation, or empty
    term: str  # empty for a word that says nothing of the subject
    word: str  # folded
    start: int
    end: int


class Sentence(NamedTuple):
    text: str
    words: list[Token]
    language: str


class Vocabulary(NamedTuple):
    general: frozenset[str]
    everyday: frozenset[str]  # known here, and so no tool's or construct's own name
    safeguards: frozenset[str]
    rivals: dict[str, frozenset[str]]


class _Word(NamedTuple):
    """What a word is when no phrase holds it."""

    plain: str  # folded
    stem: str
    cue: str
    term: str
    longest: int  # words in the longest phrase that it opens
    loose: bool  # a Chinese character that is no word by itself


def language_of(text: str) -> str:
    text = text[:300].lower()
    if not text.isascii() and pattern(f"[{_HAN}]").search(text):
        return "zh"
    words = pattern(r"\w+").findall(text)
    marks = sum(map(text.count, _ACCENTED)) + len([word for word in words if word in _PORTUGUESE])
    return "pt" if marks and marks > len([word for word in words if word in _ENGLISH]) else "en"


def tokens(sentence: str, language: str) -> list[Token]:
    """The longest known phrase wins. Chinese characters that are in none are joined into runs."""
    phrases = _phrases(language)
    matches = list(pattern(_TOKEN).finditer(sentence))
    words = [phrases.word(match[0]) for match in matches]
    found: list[Token] = []
    resume, in_run = 0, False
    for at, (plain, _, cue, term, longest, loose) in enumerate(words):
        if at < resume:
            continue
        start, end = matches[at].span()
        if longest > 1 and (phrase := phrases.opening(words[at : at + longest])):
            size, plain, (cue, term) = phrase
            resume = at + size
            end, loose = matches[resume - 1].end(), False
        if loose and in_run and found[-1].end == start:
            run = found[-1].word + plain
            found[-1] = Token("", run, run, found[-1].start, end)
        else:
            found.append(Token(cue, term, plain, start, end))
        in_run = loose
    return found


def spellings(sentence: str) -> list[str]:
    """Its words, folded, and its pauses. Code is "`", a figure "0" and an identifier "_": only their shape counts."""
    chunks = (pattern("`[^`]+`").sub(" `_` ", sentence) if "`" in sentence else sentence).split()
    return list(chain.from_iterable(map(_spellings, chunks)))


@lru_cache(1 << 15)
def _spellings(chunk: str) -> list[str]:
    return list(map(_spelling, pattern(_TOKEN).findall(f" {chunk} ")))


def mentions(text: str, what: str, *, first: bool = False) -> bool:
    """Whether it holds one of the phrases in `wordlists.MENTIONS`; with `first`, whether it opens with one."""
    spelled = f" {' '.join(spellings(text))} "
    return spelled.startswith(_mentioned(what)) if first else any(map(spelled.__contains__, _mentioned(what)))


@cache
def _mentioned(what: str) -> tuple[str, ...]:
    return tuple(f" {' '.join(spellings(each.replace('_', ' ')))} " for each in wordlists.MENTIONS[what].split())


def _spelling(text: str) -> str:
    if text[0] == "`" or text[0].isdigit():
        return "`" if text[0] == "`" else "0"
    plain = _plain(text)
    if plain.isalpha():
        return plain if text[1:].islower() or text.isupper() or len(text) == 1 else "_"
    return "_" if any(map(str.isalnum, plain)) else plain.strip()


def _plain(text: str) -> str:
    return fold(text).removesuffix("()").replace("'", "").replace("’", "") or "-"


def telling(text: str) -> list[str]:
    """The terms that can tell one subject from another, in order and each once."""
    return terms_of(tokens(text, language_of(text)))


def terms_of(some: Iterable[Token]) -> list[str]:
    """In order, each once. A run of Chinese gives its pairs of characters."""
    found: dict[str, None] = {}
    for token in some:
        term = token.term
        if len(term) < 2 and not term.isdigit():
            continue
        if term.isascii() or not is_wide(term):
            found[term] = None
        else:
            found.update(dict.fromkeys(pairs(term)))
    return list(found)


@cache
def vocabulary() -> Vocabulary:
    alike = {word: row[0] for row in _ALIKE for word in row}

    def named(row: str) -> frozenset[str]:
        return frozenset(alike.get(word, stem(word)) for word in row.split())

    rows = [named(row) for row in wordlists.RIVALS.split(";")]
    return Vocabulary(
        general=named(wordlists.GENERAL),
        everyday=frozenset(name for name in alike.values() if "_" not in name),
        safeguards=named(wordlists.SAFEGUARDS),
        rivals={term: row - {term} for row in rows for term in row},
    )


class _Phrases:
    """The known words and phrases of a language. The first meaning entered for one stands."""

    def __init__(self, language: str) -> None:
        self.language = language
        self.meanings: dict[str, tuple[str, str]] = {}  # a cue and a term
        self.longest: dict[str, int] = {}  # by first word
        self.prefixes: set[str] = set()
        self.word: Callable[[str], _Word] = lru_cache(1 << 15)(self._word)

    def enter(self, phrase: str, cue: str, term: str, stemmed: bool = False) -> None:
        if is_wide(phrase) and self.language != "zh":
            return
        parts = list(phrase) if is_wide(phrase) else phrase.split("_")
        parts, mark = ([stem(part) for part in parts], _STEMMED) if stemmed else (parts, "")
        self.meanings.setdefault(mark + "_".join(parts), (cue, term))
        self.longest[parts[0]] = max(self.longest.get(parts[0], 0), len(parts))
        self.prefixes.update(mark + "_".join(parts[:size]) for size in range(2, len(parts) + 1))

    def opening(self, words: list[_Word]) -> tuple[int, str, tuple[str, str]] | None:
        """The size, spelling and meaning of the longest phrase of several words that these begin with."""
        plain, stemmed, found = words[0].plain, _STEMMED + words[0].stem, None
        for size, word in enumerate(words[1:], 2):
            plain, stemmed = f"{plain}_{word.plain}", f"{stemmed}_{word.stem}"
            if plain not in self.prefixes and stemmed not in self.prefixes:
                break
            if meaning := self.meanings.get(plain) or self.meanings.get(stemmed):
                found = size, plain, meaning
        return found

    def _word(self, text: str) -> _Word:
        plain = _plain(text)
        if plain[0] == "`":  # code is never a cue or a stop word
            root = stem("_".join(pattern(r"[\w./-]+").findall(plain))[:_LONGEST_TERM])
            cue, term = "", root
        elif plain[-1].isalnum():
            root = stem(plain)
            cue, term = "", "" if plain in STOP_WORDS or plain in _EMPTY else root[:_LONGEST_TERM]
        else:
            root, cue, term = plain, ",", ""
        longest = max(self.longest.get(plain, 0), self.longest.get(root, 0))
        if longest and (meaning := self.meanings.get(plain) or self.meanings.get(_STEMMED + root)):
            return _Word(plain, root, *meaning, longest, loose=False)
        return _Word(plain, root, cue, term, longest, loose=is_wide(plain))


@cache
def _phrases(language: str) -> _Phrases:
    phrases, telling = _Phrases(language), wordlists.TELLING.split()
    for row in _ALIKE:
        for phrase in row:
            phrases.enter(phrase, "", row[0], stemmed=True)
    for table in _CUES[language]:
        for cue, written in table.items():
            for phrase in written.split():
                term = stem(phrase) if not cue or phrase in telling else ""
                if cue in ("verb", "remove"):  # "validate" and "delete" also say what a rule is about
                    _, term = phrases.meanings.get(_STEMMED + stem(phrase), ("", term))
                phrases.enter(phrase, cue, term)
    for row in _ALIKE:  # spelled exactly, "página" is no form of "pagination"
        for phrase in row:
            phrases.enter(phrase, "", row[0])
    for phrase in filter(is_wide, f"{wordlists.GENERAL} {wordlists.SAFEGUARDS} {wordlists.EMPTY}".split()):
        phrases.enter(phrase, "", "" if phrase in _EMPTY else phrase)
    return phrases
