"""`remember`, `notes` and `edit`."""

import os
import sys
import time
from enum import StrEnum
from typing import Annotated

import typer

from cmem import lines
from cmem.catalog import ids as catalog_ids
from cmem.catalog import memories
from cmem.cli import common, output
from cmem.errors import CmemError, UsageError
from cmem.model import Json, Note, short
from cmem.notes import drafts
from cmem.store.home import folder_or_root
from cmem.times import ago, iso

_MOST_PIPED = 4 * (drafts.LARGEST + 1)  # enough to tell that a note is too long, even in UTF-32


class NoteType(StrEnum):
    user = "user"
    feedback = "feedback"
    project = "project"
    reference = "reference"


def _fields(note: Note) -> Json:
    fields = {name: getattr(note, name) for name in ("name", "description", "body", "type", "pinned", "by_agent")}
    return {"id": short(note.id), **fields, "global": note.is_global, "time": iso(note.time)}


def remember(
    text: Annotated[list[str], typer.Argument(metavar="TEXT")],
    project: common.ProjectOption = None,
    type: Annotated[
        NoteType | None,
        typer.Option(case_sensitive=False, metavar="T", help="By default project; an update keeps its type."),
    ] = None,
    pin: Annotated[bool, typer.Option("--pin", help="Keep it in the brief's critical context.")] = False,
    everywhere: Annotated[bool, typer.Option("--global", help="Keep it for every project.")] = False,
    name: Annotated[str, typer.Option(metavar="TEXT", help="Its name. A note of that name is updated.")] = "",
    description: Annotated[str, typer.Option(metavar="TEXT", help="Its line in the brief.")] = "",
    as_json: common.AsJson = False,
) -> None:
    """Keep a note. It never ages out.

    \b
      cmem remember "We deploy on Tuesdays"
      cmem remember --global --type user "I write Go, not React"
      cmem remember - < decision.md

    The types are user (who I am), feedback (corrections and confirmations), project (what the code cannot show) and
    reference (where something lives).
    """
    by_agent = common.inside_agent()
    if everywhere and by_agent:
        raise CmemError("only the user can make a note global", "run this in your own terminal, or leave out --global")
    body = lines.decode(sys.stdin.buffer.read(_MOST_PIPED)) if text == ["-"] else " ".join(text)
    home = common.caught_up()
    folder = folder_or_root() if everywhere else None
    here = home.project(project, folder)
    note = drafts.draft(here, body, type=type.value if type else "", name=name, description=description)
    note = note._replace(pinned=pin, is_global=everywhere, by_agent=by_agent)
    here = home.project(project, folder, create=not everywhere)
    old, covers = drafts.nearest(here, note, bool(name))
    if old and not covers and output.can_ask() and output.confirm(f'Update {short(old.id)}, "{old.description}"?'):
        saved = drafts.Saved(drafts.save(here, note, old), replaced=old)
    else:
        saved = drafts.keep(here, note, bool(name))
    if as_json:
        similar = short(saved.similar.id) if saved.similar else None
        output.as_json(_fields(saved.note) | {"updated": bool(saved.replaced), "similar": similar})
        return
    where = "for every project" if everywhere else f"in {here.name}"
    output.say(f"{'Updated' if saved.replaced else 'Kept'} note {short(saved.note.id)} {where}.")
    if saved.replaced and saved.replaced.description != saved.note.description:
        output.hint(f'It said: "{saved.replaced.description}"')
    if saved.similar:
        other = short(saved.similar.id)
        output.hint(f'It is like {other}, "{saved.similar.description}". If it updates that: cmem forget {other}')


def notes(
    project: common.ProjectOption = None,
    type: Annotated[
        NoteType | None,
        typer.Option(case_sensitive=False, metavar="T", help="Only user, feedback, project or reference."),
    ] = None,
    as_json: common.AsJson = False,
) -> None:
    """List the project's notes and the global ones.

    \b
      cmem notes
      cmem notes --type feedback
    """
    here = common.to_read(project)
    found = [note for note in (here.notes() if here.home.store.exists() else []) if type in (None, note.type)]
    reader = memories.Reader(here, folder_or_root())
    caveats = {note.id: reader.note(note).caveat for note in found}
    if as_json:
        output.as_json({"notes": [_fields(note) | {"caveat": caveats[note.id]} for note in found]})
    elif found:
        rows = [(short(n.id), _kind(n), ago(n.time, time.time()), f"{n.description} {caveats[n.id]}") for n in found]
        output.table(rows, ["cyan", "dim", "dim"])
    elif type:
        output.hint(f'No {type} notes in {here.name}. Keep one with: cmem remember --type {type} "…"')
    else:
        output.hint(f'No notes in {here.name} yet. Keep one with: cmem remember "…"')


def _kind(note: Note) -> str:
    marks = {"pinned": note.pinned, "global": note.is_global, "by an agent": note.by_agent}
    return ", ".join([note.type, *(mark for mark, holds in marks.items() if holds)])


def edit(
    identifier: common.Id,
    project: common.ProjectOption = None,
    as_json: common.AsJson = False,
) -> None:
    """Edit a note in $VISUAL or $EDITOR.

    \b
      cmem edit n52hf8we
    """
    from cmem.notes.editor import edit_note

    target = catalog_ids.find(common.where_ids_are(project), identifier)
    if target.kind != "note":
        raise UsageError(f"{short(target.id)} is a {target.kind}, and only notes can be edited", "see `cmem notes`")
    if not output.is_terminal(sys.stdin) and not (os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise CmemError("there is no terminal to edit in", "set EDITOR, or use `cmem remember --name NAME TEXT`")

    def again(error: CmemError) -> bool:
        return output.can_ask() and output.confirm(f"{error.message}; {error.hint}. Edit it again?")

    changed = edit_note(target.project, target.id, again)
    if as_json:
        output.as_json({"id": short(target.id), "changed": changed})
    else:
        output.say(f"{'Saved' if changed else 'No change to'} note {short(target.id)}.")
