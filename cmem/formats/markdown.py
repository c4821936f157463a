"""Notes in Claude Code's memory layout: a file each, and MEMORY.md as their index or holding notes itself."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from cmem import lines
from cmem.errors import CmemError
from cmem.formats.front_matter import describe, flag, note_from_text, note_to_text, shorten, split
from cmem.formats.markdown_export import INDEX, NOT_A_NOTE, Exported, export
from cmem.model import NOTE_TYPES, Found, Note, Report, Source
from cmem.text import fold, one_line
from cmem.times import parse_time

__all__ = ["AGENT", "Exported", "export", "note_from_text", "note_to_text", "read", "recognises"]

AGENT = "markdown"
_SUFFIXES = (".md", ".markdown")
_LARGEST = 1 << 20
_ITEM = r"(?:[-*+]|\d+[.)])\s+"
_ENTRY = (
    rf"(?i)\s*(?:{_ITEM}|\|\s*)?(?:see\s+)?\**\[((?:\\.|[^\]\\])*)\]"
    r"\(<?(?![a-z]+://)([^<>#]+?\.(?:md|markdown))(?:#[^)]*)?>?\)\**[\s:：|—–-]*(.*?)[\s|]*$"
)


class _Entry(NamedTuple):
    title: str
    file: str
    description: str


def recognises(path: Path, head: bytes) -> bool:
    """Any Markdown file of a memory folder, and elsewhere one with a note's front matter. A README is no note."""
    if path.suffix.lower() not in (*_SUFFIXES, ".txt", ""):
        return False
    text = lines.decode(head)
    if _has_front_matter(text):
        return True
    if path.suffix.lower() not in _SUFFIXES:
        return False
    folder = path.absolute().parent
    return (
        text.lstrip().startswith(NOT_A_NOTE)
        or folder.name.lower() in ("memory", "memories")
        or any(_is_index(file) or _has_front_matter(_head(file)) for file in _markdown_files(folder))
    )


def holds_no_notes(path: Path) -> bool:
    """Whether it is in order for this file to give nothing: an index, or an export's brief or day."""
    return _is_index(path) or _head(path).lstrip().startswith(NOT_A_NOTE)


def read(path: Path, report: Report) -> Iterator[Found]:
    """An index gives the notes that it links to as well, so a folder gives some twice."""
    folder = path.absolute().parent
    of_claude = folder.name == "memory" and folder.parent.parent.name == "projects"
    source = Source(AGENT, "", _working_folder(folder.parent) if of_claude else "")
    for note in _index(path, report) if _is_index(path) else _file(path, report):
        yield Found(source, note._replace(by_agent=note.by_agent or of_claude))


def _file(path: Path, report: Report) -> Iterator[Note]:
    text = _text(path)
    if text.lstrip().startswith(NOT_A_NOTE):
        return
    fields, body = split(text)
    if not body and not fields.get("description"):
        return
    kind = fields.get("type", "").lower()
    if kind not in NOTE_TYPES:
        guess = next((each for each in NOTE_TYPES if re.match(rf"(?i){each}(?![a-z])", path.name)), "project")
        if kind:
            report(f"{path}: its type is none of {', '.join(NOTE_TYPES)}, so it was taken as {guess}")
        kind = guess
    name = _name(fields, path)
    identifier = fields.get("id", "") if re.fullmatch(r"n[0-9a-z]{15}", fields.get("id", "")) else ""
    folder = path.absolute().parent
    files = tuple((file, file.stat().st_mtime_ns) for file in _markdown_files(folder))
    if not identifier and _first_files(files).get(fold(name), path.name) != path.name:
        name = f"{name} ({path.stem})"  # or one would replace the other
    indexes = (_text(file) for file, _ in files if _is_index(file) and "description" not in fields)
    entries = (_entry(line) for index in indexes for line in index.splitlines())
    listed = next((each.description for each in entries if each and Path(each.file) == Path(path.name)), "")
    yield Note(
        identifier,
        name,
        one_line(fields.get("description") or listed) or describe(body),
        body or fields["description"],
        kind,
        parse_time(fields.get("modified", "")) or path.stat().st_mtime,
        pinned=flag(fields.get("pinned")),
        by_agent=flag(fields.get("by_agent")),
        is_global=bool(identifier) and flag(fields.get("global")),
    )


