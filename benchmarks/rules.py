"""How good and how quick rule suggestions are.

python benchmarks/rules.py [--show] [CHAT.jsonl ...]

Scores the planted patterns in tests/rules/cases. For each chat file, prints every suggestion with its evidence, to be
judged by reading, and scores the planted patterns again among that file's turns.
"""

import argparse
import random
import time
from pathlib import Path

import yaml

from cmem.distil.rules.reading import signals
from cmem.distil.rules.suggesting import suggest
from cmem.model import Turn
from cmem.text import fold, one_line
from cmem.transfer.formats import chat

CASES = Path(__file__).parent.parent / "tests" / "rules" / "cases"


def planted(case):
    for number, (prompt, reply) in enumerate(case["turns"]):
        session = case["name"] + ("" if case.get("one_session") else f" {number}")
        yield Turn(
            f"{case['name']}#{number}", session, 1, number * 86_400.0, prompt, reply, headless="headless" in case
        )


def recorded(path):
    for index, (source, draft, _) in enumerate(chat.read(path, print)):
        yield Turn(f"turn#{index}", source.id, index, draft.time, draft.prompt, draft.reply)


def signals_of(turns):
    found, sessions = [], {}
    for turn in turns:
        before = sessions.setdefault(turn.session, [])
        found += signals(turn, before[-3:])
        before.append(turn)
    return found


def score(cases, background=()):
    """The patterns found, with their rules, and the other suggestions that rest on a planted turn."""
    turns = [turn for case in cases["patterns"] + cases["decoys"] for turn in planted(case)]
    says = {case["name"]: case["says"] for case in cases["patterns"]}
    found, wrong = {}, []
    for rule in suggest([*signals_of(turns), *background]):
        names = [turn.partition("#")[0] for turn in rule.evidence]
        name = max(names, key=names.count)
        worded = name in says and all(any(w in fold(rule.text) for w in fold(s).split("|")) for s in says[name])
        if worded and names.count(name) >= 3 and name not in found:
            found[name] = rule
        elif set(names) != {"turn"}:
            wrong.append(rule)
    return found, wrong


def report(show, background=()):
    for path in sorted(CASES.glob("*.yaml")):
        cases = yaml.safe_load(path.read_text("utf-8"))
        found, wrong = score(cases, background)
        print(f"{path.stem}: found {len(found)} of {len(cases['patterns'])}; {len(wrong)} other suggestions")
        if show:
            for case in cases["patterns"]:
                print(f"  {case['name']}: {found[case['name']].text if case['name'] in found else 'MISSED'}")
            for rule in wrong:
                print(f"  OTHER: {rule.text} {rule.evidence}")


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def many(found, count=20_000):
    """Copies in new sessions, with a third of the terms changed so that they do not all agree."""
    chance = random.Random(0)
    for index in range(count):
        signal = found[index % len(found)]
        terms = (term if chance.random() < 0.67 else f"w{chance.randrange(5000)}" for term in signal.want.split())
        yield signal._replace(
            turn=f"t{index}", session=f"s{index // 8}", time=index, want=" ".join(terms), wording=str(index)
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chats", nargs="*", type=Path)
    parser.add_argument("--show", action="store_true", help="print each planted pattern's rule")
    args = parser.parse_args()
    report(args.show)
    for path in args.chats:
        turns = {turn.id: turn for turn in recorded(path)}
        found, seconds = timed(lambda turns=turns: signals_of(turns.values()))
        rules = suggest(found)
        print(f"\n{path.name}: {len(turns)} turns, {len(found)} signals, {len(rules)} suggestions")
        for rule in rules:
            print(f"  {rule.text}", *(f"      {one_line(turns[id].prompt)[:200]}" for id in rule.evidence), sep="\n")
        report(False, found)
        copies = list(many(found)) if found else []
        _, total = timed(lambda copies=copies: suggest(copies))
        print(f"CPU: {1000 * seconds / len(turns):.2f} ms a turn; {total:.2f} s for {len(copies)} signals")


if __name__ == "__main__":
    main()
