"""`outline`."""

from pathlib import Path
from typing import Annotated

import typer

from cmem import outline as code
from cmem.cli import common, output


def outline(
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    symbol: Annotated[str | None, typer.Argument(metavar="[SYMBOL]")] = None,
    as_json: common.AsJson = False,
) -> None:
    """Print a source file's signatures, or one symbol's source. Needs the `outline` extra.

    \b
      cmem outline src/cart.py
      cmem outline src/cart.py Cart.total
    """
    view = code.outline(file) if symbol is None else code.unfold(file, symbol)
    if as_json:
        output.as_json(view.data)
    else:
        output.verbatim(view.text)
