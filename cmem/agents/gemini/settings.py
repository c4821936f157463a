"""Our entries in Gemini CLI's settings.json, and our policy beside it."""

from cmem.agents import config
from cmem.agents.base import Change, Env
from cmem.agents.gemini import policy
from cmem.agents.gemini.conventions import ASKED, KINDS, home
from cmem.agents.jsonfile import JsonFile

_HOOK = {"name": "cmem", "timeout": 15_000}  # milliseconds
EVENTS = {**dict.fromkeys(KINDS, _HOOK), "PreCompress": {**_HOOK, "matcher": ASKED}}


def _settings(env: Env) -> JsonFile:
    return JsonFile(home(env) / "settings.json", comments=True)


def install(cmem: list[str], env: Env) -> list[Change]:
    file = _settings(env)
    config.add_hooks(file, cmem, "gemini", EVENTS)
    config.add_server(file, config.server_entry(cmem))
    rules = policy.path(env, config.SERVER)  # one that is there may have been changed by the user
    return file.changes() + ([] if rules.exists() else [Change(rules, policy.TEXT.encode())])


def uninstall(env: Env) -> list[Change]:
    file = _settings(env)
    config.remove_server(file)
    config.remove_hooks(file, "gemini")
    rules = policy.path(env, config.SERVER)
    return file.changes() + ([Change(rules, None)] if rules.exists() else [])


def installed(env: Env) -> list[str] | None:
    return config.hooked_cmem(_settings(env), "gemini")
