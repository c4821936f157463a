"""`import` and `export`."""

import math
import time
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cmem import disk
from cmem.cli import common, output
from cmem.errors import CmemError, UsageError
from cmem.model import Progress
from cmem.store.home import Home, folder_or_root
from cmem.store.projects import valid_name
from cmem.times import parse_moment
from cmem.upkeep import due, exporting, importing
from cmem.upkeep.importing import Importer
from cmem.upkeep.index import indexing

_NAMED = 10  # files of each kind that are named in the report


class Format(StrEnum):
    jsonl = "jsonl"
    markdown = "markdown"


def import_(
    paths: Annotated[list[Path] | None, typer.Argument(metavar="[PATH...]", show_default=False)] = None,
    project: common.Project = None,
    since: Annotated[str | None, typer.Option(metavar="WHEN", help="Only turns since this age or date.")] = None,
    summarise: Annotated[bool, typer.Option("--summarise", help="Have `summary.provider` summarise them.")] = False,
    dry_run: common.DryRun = False,
    yes: common.Yes = False,
    as_json: common.AsJson = False,
) -> None:
    """Bring in transcripts, chat files and notes; without a path, every agent's history.

    \b
      cmem import
      cmem import --since 4w --dry-run
      cmem import chat.jsonl -p shop

    Each session goes to its own folder's project, unless -p. Importing again adds only what is new.
    """
    first = parse_moment(since, time.time()) if since else 0
    name = None if project is None else valid_name(project)
    files = list(importing.expand(paths)) if paths else [(path, False) for path in importing.histories()]
    home, skipped = common.caught_up(), list[str]()

    def run(dry: bool, progress: Progress) -> Importer:
        skipped.clear()
        importer = Importer(home, name, skipped.append, since=first, dry=dry)
        importer.run(files, progress)
        return importer

    if not paths and not dry_run and not yes and output.can_ask():
        with output.progress() as progress:
            preview = run(True, progress)
        if any(tally.turns or tally.notes for tally in preview.tallies.values()):
            _print(preview, "Would import")
            if not output.confirm("Import them?"):
                output.aside("Nothing was imported.")
                raise typer.Exit(1)
    with output.progress() as progress:
        importer = run(dry_run, progress)
        for tally in () if dry_run else importer.tallies:
            indexing.update(home.project(tally), progress)
        if summarise:
            _summarise(home, importer, progress)
    if not dry_run:
        due.start_job(home)
    _report(importer, skipped, as_json, searched=not paths)
    if importer.failed:
        raise typer.Exit(1)
    if paths and not importer.read and (importer.empty or importer.unknown or importer.passed_over or not files):
        raise CmemError(
            "nothing there could be imported", "give an agent's transcript, chat JSON Lines or Markdown notes"
        )


def _summarise(home: Home, importer: Importer, progress: Progress) -> None:
    from cmem.upkeep import summarise

    for name, tally in importer.tallies.items():
        project = home.project(name)
        if not summarise.uses_model(project):
            output.warn(f"{name} has no model to summarise with; set summary.provider")
            continue
        if importer.dry:
            calls = math.ceil(len(tally.turns) / project.settings["summary.every"])
        else:
            calls = summarise.estimate(project, tally.read)
            summarise.start_afresh(project)
        cap = project.settings["summary.daily_calls"]
        output.hint(f"Summarising {name} takes about {output.count(calls, 'model call')}; the cap is {cap} a day.")
        for done, session in enumerate(() if importer.dry else tally.read):
            progress("summarising with the model", done, len(tally.read))
            summarise.summarise_due(project, session, ended=True, deadline=math.inf)
    for problem in summarise.problems(home):
        output.warn(problem)


def _print(importer: Importer, verb: str) -> None:
    for name, tally in sorted(importer.tallies.items()):
        parts = [f"{output.count(len(tally.turns), 'turn')} in {output.count(len(tally.sessions), 'session')}"]
        parts = parts * bool(tally.turns) + [output.count(len(tally.notes), "note")] * bool(tally.notes)
        output.say(f"{verb} {' and '.join(parts)} into {name}." if parts else f"Nothing new for {name}.")


