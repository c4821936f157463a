"""`config`."""

import json
import os
from collections.abc import Callable
from typing import Annotated

import typer

from cmem import disk, settings
from cmem.cli import common, output
from cmem.errors import CmemError, UsageError, explain
from cmem.store import keys, restrictions
from cmem.store.home import Home
from cmem.store.projects import valid_name

group = typer.Typer()
_Key = Annotated[str, typer.Argument(metavar="KEY")]
_Value = Annotated[str, typer.Argument(metavar="VALUE")]
_ForProject = Annotated[str | None, typer.Option("--project", "-p", metavar="NAME", help="For this project alone.")]
_Move = Annotated[
    bool | None, typer.Option("--move/--no-move", help="For `store`: whether the records go along, without asking.")
]


def _written(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _resolved(home: Home, project: str | None) -> settings.Settings:
    return home.settings if project is None else home.config.resolve(valid_name(project))


@group.callback(invoke_without_command=True)
def config(context: typer.Context, project: _ForProject = None, as_json: common.AsJson = False) -> None:
    """Show or change settings, for all projects unless -p.

    \b
      cmem config
      cmem config set budget 1000
      cmem config set exclude true -p payroll
      cmem config add redact 'ACME-[0-9]{8}'
    """
    context.obj = project
    if context.invoked_subcommand:
        return
    home = Home()
    values = _resolved(home, project)
    if as_json:
        output.as_json({"path": str(home.folders.config), "settings": values})
        return
    output.table(
        [(key, output.fit(_written(values[key]), 32), row.help) for key, row in settings.TABLE.items()],
        ["cyan", "", "dim"],
    )
    output.hint(f"They are kept in {home.folders.config}")


@group.command()
def get(context: typer.Context, key: _Key, project: _ForProject = None, as_json: common.AsJson = False) -> None:
    """Print one setting."""
    value = _resolved(Home(), project or context.obj)[name := settings.known_key(key)]
    if as_json:
        output.as_json({"key": name, "value": value})
    else:
        output.say(_written(value))


@group.command("set", context_settings={"ignore_unknown_options": True})
def set_(context: typer.Context, key: _Key, value: _Value, project: _ForProject = None, move: _Move = None) -> None:
    """Change one setting. A list is written as JSON, or as its one item."""
    name = settings.known_key(key)
    if name in ("store", "key.file") and value.strip() and not value.startswith("~"):
        value = os.path.abspath(value)
    if name == "sync.remote" and value.strip():
        from cmem.upkeep.syncing import address

        value = address(value)
    _change(name, lambda _: value, project or context.obj, move)


@group.command()
def add(context: typer.Context, key: _Key, value: _Value, project: _ForProject = None) -> None:
    """Add an item to `exclude` or `redact`."""
    if not isinstance(settings.TABLE[name := settings.known_key(key)].default, list):
        raise UsageError(f"{name} is not a list", f"use `cmem config set {name} VALUE`")

    def longer(old: object) -> list[object]:
        items = settings.checked(name, old or [])
        return list(dict.fromkeys([*(items if isinstance(items, list) else []), value]))

    _change(name, longer, project or context.obj)


@group.command()
def unset(context: typer.Context, key: _Key, project: _ForProject = None, move: _Move = None) -> None:
    """Return one setting to its default."""
    _change(settings.known_key(key), lambda _: None, project or context.obj, move)


def _change(key: str, value: Callable[[object], object], project: str | None, move: bool | None = None) -> None:
    home, name = Home(), None if project is None else valid_name(project)
    if name and key in settings.MACHINE_WIDE:
        raise UsageError(f"{key} cannot be set for one project", "leave out -p")
    if move is not None and key != "store":
        raise UsageError("--move and --no-move go with `store` only", "leave it out")

    def save() -> None:
        with disk.locked(home.folders.lock("config"), 5):
            home.config = settings.Config(home.config.path)
            home.config.set(key, value(home.config.own(name).get(key)), name)

    if key == "store":
        from cmem.cli.moving import point_store

        point_store(Home(), name, str(settings.checked(key, value(None) or "")), move, save)
    else:
        save()
    now = home.config.own(name).get(key, settings.TABLE[key].default)
    output.say(f"{key} = {_written(now)}" + (f" in {name}" if name else ""))
    try:
        _follow_up(Home(), key, name)
    except (CmemError, OSError) as error:
        output.tell(explain(error))


def _follow_up(home: Home, key: str, name: str | None) -> None:
    if key in restrictions.BY_SETTING and (name or key == "exclude"):
        restrictions.publish(home)
        adding = key == "exclude" and home.config.own(name).get(key)
        if name and not adding and restrictions.lift(home, home.project(name).identity, restrictions.BY_SETTING[key]):
            output.hint("That lifts a restriction from another machine. It returns while that one has the setting.")
    elif key.startswith("key.") and (ring := home.managed_keys()):
        if own := keys.load(home.own_key_path):
            if lacking := own.by_id.keys() - ring.by_id.keys():
                output.warn(f"it lacks {', '.join(sorted(lacking))}, so keep {home.own_key_path}")
            else:
                output.hint(f"It gives every key, so you can delete {home.own_key_path}")
    elif key == "sync.auto" and home.settings[key] and not home.settings["background"]:
        output.warn("sync.auto needs the background job, and `background` is false")
