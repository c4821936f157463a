"""Rules: corrections and practices that recur in three sessions. A bad rule is worse than none.

`signals` looks at one turn, so that its result can be kept. `suggest` looks at a project's signals.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from cmem.distil.rules import practices
from cmem.distil.rules.corrections import Said, is_question, joined, said
from cmem.distil.rules.repeats import Claim, Repeats, claim_of
from cmem.distil.rules.tokenising import CUT, Signal, Token, language_of, pattern, sentences, terms_of, tokens
from cmem.distil.rules.wordlists import REPORTS_WORK
from cmem.model import Rule, Turn, make_id
from cmem.text import one_line

__all__ = ["Signal", "signals", "suggest"]

_LONGEST_PROMPT = 900  # characters outside code fences; more than this was pasted
_TERSE = 280
_PLAINLY = r"(?i)(?:we |a gente )?(?:always|never|do not|don.t|avoid|use|sempre|nunca|não|evite)\b|.*(?:一律|禁止|不要)"
_LONGEST_SENTENCE = 240
_MOST_TERMS = 12
_MOST_SIGNALS = 3
_REPLY = 400  # characters at each end of a reply, where it says what was done
_NOT_TYPED = r"(?m)\A\s*(?:/[\w:-]+(?:\s|\Z)|<[a-z][\w-]*[ >]|Base directory for this skill)|^#{1,4} \S"
_QUOTED = (
    r"(?ms)```.*?(?:```|\Z)|^(?:[ \t]*[>$❯|]| {4}|\t)[^\n]*"
    r"|(?:Error|Exception|[Ww]arning|fatal|error|ERROR|[Ee]rro|报错)[:：][^\n]*"
    r"|[\"“](?:[^\s\"“”]+ ){3,30}[^\s\"“”]+[\"”]"
)
_VERBS = tuple(verb.replace("_", " ") for verb in REPORTS_WORK.split())

_Sentence = tuple[str, list[Token]]


def signals(turn: Turn, before: Sequence[Turn] = ()) -> list[Signal]:
    """What this turn could be evidence for. `before` holds the session's last few turns."""
    prompt = turn.prompt[:20_000]
    if turn.headless or pattern(_NOT_TYPED).search(prompt):
        return []
    prompt = pattern(_QUOTED).sub(CUT, prompt)
    if len(prompt) > _LONGEST_PROMPT:
        return []
    language = language_of(prompt)
    last_reply = before[-1].reply[-20_000:] if before else ""
    # A sentence of the agent's, pasted back, is not the user's instruction.
    typed = _tokenised((s for s in sentences(prompt) if len(s) < 30 or s not in last_reply), language)
    blank = Signal(turn.id, turn.session, turn.time, "said", 0, "", "")
    told = sorted(_instructions(blank, typed, language), key=lambda signal: (-signal.strength, signal.kind != "said"))
    if len(prompt) > _TERSE:  # in a long prompt, a "must" or a "not" is mostly about the task at hand
        told = [s if pattern(_PLAINLY).match(s.text) else s._replace(strength=-1, text="") for s in told]
    told = [signal for signal in told if signal.strength > 0] or told[:1]
    return [*told[:_MOST_SIGNALS], *_measures(blank, typed, language, turn)]


def suggest(signals: Iterable[Signal], settled: Sequence[Rule] = ()) -> list[Rule]:
    """Pending rules, the best supported first. `settled` are those already approved or rejected."""
    ordered = sorted(signals, key=lambda signal: (signal.time, signal.turn))
    repeats = Repeats([signal for signal in ordered if signal.kind != "done"])
    found: list[tuple[Rule, list[Claim]]] = []
    for text, group in repeats.groups():
        first = group[0].signal  # later evidence leaves it first, so the id lasts
        rule = Rule(make_id("r", first.turn, first.want, first.avoid), text, _turns(claim.signal for claim in group))
        found.append((rule, group))
    for key, text, evidence in practices.practices([signal for signal in ordered if signal.kind == "done"]):
        rule = Rule(make_id("r", "practice", key), text, _turns(evidence))
        if not any(_overlap(rule, other) for other, _ in found):
            found.append((rule, _claims(text)))
    known = [(rule, _claims(rule.text)) for rule in settled]
    pending = (rule for rule, group in found if not any(_same(repeats, rule, group, *other) for other in known))
    return sorted(pending, key=lambda rule: -len(rule.evidence))


