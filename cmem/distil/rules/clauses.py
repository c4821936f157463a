"""A sentence's clauses, and what each asks for and against."""

from typing import NamedTuple

from cmem.distil.rules.evidence import CORRECTION, LASTING, REQUEST
from cmem.distil.tokeniser import Token, terms_of
from cmem.text import pattern

SCOPES = ("before", "after", "when", "for", "in", "if", "antes", "antes_de", "quando", "pra", "para", "em")
EVERY = ("every", "every_time", "each_time", "whenever", "todo", "toda", "toda_vez_que", "sempre_que", "所_有", "每_个")
_ASKS = ("use", "add", "verb", "wrap")
_LEADS = ("filler", "standing", "again", "and", ",")
_EXCEPTIONS = ("except", "unless", "exceto", "salvo")
_GENERAL_SHOULD = ("should", "belong", "belongs", "go_in", "live_in", "要", "应_该", "vao_em")
_PAST = r"\w\w+(?:[^e]ed|ing|ou|eu|iu)$|(?:ran|wrote|left|made|did|took|went|broke|gave|used|fez|pos)$"
_FINITE = frozenset(("is", "are", "was", "were", "has", "have", "had", "found", "esta", "estao", "foi", "tem"))
_VAGUE = ("make", "get", "take", "go", "do", "let", "show", "start", "end", "create", "open", "move", "tell")
_SWAPS = ("with", "for", "to", "into", "por", "para", "pra", "pelo", "pela")
_REASONS = frozenset(("because", "since", "so", "otherwise", "porque", "pois", "senao", "因_为", "否_则"))
_CONTRASTS = ("not", "and_not", "e_nao", "而_不_是", "never", "nunca", "nao")
_FORCES = frozenset(("always", "never", "dont", "banned", "no", "must", "should"))
_ALWAYS = {"en": "Always ", "pt": "Lembre-se sempre de ", "zh": "记得"}


class Clause(NamedTuple):
    strength: int
    want: list[Token]
    avoid: list[Token]
    blames: bool = False
    start: int = 0  # of its wording, after any lead-in
    prefix: str = ""
    subject: tuple[Token, ...] = ()


def clauses_of(words: list[Token], language: str) -> list[tuple[list[Token], Clause]]:
    parts = _split(words, language)
    standing = "standing" in [word.cue for word in words]
    found = [_clause(part, language, standing) for part in parts]
    for at in range(1, len(parts)):
        part, clause, previous = parts[at], found[at], parts[at - 1]
        if found[at - 1]:
            if part[0].word in _EXCEPTIONS or part[0].word.startswith(("除非", "除了")):
                found[at] = Clause(CORRECTION, [], [], start=part[0].start)  # without it the wording would say too much
        elif clause and part[0].word in _CONTRASTS and _only_names(part[1:]):
            # "pnpm, not npm" is a correction; "it was cached on the first run, not the second" is not.
            if len(terms_of(previous)) <= 3 and not any(map(_past, previous[1:])):
                found[at - 1] = Clause(CORRECTION, previous, [], start=previous[0].start)
            else:
                found[at] = None
        elif clause and previous[0].word in SCOPES and len(previous) < 7:  # "before committing, run the linter"
            want, avoid = (previous, []) if clause.want else ([], previous)
            found[at - 1] = Clause(clause.strength, want, avoid, clause.blames, previous[0].start)
    return [(part, clause) for part, clause in zip(parts, found, strict=True) if clause]


def _split(words: list[Token], language: str) -> list[list[Token]]:
    """At punctuation, before a reason, and at an "and" that opens another instruction."""
    parts, start = [], 0
    for at, word in enumerate(words):
        joins = word.cue == "and" and at + 1 < len(words) and words[at + 1].cue in ("never", "dont", "always", "we")
        reason = word.word in _REASONS and (word.word, language) != ("so", "pt")  # where it is "só", only
        if word.cue == "," or joins or reason:
            parts.append(words[start:at])
            start = at + 1
    return [part for part in (*parts, words[start:]) if part]


def _only_names(words: list[Token]) -> bool:
    return len(words) < 5 and all(word.cue in ("", "article", "link", "of") for word in words)


def _clause(part: list[Token], language: str, standing: bool) -> Clause | None:
    """What one clause asks for and against, told by its first cue."""
    lead = 0
    while lead < len(part) and part[lead].cue in _LEADS:
        lead += 1
    body = part[lead:]
    if not body:
        return None
    if body[0].cue == "remember":
        return _reminder(body, language)
    start = next((word.start for word in part[:lead] if word.word in EVERY), body[0].start)
    cues = [word.cue for word in body]
    for at, cue in enumerate(cues):
        if cue not in _FORCES:
            continue
        following = cues[at + 1] if at + 1 < len(cues) else ""
        if cue in ("dont", "no", "never") and following == "state":  # "I don't know"
            return None
        strength, wanted = _force(body, at, language)
        if strength is None:
            continue
        if following == "never":  # "must never"
            return _sides(LASTING, body, False, at + 1)._replace(start=start)
        subject = () if cue == "banned" or cues[0] in _ASKS else tuple(body[:at])
        clause = _sides(LASTING if "always" in cues else strength, body, wanted, at)
        return clause._replace(start=start, subject=subject)
    again = "again" in cues or any(word.cue == "again" for word in part[:lead])
    if _complains(body, again):
        return _sides(CORRECTION, body, False)._replace(blames=True)
    return _request(body, start, language, standing)


