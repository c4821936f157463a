"""The picker: logistic regressions over a candidate's features, one for each head. training/ makes the weights.

need    how much a later session needs the sentence
alone   whether it can be understood without its neighbours
a kind  of fact: how well the sentence fits it, to be compared with the other kinds
"""

import json
import math
from collections.abc import Collection
from functools import cache
from itertools import repeat
from pathlib import Path

from cmem.distil.candidates import USER, Candidate
from cmem.model import FACT_KINDS

WEIGHTS = Path(__file__).with_name("weights.json")
UNIT = 100  # weights are whole numbers, so that their sum does not depend on the order of a set

Weights = dict[str, dict[str, dict[str, int]]]
"""By head, then by table, then by feature."""


@cache
def weights() -> Weights:
    loaded: Weights = json.loads(WEIGHTS.read_bytes())
    return loaded


def cells(candidate: Candidate) -> list[tuple[str, Collection[str], float]]:
    """The tables that weigh it, each with the features to look up and what one counts for."""
    voice = "user words" if candidate.side == USER else "agent words"
    scale = 4 / math.sqrt(len(candidate.words) + 8)  # a word says less of a long sentence
    found = [(candidate.side, candidate.traits, 1.0), (voice, candidate.words, scale)]
    return found + [(f"terse {table}", features, size) for table, features, size in found if candidate.terse]


def odds(head: str, candidate: Candidate) -> float:
    """As a logarithm."""
    tables = weights()[head]
    total = 0.0
    for table, features, size in cells(candidate):
        total += size * sum(map(tables.get(table, {}).get, features, repeat(0)))
    return total / UNIT


def chance(head: str, candidate: Candidate) -> float:
    return (1 + math.tanh(odds(head, candidate) / 2)) / 2


def kind_of(candidate: Candidate) -> str:
    return max(FACT_KINDS, key=lambda kind: odds(kind, candidate))
