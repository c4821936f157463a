"""Practices: one measure taken in several places of one kind, though nobody stated it as a rule."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from cmem.distil.rules.evidence import SESSIONS, Signal
from cmem.distil.tokeniser import Sentence, Token, terms_of, vocabulary
from cmem.language import stem
from cmem.text import is_wide, pattern

_TAKES = frozenset(("add", "use", "should", "remove"))
_DENIES = ("dont", "never", "remove", "instead")
_LACKS = ("no", "without", "once")
_ARTICLES = ("a", "an", "um", "uma")
# Words that a measure may follow, whatever their cue.
_MEANS = frozenset(
    ("with", "inside", "behind", "has", "com", "dentro", "tem", "create", "crie", "cria", "criei", *_ARTICLES)
)
_PARTICIPLE = r"\w{3,}ed$|taken$|built$"
_NO_KIND = ("file", "code", "test", "function", "error")  # everything is in one of these
_LONGEST_MEASURE = 4  # words
_LONGEST_KIND = 30  # characters
_MOST_PLACES = 8


def measures(sentence: Sentence) -> Iterator[tuple[str, list[str], bool]]:
    """What the sentence adds: as written, as terms, and whether it is against it."""
    words = sentence.words
    cues: set[str] = set()  # of this clause so far
    for at, word in enumerate(words):
        cue = word.cue
        if cue == ",":
            cues.clear()
        elif not (cue == "remove" and at and words[at - 1].cue == "article"):  # "a delete button"
            cues.add(cue)
        takes = cue in _TAKES or word.word in _MEANS or (cue == "link" and "wrap" in cues)
        if not takes or not cues.isdisjoint(_LACKS):
            continue
        named = _noun_phrase(words, at + 1)
        terms = terms_of(named)
        if terms and _is_measure(terms, deliberate=cue in ("add", "remove")):
            article = next((each.word for each in words[at : at + 2] if each.word in _ARTICLES), "")
            if article in ("a", "an") and sentence.language == "en":
                article = "an" if named[0].word[0] in "aeio" else "a"
            written = sentence.text[named[0].start : named[-1].end]
            yield f"{article} {written}".strip(), terms, not cues.isdisjoint(_DENIES)


def _noun_phrase(words: list[Token], start: int) -> list[Token]:
    """The one that begins here, without its articles and empty words."""
    while start < len(words) and not words[start].term and words[start].cue in ("", "article"):
        start += 1
    end = start
    while end < min(len(words), start + _LONGEST_MEASURE) and (words[end].term or _joins(words, end)):
        if end > start and pattern(_PARTICIPLE).match(words[end].word):
            break  # "a key taken from the event"
        end += 1
    return words[start:end]


def _joins(words: list[Token], at: int) -> bool:
    """As in "chave de idempotência"."""
    return words[at].word == "de" and at + 1 < len(words) and bool(words[at + 1].term)


def _is_measure(terms: list[str], deliberate: bool) -> bool:
    known = vocabulary()
    if known.safeguards.intersection(terms):
        return True
    named = any("_" in term or "." in term or term.isdigit() for term in terms)  # an identifier is one thing's name
    return deliberate and len(terms) > 1 and terms[-1] not in known.general and "test" not in terms and not named


def places(read: list[Sentence], files: list[str], measure: list[str]) -> str:
    """Such as `webhook|refund|webhook`: a kind of place, which one it is, and the kind as it was written."""
    found = [place for sentence in read for place in _named(sentence)]
    identifiers = [word.word for sentence in read for word in sentence.words if word.term and not word.word.isalpha()]
    for name in identifiers + files:
        parts = [part for part in pattern("[a-z]{3,}").findall(name.rsplit(".", 1)[0].lower()) if part != "src"][-3:]
        for first, second in pairwise(parts):  # hooks/refund.py or refund_hook.py
            found += [(stem(second), stem(first), second), (stem(first), stem(second), first)]
    kinds: dict[str, str] = {}
    for kind, which, word in found:
        if kind not in measure and which not in measure and len(kinds) < _MOST_PLACES and not which.isdigit():
            kinds.setdefault(kind, "|".join("_".join(part.replace("|", " ").split()) for part in (kind, which, word)))
    return " ".join(kinds.values())


def _named(sentence: Sentence) -> Iterator[tuple[str, str, str]]:
    """The places in "the refund webhook", "the webhook for refunds" and their like."""
    text, words, language = sentence
    named = [word for word in words if word.cue != "of" and not (language == "pt" and word.cue == "article")]
    for first, second in pairwise(named):
        kind, which = (first, second) if language == "pt" else (second, first)
        if kind.term and which.term:
            yield kind.term, which.term, text[kind.start : kind.end][:_LONGEST_KIND]
    named = [word for word in named if word.cue != "article"]
    for kind, link, which in zip(named, named[1:], named[2:], strict=False):
        if kind.term and which.term and link.word == "for":
            yield kind.term, which.term, text[kind.start : kind.end][:_LONGEST_KIND]
    for word in named:
        if len(word.term) > 3 and is_wide(word.term):
            yield word.term[-2:], word.term[:-2], word.term[-2:]


def practices(signals: list[Signal]) -> Iterator[tuple[str, str, list[Signal]]]:
    """Each practice's key, wording and evidence, from signals in time order."""
    by_measure: dict[str, list[Signal]] = defaultdict(list)
    for signal in signals:
        key = key_of((signal.want or signal.avoid).split())
        if signal.want:
            by_measure[key].append(signal)
        else:  # taken out again, or ruled out: what came before no longer counts
            by_measure.pop(key, None)
    for key, taken in by_measure.items():
        if len({signal.session for signal in taken}) >= SESSIONS and (found := _same_kind_of_place(taken)):
            place, evidence = found
            yield key, _wording(evidence, place), evidence


