"""Makes cmem/distil/handoff_weights.json.

python -m training.handoff SESSIONS [--without PROJECT] [--out FILE]
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
from scipy import optimize, sparse, special

from cmem.distil import handoff, passages, traces
from training import arguments
from training.sessions import Source, real_projects

ROLES = ("goal", "outcome", "open")
PROJECTS = 4  # in how many a word must occur, so that none belongs to one project
PENALTY = 3.0  # on the squares of the weights
WORD = 0.6  # what a word counts for, beside 1 for a sentence's shape and place
LEAST = 0.04  # a smaller weight is not kept


def examples(source: Source) -> Iterator[tuple[list[str], list[bool]]]:
    """The features of each sentence that may be quoted, and whether it was labelled with each role."""
    labels = defaultdict(list)
    for label in source.labels:
        if label.kind == "goal" and label.alone == "n":
            continue
        if label.kind in ROLES:
            labels[label.turn, label.side == "reply"].append(label)
        elif label.kind in ("next", "blocker"):  # open when it was said; the weights for a turn's place do the rest
            labels[label.turn, label.side == "reply"].append(label._replace(kind="open"))
    for turns in source.sessions:
        if not any(labels[turn.id, side] for turn in turns for side in (False, True)):
            continue
        for place in handoff.places(list(map(traces.trace, turns))):
            turn = turns[place[0]]
            for side, sentence, features in passages.described(turn):
                over = labels[turn.id, side == "reply"]
                kinds = {each.kind for each in over if each.start < sentence.end - 1 and sentence.start + 1 < each.end}
                yield features + passages.placed(side, *place), [role in kinds for role in ROLES]


def fit(projects: Iterable[list[tuple[list[str], list[bool]]]]) -> dict[str, list[float]]:
    holders, rows = defaultdict(set), []
    for number, project in enumerate(projects):
        rows += project
        for features, _ in project:
            for feature in features:
                holders[feature].add(number)
    names = sorted(name for name, held in holders.items() if len(held) >= PROJECTS)
    columns = {name: at for at, name in enumerate(names)}
    sizes = np.array([WORD if name.startswith(("user:", "agent:", "under:")) else 1.0 for name in names])
    sizes[[columns[side] for side in ("user", "plan", "reply")]] = 10  # the biases go nearly unpenalised
    cells = np.array([(at, columns[name]) for at, (row, _) in enumerate(rows) for name in row if name in columns])
    table = sparse.csr_matrix((sizes[cells[:, 1]], cells.T), shape=(len(rows), len(names)))
    targets = np.array([roles for _, roles in rows], float)
    found = np.array([_regress(table, target) * sizes for target in targets.T]).T
    found[abs(found) < LEAST] = 0
    return {name: row.round(2).tolist() for name, row in zip(names, found, strict=True) if row.any()}


def _regress(table: sparse.csr_matrix, targets: np.ndarray) -> np.ndarray:
    step = 1 / np.sqrt(PENALTY + 0.02 * np.ravel(table.power(2).sum(axis=0)))  # smaller in common features

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights = point * step
        odds = table @ weights
        lost = (np.logaddexp(0, odds) - targets * odds).sum() + PENALTY / 2 * weights @ weights
        return lost, (table.T @ (special.expit(odds) - targets) + PENALTY * weights) * step

    return step * optimize.minimize(loss, 0 * step, jac=True, method="L-BFGS-B", options={"ftol": 1e-6}).x


def main() -> None:
    args = arguments.parse(__doc__, passages.WEIGHTS)
    weights = fit(list(examples(each)) for each in real_projects(args.sessions) if each.name != args.without)
    args.out.write_text(json.dumps(weights, ensure_ascii=False, separators=(",", ":")) + "\n", "utf-8")
    print(len(weights), "features")


if __name__ == "__main__":
    main()
