"""Which files may be read, and reading them."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from cmem import extras
from cmem.errors import CmemError, explain
from cmem.git import repository_of
from cmem.lines import decode
from cmem.outline.languages import BY_INTERPRETER, BY_SUFFIX, SHAPES
from cmem.text import one_line

LARGEST = 4 << 20
_NEVER_SOURCE = ("node_modules", "__pycache__")


class Code(NamedTuple):
    name: str  # the path as it is shown
    language: str
    text: str


class _Ignores(NamedTuple):
    """The patterns of one ignore file."""

    base: Path  # the folder that they are relative to
    spec: Any


def confine(root: Path, path: str | Path) -> Path:
    """Resolve `path` against `root`, and refuse it if it leads outside."""
    try:
        top, real = Path(os.path.realpath(root)), Path(os.path.realpath(root / path))
    except ValueError:
        raise CmemError("that is not a path", "it holds a character that no path can") from None
    if not real.is_relative_to(top):
        raise CmemError(f"{one_line(str(path))[:200]} is outside the project", "give a path inside it")
    return real


def read(path: Path, root: Path | None, largest: int = LARGEST) -> Code:
    """Read a source file. With a `root`, the path is confined to it and shown relative to it."""
    if root:
        path = confine(root, path)
    name = one_line(os.path.relpath(path, os.path.realpath(root)) if root else str(path))
    try:
        data = _bytes(path, name, largest)
    except FileNotFoundError:
        raise CmemError(f"no such file: {name}", "check the path") from None
    except OSError as error:
        raise explain(OSError(error.errno, error.strerror, name[:200])) from None
    text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text or text.count("\ufffd") > len(text) / 5:
        raise CmemError(f"{name} is a binary file", "give a source file")
    if len(text) > 20_000 + 500 * text.count("\n"):  # minified: the parser would take quadratic time
        raise CmemError(f"{name} is minified", "give its source instead")
    return Code(name, _language(path, name, text), text)


def _bytes(path: Path, name: str, largest: int) -> bytes:
    facts = path.stat()
    if stat.S_ISDIR(facts.st_mode):
        raise CmemError(f"{name} is a folder", "give one source file")
    if not stat.S_ISREG(facts.st_mode):  # reading a pipe would hang
        raise CmemError(f"{name} is not a regular file", "give a source file")
    if facts.st_size > largest:
        raise CmemError(f"{name} is over {largest >> 20} MB", "search it with grep instead")
    return path.read_bytes()


def _language(path: Path, name: str, text: str) -> str:
    language = BY_SUFFIX.get(path.suffix.lower())
    if path.suffix == ".h" and re.search(r"^(?:namespace \w|template ?<|class \w)", text, re.MULTILINE):
        return "cpp"
    if not language and (shebang := re.match(rf"#!.{{0,80}}?\b({'|'.join(BY_INTERPRETER)})[\d.]*\b", text)):
        language = BY_INTERPRETER[shebang[1]]
    if not language:
        raise CmemError(f"{name} is in an unknown language", f"outlines work for {', '.join(SHAPES)}")
    return language


def walk(folder: Path, root: Path) -> Iterator[Path]:
    """Regular files, the shallowest first, less what .gitignore names, hidden folders, dependencies and symlinks.

    A file that is no source comes out even if it is ignored: asking is slow, and the caller only counts it.
    """
    queue = [(folder, _inherited(folder, root))]
    for place, inherited in queue:
        rules = inherited + _rules(place, place / ".gitignore")
        with suppress(OSError), os.scandir(place) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                path = place / entry.name
                if entry.is_file(follow_symlinks=False):
                    if path.suffix.lower() not in BY_SUFFIX or not _is_ignored(path, "", rules):
                        yield path
                elif (
                    entry.is_dir(follow_symlinks=False) and _may_hold_source(path) and not _is_ignored(path, "/", rules)
                ):
                    queue.append((path, rules))


def _inherited(folder: Path, root: Path) -> list[_Ignores]:
    """The ignore rules from above a folder. If they ignore the folder itself, none apply: the user named it."""
    rules: list[_Ignores] = []
    if repository := repository_of(folder):
        rules += _rules(repository.root, repository.common / "info" / "exclude")
        root = repository.root
    for above in reversed(folder.parents):
        if above.is_relative_to(root):
            rules += _rules(above, above / ".gitignore")
    return [] if _is_ignored(folder, "/", [rule for rule in rules if rule.base != folder]) else rules


def _may_hold_source(folder: Path) -> bool:
    return not (folder.name.startswith(".") or folder.name in _NEVER_SOURCE or os.path.exists(folder / "pyvenv.cfg"))


def _rules(base: Path, file: Path) -> list[_Ignores]:
    try:
        from pathspec import GitIgnoreSpec
    except ImportError:
        raise extras.missing("outline", "reading code") from None
    try:
        lines = [] if file.is_symlink() else decode(_bytes(file, "", LARGEST)).splitlines()
    except (OSError, CmemError):
        return []
    valid = []
    for line in lines:
        with suppress(ValueError, re.error):  # git too passes over a pattern that it cannot read
            GitIgnoreSpec.from_lines([line])
            valid.append(line)
    return [_Ignores(base, GitIgnoreSpec.from_lines(valid))]


def _is_ignored(path: Path, slash: str, rules: list[_Ignores]) -> bool:
    """Whether a path is ignored. The nearest ignore file with a matching pattern decides."""
    for base, spec in reversed(rules):
        verdict = spec.check_file(f"{path.relative_to(base)}{slash}").include
        if verdict is not None:
            return bool(verdict)
    return False
