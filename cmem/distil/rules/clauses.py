"""A sentence's clauses, and what each asks for and against."""

from typing import NamedTuple

from cmem.distil.rules.tokenising import Token, pattern, terms_of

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
_REASONS = ("because", "since", "so", "otherwise", "porque", "pois", "senao", "因_为", "否_则")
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
    parts: list[list[Token]] = [[]]
    for word, following in zip(words, [*words[1:], words[-1]], strict=True):
        joins = word.cue == "and" and following.cue in ("never", "dont", "always", "we")
        if word.cue == "," or joins or (word.word in _REASONS and (word.word, language) != ("so", "pt")):
            parts.append([])
        else:
            parts[-1].append(word)
    parts = [part for part in parts if part]
    standing = any(word.cue == "standing" for word in words)
    found = [_clause(part, language, standing) for part in parts]
    for at, part in enumerate(parts):
        clause, previous = found[at], parts[at - 1]
        if at and found[at - 1] and (part[0].word in _EXCEPTIONS or part[0].word.startswith(("除非", "除了"))):
            found[at] = Clause(1, [], [], start=part[0].start)  # without it the wording would say too much
        if not (at and clause) or found[at - 1]:
            continue
        short = len(terms_of(previous)) <= 3 and not any(map(_past, previous[1:]))
        if part[0].word in ("not", "and_not", "e_nao", "而_不_是", "never", "nunca", "nao") and _only_names(part[1:]):
            # "pnpm, not npm" is a correction; "it was cached on the first run, not the second" is not.
            found[at - 1] = Clause(1, previous, [], start=previous[0].start) if short else None
            found[at] = clause if short else None
        elif previous[0].word in SCOPES and len(previous) < 7:  # "before committing, run the linter"
            side = (previous, []) if clause.want else ([], previous)
            found[at - 1] = Clause(clause.strength, *side, clause.blames, previous[0].start)
    return [(part, clause) for part, clause in zip(parts, found, strict=True) if clause]


def _only_names(words: list[Token]) -> bool:
    return len(words) < 5 and all(word.cue in ("", "article", "link", "of") for word in words)


def _clause(part: list[Token], language: str, standing: bool) -> Clause | None:
    """What one clause asks for and against, told by its first cue."""
    lead = next((at for at, word in enumerate(part) if word.cue not in _LEADS), len(part))
    body = part[lead:]
    if not body:
        return None
    start = next((word.start for word in part[:lead] if word.word in EVERY), body[0].start)
    first, rest, cues = body[0].cue, body[1:], [word.cue for word in body]
    if first == "remember":
        if not rest:
            return None
        does = language == "zh" or body[0].word.endswith(("_to", "_de"))
        states = body[0].word.endswith(("that", "que")) or rest[0].cue in ("we", *_ASKS)
        blames = not does and not states  # "you forgot the changelog" cannot stand as an instruction
        return _sides(2, rest, True)._replace(start=rest[0].start, prefix=_ALWAYS[language] * does, blames=blames)
    for at, word in enumerate(body):
        if word.cue in ("dont", "no", "never") and "state" in cues[at + 1 : at + 2]:
            return None
        strength, wanted = _force(body, at, language)
        if strength is not None:
            if "never" in cues[at + 1 : at + 2]:
                return _sides(2, body, False, at + 1)._replace(start=start)
            clause = _sides(2 if "always" in cues else strength, body, wanted, at)
            return clause._replace(
                start=start, subject=() if word.cue == "banned" or body[0].cue in _ASKS else tuple(body[:at])
            )
    commands = first in (*_ASKS, "remove", "replace") and not _past(body[0]) and not body[0].word.endswith("s")
    again = any(word.cue == "again" for word in part) and not commands
    again = again and (first == "you" or _FINITE.isdisjoint(word.word for word in body))  # "it is broken again"
    if first == "blame" or again or (first == "you" and rest and (_past(rest[0]) or rest[0].word in ("put", "set"))):
        return _sides(1, body, False)._replace(blames=True)
    if first == "replace" or "swap" in cues:
        turn = next((at for at, word in enumerate(body) if word.cue == "swap" or word.word in _SWAPS), None)
        return None if turn is None else Clause(0, body[turn:], body[:turn], start=start)
    if first == "remove" or (language == "zh" and "remove" in cues):
        return Clause(0, [], body, start=start)
    if first == "without" and language == "pt":
        return Clause(1, [], body, start=start)
    if first == "we" and rest and (rest[0].cue in ("use", "verb") or rest[0].word == "only") and not _past(rest[0]):
        return None if rest[0].word in _VAGUE else _sides(1, body, True)._replace(start=start)
    habit = standing and len(body) <= 10 and not any(_past(word) or word.word == "i" for word in body[:2])
    loose = language == "zh" and not {"use", "add", "verb"}.isdisjoint(cues)
    if commands or loose or first == "instead" or "should" in cues:
        return _sides(0, body, True)._replace(start=start)
    return _sides(0, body, True)._replace(blames=True) if habit else None


