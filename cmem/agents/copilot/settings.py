"""Our entries in Copilot CLI's settings: a file of hooks, and the MCP server in mcp-config.json."""

from cmem.agents import config
from cmem.agents.base import Change, Env
from cmem.agents.copilot.conventions import home
from cmem.agents.jsonfile import JsonFile

EVENTS = {name: {"timeout": 15} for name in ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd")}


def install(cmem: list[str], env: Env) -> list[Change]:
    hooks, servers = _hooks(env), _servers(env)
    config.add_hooks(hooks, cmem, "copilot", EVENTS)
    config.add_server(servers, config.server_entry(cmem))
    return hooks.changes() + servers.changes()


def uninstall(env: Env) -> list[Change]:
    hooks, servers = _hooks(env), _servers(env)
    config.remove_hooks(hooks, "copilot")
    config.remove_server(servers)
    return hooks.changes() + servers.changes()


def installed(env: Env) -> list[str] | None:
    return config.hooked_cmem(_hooks(env), "copilot")


def _hooks(env: Env) -> JsonFile:
    return JsonFile(home(env) / "hooks" / "cmem.json")


def _servers(env: Env) -> JsonFile:
    return JsonFile(home(env) / "mcp-config.json", comments=True)
