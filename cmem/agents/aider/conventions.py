"""Where aider keeps things, and what it calls them."""

from pathlib import Path

HEADING = "# aider chat started at "
HISTORY = ".aider.chat.history.md"
INPUTS = ".aider.input.history"


def root_of(folder: Path) -> Path:
    return next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), folder)