def _tokenised(some: Iterable[str], language: str) -> list[_Sentence]:
    short = (one_line(sentence) for sentence in some if len(sentence) <= _LONGEST_SENTENCE)
    return [(sentence, words) for sentence in short if (words := tokens(sentence, language))]


def _instructions(blank: Signal, typed: list[_Sentence], language: str) -> Iterator[Signal]:
    every: list[Said | None] = [said(sentence, words, language) for sentence, words in typed]
    for index, (_, words) in enumerate(typed):
        found, following = every[index], every[index + 1] if index + 1 < len(every) else None
        if found and following and (both := joined(found, following, language)):
            found, every[index + 1] = both, None
        asks = is_question(*typed[index]) and not (found and found.strength)
        if not found or asks or len(found.want) + len(found.avoid) > _MOST_TERMS:
            continue
        around = terms_of([word for _, some in typed[max(index - 1, 0) : index + 2] for word in some])
        if not around:
            continue
        yield blank._replace(
            kind="blamed" if found.blames else "said",
            strength=found.strength,
            text=found.text if found.strength else "",
            want=" ".join(found.want),
            avoid=" ".join(found.avoid),
            about=" ".join([term for term in around if term not in found.want + found.avoid][:_MOST_TERMS]),
            subject=" ".join(found.subject),
            choice=" ".join(found.choice),
            wording=make_id("", *(word.word for word in words if not word.word.isdigit()))[:6],
        )


def _measures(blank: Signal, typed: list[_Sentence], language: str, turn: Turn) -> list[Signal]:
    reply = turn.reply if len(turn.reply) < 2 * _REPLY else f"{turn.reply[:_REPLY]}\n{turn.reply[-_REPLY:]}"
    lower = reply.lower()
    starts = sorted(at + 1 for verb in _VERBS if (at := lower.find(verb)) >= 0)[:2]
    # A short reply opens with what was done, whatever its verbs.
    opening = islice(sentences(reply), 2 if len(turn.reply) <= _REPLY else int(len(turn.reply) <= 2 * _REPLY))
    reports = dict.fromkeys([*opening, *(_sentence_at(reply, at) for at in starts)])
    spoken = language_of(reply) if reports and language == "en" else language
    read = [(sentence, words, language) for sentence, words in typed if not is_question(sentence, words)]
    read += [(sentence, words, spoken) for sentence, words in _tokenised(reports, spoken)]
    found: dict[str, Signal] = {}
    for sentence, words, tongue in read:
        for text, terms, denied in practices.measures(sentence, words, tongue):
            files = [action.target for action in turn.actions if action.kind == "change"][:3]
            about = practices.places([(sentence, words, tongue), *read], files, terms)
            if about or denied:
                want, avoid = ("", " ".join(terms)) if denied else (" ".join(terms), "")
                signal = blank._replace(kind="done", text=text, want=want, avoid=avoid, about=about, choice=tongue)
                found.setdefault(practices.key_of(terms), signal)
    return list(found.values())[:2]


def _sentence_at(text: str, at: int) -> str:
    start = max(text.rfind(mark, 0, at) for mark in (". ", "\n", "。", "! ")) + 1
    return next(sentences(text[start : start + _LONGEST_SENTENCE + 1]), "")


def _claims(text: str) -> list[Claim]:
    return [claim_of(signal) for signal in signals(Turn("", "", 0, 0.0, text)) if signal.kind != "done"]


def _turns(evidence: Iterable[Signal]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(signal.turn for signal in evidence))


def _overlap(rule: Rule, other: Rule) -> bool:
    return len(set(rule.evidence) & set(other.evidence)) >= 2


def _same(repeats: Repeats, rule: Rule, group: list[Claim], other: Rule, claims: list[Claim]) -> bool:
    """By id, evidence or wording: the evidence may have been pruned, and the wording may have been changed."""
    pairs = ((mine, theirs) for theirs in claims for mine in group if not mine.terms.isdisjoint(theirs.terms))
    return (
        rule.id == other.id
        or _overlap(rule, other)
        or any(repeats.agree(mine, theirs) or repeats.agree(theirs, mine) for mine, theirs in pairs)
    )
