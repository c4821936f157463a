"""GitHub Copilot CLI. It takes hooks and plugins in Claude Code's shape, and instructions from extra folders."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from cmem.agents import config, options
from cmem.agents.base import Agent, Change, Env, Event, Launch, Plan, Trail
from cmem.agents.copilot import transcript as events
from cmem.agents.handoff import private_file
from cmem.agents.jsonfile import JsonFile
from cmem.agents.payload import to_event
from cmem.errors import CmemError
from cmem.lines import decode
from cmem.model import Found, Json, Report, Transcript

_EVENTS = {name: {"timeout": 15} for name in ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd")}
_INSTRUCTIONS = "COPILOT_CUSTOM_INSTRUCTIONS_DIRS"
_CHOOSES_SESSION = ("--session-id", "--resume", "-r", "--continue", "--connect", "--acp")


class Copilot(Agent):
    name = "copilot"
    title = "GitHub Copilot CLI"
    hook_cap = 40_000

    def recognises(self, path: Path, head: bytes) -> bool:
        return re.search(r'"producer":\s*"copilot-agent"', decode(head[:4096])) is not None

    def read(self, transcript: Transcript, cursor: Json | None, report: Report) -> Iterator[Found]:
        return events.read(transcript.path, cursor, report)

    def history(self, env: Env) -> Iterable[Path]:
        sessions = _home(env) / "session-state"
        return sorted([*sessions.glob("*/events.jsonl"), *sessions.glob("*.jsonl")])

    def converses(self, argv: list[str]) -> bool:
        # It takes no prompt without an option, so a leading word is a command.
        informs = options.given(argv, "-h", "--help", "-v", "--version")
        return all(word.startswith("-") for word in argv[1:2]) and not informs

    def launch(self, launch: Launch) -> Plan:
        from uuid import uuid4

        added = []
        session = next(iter(options.values(launch.argv, "--session-id", "--resume", "-r")), "")
        if not options.given(launch.argv, *_CHOOSES_SESSION):
            session = str(uuid4())
            added.append(f"--session-id={session}")
        if not self._hooked(launch.env):
            hooks = {"hooks": config.hook_table(launch.cmem, self.name, _EVENTS)}
            private_file(json.dumps(hooks), launch.runtime, "plugin/hooks/hooks.json")
            private_file(json.dumps({"name": "cmem"}), launch.runtime, "plugin/.claude-plugin/plugin.json")
            added.append(f"--plugin-dir={launch.runtime / 'plugin'}")
        if launch.mcp:  # not in the plugin, whose servers start in the plugin's folder
            servers = json.dumps({"mcpServers": {config.SERVER: config.server_entry(launch.cmem)}})
            added.append(f"--additional-mcp-config=@{private_file(servers, launch.runtime, 'mcp.json')}")
        marks = {"home": str(_home(launch.env)), "session": session}
        plan = Plan([launch.argv[0], *added, *launch.argv[1:]], marks=marks)
        if not launch.brief:
            return plan
        folder = launch.runtime / "instructions"
        if options.given(launch.argv, "--no-custom-instructions") or "," in str(folder):
            return plan._replace(briefed=False)
        private_file(launch.brief, folder, "cmem.instructions.md")  # it resolves links, so no file in memory will do
        folders = ",".join(filter(None, (launch.env.get(_INSTRUCTIONS), str(folder))))
        return plan._replace(env={_INSTRUCTIONS: folders})

    def locate(self, trail: Trail) -> Iterable[Transcript]:
        """The session that was asked for, and those locked by a process in the agent's group."""
        home = Path(trail.marks["home"])
        locks = (home / "session-state").glob("*/inuse.*.lock")
        sessions = {trail.marks["session"], *(lock.parent.name for lock in locks if _held_by(lock, trail))}
        transcripts = (_transcript(home, session) for session in sorted(sessions))
        return [found for found in transcripts if found and os.path.exists(found.path)]

    def event(self, payload: Json, env: Env) -> Event:
        event = to_event(payload)
        if payload.get("agent_id"):  # a subagent, whose session has no transcript
            return Event("other", name=event.name)
        return event._replace(
            transcript=event.transcript or _transcript(_home(env), event.source),
            cause="startup" if event.cause == "new" else event.cause,
        )

    def answer(self, event: Event, context: str, notice: str) -> str:
        return json.dumps({"additionalContext": context}) if context and event.kind in ("start", "prompt") else ""

    def install(self, cmem: list[str], env: Env) -> list[Change]:
        hooks, servers = _hooks(env), _servers(env)
        config.add_hooks(hooks, cmem, self.name, _EVENTS)
        config.add_server(servers, config.server_entry(cmem))
        return hooks.changes() + servers.changes()

    def uninstall(self, env: Env) -> list[Change]:
        hooks, servers = _hooks(env), _servers(env)
        config.remove_hooks(hooks, self.name)
        config.remove_server(servers)
        return hooks.changes() + servers.changes()

    def installed(self, env: Env) -> list[str] | None:
        return config.hooked_cmem(_hooks(env), self.name)

    def _hooked(self, env: Env) -> bool:
        """Whether installed hooks will serve a wrapped run."""
        try:
            cmem = self.installed(env)
        except (CmemError, OSError):
            return False
        return cmem is not None and os.path.exists(cmem[0])


def _home(env: Env) -> Path:
    return Path(env.get("COPILOT_HOME") or Path(env.get("HOME") or Path.home(), ".copilot")).absolute()


def _hooks(env: Env) -> JsonFile:
    return JsonFile(_home(env) / "hooks" / "cmem.json")


def _servers(env: Env) -> JsonFile:
    return JsonFile(_home(env) / "mcp-config.json", comments=True)


def _transcript(home: Path, session: str) -> Transcript | None:
    valid = re.fullmatch(r"[\w-]{1,100}", session)
    return Transcript(str(home / "session-state" / session / "events.jsonl")) if valid else None


def _held_by(lock: Path, trail: Trail) -> bool:
    try:
        fresh = lock.stat().st_mtime >= trail.started - 1
        return fresh and os.getpgid(int(lock.name.split(".")[1])) == trail.pid > 0
    except (OSError, ValueError, OverflowError):
        return False


AGENT = Copilot()
