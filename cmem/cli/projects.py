"""`projects`."""

import shlex
import time
from typing import Annotated

import typer

from cmem.catalog import recent
from cmem.catalog.refresh import refresh, retry_if_damaged
from cmem.cli import common, output
from cmem.errors import CmemError, UsageError
from cmem.model import Json
from cmem.store import restrictions
from cmem.store.home import Home
from cmem.store.project import ProjectStore
from cmem.store.projects import valid_name
from cmem.times import ago, iso, parse_time

group = typer.Typer()


@group.callback(invoke_without_command=True)
def projects(
    context: typer.Context,
    names: Annotated[bool, typer.Option("--names", help="Print only the names, one a line.")] = False,
    as_json: common.AsJson = False,
) -> None:
    """List the projects, or rename or merge them.

    \b
      cmem projects
      cmem projects rename api billing
      cmem projects merge shop-2 shop
    """
    if context.invoked_subcommand:
        return
    if names and not as_json:
        for each in _listed(Home()):
            output.verbatim(each.name)
        return
    rows = [_fields(each) for each in _listed(common.caught_up())]
    if as_json:
        output.as_json({"projects": rows})
    elif rows:
        cells = [
            (
                row["name"],
                *(output.count(row[f"{noun}s"], noun) for noun in ("session", "turn", "note")),
                row.get("problem") or (ago(parse_time(row["last"]) or 0, time.time()) if row["last"] else ""),
            )
            for row in rows
        ]
        output.table(cells, ["bold", "", "", "", "dim"])
    else:
        output.hint("No projects yet. `cmem start` makes one for this folder; `cmem import` brings in old sessions.")


def _listed(home: Home) -> list[ProjectStore]:
    """Without those whose record is there only to carry a restriction."""

    def unused(project: ProjectStore) -> bool:
        root = home.store_at(project.settings["store"]).root
        return root.is_dir() and not any((root / identifier).exists() for identifier in project.ids)

    return [each for each in home.projects() if not (restrictions.in_force(each.identity) and unused(each))]


def _fields(project: ProjectStore) -> Json:
    def read() -> Json:
        overview, last = refresh(project), recent.read(project).sessions[-1:]
        notes = sum(not note.is_global for note in project.notes())
        return {
            "sessions": overview.sessions,
            "turns": overview.turns,
            "notes": notes,
            "last": iso(last[0].ended) if last else None,
        }

    about: Json = {"name": project.name, "restrictions": sorted(restrictions.in_force(project.identity))}
    try:
        return about | retry_if_damaged(read)
    except CmemError as error:  # its own store may be unmounted
        return about | {"sessions": 0, "turns": 0, "notes": 0, "last": None, "problem": error.message}


@group.command()
def rename(
    context: typer.Context,
    old: Annotated[str, typer.Argument(metavar="OLD")],
    new: Annotated[str, typer.Argument(metavar="NEW")],
    as_json: common.AsJson = False,
) -> None:
    """Give a project another name. Its settings and folders go with it.

    \b
      cmem projects rename api billing
    """
    home = common.caught_up()
    project, name = common.existing(home, old), valid_name(new)
    if (other := home.project(name)).exists and other.id != project.id:
        hint = f"to join them: cmem projects merge {shlex.join([old, new])}"
        raise CmemError(f"there is a project {other.name} already", hint)
    home.rename(project, name)
    _, as_json = common.inherited(context, None, as_json)
    if as_json:
        output.as_json({"renamed": project.name, "project": name})
    else:
        output.say(f"Renamed {project.name} to {name}.")


@group.command()
def merge(
    context: typer.Context,
    source: Annotated[str, typer.Argument(metavar="FROM")],
    into: Annotated[str, typer.Argument(metavar="INTO")],
    as_json: common.AsJson = False,
) -> None:
    """Make two projects one, under the second's name. This cannot be undone.

    \b
      cmem projects merge shop-2 shop
    """
    home = common.caught_up()
    first, second = common.existing(home, source), common.existing(home, into)
    if first.id == second.id:
        raise UsageError(f"{source} and {into} are one project already", "`cmem projects` lists them")
    if first.store.root != second.store.root:
        raise CmemError("the two projects are in different stores", "give them the same `store` setting first")
    home.rename(first, second.name, second)
    _, as_json = common.inherited(context, None, as_json)
    if as_json:
        output.as_json({"merged": first.name, "project": second.name})
    else:
        output.say(f"Merged {first.name} into {second.name}.")
