"""What cmem needs to know of the user's repository. Read-only; the common questions start no process."""

import os
import re
from pathlib import Path
from typing import NamedTuple

RECENT_COMMITS = 1000


class Repository(NamedTuple):
    root: Path  # of this worktree
    own: Path  # this worktree's git directory
    common: Path  # the git directory that all worktrees share

    @property
    def name(self) -> str:
        folder = self.common.parent if self.common.name.startswith(".") else self.common
        return folder.name.removesuffix(".git")

    @property
    def birth(self) -> str:
        """A stamp that tells this repository from an earlier one at the same path."""
        try:
            return f"{self.common}@{int((self.common / 'description').stat().st_mtime_ns)}"
        except OSError:
            return str(self.common)

    def branch(self) -> str:
        head = _text(self.own / "HEAD")
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else ""

    def head_stamp(self) -> str:
        """A stamp that changes whenever HEAD moves."""
        ref = _text(self.own / "HEAD")
        try:
            packed = (self.common / "packed-refs").stat().st_mtime_ns
        except OSError:
            packed = 0
        loose, table = (_text(self.common / name) for name in (ref.removeprefix("ref: "), "reftable/tables.list"))
        return f"{ref} {loose} {packed} {table}"

    def marks(self) -> list[str]:
        """What identifies a repository across its clones: the first commit and the remote."""
        root = self._ask("rev-list", "--first-parent", "--max-parents=0", "HEAD").split()
        url = self._ask("config", "--get", "remote.origin.url").strip().lower()
        remote = re.sub(r"^([a-z+]+://)?([^@/]*@)?|(\.git)?/*$", "", url).replace(":", "/")
        marks = [f"root:{commit}" for commit in root]
        if remote and not remote.startswith(("/", ".")):  # a path means nothing on another machine
            marks.append(f"remote:{remote}")
        return marks

    def changes(self) -> dict[str, float]:
        """For each file that recent commits touched, the time of the last one."""
        log = self._ask(
            "log", f"-{RECENT_COMMITS}", "--no-renames", "--no-show-signature", "--name-only", "-z", "--format=%x01%ct"
        )
        times: dict[str, float] = {}
        for commit in log.split("\x01")[1:]:
            stamp, *paths = commit.split("\0")
            for path in paths if stamp.isdigit() else ():
                times.setdefault(path.lstrip("\n"), float(stamp))
        times.pop("", None)
        return times

    def _ask(self, *arguments: str) -> str:
        import subprocess

        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        try:
            done = subprocess.run(
                ["git", "-C", self.root, *arguments], env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=3
            )
        except (OSError, subprocess.TimeoutExpired):
            return ""
        return done.stdout.decode("utf-8", "replace") if done.returncode == 0 else ""


def _text(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes()).strip()
    except (OSError, ValueError):
        return ""


def repository_of(folder: Path) -> Repository | None:
    for root in (folder, *folder.parents):
        own = root / ".git"
        if (link := _text(own)).startswith("gitdir:"):
            own = root / link.removeprefix("gitdir:").strip()
        if os.path.exists(own / "HEAD"):
            return Repository(root, own, Path(os.path.realpath(own / _text(own / "commondir"))))
    return None
