"""The marked block of approved rules in CLAUDE.md or AGENTS.md. Bytes are inserted; none is changed."""

import re

from cmem.errors import CmemError, UsageError
from cmem.lines import codec_for, encoding_of
from cmem.text import fold, one_line

START = "<!-- cmem:rules -->"
END = "<!-- /cmem:rules -->"
HEADING = "## Rules approved in cmem"


def add_rule(content: bytes, text: str) -> bytes:
    """The file with the rule at the end of its block, which is appended if need be. Unchanged if the rule is there."""
    rule = f"- {_inert(text)}"
    encoding = codec_for(content, encoding_of(content))
    lossless = "surrogatepass" if encoding.endswith(("-le", "-be")) else "surrogateescape"
    try:
        old = content.decode(encoding, lossless)
    except UnicodeDecodeError:
        raise CmemError(
            f"the file is not valid {encoding}", "save it as UTF-8, or choose another with --file"
        ) from None
    lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", old)
    block = _block(lines)
    if not block:
        endings = re.findall(r"\r\n|\r|\n", old)
        newline = max(dict.fromkeys(endings), key=endings.count, default="\n")
        return content + _encoded(_gap(lines, newline) + newline.join([START, HEADING, "", rule, END, ""]), encoding)
    start, end = block
    if _essence(rule) in map(_essence, lines[start:end]):
        return content
    while not lines[end - 1].strip():  # a formatter puts a blank line before the marker
        end -= 1
    newline = lines[end - 1][len(lines[end - 1].rstrip("\r\n")) :]
    at = len("".join(lines[:end]).encode(encoding, lossless))
    return content[:at] + _encoded(rule + newline, encoding) + content[at:]


def _inert(text: str) -> str:
    """The rule as one line that cannot open or close a comment. `@path` goes in a code span, or agents import it."""
    text = one_line(text).removeprefix("- ").replace("<!--", "&lt;!--").replace("-->", "--&gt;")
    if not text.strip("- "):
        raise UsageError("the rule is empty", "give its wording with --text")
    if re.search(r"(?<![A-Za-z0-9])@", text):
        words = text.replace("`", "").split()  # a stray backtick would pair with one of ours
        text = " ".join(re.sub(r"^(.*@.*?)([.,;:!?]*)$", r"`\1`\2", word) for word in words)
    return re.sub(r"^(?=```|~~~|#|>)", r"\\", text)


def _block(lines: list[str]) -> tuple[int, int] | None:
    """The indexes of the block's two marker lines. Markers in a closed code fence are an example, not a block."""
    marks: list[tuple[int, str]] = []
    fence, fenced_from = "", 0
    for index, line in enumerate(lines):
        line = line.strip().lstrip("\ufeff")
        run = re.match(r"`{3,}(?!.*`)|~{3,}", line)
        if line in (START, END):
            marks.append((index, line))
        elif run and not fence:
            fence, fenced_from = run[0], len(marks)
        elif run and run[0] == line and line.startswith(fence):
            fence = ""
            del marks[fenced_from:]
    if not marks:
        return None
    if [mark for _, mark in marks[:2]] != [START, END]:
        raise CmemError(
            f"the rules block's marker on line {marks[0][0] + 1} has no partner",
            f"put {START} before the rules and {END} after them, or delete the marker",
        )
    return marks[0][0], marks[1][0]


def _gap(lines: list[str], newline: str) -> str:
    """The newlines to append so that a blank line precedes the block."""
    if not lines or lines == ["\ufeff"]:
        return ""
    ending = "" if lines[-1].endswith(("\r", "\n")) else newline
    return ending + newline if lines[-1].strip() else ending


def _essence(line: str) -> str:
    return " ".join(fold(line).split()).lstrip("-*+ ").rstrip(".。")


def _encoded(text: str, encoding: str) -> bytes:
    try:
        return text.encode(encoding)
    except UnicodeEncodeError:
        raise CmemError("the file's encoding cannot hold this rule", "save the file as UTF-8 and try again") from None
