"""`status`."""

import time

from cmem.admin import stop as admin_stop
from cmem.admin.doctor import health
from cmem.catalog import recent
from cmem.catalog.refresh import refresh, retry_if_damaged
from cmem.cli import common, output
from cmem.errors import CmemError, explain
from cmem.model import Json
from cmem.record.catch_up import catch_up_all
from cmem.search import semantic
from cmem.settings import excluded, private
from cmem.state import runs
from cmem.store.home import Home, folder_or_root
from cmem.store.project import ProjectStore
from cmem.summarise import calls as model_calls
from cmem.times import ago, iso, parse_time

_COLUMN = len("summaries  ")


def status(project: common.ProjectOption = None, as_json: common.AsJson = False) -> None:
    """Show what is remembered here, what is being recorded, and what is wrong.

    \b
      cmem status
      cmem status -p shop --json
    """
    home, problems = Home(), list[str]()
    _ = home.config  # a broken file is one error, not a problem for each session as well
    fields: Json = {"project": project, "sessions": 0, "turns": 0, "notes": 0, "running": [], "problems": problems}
    try:
        catch_up_all(home, problems.append)
        chosen = home.project(project)
        if project is not None and not chosen.exists:
            output.tell(common.unknown(chosen))
        fields |= retry_if_damaged(lambda: _fields(chosen))
        problems += retry_if_damaged(lambda: health.problems(chosen, folder_or_root()))
    except (CmemError, OSError) as error:
        if not as_json or (failure := explain(error)).exit_code != 1:
            raise
        problems.append(f"{failure.message}; {failure.hint}")
        output.as_json(fields)
        raise
    if as_json:
        output.as_json(fields)
    else:
        _print(fields)


def _fields(project: ProjectStore) -> Json:
    home, overview = project.home, refresh(project)
    last = recent.read(project).sessions[-1:]
    vectors = semantic.progress(project) if project.exists else None
    running = [
        {
            "id": admin_stop.shown_id(run),
            "kind": run.kind,
            "agent": run.agent or None,
            "folder": run.folder,
            "started": iso(run.started),
            "recording": not run.private,
        }
        for run in runs.all_open(home)
        if admin_stop.is_in(run, project)
    ]
    return {
        "project": project.name,
        "sessions": overview.sessions,
        "turns": overview.turns,
        "notes": len(project.notes()) if home.store.exists() else 0,
        "running": running,
        "last": iso(last[0].ended) if last else None,
        "recording": not private() and not excluded(project.settings, project.name, str(folder_or_root())),
        "store": str(project.store.root),
        "summaries": {
            **model_calls.usage(home),
            "provider": project.settings["summary.provider"],
            "daily_calls": project.settings["summary.daily_calls"],
        },
        "vectors": {"done": vectors[0], "total": vectors[1]} if vectors else None,
    }


def _print(fields: Json) -> None:
    def since(stamp: str) -> str:
        return ago(parse_time(stamp) or 0, time.time())

    counts = ", ".join(output.count(fields[f"{noun}s"], noun) for noun in ("session", "turn", "note"))
    rows = [
        ("project", fields["project"] + ("" if fields["recording"] else " (not recorded: excluded or switched off)"))
    ]
    rows.append(("memory", counts + (f"; last turn {since(fields['last'])}" if fields["last"] else "")))
    for run in fields["running"]:
        how = ", ".join(filter(None, (run["agent"], run["kind"], "" if run["recording"] else "not recording")))
        rows.append(("running", f"{run['id']}  {how}, started {since(run['started'])}"))
    spend = fields["summaries"]
    calls = f", {spend['calls']} of {spend['daily_calls']} calls today" if spend["provider"] != "local" else ""
    rows.append(("summaries", spend["provider"] + calls))
    if vectors := fields["vectors"]:
        rows.append(("vectors", f"{vectors['done']:,} of {vectors['total']:,}"))
    for label, text in (*rows, ("store", fields["store"])):
        print(output.beside(output.style(label, "dim"), text, _COLUMN))
    for problem in fields["problems"]:
        print(output.beside(output.style("problem", "yellow"), problem, _COLUMN))
    if not fields["sessions"] and not fields["running"] and fields["recording"]:
        output.hint("`cmem start` records a session; `cmem import` brings in the history already on disk.")
