"""Reading a transcript, or planning a run, without the rest of cmem."""

import json
import os
import tempfile
import time
from pathlib import Path

from cmem import agents
from cmem.agents.base import Launch, Trail
from cmem.model import Transcript

CMEM = ["/opt/my tools/cmem"]
BRIEF = '<cmem-memory>\nPrices are "integer" cents, 分 \\ not floats.\n</cmem-memory>'


def found(name, path, source="", cursor=None, problems=None):
    agent = agents.named(name)
    assert agent.recognises(path, path.read_bytes()[:65536])
    report = (problems if problems is not None else []).append
    return list(agent.read(Transcript(str(path), source), cursor, report))


def drafts(name, path, source=""):
    return [one.item for one in found(name, path, source)]


def pairs(name, path, source=""):
    return [(draft.prompt, draft.reply) for draft in drafts(name, path, source)]


def json_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def apply(changes):
    for path, content in changes:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink() if content is None else path.write_bytes(content)


def planned(name, *args, brief=BRIEF, mcp=True, **env):
    """A run's plan, and its trail once it has ended."""
    started, runtime = time.time(), Path(tempfile.mkdtemp(dir=os.environ["TMPDIR"]))
    launch = Launch([name, *args], {**os.environ, "CMEM_RUN": "r1", **env}, Path.cwd(), brief, runtime, CMEM, mcp)
    plan = agents.named(name).launch(launch)
    assert "integer" not in json.dumps([plan.argv, dict(plan.env), plan.marks])
    return plan, Trail(str(Path.cwd()), started, 0, json.loads(json.dumps(plan.marks)))


def located(name, trail):
    return [Path(transcript.path) for transcript in agents.named(name).locate(trail)]
