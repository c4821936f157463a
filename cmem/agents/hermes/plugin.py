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
        return str(json.loads(done.stdout)["context"])
    except Exception:
        return ""


def before_turn(session_id: str = "", platform: str = "", user_message: Any = "", **turn: Any) -> dict[str, str] | None:
    if platform not in SETTINGS["platforms"]:
        return None
    # No hook tells of a compaction, so the history is watched for a new summary.
    texts = (message.get("content") for message in turn.get("conversation_history") or ())
    now = hash(tuple(text for text in texts if isinstance(text, str) and "[CONTEXT COMPACTION" in text))
    before, summaries[session_id] = summaries.get(session_id), now
    cause = "compact" if before is not None else "startup" if turn.get("is_first_turn") else "resume"
    brief = ask("SessionStart", session_id, source=cause) if now != before else ""
    recall = ask("UserPromptSubmit", session_id, prompt=user_message) if isinstance(user_message, str) else ""
    # Hermes moves a longer text to a file, and the brief matters more.
    context = brief if len(brief) + len(recall) > SETTINGS["cap"] else f"{brief}\n\n{recall}".strip()
    return {"context": context} if context else None


def after_turn(session_id: str = "", **_: Any) -> None:
    if session_id in summaries:
        ask("Stop", session_id)


def after_session(session_id: str = "", **_: Any) -> None:
    if summaries.pop(session_id, None) is not None:
        ask("SessionEnd", session_id)


def register(context: Any) -> None:
    context.register_hook("pre_llm_call", before_turn)
    context.register_hook("on_session_end", after_turn)  # despite its name, it follows every turn
    context.register_hook("on_session_finalize", after_session)
