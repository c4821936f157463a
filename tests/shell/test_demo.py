"""The script behind `make demo`."""

import subprocess
import sys

from tests.support import ROOT


def test_the_second_session_knows_what_the_first_decided(machine):
    done = subprocess.run([sys.executable, ROOT / "examples/demo.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "integer cents" in done.stdout.split("# 2.")[1].split("# 3.")[0].split("\n", 3)[3]
    assert "integer cents" in done.stdout.split("The brief says:")[1]
    assert not machine.cmem_home.exists()
    assert not list(machine.tmp.iterdir())
