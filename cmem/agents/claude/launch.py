"""Claude Code's command line for one wrapped run. Our flags go before the user's, and no file of theirs changes."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from cmem import disk
from cmem.agents import config
from cmem.agents.base import Launch, Plan
from cmem.agents.claude import trail
from cmem.agents.handoff import hand_over, private_file
from cmem.lines import decode

_SUBCOMMANDS = (
    "accept-program agents attach auth auto-mode config doctor gateway import install kill logs mcp migrate-installer "
    "plugin plugins purge remote-control respawn rm setup-token stop ultrareview update upgrade"
)
# With these, no session runs in this process.
_ELSEWHERE = ("-h", "--help", "-v", "-V", "--version", "--bg", "--background", "--cloud", "--desktop", "--environment")
_RESUMING = ("-c", "--continue", "-r", "--resume", "--from-pr", "--teleport")
_APPEND = "--append-system-prompt-file"
_SNAPSHOT = "--system-prompt-snapshot"
# The oldest versions that were seen to take each flag. An unknown flag stops Claude Code from starting.
_HAS_PLUGINS = (2, 0, 30)
_HAS_APPEND = (2, 1, 10)
_HAS_SNAPSHOT = (2, 1, 358)  # and takes appended text both inline and from a file
_READ_ONLY_TOOLS = ("search", "timeline", "get_observations", "smart_search", "smart_outline", "smart_unfold")
# Where an organisation fixes the list of servers, Claude Code refuses to start with another.
_MANAGED_SERVERS = ("/etc/claude-code/managed-mcp.json", "/Library/Application Support/ClaudeCode/managed-mcp.json")


def converses(argv: list[str]) -> bool:
    return not (argv[1:2] and argv[1] in _SUBCOMMANDS.split()) and not _has(argv, *_ELSEWHERE)


def plan(launch: Launch, folder: Path, hooks: config.Events) -> Plan:
    """`folder` is Claude Code's configuration folder."""
    argv = launch.argv
    program = shutil.which(argv[0], path=launch.env.get("PATH")) or argv[0]
    version = _version(Path(program).resolve())
    if version and version < _HAS_PLUGINS:
        return Plan(argv, briefed=False, notice="this Claude Code is too old to be wrapped; run `claude update`")
    appends = not version or version >= (_HAS_SNAPSHOT if _has(argv, "--append-system-prompt") else _HAS_APPEND)
    ours = [*_server_flags(launch), "--plugin-dir", _plugin(launch, hooks)]
    session = _known_session(launch, folder)
    if session is None and version and version < _HAS_APPEND and _has(argv, "--fork-session"):
        session = ""  # it refuses an id for a fork
    if session is None:
        session = _new_uuid()
        ours += ["--session-id", session]
    fds: tuple[int, ...] = ()
    if launch.brief and appends and (theirs := _users_text(launch)) is not None:
        # By our own pid where possible: a launcher script, or Claude Code restarting itself, drops descriptors.
        inherits = not os.path.isdir("/proc/self/fd")
        text = "\n\n".join(filter(None, (theirs, launch.brief)))
        path, fds = hand_over(text, launch.runtime, "brief.md", read_once=True, inherits=inherits)
        argv = _without(argv, _APPEND)
        ours += [_APPEND, path]
        # Else a resumed session keeps the system prompt that it began with.
        if not _has(argv, _SNAPSHOT) and (version >= _HAS_SNAPSHOT or _snapshots(program, launch)):
            ours += [_SNAPSHOT, "off"]
    marks = {"config": str(folder), "session": session}
    return Plan([argv[0], *ours, *argv[1:]], fds=fds, marks=marks, briefed=appends)


def _new_uuid() -> str:
    """Version 4. The `uuid` module takes 3 ms to import, which the agent's start would wait for."""
    digits = os.urandom(15).hex()
    return f"{digits[:8]}-{digits[8:12]}-4{digits[12:15]}-a{digits[15:18]}-{digits[18:]}"


