"""`install`, `uninstall`, `hook`, `mcp` and `outline`."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Annotated

import typer

from cmem import agents, disk
from cmem.agents.base import Change
from cmem.cli import common, output
from cmem.errors import CmemError
from cmem.text import clean
from cmem.upkeep import due

_Agent = Annotated[str, typer.Argument(metavar="AGENT", help=", ".join(agents.NAMES), show_default=False)]
_Preview = Annotated[bool, typer.Option("--dry-run", help="Show the change, and make none.")]


def _command() -> list[str]:
    """With the variables that choose our folders, which an agent launched from an editor may lack."""
    names = (
        ["CMEM_HOME"]
        if os.environ.get("CMEM_HOME")
        else [f"XDG_{x}_HOME" for x in ("CONFIG", "DATA", "STATE", "CACHE")]
    )
    given = [f"{name}={Path(os.environ[name]).expanduser().absolute()}" for name in names if os.environ.get(name)]
    return ["/usr/bin/env", *given, *due.command()] if given else due.command()


def _is_ours(folder: Path) -> bool:
    return (folder.parent if folder.name == "__pycache__" else folder).name in ("cmem", "cmem-plugin")


def _apply(changes: list[Change], dry_run: bool, as_json: bool) -> bool:
    """True if any file differs."""
    from difflib import unified_diff

    from cmem.lines import decode

    differing = []
    say: Callable[[str], None] = (lambda _: None) if as_json else output.say
    for path, content in changes:
        old = path.read_bytes() if path.exists() else None
        if old == content:
            continue
        differing.append(str(path))
        if dry_run:
            before, after = (decode(data or b"").splitlines() for data in (old, content))
            say("\n".join(unified_diff(before, after, str(path), str(path), n=1, lineterm="")))
        elif content is None:
            path.unlink()
            with suppress(OSError):  # our own folders go once they are empty
                for folder in takewhile(_is_ours, path.parents):
                    folder.rmdir()
            say(f"Removed {path}")
        else:
            (disk.replace if old is None and not path.is_symlink() else disk.replace_users_file)(path, content)
            say(f"Wrote {path}")
    if as_json:
        output.as_json({"changed": differing, "dry_run": dry_run})
    return bool(differing)


def install(agent: _Agent, dry_run: _Preview = False, as_json: common.AsJson = False) -> None:
    """Add cmem's hooks and MCP server to an agent's settings, for sessions launched without `cmem start`.

    \b
      cmem install claude --dry-run
      cmem install claude
    """
    chosen = agents.named(agent)
    changes = chosen.install(_command(), os.environ)
    if not changes and chosen.installed(os.environ) is None:
        raise CmemError(f"{chosen.title} has no hooks to install into", f"run it wrapped: cmem start -- {chosen.name}")
    changed = _apply(changes, dry_run, as_json)
    if as_json:
        return
    if not changed:
        print(f"cmem is already installed in {chosen.title}.")
    elif not dry_run:
        print(f"New {chosen.title} sessions are recorded and briefed. {chosen.after_install}".strip())


def uninstall(agent: _Agent, dry_run: _Preview = False, as_json: common.AsJson = False) -> None:
    """Take cmem out of an agent's settings. The memory stays.

    \b
      cmem uninstall claude
    """
    chosen = agents.named(agent)
    if not _apply(chosen.uninstall(os.environ), dry_run, as_json) and not as_json:
        print(f"cmem is not installed in {chosen.title}'s settings.")


def hook(agent: _Agent) -> None:
    """Answer the agent's event on stdin. Agents run this; it always exits 0.

    \b
      cmem hook claude < event.json
    """
    from cmem.capture import hooks

    hooks.main([agent], time.time())


def mcp(project: common.Project = None) -> None:
    """Serve one project's memory to an agent, over MCP on stdio.

    \b
      cmem mcp -p shop
    """
    from cmem.mcp import server

    server.serve(project)


def outline(
    file: Annotated[Path, typer.Argument(metavar="FILE", show_default=False)],
    symbol: Annotated[str | None, typer.Argument(metavar="[SYMBOL]", show_default=False)] = None,
    as_json: common.AsJson = False,
) -> None:
    """Print a source file's signatures, or one symbol's source. Needs the `outline` extra.

    \b
      cmem outline src/cart.py
      cmem outline src/cart.py Cart.total
    """
    from cmem import outline as code

    view = code.outline(file) if symbol is None else code.unfold(file, symbol)
    if as_json:
        output.as_json(view.data)
    else:
        print(clean(view.text))
