"""The picker: logistic regressions over a candidate's features, one for each head. training/ makes the weights.

need    how much a later session needs the sentence
alone   whether it can be understood without its neighbours
a kind  of fact: how well the sentence fits it, to be compared with the other kinds
"""

import json
import math
from functools import cache
from itertools import repeat
from pathlib import Path

from cmem.distil.candidates import USER, Candidate
from cmem.model import FACT_KINDS

WEIGHTS = Path(__file__).with_name("weights.json")
UNIT = 100  # weights are whole numbers, so that their sum does not depend on the order of a set
CONTEXT = 0.35  # what a word around the sentence counts for in training, beside 1 for a trait

Weights = dict[str, dict[str, dict[str, int]]]
"""By head, then by side for traits or by `voice` for words, then by feature."""


@cache
def weights() -> Weights:
    loaded: Weights = json.loads(WEIGHTS.read_bytes())
    return loaded


def voice(side: str) -> str:
    return "user words" if side == USER else "agent words"


def scale(candidate: Candidate) -> float:
    """What each of its words counts for: less in a long sentence."""
    return 4 / math.sqrt(len(candidate.words) + 8)


def odds(head: str, candidate: Candidate) -> float:
    """As a logarithm."""
    tables = weights()[head]
    traits, words = tables[candidate.side], tables[voice(candidate.side)]
    said = sum(map(words.get, candidate.words, repeat(0)))
    return (traits[""] + sum(map(traits.get, candidate.traits, repeat(0))) + said * scale(candidate)) / UNIT


def chance(head: str, candidate: Candidate) -> float:
    return (1 + math.tanh(odds(head, candidate) / 2)) / 2


def kind_of(candidate: Candidate) -> str:
    return max(FACT_KINDS, key=lambda kind: odds(kind, candidate))
