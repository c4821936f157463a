"""The command tree."""

from collections.abc import Callable
from importlib import import_module
from typing import Annotated

import typer

from cmem import __version__
from cmem.cli import output
from cmem.errors import UsageError
from cmem.upkeep.catalog.refresh import mending

_NARROWEST_HELP = 52  # columns, below which typer stops fitting its help to the terminal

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
            callback = command.registered_callback
            app.add_typer(command, name=name, short_help=_gist(callback.callback if callback else None))
            for inner in command.registered_commands:
                inner.short_help = _gist(inner.callback)
        else:  # all that follows an agent's name is the agent's
            settings = {"allow_interspersed_args": name != "start"}
            app.command(name, short_help=_gist(command), context_settings=settings)(command)
    return app


def _gist(function: Callable[..., None] | None) -> str | None:
    """Its help's first sentence, which a list of commands then wraps instead of cutting."""
    if not function or not function.__doc__:
        return None
    return " ".join(function.__doc__.partition("\n\n")[0].split()).partition(". ")[0].rstrip(".") + "."


def __getattr__(name: str) -> typer.Typer:
    if name != "app":
        raise AttributeError(name)
    return build()


def run(arguments: list[str]) -> int:
    """Returns the exit status."""
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:], "--help"]
    if arguments and arguments[0].partition("=")[0] in ("-p", "--project", "--json"):
        raise UsageError(
            f"{arguments[0].partition('=')[0]} goes after the command", "as in: cmem status -p shop --json"
        )
    command = typer.main.get_command(build(arguments[0] if arguments else ""))

    def invoke() -> None:
        narrow = columns - 2 if (columns := output.width()) < _NARROWEST_HELP else None
        with command.make_context("cmem", arguments[:], terminal_width=narrow) as context:
            command.invoke(context)

    try:
        mending(invoke)
    except typer.Exit as leaving:
        return leaving.exit_code
    except typer.Abort:
        raise KeyboardInterrupt from None
    except typer.TyperException as error:
        path = getattr(getattr(error, "ctx", None), "command_path", "")
        path = path or (f"cmem {arguments[0]}" if arguments and arguments[0] in COMMANDS else "cmem")
        message = error.format_message()
        raise UsageError(message[:1].lower() + message[1:], f"see `{path} --help`") from None
    return 0
