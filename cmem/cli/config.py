"""`config`."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Annotated

import typer

from cmem import settings
from cmem.admin import config as admin_config
from cmem.cli import common, output
from cmem.errors import CmemError, UsageError, explain
from cmem.store import keys
from cmem.store.home import Home
from cmem.store.projects import valid_name
from cmem.text import one_line

group = typer.Typer()
_Key = Annotated[str, typer.Argument(metavar="KEY")]
_Value = Annotated[str, typer.Argument(metavar="VALUE")]
_ForProject = Annotated[str | None, typer.Option("--project", "-p", metavar="NAME", help="For this project alone.")]
_Move = Annotated[
    bool | None, typer.Option("--move/--no-move", help="For `store`: whether the records go along, without asking.")
]


def _written(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _in_force(home: Home, project: str | None) -> settings.Settings:
    return admin_config.in_force(home, None if project is None else valid_name(project), output.warn)


@group.callback(invoke_without_command=True)
def config(context: typer.Context, project: _ForProject = None, as_json: common.AsJson = False) -> None:
    """Show or change settings, for all projects unless -p.

    \b
      cmem config
      cmem config set budget 1000
      cmem config set exclude true -p payroll
      cmem config add redact 'ACME-[0-9]{8}'
    """
    if context.invoked_subcommand:
        return
    home = Home()
    values = _in_force(home, project)
    if as_json:
        output.as_json({"path": str(home.folders.config), "settings": values})
        return
    longest = max(map(len, settings.TABLE))
    for key, row in settings.TABLE.items():
        label = f"{output.style(key.ljust(longest), 'cyan')}  {one_line(_written(values[key]))}"
        print(output.beside(label, row.help, longest + len("  default  ")))
    output.hint(f"They are kept in {home.folders.config}")


@group.command()
def get(context: typer.Context, key: _Key, project: _ForProject = None, as_json: common.AsJson = False) -> None:
    """Print one setting. With -p it is the value in force there, another machine's restrictions included.

    \b
      cmem config get budget
      cmem config get exclude -p payroll
    """
    project, as_json = common.inherited(context, project, as_json)
    home, key = Home(), settings.known_key(key)
    value = _in_force(home, project)[key]
    if as_json:
        output.as_json({"key": key, "value": value})
        return
    output.verbatim(_written(value))
    if project is None and key not in settings.MACHINE_WIDE and output.is_terminal(sys.stdout):
        with suppress(CmemError, OSError):
            here = home.project()
            if here.settings[key] != value:
                output.hint(f"That is the general value. In {here.name} it is {_written(here.settings[key])}.")


@group.command("set", context_settings={"ignore_unknown_options": True})
def set_(
    context: typer.Context,
    key: _Key,
    value: _Value,
    project: _ForProject = None,
    move: _Move = None,
    as_json: common.AsJson = False,
) -> None:
    """Change one setting. A list is written as JSON, or as its one item.

    \b
      cmem config set budget 1000
      cmem config set store ~/vault -p payroll --move
    """
    key = settings.known_key(key)
    if key in ("store", "key.file") and value.strip() and not value.startswith("~"):
        value = os.path.abspath(value)
    if key == "sync.remote" and value.strip():
        from cmem.sync.exchange import address

        value = address(value)
    _change(key, lambda _: value, *common.inherited(context, project, as_json), move)


@group.command()
def add(
    context: typer.Context, key: _Key, value: _Value, project: _ForProject = None, as_json: common.AsJson = False
) -> None:
    """Add an item to `exclude` or `redact`.

    \b
      cmem config add exclude '~/clients/*'
    """
    key = settings.known_key(key)
    if not isinstance(settings.TABLE[key].default, list):
        raise UsageError(f"{key} is not a list", f"use `cmem config set {key} VALUE`")

    def longer(old: object) -> list[object]:
        items = settings.checked(key, old or [])
        return list(dict.fromkeys([*(items if isinstance(items, list) else []), value]))

    _change(key, longer, *common.inherited(context, project, as_json))


@group.command()
def unset(
    context: typer.Context, key: _Key, project: _ForProject = None, move: _Move = None, as_json: common.AsJson = False
) -> None:
    """Return one setting to its default; with -p, to the general value.

    \b
      cmem config unset budget -p shop
    """
    _change(settings.known_key(key), lambda _: None, *common.inherited(context, project, as_json), move)


def _change(
    key: str, value: Callable[[object], object], project: str | None, as_json: bool, move: bool | None = None
) -> None:
    home, name = Home(), None if project is None else valid_name(project)
    if name and key in settings.MACHINE_WIDE:
        raise UsageError(f"{key} cannot be set for one project", "leave out -p")
    if move is not None and key != "store":
        raise UsageError("--move and --no-move go with `store` only", "leave it out")
    save = partial(admin_config.change, home, key, value, name)
    if key == "store":
        from cmem.cli.store_move import point_store

        setting = str(settings.checked(key, value(None) or ""))
        point_store(Home(), name, setting, move, save, output.remark if as_json else output.say)
    else:
        save()
    now = home.config.own(name).get(key, home.config.user.get(key, settings.TABLE[key].default))
    if as_json:
        output.as_json({"key": key, "value": now, "project": name})
    else:
        output.verbatim(f"{key} = {_written(now)}" + (f" in {name}" if name else ""))
    variable = "CMEM_" + key.upper().replace(".", "_")
    if os.environ.get(variable) and not isinstance(now, list):
        output.hint(f"{variable} is set, and wins over it.")
    try:
        _follow_up(Home(), key, name)
    except (CmemError, OSError) as error:
        output.tell(explain(error))


def _follow_up(home: Home, key: str, name: str | None) -> None:
    if admin_config.spread(home, key, name):
        output.hint("That lifts a restriction from another machine. It returns while that one has the setting.")
    elif key.startswith("key.") and (ring := home.managed_keys()):
        if own := keys.load(home.own_key_path):
            if lacking := own.by_id.keys() - ring.by_id.keys():
                output.warn(f"it lacks {', '.join(sorted(lacking))}, so keep {home.own_key_path}")
            else:
                output.hint(f"It gives every key, so you can delete {home.own_key_path}")
    elif key == "sync.auto" and home.settings[key] and not home.settings["background"]:
        output.warn("sync.auto needs the background job, and `background` is false")
