"""A message as sentences, without its code, logs, tables and quotations."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, Generic, TypeVar

from cmem.distil import cues
from cmem.distil.lexicon import chinese, english, portuguese
from cmem.language import STOP_WORDS, stem
from cmem.text import one_line, pattern, terms

T = TypeVar("T")

WIDEST = 270  # of a fact, in `width`
_HEAD, _TAIL = 1500, 3500  # characters read of a long message: what matters is said first or last
_BOLD_HEADING, _COLON_HEADING, _ASSIGNMENT = 50, 40, 60  # characters; a line this long is prose, whatever its form
_INTERJECTION = 30  # characters in which an opening such as "OK," ends
_WORTH_CUTTING = 110  # the width that must be free for a part that does not fit whole
_PAIR = 0.6  # of a word: a Chinese term is a pair of characters, and overlaps its neighbours

_FENCE = r"\s*(```|~~~)"
_ITEM = r"(?:[-*•+](?: \[ \])?|\(?(\d{1,2}|[a-dA-D])[.)])\s+|(\d{1,2})[、）]"
_OPTION_STARTS = ("op", "ap", "al", "方案", "选项")
_OPTION = r"(?i)(?:option|approach|op[cç][aã]o|alternativa|方案|选项)\s*([1-9a-d一二三四])\s*[:：.)—–-]\s*"
_NOT_PROSE = (
    r"[|>$❯⎿│├└┌+@{}\[<]|//|/\*|at \S+ ?[:(]|File \"|Traceback|\d\d:\d\d:\d\d|\d{4}[-/]\d\d[-/]\d\d[ T]\d|\S+:\d+[:)]"
    r"|[\w.]*(?:Error|Exception|Warning)\b:|(?:error|warning|fatal|hint|panic|remote|npm \w+)[:!]"
    r"|[A-Z]{4,}:? +\S*[/:=\[]"
    r"|(?:ERROR|WARN|WARNING|INFO|DEBUG|FAIL|FAILED)\b|\w+=\S+ \w+=|[0-9a-f]{7,40} "
)
_LOCATION = r"\.\w{1,4}:\d+:\d+: "  # a compiler's message
_SENTENCE = r"(?:`[^`]{1,200}`|\b(?:e\.g|i\.e|vs|etc|ex)\.|[^.!?。！？`]+|[.!?](?![\s.!?]|$)|`)+[.!?。！？]*"
_LINK = r"\[([^\[\]]{1,80})\]\([^\s()]{1,300}\)"
_EMOJI = r"[\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f?"
_PAUSE = r"(?<=[\u4e00-\u9fff]) (?=[\u4e00-\u9fff])"  # a space typed for a comma
_WIDE = r"[\u3000-\u9fff\uff00-\uffef]"
_CLAUSE_END = r"[,;:](?= )|[，；：]| [—–-] |[.!?](?= )|[。！？]"
_NAME = r"(?a)`[^`]+`|\b(?:(?<=[^.!?] )[A-Z][\w-]+|[A-Za-z][a-z]*+[A-Z0-9_]\w*)"
_LATIN = r"(?a)`[^`]+`|[A-Za-z]\w+"
_FILE = r"/\S*\.\w+`$|\.(?:py|tsx?|go|rs|md|json|ya?ml|vue|php|java)`$"
_FIGURE = r"(?<![A-Za-z\d.,_])\d+(?:[.,]\d+)?"
_BRIEFED = r"\[\w{8} \d{4}-\d\d-\d\d\]"  # ends a line of our own brief
_LABEL = (
    r"(?i)(?:next(?: steps?| up)?|to-?do|decision|decided|blocke[dr]|pr[oó]ximos? passos?|decis[aã]o|bloqueio"
    r"|下一步|待办|决定|结论) ?[:：] ?(?=\S)"
)
_COMMON = frozenset(
    stem(word)
    for language in (english, portuguese, chinese)
    for word in language.COMMON.split()
    if word not in STOP_WORDS
)
_PARTICLES = frozenset(chinese.PARTICLES)


def telling(text: str) -> list[str]:
    """The terms that can tell one subject from another."""
    return [term for chunk in text.split() for term in _telling(chunk)]


@lru_cache(1 << 15)
def _telling(chunk: str) -> tuple[str, ...]:
    return tuple([term for term in terms(chunk) if term not in _COMMON and _PARTICLES.isdisjoint(term)])


def _may_be_chinese(text: str) -> bool:
    """Spares other text the patterns with a range of Chinese characters, which are slow to compile."""
    return not text.isascii() and max(text) >= "\u3000"


def _is_chinese(text: str) -> bool:
    return _may_be_chinese(text) and bool(pattern(_WIDE).search(text))


def names(text: str, *, files: bool = True) -> frozenset[str]:
    """The terms of its proper names and identifiers, and of Latin words among Chinese."""
    found: list[str] = []
    for name in pattern(_LATIN if _is_chinese(text) else _NAME).findall(text):
        if files or not (name.endswith("`") and pattern(_FILE).search(name)):
            for chunk in name.strip("`").split():
                found += _telling(chunk)[:1] if chunk.isidentifier() else _telling(chunk)  # a name, not its parts
    return frozenset(found)


def size(terms: Iterable[str]) -> float:
    """In words."""
    return sum(_PAIR if term >= "\u3040" else 1 for term in terms)


class lazy(Generic[T]):
    """`functools.cached_property` without the lock that makes it slow before Python 3.12."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute = compute

    def __get__(self, instance: object, owner: type) -> T:
        value = instance.__dict__[self.compute.__name__] = self.compute(instance)
        return value


