"""What an outline costs against reading the file, for every large source file under some folders.

usage: python -m benchmarks.outline FOLDER...
"""

import random
import statistics
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

from cmem.errors import CmemError
from cmem.outline import outline
from cmem.outline.languages import BY_SUFFIX
from cmem.tokens import estimate

LARGE = 20_000  # bytes
MOST = 60  # files of a language, drawn by lot


def large_files(folders):
    by_language = defaultdict(list)
    for path in sorted(path for folder in folders for path in Path(folder).rglob("*")):
        if path.suffix in BY_SUFFIX and path.is_file() and LARGE <= path.stat().st_size <= 50 * LARGE:
            by_language[BY_SUFFIX[path.suffix]].append(path)
    return {name: random.Random(1).sample(paths, min(MOST, len(paths))) for name, paths in sorted(by_language.items())}


def main():
    print("language, files, median share, worst share, files by detail, with parse errors, without symbols, median ms")
    for language, paths in large_files(sys.argv[1:]).items():
        shares, costs, details, errors, empty = [], [], Counter(), 0, 0
        for path in paths:
            started = time.process_time()
            try:
                text, data = outline(path.name, path.parent)
            except CmemError as error:
                print(error.message)
                continue
            costs.append(time.process_time() - started)
            shares.append(estimate(text) / data["tokens"])
            details[data["detail"]] += 1
            errors += data["syntax_errors"]
            empty += not data["symbols"]
        if shares:
            share = f"{statistics.median(shares):.1%}, {max(shares):.1%}"
            speed = statistics.median(costs) * 1000
            print(f"{language}, {len(shares)}, {share}, {dict(details.most_common())}, {errors}, {empty}, {speed:.0f}")


if __name__ == "__main__":
    main()
