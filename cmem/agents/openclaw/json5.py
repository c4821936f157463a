"""OpenClaw's settings are JSON5: besides comments and trailing commas, bare keys and single quotes."""

import json
import re
from typing import Any

from cmem.agents.jsonfile import JsonFile, without_comments

_STRING = r""""(?:[^"\\]|\\[\s\S])*+"|'(?:[^'\\]|\\[\s\S])*+'"""
_WORD = r"[\w$.+-]++"
_NESTING = {"[": 1, "{": 1, "]": -1, "}": -1}
_ESCAPES = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "0": "\0", "\n": "", "\r\n": ""}


class Json5File(JsonFile):
    def _load(self, text: str) -> None:
        code = without_comments(re.sub(r"\A\ufeff", " ", text), _STRING)
        self.value = json.loads(re.sub(rf"({_STRING}|{_WORD})(?=(\s*:)?)", lambda found: _plain(*found.groups()), code))
        self._text, self._code = text, code

    def _key(self, start: int) -> Any:
        return json.loads(_plain(self._code[start : self._end(start)], ":"))

    def _end(self, start: int) -> int:
        depth = 0
        for token in re.compile(rf"{_STRING}|{_WORD}|[][{{}}]").finditer(self._code, start):
            depth += _NESTING.get(token[0], 0)
            if not depth:
                break
        return token.end()


def _plain(token: str, colon: str | None) -> str:
    """A string, key or number as JSON writes it."""
    if token[0] in "\"'":
        return json.dumps(re.sub(r"\\(u[\da-fA-F]{4}|x[\da-fA-F]{2}|\r\n|[\s\S])", _unescape, token[1:-1]))
    if colon:
        return json.dumps(token)
    try:
        return str(int(token, 0)) if re.fullmatch(r"[+-]?\w+", token) else json.dumps(float(token))
    except ValueError:
        return token


def _unescape(found: re.Match[str]) -> str:
    return chr(int(found[1][1:], 16)) if len(found[1]) > 2 else _ESCAPES.get(found[1], found[1])
