"""The real CLI in a fork of this process, which saves its start-up and lets a test step into its system calls."""

import errno
import gc
import os
import pkgutil
import shutil
import signal
import sys
import tempfile
import traceback
from functools import cache
from importlib import import_module
from subprocess import CompletedProcess

import cmem
from cmem.__main__ import main
from tests.support import Machine

CALLS = ("write", "fsync", "replace", "link", "unlink")
_LEFT_COLD = ("browse", "mcp", "outline", "summarise")


@cache
def _warm_up():
    for module in pkgutil.walk_packages(cmem.__path__, "cmem.", onerror=lambda _: None):
        if module.name.split(".")[1] not in _LEFT_COLD and not module.name.endswith("plugin"):
            import_module(module.name)
    from cmem.distil import facts, titles
    from cmem.distil.rules.reading import signals
    from cmem.model import Turn
    from cmem.redact import Redactor

    turn = Turn("t", "s", 1, 1.0, "We decided to use Redis because it is simple. Fix it.", "Done. Next: add tests.")
    titles.describe(turn), facts.extract(turn, [turn]), signals(turn, [turn]), Redactor()(turn.prompt)
    import_module("tinydb")
    gc.freeze()


class Command:
    """A cmem process. `prepare` runs in it first."""

    def __init__(self, machine, args, stdin="", cwd=None, env=None, prepare=None):
        _warm_up()
        self.args = list(map(str, args))
        self._streams = [tempfile.TemporaryFile(dir=machine.root) for _ in range(3)]  # noqa: SIM115
        self._streams[0].write(stdin.encode() if isinstance(stdin, str) else stdin)
        self._streams[0].seek(0)
        self.pid = os.fork()
        if not self.pid:
            code = 70
            try:
                code = self._main(cwd or machine.folder, machine.env | (env or {}), prepare)
            except BaseException:
                os.write(2, traceback.format_exc().encode())
            finally:
                os._exit(code)

    def _main(self, cwd, env, prepare):
        for fd, stream in enumerate(self._streams):
            os.dup2(stream.fileno(), fd)
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(env)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        if prepare:
            prepare()
        sys.stdin, sys.stdout, sys.stderr = (open(fd, mode, closefd=False) for fd, mode in enumerate("rww"))  # noqa: SIM115
        sys.argv = ["cmem", *self.args]
        try:
            main()
        except SystemExit as leaving:
            return leaving.code or 0
        finally:
            sys.stdout.flush()
            sys.stderr.flush()
        return 0

    def result(self, wait=True):
        """None while it runs."""
        pid, status = os.waitpid(self.pid, 0 if wait else os.WNOHANG)
        if not pid:
            return None
        texts = []
        for stream in self._streams:
            with stream:
                stream.seek(0)
                texts.append(stream.read())
        return CompletedProcess(self.args, os.waitstatus_to_exitcode(status), texts[1].decode(), texts[2].decode())


class Warm(Machine):
    @classmethod
    def of(cls, machine):
        warm = cls.__new__(cls)
        vars(warm).update(vars(machine))
        return warm

    @classmethod
    def holding(cls, machine, frozen):
        """The machine with a copy of a frozen sample store, and the keys that open it."""
        shutil.copytree(frozen / "store", machine.store)
        warm = cls.of(machine)
        warm.run("key", "import", stdin=(frozen / "keys.json").read_text())
        return warm

    def run(self, *args, code=0, **options):
        done = Command(self, args, **options).result()
        assert "Traceback" not in done.stderr and "this is a bug" not in done.stderr, done.stderr
        assert code is None or done.returncode == code, (done.returncode, done.stdout, done.stderr)
        return done

    def snapshot(self):
        """Returns a function that puts the home back. The device file stays, or it would be another device."""
        copy, device = tempfile.mkdtemp(dir=self.root), self.cmem_home / "state" / "device"
        self.cmem_home.mkdir(0o700, exist_ok=True)
        shutil.copytree(self.cmem_home, copy, dirs_exist_ok=True)
        kept = device.exists()

        def restore():
            if kept:
                device.rename(self.root / "device")
            shutil.rmtree(self.cmem_home)
            shutil.copytree(copy, self.cmem_home)
            if kept:
                (self.root / "device").replace(device)

        return restore

    def traced(self, *args, at=None, kill=False, **options):
        """Run cmem, and return the result and its calls that change the home. The one numbered `at` fails or kills."""
        log = self.root / "calls"
        done = self.run(*args, code=None, prepare=lambda: _intercept(self.cmem_home, log, at, kill), **options)
        return done, [tuple(line.split("\t")) for line in log.read_text().splitlines()]


def _intercept(home, log, at, kill):
    """Each call is logged with its paths. A write that is hit gets half of its bytes out first."""
    real = {name: getattr(os, name) for name in (*CALLS, "open")}
    journal, paths, seen = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), {}, []

    def opened(path, *args, dir_fd=None, **options):
        fd = real["open"](path, *args, dir_fd=dir_fd, **options)
        paths[fd] = os.path.join(paths.get(dir_fd, ""), path)
        return fd

    def step_into(name):
        def call(*args, **options):
            if name in ("write", "fsync"):
                named = [paths.get(args[0], "")]
            else:
                named = [os.path.join(paths.get(options.get("dir_fd"), ""), path) for path in args]
            if named[0].startswith(str(home)) and os.path.lexists(named[0]):
                seen.append(name)
                line = "\t".join([name, *(os.path.relpath(path, home) for path in named)])
                real["write"](journal, line.encode() + b"\n")
                if len(seen) - 1 == at:
                    if name == "write":
                        real["write"](args[0], args[1][: len(args[1]) // 2])
                    if kill:
                        os.kill(os.getpid(), signal.SIGKILL)
                    raise OSError(errno.EIO, os.strerror(errno.EIO))
            return real[name](*args, **options)

        return call

    os.open = opened
    for name in CALLS:
        setattr(os, name, step_into(name))
