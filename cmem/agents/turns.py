"""Builds a turn from what a reader finds, so that every agent's turns come out alike.

cmem's own commands and tools are left out with their output: memory that records itself brings back what was forgotten.
"""

import os
import re
from collections.abc import Mapping
from typing import Any

from cmem.model import Action, Draft, Json

Tools = Mapping[str, tuple[str, ...]]
"""A tool's lower-case name to its kind (read, change, patch or command) and the arguments that name its target."""

MAX_ACTIONS = 2_000
MAX_REPLY = 4 << 20  # bounds memory while reading; the store has a tighter limit of its own
_SEARCHED_LINES = 400  # the end of an output, where an excerpt is looked for
_EXCERPT_LINES = 3
_EXCERPT_WIDTH = 160

_OWN_COMMAND = r"""(?x)
    (?: ^ | [;|&(`{\n] | \s-\w*c\s+["']? ) [ \t]*+                      # where a command can start
    (?: (?: \w+=\S*+ | -\S++ | \d\S*+ | ! | if | then | else | do | while | sudo | env | time | timeout | nice | nohup
          | command | exec | xargs | uvx | (?:uv|pipx|poetry)\ (?:tool\ )?run ) [ \t]++ )*+
    (?: ["'] (?:[^"'\n]{0,400}/)? | \S{0,400}/ )?                        # its folder
    (?: python[\d.]*["']? (?:\ +-[A-Za-ln-z]+)* \ +-m\ * )?
    cmem (?:-(?:start|stop|search|private))? (?: [\s"'`;|&)] | $ )
"""
_OWN_TOOL = r"(?i)(?:mcp_+)?(?:plugin_cmem_)?cmem(?:[_./:-]|$)"
_TROUBLE = r"(?i)error|fail|fatal|exception|panic|denied|refused|not found|no such|no module|cannot|timed out|^E "


def is_own_command(command: str) -> bool:
    return "cmem" in command and re.search(_OWN_COMMAND, command) is not None


def is_own_tool(name: str) -> bool:
    """Agents join a server's name to its tool's in many ways: mcp__cmem__search, cmem_search, cmem.search."""
    return re.match(_OWN_TOOL, name) is not None


def text_of(content: Any) -> str:
    """The text in a string or a list of blocks. Images, thoughts and anything malformed give none."""
    if isinstance(content, list):
        return "\n".join(filter(None, (text_of(block) for block in content if not isinstance(block, list))))
    if isinstance(content, dict):
        content = None if content.get("thought") else content.get("text")
    return content if isinstance(content, str) else ""


def relative(path: str, folder: str) -> str:
    if not folder or not os.path.isabs(path):
        return path.removeprefix("./")
    return os.path.normpath(path).removeprefix(os.path.join(os.path.normpath(folder), ""))


def patched(patch: str) -> list[str]:
    """The files that a patch names, in the format that several agents' editing tools take."""
    return [path.strip() for path in re.findall(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", patch)]


def excerpt(output: str) -> str:
    """The few lines of a failure that say what went wrong."""
    # Redaction comes later and knows a span by its opening, so no line from inside one may be picked.
    if span := re.search(r"(?i)<\s*private\b|<cmem-|-----BEGIN ", output):
        output = output[: span.start()]
    lines = [line.strip() for line in output.rsplit("\n", _SEARCHED_LINES)[-_SEARCHED_LINES:] if line.strip()]
    lines = [line if len(line) <= _EXCERPT_WIDTH else line[:_EXCERPT_WIDTH].rpartition(" ")[0] + " …" for line in lines]
    telling = [line for line in lines if re.search(_TROUBLE, line)]
    return "\n".join(list(dict.fromkeys(telling or lines))[-_EXCERPT_LINES:])


class TurnBuilder:
    """One open turn. A reader may set `finished` and `compaction` as it goes."""

    def __init__(
        self, origin: str, time: float, prompt: str, *, folder: str = "", branch: str = "", headless: bool = False
    ) -> None:
        self.origin = origin
        self.time = time
        self.prompt = prompt
        self.folder = folder
        self.branch = branch
        self.headless = headless
        self.finished = False
        self.compaction = ""
        self._reply: list[str] = []
        self._reply_size = 0
        self._actions: list[Action] = []
        self._running: dict[str, list[int]] = {}

    @property
    def answered(self) -> bool:
        return bool(self._reply or self._actions)

    def say(self, text: str) -> None:
        """Add a paragraph to the reply. Past the limit, only the newest is kept."""
        if text := text.strip():
            if self._reply_size > MAX_REPLY:
                self._reply[-1] = f"[…]\n\n{text}"
            else:
                self._reply.append(text)
                self._reply_size += len(text)

    def start(self, call: str, kind: str, target: str) -> None:
        """Begin an action: read, change, command or tool. One call may begin several, as a patch does."""
        target = relative(target, self.folder) if kind in ("read", "change") else target.strip()
        own = is_own_command(target) if kind == "command" else kind == "tool" and is_own_tool(target)
        if target and not own and len(self._actions) < MAX_ACTIONS:
            self._running.setdefault(call, []).append(len(self._actions))
            self._actions.append(Action(kind, target))

    def start_tool(self, call: str, name: str, arguments: Json, tools: Tools) -> None:
        """Begin the actions of a call. A tool that is not among `tools` is recorded by its name alone."""
        if name.lower() not in tools:
            self.start(call, "tool", name)
            return
        kind, *fields = tools[name.lower()]
        given = next(filter(None, map(arguments.get, fields)), None)
        several = given if isinstance(given, list) and kind != "command" else [given]
        targets = [target for target in several if isinstance(target, str)]
        if kind == "patch":
            kind, targets = "change", patched("\n".join(targets))
        for target in targets:
            self.start(call, kind, target)

    def finish(self, call: str, status: int | None, output: str = "") -> None:
        """End a call's actions. `output` is looked at only for a failure."""
        for index in self._running.pop(call, ()):
            self._actions[index] = self._actions[index]._replace(
                status=status, excerpt=excerpt(output) if status else ""
            )

    def act(self, kind: str, target: str, status: int | None = 0, output: str = "") -> None:
        """An action whose outcome is already known."""
        self.start("", kind, target)
        self.finish("", status, output)

    def draft(self) -> Draft:
        return Draft(
            self.origin,
            self.time,
            self.prompt,
            "\n\n".join(self._reply),
            tuple(self._actions),
            self.branch,
            self.headless,
            self.finished,
            self.compaction,
        )
