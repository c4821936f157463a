"""cmem's plugin for Hermes, written by `cmem install hermes` and removed by `cmem uninstall hermes`."""

# This file runs in Hermes's own Python, so it imports nothing from cmem.
import json
import os
import subprocess
from pathlib import Path
from typing import Any

SETTINGS = json.loads(Path(__file__).with_name("cmem.json").read_text("utf-8"))
summaries: dict[str, int] = {}  # for each session that has begun, a hash of the summaries in its history


def ask(event: str, session: str, **fields: str) -> str:
    """What cmem has to add to the prompt. No fault of cmem's reaches Hermes."""
    try:
        from hermes_constants import get_hermes_home  # type: ignore[import-not-found]

        payload = {
            "hook_event_name": event,
            "session_id": session,
            "transcript_path": str(get_hermes_home() / "state.db"),
            "cwd": os.environ.get("TERMINAL_CWD") or os.getcwd(),
            **fields,
        }
        command = [*SETTINGS["cmem"], "hook", "hermes"]
        done = subprocess.run(command, input=json.dumps(payload).encode(), capture_output=True, timeout=15)
        return done.stdout.decode() if done.returncode == 0 else ""
    except Exception:
        return ""


def brief(session_id: str = "", platform: str = "", **turn: Any) -> str:
    if platform not in SETTINGS["platforms"]:
        return ""
    # No hook tells of a compaction, so the history is watched for a new summary.
    texts = (message.get("content") for message in turn.get("conversation_history") or ())
    now = hash(tuple(text for text in texts if isinstance(text, str) and "[CONTEXT COMPACTION" in text))
    before, summaries[session_id] = summaries.get(session_id), now
    if before is None:
        return ask("SessionStart", session_id, source="startup" if turn.get("is_first_turn") else "resume")
    return ask("SessionStart", session_id, source="compact") if now != before else ""


def recall(session_id: str = "", user_message: Any = "", **_: Any) -> str:
    wanted = session_id in summaries and isinstance(user_message, str)
    return ask("UserPromptSubmit", session_id, prompt=user_message) if wanted else ""


def after_turn(session_id: str = "", **_: Any) -> None:
    if session_id in summaries:
        ask("Stop", session_id)


def after_session(session_id: str = "", **_: Any) -> None:
    if summaries.pop(session_id, None) is not None:
        ask("SessionEnd", session_id)


def register(context: Any) -> None:
    context.register_hook("pre_llm_call", brief)
    context.register_hook("pre_llm_call", recall)  # a separate hook, since Hermes caps each hook's text
    context.register_hook("on_session_end", after_turn)  # despite its name, it follows every turn
    context.register_hook("on_session_finalize", after_session)
