"""Adds an entry to a YAML file that is the user's, and takes it out again. The rest of the text stays as it is."""

import json
from pathlib import Path
from typing import Any

import yaml

from cmem.agents.base import Change, unusable
from cmem.lines import encoding_of

_MADE = "  # added by cmem"  # marks a key that was made for our entry and is removed with it
_TANGLED = "is laid out in a way that cmem cannot edit"


class YamlFile:
    """An entry is named by the keys above it and its own name: a key of a mapping, or an item of a list."""

    def __init__(self, path: Path) -> None:
        self.path = path
        data = path.read_bytes() if path.exists() else b""
        self._encoding = encoding_of(data)
        try:
            self._text = self._original = data.decode(self._encoding)
            self.value = yaml.safe_load(self._text) or {}
        except (ValueError, RecursionError, yaml.YAMLError) as error:
            mark = getattr(error, "problem_mark", None)
            raise unusable(self.path, "is not valid YAML" + (f" (line {mark.line + 1})" if mark else "")) from None
        if not isinstance(self.value, dict):
            raise unusable(self.path, "does not hold a YAML mapping")
        self._newline = "\r\n" if "\r\n" in self._text else "\n"

    def get(self, *keys: str) -> Any:
        value = self.value
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def has(self, *names: str) -> bool:
        holder = self.get(*names[:-1])
        return isinstance(holder, dict | list) and names[-1] in holder

    def add(self, names: list[str], value: Any = None) -> None:
        """Add an entry. Without a value, the last name is an item of a list."""
        if self.has(*names):
            return
        trail = self._trail(names)
        key, holder = trail[-1]
        missing = names[len(trail) - 1 :]
        nested: Any = [names[-1]] if value is None else {names[-1]: value}
        for name in reversed(missing[:-1]):
            nested = {name: nested}
        if holder is not None and holder.value in ("null", "~"):
            self._splice(holder.start_mark.index, holder.end_mark.index, _flow(nested), names)
        elif self.get(*names[: len(trail) - 1]) is not None and key and not self._fits(holder, nested):
            raise unusable(self.path, f"has an unexpected value for {key.value!r}")
        elif getattr(holder, "flow_style", False):
            start = holder.start_mark.index + 1
            self._splice(start, start, _flow(nested)[1:-1] + (", " if holder.value else ""), names)
        else:
            self._add_lines(key, holder, missing, value, names)

    def remove(self, names: list[str]) -> None:
        if not self.has(*names):
            return
        trail = self._trail(names)
        if len(trail) <= len(names):
            raise unusable(self.path, _TANGLED)
        (key, holder), (first, last) = trail[-2:]
        while not holder.flow_style and len(holder.value) == 1 and key and self._was_made(key):
            trail.pop()
            (key, holder), (first, last) = trail[-2:]
        start, end = first.start_mark.index, _last_leaf(last).end_mark.index
        if holder.flow_style:
            after = self._text[end:].lstrip()
            end = len(self._text) - len(after[1:].lstrip(" ")) if after.startswith(",") else end
        else:
            start, end = self._text.rfind("\n", 0, start) + 1, self._line_end(end)
            if end < len(self._text):
                end += len(self._newline)
            elif start:
                start -= len(self._newline)
        self._splice(start, end, "", names)

    def changes(self) -> list[Change]:
        if self._text == self._original:
            return []
        return [Change(self.path, self._text.encode(self._encoding) if self._text or self.path.is_symlink() else None)]

    def _add_lines(self, key: Any, holder: Any, missing: list[str], value: Any, names: list[str]) -> None:
        """Write the `missing` names as the first lines below `key`; without a key, at the end of the file."""
        indent = key.start_mark.column + 2 if key else 0
        if holder and holder.value:  # indent like the existing members
            indent = holder.start_mark.column
        lines = [f"{name}:{_MADE}" for name in missing[:-1]]
        lines.append(f"- {names[-1]}" if value is None else f"{names[-1]}: {_flow(value)}")
        text = "".join(self._newline + " " * (indent + 2 * depth) + line for depth, line in enumerate(lines))
        if not key and (not self._text or self._text.endswith("\n")):
            text = text.removeprefix(self._newline) + self._newline
        at = self._line_end(key.end_mark.index) if key else len(self._text)
        self._splice(at, at, text, names)

    def _trail(self, names: list[str]) -> list[tuple[Any, Any]]:
        """The key and the value nodes from the top down, as far as they exist."""
        trail: list[tuple[Any, Any]] = [(None, yaml.compose(self._text, yaml.SafeLoader))]
        for name in names:
            members = trail[-1][1].value if isinstance(trail[-1][1], yaml.CollectionNode) else []
            pairs = [member if isinstance(member, tuple) else (member, member) for member in members]
            if not (named := [pair for pair in pairs if pair[0].value == name]):
                break
            trail.append(named[-1])
        return trail

    @staticmethod
    def _fits(holder: yaml.Node, nested: Any) -> bool:
        return isinstance(holder, yaml.SequenceNode if isinstance(nested, list) else yaml.MappingNode)

    def _was_made(self, key: yaml.Node) -> bool:
        return self._text[: self._line_end(key.end_mark.index)].endswith(_MADE)

    def _line_end(self, position: int) -> int:
        found = self._text.find(self._newline, position)
        return len(self._text) if found < 0 else found

    def _splice(self, start: int, end: int, text: str, names: list[str]) -> None:
        """Replace a span of text. Refuses if any other value would change, as it can with anchors or merged keys."""
        before, had = _without(self.value, names), self.has(*names)
        self._text = self._text[:start] + text + self._text[end:]
        try:
            self.value = yaml.safe_load(self._text) or {}
        except yaml.YAMLError:
            self.value = None
        if _without(self.value, names) != before or self.has(*names) == had:
            raise unusable(self.path, _TANGLED)


def _flow(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _last_leaf(node: Any) -> Any:
    """The last scalar or flow node in a block. The block's own end mark lies past the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return node


def _without(value: Any, names: list[str]) -> Any:
    """A copy of `value` without the named entry, and without the containers that this leaves empty."""
    if isinstance(value, list):
        return [item for item in value if item != names[0]]
    if not isinstance(value, dict):
        return value
    inner = _without(value.get(names[0]), names[1:]) if names[1:] else None
    return {key: inner if key == names[0] else each for key, each in value.items() if key != names[0] or inner}
