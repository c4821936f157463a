"""Our entries in Codex's own settings: hooks in hooks.json, the MCP server in config.toml."""

from collections.abc import Iterable
from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError

from cmem.agents import config
from cmem.agents.base import Change
from cmem.agents.jsonfile import JsonFile
from cmem.agents.payload import mapping
from cmem.errors import CmemError
from cmem.model import Json

# Codex counts an answer's tokens as a quarter of its bytes, and a character may take four.
_ANSWERS = {"timeout": 15, "additionalContextLimit": 10_000}
_EVENTS = {
    "SessionStart": _ANSWERS,
    "UserPromptSubmit": _ANSWERS,
    "Stop": {"timeout": 15},
    "SessionEnd": {"timeout": 3},
}
# A server inherits only the variables that are named.
_VARIABLES = (
    *("CMEM_RUN", "CMEM_HOME", "CMEM_OFF", "CMEM_PROJECT"),
    *(f"XDG_{name}" for name in ("CONFIG_HOME", "DATA_HOME", "CACHE_HOME", "STATE_HOME", "RUNTIME_DIR")),
)


def load(path: Path) -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(path.read_bytes().decode())
    except FileNotFoundError:
        return tomlkit.document()
    except (TOMLKitError, ValueError):
        raise CmemError(f"{path} is not valid TOML", "it was left alone; mend it and try again") from None


def server(cmem: list[str], variables: Iterable[str] = ()) -> Json:
    return {**config.server_entry(cmem), "env_vars": sorted({*_VARIABLES, *variables})}


def install(home: Path, cmem: list[str]) -> list[Change]:
    hooks = JsonFile(home / "hooks.json")
    config.add_hooks(hooks, cmem, "codex", _EVENTS)
    return hooks.changes() + _with_server(home / "config.toml", server(cmem))


def uninstall(home: Path) -> list[Change]:
    hooks = JsonFile(home / "hooks.json")
    config.remove_hooks(hooks, "codex")
    return hooks.changes() + _without_server(home / "config.toml")


def installed(home: Path) -> list[str] | None:
    return config.hooked_cmem(JsonFile(home / "hooks.json"), "codex")


def start_hook_approved(home: Path, layers: Iterable[Json]) -> bool:
    """Whether the user has approved our installed start hook. Codex keeps approvals by file, event and position."""
    groups = JsonFile(home / "hooks.json").get("hooks", "SessionStart") or []
    keys = [
        f"hooks.json:session_start:{outer}:{inner}"
        for outer, group in enumerate(groups)
        for inner, hook in enumerate(mapping(group).get("hooks") or [])
        if config.cmem_in(mapping(hook).get("command"), "codex")
    ]
    states = {
        key: value for layer in layers for key, value in mapping(mapping(layer.get("hooks")).get("state")).items()
    }
    ours = (mapping(states.get(f"{folder}/{key}")) for key in keys for folder in (home, home.resolve()))
    return any(state.get("trusted_hash") and state.get("enabled", True) for state in ours)


def _entry(document: tomlkit.TOMLDocument) -> Json:
    return mapping(mapping(document.unwrap().get("mcp_servers")).get(config.SERVER))


def _is_ours(entry: Json) -> bool:
    words = [str(entry.get("command")), *map(str, entry.get("args") or ())]
    return [Path(word).name for word in words[-2:]] == ["cmem", "mcp"]


def _block(entry: Json, text: str) -> str:
    """Our table as it follows `text`. It brings one line break along, so that removing it restores every byte."""
    block = ("\n" if text else "") + tomlkit.dumps({"mcp_servers": {config.SERVER: entry}})
    return block.replace("\n", "\r\n") if "\r\n" in text else block


def _with_server(path: Path, entry: Json) -> list[Change]:
    document = load(path)
    before, present = document.as_string(), _entry(document)
    if present and not _is_ours(present):
        raise CmemError(f"{path} has another MCP server named {config.SERVER}", "rename or remove it and try again")
    if present:
        for field in ("command", "args"):
            document["mcp_servers"][config.SERVER][field] = entry[field]
        after = before if _entry(document) == present else document.as_string()
    else:
        after = before + _block(entry, before)
        try:
            tomlkit.parse(after)
        except TOMLKitError:  # the servers are an inline table, which no later table may extend
            document["mcp_servers"][config.SERVER] = entry
            after = document.as_string()
    return [] if after == before else [Change(path, after.encode())]


def _without_server(path: Path) -> list[Change]:
    document = load(path)
    text, entry = document.as_string(), _entry(document)
    if not _is_ours(entry):
        return []
    for block in (_block(entry, text), _block(entry, "")):
        if text.endswith(block):
            rest = text.removesuffix(block)
            return [Change(path, rest.encode() if rest or path.is_symlink() else None)]
    del document["mcp_servers"][config.SERVER]
    return [Change(path, document.as_string().encode())]
