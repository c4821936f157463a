"""Makes cmem/distil/weights.json.

python -m training.fit SESSIONS [--without PROJECT] [--out FILE]
"""

import argparse
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from cmem.distil import picker
from cmem.distil.candidates import OFFER, REPLY, SIDES, Candidate, candidates
from cmem.model import FACT_KINDS
from training import synthetic
from training.sessions import UNREAD, Label, Source, real_projects

PROJECTS = 3  # in how many sources a word must occur, so that none belongs to one project
NEED = {1: 0.2, 2: 0.5, 3: 1.0}  # by importance
ENDED = 0.6  # what is left of it for a fact that did not last
OWN = 0.6  # what a feature counts for on one side, beside 1 for all sides
THEME = 1.0  # what a row of the glossary counts for


class Example(NamedTuple):
    source: Source
    candidate: Candidate
    labels: list[Label]  # those that cover it
    opens: bool  # whether it is the first sentence of one of them

    @property
    def facts(self) -> list[Label]:
        return sorted((each for each in self.labels if each.kind in FACT_KINDS), key=lambda each: -each.importance)


class Head(NamedTuple):
    target: Callable[[Example], float | None]  # from 0 to 1, or None to leave the example out
    penalty: float  # on the squares of the weights
    least: int  # a smaller weight is not kept, in picker.UNIT


def _need(example: Example) -> float:
    return max((NEED[each.importance] * (ENDED if each.until else 1) for each in example.facts), default=0)


def _alone(example: Example) -> float | None:
    known = [each.alone for each in example.facts if each.alone != "-"]
    return float(example.opens and "n" not in known) if known else None


def is_kind(kind: str) -> Callable[[Example], float | None]:
    """Tells one kind of fact from the others."""
    return lambda example: float(example.facts[0].kind == kind) if example.facts else None


def is_labelled(kind: str) -> Callable[[Example], float | None]:
    """Tells sentences with this label, such as `goal`, from all others of real sessions."""
    return lambda example: float(any(each.kind == kind for each in example.labels)) if example.source.real else None


HEADS = {
    "need": Head(_need, 8, 3),
    "alone": Head(_alone, 8, 5),
    **{kind: Head(is_kind(kind), 2, 10) for kind in FACT_KINDS},
}


def examples(source: Source) -> Iterator[Example]:
    by_message: dict[tuple[str, str], list[Label]] = {}
    for label in source.labels:
        by_message.setdefault((label.turn, label.side), []).append(label)
    for turns in source.sessions:
        own: list[Example] = []
        for at, turn in enumerate(turns):
            earlier, own = own, []
            for candidate in candidates(turn, turns[max(at - 3, 0) : at]):
                side = "reply" if candidate.side in (REPLY, OFFER) else "prompt"
                labels = by_message.get((turns[at - 1].id if candidate.side == OFFER else turn.id, side), [])
                start, end = candidate.sentence.start, candidate.sentence.end
                labels = [each for each in labels if each.start < end - 1 and start + 1 < each.end]
                if not any(each.kind == UNREAD for each in labels) or len(labels) > 1:
                    opens = any(start - 8 <= each.start for each in labels if each.kind in FACT_KINDS)
                    own.append(Example(source, candidate, labels, opens))
            yield from _unsettled(earlier, own)
        yield from own


def _unsettled(earlier: list[Example], later: list[Example]) -> Iterator[Example]:
    """A proposal is a decision in the turn that accepts it, and not yet in the turn that makes it."""
    offered = {each.candidate.sentence for each in later if each.candidate.side == OFFER}
    for each in earlier:
        proposed = each.candidate.side == REPLY and each.candidate.sentence in offered
        if not (proposed and each.facts and each.facts[0].kind == "decision"):
            yield each


def _is_word(trait: str) -> bool:
    return ":" in trait and "=" not in trait


