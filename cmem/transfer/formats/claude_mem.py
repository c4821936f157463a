"""claude-mem's SQLite database, read in place and never written.

It keeps no replies, so a turn's reply is made of the observations and the summary that followed its prompt.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from cmem.agents.database import SIGNATURE, connect
from cmem.errors import CmemError
from cmem.model import Action, Draft, Found, Json, Note, Report, Source, make_id
from cmem.text import one_line
from cmem.times import parse_time

AGENT = "claude-mem"

_OLD_NAMES = {"claude_session_id": "content_session_id", "sdk_session_id": "memory_session_id"}
_SUMMARY = ("request", "investigated", "learned", "completed", "next_steps", "notes")
_FILE_LISTS = {"files_read": "read", "files_modified": "change", "files_edited": "change"}
_FILE_TOOLS = {"Read": "read", "Edit": "change", "MultiEdit": "change", "Write": "change", "NotebookEdit": "change"}
_AGENTS = {"claude-code": "claude", "gemini-cli": "gemini", "codex-cli": "codex"}
_LINKS = ("session_db_id", "memory_session_id", "content_session_id")  # from a row to its session, best first
_TABLES = ("user_prompts", "observations", "session_summaries", "tool_uses")  # in the order of `_Rows`


class _Rows(NamedTuple):
    """The rows of one session, or of one prompt."""

    prompts: list[Json]
    observations: list[Json]
    summaries: list[Json]
    uses: list[Json]


def default_path(env: Mapping[str, str]) -> Path:
    home = Path(env.get("HOME") or Path.home())
    folder = env.get("CLAUDE_MEM_DATA_DIR") or "~/.claude-mem"
    return (home / folder[2:] if folder.startswith("~/") else Path(folder)) / "claude-mem.db"


def recognises(path: Path, head: bytes) -> bool:
    if not head.startswith(SIGNATURE):
        return False
    try:
        with connect(path.resolve()) as database:  # the tables may be in the write-ahead log alone
            return bool(_columns(database, "sdk_sessions"))
    except sqlite3.Error:
        return b"sdk_sessions" in head  # `read` then says what is wrong


def read(path: Path, report: Report) -> Iterator[Found]:
    try:
        with connect(path.resolve()) as database:
            database.execute("BEGIN")  # one view of a file that its daemon may be writing
            yield from _everything(database, path.stat().st_mtime)
    except sqlite3.Error as error:
        cause = getattr(error, "sqlite_errorname", type(error).__name__)
        hint = "stop claude-mem, and keep its -wal and -shm files beside the database"
        raise CmemError(f"{path}: claude-mem's database is locked or damaged ({cause})", hint) from error


def _columns(database: sqlite3.Connection, table: str) -> list[str]:
    return [row[1] for row in database.execute(f"PRAGMA table_info({table})")]


class _Table:
    """A table's rows by session, fetched when asked for. A missing table is an empty one."""

    def __init__(self, database: sqlite3.Connection, name: str, sessions: dict[Any, Json]) -> None:
        self.database, self.name = database, name
        self.columns = [each for each in _columns(database, name) if each.isidentifier() and each != "tool_response"]
        self.rowids: dict[Any, list[int]] = defaultdict(list)
        known = {(link, row.get(link)): key for key, row in sessions.items() for link in _LINKS if row.get(link)}
        for row in self.select([each for each in self.columns if _OLD_NAMES.get(each, each) in _LINKS]):
            links = [(link, row[link]) for link in _LINKS if row.get(link)]
            orphans_key = links[-1][1] if links else None
            key = next((known[link] for link in links if link in known), orphans_key)
            self.rowids[key].append(row["rowid"])

    def select(self, columns: list[str], where: str = "") -> Iterator[Json]:
        if self.columns:
            names = ["rowid", *(_OLD_NAMES.get(each, each) for each in columns)]
            listed = ", ".join(["rowid", *(f'"{each}"' for each in columns)])
            for row in self.database.execute(f"SELECT {listed} FROM {self.name} {where} ORDER BY rowid"):
                yield dict(zip(names, row, strict=True))

    def of(self, session: Any) -> list[Json]:
        rowids = self.rowids.get(session, ())
        return [row for rowid in rowids for row in self.select(self.columns, f"WHERE rowid = {rowid:d}")]


def _everything(database: sqlite3.Connection, saved: float) -> Iterator[Found]:
    table = _Table(database, "sdk_sessions", {})
    sessions: dict[Any, Json] = {
        row["rowid"]: {**row, "session_db_id": row.get("id")} for row in table.select(table.columns)
    }
    tables = [_Table(database, name, sessions) for name in _TABLES]
    for key in dict.fromkeys([*sessions, *(key for each in tables for key in each.rowids)]):
        session = sessions.get(key) or {"content_session_id": f"{key}"}  # rows can outlive their session
        rows = _Rows(*(each.of(key) for each in tables))
        source = _source(session, list(chain(*rows)), saved)
        if source.id.startswith("manual-") or _text(session, "memory_session_id").startswith("manual-"):
            yield from (Found(source, _note(row, source)) for row in rows.observations)
            continue
        if not any(row.get("prompt_number") in (None, 0, 1) for row in rows.prompts) and _text(session, "user_prompt"):
            rows.prompts.insert(0, {"prompt_number": 1, "prompt_text": _text(session, "user_prompt")})
        for number, its_rows in sorted(_by_prompt(rows).items()):
            draft = _draft(source, number, its_rows)
            if draft.prompt or draft.reply:
                yield Found(source, draft)


