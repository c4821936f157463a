"""The facts of a turn: the passages that the picker finds a later session most likely to need."""

from collections.abc import Iterator, Sequence

from cmem.distil import picker, retire
from cmem.distil.candidates import OFFER, USER, Candidate, candidates
from cmem.distil.sentences import WIDEST, joined, sentences, shorten, width
from cmem.distil.tokeniser import telling
from cmem.model import DONE, Fact, Turn
from cmem.text import one_line, pattern

LEAST = 0.2  # the chance of being needed that makes a sentence a fact
_ORDINARY = 0.5  # the chance that gives a weight of 1
_MOST = 4  # facts from a turn
_GOES_WITH = 0.15  # of a sentence's chance, which the next one needs to be quoted with it
_REPEATED = 0.6  # the share of a passage's terms that a better one must hold to make it needless
_ALONE = 0.6  # with a smaller chance of being understood alone, a sentence leans on the one before
PAIR,HEAD,ELIDE=0,0,0
ESS,UB,DENS,WHOLE,LINES=.3,1,0,1,2

_PATH = r"(?a)(?<![\w/.:@-])(?:\./)?((?:[\w.-]+/)*[\w-][\w.-]*\.[A-Za-z][A-Za-z0-9]{0,5})(?![\w(/])"
_ENDINGS = "py js ts tsx jsx go rs rb php java kt swift c h cc cpp cs sql sh md txt json yaml yml toml ini html css vue"
_LABEL = r"(?i)^(?:next(?: steps?)?|to-?do|decision|blocked|pr[oó]ximo passo|decis[aã]o|下一步|决定) ?[:：] ?(?=\S)"
_OPTION = r"(?:option|approach|opção|方案|选项|選項|选|選|#) ?"
_PICK = (
    rf"(?i)(?:(?:let.s|go|do|with|use|the|vamos|de|com|a|o) |[就用])*(?:{_OPTION})?([1-9a-d]|first|second|third)"
    r"(?: one| please| sounds \w+)?吧?(?:[.,!。，]|$)"
)
_ORDINALS = {"first": "1", "second": "2", "third": "3"}

Claim = tuple[str, str, float]
"""A kind, a text and a weight."""


def extract(turn: Turn, before: Sequence[Turn], compaction: str = "") -> list[Fact]:
    """`before` holds the last few earlier turns of the session, oldest first."""
    chosen = list(_chosen(turn, before))
    claims = [*chosen, *_picked([each for each in candidates(turn, before) if not (chosen and each.side == OFFER)])]
    if compaction:
        summary = turn._replace(prompt="", reply=compaction.rpartition("</analysis>")[2], signals=())
        claims += _picked(candidates(summary))
    touched = [action.target for action in turn.actions if action.kind in ("change", "read")]
    origin = (turn.id, turn.session, turn.time, turn.branch, turn.headless)
    facts: list[Fact] = []
    said: list[set[str]] = []
    for kind, text, weight in claims:
        terms = set(telling(text))
        if terms and not any(len(terms & other) >= _REPEATED * len(terms) for other in said):
            said.append(terms)
            facts.append(Fact(kind, text, *origin, files(text, touched), round(weight, 2)))
    return facts + [Fact(DONE, text, *origin, keys=keys) for text, keys in retire.endings(turn, before)]


def _chosen(turn: Turn, before: Sequence[Turn]) -> Iterator[Claim]:
    """What the user picked among the agent's options, in a dialog or by its number."""
    for signal in turn.signals:
        if signal.kind == "answer" and signal.detail:
            text = one_line(f"{shorten(signal.text, WIDEST // 2)} → {signal.detail}")
            need = max(
                (picker.chance("need", each) for each in candidates(turn._replace(prompt="", reply=text))), default=0
            )
            yield "decision", shorten(text), max(need, LEAST) / _ORDINARY
    pick = pattern(_PICK).match(turn.prompt.strip()) if before else None
    if pick and any(each.asks for each in sentences(before[-1].reply)[-3:]):
        mark = _ORDINALS.get(pick[1].lower(), pick[1].lower())
        options = [
            each
            for each in sentences(before[-1].reply)
            if each.item == mark or pattern(f"(?i){_OPTION}{mark} ?[:：]").match(each.text)
        ]
        if options:
            text = joined(*(each.text for each in sentences(before[-1].reply) if each.line == options[-1].line))
            yield "decision", shorten(pattern(f"(?i)^{_OPTION}.[:：] ?").sub("", text)), 1.0


