"""`browse`."""

import os
import sys
from typing import Annotated

import typer

from cmem.cli import common, output
from cmem.errors import CmemError
from cmem.store.home import Home, folder_or_root
from cmem.text import one_line


def browse(
    query: Annotated[list[str] | None, typer.Argument(metavar="[QUERY...]")] = None,
    project: common.ProjectOption = None,
) -> None:
    """See and steer the memory in the terminal. Inside, ? lists the keys.

    \b
      cmem browse
      cmem browse -p shop integer cents
    """
    if not (output.is_terminal(sys.stdin) and output.is_terminal(sys.stdout) and output.is_terminal(sys.stderr)):
        raise CmemError("browse needs a terminal", "in a pipe or script, use `cmem search`, `timeline` or `context`")
    if os.environ.get("TERM") == "dumb":
        raise CmemError("this terminal cannot draw the browser (TERM=dumb)", "use `cmem search` or `cmem timeline`")
    home = Home()
    _ = home.config  # a broken file is told here, and not on the browser's screen
    here = home.project() if project is None else common.existing(home, project)
    if os.environ.get("NO_COLOR") == "":  # which means colour, but not to Textual
        del os.environ["NO_COLOR"]
    from cmem.browse.app import Browser

    browser = Browser(here.name if here.exists else None, folder_or_root(), one_line(" ".join(query or ())))
    browser.run()
    if browser.failure:
        raise browser.failure
