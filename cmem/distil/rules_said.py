"""Instructions and complaints in a sentence that a person typed."""

from typing import NamedTuple

from cmem.distil.rules_tokens import Token, pattern, terms_of

_ASKS = ("use", "add", "verb", "wrap")
_LEADS = ("filler", "standing", "again", "and", ",")
_PAST = r"\w+(?:ed|ing|ou|eu|iu)$|(?:ran|wrote|put|left|made|did|took|went|set|broke|fez|pos)$"
_SWAPS = ("with", "for", "to", "into", "por", "para", "pra", "pelo", "pela")
_ALWAYS = {"en": "Always ", "pt": "Lembre-se de ", "zh": "记得"}
_TRAILING = r"(?i)(?:[\s,，]+(?:please|pls|here|again|too|anymore|thanks|por favor|aqui|de novo|também)|[了吧啊哦])+$"


class Clause(NamedTuple):
    strength: int
    want: list[Token]
    avoid: list[Token]
    blames: bool = False
    start: int = 0  # of its wording, after any lead-in
    prefix: str = ""


class Said(NamedTuple):
    strength: int
    text: str
    want: list[str]
    avoid: list[str]
    choice: list[str]
    blames: bool  # it only complains


def said(sentence: str, words: list[Token], language: str) -> Said | None:
    cues = {word.cue for word in words}
    if "once" in cues:
        return None
    asked = sentence.endswith(("?", "？", "吗")) and words[0].word not in ("can_you", "could_you", "would_you", "pode")
    lasting = "standing" in cues or "again" in cues
    clauses: list[tuple[list[Token], Clause]] = []
    for part in _split(words):
        clause = _clause(part, language, "standing" in cues)
        if clause is None and clauses and clauses[-1][1].avoid and part[0].cue == "" and len(part) < 4:
            clause = Clause(0, [], [], start=part[0].start)  # the rest of a list, or a short reason
        if clause and (clause.blames or not asked):
            clauses.append((part, clause))
    # A plain request counts beside an instruction only as the alternative to what that forbids.
    if any(clause.strength for _, clause in clauses) and not any(clause.avoid for _, clause in clauses):
        clauses = [(part, clause) for part, clause in clauses if clause.strength]
    want = terms_of([word for _, clause in clauses for word in clause.want])
    avoid = [term for term in terms_of([word for _, clause in clauses for word in clause.avoid]) if term not in want]
    if not want and not avoid:
        return None
    strength = max(clause.strength for _, clause in clauses)
    corrects = words[0].word in ("no", "nope", "nao", "不_对") or bool(want and avoid)
    strength = 2 if lasting and (strength or "standing" in cues) else max(strength, corrects)
    told = [(part, clause) for part, clause in clauses if not clause.blames and (clause.want or clause.avoid)]
    pieces = (clause.prefix + sentence[clause.start : part[-1].end] for part, clause in told)
    text = ("，" if language == "zh" else ", ").join(pattern(_TRAILING).sub("", _closed(piece)) for piece in pieces)
    choice = [term for part, clause in told for term in _choice(part, clause)]
    return Said(strength, text, want, avoid, choice, not told)


def _closed(piece: str) -> str:
    """Punctuation ends a clause, so `print()` and a quotation lose their ends."""
    return piece + '"' * (piece.count('"') % 2)


def _split(words: list[Token]) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    for word, following in zip(words, [*words[1:], words[-1]], strict=True):
        joins = word.cue == "and" and following.cue in ("never", "dont", "always", "we")
        if word.cue == "," or joins or word.word in ("because", "since", "porque", "pois", "otherwise", "senao"):
            parts.append([])
        else:
            parts[-1].append(word)
    return [part for part in parts if part]


