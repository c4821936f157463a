"""Loaded as `sitecustomize`, so that a cmem process sees one moment, and draws ids that follow from it."""

import os
import random
import time
from functools import cache


@cache
def _source(size):
    return random.Random(f"{time.time()} {size}")


time.time = lambda: float(os.environ["FIXED_TIME"])
os.urandom = lambda size: _source(size).randbytes(size)
