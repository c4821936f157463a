"""The store's git history: a bare repository in state/, driven by plumbing.

There is no work tree and no index, so line-end conversion, attributes, ignore files and signing never see a file.
The user's configuration is read all the same, for credentials and proxies.
"""

import hashlib
import os
import re
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from cmem import disk
from cmem.errors import CmemError

OURS, THEIRS = "refs/heads/main", "refs/remotes/origin/main"
_OPTIONS = {
    "core.hooksPath": os.devnull,
    "core.fsync": "all",
    "core.logAllRefUpdates": "false",
    "core.sharedRepository": "false",
    "gc.autoDetach": "false",
    "maintenance.auto": "false",
    "push.pushOption": "",
    "protocol.ext.allow": "never",
}
# Git sets these when cmem runs inside a hook or alias of another repository.
_ELSEWHERE = re.compile(
    r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|CONFIG|PREFIX|QUARANTINE_PATH|(SHALLOW|GRAFT)_FILE"
    r"|(ALTERNATE_)?OBJECT_DIRECTOR(Y|IES))"
)
_NO_QUESTIONS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
Tree = dict[str, str]
"""A path, to the id of its content; empty for a link or a submodule."""


class Unreachable(CmemError):
    """The remote did not answer, or refused."""


def blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def shown(text: str) -> str:
    """A remote's address, without the password or token that a URL may carry."""
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def _cause(stderr: bytes) -> str:
    lines = [line.strip() for line in stderr.decode("utf-8", "replace").splitlines()]
    told = next((line for line in lines if line and not line.startswith(("To ", "hint:", "Warning:"))), "no reason")
    return shown(told.removeprefix("fatal: ").removeprefix("error: "))[:300].rstrip(".")