def _clause(part: list[Token], language: str, standing: bool) -> Clause | None:
    """What one clause asks for and against, told by its first cue."""
    lead = next((at for at, word in enumerate(part) if word.cue not in _LEADS), len(part))
    body = part[lead:]
    if not body:
        return None
    start = next((word.start for word in part[:lead] if word.word in ("every", "todo", "toda", "所_有")), body[0].start)
    first, cues = body[0].cue, [word.cue for word in body]
    rest = body[1:]
    if first == "remember":
        prefix = _ALWAYS[language] if language == "zh" or body[0].word.endswith(("_to", "_de")) else ""
        return _sides(2, rest, True)._replace(start=rest[0].start, prefix=prefix) if rest else None
    for at, word in enumerate(body):
        after = body[at + 1] if at + 1 < len(body) else None
        if after and after.cue == "state" and word.cue in ("dont", "no", "never"):
            return None
        strength, wanted = _force(body, at, language)
        if strength is not None:
            if wanted and "never" in cues[at:] and cues.index("never") == at + 1:
                strength, wanted = 2, False
            return _sides(2 if "always" in cues else strength, body, wanted, at)._replace(start=start)
    blamed = first == "you" and rest and pattern(_PAST).match(rest[0].word)
    if (
        first == "blame"
        or blamed
        or (first not in (*_ASKS, "remove", "replace") and any(w.cue == "again" for w in part))
    ):
        return _sides(1, body, False)._replace(blames=True)
    if first == "replace" or "swap" in cues:
        turn = next((at for at, word in enumerate(body) if word.cue == "swap" or word.word in _SWAPS), None)
        return None if turn is None else Clause(0, body[turn:], body[:turn], start=start)
    if first == "remove" or (language == "zh" and "remove" in cues):
        return Clause(0, [], body, start=start)
    if first == "we" and rest and (rest[0].cue in _ASKS or rest[0].word == "only"):
        return _sides(1, body, True)._replace(start=start)
    if first in _ASKS or standing or "should" in cues or "instead" in cues or (language == "zh" and "use" in cues):
        return _sides(0, body, True)._replace(start=start)
    return None


def _force(body: list[Token], at: int, language: str) -> tuple[int | None, bool]:
    """How strongly the word at `at` instructs, and whether for or against. In "it never loads" it does not."""
    cue = body[at].cue
    before = body[at - 1].cue if at else ""
    after = body[at + 1].cue if at + 1 < len(body) else ""
    addressed = at == 0 or before in ("we", "should", "must", "filler") or language == "zh"
    if cue in ("always", "never") and (addressed or (after in _ASKS and not body[at + 1].word.endswith(("s", "ed")))):
        return 2, cue == "always"
    if cue == "dont":
        modal = body[at].word.startswith(("must", "should", "nao_", "i_", "we_")) or before == "you"
        cannot = body[at].word == "不_能" and body[-1].word == "了"
        return (1 if (addressed or modal) and not cannot else None), False
    if cue == "banned":
        return 2, False
    if cue == "no" and addressed and after not in ("you", "we") and at + 1 < len(body):
        return (1 if language != "zh" else None), False
    if cue == "must":
        return 1, True
    # "Errors should be logged" is general, while "we should" and "this should" are about the task at hand.
    if cue == "should" and at and body[0].term and body[at].word in ("should", "要", "应_该", "deveriam"):
        return 1, True
    return None, True


def _sides(strength: int, body: list[Token], wanted: bool, cue_at: int = 0) -> Clause:
    """Words such as "instead of" turn the rest of a clause to the other side."""
    sides: dict[bool, list[Token]] = {True: [], False: []}
    prefers = any("prefer" in word.word for word in body)
    for at, word in enumerate(body):
        against = word.cue in ("instead", "no", "never") or (prefers and word.word == "over")
        if at > cue_at and ((wanted and against) or word.cue == "without" or (not wanted and word.cue == "swap")):
            wanted, strength = not wanted, max(strength, int(word.cue != "without"))
        elif at == 0 and word.cue == "instead":
            wanted, strength = False, max(strength, 1)
        sides[wanted].append(word)
    return Clause(strength, sides[True], sides[False])


def _choice(part: list[Token], clause: Clause) -> list[str]:
    """The object of "use"."""
    at = next((at for at, word in enumerate(clause.want) if word.cue == "use"), len(part))
    chosen = []
    for word in clause.want[at + 1 :]:
        if word.cue not in ("", "article"):
            break
        chosen.append(word)
    return terms_of(chosen)