class Sentence:
    def __init__(
        self, text: str, line: int = 0, item: str = "", section: frozenset[str] = frozenset(), alternative: bool = False
    ) -> None:
        self.text = text
        self.line = line
        self.item = item  # "-", or an option's number or letter, in a list
        self.alternative = alternative  # whether it is headed "Option B"
        self.section = section  # the cues of the heading above
        self.words, self.cues = cues.read(text)
        self.question = text.endswith(("?", "？"))
        # It states something, rather than asking, supposing or announcing the agent's next move.
        self.asserts = not (self.question or "narration" in self.cues or self.opens("if"))

    def has(self, *names: str) -> bool:
        for name in names:  # noqa: SIM110 (a generator would make the commonest call here three times as slow)
            if name in self.cues:
                return True
        return False

    def opens(self, *names: str) -> bool:
        """Whether the sentence begins with one of these cues."""
        for name in names:
            if name in self.cues:
                start, _ = self.cues[name][0]
                if start <= 1:  # the opening BREAK, or the word after it
                    return True
        return False

    @lazy
    def terms(self) -> frozenset[str]:
        return frozenset().union(*map(_telling, self.text.split()))

    @lazy
    def size(self) -> float:
        """About how many telling words it has."""
        return len(self.terms) if self.text.isascii() else size(self.terms)

    @lazy
    def states(self) -> bool:
        """Whether it is no question, even one typed without its mark."""
        if self.question or "asks" not in self.cues:
            return not self.question
        # A Chinese interrogative stands anywhere. Elsewhere, a later "which" or "where" opens a relative clause.
        if _is_chinese(self.text):
            rest = self.words[self.cues["asks"][-1][1] : -1]
            return "都" in rest[:4] or (self.clauses > 2 and cues.BREAK in rest)  # with 都, "which" means "any"
        return not self.opens("asks")

    @lazy
    def clauses(self) -> int:
        return self.words.count(cues.BREAK) - 1

    @lazy
    def names(self) -> frozenset[str]:
        return names(self.text, files=False)

    @lazy
    def figures(self) -> frozenset[str]:
        return frozenset(pattern(_FIGURE).findall(self.text))


def terms_of(some: Iterable[Sentence]) -> frozenset[str]:
    return frozenset().union(*[each.terms for each in some])


def figures_of(some: Iterable[Sentence]) -> frozenset[str]:
    return frozenset().union(*[each.figures for each in some])


def size_of(some: Iterable[Sentence]) -> float:
    return sum([each.size for each in some])


def _lines(message: str) -> list[str]:
    """Those outside code fences, and of a long message only the first and last."""
    kept, fence = [], ""
    for line in message.splitlines():
        if ("```" in line or "~~~" in line) and (mark := pattern(_FENCE).match(line)):
            if line.count(mark[1]) == 1:  # or it closes on the same line
                fence = "" if fence == mark[1] else fence or mark[1]
        elif not fence:
            kept.append(line)
    text = "\n".join(kept)
    if len(text) > _HEAD + _TAIL:
        # The sentence that each cut falls in is dropped.
        head, tail, stops = text[:_HEAD], text[-_TAIL:], ("\n", ". ", "。")
        end = max(map(head.rfind, stops))
        start = min((at for at in map(tail.find, stops) if at >= 0), default=_TAIL)
        text = f"{head[: end + 1] or head}\n{tail[start + 1 :]}"
    return text.split("\n")


def _is_prose(line: str) -> bool:
    """Rather than code, a log, a table or a quotation."""
    assigns = " := " in line or (" = " in line and "`" not in line and len(line) < _ASSIGNMENT)
    return not (
        assigns
        or line.endswith(("{", "}", ");"))
        or pattern(_NOT_PROSE).match(line)
        or (line.count(":") >= 3 and pattern(_LOCATION).search(line))
        or ("]" in line and pattern(_BRIEFED).search(line))
    )


