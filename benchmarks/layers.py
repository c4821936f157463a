"""Tokens that an agent spends to reach an answer through the layers, against opening every hit.

usage: python -m benchmarks.layers DIR, where DIR holds NAME.jsonl and NAME.gold.json with queries and their answers.

Through the layers is one `search` and one `get_observations` of the first hit that answers. Only queries with such a
hit count, and the agent is assumed to pick it at once.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from cmem import Memory
from cmem.mcp.tools import Tools
from cmem.tokens import estimate


def measure(folder: Path, limit: int) -> tuple[int, int, int]:
    answered = layered = everything = 0
    for gold in sorted(folder.glob("*.gold.json")):
        name = gold.name.removesuffix(".gold.json")
        command = [sys.executable, "-m", "cmem", "import", gold.with_name(f"{name}.jsonl"), "-p", name]
        subprocess.run(command, check=True, capture_output=True)
        memory, tools = Memory(name), Tools(name, Path.cwd(), "")
        for query in json.loads(gold.read_text())["queries"]:
            hits = memory.search(query["query"], limit)
            wanted = {(answer["session"], answer.get("turn")) for answer in query["answers"]}
            if right := [hit.id for hit in hits if {(hit.source, hit.turn), (hit.source, None)} & wanted]:
                answered += 1
                layered += estimate(tools.search(query["query"], limit) + tools.get_observations(right[:1]))
                everything += estimate(tools.get_observations([hit.id for hit in hits], whole=True))
    return answered, layered, everything


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(CMEM_HOME=scratch, CMEM_BACKGROUND="false")
        count, through, opened = measure(Path(sys.argv[1]), 10)
    print(f"{count} queries: {through / count:.0f} tokens through the layers, {opened / count:.0f} for every hit")
    print(f"a share of {through / opened:.2f}")
