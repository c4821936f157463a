"""The system's clipboard, for the terminals that ignore the escape sequence that sets it."""

import os
import shutil
import subprocess
from contextlib import suppress

# A program, and the variable that shows it has something to talk to.
_PROGRAMS = (
    ("pbcopy", "PATH"),
    ("wl-copy", "WAYLAND_DISPLAY"),
    ("xclip -selection clipboard", "DISPLAY"),
    ("clip.exe", "WSL_DISTRO_NAME"),
    ("tmux load-buffer -w -", "TMUX"),
)


def copy(text: str) -> None:
    for command in (line.split() for line, needed in _PROGRAMS if os.environ.get(needed)):
        if shutil.which(command[0]):
            with suppress(OSError, subprocess.SubprocessError):
                quiet = subprocess.DEVNULL
                subprocess.run(command, input=text.encode(), stdout=quiet, stderr=quiet, timeout=2, check=True)
                return