def _plugin(launch: Launch, hooks: config.Events) -> str:
    """Hooks go in a plugin, as a second `--settings` would replace the user's. It shadows the installed plugin."""
    table = config.hook_table(launch.cmem, "claude", hooks)
    private_file(json.dumps({"name": "cmem"}), launch.runtime, "plugin/.claude-plugin/plugin.json")
    private_file(json.dumps({"hooks": table}), launch.runtime, "plugin/hooks/hooks.json")
    return str(launch.runtime / "plugin")


def _server_flags(launch: Launch) -> list[str]:
    """Ours takes the place of an installed server of the same name. Both flags take lists: another must follow."""
    if not launch.mcp or _has(launch.argv, "--strict-mcp-config", "--safe-mode"):
        return []
    if any(map(os.path.exists, _MANAGED_SERVERS)):
        return []
    servers = {"mcpServers": {config.SERVER: config.server_entry(launch.cmem)}}
    allowed = ",".join(f"mcp__{config.SERVER}__{tool}" for tool in _READ_ONLY_TOOLS)
    return ["--mcp-config", private_file(json.dumps(servers), launch.runtime, "mcp.json"), "--allowedTools", allowed]


def _known_session(launch: Launch, folder: Path) -> str | None:
    """The id that the user's flags settle: empty if they will pick one, and None if it is ours to choose."""
    argv = launch.argv
    if not _has(argv, "--session-id"):
        if not _has(argv, *_RESUMING) or (_has(argv, "--fork-session") and _has(argv, *_RESUMING[:4])):
            return None
        if _has(argv, "-c", "--continue"):
            return trail.latest_session(folder, launch.folder)
    given = Path(_value(argv, "--session-id") or _value(argv, "-r", "--resume")).stem  # an id, a name or a file
    return given if re.fullmatch(r"[0-9a-fA-F-]{36}", given) else ""


def _users_text(launch: Launch) -> str | None:
    """What they append themselves. None if it cannot be read, which is for Claude Code to tell them."""
    if not _has(launch.argv, _APPEND):
        return ""
    try:
        return decode((launch.folder / _value(launch.argv, _APPEND)).read_bytes()).rstrip()
    except OSError:
        return None


def _snapshots(program: str, launch: Launch) -> bool:
    """Whether its help lists the flag. That takes up to a second, so it is asked only for a resume."""
    if not _has(launch.argv, *_RESUMING):
        return False
    try:
        done = subprocess.run(
            [program, "--help"], stdin=subprocess.DEVNULL, capture_output=True, env=launch.env, timeout=10
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return _SNAPSHOT.encode() in done.stdout


def _version(program: Path) -> tuple[int, ...]:
    """As told by where it is installed: its own installer and Homebrew name the version, and npm has a manifest."""
    manifests = (disk.read_state(folder / "package.json") for folder in program.parents[:2])
    versions = [manifest.get("version") for manifest in manifests if "claude-code" in str(manifest.get("name"))]
    for version in (program.name, program.parent.name, *versions):
        if numbers := re.fullmatch(r"(\d+)\.(\d+)\.(\d+)", str(version)):
            return tuple(map(int, numbers.groups()))
    return ()


def _flags(argv: list[str]) -> list[tuple[int, str]]:
    """Each flag with its position; `-pc` is two."""
    flags: list[tuple[int, str]] = []
    for index, word in enumerate(argv):
        if word == "--":
            break
        if word.startswith("--"):
            flags.append((index, word.partition("=")[0]))
        elif short := re.fullmatch(r"-([pchvV]*[rdnw]?)\S*", word):
            flags += [(index, f"-{letter}") for letter in short[1]]
    return flags


def _has(argv: list[str], *names: str) -> bool:
    return any(flag in names for _, flag in _flags(argv))


def _value(argv: list[str], *names: str) -> str:
    """Of the last of these flags, as that one wins."""
    for index, flag in reversed(_flags(argv)):
        if flag in names:
            return argv[index].partition("=")[2] or "".join(argv[index + 1 : index + 2])
    return ""


def _without(argv: list[str], name: str) -> list[str]:
    places = {index for index, flag in _flags(argv) if flag == name}
    places |= {index + 1 for index in places if "=" not in argv[index]}
    return [word for index, word in enumerate(argv) if index not in places]
