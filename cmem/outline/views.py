"""A file's outline and one symbol's source, as text for an agent and as data."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from cmem.errors import CmemError
from cmem.model import Json
from cmem.outline.files import read
from cmem.outline.symbols import DATA, Symbol, parse
from cmem.text import clean, one_line
from cmem.tokens import clip, estimate

SHARE = 6  # an outline costs at most a sixth of its file
SMALLEST, LARGEST = 400, 8000  # tokens: the bounds of an outline's budget
_MOST_MATCHES = 20
_NOTICE = 20  # tokens for the line that says what was left out


class View(NamedTuple):
    text: str
    data: Json


def describe(symbol: Symbol) -> Json:
    return {name: value for name, value in symbol._asdict().items() if name != "doc_line"}


def span(symbol: Symbol) -> str:
    return f"{symbol.line}-{symbol.end_line}" if symbol.end_line > symbol.line else str(symbol.line)


def outline(path: str | Path, root: Path | None = None) -> View:
    """With `root`, a path that leaves it is refused. The data lists every symbol, even if the text cannot."""
    code = read(Path(path), root)
    symbols, whole = parse(code)
    cost = estimate(code.text)
    lines = code.text.removesuffix("\n").count("\n") + 1 if code.text else 0
    head = f"{code.name} ({code.language}, {lines} lines, {cost} tokens)"
    if not whole:
        head += "\nSome of it could not be parsed (syntax errors or macros), so symbols may be missing."
    detail, body = _fitted(symbols, min(max(cost // SHARE, SMALLEST), LARGEST) - estimate(head) - 1)
    data = {"path": code.name, "language": code.language, "lines": lines, "tokens": cost, "syntax_errors": not whole}
    return View(f"{head}\n{body}", data | {"detail": detail, "symbols": list(map(describe, symbols))})


def _fitted(symbols: Sequence[Symbol], budget: int) -> tuple[str, str]:
    """The most detailed list of symbols that fits the budget, and the name of its level of detail."""
    if not symbols:
        return "signatures", "No symbols."
    for detail, lines in _levels(symbols):
        text = "\n".join(lines)
        if estimate(text) <= budget:
            return detail, text
    return "cut", clip(text, budget - _NOTICE) + "\nCut short. Search for a symbol by name."


def _levels(symbols: Sequence[Symbol]) -> Iterator[tuple[str, list[str]]]:
    top = symbols[0].depth
    yield "signatures", [f"{' ' * (each.depth - top)}{span(each)} {each.signature}" for each in symbols]
    yield "names", [f"{' ' * (each.depth - top)}{span(each)} {_label(each)}" for each in symbols]
    main = [each for each in symbols if each.kind not in DATA] or symbols
    for deepest in range(max(each.depth for each in main), top - 1, -1):
        shown = [each for each in main if each.depth <= deepest]
        left = Counter(each.kind for each in set(symbols) - set(shown))
        note = "Not listed: " + ", ".join(f"{kind} ×{count}" for kind, count in sorted(left.items()))
        packed = _packed(shown, top)
        yield ("fewer", [note, *packed]) if left else ("names", packed)


def _label(symbol: Symbol) -> str:
    name = symbol.name if symbol.depth else symbol.qualified
    return name if symbol.kind in ("function", "method", *DATA) else f"{symbol.kind} {name}"


def _packed(symbols: Sequence[Symbol], top: int) -> list[str]:
    """A line for each outermost symbol, with the bare names of what it holds."""
    rows: list[list[str]] = []
    for symbol in symbols:
        if symbol.depth == top or not rows:
            rows.append([f"{symbol.line} {_label(symbol)}"])
        else:
            rows[-1].append(symbol.name)
    return [f"{head}: {' '.join(dict.fromkeys(members))}" if members else head for head, *members in rows]


def unfold(path: str | Path, symbol: str, root: Path | None = None, budget: int | None = None) -> View:
    """The source of each symbol of that name, with the comments above it.

    One that would pass `budget` tokens gives its members instead, or its beginning if it has none.
    """
    code = read(Path(path), root)
    symbols, _ = parse(code)
    matches = _named(symbols, symbol, code.name)
    lines, parts, found = code.text.split("\n"), [], []
    shown = matches[:_MOST_MATCHES]
    for match in shown:
        source = clean("\n".join(lines[match.doc_line - 1 : match.end_line]))
        found.append(describe(match) | {"line": match.doc_line, "source": source})
        head = f"{code.name}:{match.doc_line}-{match.end_line} {match.kind} {match.qualified}"
        share = None if budget is None else budget // len(shown) - estimate(head) - 2 * _NOTICE
        if share is not None and estimate(source) > share:
            source = _shortened(source, match, symbols, share)
        parts.append(f"{head}\n{source}")
    if len(matches) > len(shown):
        parts.append(f"{len(matches) - len(shown)} more have this name. Give it as Owner.name.")
    return View("\n\n".join(parts), {"path": code.name, "language": code.language, "symbols": found})


def _shortened(source: str, whole: Symbol, symbols: Sequence[Symbol], budget: int) -> str:
    members = [each for each in symbols if each.depth > whole.depth and whole.line <= each.line <= whole.end_line]
    if members and whole.kind not in ("function", "method"):
        return f"Too long to show ({estimate(source)} tokens). Unfold a member:\n{_fitted(members, budget)[1]}"
    head = clip(source, budget)
    line = whole.doc_line + head.count("\n")
    return f"{head}\nCut short. Read the file from line {line} for the rest."


def _named(symbols: Sequence[Symbol], wanted: str, file: str) -> list[Symbol]:
    """The symbols with that name: by full name, else by the end of one, else in any letter case."""
    name = one_line(wanted[:300]).removesuffix("()")
    dotted = name.replace("::", ".").replace("#", ".").replace(".prototype.", ".")
    for spell in (str, str.casefold):
        forms = (spell(name), spell(dotted))
        endings = tuple(f".{form}" for form in forms)
        matches = [each for each in symbols if spell(each.qualified) in forms]
        matches = matches or [each for each in symbols if spell(each.qualified).endswith(endings)]
        if matches:
            return matches
    close = get_close_matches(dotted.rpartition(".")[2], {each.name for each in symbols}, 3)
    hint = f"did you mean {' or '.join(close)}?" if close else "the file's outline lists its symbols"
    raise CmemError(f"no symbol named {name!r} in {file}", hint)
