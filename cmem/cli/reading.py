"""`search`, `timeline`, `show` and `context`."""

import sys
import time
from enum import StrEnum
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from cmem.cli import common, output
from cmem.errors import UsageError
from cmem.model import Hit, Json, short
from cmem.store.home import folder_or_root
from cmem.store.project import ProjectStore
from cmem.text import one_line
from cmem.times import ago, day, minute, parse_moment, parse_time
from cmem.upkeep.catalog.refresh import refresh
from cmem.upkeep.memories import reading

if TYPE_CHECKING:
    from cmem.recall.compact import Opened

_USED_HITS = 3  # the best ones, which count as used
_LEAD_IN = 12  # characters that are shown before a match
_NAMED_PROJECTS = 3
_ENTRY_FIELDS = 40  # tokens of a timeline's entry that are not its text


class Mode(StrEnum):
    keyword = "keyword"
    semantic = "semantic"
    hybrid = "hybrid"


def search(
    query: Annotated[list[str], typer.Argument(metavar="QUERY...")],
    project: common.Project = None,
    everywhere: Annotated[bool, typer.Option("--all", help="Search every project.")] = False,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, metavar="N", help="The most hits to show.")] = 10,
    type: Annotated[
        str | None, typer.Option(metavar="T", help="Only this type of turn, fact or note, such as decision.")
    ] = None,
    file: Annotated[str | None, typer.Option(metavar="PATH", help="Only what touched or names this file.")] = None,
    since: Annotated[str | None, typer.Option(metavar="WHEN", help="An age such as 30d, or a date.")] = None,
    until: Annotated[str | None, typer.Option(metavar="WHEN", help="An age or a date.")] = None,
    mode: Annotated[
        Mode | None, typer.Option(case_sensitive=False, metavar="M", help="Rank by keyword, semantic or hybrid.")
    ] = None,
    as_json: common.AsJson = False,
) -> None:
    """Find turns, summaries and notes.

    \b
      cmem search why integer cents
      cmem search '"connection pool"' --type bugfix --since 4w
      cmem search refresh --all --file src/auth/jwt.py
    """
    from cmem.upkeep.index import finding

    text, now = " ".join(query), time.time()
    first = parse_moment(since, now) if since else None
    last = parse_moment(until, now, end=True) if until else None
    if not text.strip():
        raise UsageError("the query is empty", "say what to look for, or see `cmem timeline`")
    here = common.to_read(project, folder_or_root() if everywhere else None)
    projects = [here, *here.neighbours()] if everywhere else [here]
    with output.progress() as progress:
        hits = finding.search(
            projects if here.home.store.exists() else [],
            text,
            limit=limit,
            mode=mode and mode.value,
            type=type,
            file=file,
            since=first,
            until=last,
            progress=progress,
        )
    for each in projects:
        reading.count_uses(each, [hit.id for hit in hits[:_USED_HITS] if hit.project == each.name])
    if as_json:
        output.as_json({"hits": [hit._asdict() for hit in hits]})
        return
    for hit in hits:
        _print_hit(hit, now, everywhere)
    if not hits:
        _suggest(here, everywhere, mode, bool(type or file or since or until))
    elif output.is_terminal(sys.stdout):
        output.hint("Next: `cmem show ID`, `cmem timeline ID`")


def _print_hit(hit: Hit, now: float, with_project: bool) -> None:
    moment = parse_time(hit.time) or 0
    indent, room = " " * output.AFTER_ID, output.width() - output.AFTER_ID
    about = [day(moment), ago(moment, now)]
    if with_project:
        about.append(hit.project)
    about.append(f"{hit.type} note" if hit.kind == "note" else hit.type)
    if hit.replaced_by:
        about.append(f"replaced by {hit.replaced_by}")
    about.append(f"~{hit.tokens} tokens")
    print(f"{output.style(hit.id, 'cyan')}  {output.style(output.fit(hit.title, room), 'bold')}")
    print(output.style(output.wrapped(one_line(", ".join(about)), indent), "dim"))
    if hit.snippet and one_line(hit.snippet) != hit.title:
        print(indent + _highlighted(hit, room))


def _highlighted(hit: Hit, room: int) -> str:
    """The snippet in one line. If the first match would be cut off, it starts shortly before that."""
    text, spans = hit.snippet, list(hit.highlights)
    if spans:
        begin, end = spans[0]
        if begin > _LEAD_IN and output.cells(f"{text[:end]} … ") > room:
            text = "…" + text[begin - _LEAD_IN :]
            dropped = len(hit.snippet) - len(text)
            spans = [(begin - dropped, end - dropped) for begin, end in spans]
    text, marked, done = output.fit(text, room), "", 0
    for begin, end in spans:
        marked += text[done:begin] + output.style(text[begin:end], "match")
        done = end
    return marked + text[done:]


