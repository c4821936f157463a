"""Edits a JSON file that is the user's. Only the edited span of text changes, so an undone edit leaves no trace."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from cmem.agents.base import Change, unusable
from cmem.lines import encoding_of

Keys = Sequence[str | int]

_STRING = r'"(?:[^"\\]|\\.)*+"'
_DECODER = json.JSONDecoder()
# When we fill a container that the user had left empty, we put a space after its bracket. By that space `remove`
# tells the user's `{}`, which stays, from the containers and files that we made, which go.
_WAS_EMPTY = " "


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int  # where the value starts, after any key
    end: int


def without_comments(text: str, string: str) -> str:
    """Spaces in place of comments and trailing commas, so that positions hold. `string` is a string's pattern."""
    for extra in (r"//[^\n]*|/\*[\s\S]*?\*/", r",(?=\s*[]}])"):
        text = re.sub(f"{string}|({extra})", lambda found: re.sub(r"\S", " ", found[1]) if found[1] else found[0], text)
    return text


class JsonFile:
    """A JSON object on disk, or none yet. `comments` allows comments and trailing commas. Nothing is written here."""

    def __init__(self, path: Path, *, comments: bool = False) -> None:
        self.path = path
        self._comments = comments
        try:
            data = path.read_bytes()
        except FileNotFoundError:
            data = b""
        self._encoding = encoding_of(data)
        try:
            self._original = data.decode(self._encoding)
            self._load(self._original if self._original.strip("\ufeff \t\r\n") else "{}\n")
        except (ValueError, RecursionError) as error:
            where = f" (line {error.lineno}, column {error.colno})" if isinstance(error, json.JSONDecodeError) else ""
            raise unusable(self.path, f"is not valid JSON{where}") from None
        if not isinstance(self.value, dict):
            raise unusable(self.path, "does not hold a JSON object")
        self._ours = self._text != self._original  # whether we made the outermost braces
        self._edited = False
        self._newline = "\r\n" if "\r\n" in self._text else "\n"
        indented = re.search(r'\n([ \t]+)"', self._code)
        self._step = indented[1] if indented else "  "

    def get(self, *keys: str | int) -> Any:
        """The value at `keys`, or None."""
        value = self.value
        for key in keys:
            if isinstance(value, dict):
                value = value.get(key)
            elif isinstance(value, list) and isinstance(key, int) and key < len(value):
                value = value[key]
            else:
                return None
        return value

    def set(self, keys: Keys, value: Any) -> None:
        """Replace or add a value, making the objects above it. An index past the end appends."""
        if self.get(*keys) == value:
            return
        *above, key = keys
        if self.get(*above) is None:
            self.set(above, [value] if isinstance(key, int) else {key: value})
        elif not isinstance(self.get(*above), list if isinstance(key, int) else dict):
            raise unusable(self.path, f"has an unexpected value for {'.'.join(map(str, above))!r}")
        elif member := self._member(keys):
            self._splice(member.value, member.end, self._dump(value, self._indent_at(member.start)))
        else:
            self._insert(above, "" if isinstance(key, int) else f"{json.dumps(key)}: ", value)

    def append(self, keys: Keys, value: Any) -> None:
        items = self.get(*keys)
        self.set([*keys, len(items) if isinstance(items, list) else 0], value)

    def remove(self, keys: Keys) -> None:
        """Remove a value, if it is there, and the containers that were made for it."""
        if self.get(*keys) is None or not (member := self._member(keys)):
            return
        start, end = self._span(keys[:-1])
        members = self._members(start)
        index = members.index(member)
        if index:
            self._splice(members[index - 1].end, member.end, "")
        elif len(members) > 1:
            self._splice(member.start, members[1].start, "")
        elif was := re.fullmatch(rf"(?s)(.*){_WAS_EMPTY}\r?\n[ \t]*", self._text[start + 1 : member.start]):
            self._splice(start + 1, end - 1, was[1])
        elif len(keys) > 1:
            self.remove(keys[:-1])
        else:
            self._splice(member.start, member.end, "")
            self._ours = True

    def changes(self) -> list[Change]:
        if not self._edited or self._text == self._original:
            return []
        if self._ours and "".join(self._text.split()) == "{}" and not self.path.is_symlink():
            return [Change(self.path, None)] if self.path.exists() else []
        return [Change(self.path, self._text.encode(self._encoding))]

    def _load(self, text: str) -> None:
        """Keep the text, and beside it a copy of equal length that is plain JSON."""
        code = " " + text[1:] if text.startswith("\ufeff") else text
        if self._comments:
            code = without_comments(code, _STRING)
        self.value: Any = json.loads(code)
        self._text, self._code = text, code

    def _splice(self, start: int, end: int, text: str) -> None:
        self._load(self._text[:start] + text + self._text[end:])
        self._edited = True

    def _insert(self, keys: Keys, label: str, value: Any) -> None:
        start, end = self._span(keys)
        if members := self._members(start):
            indent = self._indent_at(members[-1].start)
            gap = " " if indent is None else self._newline + indent
            self._splice(members[-1].end, members[-1].end, f",{gap}{label}{self._dump(value, indent)}")
        else:
            line = self._code[self._code.rfind("\n", 0, start) + 1 : start]
            outer = line[: len(line) - len(line.lstrip())] if keys else ""
            indent = outer + self._step
            mark = "" if self._ours and not keys else _WAS_EMPTY
            member = f"{indent}{label}{self._dump(value, indent)}"
            self._splice(end - 1, end - 1, self._newline.join((mark, member, outer)))

    def _dump(self, value: Any, indent: str | None) -> str:
        text = json.dumps(value, ensure_ascii=False, indent=None if indent is None else self._step)
        return text.replace("\n", self._newline + (indent or ""))

    def _indent_at(self, position: int) -> str | None:
        """The indentation before `position`, or None if other text precedes it on its line."""
        before = self._text[self._text.rfind("\n", 0, position) + 1 : position]
        return None if before.strip() else before

    def _span(self, keys: Keys) -> tuple[int, int]:
        if keys and (member := self._member(keys)):
            return member.value, member.end
        return self._code.index("{"), self._code.rindex("}") + 1

    def _member(self, keys: Keys) -> _Member | None:
        members = self._members(self._span(keys[:-1])[0])
        # Of duplicate keys, the last wins.
        return next((member for member in reversed(members) if member.key == keys[-1]), None)

    def _members(self, bracket: int) -> list[_Member]:
        members: list[_Member] = []
        start = self._next_token(bracket + 1)
        while self._code[start] not in "]}":
            key, value = len(members), start
            if self._code[bracket] == "{":
                key, value = self._key(start), self._next_token(self._end(start))
            members.append(_Member(key, start, value, self._end(value)))
            start = self._next_token(members[-1].end)
        return members

    def _key(self, start: int) -> Any:
        return _DECODER.raw_decode(self._code, start)[0]

    def _end(self, start: int) -> int:
        """The end of the key or value that begins at `start`."""
        return _DECODER.raw_decode(self._code, start)[1]

    def _next_token(self, position: int) -> int:
        while self._code[position] in " \t\r\n,:":
            position += 1
        return position
