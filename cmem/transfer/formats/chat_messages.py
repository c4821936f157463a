"""The messages in a chat file, however it is laid out and whatever its fields are called."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from cmem import lines
from cmem.model import Json, Report
from cmem.text import fold

ROLE_KEYS = ("role", "sender", "speaker", "from", "author", "type")
CONTENT_KEYS = ("content", "text", "value", "parts", "message", "body")
_SESSION_KEYS = ("session", "sessionid", "conversation", "conversationid", "chatid", "threadid")
_TIME_KEYS = ("timestamp", "time", "createdat", "createtime", "created", "datetime", "date", "ts")
_LIST_KEYS = ("messages", "chatmessages", "conversations", "conversation", "history", "items", "records", "data")
ROLES = {
    **dict.fromkeys(("user", "human", "me", "you", "usuario", "用户"), "user"),
    **dict.fromkeys(("assistant", "ai", "bot", "model", "agent", "gpt", "chatgpt", "claude", "gemini"), "assistant"),
    **dict.fromkeys(("assistente", "助手"), "assistant"),
    **dict.fromkeys(
        ("system", "developer", "tool", "function", "toolresult", "observation", "sistema", "系统"), "other"
    ),
}
_TEXT_BLOCKS = ("text", "inputtext", "outputtext")
_DEPTH = 4
_LARGEST_DOCUMENT = 16 << 20  # bytes; a larger file is streamed, not parsed whole

Skip = Callable[[int, str], None]
"""Takes the offset of a line and why something in it was skipped."""


class Message(NamedTuple):
    offset: int  # of its line
    role: str  # user, assistant or other
    text: str
    session: str
    stamp: Any  # as it was written
    extra: Json  # what `export` added
    opens: bool = False  # the first of a list of messages, and so of a conversation


def messages_in(path: Path, report: Report, skip: Skip) -> Iterator[Message]:
    for offset, value in _values(path, report):
        yield from _unpacked(value, Message(offset, "", "", "", None, {}), skip, 0)


def _values(path: Path, report: Report) -> Iterator[tuple[int, Any]]:
    with path.open("rb") as file:
        first = lines.decode(file.read(1 << 16)).lstrip().partition("\n")[0].rstrip()
    # A document may be broken into lines anywhere, which a reader of lines cannot follow.
    if first[:1] in ("[", "{") and not first.endswith("}") and path.stat().st_size < _LARGEST_DOCUMENT:
        with suppress(ValueError, RecursionError):
            yield 0, json.loads(lines.decode(path.read_bytes()), strict=False)
            return
    for offset, _, value in lines.json_lines(path, 0, report):
        yield offset, value


def _unpacked(value: Any, outer: Message, skip: Skip, depth: int) -> Iterator[Message]:
    """The messages in a JSON value. `outer` holds what they inherit from the conversation around them."""
    if isinstance(value, list) and depth < _DEPTH:
        for each in value:
            for message in _unpacked(each, outer, skip, depth + 1):
                yield message
                outer = outer._replace(opens=False)
        return
    if not isinstance(value, dict) or depth >= _DEPTH:
        skip(outer.offset, "it is not a message")
        return
    fields = _fields(value)
    label, stamp = _first(fields, _SESSION_KEYS, str, int, float), _first(fields, _TIME_KEYS, object)
    outer = outer._replace(session=_label(label) or outer.session, stamp=outer.stamp if stamp is None else stamp)
    role = _role(fields)
    if role:
        yield from _message(fields, outer._replace(role=role), skip)
    elif (inner := _first(fields, _LIST_KEYS, list)) is not None:
        session = outer.session or _label(_first(fields, ("id", "uuid"), str, int))
        yield from _unpacked(inner, outer._replace(session=session, opens=True), skip, depth + 1)
    elif isinstance(fields.get("message"), dict):
        yield from _unpacked(fields["message"], outer, skip, depth + 1)
    else:
        skip(outer.offset, "its role is not user or assistant" if "role" in fields else "it has no role")


def _message(fields: Json, message: Message, skip: Skip) -> Iterator[Message]:
    extra = _first(fields, ("cmem",), dict) or {}
    if message.role == "other":
        if extra:
            yield message._replace(text=_text(fields.get("content")) or "", extra=extra)
        return
    content = _first(fields, CONTENT_KEYS, object)
    if content is None:  # LangChain nests it
        content = _first(fields, ("data", "kwargs"), dict)
    text = _text(content)
    if text is not None:
        yield message._replace(text=text, extra=extra)
    elif content is None and not any(key in fields for key in ("toolcalls", "functioncall")):
        if any(key in fields for key in CONTENT_KEYS):
            yield message
        else:
            skip(message.offset, "it has no content")


def _text(content: Any, depth: int = 0) -> str | None:
    """A message's text, or None if it holds only tool calls, tool results or thinking."""
    if isinstance(content, str | int | float):
        return str(content)
    if isinstance(content, list) and depth < _DEPTH:
        texts = [text for block in content if (text := _text(block, depth + 1)) is not None]
        return "\n".join(filter(None, texts)) if texts or not content else None
    if isinstance(content, dict) and depth < _DEPTH:
        fields = _fields(content)
        kind = _plain(str(fields.get("type", "text")))
        if kind.startswith(("image", "inputimage")):
            return "[image]"
        if (kind in _TEXT_BLOCKS or ROLES.get(kind) in ("user", "assistant")) and not fields.get("thought"):
            return _text(_first(fields, CONTENT_KEYS, object), depth + 1)
    return None


def _role(fields: Json) -> str:
    for key in ROLE_KEYS:
        value = fields.get(key)
        name = value.get("role") if isinstance(value, dict) else value
        role = ROLES.get(_plain(name).removesuffix("message"), "") if isinstance(name, str) else ""
        if key == "type" and isinstance(fields.get("message"), dict):  # an envelope; the role is inside
            return ""
        if role or (key == "role" and name):
            return role
    return ""


def _plain(name: str) -> str:
    """A field's name, normalised: the same for `Session ID`, `session_id` and `sessionId`."""
    if name.isascii() and name.isalpha():
        return name.lower()
    return re.sub(r"[\W_]+", "", fold(name))


def _fields(value: Json) -> Json:
    return {_plain(key): each for key, each in value.items()}


def _first(fields: Json, keys: tuple[str, ...], *types: type) -> Any:
    return next((fields[key] for key in keys if fields.get(key) is not None and isinstance(fields[key], types)), None)


def _label(value: str | float | None) -> str:
    """A session's label as text. A spreadsheet turns 1 into 1.0, which is undone here."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()
