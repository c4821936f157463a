"""`import`."""

import math
import sys
import time
from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from cmem.cli import common, output
from cmem.errors import CmemError, UsageError
from cmem.model import Json, Progress
from cmem.search import update as search_update
from cmem.state import due
from cmem.store.home import Home
from cmem.store.projects import valid_name
from cmem.times import parse_moment
from cmem.transfer import files
from cmem.transfer.importer import Importer

_STDIN = "-"
_NAMED = 10  # files of each kind that are named in the report


def import_(
    paths: Annotated[list[str] | None, typer.Argument(metavar="[PATH...]")] = None,
    project: common.ProjectOption = None,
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
      ssh desktop cmem export -p shop | cmem import -

    Each session goes to its own folder's project, unless -p. Importing again adds only what is new. The path - is
    standard input, for chat JSON Lines.
    """
    first = parse_moment(since, time.time()) if since else 0
    name = None if project is None else valid_name(project)
    found = (
        list(files.expand(Path(path) for path in paths if path != _STDIN)) if paths else files.histories(output.warn)
    )
    piped = _standard_input() if _STDIN in (paths or ()) else None
    home, skipped = common.caught_up(), list[str]()

    def run(dry: bool, progress: Progress) -> Importer:
        skipped.clear()
        importer = Importer(home, name, skipped.append, since=first, dry=dry)
        importer.run(found, progress)
        if piped is not None:
            importer.run_piped(piped, progress)
        return importer

    if not paths and not dry_run and not yes and output.can_ask():
        with output.progress() as progress:
            preview = run(True, progress)
        if any(tally.turns or tally.notes for tally in preview.storing.tallies.values()):
            _print(preview, "Would import")
            if not output.confirm("Import them?"):
                output.aside("Nothing was imported.")
                raise typer.Exit(1)
    with output.progress() as progress:
        importer = run(dry_run, progress)
        if not dry_run:
            for each in importer.storing.tallies:
                search_update.update(home.project(each), progress)
        if summarise:
            _summarise(home, importer, progress)
    if not dry_run:
        due.start_job(home)
    _report(importer, skipped, as_json, searched=not paths)
    if name and (others := sorted(importer.storing.tallies.keys() - {home.project(name).name})):
        output.hint(f"A session never changes project, so those of {', '.join(others)} stay there.")
    reading = importer.reading
    if reading.failed:
        raise typer.Exit(1)
    if paths and not reading.read and (reading.empty or reading.unknown or reading.passed_over or not found):
        raise CmemError(
            "nothing there could be imported", "give an agent's transcript, chat JSON Lines or Markdown notes"
        )


@cache  # the command runs again if the catalog proves damaged
def _standard_input() -> bytes:
    if output.is_terminal(sys.stdin):
        raise UsageError("standard input is a terminal", "give it a pipe or a file, as in: cmem import - < chat.jsonl")
    return sys.stdin.buffer.read()


def _summarise(home: Home, importer: Importer, progress: Progress) -> None:
    from cmem.summarise import calls as model_calls
    from cmem.summarise import work as model_work

    for name, tally in importer.storing.tallies.items():
        project = home.project(name)
        if not model_calls.uses_model(project):
            output.warn(f"{name} has no model to summarise with; set summary.provider")
            continue
        if importer.dry:
            calls = math.ceil(len(tally.turns) / project.settings["summary.every"])
        else:
            calls = model_work.estimate(project, tally.read)
            model_calls.start_afresh(project)
        cap = project.settings["summary.daily_calls"]
        output.hint(f"Summarising {name} takes about {output.count(calls, 'model call')}; the cap is {cap} a day.")
        if importer.dry:
            continue
        for done, session in enumerate(tally.read):
            progress("summarising with the model", done, len(tally.read))
            model_work.summarise_due(project, session, ended=True, deadline=math.inf)
    for problem in model_calls.problems(home):
        output.warn(problem)


def _print(importer: Importer, verb: str) -> None:
    for name, tally in sorted(importer.storing.tallies.items()):
        parts = []
        if tally.turns:
            parts.append(f"{output.count(len(tally.turns), 'turn')} in {output.count(len(tally.sessions), 'session')}")
        if tally.notes:
            parts.append(output.count(len(tally.notes), "note"))
        output.say(f"{verb} {' and '.join(parts)} into {name}." if parts else f"Nothing new for {name}.")


def _report(importer: Importer, skipped: list[str], as_json: bool, searched: bool) -> None:
    reading, storing = importer.reading, importer.storing
    empty = [f"{path} gave no turns" for path in reading.empty]
    unknown = [f"{path} is in no format that cmem reads" for path in reading.unknown]
    for messages in (skipped, empty, unknown):
        for message in messages[:_NAMED]:
            output.warn(message)
        if len(messages) > _NAMED:
            output.warn(f"and {len(messages) - _NAMED:,} more like that; --json lists them all")
    for failure in reading.failed:
        output.tell(failure, "error")
    if as_json:
        output.as_json(_fields(importer, [*skipped, *empty, *unknown, *(each.message for each in reading.failed)]))
        return
    _print(importer, "Would import" if importer.dry else "Imported")
    if storing.withheld:
        output.say(f"Left out {output.count(storing.withheld, 'turn')}: private, excluded, forgotten or pruned.")
    elif not storing.tallies and not reading.failed:
        if reading.read or importer.since:
            output.say("Nothing new to import.")
        elif searched:
            output.say("Found no agent's history on this machine. `cmem import PATH` reads one from elsewhere.")
    if reading.passed_over and not searched:
        how_many = output.count(len(reading.passed_over), "file")
        output.say(f"Passed over {how_many} with no session inside, such as {reading.passed_over[0].name}.")


def _fields(importer: Importer, problems: list[str]) -> Json:
    projects: list[Json] = [
        {"project": name, "sessions": len(tally.sessions), "turns": len(tally.turns), "notes": len(tally.notes)}
        for name, tally in sorted(importer.storing.tallies.items())
    ]
    return {
        "projects": projects,
        **{name: sum(each[name] for each in projects) for name in ("sessions", "turns", "notes")},
        "withheld": importer.storing.withheld,
        "problems": problems,
        "dry_run": importer.dry,
        "passed_over": list(map(str, importer.reading.passed_over)),
    }