def _suggest(project: ProjectStore, everywhere: bool, mode: Mode | None, filtered: bool) -> None:
    others = [each.name for each in project.neighbours()]
    if project.exists or (everywhere and others):
        output.remark(f"No hits in {'any project' if everywhere else project.name}.")
        ideas = ["without the filters"] if filtered else []
        ideas.append("--mode hybrid, to search by meaning" if mode in (None, Mode.keyword) else "other words")
    else:
        output.remark("Nothing is remembered yet." if everywhere else f"Nothing is remembered in {project.name} yet.")
        ideas = []
    if others and not everywhere:
        more = " and others" if len(others) > _NAMED_PROJECTS else ""
        ideas.append(f"--all, to include {', '.join(others[:_NAMED_PROJECTS])}{more}")
    output.hint(
        f"Try {'; or '.join(ideas)}." if ideas else "`cmem start` records a session; `cmem import` brings in old ones."
    )


def _fields(memory: "Opened", text: str) -> Json:
    return memory.hit._asdict() | {"text": text, "stage": memory.stage, "uses": memory.uses, "caveat": memory.caveat}


def timeline(
    identifier: Annotated[str | None, typer.Argument(metavar="[ID]")] = None,
    project: common.Project = None,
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
    from cmem.recall.compact import ENTRY_TOKENS
    from cmem.tokens import clip

    if identifier is None:
        here = common.to_read(project)
        older = refresh(here).sessions - limit
        anchor, entries = "", reading.Reader(here, folder_or_root()).latest_sessions(limit)
    else:
        target = reading.find(common.where_ids_are(project), identifier)
        here, older = target.project, 0
        refresh(here)
        anchor, entries = target.id, reading.Reader(here, folder_or_root()).around(target, before, after)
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
                _title(e),
            )
            for e in same
        ]
        output.table(rows, ["bold", "cyan", "dim", "dim"])
    if older > 0:
        output.hint(f"{output.count(older, 'older session')} not shown; see --limit.")
    if not entries:
        output.hint(f"No sessions in {here.name} yet. `cmem start` records one; `cmem import` brings in old ones.")


def _title(memory: "Opened") -> str:
    title = memory.hit.title or "(no topic)"
    return f"(replaced) {title}" if memory.hit.replaced_by else title


def show(ids: common.Ids, project: common.Project = None, as_json: common.AsJson = False) -> None:
    """Open turns, notes or sessions in full.

    \b
      cmem show t3k9x2ab
      cmem show s7mq01cd n52hf8we --json
    """
    projects = common.where_ids_are(project)
    targets = [reading.find(projects, each) for each in ids]
    readers = {target.project.id: reading.Reader(target.project, folder_or_root()) for target in targets}
    opened = [(target.project, readers[target.project.id].open(target)) for target in targets]
    for each in projects:
        reading.count_uses(each, {memory.id for holder, memory in opened if holder is each})
    if as_json:
        output.as_json({"memories": [_whole(memory) for _, memory in opened]})
        return
    for number, (_, memory) in enumerate(opened):
        if number:
            print()
        _print_memory(memory)


def _whole(memory: "Opened") -> Json:
    facts = [
        {"id": short(fact.id), "kind": fact.kind, "text": fact.text, "status": status, "replaced_by": short(by) or None}
        for fact, status, by in memory.facts
    ]
    parts = {"prompt": memory.prompt, "reply": memory.reply, "actions": [action._asdict() for action in memory.actions]}
    about = {"agent": memory.agent or None, "branch": memory.branch or None, "facts": facts}
    return _fields(memory, memory.text) | about | (parts if memory.hit.kind == "turn" else {})


def _print_memory(memory: "Opened") -> None:
    from cmem.recall.compact import action_line, fact_line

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
            "Prompt": memory.prompt,
            "Actions": "\n".join(map(action_line, memory.actions)),
            "Reply": memory.reply,
            "Facts": "\n".join(f"{short(each.fact.id)}  {fact_line(each)}" for each in memory.facts),
        }
    for heading, text in sections.items():
        if text:
            print("\n" + output.style(heading, "bold") if heading else "")
            print(output.wrapped(text, "  "))


def context(
    project: common.Project = None,
    budget: Annotated[int | None, typer.Option(min=0, metavar="N", help="Tokens for the brief.")] = None,
    about: Annotated[str, typer.Option(metavar="TEXT", help="Add what matches this.")] = "",
    as_json: common.AsJson = False,
) -> None:
    """Print the brief exactly as the next session would get it.

    \b
      cmem context
      cmem context --budget 500 --about "the cache"
    """
    from cmem.tokens import estimate
    from cmem.upkeep.memories import briefing

    here = common.to_read(project)
    with output.progress() as progress:
        overview = refresh(here, progress)
    brief = briefing.brief(here, folder_or_root(), budget=budget, about=about, tools=here.settings["mcp"])
    if as_json:
        lines = [line._asdict() | {"id": short(line.id)} for line in brief.lines]
        output.as_json({"project": here.name, "text": brief.text, "tokens": estimate(brief.text), "lines": lines})
    elif brief.text:
        print(brief.text)
    elif overview.sessions or (here.home.store.exists() and here.notes()):
        output.hint("The brief is empty: nothing in force fits in the budget. See `cmem facts`, or raise --budget.")
    else:
        output.hint(f"Nothing is remembered in {here.name} yet. `cmem start` records a session.")
