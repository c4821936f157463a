"""Where GitHub Copilot CLI keeps things, and what it calls them."""

import re
from pathlib import Path

from cmem.agents.base import Env, folder_in
from cmem.model import Transcript


def home(env: Env) -> Path:
    return folder_in(env, "COPILOT_HOME", ".copilot")


def transcript_of(folder: Path, session: str) -> Transcript | None:
    valid = re.fullmatch(r"[\w-]{1,100}", session)
    return Transcript(str(folder / "session-state" / session / "events.jsonl")) if valid else None
