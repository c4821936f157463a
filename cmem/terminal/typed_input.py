"""One thing that a person enters, as far as keys and screen can tell.

The keys are a guide to where it is on the screen. They become its text only once the screen has shown the same.
"""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass

ENTER, CANCEL, ERASE, KILL, WORD, OTHER = "\r", "\x03", "\x7f", "\x15", "\x17", "\x1b"
_SPELLINGS = {"\n": ENTER, "\x1b[13u": ENTER, "\x1bOM": ENTER, "\x08": ERASE, "\x1b[99;5u": CANCEL}
_KEY = re.compile(
    r"(?P<report>\x1b\[(?:[?>][0-?]*[ -/]*[@-~]|[\d;]+[Rnt]|[IO]|<[\d;]+[Mm])|\x1b[\]P_][^\x07\x1b]*(?:\x07|\x1b\\))"
    r"|\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|\x1b[^\x1b]?|\r\n|[\x00-\x1f\x7f]|(?P<text>[^\x00-\x1f\x7f]+)"
)
_UNFINISHED = re.compile(r"\x1b\[[0-?]*\Z")
_FRAME = "\u2500-\u259f⋮"  # box drawing, blocks and the mark of a wrapped line
_LAYOUT = re.compile(rf"[\s{_FRAME}]+")
_MASK = re.compile(r"[*•●·∙\s]*")
_LONGEST = 1 << 16


def squeeze(text: str) -> str:
    """Text without the spaces and frame characters that a program may add to lay it out."""
    return _LAYOUT.sub("", text)


class Keyboard:
    def __init__(self) -> None:
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._held = ""
        self._pasting = False

    def keys(self, data: bytes) -> Iterator[str]:
        """Runs of text, and the keys named above. The terminal's own reports are left out."""
        text, self._held = self._held + self._decode(data), ""
        if unfinished := _UNFINISHED.search(text):
            text, self._held = text[: unfinished.start()], unfinished[0][:32]
        for match in _KEY.finditer(text):
            key = ENTER if match[0] == "\r\n" else _SPELLINGS.get(match[0], match[0])
            if key in ("\x1b[200~", "\x1b[201~"):
                self._pasting = key == "\x1b[200~"
            elif match["text"] or (self._pasting and key == "\t"):
                yield key
            elif self._pasting and key == ENTER:
                yield "\n"
            elif not match["report"]:
                yield key if key in (ENTER, CANCEL, ERASE, KILL, WORD) else OTHER


@dataclass
class TypedInput:
    row: int  # where the cursor was at the first key
    before: str  # the text to its left, normally the program's prompt
    after: str  # the text to its right: a frame, a hint, a second prompt
    keys: str = ""
    exact: bool = True  # whether `keys` is the text, with no history, completion or cursor key involved
    seen: str = ""  # its text on the screen when Enter was pressed
    time: float = 0.0
    ahead: bool = False  # typed before the previous input had opened its turn

    def press(self, key: str) -> None:
        if key == ERASE:
            self.keys = self.keys[:-1]
        elif key == KILL:
            self.keys = ""
        elif key == WORD:
            self.keys = self.keys[: self.keys.rstrip().rfind(" ") + 1]
        elif key == OTHER or len(self.keys) > _LONGEST:
            self.exact = False
        else:
            self.keys += key

    def ends(self, line: str) -> bool:
        """Whether the line is a prompt of some kind followed by exactly the typed keys."""
        rest, keys = squeeze(self._inside(line)), squeeze(self.keys)
        return bool(self.exact and keys and rest.endswith(keys) and not rest[: -len(keys)][-1:].isalnum())

    def fills(self, lines: list[str]) -> bool:
        """Whether the keys are all in these lines, however the program wrapped and prompted them."""
        if len(lines) == 1:
            return self.ends(lines[0])
        shown = squeeze(self._inside("\n".join(lines)))
        return bool(self.exact and squeeze(self.keys) and all(squeeze(part) in shown for part in self.keys.split("\n")))

    def read(self, lines: list[str], prompt: str) -> str:
        """The text in these lines after this input's prompt, or else after the usual prompt. Empty if it is masked."""
        text = "\n".join(lines)
        if prompt and text.startswith(prompt) and not self.before.startswith(prompt):
            text = text.removeprefix(prompt)
        elif (text + " ").startswith(self.before):
            text = self._inside(text + " ")
        else:
            return ""
        return "" if _MASK.fullmatch(text) or text.strip() == self.after.strip() else text.strip()

    def _inside(self, line: str) -> str:
        line = line.removeprefix(self.before).rstrip()
        margin = re.split(r"\s{2,}", self.after.rstrip())[1:]
        return line.removesuffix(" " + margin[-1]) if margin else line