class History:
    def __init__(self, folder: Path, deadline: float, interactive: bool) -> None:
        """The caller holds the sync lock. `deadline`, by `time.monotonic`, bounds the wait for the network."""
        self.folder = folder
        self._deadline = deadline
        self._interactive = interactive
        self._env = {name: value for name, value in os.environ.items() if not _ELSEWHERE.fullmatch(name)}
        self._env |= {"GIT_DEFAULT_HASH": "sha1", "GIT_DEFAULT_REF_FORMAT": "files"}
        if not interactive:
            self._env |= _NO_QUESTIONS
        if not folder.is_dir():
            self._create()
        for left in (*folder.glob("*.lock"), *folder.glob("refs/**/*.lock")):  # left by a git that was killed
            left.unlink(missing_ok=True)

    def _create(self) -> None:
        """Create the repository under a temporary name, so that a half-made one is never used."""
        folder, self.folder = self.folder, self.folder.with_suffix(disk.PARTIAL)
        disk.remove(self.folder)
        self._local("init", "--quiet", "--bare", "--template=")
        self._local("symbolic-ref", "HEAD", OURS)
        self.folder = self.folder.rename(folder)

    @contextmanager
    def _process(self, *arguments: str) -> Iterator["subprocess.Popen[bytes]"]:
        options = [part for name, value in _OPTIONS.items() for part in ("-c", f"{name}={value}")]
        command, pipe = ["git", f"--git-dir={self.folder}", *options, *arguments], subprocess.PIPE
        try:
            # In a session of its own, neither git nor ssh has a terminal to ask on.
            process = subprocess.Popen(
                command,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                cwd="/",
                env=self._env,
                umask=0o077,
                start_new_session=not self._interactive,
            )
        except FileNotFoundError:
            raise CmemError("git is not on PATH", "install it, or keep the store in a synced folder") from None
        with suppress(BrokenPipeError), process:
            try:
                yield process
            except BaseException as error:
                kill = os.kill if self._interactive else os.killpg
                with suppress(OSError):
                    kill(process.pid, signal.SIGKILL)
                if isinstance(error, BrokenPipeError):
                    raise self._broken(process.stderr.read() if process.stderr else b"") from None
                raise

    def _broken(self, stderr: bytes) -> CmemError:
        return CmemError(
            f"git failed in {self.folder}: {_cause(stderr)}",
            "check the free space; deleting that folder loses only the history that was never pushed",
        )

    def _local(self, *arguments: str) -> bytes:
        with self._process(*arguments) as process:
            out, err = process.communicate()
        if process.returncode:
            raise self._broken(err)
        return out

    def _remote(self, url: str, *arguments: str) -> None:
        with self._process(*arguments) as process:
            try:
                wait = None if self._interactive else max(0.1, self._deadline - time.monotonic())
                _, err = process.communicate(timeout=wait)
            except subprocess.TimeoutExpired:
                raise Unreachable(f"{shown(url)} did not answer in time", "try `cmem sync` again later") from None
        if process.returncode:
            raise Unreachable(
                f"cannot {arguments[0]} {'to' if arguments[0] == 'push' else 'from'} {shown(url)}: {_cause(err)}",
                "nothing is lost; check the network and the address, then run `cmem sync` on a terminal",
            )

    def fetch(self, url: str) -> None:
        # Fetch by pattern, so that an empty remote is no error.
        self._remote(url, "fetch", "--quiet", "--no-tags", "--prune", "--", url, f"+{OURS}*:{THEIRS}*")

    def push(self, url: str) -> None:
        self._remote(url, "push", "--quiet", "--no-signed", "--no-follow-tags", "--", url, f"{OURS}:{OURS}")

    def tip(self, ref: str) -> str:
        return self._local("for-each-ref", "--count=1", "--format=%(objectname)", ref).decode().strip()

    def tree(self, commit: str) -> Tree:
        entries = self._local("ls-tree", "-r", "-z", commit).split(b"\0")[:-1] if commit else []
        pairs = (entry.decode("utf-8", "replace").split("\t", 1) for entry in entries)
        return {path: about.split()[2] if about.startswith("100") else "" for about, path in pairs}

    def is_within(self, commit: str, tip: str) -> bool:
        return commit == tip or not self._local("rev-list", "--max-count=1", commit, "--not", tip)

    def move_to(self, commit: str) -> None:
        self._local("update-ref", OURS, commit)

    def tidy(self) -> None:
        with suppress(CmemError):
            self._local("gc", "--auto", "--quiet")

    @contextmanager
    def blobs(self) -> Iterator["Blobs"]:
        with (
            self._process("cat-file", "--batch") as reader,
            self._process("fast-import", "--force", "--done") as writer,
        ):
            assert reader.stdin and reader.stdout and writer.stdin
            blobs = Blobs(reader.stdin, reader.stdout, writer.stdin, self._broken(b"an object is missing"))
            yield blobs
            _, err = writer.communicate(b"done\n")
            if writer.returncode:
                raise self._broken(err)


class Blobs:
    """Reads and writes file contents one at a time, so that a store of any size needs little memory."""

    def __init__(self, asking: IO[bytes], answers: IO[bytes], stream: IO[bytes], missing: CmemError) -> None:
        self._asking, self._answers, self._stream, self._missing = asking, answers, stream, missing

    def read(self, identifier: str) -> bytes:
        self._asking.write(f"{identifier}\n".encode())
        self._asking.flush()
        match self._answers.readline().split():
            case [_, b"blob", size]:
                return self._answers.read(int(size) + 1).removesuffix(b"\n")
        raise self._missing

    def write(self, data: bytes) -> None:
        self._stream.write(b"blob\ndata %d\n%b\n" % (len(data), data))

    def commit(self, parents: Sequence[str], changes: Mapping[str, str | None]) -> None:
        """Commit the first parent's tree with these paths changed or removed. It names no person, host or time zone."""
        lines = [f"commit {OURS}", f"committer cmem <cmem@invalid> {int(time.time())} +0000", "data 4", "Sync"]
        lines += [f"{'merge' if number else 'from'} {parent}" for number, parent in enumerate(parents)]
        lines += [f"M 100644 {blob} {path}" if blob else f"D {path}" for path, blob in changes.items()]
        self._stream.write("\n".join([*lines, "", ""]).encode())
