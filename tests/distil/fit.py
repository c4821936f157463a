"""Fits the two models of cmem/distil/salience.py: `python -m tests.distil.fit [CHAT.jsonl]` rewrites weights.py.

Both are logistic regressions with an L2 penalty. A turn is positive if it has a label, and a sentence's target is the
share of a label's words that it holds. CHAT.jsonl is the `commits` evaluation set, which adds long real sessions.
"""

import sys
import textwrap
from collections import Counter
from pathlib import Path

import numpy as np

from cmem.distil import salience, weights, wording
from cmem.distil.choices import choice
from cmem.distil.exchange import Exchange
from tests.distil.chats import CONVERSATIONS, EXAMPLES, load, read_chat

PENALTY = 3
LEAST = 0.1  # a smaller weight is left out
# Of every third turn of `commits`, those whose prompt states something lasting. Model-labelled.
LASTING = (
    "15 78 174 183 204 210 219 237 291 300 459 462 492 543 594 597 606 651 654 678 684 687 696 720 768 774 861 885 999 "
    "1011 1104 1113 1179 1194 1221 1242 1263"
)


def exchanges(sessions):
    return [Exchange(turn, turns[:at][-3:]) for turns in sessions for at, turn in enumerate(turns)]


def share(words, text):
    return sum(word.casefold() in text.casefold() for word in words) / len(words)


def rows(path):
    """A conversation's (features, target, importance) for each model."""
    sessions, labels = load(path)
    every = exchanges(sessions)
    # The cues were written for some conversations, where they would seem surer than they are.
    importance = 0.5 if path in CONVERSATIONS or "carry" in path.read_text("utf-8").partition("\n")[0] else 1.5
    points = {}
    for kind, words, turn in labels:
        if kind == "retired":  # it mattered when it was said
            turn = next((each.turn.id for each in every if share(words, each.turn.prompt + each.turn.reply) == 1), "")
        if kind != "nothing":
            points.setdefault(turn, []).append(words)
    turns, sentences = [], []
    for each in every:
        made = choice(each)
        turns.append((salience.turn_features(each, made), each.turn.id in points, importance))
        for words in points.get(each.turn.id, ()):
            pool = wording.pool(each)
            shares = {sentence: share(words, sentence.text) for sentence in pool}
            firsts = [*made.chosen[:1]] if made and made.chosen else [None, *(one for one in pool if shares[one])]
            for first in firsts:
                missing = [word for word in words if not first or not share([word], first.text)]
                for sentence in pool:
                    if sentence is not first:
                        features = salience.sentence_features(each, sentence)
                        features += salience.joining_features(each, sentence, [first] if first else [])
                        target = share(missing, sentence.text) if missing else 0
                        sentences.append((features, target, importance / (len(firsts) if first else 1)))
    return turns, sentences


def real_rows(chat):
    lasting = set(map(int, LASTING.split()))
    every = list(enumerate(exchanges(read_chat(chat))))[::3]
    return [(salience.turn_features(each, choice(each)), at in lasting, 0.5) for at, each in every], []


def fit(data):
    """By Newton's method, over the features that occur at least five times."""
    counts = Counter(feature for features, _, _ in data for feature in features)
    names = sorted(name for name, count in counts.items() if count >= 5)
    for _ in range(2):  # again without the smallest weights
        x = np.array([[name in features for name in names] for features, _, _ in data], float)
        target, importance = (np.array([row[column] for row in data], float) for column in (1, 2))
        found = np.zeros(len(names))
        for _ in range(7):
            chance = 1 / (1 + np.exp(-x @ found))
            curve = (x.T * (importance * chance * (1 - chance))) @ x + PENALTY * np.eye(len(names))
            found += np.linalg.solve(curve, x.T @ (importance * (target - chance)) - PENALTY * found)
        model = {name: round(float(value), 1) for name, value in zip(names, found, strict=True) if abs(value) >= LEAST}
        names = list(model)
    return model


def models(sets):
    return [fit([row for each in sets for row in each[part]]) for part in (0, 1)]


def main():
    sets = [*map(rows, CONVERSATIONS + EXAMPLES), *(real_rows(Path(chat)) for chat in sys.argv[1:])]
    source = '"""The weights of the features in salience.py. Written by tests/distil/fit.py."""\n\n# fmt: off\n'
    for name, model in zip(("TURN", "SENTENCE"), models(sets), strict=True):
        pairs = " ".join(f'"{feature}": {value},'.replace(" ", "~") for feature, value in model.items())
        body = textwrap.fill(pairs, 120, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False)
        source += f"{name} = {{\n{body.replace('~', ' ')}\n}}\n"
    Path(weights.__file__).write_text(source + "# fmt: on\n", "utf-8")


if __name__ == "__main__":
    main()
