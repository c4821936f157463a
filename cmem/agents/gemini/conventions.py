"""Where Gemini CLI keeps things, and what it calls them."""

import re
from pathlib import Path

from cmem.agents.base import Env, folder_in

KINDS = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "AfterAgent": "stop",
    "SessionEnd": "end",
    "PreCompress": "start",
}
ASKED = "manual"  # PreCompress's trigger when the user compacts; with any other, it fires before every request
_CONTEXT = r"(?s)<(session_context|hook_context|loaded_context)>.*?(?:</\1>|$)"
_ATTACHED = "--- Content from referenced files ---"


def home(env: Env) -> Path:
    return folder_in(env, "GEMINI_CLI_HOME", "") / ".gemini"


def typed(text: str) -> str:
    """A prompt without what hooks and Gemini add to it."""
    return re.sub(_CONTEXT, "", text).partition(_ATTACHED)[0].strip() if text else ""
