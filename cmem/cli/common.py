"""The options and first steps that commands share."""

import os
from pathlib import Path
from typing import Annotated

import typer

from cmem.cli import output
from cmem.errors import CmemError
from cmem.record.catch_up import catch_up_all
from cmem.state import runs
from cmem.store.home import Home, folder_or_root
from cmem.store.project import ProjectStore

ProjectOption = Annotated[
    str | None, typer.Option("--project", "-p", metavar="NAME", help="The project, if not this folder's.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
Ids = Annotated[list[str], typer.Argument(metavar="ID...")]
Id = Annotated[str, typer.Argument(metavar="ID")]


def caught_up() -> Home:
    """The home, with every finished turn of the open sessions in it."""
    home = Home()
    _ = home.config  # a broken file is one error, not a warning for each session as well
    catch_up_all(home, output.warn)
    return home


def inside_agent() -> bool:
    """Whether an agent is running this command, as far as its environment tells."""
    run = runs.read(Home(), os.environ.get("CMEM_RUN", ""))
    return bool(run and run.wraps_agent)


def inherited(context: typer.Context, project: str | None, as_json: bool) -> tuple[str | None, bool]:
    """`-p` and `--json` may also come between a group's name and its command."""
    group = context.parent.params if context.parent else {}
    return project or group.get("project"), as_json or group.get("as_json", False)


def confirm_deletion(question: str, yes: bool) -> None:
    """Exits if a terminal says no."""
    if not yes and output.can_ask() and not output.confirm(question):
        output.aside("Nothing was deleted.")
        raise typer.Exit(1)


def unknown(project: ProjectStore) -> CmemError:
    close = project.home.nearest_name(project.name)
    return CmemError(
        f"there is no project {project.name}", f"did you mean {close}?" if close else "`cmem projects` lists them"
    )


def to_read(name: str | None, folder: Path | None = None) -> ProjectStore:
    """A project that does not exist is empty, with a warning if it was asked for by name."""
    project = caught_up().project(name, folder)
    if name is not None and not project.exists:
        output.tell(unknown(project))
    return project


def existing(home: Home, name: str | None) -> ProjectStore:
    if not (project := home.project(name)).exists:
        raise unknown(project)
    return project


def chosen_or_all(home: Home, name: str | None) -> list[ProjectStore]:
    return home.projects() if name is None else [existing(home, name)]


def where_ids_are(name: str | None) -> list[ProjectStore]:
    """An id from `search --all` works anywhere, even in a folder that has been deleted, unless a project is named."""
    project = to_read(name, folder_or_root())
    return [project, *project.neighbours()] if name is None else [project]
