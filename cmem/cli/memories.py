"""`timeline` and `show`."""

import time
from itertools import groupby
from typing import Annotated

import typer

from cmem.cli import common, output
from cmem.model import Json, short
from cmem.render.compact import ENTRY_TOKENS, action_line, fact_line, outdated
from cmem.render.handoff import handoff_json
from cmem.reports import Opened
from cmem.text import one_line
from cmem.times import ago, day, minute
from cmem.tokens import clip

_ENTRY_FIELDS = 40  # tokens of a timeline's entry that are not its text


def _fields(memory: Opened, text: str) -> Json:
    return memory.hit._asdict() | {"text": text, "stage": memory.stage, "uses": memory.uses, "caveat": memory.caveat}


def timeline(
    identifier: Annotated[str | None, typer.Argument(metavar="[ID]")] = None,
    project: common.ProjectOption = None,
    before: Annotated[int, typer.Option(min=0, metavar="N", help="Turns before the memory.")] = 3,
    after: Annotated[int, typer.Option(min=0, metavar="N", help="Turns after it.")] = 3,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, metavar="N", help="Sessions, without an id.")] = 30,
    as_json: common.AsJson = False,
) -> None:
    """Show what surrounds a memory; without an id, the sessions by day.

    \b
      cmem timeline
      cmem timeline t3k9x2ab --before 5
    """
    here = common.to_read(project) if identifier is None else common.where_ids_are(project)
    entries, anchor = here.timeline(identifier, before=before, after=after, limit=limit)
    if as_json:
        room = ENTRY_TOKENS - _ENTRY_FIELDS
        output.as_json({"entries": [_fields(e, clip(e.offered, room)) | {"anchor": e.id == anchor} for e in entries]})
        return
    for date, of_day in groupby(entries, lambda entry: day(entry.time)):
        same = list(of_day)
        print(output.style(f"{date}, {ago(same[-1].time, time.time())}", "bold"))
        rows = [
            (
                ">" if e.id == anchor else " ",
                e.hit.id,
                minute(e.time).split()[-1],
                e.hit.type if anchor else e.agent,
                outdated(e.hit) + (e.hit.title or "(no topic)"),
            )
            for e in same
        ]
        output.table(rows, ["bold", "cyan", "dim", "dim"])
    if not anchor and (older := here.overview().sessions - limit) > 0:
        output.hint(f"{output.count(older, 'older session')} not shown; see --limit.")
    if not entries:
        output.hint(f"No sessions in {here.name} yet. `cmem start` records one; `cmem import` brings in old ones.")


def show(ids: common.Ids, project: common.ProjectOption = None, as_json: common.AsJson = False) -> None:
    """Open turns, notes or sessions in full.

    \b
      cmem show t3k9x2ab
      cmem show s7mq01cd n52hf8we --json
    """
    here = common.where_ids_are(project)
    opened = list(map(here.open, ids))
    here.count_uses(list({memory.id: memory.hit for memory in opened}.values()))
    if as_json:
        output.as_json({"memories": list(map(_whole, opened))})
        return
    for number, memory in enumerate(opened):
        if number:
            print()
        _print_memory(memory)


def _whole(memory: Opened) -> Json:
    facts = [
        {"id": short(fact.id), "kind": fact.kind, "text": fact.text, "status": status, "replaced_by": short(by) or None}
        for fact, status, by, _ in memory.facts
    ]
    parts = {"prompt": memory.prompt, "reply": memory.reply, "actions": [action._asdict() for action in memory.actions]}
    about: Json = {"agent": memory.agent or None, "branch": memory.branch or None, "facts": facts}
    about |= {"handoff": handoff_json(memory.handoff)} if memory.handoff else {}
    return _fields(memory, memory.text) | about | (parts if memory.hit.kind == "turn" else {})


def _print_memory(memory: Opened) -> None:
    hit = memory.hit
    where = f"turn {hit.turn} of {hit.session}" if hit.turn else "note" if hit.kind == "note" else "session"
    by = "by an agent" if hit.kind == "note" and memory.agent else memory.agent
    about = [minute(memory.time), ago(memory.time, time.time()), hit.project, where, by, memory.branch]
    about += ["" if hit.kind == "summary" else hit.type, f"stage {memory.stage}", output.count(memory.uses, "use")]
    title = output.wrapped(one_line(hit.title), " " * output.AFTER_ID).lstrip()
    print(f"{output.style(hit.id, 'cyan')}  {output.style(title, 'bold')}")
    print(output.style(output.wrapped(one_line(f"{', '.join(filter(None, about))} {memory.caveat}")), "dim"))
    sections = {"": memory.text}
    if hit.kind == "turn":
        sections = {
            "Prompt (the agent's plan, approved)" if memory.speaker else "Prompt": memory.prompt,
            "Actions": "\n".join(map(action_line, memory.actions)),
            "Reply": memory.reply,
            "Facts": "\n".join(f"{short(each.fact.id)}  {fact_line(each)}" for each in memory.facts),
        }
    for heading, text in sections.items():
        if text:
            print("\n" + output.style(heading, "bold") if heading else "")
            print(output.wrapped(text, "  "))
