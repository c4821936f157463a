"""Our entries in Claude Code's settings: hooks in settings.json, the MCP server in .claude.json."""

from cmem.agents import config
from cmem.agents.base import Change, Env, user_home
from cmem.agents.claude.conventions import HOOKS, home
from cmem.agents.jsonfile import JsonFile

_PLUGIN = "cmem@cmem"  # as the repository's marketplace installs it
# A `deny` or `ask` rule of the user's outranks these.
ALLOWED = [f"mcp__{config.SERVER}__{tool}" for tool in config.MEMORY_TOOLS]
_ALLOW = ("permissions", "allow")


def install(cmem: list[str], env: Env) -> list[Change]:
    settings, servers = _settings(env), _servers(env)
    config.add_hooks(settings, cmem, "claude", HOOKS)
    for rule in ALLOWED:
        if rule not in _allowed(settings):
            settings.append(_ALLOW, rule)
    config.add_server(servers, {"type": "stdio", **config.server_entry(cmem)})
    return settings.changes() + servers.changes()


def uninstall(env: Env) -> list[Change]:
    settings, servers = _settings(env), _servers(env)
    if config.is_our_server(servers.get("mcpServers", config.SERVER)):  # else the rules are the user's own
        for index, rule in reversed(list(enumerate(_allowed(settings)))):
            if rule in ALLOWED:
                settings.remove([*_ALLOW, index])
    config.remove_hooks(settings, "claude")
    config.remove_server(servers)
    return settings.changes() + servers.changes()


def installed(env: Env) -> list[str] | None:
    settings = _settings(env)
    return config.hooked_cmem(settings, "claude") or (["cmem"] if settings.get("enabledPlugins", _PLUGIN) else None)


def _allowed(settings: JsonFile) -> list[object]:
    rules = settings.get(*_ALLOW)
    return rules if isinstance(rules, list) else []


def _settings(env: Env) -> JsonFile:
    return JsonFile(home(env) / "settings.json")


def _servers(env: Env) -> JsonFile:
    return JsonFile((home(env) if env.get("CLAUDE_CONFIG_DIR") else user_home(env)) / ".claude.json")
