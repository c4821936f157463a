"""The instruction or complaint in a sentence that a person typed, and its wording as a rule."""

from typing import NamedTuple

from cmem.distil.rules.clauses import EVERY, SCOPES, Clause, clauses_of
from cmem.distil.rules.evidence import CORRECTION, LASTING, REQUEST
from cmem.distil.tokeniser import CUT, Sentence, Token, terms_of
from cmem.text import pattern

_REQUESTS = ("can_you", "could_you", "would_you", "pode")
_ASIDES = (
    r"(?i)[\s,，]+(?:please|pls|for this$|here|again|too|anymore|thanks|por favor|aqui|de novo|também)\b"
    r"|\s*[了吧啊哦]$|请(?![求假])"
)
_LONGEST = 26  # tokens in a rule

_Clauses = list[tuple[list[Token], Clause]]


class Said(NamedTuple):
    strength: int
    text: str
    want: list[str]
    avoid: list[str]
    subject: list[str]
    choice: list[str]
    blames: bool  # it only complains


_REMARK = Said(REQUEST, "", [], [], [], [], blames=True)


def said(sentence: Sentence) -> Said | None:
    text, words, language = sentence
    cues = {word.cue for word in words}
    if "once" in cues:
        return None
    clauses = clauses_of(words, language)
    if not clauses:
        return _REMARK
    if is_question(sentence):
        clauses = [(part, clause) for part, clause in clauses if clause.blames]
    # A plain request counts beside an instruction only as the alternative to what that forbids.
    if any(clause.strength for _, clause in clauses) and not any(clause.avoid for _, clause in clauses):
        clauses = [(part, clause) for part, clause in clauses if clause.strength]
    forbids = any(clause.strength and clause.avoid for _, clause in clauses)  # perhaps only "we don't do that"
    clauses = [(part, clause) for part, clause in clauses if terms_of(part)]
    want = terms_of([word for _, clause in clauses for word in clause.want])
    avoid = terms_of([word for _, clause in clauses for word in clause.avoid])
    avoid = [term for term in avoid if term not in want]
    if not want and not avoid:
        return _REMARK._replace(strength=CORRECTION) if forbids else _REMARK
    strength = max(clause.strength for _, clause in clauses)
    if "standing" in cues or words[0].word == "any" or ("again" in cues and strength and want):
        strength = min(strength + 1, LASTING)
    elif (want and avoid) or (words[0].word in ("no", "nope", "nao", "不_对") and words[1].cue == ","):
        strength = max(strength, CORRECTION)
    told = [(part, clause) for part, clause in clauses if not clause.blames]
    choice = [term for _, clause in told for term in _choice(clause)]
    subject = terms_of([word for _, clause in told for word in clause.subject])
    return Said(strength, _wording(text, told, language), want, avoid, subject, choice, not told)


def is_question(sentence: Sentence) -> bool:
    """Not a polite request, nor a statement that ends in ", ok?"."""
    if not sentence.text.endswith(("?", "？", "吗")):
        return False
    words = sentence.words
    tagged = len(words) > 2 and words[-2].cue == "," and len(words[-1].word) < 6
    return not tagged and not any(word.word in _REQUESTS for word in words[:3])


def joined(first: Said, second: Said, language: str) -> Said | None:
    """What is ruled out in one sentence and what to do instead in the next are one instruction."""
    if not (first.strength and first.avoid and not first.want and second.want and not second.avoid):
        return None
    pieces = filter(None, [first.text, second.text[:1].lower() + second.text[1:]])
    text = ("；" if language == "zh" else "; ").join(pieces)
    avoid = [term for term in first.avoid if term not in second.want]
    return Said(max(first.strength, second.strength), text, second.want, avoid, first.subject, second.choice, False)


def _wording(sentence: str, told: _Clauses, language: str) -> str:
    """Empty if it cannot stand as a rule. A task, such as replacing this with that, only bears one out."""
    kept = _rule_clauses(told)
    if not kept or not _commands(*kept[0], language) or sum(len(part) for part, _ in kept) > _LONGEST:
        return ""
    text = ("，" if language == "zh" else ", ").join(_piece(sentence, *each) for each in kept)
    return "" if CUT in text else text


def _rule_clauses(told: _Clauses) -> _Clauses:
    """From the first firm one on."""
    for at, (part, clause) in enumerate(told):
        if clause.strength or part[0].cue == "instead":
            leans = len(terms_of(part)) < 2 or len(part) < 4 or part[0].word == "not"  # on the request before it
            return told if leans else told[at:]
    return [] if any(word.cue in ("replace", "remove") for part, _ in told for word in part) else told


def _commands(part: list[Token], clause: Clause, language: str) -> bool:
    """Whether it opens as an instruction does. Thinking aloud, as in "I mean we need to", does not."""
    words = [word for word in part if word.start >= clause.start]
    if language == "zh" or clause.prefix or words[0].word in (*EVERY, *SCOPES):
        return not any(word.cue == "we" for word in words[1:]) or language != "en"
    if words[0].cue == "we":
        return words[1].cue in ("always", "never", "use", "verb") or words[1].word == "only"
    if clause.subject:
        plain = all(word.term or word.cue in ("", "article", "link", "of", "we", "should") for word in clause.subject)
        return plain and len(clause.subject) < 6 and any(word.term or word.cue == "we" for word in clause.subject)
    if not clause.strength and len(words) > 8:
        return False
    wonders = any(word.word in ("but", "if", "whether") for word in words[1:4])
    return not wonders and words[0].word not in ("check", "not", "id_like", "i_want", "quero")


def _piece(sentence: str, part: list[Token], clause: Clause) -> str:
    """A clause as it was typed, with the signs that follow its last word, as in `SELECT *`."""
    signs = pattern(r"[^\w,;:，；：—–(（.!?。！？]*").findall(sentence, part[-1].end)[0]
    piece = clause.prefix + sentence[clause.start : part[-1].end] + signs.rstrip(" -")
    return pattern(_ASIDES).sub("", piece if "(" in piece else piece.rstrip(")）"))


def _choice(clause: Clause) -> list[str]:
    """The object of "use"."""
    at = next((at for at, word in enumerate(clause.want) if word.cue == "use"), len(clause.want))
    chosen = []
    for word in clause.want[at + 1 :]:
        if word.cue not in ("", "article"):
            break
        chosen.append(word)
    return terms_of(chosen)
