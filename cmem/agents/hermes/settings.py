"""Our plugin in Hermes's folder, and our entries in its config.yaml."""

import json
from pathlib import Path

from cmem.agents import config, plugin_files
from cmem.agents.base import Change, Env
from cmem.agents.hermes.conventions import home
from cmem.agents.hermes.transcript import OWN_DOORS
from cmem.agents.hermes.yamlfile import YamlFile

_ENABLED = ["plugins", "enabled", "cmem"]
_SERVER = ["mcp_servers", config.SERVER]
_MANIFEST = 'name: cmem\ndescription: "A memory shared with your other coding agents"\n'


def load(folder: Path) -> YamlFile:
    return YamlFile(folder / "config.yaml")


def install(cmem: list[str], env: Env) -> list[Change]:
    settings, server = load(home(env)), config.server_entry(cmem)
    config.check_server(settings.path, settings.get(*_SERVER))
    if any(settings.get(*_SERVER, field) != value for field, value in server.items()):
        settings.remove(_SERVER)
    settings.add(_ENABLED)
    # Hermes gives a server only the variables that are named, and leaves the name in place of an unset one.
    passed = {"CMEM_RUN": "${CMEM_RUN}"}
    if "CMEM_HOME" in env:
        passed["CMEM_HOME"] = env["CMEM_HOME"]
    settings.add(_SERVER, {**server, "env": passed})
    files = {
        "plugin.yaml": _MANIFEST,
        "__init__.py": Path(__file__).with_name("plugin.py").read_text("utf-8"),
        plugin_files.OURS: json.dumps({"cmem": cmem, "platforms": OWN_DOORS}),
    }
    return plugin_files.written(_plugin(settings), files) + settings.changes()


def uninstall(env: Env) -> list[Change]:
    settings = load(home(env))
    if config.is_our_server(settings.get(*_SERVER)):
        settings.remove(_SERVER)
    files = plugin_files.removed(_plugin(settings), "plugin.yaml", "__init__.py", "__pycache__/__init__.*.pyc")
    if files:  # without our files, a plugin named cmem is someone else's
        settings.remove(_ENABLED)
    return settings.changes() + files


def installed(env: Env) -> list[str] | None:
    return hooked_cmem(load(home(env)))


def hooked_cmem(settings: YamlFile) -> list[str] | None:
    enabled = settings.has(*_ENABLED) and not settings.has("plugins", "disabled", "cmem")
    return plugin_files.cmem_of(_plugin(settings)) if enabled else None


def _plugin(settings: YamlFile) -> Path:
    return settings.path.parent / "plugins" / "cmem"