def _index(path: Path, report: Report) -> Iterator[Note]:
    folder, prose = path.absolute().parent, []
    text = _text(path)
    fields, body = split(text)
    for line in body.split("\n"):
        entry = _entry(line)
        if not entry:
            prose.append(line)
            continue
        target = folder / entry.file
        if not os.path.isfile(target):
            report(f"{path}: links to {one_line(entry.file)}, which is missing")
        elif not Path(os.path.normpath(target)).is_relative_to(os.path.normpath(folder)):
            report(f"{path}: links to {one_line(entry.file)}, which is outside its folder and was not read")
        elif not _is_index(target):
            try:
                yield from _file(target, report)
            except CmemError as error:
                report(error.message)
    kind = fields.get("type", "").lower()
    taken: dict[str, int] = {}
    for name, note in _plain_notes(prose):
        count = taken[fold(name)] = taken.get(fold(name), 0) + 1
        name = name if count == 1 else f"{name} ({count})"
        yield Note("", name, describe(note), note, kind if kind in NOTE_TYPES else "project", path.stat().st_mtime)


def _plain_notes(prose: list[str]) -> Iterator[tuple[str, str]]:
    """A section under a subheading is one note. Elsewhere each list item or paragraph is."""
    notes: list[tuple[str, list[str]]] = []
    section, fenced, blank = False, False, True
    for line in re.sub(r"(?s)<!--.*?-->", "", "\n".join(prose)).split("\n"):
        heading = None if fenced else re.match(r"(#{1,6})\s+(.*)", line)
        opens = re.match(_ITEM, line) or (blank and re.match(r"[^\s`]", line))
        if heading:
            section = len(heading[1]) > 1
            notes.append((one_line(heading[2]).strip("# ") if section else "", []))
        elif not notes or (opens and not section and not fenced):
            notes.append(("", [re.sub(rf"^{_ITEM}", "", line)]))
        else:
            notes[-1][1].append(line)
        fenced ^= line.lstrip().startswith("```")
        blank = not line.strip()
    for name, rows in notes:
        body = "\n".join(rows).strip()
        table_head = all(row.startswith("|") for row in body.split("\n")) and body.count("\n") < 2
        if any(map(str.isalnum, body)) and not table_head:
            yield name or shorten(describe(body), 60), body


def _entry(line: str) -> _Entry | None:
    match = re.match(_ENTRY, line) if len(line) < 2000 else None
    return _Entry(match[1], unquote(match[2]), match[3]) if match else None


def _name(fields: dict[str, str], path: Path) -> str:
    return one_line(fields.get("name") or fields.get("title") or path.stem)


@lru_cache(4)
def _first_files(files: tuple[tuple[Path, int], ...]) -> dict[str, str]:
    """For each name in a folder, the first file that bears it."""
    return {fold(_name(split(_head(file))[0], file)): file.name for file, _ in reversed(files)}


def _has_front_matter(text: str) -> bool:
    fields = split(text[:4000])[0]
    return fields.get("type", "").lower() in NOTE_TYPES or fields.keys() >= {"name", "description"}


def _is_index(path: Path) -> bool:
    return path.name.lower() == INDEX.lower()


def _markdown_files(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(file for file in folder.iterdir() if file.suffix.lower() in _SUFFIXES and os.path.isfile(file))
    return []


def _head(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        return lines.decode(file.read(4096))
    return ""


def _text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(_LARGEST + 1)
    if len(data) > _LARGEST:
        raise CmemError(f"{path}: too large for a note", "split it into smaller files")
    return lines.decode(data)


def _working_folder(transcripts: Path) -> str:
    """The folder that one of Claude Code's `projects` stands for. Its name is that path with dashes for all else."""
    for transcript in sorted(transcripts.glob("*.jsonl"))[:20]:
        with suppress(OSError):
            for _, _, record in islice(lines.json_lines(transcript, 0, lambda _: None), 20):
                if isinstance(record, dict) and isinstance(record.get("cwd"), str):
                    return str(record["cwd"])
    return _undashed(Path("/"), transcripts.name) if transcripts.name.startswith("-") else ""


def _undashed(folder: Path, rest: str) -> str:
    """Follows the folders that exist; what is left of the name is taken as one that is gone."""
    with suppress(OSError):
        for name in sorted(os.listdir(folder), key=len, reverse=True):
            dashed = "-" + re.sub(r"[^A-Za-z0-9]", "-", name)
            if f"{rest}-".startswith(f"{dashed}-") and (folder / name).is_dir():
                return _undashed(folder / name, rest[len(dashed) :])
    return str(folder / rest[1:])
