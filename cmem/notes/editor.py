"""A note in the user's editor: the one time that its text is on disk unsealed, in a private folder."""

import os
import shlex
import subprocess
import time
from collections.abc import Callable

from cmem import disk, lines
from cmem.errors import CmemError
from cmem.model import make_id, short
from cmem.notes import drafts
from cmem.notes.front_matter import note_from_text, note_to_text
from cmem.state import runs
from cmem.store import notes
from cmem.store.project import ProjectStore


def edit_note(project: ProjectStore, identifier: str, again: Callable[[CmemError], bool]) -> bool:
    """True if it was changed. `again` is asked whether to reopen a text that cannot be saved."""
    home = project.home
    old = next(note for note in project.notes() if note.id == identifier)
    base = notes.head_versions(project)[identifier]
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    # The file is registered as a run's litter, so that the next command removes it if this one is killed.
    name = make_id("w", os.urandom(16).hex())
    folder = home.folders.runtime / name
    run = runs.Run(name, runs.WRAPPED, runs.EDITOR, str(folder), time.time(), litter=[str(folder)])
    alive = runs.hold(home, run)
    try:
        runs.save(home, run)
        path = folder / f"{short(identifier)}.md"
        disk.replace(path, note_to_text(old).encode(), durable=False)
        while True:
            if status := subprocess.run(f"{editor} {shlex.quote(str(path))}", shell=True).returncode:
                raise CmemError(
                    f"the editor exited with {status}, so the note is as it was", "check $VISUAL and $EDITOR"
                )
            try:
                new = drafts.made_safe(project, note_from_text(lines.decode(path.read_bytes()), old))
                break
            except CmemError as error:
                if not again(error):
                    raise
        if new != old:
            notes.save(project, new._replace(time=time.time(), by_agent=False), base)
        return new != old
    finally:
        runs.tidy(home, run)
        os.close(alive)
