"""Writes cmem/search/everyday.txt: the words that many projects use, whatever they are about.

    python -m training.everyday FOLDER

FOLDER holds a folder for each project, with its transcripts in sessions/. Use none that recall is scored on.
"""

import sys
from collections import Counter
from pathlib import Path

from cmem.search.document import split
from cmem.search.relevance import EVERYDAY
from training.sessions import read_sessions

LEAST = 3  # projects; a word of fewer may be a name


def main(folder: Path) -> None:
    projects = sorted(folder.glob("*/sessions"))
    if len(projects) < LEAST:
        raise SystemExit(f"fewer than {LEAST} projects below {folder}")
    spread: Counter[str] = Counter()
    for project in projects:
        turns = (turn for session in read_sessions(project) for turn in session)
        spread.update({term for turn in turns for term in split(f"{turn.prompt}\n{turn.reply}")[0]})
    words = sorted(term for term in spread if term.isascii() and term.isalnum() and len(term) > 1)
    # Each line holds a share of the projects, and the words that so many use.
    lines = (
        " ".join([f"{count / len(projects):.2f}", *(word for word in words if spread[word] == count)])
        for count in range(len(projects), LEAST - 1, -1)
    )
    EVERYDAY.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
