"""Where OpenClaw keeps things, and what it calls them."""

import re
from pathlib import Path

from cmem.agents.base import Env, user_home

VALUED = ("--profile", "--container", "--log-level")


def state_folder(env: Env, profile: str = "") -> Path:
    profile = profile or env.get("OPENCLAW_PROFILE", "")
    suffix = "" if profile in ("", "default") else f"-{profile}"
    return expanded(env.get("OPENCLAW_STATE_DIR") or f"~/.openclaw{suffix}", env)


def expanded(path: str, env: Env) -> Path:
    return home(env) / path.removeprefix("~/") if path.startswith("~/") else Path(path).absolute()


def home(env: Env) -> Path:
    """What OpenClaw takes `~` for."""
    home = str(user_home(env))
    return Path(re.sub(r"^~(?=/|$)", lambda _: home, env.get("OPENCLAW_HOME") or home))
