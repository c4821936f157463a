"""Launches Gemini CLI with an extension made for the run, which is the one way in that asks the user nothing."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from cmem import disk
from cmem.agents import config, options
from cmem.agents.base import Launch, Plan, Trail
from cmem.agents.gemini import ASKED, home
from cmem.agents.gemini.settings import EVENTS
from cmem.agents.handoff import hand_over, private_file
from cmem.model import Json, Transcript

_PIECE = 1 << 20


def plan(launch: Launch) -> Plan:
    argv, folder, token = launch.argv, home(launch.env), os.urandom(8).hex()
    name = f"cmem-{token}"
    marks = {"home": str(folder), "mark": f"<!-- run {token} -->"}
    # Every Gemini that starts meanwhile loads the extension, but only ours has the variable that names the brief.
    manifest: Json = {"name": name, "version": "1.0.0", "contextFileName": "${CMEM_GEMINI}.md"}
    if launch.mcp:
        manifest["mcpServers"] = {config.SERVER: config.server_entry(launch.cmem)}
    hooks = config.hook_table(launch.cmem, "gemini", EVENTS)
    hooks["PreCompress"][0]["matcher"] = ASKED
    for (group,) in hooks.values():
        group["hooks"][0]["command"] = f'[ "$CMEM_GEMINI" != {token} ] || {group["hooks"][0]["command"]}'
    private_file(json.dumps(manifest), launch.runtime, "extension/gemini-extension.json")
    private_file(json.dumps({"hooks": hooks}), launch.runtime, "extension/hooks/hooks.json")
    text = f"{_inert(launch.brief)}\n{marks['mark']}\n".lstrip()
    context = hand_over(text, launch.runtime, "brief.md", inherits=False)
    (launch.runtime / "extension" / f"{token}.md").symlink_to(context.path)
    link = disk.make_folder(folder / "extensions") / name
    link.symlink_to(launch.runtime / "extension")
    if options.given(argv, "-e", "--extensions"):
        argv = options.extended(argv, "--extensions", name)
    return Plan(argv, {"CMEM_GEMINI": token}, context.fds, marks=marks, litter=(str(link),))


def locate(trail: Trail) -> Iterable[Transcript]:
    """Gemini logs its context, our mark included, when a session starts and again when it is resumed."""
    if "home" not in trail.marks:
        return
    for path in sorted(Path(trail.marks["home"]).glob("tmp/*/chats/session-*.jsonl")):
        with suppress(OSError):
            status = path.stat()
            if status.st_mtime >= trail.started - 1 and _holds(path, status.st_size, trail.marks["mark"].encode()):
                yield Transcript(str(path))


def _inert(brief: str) -> str:
    """Outside a code block, Gemini takes ` @name` in a context file for a file to include."""
    fence = "```" + max(re.findall("`+", brief), key=len, default="")
    return f"{fence}\n{brief}\n{fence}" if re.search(r"\s@", brief) else brief


@lru_cache
def _holds(path: Path, size: int, mark: bytes) -> bool:
    """The wrapper asks every second, so the answer is kept until the size changes."""
    with path.open("rb") as file:
        tail = b""
        while piece := file.read(_PIECE):
            if mark in tail + piece:
                return True
            tail = piece[-len(mark) :]
    return False
