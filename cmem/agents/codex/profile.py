"""Launches Codex with a profile that holds the brief, the user's own instructions and the MCP server.

Codex saves what the user decides meanwhile (folder trust, the model, hook approvals) into the active profile, so
`hand_back` moves it to the file where it would have gone.
"""

import os
import subprocess
from collections.abc import MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from cmem import disk
from cmem.agents import options
from cmem.agents.base import Launch, Plan
from cmem.agents.codex import VALUED, home, settings, tracking
from cmem.agents.handoff import private_file
from cmem.agents.payload import mapping, string
from cmem.errors import CmemError
from cmem.model import Json

_KEY = "developer_instructions"
_GRACE = "mcp_optional_startup_grace_ms"
_SYSTEM = Path("/etc/codex/config.toml")
_STALE = "Codex takes no new brief when it resumes, except from hooks: run `cmem install codex` and approve them"


def plan(launch: Launch) -> Plan:
    argv, folder = launch.argv, home(launch.env)
    cwd = (launch.folder / (options.values(argv, "-C", "--cd") or ["."])[-1]).resolve()
    words = options.words(argv, VALUED)
    headless = words[:1] in (["exec"], ["e"])
    marks = tracking.marks(folder, cwd, argv, words[headless:], headless=headless)
    marks["run"] = launch.env.get("CMEM_RUN", "")
    name = (options.values(argv, "-p", "--profile") or [""])[-1]
    theirs = folder / (f"{name}.config.toml" if name else "config.toml")
    profile = settings.load(theirs) if name else tomlkit.document()
    ignored = options.given(argv, "--ignore-user-config")
    layers = [settings.load(path).unwrap() for path in (_SYSTEM, folder / "config.toml")[: 1 if ignored else 2]]
    layers.append(profile.unwrap() or mapping(mapping(layers[-1].get("profiles")).get(name)))
    project = _project_layers(cwd, layers)

    by_hook = marks["resumes"] and settings.start_hook_approved(folder, layers)
    notice = _STALE if marks["resumes"] and launch.brief and not by_hook else ""
    brief = "" if by_hook else launch.brief
    own = next((string(layer[_KEY]) for layer in reversed([*layers, *project, *_overrides(argv)]) if _KEY in layer), "")
    argv = options.without(argv, "-c", "--config", starting=_KEY)
    server = settings.server(launch.cmem, (name for name in launch.env if name.startswith("CMEM_")))
    usage = _usage(launch)
    # The shared background server would run hooks with another launch's environment, and hide which files are ours.
    alone = ["--no-daemon"] if "--no-daemon" in usage and not headless and "--no-daemon" not in argv else []

    outranked = ignored or any(_KEY in layer for layer in project)
    if outranked or ".config.toml" not in usage or (name and not theirs.exists()):
        # No profile will do, and the brief stays off argv: the model is told where to read it.
        pointer = brief and f"Begin by reading {private_file(brief, launch.runtime, 'brief.md')}, the project's memory."
        flags = ["-c", _assignment(_KEY, _joined(own, pointer, marks["mark"]))]
        flags += ["-c", _assignment("mcp_servers.cmem", server)] if launch.mcp else []
        return Plan(
            [argv[0], *alone, *options.extended(argv, *flags)[1:]], marks=marks, briefed=not by_hook, notice=notice
        )

    profile[_KEY] = _joined(own, brief, marks["mark"])
    if launch.mcp:
        profile.setdefault("mcp_servers", tomlkit.table(is_super_table=True))["cmem"] = server
        if not any(_GRACE in layer for layer in layers):
            profile[_GRACE] = 3_000  # the default is too short for a one-shot run to get our tools
    text = profile.as_string()
    marks.update(profile=private_file(text, launch.runtime, "profile.toml"), theirs=str(theirs))
    marks["written"] = private_file(text, launch.runtime, "profile.written.toml")
    ours = f"cmem-{os.urandom(6).hex()}"
    link = disk.make_folder(folder) / f"{ours}.config.toml"
    link.symlink_to(marks["profile"])
    argv = [argv[0], *alone, "-p", ours, *options.without(argv, "-p", "--profile")[1:]]
    return Plan(argv, marks=marks, briefed=not by_hook, litter=(str(link),), notice=notice)


def hand_back(marks: Json) -> None:
    if "written" not in marks or not os.path.exists(marks["written"]):
        return
    before, after = (settings.load(Path(marks[name])).unwrap() for name in ("written", "profile"))
    for profile in (before, after):
        profile.pop(_KEY, None)
        mapping(profile.get("mcp_servers")).pop("cmem", None)
    if before != after:
        theirs = Path(marks["theirs"])
        document = settings.load(theirs)
        try:
            _apply(before, after, document)
            text = document.as_string()
            tomlkit.parse(text)
        except (TOMLKitError, ValueError):
            raise CmemError(f"what Codex saved during the run does not fit into {theirs}", "set it again") from None
        disk.replace_users_file(theirs, text.encode())
    os.unlink(marks["written"])


def _apply(before: Json, after: Json, target: MutableMapping[str, Any]) -> None:
    for key in before.keys() - after.keys():
        target.pop(key, None)
    for key, value in after.items():
        if value == before.get(key):
            continue
        if isinstance(value, dict) and isinstance(target.get(key), MutableMapping):
            _apply(mapping(before.get(key)), value, target[key])
        else:
            target[key] = value


def _project_layers(cwd: Path, layers: list[Json]) -> list[Json]:
    """The repository's own settings, which outrank a profile. Codex reads them only where the user trusts it."""
    chain = [cwd, *cwd.parents]
    chain = chain[: next((index for index, folder in enumerate(chain) if (folder / ".git").exists()), 0) + 1]
    projects = {name: entry for layer in layers for name, entry in mapping(layer.get("projects")).items()}
    levels = (mapping(projects[str(folder)]).get("trust_level") for folder in chain if str(folder) in projects)
    if next(levels, None) != "trusted":
        return []
    files = (folder / ".codex" / "config.toml" for folder in reversed(chain) if folder != Path.home())
    return [settings.load(file).unwrap() for file in files]


def _overrides(argv: list[str]) -> list[Json]:
    found: list[Json] = []
    for key, _, value in (option.partition("=") for option in options.values(argv, "-c", "--config")):
        found.append({key.strip(): value.strip()})
        with suppress(TOMLKitError):  # Codex too takes what is not TOML as it stands
            found[-1] = {key.strip(): tomlkit.value(value.strip()).unwrap()}
    return found


def _assignment(key: str, value: str | Json) -> str:
    if isinstance(value, str):
        return f"{key}={tomlkit.string(value).as_string()}"
    table = tomlkit.inline_table()
    table.update(value)
    return f"{key}={table.as_string()}"


def _joined(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _usage(launch: Launch) -> str:
    try:
        done = subprocess.run(
            [launch.argv[0], "--help"], env=launch.env, stdin=subprocess.DEVNULL, capture_output=True, timeout=20
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode(errors="replace")