def _past(word: Token) -> bool:
    return word.word not in ("string", "logging") and bool(pattern(_PAST).match(word.word))


def _force(body: list[Token], at: int, language: str) -> tuple[int | None, bool]:
    """How strongly the word at `at` instructs, and whether for or against. In "it never loads" it does not."""
    cue, word = body[at].cue, body[at].word
    if cue not in ("always", "never", "dont", "banned", "no", "must", "should"):
        return None, True
    before = body[at - 1].cue if at else ""
    after = body[at + 1] if at + 1 < len(body) else None
    addressed = at == 0 or before in ("we", "should", "must", "filler", "use") or body[at - 1].word == "i"
    addressed = addressed or language == "zh"
    if cue == "banned":
        return 2, False
    if after is None:
        return None, True
    if cue in ("always", "never"):
        plain = after.cue in _ASKS and not after.word.endswith("s") and before != "link"
        return (2 if (addressed or plain) and not _past(after) else None), cue == "always"
    if cue == "dont":
        modal = word.startswith(("must", "should", "nao_", "i_", "we_")) or before == "you"
        cannot = word == "不_能" and body[-1].word == "了"
        halts = word in ("stop", "quit") and not after.word.endswith("ing") and after.word != "with"
        return (1 if (addressed or modal) and not cannot and not halts else None), False
    if cue == "no":
        reports = after.cue in ("you", "we") or after.word == "i" or any(each.word in _FINITE for each in body)
        return (1 if addressed and not reports and language != "zh" else None), False
    if cue == "must":
        guesses = any(each.word in ("really", "been") for each in body[at : at + 3])  # "that must have been"
        return (1 if not guesses and (addressed or word not in ("ensure", "make_sure", "prefer")) else None), True
    if before == "you" and word in ("should", "need"):
        return 1, True
    # "Errors should be logged" is general, while "we should" and "this should" are about the task at hand.
    general = at and body[0].term and word in _GENERAL_SHOULD
    return (1 if general else None), True


def _sides(strength: int, body: list[Token], wanted: bool, cue_at: int = 0) -> Clause:
    """Words such as "instead of" turn the rest of a clause to the other side."""
    sides: dict[bool, list[Token]] = {True: [], False: []}
    prefers = any("prefer" in word.word or "rather" in word.word for word in body)
    for at, word in enumerate(body):
        against = word.cue in ("instead", "no", "never") or (prefers and word.word in ("over", "than"))
        if at > cue_at and ((wanted and against) or word.cue == "without" or (not wanted and word.cue == "swap")):
            wanted, strength = not wanted, max(strength, int(word.cue != "without"))
        elif word.word in ("out", "out_of") and body[0].word in ("take", "keep", "leave", "get"):
            sides, wanted = {True: [], False: sides[True] + sides[False]}, False
        elif at == 0 and word.cue == "instead":
            wanted = False
        sides[wanted].append(word)
    return Clause(strength, sides[True], sides[False])
