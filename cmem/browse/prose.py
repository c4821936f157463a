"""Recorded text for the screen. Markdown gives it shape, but nothing in it can act or hide."""

from collections.abc import Iterator
from itertools import chain
from typing import ClassVar

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, MarkdownElement
from rich.padding import Padding
from rich.syntax import Syntax
from rich.text import Text
from rich.theme import Theme

from cmem.text import clean

THEME = Theme({"markdown.code": "cyan", "markdown.code_block": "none", "markdown.block_quote": "italic"})
_LONGEST_MARKDOWN = 50_000
_LONGEST_LEXED = 500  # characters in a line: some lexers take quadratic time, during which no other thread runs
_DEEPEST = 12  # the parser drops what is nested too deep, and Rich runs out of width before that
_MOST_BLOCKS = 10_000  # a short table can have a great many empty cells
_PIECE = 10_000


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = str(self.text).rstrip()
        lexer = self.lexer_name if max(map(len, code.split("\n"))) <= _LONGEST_LEXED else "text"
        yield Padding(Syntax(code, lexer, theme="ansi_dark", word_wrap=True), (0, 0, 0, 2))


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        self.text.justify = "left"
        yield self.text


class _Markdown(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {
        "fence": _Code,
        "code_block": _Code,
        "heading_open": _Heading,
    }


def plain(text: str, style: str = "") -> Text:
    return Text(clean(text), style)


def rendered(text: str) -> Iterator[RenderableType]:
    """Links, images, HTML and entities stay as they were written, and so do line breaks."""
    text = clean(text)
    if len(text) <= _LONGEST_MARKDOWN:
        parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
        tokens = parser.disable(["link", "image", "autolink", "reference", "entity"]).parse(text)
        if len(tokens) <= _MOST_BLOCKS and all(token.level < _DEEPEST for token in tokens):
            for child in chain.from_iterable(token.children or () for token in tokens):
                if child.type == "softbreak":
                    child.type = "hardbreak"
            markdown = _Markdown("", hyperlinks=False)
            markdown.parsed = tokens
            yield markdown
            return
    while text:  # in pieces, as wrapping one long line takes more than linear time
        end = len(text) if len(text) <= _PIECE else text.rfind("\n", 0, _PIECE) + 1 or _PIECE
        yield Text(text[:end].removesuffix("\n"))
        text = text[end:]


def shortened(text: str, room: int) -> Iterator[RenderableType]:
    """A long text's head and tail. The tail is kept because a turn ends with its outcome."""
    if len(text) <= room:
        yield from rendered(text)
        return
    head, tail = text[: room * 3 // 4], text[-room // 4 :]
    head, tail = head.rpartition("\n")[0] or head, tail.partition("\n")[2] or tail
    yield from rendered(head)
    yield left_out(len(text) - len(head) - len(tail), "characters")
    in_code = text[: -len(tail)].count("```") % 2
    yield from rendered(f"```\n{tail}" if in_code else tail)


def left_out(number: int, what: str) -> Text:
    return Text(f"… {number:,} more {what}; m shows more", "yellow")
