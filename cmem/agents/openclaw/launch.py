"""OpenClaw's settings for one wrapped run, which include the user's and add our plugin and MCP server."""

import json
import os

from cmem import disk
from cmem.agents import config, options
from cmem.agents.base import Launch, Plan
from cmem.agents.delivery import private_file
from cmem.agents.openclaw import settings
from cmem.agents.openclaw.conventions import VALUED
from cmem.agents.openclaw.json5 import Json5File
from cmem.model import Json

_ENTRY = {"enabled": True, "hooks": {"allowConversationAccess": True}}
_GATEWAY = (
    "OpenClaw's Gateway runs this session, out of reach of `cmem start` and its options; "
    "`cmem install openclaw` gives it the memory, and `openclaw chat` can be wrapped"
)


def plan(launch: Launch) -> Plan:
    argv = launch.argv
    if not _is_local(argv):
        return Plan(argv, briefed=False, notice=_GATEWAY)
    profile = options.last(argv, "--profile") or ("dev" if options.given(argv, "--dev") else "")
    theirs = settings.load(launch.env, profile)
    pinned = options.given(argv, "--config", "--isolated", "--auth-env-only", "--container")
    if pinned or theirs.get("plugins", "enabled") is False or settings.lists(theirs, ("plugins", "deny"), "cmem"):
        return Plan(argv, briefed=False, notice="OpenClaw will not load cmem's plugin, so this run has no memory")
    # The run's settings go beside the user's, since OpenClaw resolves other paths from that folder.
    path = theirs.path.with_name(f"cmem-run-{os.urandom(6).hex()}.json")
    disk.replace(path, json.dumps(_overlay(launch, theirs, profile)).encode(), durable=False)
    roots = (launch.env.get("OPENCLAW_INCLUDE_ROOTS"), str(theirs.path.resolve().parent))  # it may be a link
    env = {"OPENCLAW_CONFIG_PATH": str(path), "OPENCLAW_INCLUDE_ROOTS": ":".join(filter(None, roots))}
    return Plan(argv, env, briefed=False, litter=(str(path),))


def _is_local(argv: list[str]) -> bool:
    words = options.words(argv, VALUED)
    return words[:1] in (["chat"], ["terminal"]) or words[:2] == ["agent", "exec"] or options.given(argv, "--local")


def _overlay(launch: Launch, theirs: Json5File, profile: str) -> Json:
    """The settings to add. OpenClaw joins lists with the included file's, so nothing in that may be repeated."""
    ours: Json = {"$include": [str(theirs.path)]} if theirs.path.exists() else {}
    if not settings.installed(launch.env, profile):
        for name, text in settings.files(launch.cmem).items():
            private_file(text, launch.runtime, f"plugin/{name}")
        ours["plugins"] = {"load": {"paths": [str(launch.runtime / "plugin")]}, "entries": {"cmem": _ENTRY}}
        if theirs.get("plugins", "allow"):
            ours["plugins"]["allow"] = ["cmem"]
    server = theirs.get(*settings.SERVER)
    if launch.mcp and (server is None or config.is_our_server(server)):
        names = (name for name in launch.env if name in settings.PASSED or name.startswith("CMEM_"))
        passed = {name: f"${{{name}}}" for name in names if launch.env[name]}  # by name, as a value may be a secret
        entry = {**({} if server else config.server_entry(launch.cmem)), "cwd": str(launch.folder), "env": passed}
        ours["mcp"] = {"servers": {config.SERVER: entry}}
    return ours
