"""The places where OpenCode's sessions are found: its database, a dump of that, an export, and its older files."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from cmem.agents.opencode.messages import Message, created, turns
from cmem.agents.payload import mapping, string
from cmem.errors import CmemError
from cmem.lines import decode, json_lines
from cmem.model import Found, Json, Report, Transcript

SQLITE = b"SQLite format 3\0"


def read(transcript: Transcript, cursor: Json | None, report: Report) -> Iterator[Found]:
    path = Path(transcript.path)
    with path.open("rb") as file:
        head = file.read(256)
    if decode(head).lstrip().startswith("{"):
        found = _from_json(path, report)
    else:
        found = _from_database(path, head, transcript.source, cursor or {}, report)
    for one in found:
        # Among many sessions any may grow, so only a single one can be taken up where it was left.
        yield one if transcript.source else one._replace(cursor=None)


def connect(path: Path) -> sqlite3.Connection:
    """Read-only. Without a write-ahead log nobody has it open, and SQLite must not leave one behind."""
    mode = "mode=ro" if Path(f"{path.resolve()}-wal").exists() else "immutable=1"
    return sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True, timeout=2)


def holds_sessions(path: Path) -> bool:
    try:
        with closing(connect(path)) as database:
            database.execute("SELECT 1 FROM session, message, part WHERE part.message_id AND session.directory LIMIT 0")
    except sqlite3.Error:
        return False
    return True


def _from_database(path: Path, head: bytes, only: str, cursor: Json, report: Report) -> Iterator[Found]:
    try:
        with closing(connect(path) if head.startswith(SQLITE) else _restored(path)) as database:
            database.row_factory = sqlite3.Row
            database.text_factory = lambda data: data.decode("utf-8", "replace")
            where, values = ("WHERE id = ?", [only]) if only else ("", [])
            for row in database.execute(f"SELECT * FROM session {where} ORDER BY time_created", values).fetchall():
                fields = dict(row)
                session = {
                    **fields,
                    "parentID": fields.get("parent_id"),
                    "time": {"created": fields["time_created"]},
                    "permission": _value(fields.get("permission")),
                }
                since = round(cursor["time"] * 1000) if only and cursor.get("session") == only else 0
                yield from turns(session, _rows(database, fields["id"], since, path, report))
    except sqlite3.Error as error:
        cause = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").lower() or "damaged"
        raise CmemError(
            f"{path} cannot be read as OpenCode's database ({cause})", "close OpenCode and try again"
        ) from None


def _restored(dump: Path) -> sqlite3.Connection:
    database = sqlite3.connect(":memory:")
    # A dump makes tables and rows. It may not reach another file, nor loop.
    barred = (sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_RECURSIVE)
    skipped = sqlite3.SQLITE_PRAGMA
    database.set_authorizer(
        lambda action, *_: sqlite3.SQLITE_DENY if action in barred else sqlite3.SQLITE_IGNORE * (action == skipped)
    )
    database.executescript(decode(dump.read_bytes()))
    return database


def _rows(database: sqlite3.Connection, session: str, since: int, path: Path, report: Report) -> Iterator[Message]:
    query = "SELECT id FROM message WHERE session_id = ? AND time_created >= ? ORDER BY time_created, id"
    for (message,) in database.execute(query, (session, since)).fetchall():
        rows = database.execute("SELECT data FROM message WHERE id = ?", (message,)).fetchall()
        rows += database.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", (message,))
        records = [mapping(_value(data)) for (data,) in rows]
        if not all(records):
            report(f"{path}: skipped a damaged row of message {message}")
        if records and records[0]:
            yield records[0], records[1:]


def _value(data: Any) -> Any:
    try:
        return json.loads(data)
    except (TypeError, ValueError, RecursionError):
        return None


def _from_json(path: Path, report: Report) -> Iterator[Found]:
    document = _document(path, report)
    if isinstance(document.get("messages"), list):
        messages = ((mapping(one.get("info")), _objects(one.get("parts"))) for one in _objects(document["messages"]))
        yield from turns(mapping(document.get("info")), messages)
    elif len(path.absolute().parents) > 2:  # storage/session/PROJECT/SESSION.json
        yield from turns(document, _files(path.absolute().parents[2], string(document.get("id")), report))


def _files(storage: Path, session: str, report: Report) -> Iterator[Message]:
    def documents(kind: str, owner: str) -> list[Json]:
        return [_document(file, report) for file in sorted((storage / kind / Path(owner).name).glob("*.json"))]

    for info in sorted(filter(None, documents("message", session)), key=created):
        yield info, documents("part", string(info.get("id")))


def _document(path: Path, report: Report) -> Json:
    return next((mapping(value) for _, _, value in json_lines(path, 0, report)), {})


def _objects(value: Any) -> list[Json]:
    return [mapping(item) for item in value] if isinstance(value, list) else []
