"""aider, which has neither hooks nor MCP.

Sessions in one repository share one history file, where their lines would mingle. A wrapped run therefore writes a
file of its own, which `settle` appends to the usual one.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from cmem import disk
from cmem.agents import options
from cmem.agents.aider import history
from cmem.agents.base import Agent, Env, Launch, Plan, Trail
from cmem.agents.handoff import private_file
from cmem.lines import decode
from cmem.model import Found, Json, Report, Transcript

_NO_SESSION = (
    *("-h", "--help", "--version", "--list-models", "--models", "--shell-completions", "--just-check-update"),
    *("--upgrade", "--update", "--install-main-branch", "--show-repo-map", "--show-prompts", "--apply", "--commit"),
)
_DEPTH = 4
_NO_PROJECTS = ("node_modules", "Library", "Pictures", "Music", "Movies", "venv", "site-packages")


class Aider(Agent):
    name = "aider"
    title = "aider"

    def recognises(self, path: Path, head: bytes) -> bool:
        return decode(head).lstrip().startswith(history.HEADING) or path.name == history.NAME

    def read(self, transcript: Transcript, cursor: Json | None, report: Report) -> Iterator[Found]:
        return history.read(Path(transcript.path), cursor, transcript.source)

    def history(self, env: Env) -> Iterable[Path]:
        """aider keeps no list of its repositories, so they are looked for, if it has ever run here."""
        home = Path(env.get("HOME") or Path.home())
        folders = [_root(Path.cwd()), *(_folders(home, _DEPTH) if (home / ".aider").is_dir() else [home])]
        files = [folder / history.NAME for folder in folders]
        files += map(Path, filter(None, [env.get("AIDER_CHAT_HISTORY_FILE")]))
        return list(dict.fromkeys(file.absolute() for file in files if os.path.isfile(file)))

    def converses(self, argv: list[str]) -> bool:
        return not any(word.partition("=")[0] in _NO_SESSION for word in argv[1:])

    def launch(self, launch: Launch) -> Plan:
        from cmem.agents.aider.settings import Settings

        root = _root(launch.folder)
        settings = Settings(launch, root)
        theirs = launch.folder / (settings.get("chat-history-file") or [str(root / history.NAME)])[-1]
        earlier = ""
        if settings.is_on("restore-chat-history") and theirs.is_file():
            # Without their headings, the earlier sessions are there for aider to restore but not for us to read.
            earlier = decode(theirs.read_bytes()).replace(history.HEADING, "# ")
        ours = private_file(earlier, launch.runtime, "history.md")
        inputs = (settings.get("input-history-file") or [str(root / history.INPUTS)])[-1]
        (launch.runtime / history.INPUTS).symlink_to(launch.folder / inputs)
        flags = ["--chat-history-file", ours]
        if launch.brief:
            # On the command line, --read replaces the configured list.
            files = [] if options.given(launch.argv, "--read") else settings.get("read")
            flags += (f"--read={file}" for file in [*files, private_file(launch.brief, launch.runtime, "memory.md")])
        marks = {"ours": ours, "theirs": str(theirs), "start": os.path.getsize(ours)}
        return Plan(options.extended(launch.argv, *flags), marks=marks)

    def locate(self, trail: Trail) -> Iterable[Transcript]:
        ours, theirs = trail.marks.get("ours", ""), trail.marks.get("theirs", "")
        with suppress(OSError):
            if os.path.exists(ours) and os.path.getsize(ours) > trail.marks["start"]:
                return [Transcript(ours)]
            # Settled before its turns could be stored. aider has logged its command line, which names our file.
            if theirs and os.fsencode(ours) in Path(theirs).read_bytes():
                return [Transcript(theirs, ours)]
        return []

    def settle(self, trail: Trail) -> None:
        if not os.path.exists(trail.marks.get("ours", "")):
            return
        ours, theirs = Path(trail.marks["ours"]), Path(trail.marks["theirs"])
        if added := ours.read_bytes()[trail.marks["start"] :]:
            theirs.parent.mkdir(parents=True, exist_ok=True)
            with theirs.open("ab", buffering=0) as file:
                disk.write_all(file.fileno(), added)
        os.truncate(ours, 0)


def _root(folder: Path) -> Path:
    return next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), folder)


def _folders(top: Path, depth: int) -> Iterator[Path]:
    yield top
    with suppress(OSError), os.scandir(top) as entries:
        for entry in entries if depth else ():
            if (
                entry.is_dir(follow_symlinks=False)
                and not entry.name.startswith(".")
                and entry.name not in _NO_PROJECTS
            ):
                path = Path(entry.path)
                yield from _folders(path, 0 if os.path.exists(path / ".git") else depth - 1)


AGENT = Aider()
