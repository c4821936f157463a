"""Signals as something to `select` on, so that no handler runs in the middle of the relay's work."""

import math
import os
import signal
import time
from typing import Any

ENDING = (signal.SIGHUP, signal.SIGTERM)
FORWARDED = (*ENDING, signal.SIGINT, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2)
IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)
GRACE = 5.0  # seconds that a program has to end, once told to


def shrug(*_: object) -> None:
    """A handler that does nothing. Unlike SIG_IGN, it is not passed on to other programs."""


class Signals:
    def __init__(self) -> None:
        self.deadline = math.inf
        self._before: dict[int, Any] = {}

    def __enter__(self) -> "Signals":
        self._read, self._write = os.pipe()
        os.set_blocking(self._read, False)
        os.set_blocking(self._write, False)
        self._wakeup = signal.set_wakeup_fd(self._write, warn_on_full_buffer=False)
        self._before[signal.SIGCHLD] = signal.signal(signal.SIGCHLD, shrug)
        self.watch(*FORWARDED)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._before.items():
            if number != signal.SIGHUP:  # a second SIGHUP must not cut saving short: terminal and shell each send one
                signal.signal(number, handler)
        signal.set_wakeup_fd(self._wakeup)
        os.close(self._read)
        os.close(self._write)

    def fileno(self) -> int:
        return self._read

    def watch(self, *numbers: int) -> None:
        for number in numbers:
            if signal.getsignal(number) != signal.SIG_IGN:  # an ignored signal, as under nohup, stays ignored
                self._before[number] = signal.signal(number, shrug)

    def take(self) -> bytes:
        """The signals that have arrived since the last call."""
        try:
            numbers = os.read(self._read, 256)
        except BlockingIOError:
            return b""
        if any(number in ENDING for number in numbers):
            self.start_grace()
        return numbers

    def start_grace(self) -> None:
        self.deadline = min(self.deadline, time.monotonic() + GRACE)

    def overdue(self) -> bool:
        """True once, when the grace period is over."""
        if time.monotonic() < self.deadline:
            return False
        self.deadline = math.inf
        return True

    def suspend(self) -> None:
        """Stop our whole job, as Ctrl-Z would have. Where no shell could continue it, the kernel does not stop it."""
        handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        os.killpg(0, signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, handler)
