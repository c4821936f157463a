"""`key`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from cmem import lines
from cmem.admin import keys as admin_keys
from cmem.cli import common, output
from cmem.errors import CmemError, UsageError
from cmem.store import key_code, keys, line_sets
from cmem.store.files import Store
from cmem.store.home import Home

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
    home = Home()
    ring = home.keys
    locked = passphrase or file is not None
    _print_code(ring, as_json, _passphrase(file, twice=True) if locked else "")
    admin_keys.mark_advised(home)
    if output.is_terminal(sys.stdout):
        secret = "this and its passphrase" if locked else "this"
        output.hint(f"Whoever has {secret} can read the store. Keep it apart from the store.")


def _print_code(ring: keys.Keys, as_json: bool, passphrase: str = "") -> None:
    code = admin_keys.code(ring, passphrase)
    if as_json:
        output.as_json({"code": code, "current": ring.current_id, "keys": list(ring.by_id)})
    else:
        print(code)


def _typed() -> bytes:
    """Lines from the terminal, until they make a whole code."""

    def not_yet() -> str:
        raise EOFError

    output.remark("Paste what `cmem key export` printed:")
    text = ""
    while (line := sys.stdin.readline()) and (line.strip() or not text.strip()):
        text += line
        try:
            key_code.decode(text, not_yet)
        except key_code.Incomplete:
            continue
        except (CmemError, EOFError):
            if not text.strip() or (text.lstrip().startswith("{") and not line.startswith("}")):  # a key file
                continue
        break
    return text.encode("utf-8", "replace")


@group.command("import")
def import_(file: _File = None, only_print: _Print = False, as_json: common.AsJson = False) -> None:
    """Add the keys of a code or a key file, read from stdin. The keys that are here stay.

    \b
      cmem key import
      cmem key import < key.txt
    """
    data = _typed() if output.can_ask() else sys.stdin.buffer.read(_LONGEST)
    home, theirs = Home(), keys.parse(data, lambda: _passphrase(file))
    if only_print:
        _print_code(admin_keys.merged(home.keys, theirs), as_json)
        return
    done = admin_keys.import_(home, theirs)
    if done.damaged:
        output.warn(f"the key file could not be read, and is kept as {done.damaged}")
    current, own = done.ring.current_id, [name for name in done.ring.by_id if name not in theirs.by_id]
    if as_json:
        output.as_json({"added": done.added, "current": current, "keys": list(done.ring.by_id)})
    else:
        added = f"Added {output.count(len(done.added), 'key')}" if done.added else "Those keys were here already"
        output.say(f"{added}. New records are sealed with {current}.")
        if own:
            output.hint(f"This machine also has {', '.join(own)}. Take `cmem key export` to the others in turn.")
    tell_missing(Home().store)


def tell_missing(store: Store) -> None:
    """Name the keys that a store's lines need and this machine lacks."""
    if needed := line_sets.key_ids(store):
        with suppress(keys.NoKey):
            needed -= store.keys.by_id.keys()
        tell_needed(sorted(needed))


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
    home = Home()
    if only_print:
        _print_code(admin_keys.rotated(home.keys), as_json)
        return
    ring = admin_keys.rotate(home)
    if as_json:
        output.as_json({"current": ring.current_id, "keys": list(ring.by_id)})
    else:
        output.say(f"New records are sealed with the key {ring.current_id}.")
        output.hint("Your backup and your other machines lack it: run `cmem key export`, and `cmem key import` there.")
