"""`config`."""

import json
import os
from collections.abc import Callable
from typing import Annotated

import typer

from cmem import disk, settings
from cmem.cli import common, output
from cmem.errors import UsageError
from cmem.store.home import Home
from cmem.store.projects import valid_name

group = typer.Typer()
_Key = Annotated[str, typer.Argument(metavar="KEY")]
_Value = Annotated[str, typer.Argument(metavar="VALUE")]
_ForProject = Annotated[str | None, typer.Option("--project", "-p", metavar="NAME", help="For this project alone.")]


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
def set_(context: typer.Context, key: _Key, value: _Value, project: _ForProject = None) -> None:
    """Change one setting. A list is written as JSON, or as its one item."""
    name = settings.known_key(key)
    if name == "store" and value and not value.startswith("~"):
        value = os.path.abspath(value)
    _change(name, lambda _: value, project or context.obj)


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
def unset(context: typer.Context, key: _Key, project: _ForProject = None) -> None:
    """Return one setting to its default."""
    _change(settings.known_key(key), lambda _: None, project or context.obj)


def _change(key: str, value: Callable[[object], object], project: str | None) -> None:
    home, name = Home(), None if project is None else valid_name(project)
    with disk.locked(home.folders.lock("config"), 5):
        home.config.set(key, value(home.config.own(name).get(key)), name)
    now = home.config.own(name).get(key, settings.TABLE[key].default)
    output.say(f"{key} = {_written(now)}" + (f" in {name}" if name else ""))
