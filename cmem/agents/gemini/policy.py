"""The policy that lets Gemini CLI use cmem's memory tools unasked. Without one, a headless run is offered none."""

import json
from pathlib import Path

from cmem.agents.base import Env
from cmem.agents.config import MEMORY_TOOLS, SERVER
from cmem.agents.gemini.conventions import home

# At the lowest priority, so that any rule of the user's wins, and not in plan mode, which changes nothing.
TEXT = f"""\
# Written by cmem.
[[rule]]
mcpName = "{SERVER}"
toolName = {json.dumps(MEMORY_TOOLS)}
decision = "allow"
priority = 0
modes = ["default", "autoEdit", "yolo"]
"""


def path(env: Env, name: str) -> Path:
    """Among the user's policies, since `--policy` would replace them. Of equal rules the first file's wins."""
    return home(env) / "policies" / f"zz-{name}.toml"
