"""No input crashes or hangs a parser."""

import json
import random
import subprocess
import sys

import pytest

from tests.proofs.mutation import mutate
from tests.proofs.parsers import PARSERS, runs
from tests.support import ROOT


@pytest.mark.parametrize("name", PARSERS)
def test_seeded_mutations(name):
    parser, chance = PARSERS[name], random.Random(name)
    for seed in parser.seeds:
        parser.parse(seed)  # so that the mutations start from input that gets all the way through
    for _ in range(60 if len(parser.seeds[0]) > 1000 else 200):
        parser(mutate(chance.choice(parser.seeds), chance))


@pytest.mark.parametrize("name", ["hermes", "openclaw"])
@pytest.mark.parametrize("value", [None, "x", 1.5])
def test_a_key_column_of_the_wrong_type(name, value):
    rows = [json.loads(line) for line in PARSERS[name].seeds[0].splitlines()]
    for column in ("id", "session_id", "session_key", "seq", "role", "started_at"):
        changed = (row | {column: value} if column in row and at % 3 == 0 else row for at, row in enumerate(rows))
        PARSERS[name]("\n".join(map(json.dumps, changed)).encode())


@pytest.mark.soak
def test_with_atheris(machine):
    pytest.importorskip("atheris", reason="needs the fuzz extra")
    command = [sys.executable, "-m", "tests.proofs.parsers", machine.tmp, "1"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.stdout.splitlines() == [f"{name} {runs(name)} passed" for name in PARSERS], machine.tmp
    assert all(f"Done {runs(name)} runs" in (machine.tmp / name / "log").read_text() for name in PARSERS)
