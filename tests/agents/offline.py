"""Planning a run and installing, without the real agent or the rest of cmem."""

import json
import os
import tempfile
import time
from pathlib import Path

from cmem import agents
from cmem.agents.base import Launch, Trail

CMEM = ["/opt/my tools/cmem"]
BRIEF = '<cmem-memory>\nPrices are "integer" cents, 分 \\ not floats.\n</cmem-memory>'


def apply(changes):
    for path, content in changes:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink() if content is None else path.write_bytes(content)


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def planned(name, *args, brief=BRIEF, mcp=True, **env):
    """A run's plan, and its trail once it has ended."""
    started, runtime = time.time(), Path(tempfile.mkdtemp(dir=os.environ["TMPDIR"]))
    launch = Launch([name, *args], {**os.environ, "CMEM_RUN": "r1", **env}, Path.cwd(), brief, runtime, CMEM, mcp)
    plan = agents.named(name).launch(launch)
    assert "integer" not in json.dumps([plan.argv, plan.marks])
    assert name == "hermes" or "integer" not in json.dumps(dict(plan.env))  # Hermes takes it in no other way
    return plan, Trail(str(Path.cwd()), started, 0, json.loads(json.dumps(plan.marks)))


def located(name, trail):
    return [Path(transcript.path) for transcript in agents.named(name).locate(trail)]
