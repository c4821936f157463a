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
_GOES_WITH = 0.3  # of a sentence's chance, which the next one needs to be quoted with it
_REPEATED = 0.6  # the share of a passage's terms that a better one must hold to make it needless
ALONE = 0.6

_PATH = r"(?a)(?<![\w/.:@-])(?:\./)?((?:[\w.-]+/)*[\w-][\w.-]*\.[A-Za-z][A-Za-z0-9]{0,5})(?![\w(/])"
_ENDINGS = "py js ts tsx jsx go rs rb php java kt swift c h cc cpp cs sql sh md txt json yaml yml toml ini html css vue"
_LABEL = r"(?i)(?:next(?: steps?)?|to-?do|decision|blocked|pr[oó]ximo passo|decis[aã]o|下一步|决定) ?[:：] ?(?=\S)"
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


def _picked(found: list[Candidate]) -> Iterator[Claim]:
    """The best first."""
    chances = {(id(each.message), each.at): picker.chance("need", each) for each in found}
    likely = [(chance, each) for each in found if (chance := chances[id(each.message), each.at]) >= LEAST]
    taken: set[tuple[int, int]] = set()
    count = 0
    for chance, each in sorted(likely, key=lambda pair: -pair[0]):
        key, message, first, last = id(each.message), each.message, each.at, each.at
        # A question settles nothing until it is answered.
        if (key, first) in taken or (each.sentence.asks and each.side not in (OFFER, USER)) or count == _MOST:
            continue

        def fits(start: int, end: int) -> bool:
            inside = start >= 0 and end < len(message) and message[start].item != "#" != message[end].item
            return inside and width(joined(*(part.text for part in message[start : end + 1]))) <= WIDEST

        alone = picker.chance("alone", each)
        if alone < ALONE:
            if (
                fits(first - 1, last)
                and message[first - 1].line == message[first].line
                and (key, first - 1) not in taken
            ):
                first -= 1
            else:
                chance *= alone / ALONE
        while fits(first, last + 1) and (key, last + 1) not in taken:
            same_line = message[last + 1].line == message[last].line and not message[last + 1].asks
            if not (
                message[last].text.endswith((":", "："))
                or (same_line and chances.get((key, last + 1), 0) >= _GOES_WITH * chance)
            ):
                break
            last += 1
        if message[last].text.endswith((":", "：")):
            continue
        taken.update((key, at) for at in range(first, last + 1))
        count += 1
        text = joined(*(part.text for part in message[first : last + 1]))
        label = pattern(_LABEL).match(text)
        yield picker.kind_of(each), shorten(text[label.end() if label else 0 :]), chance / _ORDINARY


def files(text: str, touched: Sequence[str] = ()) -> tuple[str, ...]:
    """The files that a text names. A bare name stands for the touched file that has it."""
    found = []
    for path in pattern(_PATH).findall(text):
        whole = next((each for each in touched if each == path or each.endswith("/" + path)), "")
        library = path.endswith(".js") and path[0].isupper() and "/" not in path  # Node.js
        if whole or (path.rpartition(".")[2] in _ENDINGS.split() and not library):
            found.append(whole or path)
    return tuple(dict.fromkeys(found))
