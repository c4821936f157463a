"""Takes out of a text what must never be stored: private spans, cmem's own injected blocks, and secrets.

This runs in every hook, so a pattern is compiled only once a plain substring test says that it could match.
The built-in patterns take linear time. Redacting twice is the same as redacting once.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from cmem.credentials import find_secrets
from cmem.errors import CmemError

HIDDEN = "[redacted]"
_ROUNDS = 4

# Some agents escape angle brackets, and a Chinese keyboard types wide ones.
_LT, _GT = "(?:[<＜]|&lt;)", "(?:[>＞]|&gt;)"
_PRIVATE_END = rf"{_LT}\s*+\\?/\s*+private\s*+{_GT}"
_PRIVATE_TAG = (
    rf"(?i)(?P<end>{_PRIVATE_END})|{_LT}\s*+private\s*+/?{_GT}|{_LT}private\s++(?:[\w:-]++\s*+=|(?P<words>(?=\w)))"
)
_OUR_TAG = rf"{_LT}(?P<end>/)?cmem-(?P<name>memory|recall)(?: [^<>\n]{{0,200}}?)?{_GT}"

Span = tuple[int, int]


class Redactor:
    """`patterns` are the user's own regular expressions. If one has a group named `secret`, only that is hidden."""

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._patterns = [_compile(pattern, number) for number, pattern in enumerate(patterns, 1)]

    def __call__(self, text: str) -> str:
        # Cutting joins pieces that may form a new tag or secret, so go on until nothing changes.
        for _ in range(_ROUNDS):
            result = self._hide(_drop_private(_drop_ours(text)))
            if result == text:
                return text
            text = result
        return HIDDEN

    def _hide(self, text: str) -> str:
        spans = [(start, end) for start, end, _ in find_secrets(text)]
        for pattern in self._patterns:
            group = pattern.groupindex.get("secret", 0)
            spans += (match.span(group) for match in pattern.finditer(text) if match[group])
        if not spans:
            return text
        # A match inside an earlier mark merges with it, which leaves the mark as it was.
        spans += (match.span() for match in re.finditer(re.escape(HIDDEN), text))
        return _replace(text, spans, HIDDEN)


def _compile(pattern: str, number: int) -> re.Pattern[str]:
    try:
        return re.compile(pattern, re.MULTILINE)
    except (re.error, OverflowError, RecursionError) as error:
        # The pattern may itself be a secret, so the error gives only its position in the list.
        where = f" at character {error.pos + 1}" if isinstance(error, re.error) and error.pos is not None else ""
        raise CmemError(
            f"pattern {number} of the redact setting is not a valid regular expression{where}",
            "see it with `cmem config get redact`; put a backslash before any of ( [ * + ? that is meant literally",
        ) from None


def _replace(text: str, spans: Iterable[Span], mark: str) -> str:
    pieces, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            pieces += [text[position:start], mark]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def has_private(text: str) -> bool:
    return _may_be_private(text) and any(_private_spans(text))


def _may_be_private(text: str) -> bool:
    """A quick test for a private tag. It seeks only the word's end: the pattern takes İ for i, and `lower` does not."""
    return "vate" in text.lower() and any(bracket in text for bracket in ("<", "＜", "&lt;"))


def _drop_private(text: str) -> str:
    return _replace(text, _private_spans(text), "") if _may_be_private(text) else text


def _private_spans(text: str) -> Iterator[Span]:
    """The spans to drop as private. An unclosed span runs to the end, and an unopened one from the start."""
    tags = list(re.finditer(_PRIVATE_TAG, text))
    last_end = max((tag.start() for tag in tags if tag["end"]), default=-1)
    depth = start = 0
    for tag in tags:
        if tag["end"]:
            depth = max(depth - 1, 0)
            if not depth:
                yield start, tag.end()
                start = tag.end()
        elif tag["words"] is None or (not depth and tag.start() < last_end):  # `<private key>` is a placeholder
            if not depth:
                start = tag.start()
            depth += 1
    if depth:
        yield start, len(text)


def _drop_ours(text: str) -> str:
    return _replace(text, _our_blocks(text), "") if "cmem-memory" in text or "cmem-recall" in text else text


def _our_blocks(text: str) -> Iterator[Span]:
    """The spans of cmem's injected blocks. An unclosed one counts only if its tag is alone on a line."""
    opened: dict[str, int] = {}
    alone: set[str] = set()
    for tag in re.finditer(_OUR_TAG, text):
        name, before, after = tag["name"], text[max(tag.start() - 1, 0) : tag.start()], text[tag.end() : tag.end() + 1]
        if tag["end"]:
            if name in opened:
                yield opened.pop(name), tag.end()
                alone.discard(name)
            continue
        mention = before == "`" or (before == " " and after in ("", " ", ",", ".", ";", ":", ")"))
        if not mention and name not in alone:
            opened[name] = tag.start()
            if before in ("", "\n") and after in ("", "\r", "\n"):
                alone.add(name)
    yield from ((opened[name], len(text)) for name in alone)
