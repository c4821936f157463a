"""Our plugin in OpenClaw's folder, and our entries in its openclaw.json."""

import json
from pathlib import Path

from cmem.agents import config, plugin_files
from cmem.agents.base import Change, Env
from cmem.agents.openclaw.conventions import expanded, state_folder
from cmem.agents.openclaw.json5 import Json5File
from cmem.agents.openclaw.transcript import NOT_OWN
from cmem.agents.payload import string
from cmem.errors import CmemError

SERVER = ("mcp", "servers", config.SERVER)
PASSED = ("CMEM_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME")
_PATHS = ("plugins", "load", "paths")
_ALLOW = ("plugins", "allow")
_ENTRY = ("plugins", "entries", "cmem")
_MANIFESTS = {
    "package.json": {"name": "cmem", "version": "1.0.0", "type": "module", "openclaw": {"extensions": ["./index.js"]}},
    "openclaw.plugin.json": {
        "id": "cmem",
        "description": "A memory shared with your other coding agents",
        "activation": {"onStartup": True},
        "configSchema": {"type": "object", "additionalProperties": False},
    },
}


def load(env: Env, profile: str = "") -> Json5File:
    named = env.get("OPENCLAW_CONFIG_PATH")
    return Json5File(expanded(named, env) if named else state_folder(env, profile) / "openclaw.json")


def install(cmem: list[str], env: Env) -> list[Change]:
    settings, plugin = load(env), _plugin(env)
    if any(settings.get(*keys, "$include") for keys in ((), ("plugins",), ("mcp",))):
        raise CmemError(
            f"{settings.path} takes its plugins or MCP servers from an included file",
            "it was left alone; move those settings into it and try again",
        )
    if not lists(settings, _PATHS, str(plugin)):
        settings.append(_PATHS, str(plugin))
    settings.set([*_ENTRY, "enabled"], True)
    settings.set([*_ENTRY, "hooks", "allowConversationAccess"], True)
    if settings.get(*_ALLOW) and not lists(settings, _ALLOW, "cmem"):
        settings.append(_ALLOW, "cmem")
    server = {**config.server_entry(cmem), "cwd": _workspace(settings, env)}
    if passed := {name: env[name] for name in PASSED if name in env}:
        server["env"] = passed
    config.add_server(settings, server, SERVER)
    return plugin_files.written(plugin, files(cmem)) + settings.changes()


def uninstall(env: Env) -> list[Change]:
    settings, plugin = load(env), _plugin(env)
    config.remove_server(settings, SERVER)
    if lists(settings, _PATHS, str(plugin)):
        settings.remove(_ENTRY)
        for keys, item in ((_ALLOW, "cmem"), (_PATHS, str(plugin))):
            if lists(settings, keys, item):
                settings.remove([*keys, settings.get(*keys).index(item)])
    return settings.changes() + plugin_files.removed(plugin, "index.js", *_MANIFESTS)


def installed(env: Env, profile: str = "") -> list[str] | None:
    settings, plugin = load(env, profile), _plugin(env, profile)
    enabled = lists(settings, _PATHS, str(plugin)) and settings.get(*_ENTRY, "enabled")
    return plugin_files.cmem_of(plugin) if enabled else None


def files(cmem: list[str]) -> dict[str, str]:
    """The plugin. OpenClaw runs a copy of the script, away from the other files, so it holds its own settings."""
    settings = json.dumps({"cmem": cmem, "notOwn": NOT_OWN})
    script = Path(__file__).with_name("plugin.js").read_text("utf-8").replace("= {};", f"= {settings};", 1)
    manifests = {name: json.dumps(value) for name, value in _MANIFESTS.items()}
    return {plugin_files.OURS: settings, "index.js": script, **manifests}


def lists(settings: Json5File, keys: tuple[str, ...], item: str) -> bool:
    items = settings.get(*keys)
    return isinstance(items, list) and item in items


def _plugin(env: Env, profile: str = "") -> Path:
    return state_folder(env, profile) / "cmem-plugin"


def _workspace(settings: Json5File, env: Env) -> str:
    chosen = string(settings.get("agents", "defaults", "workspace")) or env.get("OPENCLAW_WORKSPACE_DIR")
    return str(expanded(chosen, env) if chosen else state_folder(env) / "workspace")