def _is_heading(line: str) -> bool:
    if line.startswith("**"):
        return line.rstrip(":：").endswith("**") and line.count("**") == 2 and len(line) < _BOLD_HEADING
    return line.startswith("#") and line.lstrip("#").startswith(" ")


def _unadorned(line: str) -> str:
    """Without emphasis, the targets of links, or emoji."""
    line = line.replace("**", "")
    if "](" in line:
        line = pattern(_LINK).sub(r"\1", line)
    if not line.isascii():
        line = pattern(_EMOJI).sub("", line)
        if _may_be_chinese(line):
            line = pattern(_PAUSE).sub("，", line)
    return one_line(line)


def _item(line: str) -> tuple[str, str]:
    """The bullet, number or letter that a line opens with, if any, and the rest of it."""
    opens_with_word = line[:2].rstrip().isalpha()
    mark = None if opens_with_word else pattern(_ITEM).match(line)
    return ((mark[1] or mark[2] or "-").lower(), line[mark.end() :]) if mark else ("", line)


def _parse(message: str, details: bool) -> Iterator[Sentence]:
    section: frozenset[str] = frozenset()
    for number, raw in enumerate(_lines(message)):
        line = raw.strip()
        if not line or (not details and not section and line.startswith(("- ", "* "))) or not _is_prose(line):
            continue
        heading = _is_heading(line)
        item, line = _item(_unadorned(line.lstrip("#") if heading else line))
        if not item and raw.startswith(("    ", "\t")):
            continue
        option = pattern(_OPTION).match(line) if line[:2].lower() in _OPTION_STARTS else None
        if option:
            item, line, heading = option[1].lower(), line[option.end() :], False
        introduces = line.endswith((":", "："))
        if heading or (introduces and len(line) < _COLON_HEADING):
            section = frozenset(cue for cue in Sentence(line).cues if cue[0] == "#")
            if heading or section:
                continue
        for text in pattern(_SENTENCE).findall(line):
            if text := text.strip():
                yield Sentence(text, number, item, section, bool(option))
        if not item and "#quoted" not in section and not introduces:
            section = frozenset()


@lru_cache(8)  # a turn is read for its title, for its facts, and as the one before the next
def sentences(message: str, details: bool = True) -> tuple[Sentence, ...]:
    """Without `details`, bullets are left out, unless their heading is such as "Next steps"."""
    return tuple(_parse(message, details))


def width(text: str) -> int:
    """Length, with a Chinese character as four: it says about as much as four letters."""
    return len(text) + 3 * len(pattern(_WIDE).findall(text)) if _may_be_chinese(text) else len(text)


def shorten(text: str, widest: int = WIDEST) -> str:
    """As many whole clauses as fit; failing that, words and an ellipsis."""
    if width(text) <= widest:
        return text
    head = text[:widest]
    while (excess := width(head) - widest + 1) > 0:
        head = head[: -max(excess // 4, 1)]
    ends = [end.start() for end in pattern(_CLAUSE_END).finditer(head) if not head.count("`", 0, end.start()) % 2]
    if ends and ends[-1] > len(head) // 2:
        return head[: ends[-1]]
    space = head.rfind(" ")
    return (head[:space] if space > len(head) * 0.7 else head).rstrip(" ,;:") + "…"


@lru_cache(256)
def plain(text: str) -> str:
    """Without the "OK," or "Understood," that it opens with."""
    while mark := pattern(_CLAUSE_END).search(text, 0, _INTERJECTION):
        opening, rest = Sentence(text[: mark.start()] or "."), text[mark.end() :].strip()
        fillers = opening.words == [cues.BREAK, cues.BREAK]
        courtesy = opening.has("chatter", "heeds", "assent", "leaving") and opening.size <= 2
        if not (rest and (fillers or courtesy)):
            break
        text = rest
    return text.rstrip(":： ")


def statement(*parts: str, widest: int = WIDEST) -> str:
    """The parts as one line, without a label of their own. The first is always there; each other one, if it fits."""
    text = ""
    for part in dict.fromkeys(map(plain, filter(None, parts))):
        longer = _joined(text, part) if text else part
        if not text or width(longer) <= widest or widest - width(text) > _WORTH_CUTTING:
            text = shorten(longer, widest)
    label = pattern(_LABEL).match(text) if ":" in text or "：" in text else None
    return text[label.end() :] if label else text


def _joined(first: str, second: str) -> str:
    stop, space = ("。", "") if first[-1] >= "\u3000" else (".", " ")
    return first + space + second if first[-1] in ".!?…。！？；;" else first + stop + space + second