def _source(session: Json, rows: list[Json], saved: float) -> Source:
    def first(column: str) -> str:
        return next(filter(None, (_text(row, column) for row in (session, *rows))), "")

    project = (first("merged_into_project") or first("project")).strip("/").partition("/")[0]  # parent/worktree
    started = _time(session, "started_at") or min(filter(None, map(_time, rows)), default=saved)
    agent = _text(session, "platform_source").lower() or "claude"
    identifier = first("content_session_id") or first("memory_session_id") or f"session-{int(started)}"
    return Source(AGENT, identifier, first("cwd"), started, project, _AGENTS.get(agent, agent))


def _by_prompt(session: _Rows) -> dict[int, _Rows]:
    """Group a session's rows by prompt. Old rows have no prompt number, and go with the last prompt before them."""
    turns: dict[int, _Rows] = defaultdict(lambda: _Rows([], [], [], []))
    numbered = [(row.get("prompt_number"), _time(row)) for row in session.prompts]
    for table, rows in enumerate(session):
        for row in rows:
            number = row.get("prompt_number")
            if not isinstance(number, int) or number < 1:
                earlier = (n for n, time in numbered if isinstance(n, int) and time <= _time(row))
                number = len(turns) + 1 if rows is session.prompts else max(earlier, default=1)
            turns[number][table].append(row)
    return turns


def _draft(source: Source, number: int, rows: _Rows) -> Draft:
    prompts, observations, summaries, uses = rows
    asked = [_text(row, "prompt_text") for row in prompts] or [_text(row, "request") for row in summaries[:1]]
    told = [*map(_observation, observations), *map(_summary, summaries)]
    actions = [_action(row) for row in uses]
    for row in (*observations, *summaries):
        actions += [Action(kind, file) for column, kind in _FILE_LISTS.items() for file in _strings(row.get(column))]
    inside = source.folder.rstrip("/") + "/" if source.folder else ""
    actions = [a if a.kind == "command" else a._replace(target=a.target.removeprefix(inside)) for a in actions]
    time = min(filter(None, map(_time, chain(*rows))), default=source.started)
    return Draft(
        make_id("", source.original_agent, source.id, str(number)),
        time,
        "\n\n".join(dict.fromkeys(filter(None, asked))),
        "\n\n".join(filter(None, told)),
        tuple(dict.fromkeys(action for action in actions if action.target)),
    )


def _observation(row: Json) -> str:
    title = _text(row, "title")
    heading = f"Decision: {title}" if title and _text(row, "type") == "decision" else title
    facts = [f"- {fact}" for fact in _strings(row.get("facts"))]
    return "\n".join(filter(None, [heading, _text(row, "subtitle"), _narrative(row), *facts]))


def _narrative(row: Json) -> str:
    return _text(row, "narrative") or _text(row, "text")


def _summary(row: Json) -> str:
    told = ((column.replace("_", " ").capitalize(), _text(row, column)) for column in _SUMMARY)
    return "\n".join(f"{label}: {text}" for label, text in told if text)


def _note(row: Json, source: Source) -> Note:
    body = _narrative(row) or _text(row, "title")
    name = one_line(_text(row, "title") or body)[:80]
    time = _time(row) or source.started
    # Titles repeat, so they cannot tell notes apart.
    return Note(make_id("n", AGENT, source.id, str(time), body), name, one_line(body)[:200], body, time=time)


def _action(row: Json) -> Action:
    tool, given = _text(row, "tool_name"), _parsed(row.get("tool_input"))
    given = given if isinstance(given, dict) else {}
    file = _text(given, "file_path") or _text(given, "notebook_path")
    if file and tool in _FILE_TOOLS:
        return Action(_FILE_TOOLS[tool], file)
    command = _text(given, "command")
    return Action("command", command) if command else Action("tool", tool)


def _text(row: Json, column: str) -> str:
    value = row.get(column)
    return (value.decode("utf-8", "replace") if isinstance(value, bytes) else str(value or "")).strip()


def _time(row: Json, column: str = "created_at") -> float:
    epoch = row.get(f"{column}_epoch")
    return (parse_time(epoch) if epoch else None) or parse_time(_text(row, column)) or 0.0


def _parsed(value: Any) -> Any:
    try:
        return json.loads(value)
    except (TypeError, ValueError, RecursionError):
        return value


def _strings(value: Any) -> list[str]:
    """The strings in a column that holds a JSON list of them, or one bare string."""
    value = _parsed(value)
    return [each.strip() for each in (value if isinstance(value, list) else [value]) if isinstance(each, str) and each]
