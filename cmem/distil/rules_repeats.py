"""Instructions that say the same thing in different words.

Each firm instruction is tried as a rule. It stands if other sessions bear out most of what it says.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from cmem.distil.rules_done import SESSIONS
from cmem.distil.rules_tokens import Signal, pattern, vocabulary
from cmem.text import is_wide

_LIGHT = 0.4  # the weight of a term that many unrelated instructions hold
_SEEDS = 1200  # the newest firm instructions that are tried; with the next, this bounds the time taken
_NEIGHBOURS = 40
_POINTS = r"(?i)\b(?:this|that|these|those|it|them|there|isso|isto|ess[ea]s?|aí)\b|这|那|\d{3}|/\w+\."
_COMMANDS = r"(?i)always|never|do not|don.t|use|avoid|prefer|sempre|nunca|não|evite|usa|.*(?:一律|不要|禁止|必须|不能)"


class Claim(NamedTuple):
    signal: Signal
    want: frozenset[str]
    avoid: frozenset[str]
    terms: frozenset[str]  # of both sides


def claim_of(signal: Signal) -> Claim:
    want, avoid = frozenset(signal.want.split()), frozenset(signal.avoid.split())
    return Claim(signal, want, avoid, want | avoid)


class Repeats:
    def __init__(self, signals: list[Signal]) -> None:
        """`signals` are in time order."""
        self.claims = [claim_of(signal) for signal in signals]
        self.holding: dict[str, list[int]] = defaultdict(list)
        for index, claim in enumerate(self.claims):
            for term in claim.terms:
                self.holding[term].append(index)
        self.weights: dict[str, float] = {}

    def groups(self) -> Iterator[tuple[str, list[Claim]]]:
        """Each pattern's wording and evidence, oldest first."""
        taken: set[Signal] = set()
        for seed in self._seeds():
            if seed.signal in taken:
                continue
            group = self._borne_out(seed)
            if group and not any(claim.signal in taken for claim in group):
                wording = self._wording(seed, group)
                taken.update(claim.signal for claim in group)
                yield wording, group

    def agree(self, seed: Claim, other: Claim) -> bool:
        """Whether `other` says most of what `seed` does."""
        same = (seed.want & other.want) | (seed.avoid & other.avoid)
        agreed = self._weight(same)
        if agreed < 0.75 or self.opposed(seed, other):
            return False
        nearby = self._weight((seed.terms - same) & other.terms.union(other.signal.about.split()))
        shared = agreed + 0.7 * nearby
        return shared >= 1 and shared / self._weight(seed.terms) >= (0.4 if shared >= 1.65 else 0.55)

    def opposed(self, one: Claim, other: Claim) -> bool:
        if "blamed" in (one.signal.kind, other.signal.kind):
            return False
        dropped, taken_up = one.want & other.avoid, one.avoid & other.want
        agreed = self._weight((one.want & other.want) | (one.avoid & other.avoid))
        if dropped and taken_up:
            return self._weight(dropped | taken_up) >= min(agreed, 2)
        flipped = self._weight(dropped | taken_up)
        if flipped > agreed and flipped + agreed >= 0.7 * min(self._weight(one.terms), 3):
            return True
        return self._rivals(one, other) and (agreed >= _LIGHT or flipped > 0)

    def _rivals(self, one: Claim, other: Claim) -> bool:
        """Whether they ask for different things in the same role, as with tabs and spaces."""
        mine, theirs = one.want - other.want, other.want - one.want
        rivals = vocabulary().rivals
        if any(not theirs.isdisjoint(rivals.get(term, ())) for term in mine):
            return True
        if any(map(str.isdigit, mine)) and any(map(str.isdigit, theirs)):
            return True
        first, second = one.signal.choice.split(), other.signal.choice.split()
        apart = mine.issuperset(first) and theirs.issuperset(second) and one.avoid.isdisjoint(other.avoid)
        return bool(first and second and apart and self._weight(one.want & other.want) >= 1)

    def _seeds(self) -> list[Claim]:
        seeds: dict[tuple[str, str], Claim] = {}
        for claim in reversed(self.claims):
            signal = claim.signal
            if signal.strength and signal.text and any(len(self.holding[term]) >= SESSIONS for term in claim.terms):
                seeds[signal.want, signal.avoid] = claim
                if len(seeds) == _SEEDS:
                    break
        return sorted(seeds.values(), key=lambda claim: (claim.signal.time, claim.signal.turn))

    def _borne_out(self, seed: Claim) -> list[Claim]:
        near = self._near(seed)
        group = [claim for claim in near if claim is seed or self.agree(seed, claim)]
        if len(group) < SESSIONS:
            return []
        # A change of mind wipes the slate: only what was said since then counts.
        against = (c.signal.time for c in near if c.signal.strength and self.opposed(seed, c))
        since = max(against, default=float("-inf"))
        group = [claim for claim in group if claim.signal.time > since]
        return group if seed.signal.time > since and _recurs(group) else []

    def _near(self, seed: Claim) -> list[Claim]:
        """Those that share the most terms with it. Of a common term, only the first and last holders are seen."""
        counts: Counter[int] = Counter()
        for term in seed.terms:
            holders = self.holding[term]
            counts.update(holders if len(holders) <= 100 else holders[:20] + holders[-80:])
        least = 1 if self._weight(seed.terms) < 3.2 else 2
        best = sorted((index for index, count in counts.items() if count >= least), key=lambda i: (-counts[i], i))
        if len(best) > _NEIGHBOURS:  # the newest must be seen, as it may be the change of mind
            best = best[: _NEIGHBOURS - 10] + sorted(best[_NEIGHBOURS - 10 :])[-10:]
        return [self.claims[index] for index in sorted(best)]

    def _wording(self, seed: Claim, group: list[Claim]) -> str:
        """The statement that the others bear out best, and that reads best away from its conversation."""
        counts = Counter(term for claim in group for term in claim.terms)

        def merit(claim: Claim) -> float:
            text = claim.signal.text
            shared = self._weight(frozenset(term for term in claim.terms if counts[term] > 1))
            alone = self._weight(claim.terms) - shared
            form = bool(pattern(_COMMANDS).match(text)) - 1.5 * bool(pattern(_POINTS).search(text))
            return shared - 0.4 * alone + form + 0.5 * claim.signal.strength + 0.5 * bool(claim.want and claim.avoid)

        text = max((c for c in [seed, *group] if c.signal.text and c.signal.strength), key=merit).signal.text
        first = text.partition(" ")[0]
        text = text[0].upper() + text[1:] if first.replace("'", "").isalpha() and first.islower() else text
        return text + ("。" if any(map(is_wide, text)) else ".")

    def _weight(self, terms: frozenset[str]) -> float:
        total = 0.0
        for term in terms:
            total += self.weights.get(term) or self.weights.setdefault(term, self._weigh(term))
        return total

    def _weigh(self, term: str) -> float:
        """A project's own subject matter turns up in many plain requests, a rule's mostly in firm ones."""
        holders = self.holding.get(term, ())
        firmness = sum(self.claims[index].signal.strength for index in holders)
        if term in vocabulary().general or term.isdigit() or (len(holders) > 8 and firmness < 0.8 * len(holders)):
            return _LIGHT
        return 0.75 if is_wide(term) else 1.0


def _recurs(group: list[Claim]) -> bool:
    """In three sessions, firmly enough, and not by pasting. A short sentence may well be typed twice."""
    strengths: dict[str, int] = {}
    wordings: Counter[str] = Counter()
    for signal, _, _, terms in group:
        wordings[signal.wording] += signal.session not in strengths
        if wordings[signal.wording] <= (2 if len(terms) <= 3 else 1):
            strengths[signal.session] = max(strengths.get(signal.session, 0), signal.strength)
    return len(strengths) >= SESSIONS and sum(sorted(strengths.values())[-SESSIONS:]) >= SESSIONS
