"""No input crashes or hangs a parser."""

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


@pytest.mark.soak
def test_with_atheris(machine):
    pytest.importorskip("atheris", reason="needs the fuzz extra")
    command = [sys.executable, "-m", "tests.proofs.parsers", machine.tmp, "1"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.stdout.splitlines() == [f"{name} {runs(name)} passed" for name in PARSERS], machine.tmp
    assert all(f"Done {runs(name)} runs" in (machine.tmp / name / "log").read_text() for name in PARSERS)
