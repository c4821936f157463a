"""Asking a secret manager for the keys."""

import os
import signal
import subprocess
import time
from contextlib import suppress

from cmem.errors import CmemError
from cmem.store import keys

_KEPT = 60  # seconds for which an answer or a failure is reused, so that a slow command runs once
_HINT = "it must print what `cmem key export` printed, without asking; `cmem config unset key.command` turns it off"
_answers: dict[str, tuple[float, keys.Keys | str]] = {}


def ask(command: str, timeout: float) -> keys.Keys:
    if command not in _answers or time.monotonic() > _answers[command][0] + _KEPT:
        answer = _run(command, timeout)
        _answers[command] = time.monotonic(), answer
    if isinstance(answer := _answers[command][1], str):
        raise keys.NoKey(f"key.command {answer}, so the store cannot be opened", _HINT)
    return answer


def _run(command: str, timeout: float) -> keys.Keys | str:
    """The keys, or what went wrong. The command's output may hold a secret, so it is never quoted."""
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, shell=True, cwd="/", stdin=quiet, stdout=subprocess.PIPE, stderr=quiet, start_new_session=True
    ) as process:
        try:
            printed, _ = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            return f"gave no answer in {timeout:g} s"
        finally:
            if process.returncode is None:
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        return f"failed with status {process.returncode}"
    try:
        return keys.parse(printed)
    except CmemError as error:
        return f"printed no usable key ({error.message})"
