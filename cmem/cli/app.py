"""The command tree."""

from collections.abc import Callable
from importlib import import_module
from typing import Annotated

import typer

from cmem import __version__
from cmem.errors import UsageError
from cmem.upkeep.refresh import mending

# A command, its module and its function or group. Only the module of the one that is run gets imported.
COMMANDS = {
    "start": "sessions.start",
    "stop": "sessions.stop",
    "status": "status.status",
    "doctor": "doctor.doctor",
    "search": "reading.search",
    "timeline": "reading.timeline",
    "show": "reading.show",
    "context": "reading.context",
    "browse": "browse.browse",
    "remember": "notes.remember",
    "notes": "notes.notes",
    "edit": "notes.edit",
    "facts": "facts.facts",
    "pin": "facts.pin",
    "unpin": "facts.unpin",
    "retire": "facts.retire",
    "reinstate": "facts.reinstate",
    "rules": "rules.group",
    "forget": "erasing.forget",
    "prune": "erasing.prune",
    "reindex": "erasing.reindex",
    "import": "transfer.import_",
    "export": "transfer.export",
    "projects": "projects.group",
    "sync": "sync.sync",
    "key": "keys.group",
    "config": "config.group",
    "init": "shell.init",
    "install": "integration.install",
    "uninstall": "integration.uninstall",
    "hook": "integration.hook",
    "mcp": "integration.mcp",
    "outline": "integration.outline",
}


def _version(asked: bool) -> None:
    if asked:
        print(f"cmem {__version__}")
        raise typer.Exit


def _root(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """An encrypted, local memory for coding agents.

    \b
      cmem start                        run your agent with the brief, and record it
      cmem search "why integer cents"   find what was said
      cmem import                       bring in the history that is already on disk
    """
    if not context.invoked_subcommand:
        print(context.get_help())


def build(only: str = "") -> typer.Typer:
    app = typer.Typer(
        name="cmem",
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback(invoke_without_command=True)(_root)
    for name in [only] if only in COMMANDS else COMMANDS:
        module, _, attribute = COMMANDS[name].partition(".")
        command: typer.Typer | Callable[..., None] = getattr(import_module(f"cmem.cli.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:  # all that follows an agent's name is the agent's
            app.command(name, context_settings={"allow_interspersed_args": name != "start"})(command)
    return app


def __getattr__(name: str) -> typer.Typer:
    if name != "app":
        raise AttributeError(name)
    return build()


def run(arguments: list[str]) -> int:
    """Returns the exit status."""
    command = typer.main.get_command(build(arguments[0] if arguments else ""))

    def invoke() -> None:
        with command.make_context("cmem", arguments[:]) as context:
            command.invoke(context)

    try:
        mending(invoke)
    except typer.Exit as leaving:
        return leaving.exit_code
    except typer.Abort:
        raise KeyboardInterrupt from None
    except typer.TyperException as error:
        name = f" {arguments[0]}" if arguments and arguments[0] in COMMANDS else ""
        message = error.format_message()
        raise UsageError(message[:1].lower() + message[1:], f"see `cmem{name} --help`") from None
    return 0
