"""A lab whose programs run in a network namespace of their own, where the mock is all that they can reach."""

import shutil
import subprocess
import sys

import pytest

from tests.agents import mock_model
from tests.agents.harness import Lab, install
from tests.support import wait_for

PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
DECISION = ("Where should prices live?", "We decided to store prices as integer cents, because floats lose pennies.")


class OfflineLab(Lab):
    inside = ()

    def __init__(self, machine, agent):
        unshare = ["unshare", "--map-root-user", "--net"]
        tools = all(shutil.which(tool, path=PATH) for tool in ("unshare", "nsenter", "ip"))
        if not tools or subprocess.run([*unshare, "true"], capture_output=True).returncode:
            pytest.skip("these agents run only in a network namespace, and this system makes none")
        install(agent)
        super().__init__(machine)
        # The same mock again, on the same port and files, but inside.
        folder, port = machine.root / "mock", self.mock.url.rpartition(":")[2]
        mock = [
            sys.executable,
            mock_model.__file__,
            "--port",
            port,
            "--log",
            "requests.jsonl",
            "--script",
            "script.json",
        ]
        command = [*unshare, "sh", "-c", 'ip link set lo up && touch up && exec "$@"', "sh", *mock]
        self._holder = subprocess.Popen(command, cwd=folder, env={"PATH": PATH})
        wait_for((folder / "up").exists)
        self.inside = ("nsenter", f"--target={self._holder.pid}", "--user", "--net", "--preserve-credentials")
        wait_for(lambda: self.listens(port))

    def listens(self, port):
        return self.run("bash", "-c", f": </dev/tcp/127.0.0.1/{port}", code=None).returncode == 0

    def run(self, *argv, **options):
        return super().run(*self.inside, *argv, **options)

    def terminal(self, *argv, **options):
        return super().terminal(*self.inside, *argv, **options)

    def close(self):
        super().close()
        self._holder.kill()
        self._holder.wait()
