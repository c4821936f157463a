"""`install`, `uninstall`, `hook` and `mcp`."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from cmem import agents
from cmem.cli import common, output
from cmem.project import Cmem

_Agent = Annotated[str, typer.Argument(metavar="AGENT", help=f"One of {', '.join(agents.NAMES)}.")]
_Preview = Annotated[bool, typer.Option("--dry-run", help="Show the change, and make none.")]


def _apply(changes: Iterable[tuple[Path, str]], dry_run: bool, as_json: bool) -> bool:
    """Make and print each change to an agent's files. True if there was any."""
    differing = []
    for path, told in changes:
        differing.append(str(path))
        if not as_json:
            output.verbatim(told)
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
    changed = _apply(Cmem().admin().install(chosen, dry_run=dry_run), dry_run, as_json)
    if as_json:
        return
    if not changed:
        output.say(f"cmem is already installed in {chosen.title}.")
    elif not dry_run:
        output.say(f"New {chosen.title} sessions are recorded and briefed.")
        if chosen.after_install:
            output.say(f"Next: {chosen.after_install}")


def uninstall(agent: _Agent, dry_run: _Preview = False, as_json: common.AsJson = False) -> None:
    """Take cmem out of an agent's settings. The memory stays.

    \b
      cmem uninstall claude
    """
    chosen = agents.named(agent)
    if not _apply(Cmem().admin().uninstall(chosen, dry_run=dry_run), dry_run, as_json) and not as_json:
        output.say(f"cmem is not installed in {chosen.title}'s settings.")


def hook(agent: _Agent) -> None:
    """Answer the agent's event on stdin. Agents run this; it always exits 0.

    \b
      cmem hook claude < event.json
    """
    from cmem.hook import main

    main([agent], time.time())


def mcp(project: common.ProjectOption = None) -> None:
    """Serve one project's memory to an agent, over MCP on stdio.

    \b
      cmem mcp -p shop
    """
    from cmem.mcp import server

    server.serve(project)