def _reminder(body: list[Token], language: str) -> Clause | None:
    reminds, *rest = body
    if not rest:
        return None
    does = language == "zh" or reminds.word.endswith(("_to", "_de"))
    states = reminds.word.endswith(("that", "que")) or rest[0].cue in ("we", *_ASKS)
    blames = not does and not states  # "you forgot the changelog" cannot stand as an instruction
    prefix = _ALWAYS[language] if does else ""
    return _sides(LASTING, rest, True)._replace(start=rest[0].start, prefix=prefix, blames=blames)


def _complains(body: list[Token], again: bool) -> bool:
    first = body[0]
    if first.cue == "you":
        return again or (len(body) > 1 and (_past(body[1]) or body[1].word in ("put", "set")))
    # "Run it again" asks, and "it is broken again" reports.
    return first.cue == "blame" or (again and not _commands(first) and _FINITE.isdisjoint(word.word for word in body))


def _commands(word: Token) -> bool:
    return word.cue in (*_ASKS, "remove", "replace") and not _past(word) and not word.word.endswith("s")


def _request(body: list[Token], start: int, language: str, standing: bool) -> Clause | None:
    """A clause with no word that instructs."""
    cues = [word.cue for word in body]
    first = cues[0]
    if first == "replace" or "swap" in cues:
        turn = next((at for at, word in enumerate(body) if word.cue == "swap" or word.word in _SWAPS), None)
        return None if turn is None else Clause(REQUEST, body[turn:], body[:turn], start=start)
    if first == "remove" or (language == "zh" and "remove" in cues):
        return Clause(REQUEST, [], body, start=start)
    if first == "without" and language == "pt":
        return Clause(CORRECTION, [], body, start=start)
    if first == "we" and len(body) > 1:
        verb = body[1]
        if (verb.cue in ("use", "verb") or verb.word == "only") and not _past(verb):
            return None if verb.word in _VAGUE else _sides(CORRECTION, body, True)._replace(start=start)
    loose = language == "zh" and not {"use", "add", "verb"}.isdisjoint(cues)  # its verb may stand anywhere
    if _commands(body[0]) or loose or first == "instead" or "should" in cues:
        return _sides(REQUEST, body, True)._replace(start=start)
    habit = standing and len(body) <= 10 and not any(_past(word) or word.word == "i" for word in body[:2])
    return _sides(REQUEST, body, True)._replace(blames=True) if habit else None


def _past(word: Token) -> bool:
    return word.word not in ("string", "logging") and bool(pattern(_PAST).match(word.word))


def _force(body: list[Token], at: int, language: str) -> tuple[int | None, bool]:
    """How strongly the word at `at` instructs, and whether for or against. In "it never loads" it does not."""
    cue, word = body[at].cue, body[at].word
    before = body[at - 1].cue if at else ""
    after = body[at + 1] if at + 1 < len(body) else None
    addressed = at == 0 or before in ("we", "should", "must", "filler", "use") or body[at - 1].word == "i"
    addressed = addressed or language == "zh"
    if cue == "banned":
        return LASTING, False
    if after is None:
        return None, True
    if cue in ("always", "never"):
        plain = after.cue in _ASKS and not after.word.endswith("s") and before != "link"
        return (LASTING if (addressed or plain) and not _past(after) else None), cue == "always"
    if cue == "dont":
        modal = word.startswith(("must", "should", "nao_", "i_", "we_")) or before == "you"
        cannot = word == "不_能" and body[-1].word == "了"
        halts = word in ("stop", "quit") and not after.word.endswith("ing") and after.word != "with"
        return (CORRECTION if (addressed or modal) and not cannot and not halts else None), False
    if cue == "no":
        reports = after.cue in ("you", "we") or after.word == "i" or any(each.word in _FINITE for each in body)
        return (CORRECTION if addressed and not reports and language != "zh" else None), False
    if cue == "must":
        guesses = any(each.word in ("really", "been") for each in body[at : at + 3])  # "that must have been"
        return (
            CORRECTION if not guesses and (addressed or word not in ("ensure", "make_sure", "prefer")) else None
        ), True
    if before == "you" and word in ("should", "need"):
        return CORRECTION, True
    # "Errors should be logged" is general, while "we should" and "this should" are about the task at hand.
    general = at and body[0].term and word in _GENERAL_SHOULD
    return (CORRECTION if general else None), True


def _sides(strength: int, body: list[Token], wanted: bool, cue_at: int = 0) -> Clause:
    """Words such as "instead of" turn the rest of a clause to the other side."""
    sides: dict[bool, list[Token]] = {True: [], False: []}
    prefers = any("prefer" in word.word or "rather" in word.word for word in body)
    for at, word in enumerate(body):
        against = word.cue in ("instead", "no", "never") or (prefers and word.word in ("over", "than"))
        if at > cue_at and ((wanted and against) or word.cue == "without" or (not wanted and word.cue == "swap")):
            wanted = not wanted
            strength = strength if word.cue == "without" else max(strength, CORRECTION)
        elif word.word in ("out", "out_of") and body[0].word in ("take", "keep", "leave", "get"):
            sides, wanted = {True: [], False: sides[True] + sides[False]}, False
        elif at == 0 and word.cue == "instead":
            wanted = False
        sides[wanted].append(word)
    return Clause(strength, sides[True], sides[False])
