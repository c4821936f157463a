"""Our plugin among OpenCode's. One line of it names cmem, and shows that the file is ours."""

import json
import re
from contextlib import suppress
from pathlib import Path

from cmem.agents.base import Change, Env, folder_in, taken
from cmem.lines import decode

_COMMAND_LINE = r"(?m)^const CMEM = (\[.*\]);$"


def plugin(cmem: list[str]) -> str:
    text = Path(__file__).with_name("plugin.js").read_text(encoding="utf-8")
    return re.sub(_COMMAND_LINE, lambda _: f"const CMEM = {json.dumps(cmem)};", text)


def install(cmem: list[str], env: Env) -> list[Change]:
    path, content = _plugin_path(env), plugin(cmem).encode()
    if path.exists() and not installed(env):
        raise taken(path, "is another plugin")
    return [] if path.exists() and path.read_bytes() == content else [Change(path, content)]


def uninstall(env: Env) -> list[Change]:
    return [Change(_plugin_path(env), None)] if installed(env) else []


def installed(env: Env) -> list[str] | None:
    with suppress(FileNotFoundError, ValueError):
        if found := re.search(_COMMAND_LINE, decode(_plugin_path(env).read_bytes())):
            return [str(word) for word in json.loads(found[1])]
    return None


def _plugin_path(env: Env) -> Path:
    folder = env.get("OPENCODE_CONFIG_DIR") or folder_in(env, "XDG_CONFIG_HOME", ".config") / "opencode"
    return Path(folder, "plugins", "cmem.js").absolute()
