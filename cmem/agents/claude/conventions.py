"""Where Claude Code keeps things, and what it calls them."""

from pathlib import Path

from cmem.agents.base import Env, user_home

HOOKS = {event: {"timeout": 10} for event in ("SessionStart", "UserPromptSubmit", "Stop", "StopFailure", "SessionEnd")}


def home(env: Env) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or user_home(env) / ".claude").expanduser().absolute()
