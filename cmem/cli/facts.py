"""`facts`, and the commands that judge one by hand."""

import time
from typing import Annotated

import typer

from cmem.cli import common, output
from cmem.model import Fact, short
from cmem.recall.compact import fact_line
from cmem.store import verdicts
from cmem.times import ago, iso
from cmem.upkeep import judging


def facts(
    project: common.Project = None,
    retired: Annotated[bool, typer.Option("--retired", help="Include replaced and retired facts.")] = False,
    as_json: common.AsJson = False,
) -> None:
    """List the facts that the brief draws on.

    \b
      cmem facts
      cmem facts --retired
    """
    here = common.to_read(project)
    found = [each for each in judging.listed(here) if retired or each.status in ("current", "pinned")]
    if as_json:
        fields = [
            {
                "id": short(f.id),
                "kind": f.kind,
                "text": f.text,
                "time": iso(f.time),
                "status": status,
                "replaced_by": short(by) or None,
            }
            for f, status, by in found
        ]
        output.as_json({"facts": fields})
    elif found:
        output.table([(short(e.fact.id), ago(e.fact.time, time.time()), fact_line(e)) for e in found], ["cyan", "dim"])
    else:
        output.hint(f"No facts in {here.name} yet. They come from the decisions and plans in recorded sessions.")


def _judge(ids: list[str], project: str | None, verdict: str, done: str) -> None:
    projects = common.where_ids_are(common.to_read(project), project)
    for written in ids:
        for each in judging.judge(projects, written, verdict):
            output.say(f"{done} {short(each.id)}: {each.text if isinstance(each, Fact) else each.description}")


def pin(ids: common.Ids, project: common.Project = None) -> None:
    """Keep a fact or note in the brief's critical context. A pinned fact outlives `prune`.

    \b
      cmem pin t3k9x2ab.q7f
    """
    _judge(ids, project, verdicts.PINNED, "Pinned")


def unpin(ids: common.Ids, project: common.Project = None) -> None:
    """Make a pinned fact or note an ordinary one again.

    \b
      cmem unpin n52hf8we
    """
    _judge(ids, project, verdicts.AUTOMATIC, "Unpinned")


def retire(ids: common.Ids, project: common.Project = None) -> None:
    """Take a fact out of the brief. A turn's id retires all its facts. Search still finds it.

    \b
      cmem retire t3k9x2ab.q7f
    """
    _judge(ids, project, verdicts.RETIRED, "Retired")


def reinstate(ids: common.Ids, project: common.Project = None) -> None:
    """Put a retired or replaced fact back in force.

    \b
      cmem reinstate t3k9x2ab.q7f
    """
    _judge(ids, project, verdicts.CURRENT, "Reinstated")
