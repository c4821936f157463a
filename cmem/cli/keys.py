"""`key`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from cmem import lines
from cmem.cli import common, output
from cmem.errors import CmemError, UsageError
from cmem.project import Cmem
from cmem.reports import Ring

group = typer.Typer()
_LONGEST = 1 << 20
_File = Annotated[
    Path | None, typer.Option("--passphrase-file", metavar="PATH", help="A file whose first line is the passphrase.")
]
_Print = Annotated[bool, typer.Option("--print", help="Print the new code and change nothing, for `key.command`.")]


@group.callback(invoke_without_command=True)
def key(context: typer.Context) -> None:
    """Back up the key, take it to another machine, or begin a new one.

    \b
      cmem key export --passphrase
      cmem key export | ssh laptop cmem key import
      cmem key rotate
    """
    if not context.invoked_subcommand:
        print(context.get_help())


def _passphrase(file: Path | None, *, twice: bool = False) -> str:
    from getpass import getpass

    if file:
        phrase = lines.decode(file.read_bytes()).partition("\n")[0].rstrip("\r")
    elif output.is_terminal(sys.stderr):
        try:
            phrase = getpass("Passphrase: ")
            if twice and phrase and getpass("Again: ") != phrase:
                raise CmemError("the two passphrases differ", "try again")
        except EOFError:
            phrase = ""
    else:
        raise UsageError("a passphrase is needed, and there is no terminal to ask on", "give --passphrase-file PATH")
    if not phrase:
        raise UsageError("the passphrase is empty", "give a few random words")
    return phrase


@group.command()
def export(
    passphrase: Annotated[bool, typer.Option("--passphrase", help="Ask for a passphrase to seal it with.")] = False,
    file: _File = None,
    as_json: common.AsJson = False,
) -> None:
    """Print every key as one code, which `key import` reads.

    \b
      cmem key export
      cmem key export --passphrase > key.txt
    """
    locked = passphrase or file is not None
    _print_code(Cmem().admin().export_keys(lambda: _passphrase(file, twice=True) if locked else ""), as_json)
    if output.is_terminal(sys.stdout):
        secret = "this and its passphrase" if locked else "this"
        output.hint(f"Whoever has {secret} can read the store. Keep it apart from the store.")


def _print_code(ring: Ring, as_json: bool) -> None:
    if as_json:
        output.as_json({"code": ring.code, "current": ring.current, "keys": ring.keys})
    else:
        print(ring.code)


def _typed(is_whole: Callable[[str], bool]) -> bytes:
    """Lines from the terminal, until they make a whole code."""
    output.remark("Paste what `cmem key export` printed:")
    text = ""
    while (line := sys.stdin.readline()) and (line.strip() or not text.strip()):
        if is_whole(text := text + line):
            break
    return text.encode("utf-8", "replace")


@group.command("import")
def import_(file: _File = None, only_print: _Print = False, as_json: common.AsJson = False) -> None:
    """Add the keys of a code or a key file, read from stdin. The keys that are here stay.

    \b
      cmem key import
      cmem key import < key.txt
    """
    admin = Cmem().admin()
    data = _typed(admin.is_whole_key) if output.can_ask() else sys.stdin.buffer.read(_LONGEST)
    done = admin.import_keys(data, lambda: _passphrase(file), dry_run=only_print)
    if only_print:
        _print_code(done, as_json)
        return
    if done.damaged:
        output.warn(f"the key file could not be read, and is kept as {done.damaged}")
    if as_json:
        output.as_json({"added": done.added, "current": done.current, "keys": done.keys})
    else:
        added = f"Added {output.count(len(done.added), 'key')}" if done.added else "Those keys were here already"
        output.say(f"{added}. New records are sealed with {done.current}.")
        if done.own:
            output.hint(f"This machine also has {', '.join(done.own)}. Take `cmem key export` to the others in turn.")
    tell_needed(admin.missing_keys())


def tell_needed(ids: list[str]) -> None:
    if ids:
        output.tell(
            CmemError(
                f"some lines need a key that this machine lacks ({', '.join(ids[:5])}); they are kept, but not read",
                "run `cmem key export` on the machine that wrote them, and `cmem key import` here",
            )
        )


@group.command()
def rotate(only_print: _Print = False, as_json: common.AsJson = False) -> None:
    """Seal new records with a new key. The old keys stay, to read the old records.

    \b
      cmem key rotate
    """
    ring = Cmem().admin().rotate_key(dry_run=only_print)
    if only_print:
        _print_code(ring, as_json)
        return
    if as_json:
        output.as_json({"current": ring.current, "keys": ring.keys})
    else:
        output.say(f"New records are sealed with the key {ring.current}.")
        output.hint("Your backup and your other machines lack it: run `cmem key export`, and `cmem key import` there.")