class Table:
    """Examples as rows. A column is a feature on one side; `ties` lets columns share what they learn."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.examples = [example for source in sources for example in examples(source)]
        self.themes = synthetic.glossary()
        self.columns: dict[tuple[str, str], int] = {(side, ""): at for at, side in enumerate(SIDES)}
        self.holders: dict[str, set[str]] = {}
        values, indices, ends = [], [], [0]
        for source, candidate, *_ in self.examples:
            scale, voice = picker.scale(candidate), picker.voice(candidate.side)
            cells = [((voice, word), scale) for word in sorted(candidate.words)]
            cells += [((candidate.side, trait), 1.0) for trait in ("", *sorted(candidate.traits))]
            for column, value in cells:
                self.holders.setdefault(self._word(column), set()).add(source.name)
                indices.append(self.columns.setdefault(column, len(self.columns)))
                values.append(value)
            ends.append(len(values))
        for word in self.themes:  # a word of the glossary has a weight even if no session holds it
            for side in SIDES:
                self.columns.setdefault((picker.voice(side), word), len(self.columns))
        self.rows = sparse.csr_matrix((values, indices, ends), shape=(len(self.examples), len(self.columns)))
        self.general = {*self.themes, *synthetic.wording()}

    @staticmethod
    def _word(column: tuple[str, str]) -> str:
        """The word or pair of words that a column stands for, if any."""
        table, feature = column
        return feature if table not in SIDES else feature.partition(":")[2] if _is_word(feature) else ""

    def _ties(self, without: str, seen: np.ndarray) -> sparse.csr_matrix:
        parameters: dict[tuple[str, ...], int] = {}
        cells = []
        for (table, feature), column in self.columns.items():
            word = self._word((table, feature))
            common = len(self.holders.get(word, set()) - {without}) >= PROJECTS or word in self.general
            if not feature:
                shares = [((table,), 10.0)]
            elif word and not common:
                continue
            elif table in SIDES:
                size, mark = (picker.CONTEXT, feature.partition(":")[0]) if word else (1.0, "")
                shares = [(("trait", feature), size), ((table, feature), size * OWN)] * bool(seen[column] > 1)
                shares += [((table, mark, theme), size * THEME) for theme in self.themes.get(word, ())]
            else:
                shares = [(("word", word), 1.0), ((table, word), OWN)] * bool(seen[column] > 0)
                for theme in self.themes.get(word, ()):
                    shares += [(("theme", theme), THEME), ((table, "theme", theme), THEME)]
            cells += [(column, parameters.setdefault(name, len(parameters)), size) for name, size in shares]
        columns, places, sizes = zip(*cells, strict=True)
        return sparse.csr_matrix((sizes, (columns, places)), shape=(len(self.columns), len(parameters)))

    def fit(self, without: str = "", heads: dict[str, Head] = HEADS) -> picker.Weights:
        """`without` names a source that is left out."""
        used = [at for at, example in enumerate(self.examples) if example.source.name != without]
        ties = self._ties(without, self.rows[used].getnnz(axis=0))
        names = list(self.columns)
        weights: picker.Weights = {}
        for name, head in heads.items():
            known = {at: target for at in used if (target := head.target(self.examples[at])) is not None}
            counts = np.array([self.examples[at].source.weight for at in known])
            found = ties @ _regress(self.rows[list(known)] @ ties, np.array(list(known.values())), counts, head.penalty)
            whole = np.rint(found * picker.UNIT).astype(int)
            weights[name] = {table: {} for side in SIDES for table in (side, picker.voice(side))}
            for column in [*range(len(SIDES)), *np.flatnonzero(abs(whole) >= head.least)]:
                table, feature = names[column]
                weights[name][table][feature] = int(whole[column])
        return weights


def _regress(rows: sparse.csr_matrix, targets: np.ndarray, counts: np.ndarray, penalty: float) -> np.ndarray:
    """Logistic regression, with targets anywhere from 0 to 1."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = rows @ weights
        lost = counts @ (np.logaddexp(0, odds) - targets * odds) + penalty / 2 * weights @ weights
        return lost, rows.T @ (counts * (special.expit(odds) - targets)) + penalty * weights

    # Steps in common features are scaled down, or the search takes ten times as long.
    step = 1 / np.sqrt(penalty + 0.05 * (rows.power(2).T @ counts))

    def scaled(point: np.ndarray) -> tuple[float, np.ndarray]:
        lost, slope = loss(point * step)
        return lost, slope * step

    start = np.zeros(rows.shape[1])
    return step * optimize.minimize(scaled, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-6}).x


def table_of(folder: Path) -> Table:
    return Table([*real_projects(folder), *synthetic.sources()])


def write(weights: picker.Weights, path: Path) -> None:
    path.write_text(json.dumps(weights, ensure_ascii=False, sort_keys=True, separators=(",", ":")) + "\n", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sessions", type=Path, help="a folder that holds PROJECT/sessions for each labelled project")
    parser.add_argument("--without", default="", help="a project to leave out")
    parser.add_argument("--out", type=Path, default=picker.WEIGHTS)
    args = parser.parse_args()
    weights = table_of(args.sessions).fit(args.without)
    write(weights, args.out)
    print({head: sum(map(len, tables.values())) for head, tables in weights.items()})


if __name__ == "__main__":
    main()
