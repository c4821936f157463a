"""A failure as one line on the screen."""

import os

from cmem.errors import CmemError
from cmem.project import Cmem
from cmem.text import one_line


def told(error: Exception) -> str:
    """An error as one line. An unexpected error is also logged."""
    if not isinstance(error, CmemError):
        if os.environ.get("CMEM_DEBUG"):
            raise error
        error = Cmem().log("browse", error)
    line = one_line(f"{error.message}; {error.hint}" if error.hint else error.message)
    return line[:1].upper() + line[1:]