def _report(importer: Importer, skipped: list[str], as_json: bool, searched: bool) -> None:
    empty = [f"{path} gave no turns" for path in importer.empty]
    unknown = [f"{path} is in no format that cmem reads" for path in importer.unknown]
    for messages in (skipped, empty, unknown):
        for message in messages[:_NAMED]:
            output.warn(message)
        if len(messages) > _NAMED:
            output.warn(f"and {len(messages) - _NAMED:,} more like that; --json lists them all")
    for failure in importer.failed:
        output.tell(failure, "error")
    if as_json:
        projects = [
            {"project": name, "sessions": len(tally.sessions), "turns": len(tally.turns), "notes": len(tally.notes)}
            for name, tally in sorted(importer.tallies.items())
        ]
        totals = {name: sum(int(str(each[name])) for each in projects) for name in ("sessions", "turns", "notes")}
        problems = [*skipped, *empty, *unknown, *(failure.message for failure in importer.failed)]
        rest = {"withheld": importer.withheld, "problems": problems, "dry_run": importer.dry}
        output.as_json({"projects": projects, **totals, **rest, "passed_over": list(map(str, importer.passed_over))})
        return
    _print(importer, "Would import" if importer.dry else "Imported")
    if importer.withheld:
        print(f"Left out {output.count(importer.withheld, 'turn')}: private, excluded, forgotten or pruned.")
    elif not importer.tallies and not importer.failed and (importer.read or searched or importer.since):
        print(
            "Nothing new to import." if importer.read or importer.since else "Found no agent's history on this machine."
        )
    if importer.passed_over and not searched:
        files = output.count(len(importer.passed_over), "file")
        output.say(f"Passed over {files} with no session inside, such as {importer.passed_over[0].name}.")


def export(
    project: common.Project = None,
    format: Annotated[Format, typer.Option(case_sensitive=False, help="Markdown needs --output.")] = Format.jsonl,
    folder: Annotated[Path | None, typer.Option("--output", "-o", metavar="DIR", help="Instead of stdout.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="With --output, list the files as one JSON object.")] = False,
) -> None:
    """Write a project out as plaintext.

    \b
      cmem export > shop.jsonl
      cmem export --format markdown --output ~/shop-memory
    """
    if format is Format.markdown and not folder:
        raise UsageError("Markdown is several files", "say where they go: --output DIR")
    if as_json and not folder:
        raise UsageError(
            "--json lists the files that --output writes", "leave it out: the export is JSON Lines already"
        )
    if folder and folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file", "--output takes a folder")
    here = common.to_read(project)
    if not here.exists:
        output.hint(f"Nothing is remembered in {here.name} yet.")
        if as_json:
            output.as_json({"files": [], "left": []})
        return
    chat = (output.json_line(line) + "\n" for line in exporting.chat_lines(here))
    if not folder:
        for line in chat:
            print(line, end="")
        return
    files: Iterable[tuple[str, str]] = (
        exporting.markdown_files(here, folder_or_root())
        if format is Format.markdown
        else [(f"{here.name}.jsonl", "".join(chat))]
    )
    earlier = _earlier_export(folder) if format is Format.markdown else set()
    written = []
    for name, text in files:
        disk.replace(folder.absolute() / name, text.encode("utf-8", "replace"), durable=False)
        written.append(name)
    if left := sorted(earlier - set(written)):
        output.tell(
            CmemError(
                f"{folder} also holds {output.count(len(left), 'older file')}, such as {left[0]}",
                "they may repeat a day, or keep what has been forgotten; export to an empty folder for an exact copy",
            )
        )
    if as_json:
        output.as_json({"files": written, "left": left})
    else:
        output.say(f"Wrote {output.count(len(written), 'file')} to {folder}, unencrypted.")


def _earlier_export(folder: Path) -> set[str]:
    patterns = ("*.md", "sessions/*.md", "archive/*/*.md") if (folder / "context.md").exists() else ()
    return {str(path.relative_to(folder)) for pattern in patterns for path in folder.glob(pattern)}
