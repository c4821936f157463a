"""Scores the brief on each labelled project with weights that were trained without it.

python -m training.score EVAL [--show]

EVAL holds real.py, score.py, real/, unlabelled/ and carry/. Projects are scored by a copy of cmem.
"""

import argparse
import importlib
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from cmem.distil import passages, picker
from training import fit, handoff, synthetic
from training.sessions import real_projects


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true", help="print each brief")
    args = parser.parse_args()
    folder = args.folder.resolve()
    sys.path.insert(0, str(folder))
    real, score = map(importlib.import_module, ("real", "score"))
    projects = list(real_projects(folder))
    table = fit.Table([*projects, *synthetic.sources()])
    states = {project.name: list(handoff.examples(project)) for project in projects}
    chats = sorted(folder.glob("carry/*.jsonl"))
    options = argparse.Namespace(only="brief", model=None, show=args.show)
    rows, carried = [], []
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(picker.WEIGHTS.parents[1], Path(scratch, "code", "cmem")) / "distil"
        os.environ.update(PYTHONPATH=str(copy.parents[1]), PYTHONSAFEPATH="1", CMEM_HOME=f"{scratch}/home")
        for at, project in enumerate(sorted(gold.parent for gold in folder.glob("real/*/gold.json"))):
            held = chats[at : at + 1]  # one of the chats is left out of the same fit, which halves the time
            fit.write(table.fit([project.name, *(chat.stem for chat in held)]), copy / picker.WEIGHTS.name)
            state = handoff.fit(each for name, each in states.items() if name != project.name)
            (copy / passages.WEIGHTS.name).write_text(json.dumps(state))
            own = list(real.score(project, options, scratch))
            print(project.name, json.dumps(real.figures(own)), flush=True)
            rows += own
            for chat in held:
                one = Path(tempfile.mkdtemp(dir=scratch))
                for path in (chat, chat.with_suffix(".gold.json")):
                    shutil.copy(path, one)
                carried += score.score_brief(argparse.Namespace(folder=one, show=args.show), scratch)
    print("real", json.dumps(real.figures(rows)))
    print("carry", json.dumps(score.averages(carried)))


if __name__ == "__main__":
    main()
