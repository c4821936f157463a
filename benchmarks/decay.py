"""What decay saves over 1,000 turns spread evenly across 90 days, and what distilling and composing cost.

python benchmarks/decay.py CHAT.jsonl ...
"""

import sys
import time
from collections import Counter
from itertools import cycle, islice
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from cmem.brief.layout import compose
from cmem.catalog import ledger
from cmem.catalog.material import Material
from cmem.distil import facts, titles
from cmem.model import DONE, Card
from cmem.render import decay
from cmem.tokens import estimate
from tests.distil.chats import DAY, NOW, read_chat

MEMORIES = 1000


def least_ms(work):
    """CPU time, the best of five."""
    times = []
    for _ in range(5):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times) * 1000


def distil(sessions):
    return [
        (turn, titles.describe(turn, found := facts.extract(turn, turns[max(at - 3, 0) : at])), found)
        for turns in sessions
        for at, turn in enumerate(turns)
    ]


def main():
    sessions = [turns for path in sys.argv[1:] for turns in read_chat(Path(path))]
    start = time.process_time()
    distilled = distil(sessions)
    first = (time.process_time() - start) * 1000

    full, offered, counts = 0, Counter(), Counter()
    for number, (turn, described, found) in enumerate(islice(cycle(distilled), MEMORIES)):
        card = Card(turn.id, turn.session, turn.number, turn.time, *described, 0)
        stage = decay.stage(NOW - number * 90 * DAY / MEMORIES, 0, NOW)
        full += estimate(decay.at_stage(turn, card, found, "full"))
        offered[stage] += estimate(decay.at_stage(turn, card, found, stage))
        counts[stage] += 1
    print(", ".join(f"{stage}: {counts[stage]} of {offered[stage] // counts[stage]} tokens" for stage in counts))
    print(f"{full} tokens in full, {offered.total()} decayed: {1 - offered.total() / full:.1%} fewer")

    each = least_ms(lambda: distil(sessions)) / len(distilled)
    print(f"distilling {len(distilled)} turns: {first / len(distilled):.2f} ms each at first, then {each:.2f}")
    pool = cycle([fact for _, _, found in distilled for fact in found])
    many = [next(pool)._replace(turn=f"t{n}", session=f"s{n // 10}", time=NOW - (3000 - n) * 2000) for n in range(3000)]
    print(f"retiring among 3,000 facts: {least_ms(lambda: ledger.judge(many)):.0f} ms")
    texts = cycle([fact for fact in many if fact.kind != DONE])
    shown = Material("shop", [each._replace(text=f"{each.turn} {next(texts).text}", kind="decision") for each in many])
    print(f"composing from 3,000 facts: {least_ms(lambda: compose(shown, 2000, NOW)):.1f} ms")


if __name__ == "__main__":
    main()
