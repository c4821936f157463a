"""Where Claude Code keeps things, and what it calls them."""

from pathlib import Path

from cmem.agents.base import Env, user_home
from cmem.model import Json

HOOKS: dict[str, Json] = {
    event: {"timeout": 10} for event in ("SessionStart", "UserPromptSubmit", "Stop", "StopFailure", "SessionEnd")
}
HOOKS["PostToolUseFailure"] = {"timeout": 10, "matcher": "Bash"}


def home(env: Env) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or user_home(env) / ".claude").expanduser().absolute()
