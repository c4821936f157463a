"""Finds the folder of a Gemini CLI chat, which itself holds only that folder's SHA-256."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from cmem.agents.payload import mapping
from cmem.disk import read_state
from cmem.lines import decode

_HEAD = 1 << 18
_NEIGHBOURS = 20


def folder_of(chat: Path, digest: str) -> tuple[str, str]:
    """A chat's working folder. If that is unknown, the folder is empty and Gemini's name for the project is given."""
    project = chat.absolute().parent.parent
    in_place = chat.parent.name == "chats"
    with suppress(OSError):
        if in_place and (root := decode((project / ".project_root").read_bytes()).strip()):
            return root, ""
    tried = {""}
    for path in _candidates(chat, project.parent.parent) if digest else ():
        while path not in tried:
            if hashlib.sha256(path.encode("utf-8", "replace")).hexdigest() == digest:
                return path, ""
            tried.add(path)
            path = path.rpartition("/")[0]
    named = in_place and project.parent.name == "tmp" and project.name != digest
    return "", project.name if named else ""


def _candidates(chat: Path, home: Path) -> Iterator[str]:
    """Paths that may lie in the folder: those that Gemini's settings and the chats mention."""
    with suppress(OSError):
        yield os.getcwd()
        yield from mapping(read_state(home / "projects.json").get("projects"))
        yield from read_state(home / "trustedFolders.json")
    for path in (chat, *islice(chat.parent.glob("*.json*"), _NEIGHBOURS)):
        with suppress(OSError), path.open("rb") as file:
            yield from re.findall(r'(?:"|: |- )(/[^"\\\n]{1,400})', decode(file.read(_HEAD)))
