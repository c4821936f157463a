"""Seeded changes to an input: to its bytes, its lines, or a value anywhere inside its JSON."""

import json
from contextlib import suppress

VALUES = [None, True, 0, -1, 1.5, 10**30, 10**400, 1e300, float("inf"), float("nan")]
VALUES += ["", " ", "x", "\0", "\ud83d", "²", "~nobody/", "../..", "9999-12-31T23:59:59-23:00", "0001-01-01", "{"]
VALUES += [[], [None], [[]], [{}], ["x"], {}, {"type": []}, {"text": 1}]
PIECES = [b"\n", b"\r\n", b"\0", b"\xff", b"\xef\xbb\xbf", b"\x1b[", b'"', b"\\", b"[", b"{", b"(", b"<", b"`", b"*"]
PIECES += [b"9" * 30, b"-", b":", b" ", b"---\n", b"!!", b"&a ", b"0", *(each.encode() for each in "²İ𝟗上\u2028")]


def _changed(value, chance):
    """With one value somewhere in it replaced or removed. JSON inside a string counts."""
    slots, stack = [], [value]
    while stack:
        if isinstance(holder := stack.pop(), dict | list):
            keys = list(holder) if isinstance(holder, dict) else range(len(holder))
            slots += ((holder, key) for key in keys)
            stack += (holder[key] for key in keys)
    if not slots:
        return chance.choice(VALUES)
    holder, key = chance.choice(slots)
    if isinstance(old := holder[key], str) and old.startswith('{"') and chance.random() < 0.9:
        holder[key] = json.dumps(_changed(json.loads(old), chance))
    elif isinstance(old, str) and chance.random() < 0.2:
        holder[key] = _spliced(old.encode("utf-8", "replace"), chance).decode("utf-8", "replace")
    elif chance.random() < 0.2:
        del holder[key]
    else:
        holder[key] = chance.choice(VALUES)
    return value


def _spliced(data, chance):
    start, other = chance.randint(0, len(data)), chance.randint(0, len(data))
    new = chance.choice([chance.choice(PIECES), data[other : other + 20], chance.randbytes(1), b""])
    return data[:start] + new * chance.choice((1, 1, 1, 2, 50)) + data[start + chance.choice((0, 0, 1, 5)) :]


def mutate(data, chance):
    lines = data.split(b"\n")
    for _ in range(chance.randint(1, 3 + len(lines) // 4)):
        at, roll = chance.randrange(len(lines)), chance.random()
        if roll < 0.1:
            lines.insert(at, lines.pop(chance.randrange(len(lines))) if roll < 0.05 else chance.choice(lines))
            continue
        with suppress(ValueError, RecursionError):
            if roll < 0.9 and lines[at].startswith((b"{", b"[")):
                lines[at] = json.dumps(_changed(json.loads(lines[at]), chance)).encode()
                continue
        lines[at] = _spliced(lines[at], chance)
    return b"\n".join(lines)
