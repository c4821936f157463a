"""Practices: one measure taken in several places of one kind, though nobody stated it as a rule."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from cmem.distil.rules.tokenising import Signal, Token, pattern, terms_of, vocabulary
from cmem.language import stem
from cmem.text import is_wide

SESSIONS = 3
_TAKES = ("add", "use", "should")
_DENIES = ("dont", "never", "remove", "instead")
_LACKS = ("no", "without", "once")
_MEANS = ("with", "inside", "behind", "com", "dentro", "create", "crie", "cria", "criei")
_HAS = ("a", "an", "um", "uma", "has", "tem")
_PLACES = 8


def measures(sentence: str, words: list[Token], language: str) -> Iterator[tuple[str, list[str], bool]]:
    """What the sentence adds: as written, as terms, and whether it is against it."""
    cues: set[str] = set()  # of this clause so far
    for at, word in enumerate(words):
        noun = word.cue == "remove" and at and words[at - 1].cue == "article"  # "a delete button"
        cues = set() if word.cue == "," else cues if noun else cues | {word.cue}
        takes = word.cue in (*_TAKES, "remove") or word.word in _MEANS or (word.cue == "link" and "wrap" in cues)
        takes = takes or word.word in _HAS
        if not takes or not cues.isdisjoint(_LACKS):
            continue
        denied = not cues.isdisjoint(_DENIES)
        start = at + 1
        while start < len(words) and not words[start].term and words[start].cue in ("", "article"):
            start += 1
        end = start
        while end < min(len(words), start + 4) and (words[end].term or _joins(words, end)):
            if end > start and pattern(r"\w{3,}ed$|taken$|built$").match(words[end].word):
                break  # "a key taken from the event"
            end += 1
        terms = terms_of(words[start:end])
        if terms and _is_measure(terms, deliberate=word.cue in ("add", "remove")):
            article = next((each.word for each in words[at : at + 2] if each.word in _HAS[:4]), "")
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
    named = any("_" in term or "." in term or term.isdigit() for term in terms)  # an identifier is one thing's name
    return deliberate and len(terms) > 1 and terms[-1] not in known.general and "test" not in terms and not named


def places(read: list[tuple[str, list[Token], str]], files: list[str], measure: list[str]) -> str:
    """Such as `webhook|refund|webhook`: a kind of place, which one it is, and the kind as it was written."""
    found = [place for each in read for place in _named(*each)]
    for name in (
        *(word.word for _, words, _ in read for word in words if word.term and not word.word.isalpha()),
        *files,
    ):
        parts = [part for part in pattern("[a-z]{3,}").findall(name.rsplit(".", 1)[0].lower()) if part != "src"][-3:]
        for first, second in pairwise(parts):  # hooks/refund.py or refund_hook.py
            found += [(stem(second), stem(first), second), (stem(first), stem(second), first)]
    kinds: dict[str, str] = {}
    for kind, which, word in found:
        if kind not in measure and which not in measure and len(kinds) < _PLACES and not which.isdigit():
            kinds.setdefault(kind, "|".join("_".join(part.replace("|", " ").split()) for part in (kind, which, word)))
    return " ".join(kinds.values())


def _named(sentence: str, words: list[Token], language: str) -> Iterator[tuple[str, str, str]]:
    named = [word for word in words if word.cue != "of" and not (language == "pt" and word.cue == "article")]
    for first, second in pairwise(named):
        kind, which = (first, second) if language == "pt" else (second, first)
        if kind.term and which.term:
            yield kind.term, which.term, sentence[kind.start : kind.end][:30]
    named = [word for word in named if word.cue != "article"]
    for kind, link, which in zip(named, named[1:], named[2:], strict=False):
        if kind.term and which.term and link.word == "for":
            yield kind.term, which.term, sentence[kind.start : kind.end][:30]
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
        vague = kind in ("file", "code", "test", "function", "error") or kind.isdigit()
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
    return word + ("es" if word.endswith(("ss", "x", "ch", "sh")) else "" if word.endswith("s") else "s")