def key_of(terms: list[str]) -> str:
    safeguards = vocabulary().safeguards
    return next((term for term in terms if term in safeguards), " ".join(terms[-2:]))


def _same_kind_of_place(taken: list[Signal]) -> tuple[str, list[Signal]] | None:
    """One place worked on for three days is a feature. Three places of a kind, in three sessions, are a practice."""
    by_kind: dict[str, list[tuple[Signal, str, str]]] = defaultdict(list)
    for signal in taken:
        for place in signal.about.split():
            kind, which, word = place.split("|")
            by_kind[kind].append((signal, which, word))
    sessions = len({signal.session for signal in taken})
    for kind, seen in sorted(by_kind.items(), key=lambda item: (-len(item[1]), item[0] in vocabulary().general)):
        firsts = {signal.session: which for signal, which, _ in reversed(seen)}
        vague = kind in _NO_KIND or kind.isdigit()
        if len(set(firsts.values())) >= SESSIONS and 2 * len(firsts) >= sessions and not vague:
            word = Counter(word for _, _, word in seen).most_common(1)[0][0].replace("_", " ")
            return word, list(dict.fromkeys(signal for signal, _, _ in seen))
    return None


def _wording(evidence: list[Signal], place: str) -> str:
    texts = Counter(signal.text for signal in evidence)
    measure = max(texts, key=lambda text: (texts[text], -len(text)))
    language = next(signal.choice for signal in evidence if signal.text == measure)
    if language == "zh":
        return f"{place}一律要加{measure}。"
    if language == "pt":
        return f"Sempre use {measure} em cada {place.removesuffix('s')}."
    return f"Always use {measure} in {_plural(place)}."


def _plural(word: str) -> str:
    if word.endswith("y") and word[-2:-1] not in "aeiou":
        return word[:-1] + "ies"
    if word.endswith(("ss", "x", "ch", "sh")):
        return word + "es"
    return word.removesuffix("s") + "s"
