"""`cmem mcp` on stdio. The SDK and the tools are imported only once the agent has a use for them."""

import os
from typing import TextIO

from cmem.disk import current_folder, folder_or_root
from cmem.mcp.handshake import Greeting
from cmem.settings import valid_name


def _claim_stdio() -> tuple[TextIO, TextIO]:
    """Moves the wire aside, so that no child reads a message and nothing that a library prints passes for one."""
    incoming = open(os.dup(0), encoding="utf-8", errors="replace")  # noqa: SIM115
    outgoing = open(os.dup(1), "w", encoding="utf-8", newline="\n")  # noqa: SIM115
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return incoming, outgoing


def serve(project: str | None) -> None:
    folder = folder_or_root() if project else current_folder()
    name = project and valid_name(project)
    incoming, outgoing = _claim_stdio()
    greeting = Greeting()
    while line := incoming.readline():
        if (answer := greeting.answer(line)) is None:
            from cmem.mcp import sdk
            from cmem.mcp.tools import Tools

            tools = Tools(name, folder, os.environ.get("CMEM_RUN", ""))
            sdk.serve(tools, [*greeting.replay, line], incoming, outgoing)
            return
        outgoing.write(answer)
        outgoing.flush()
