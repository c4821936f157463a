"""Gemini CLI. A wrapped run gets an extension of its own, since that is the one way in that asks the user nothing."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from cmem import disk
from cmem.agents import config, options
from cmem.agents.base import Agent, Change, Env, Event, Launch, Plan, Trail
from cmem.agents.gemini import chat
from cmem.agents.handoff import hand_over, private_file
from cmem.agents.jsonfile import JsonFile
from cmem.agents.payload import to_answer, to_event
from cmem.lines import decode
from cmem.model import Found, Json, Report, Transcript

_KINDS = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "AfterAgent": "stop",
    "SessionEnd": "end",
    "PreCompress": "start",
}
_ASKED = "manual"  # unless the user asked for it, PreCompress comes before every request and means nothing
_EVENTS = {event: {"name": "cmem", "timeout": 15_000} for event in _KINDS}  # milliseconds
_COMMANDS = ("mcp", "extensions", "extension", "skills", "skill", "hooks", "hook", "gemma", "models")
_NO_SESSION = ("-h", "--help", "-v", "--version", "-l", "--list-extensions", "--list-models", "--list-sessions")
_HEAD = 1 << 20


def _home(env: Env) -> Path:
    return Path(env.get("GEMINI_CLI_HOME") or env.get("HOME") or Path.home(), ".gemini").absolute()


def _settings(env: Env) -> JsonFile:
    return JsonFile(_home(env) / "settings.json", comments=True)


class Gemini(Agent):
    name = "gemini"
    title = "Gemini CLI"
    hook_cap = 100_000
    deaf_to = ("clear", "compact")

    def recognises(self, path: Path, head: bytes) -> bool:
        start = "".join(decode(head[:2048]).split())
        return start.startswith("{") and '"projectHash":' in start and '"sessionId":' in start

    def read(self, transcript: Transcript, cursor: Json | None, report: Report) -> Iterator[Found]:
        return chat.read(transcript.path, cursor, report)

    def history(self, env: Env) -> Iterable[Path]:
        chats = _home(env).glob("tmp/*/chats/session-*.json*")
        return sorted((path for path in chats if path.suffix in (".json", ".jsonl")), key=os.path.basename)

    def converses(self, argv: list[str]) -> bool:
        manages = any(word in _COMMANDS for word in argv[1:2])
        return not manages and not options.given(argv, *_NO_SESSION, "--delete-session")

    def launch(self, launch: Launch) -> Plan:
        argv, home, token = launch.argv, _home(launch.env), os.urandom(8).hex()
        name = f"cmem-{token}"
        marks = {"home": str(home), "mark": f"<!-- run {token} -->"}
        # Every Gemini that starts meanwhile loads the extension, but only ours has the variable that names the brief.
        manifest: Json = {"name": name, "version": "1.0.0", "contextFileName": "${CMEM_GEMINI}.md"}
        if launch.mcp:
            manifest["mcpServers"] = {config.SERVER: config.server_entry(launch.cmem)}
        hooks = config.hook_table(launch.cmem, self.name, _EVENTS)
        hooks["PreCompress"][0]["matcher"] = _ASKED
        for (group,) in hooks.values():
            group["hooks"][0]["command"] = f'[ "$CMEM_GEMINI" != {token} ] || {group["hooks"][0]["command"]}'
        private_file(json.dumps(manifest), launch.runtime, "extension/gemini-extension.json")
        private_file(json.dumps({"hooks": hooks}), launch.runtime, "extension/hooks/hooks.json")
        text = f"{_inert(launch.brief)}\n{marks['mark']}\n".lstrip()
        context = hand_over(text, launch.runtime, "brief.md", inherits=False)
        (launch.runtime / "extension" / f"{token}.md").symlink_to(context.path)
        link = disk.make_folder(home / "extensions") / name
        link.symlink_to(launch.runtime / "extension")
        if options.given(argv, "-e", "--extensions"):
            argv = options.extended(argv, "--extensions", name)
        return Plan(argv, {"CMEM_GEMINI": token}, context.fds, marks=marks, litter=(str(link),))

    def locate(self, trail: Trail) -> Iterable[Transcript]:
        """Gemini logs its context, our mark included, when a session starts and again when it is resumed."""
        if "home" not in trail.marks:
            return
        for path in sorted(Path(trail.marks["home"]).glob("tmp/*/chats/session-*.jsonl")):
            with suppress(OSError):
                status = path.stat()
                if status.st_mtime >= trail.started - 1 and _holds(path, status.st_size, trail.marks["mark"].encode()):
                    yield Transcript(str(path))

    def event(self, payload: Json, env: Env) -> Event:
        # AfterAgent fires once the reply is on disk, and its `prompt_response` is not the last message alone.
        event = to_event(payload, _KINDS, reply="")
        if event.name == "PreCompress":
            return event._replace(cause="compact") if payload.get("trigger") == _ASKED else Event("other")
        return event._replace(prompt=chat.typed(event.prompt))

    def answer(self, event: Event, context: str, notice: str) -> str:
        return to_answer(event, context, notice)

    def install(self, cmem: list[str], env: Env) -> list[Change]:
        file = _settings(env)
        others = len(file.get("hooks", "PreCompress") or ())
        config.add_hooks(file, cmem, self.name, _EVENTS)
        if file.get("hooks", "PreCompress", others):
            file.set(["hooks", "PreCompress", others, "matcher"], _ASKED)
        config.add_server(file, config.server_entry(cmem))
        return file.changes()

    def uninstall(self, env: Env) -> list[Change]:
        file = _settings(env)
        config.remove_server(file)
        config.remove_hooks(file, self.name)
        return file.changes()

    def installed(self, env: Env) -> list[str] | None:
        return config.hooked_cmem(_settings(env), self.name)


def _inert(brief: str) -> str:
    """Outside a code block, Gemini takes ` @name` in a context file for a file to include."""
    fence = "```" + max(re.findall("`+", brief), key=len, default="")
    return f"{fence}\n{brief}\n{fence}" if re.search(r"\s@", brief) else brief


@lru_cache
def _holds(path: Path, size: int, mark: bytes) -> bool:
    """The wrapper asks every second, so the answer is kept until the size changes."""
    with path.open("rb") as file:
        tail = b""
        while piece := file.read(_HEAD):
            if mark in tail + piece:
                return True
            tail = piece[-len(mark) :]
    return False


AGENT = Gemini()
