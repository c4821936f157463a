"""The command line that the trainers share."""

import argparse
from pathlib import Path


def parse(description: str | None, weights: Path) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sessions", type=Path, help="a folder that holds PROJECT/sessions for each labelled project")
    parser.add_argument("--without", default="", help="a project to leave out")
    parser.add_argument("--out", type=Path, default=weights)
    return parser.parse_args()
