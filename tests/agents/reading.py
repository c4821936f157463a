"""For tests of readers and installers that need no real agent."""

import json
import sqlite3
from contextlib import closing

from cmem.agents.base import Launch
from cmem.model import Transcript
from tests.agents.harness import SAMPLES
from tests.agents.offline import CMEM


def read(agent, path, source="", cursor=None):
    faults = []
    found = list(agent.read(Transcript(str(path), source), cursor, faults.append))
    assert faults == []
    return found


def assert_cursors_resume(agent, path, source=""):
    found = read(agent, path, source)
    assert len(found) > 1
    for index, one in enumerate(found):
        assert read(agent, path, source, json.loads(json.dumps(one.cursor))) == found[index:]
        assert one.item.prompt not in json.dumps(one.cursor)


def sample_rows(name):
    """The rows of a real database, with the columns that matter. Each names its `table`."""
    return [json.loads(line) for line in (SAMPLES / name / "rows.jsonl").read_text().splitlines()]


def insert(database, *rows):
    """Add rows, and whatever tables and columns they need."""
    for row in rows:
        fields = {name: _stored(value) for name, value in row.items() if name != "table"}
        database.execute(f"CREATE TABLE IF NOT EXISTS {row['table']} ({', '.join(fields)})")
        for name in fields.keys() - {column[1] for column in database.execute(f"PRAGMA table_info({row['table']})")}:
            database.execute(f"ALTER TABLE {row['table']} ADD COLUMN {name}")
        places = ", ".join("?" * len(fields))
        database.execute(f"INSERT INTO {row['table']} ({', '.join(fields)}) VALUES ({places})", [*fields.values()])
    database.commit()


def make_database(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = OFF")
        insert(database, *rows)
    return path


def _stored(value):
    if isinstance(value, dict):
        return bytes.fromhex(value["hex"]) if "hex" in value else json.dumps(value)
    return value


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def launch(agent, machine, *args, brief="THE-BRIEF", **env):
    runtime = machine.root / "runtime"
    runtime.mkdir(exist_ok=True)
    env = {**machine.env, "CMEM_RUN": "r1", **env}
    plan = agent.launch(Launch([agent.name, *args], env, machine.folder, brief, runtime, CMEM, mcp=True))
    assert "THE-BRIEF" not in " ".join(plan.argv)
    return plan
