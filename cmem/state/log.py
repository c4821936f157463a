"""A small log without content."""

import os
import time
from contextlib import suppress

from cmem import disk
from cmem.errors import CmemError, explain
from cmem.store.home import Home

_LARGEST = 200_000


def write(home: Home, where: str, error: BaseException) -> CmemError:
    told = explain(error)
    trace, frame = (error.__cause__ or error).__traceback__, ""
    while trace:
        frame = f"{os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}"
        trace = trace.tb_next
    with suppress(OSError):
        path = disk.make_folder(home.folders.state) / "log"
        if path.exists() and path.stat().st_size > _LARGEST:
            path.replace(path.with_suffix(".old"))
        with open(path, "a", errors="replace", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {where}: {told.message} ({frame})\n")
    return told


def stamp(home: Home, event: str, project: str) -> None:
    """Note when something last happened in a project, for `doctor`."""
    with suppress(OSError):
        disk.write_state(home.folders.state / "last" / f"{event}.{project}", {"time": time.time()})


def last(home: Home, event: str, project: str) -> float | None:
    return disk.read_state(home.folders.state / "last" / f"{event}.{project}", {"time": float}).get("time")


def last_line(home: Home) -> str:
    with suppress(OSError, IndexError):
        return (home.folders.state / "log").read_text(errors="replace").splitlines()[-1]
    return ""
