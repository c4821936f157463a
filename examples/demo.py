"""`make demo`: two wrapped sessions with the stand-in agent, then the search and the brief.

Everything happens in a scratch home, which is removed afterwards.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import pexpect

CMEM = [sys.executable, "-m", "cmem"]
STANDIN = str(Path(__file__).resolve().with_name("standin.py"))


class Demo:
    def __init__(self, scratch: Path) -> None:
        self.folder = scratch / "shop"
        self.folder.mkdir()
        kept = ("PATH", "TERM", "LANG", "LC_ALL", "NO_COLOR", "PYTHONPATH")
        self.env = {name: os.environ[name] for name in kept if name in os.environ}
        self.env |= {"HOME": str(scratch), "CMEM_HOME": str(scratch / "cmem"), "TMPDIR": str(scratch)}
        self.env["CMEM_BACKGROUND"] = "false"  # nothing may outlive the scratch home

    def session(self, *questions: str) -> str:
        """Type the questions into a wrapped session on a real terminal, and return what it displayed."""
        print("$ cmem start -- python3 standin.py")
        arguments = [*CMEM[1:], "start", "--", sys.executable, STANDIN]
        child = pexpect.spawn(CMEM[0], arguments, cwd=str(self.folder), env=self.env, encoding="utf-8", timeout=120)
        shown = ""
        for keys in (*(question + "\r" for question in questions), "\x04", ""):
            prompted = child.expect_exact(["you> ", pexpect.EOF]) == 0
            text = f"{child.before}{'you> ' if prompted else ''}".replace("\r\n", "\n")
            print(text, end="", flush=True)
            shown += text
            if not prompted:
                break
            child.send(keys)
        child.close()
        if child.exitstatus != 0:
            sys.exit("demo: the session failed")
        return shown

    def cmem(self, *arguments: str) -> None:
        print("$", shlex.join(["cmem", *arguments]), flush=True)
        subprocess.run([*CMEM, *arguments], cwd=self.folder, env=self.env, check=True)


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="cmem-demo-") as scratch:
        demo = Demo(Path(scratch))
        print("# 1. A first session. The agent knows nothing, and some things get settled.\n")
        demo.session("How should we store prices?", "Can the cart live in Redis?", "That is all for today.")
        print("\n# 2. What was said can be searched.\n")
        demo.cmem("search", "why integer cents")
        print("\n# 3. This brief is what the next session gets.\n")
        demo.cmem("context")
        print("\n# 4. A second session. The agent reads the brief from the file that CMEM_CONTEXT_FILE names.\n")
        if "The brief says" not in demo.session("Where have we left off?"):
            sys.exit("demo: the second session did not get the brief")


if __name__ == "__main__":
    main()