def _picked(found: list[Candidate]) -> list[Claim]:
    """The best first."""
    chances = {(id(each.message), each.at): picker.chance("need", each) for each in found}
    likely = [(chance, each) for each in found if (chance := chances[id(each.message), each.at]) >= LEAST]
    claims: list[Claim] = []
    for chance, each in sorted(likely, key=lambda pair: -pair[0]):
        if len(claims) == _MOST:
            break
        # The agent's question settles nothing until it is answered.
        if (id(each.message), each.at) not in chances or (each.sentence.asks and each.side not in (OFFER, USER)):
            continue
        alone = min(picker.chance("alone", each) / _ALONE, 1)
        span = _passage(each, chances, leans=alone < 1)
        chance += ESS * (sum(chances.pop((id(each.message), at)) for at in span) - chance)
        text = joined(*(each.message[at].text for at in span))
        if PAIR and each.side == USER and width(text) < PAIR:
            own = set(telling(text))
            near = [(len(own.intersection(telling(o.sentence.text))), chances.get((id(o.message), o.at), 0), o) for o in found if o.side == "reply" and width(o.sentence.text) + width(text) < WIDEST and o.sentence.text[-1] in ".。"]
            near = [(n * c, o) for n, c, o in near if n >= 2 and c > 0.05]
            if near:
                o = max(near, key=lambda x: x[0])[1]
                del chances[id(o.message), o.at]
                text = f"{text} → {o.sentence.text}"
        h = each.sentence.heading
        if HEAD and h and len(telling(h)) >= HEAD and width(h) < 80 and width(text) < 220 and h not in text:
            text = f"{h}: {text}"
        if ELIDE:
            text = pattern(r"(?<![\w/:])(?:[\w.@-]*/)+(?=[\w-]+\.[a-z]{1,5}\b)|(?<=[a-z]):\d+(?:[-,]\d+)*").sub("", text)
        if ELIDE > 1:
            text = pattern(r" \([^()]*\)|（[^（）]*）").sub("", text)
        if not text.endswith((":", "：")):
            weight = chance / _ORDINARY * (1 if span[0] < each.at else alone)
            weight *= (UB if each.side == USER else 1) * (200 / (width(text) + 60)) ** DENS
            claims.append((picker.kind_of(each), shorten(pattern(_LABEL).sub("", text)), weight))
    return sorted(claims, key=lambda claim: -claim[2])


def _passage(seed: Candidate, chances: dict[tuple[int, int], float], leans: bool) -> range:
    """The sentences to quote: with the one before, if it leans on that, and with those that carry it on.

    `chances` holds the sentences that are not yet taken, by their message's identity and their place in it.
    """
    message, first, last = seed.message, seed.at, seed.at
    least = _GOES_WITH * chances[id(message), seed.at]

    def fits(at: int) -> bool:
        size = sum(width(each.text) + 1 for each in message[min(first, at) : max(last, at) + 1])
        return (id(message), at) in chances and size <= WIDEST

    if (leans or (WHOLE and seed.side == USER)) and fits(first - 1) and message[first - 1].line == message[first].line:
        first -= 1
    while fits(last + 1):
        after = message[last + 1]
        near = after.line == message[last].line or (LINES and after.line - message[last].line <= LINES and chances[id(message), last + 1] >= 2 * least)
        goes_on = near and not after.asks and chances[id(message), last + 1] >= least
        if not (goes_on or message[last].text.endswith((":", "："))):
            break
        last += 1
    return range(first, last + 1)


def files(text: str, touched: Sequence[str] = ()) -> tuple[str, ...]:
    """The files that a text names. A bare name stands for the touched file that has it."""
    found = []
    for path in pattern(_PATH).findall(text):
        whole = next((each for each in touched if each == path or each.endswith("/" + path)), "")
        library = path.endswith(".js") and path[0].isupper() and "/" not in path  # Node.js
        if whole or (path.rpartition(".")[2] in _ENDINGS.split() and not library):
            found.append(whole or path)
    return tuple(dict.fromkeys(found))
