"""Practices: one measure taken in several places of one kind, though nobody stated it as a rule."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from cmem.distil.rules_tokens import Signal, Token, language_of, terms_of, vocabulary
from cmem.text import is_wide

SESSIONS = 3
_TAKES = ("add", "use", "should")
_DENIES = ("no", "dont", "never", "remove", "without", "once", "instead")
_PLACES = 8


def measures(sentence: str, words: list[Token], language: str) -> Iterator[tuple[str, list[str], bool]]:
    """What the sentence adds: as written, as terms, and whether it is against it."""
    denied = False
    for at, word in enumerate(words):
        denied = (denied or word.cue in _DENIES) and word.cue != ","
        wraps = word.word in ("with", "com") or (word.cue == "link" and any(w.cue == "wrap" for w in words[:at]))
        if word.cue not in (*_TAKES, "remove") and not wraps:
            continue
        start = at + 1
        while start < len(words) and not words[start].term and words[start].cue in ("", "article"):
            start += 1
        end = start
        while end < min(len(words), start + 4) and (words[end].term or _joins(words, end)):
            end += 1
        terms = terms_of(words[start:end])
        if terms and _is_measure(terms, deliberate=word.cue == "add"):
            article = words[at + 1].word if words[at + 1].word in ("a", "an", "um", "uma") else ""
            if article in ("a", "an") and language == "en":
                article = "an" if words[start].word[0] in "aeio" else "a"
            yield f"{article} {sentence[words[start].start : words[end - 1].end]}".strip(), terms, denied


def _joins(words: list[Token], at: int) -> bool:
    """As in "chave de idempotência"."""
    return words[at].word == "de" and at + 1 < len(words) and bool(words[at + 1].term)


def _is_measure(terms: list[str], deliberate: bool) -> bool:
    known = vocabulary()
    if known.safeguards.intersection(terms):
        return True
    return deliberate and "test" not in terms and len(terms) > 1 and not known.general.issuperset(terms)


def places(sentence: str, words: list[Token], language: str, measure: list[str]) -> Iterator[str]:
    """Such as `webhook|refund|webhook`: a kind of place, which one it is, and the kind as it was written."""
    named = [word for word in words if word.cue != "of" and not (language == "pt" and word.cue == "article")]
    for first, second in pairwise(named):
        kind, which = (first, second) if language == "pt" else (second, first)
        if kind.term and which.term and kind.term not in measure and which.term not in measure:
            yield _place(kind.term, which.term, sentence[kind.start : kind.end])
    for word in named:
        if len(word.term) > 3 and is_wide(word.term):
            yield _place(word.term[-2:], word.term[:-2], word.term[-2:])


def _place(*parts: str) -> str:
    return "|".join("_".join(part.replace("|", " ").split())[:30] for part in parts)


def about(found: Iterable[str]) -> str:
    return " ".join(list(dict.fromkeys(found))[:_PLACES])


def practices(signals: list[Signal]) -> Iterator[tuple[str, str, list[Signal]]]:
    """Each practice's key, wording and evidence, from signals in time order."""
    by_measure: dict[str, list[Signal]] = defaultdict(list)
    for signal in signals:
        key = _key((signal.want or signal.avoid).split())
        if signal.want:
            by_measure[key].append(signal)
        else:  # taken out again, or ruled out: what came before no longer counts
            by_measure.pop(key, None)
    for key, taken in by_measure.items():
        if len({signal.session for signal in taken}) >= SESSIONS and (found := _same_kind_of_place(taken)):
            place, evidence = found
            yield key, _wording(evidence, place), evidence


def _key(terms: list[str]) -> str:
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
    for kind, seen in sorted(by_kind.items(), key=lambda item: -len({signal.session for signal, _, _ in item[1]})):
        firsts: dict[str, str] = {}
        for signal, which, _ in seen:
            firsts.setdefault(signal.session, which)
        vague = kind in ("file", "code", "test", "function", "error") or kind.isdigit()
        if len(set(firsts.values())) >= SESSIONS and 2 * len(firsts) >= sessions and not vague:
            word = Counter(word for _, _, word in seen).most_common(1)[0][0].replace("_", " ")
            return word, list(dict.fromkeys(signal for signal, _, _ in seen))
    return None


def _wording(evidence: list[Signal], place: str) -> str:
    texts = Counter(signal.text for signal in evidence)
    measure = max(texts, key=lambda text: (texts[text], -len(text)))
    language = next(signal.choice for signal in evidence if signal.text == measure) or language_of(measure)
    if language == "zh":
        return f"{place}一律要加{measure}。"
    if language == "pt":
        return f"Sempre use {measure} em cada {place.removesuffix('s')}."
    return f"Always use {measure} in {_plural(place)}."


def _plural(word: str) -> str:
    if word.endswith("y") and word[-2:-1] not in "aeiou":
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("ss", "x", "ch", "sh")) else "" if word.endswith("s") else "s")
