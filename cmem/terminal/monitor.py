"""Start a program on a terminal of its own, under a monitor that plays the shell's part in job control.

The kernel does not stop a session's leader for Ctrl-Z. So the process that pexpect forks stays behind as the leader,
runs the program as its foreground job, and reports through a pipe when that stops or ends.
"""

import fcntl
import os
import signal
import struct
import termios
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NoReturn

import pexpect

from cmem.terminal.signals import IGNORED_BY_PYTHON, shrug
from cmem.terminal.user_terminal import Terminal, rows_and_columns

_REPORT = struct.Struct("i")
_FOREGROUND, _BACKGROUND = signal.SIGUSR1, signal.SIGUSR2


class _Spawn(pexpect.spawn):  # type: ignore[type-arg]
    def __init__(self, *args: Any, pass_fds: Sequence[int], **options: Any) -> None:
        self._pass_fds = pass_fds
        super().__init__(*args, **options)

    def _spawnpty(self, args: Any, **options: Any) -> Any:
        return super()._spawnpty(args, pass_fds=self._pass_fds, **options)  # type: ignore[misc]


class Job:
    """The running program. Raises OSError if it cannot be started."""

    def __init__(self, path: str, argv: Sequence[str], env: Mapping[str, str], terminal: Terminal) -> None:
        fds = _open_fds()
        inherited = [fd for fd in fds if fd > 2 and os.get_inheritable(fd)]  # such as the shell's <(...)
        self.reports, report = os.pipe()
        failures, failure = os.pipe()
        ours = [report, failure]
        stderr = None
        if 2 in fds and not os.isatty(2):  # keep a redirected stderr redirected
            stderr = os.dup(2)
            ours.append(stderr)
        size = terminal.size()

        def in_new_session() -> None:
            signal.set_wakeup_fd(-1)
            termios.tcsetattr(0, termios.TCSANOW, terminal.settings)
            fcntl.ioctl(0, termios.TIOCSWINSZ, size)
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
            if pid := os.fork():
                _monitor(pid, report)
            try:
                _become_foreground_job(stderr)
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
                os.execve(path, list(argv), env)  # here rather than in pexpect, which would rewrite argv[0]
            finally:
                with suppress(OSError):
                    os.write(failure, b"!")
                os._exit(126)

        try:
            self._child: Any = _Spawn(
                os.path.abspath(path),
                list(argv),
                preexec_fn=in_new_session,
                dimensions=rows_and_columns(size),
                pass_fds=inherited + ours,
            )
        finally:
            for fd in ours:
                os.close(fd)
            failed = os.read(failures, 1)
            os.close(failures)
        self.master: int = self._child.child_fd
        self.pid = self.report()
        if failed:
            self.close()
            raise OSError("cannot start")
        os.set_blocking(self.master, False)

    def report(self) -> int:
        """The monitor's next message: first the program's pid, then each of its wait statuses."""
        data = os.read(self.reports, _REPORT.size)
        # If the monitor was killed, the kernel has hung the program up.
        return int(_REPORT.unpack(data)[0]) if data else signal.SIGHUP

    def send(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, number)

    def kill(self) -> None:
        try:
            os.killpg(self.pid, signal.SIGKILL)
        except ProcessLookupError:
            pass
        except PermissionError:  # as under sudo; the kernel hangs the program up once its session leader is gone
            os.kill(self._child.pid, signal.SIGKILL)

    def resume(self, foreground: bool) -> None:
        os.kill(self._child.pid, _FOREGROUND if foreground else _BACKGROUND)

    def resize(self, size: bytes) -> None:
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, size)

    def hides_input(self) -> bool:
        """Whether a password is being asked for. Full-screen programs turn echo off too, but not in line mode."""
        try:
            _, _, _, local, *_ = termios.tcgetattr(self.master)
        except termios.error:
            return True
        return bool(local & termios.ICANON) and not local & termios.ECHO

    def close(self) -> None:
        """Close the terminal, which hangs up a program that is still there."""
        process = self._child.ptyproc
        process.fileobj.close()
        process.closed = True  # skip ptyprocess's `close`, which sleeps
        process.wait()
        os.close(self.reports)


def _open_fds() -> list[int]:
    fds = []
    for fd in map(int, os.listdir("/dev/fd")) if os.path.isdir("/dev/fd") else range(256):
        with suppress(OSError):
            os.fstat(fd)
            fds.append(fd)
    return fds


def _become_foreground_job(stderr: int | None) -> None:
    os.setpgid(0, 0)
    os.tcsetpgrp(0, os.getpid())
    if stderr is not None:
        os.dup2(stderr, 2)
    for number in signal.valid_signals():
        if number in IGNORED_BY_PYTHON or callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)


def _monitor(pid: int, report: int) -> NoReturn:
    """The session leader's loop. Every signal is blocked, and those that matter are taken one at a time."""
    try:
        for fd in _open_fds():
            if fd not in (0, report):
                os.close(fd)
        awaited = {signal.SIGCHLD, signal.SIGHUP, _FOREGROUND, _BACKGROUND}
        for number in awaited:
            signal.signal(number, shrug)  # BSD drops an ignored signal even while it is blocked
        os.write(report, _REPORT.pack(pid))
        while (number := signal.Signals(signal.sigwait(awaited))) != signal.SIGHUP:
            if number != signal.SIGCHLD:
                if number == _FOREGROUND and os.tcgetpgrp(0) == os.getpgrp():
                    os.tcsetpgrp(0, pid)
                os.killpg(pid, signal.SIGCONT)
                continue
            changed, status = os.waitpid(pid, os.WNOHANG | os.WUNTRACED)
            if changed:
                with suppress(OSError):
                    # Take the terminal back, so that our exit spares the program's children.
                    os.tcsetpgrp(0, os.getpgrp())
                os.write(report, _REPORT.pack(status))
                if not os.WIFSTOPPED(status):
                    os._exit(0)
        os.killpg(pid, signal.SIGHUP)  # the wrapper is gone
        os.killpg(pid, signal.SIGCONT)
    finally:
        os._exit(1)
