"""From source text to its symbols."""

import re
from typing import Any, NamedTuple

from cmem import extras
from cmem.outline.files import Code
from cmem.outline.languages import SHAPES, Shape
from cmem.text import one_line

Node = Any

DATA = ("variable", "constant", "declaration")
_ROUTINES = ("function", "method")
_OWNERS = ("class", "struct", "trait", "impl", "interface")
# Node kinds that wrap one symbol, adding a keyword or a decorator.
_WRAPPERS = {"decorated_definition", "export_statement", "expression_statement"} | {
    f"{word}_declaration" for word in ("ambient", "lexical", "variable", "type", "const", "var", "template")
}
_LEADS = ("comment", "line_comment", "block_comment", "attribute_item", "decorator")
# Comments, and annotations on lines of their own.
_ASIDES = r"(?m)/\*.*?\*/|(?:^|\s)(?://|# ).*$|^[ \t]*@\w[\w.]*(?:\([^()]*\))?$"
_LONGEST_SIGNATURE = 160
_DEEPEST = 8


class Symbol(NamedTuple):
    name: str
    qualified: str  # with the names of what it belongs to, joined by dots
    kind: str
    signature: str
    line: int  # the first line, counted from 1, decorators included
    end_line: int
    doc_line: int  # where the comments above it start
    depth: int


class _Open(NamedTuple):
    """A symbol that may enclose the next one."""

    symbol: Symbol
    end: int


def parser() -> Any:
    try:
        from ast_grep_py import SgRoot
    except ImportError:
        raise extras.missing("outline", "reading code") from None
    return SgRoot


def parse(code: Code) -> tuple[list[Symbol], bool]:
    """The symbols in the order of the file, and whether all of it could be parsed."""
    root: Node = parser()(code.text, code.language).root()
    found: dict[tuple[int, int], tuple[Node, Shape]] = {}
    for shape in SHAPES[code.language]:
        for node in root.find_all({"rule": shape.rule}):
            if node.is_named():  # `class` and `module` are keywords too
                place = node.range()
                found.setdefault((place.start.index, place.end.index), (node, shape))
    symbols: list[Symbol] = []
    around: list[_Open] = []
    for start, end in sorted(found, key=lambda span: (span[0], -span[1])):  # outer symbols before inner ones
        while around and around[-1].end <= start:
            around.pop()
        parent = around[-1].symbol if around else None
        node, shape = found[start, end]
        if len(around) < _DEEPEST and (symbol := _symbol(code.text, node, shape, parent)):
            symbols.append(symbol)
            around.append(_Open(symbol, end))
    return symbols, root.find(kind="ERROR") is None


def _symbol(text: str, node: Node, shape: Shape, parent: Symbol | None) -> Symbol | None:
    name, kind = _name(node, shape), shape.kind
    if not name or (parent and kind in DATA and parent.kind in _ROUTINES):
        return None
    if name in ("if", "for", "while", "switch") and node.kind() == "function_definition":  # C, misread after an #if
        return None
    if parent and parent.name == name and parent.kind == "type":  # typedef struct a {...} a;
        return None
    if kind == "variable" and re.search(r"=\s*require\(", node.text()[:300]):
        return None
    owner = parent.qualified if parent else _receiver(node)
    if kind == "function" and parent and parent.kind in _OWNERS:
        kind = "method"
    whole = node
    while (above := whole.parent()) and above.kind() in _WRAPPERS and _holds_one(above):
        whole = above
    return Symbol(
        name=name,
        qualified=f"{owner}.{name}" if owner else name,
        kind=kind,
        signature=_signature(text, node, node if whole.kind() == "decorated_definition" else whole, kind) or name,
        line=whole.range().start.line + 1,
        end_line=_last_line(whole),
        doc_line=_first_line(text, whole),
        depth=parent.depth + 1 if parent else 0,
    )


def _holds_one(wrapper: Node) -> bool:
    if wrapper.child(20):  # a long group of constants, not to be listed once for each
        return False
    trimmings = (*_LEADS, "template_parameter_list")
    return sum(child.kind() not in trimmings for child in wrapper.named_children()) == 1


def _name(node: Node, shape: Shape) -> str:
    part = node.field(shape.name)
    if part is None:
        return "default" if node.parent().kind() == "export_statement" else ""
    if shape.kind == "test":
        part = part.child(1)
        return one_line(part.text()[1:-1][:80]) if part and "string" in part.kind() else ""
    while part.kind().endswith("declarator") or part.kind() in ("generic_type", "reference_type"):
        inner = part.field("declarator") or part.field("name") or part.field("type")
        inner = inner or next(reversed(part.named_children()), None)
        if not inner:
            break
        part = inner
    if part.kind().endswith("_pattern"):  # const {a, b} = ...
        return ""
    return one_line(part.text()[:120]).strip("'\"").replace("::", ".").replace(".prototype.", ".")


def _receiver(node: Node) -> str:
    """Go declares a method outside its type."""
    receiver = node.field("receiver")
    named = receiver.find(kind="type_identifier") if receiver else None
    return str(named.text()) if named else ""


def _signature(text: str, node: Node, whole: Node, kind: str) -> str:
    value = node.field("value") or node.field("right")
    body = node.field("body") or (value.field("body") if value else None)
    start, end = whole.range().start.index, (body.range().start if body else node.range().end).index
    head = re.sub(_ASIDES, "", text[start : min(end, start + 1000)]).strip()
    if not body and (kind not in (*_ROUTINES, "declaration") or "=" in head.partition("(")[0]):
        head = head.partition("\n")[0]
    head = re.sub(r"(?<=[(\[]) |,? (?=[)\]])", "", one_line(head)).removesuffix("=>").rstrip(" {:;=")
    longest = _LONGEST_SIGNATURE // 2 if kind in DATA else _LONGEST_SIGNATURE
    return head if len(head) <= longest else head[: longest - 1] + "…"


def _first_line(text: str, node: Node) -> int:
    """A symbol's first line, with the comments and attributes right above it unless they trail other code."""
    line: int = node.range().start.line + 1
    if not node.prev() and node.parent().kind() in ("block", "body_statement"):  # its comment is outside the block
        node = node.parent()
    while (node := node.prev()) and node.kind() in _LEADS:
        start = node.range().start
        if _last_line(node) < line - 1 or text[start.index - start.column : start.index].strip():
            break
        line = start.line + 1
    return line


def _last_line(node: Node) -> int:
    """A node's last line, from 1. A node that includes its newline ends in the first column of the next line."""
    end = node.range().end
    return int(end.line + 1 if end.column else end.line)
