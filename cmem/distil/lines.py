"""A finished passage, with the features by which the picker judges it as a line of the brief."""

from itertools import pairwise

from cmem.distil import picker
from cmem.distil.candidates import USER, Candidate
from cmem.distil.tokeniser import mentions, spellings
from cmem.model import ASKED, PAST
from cmem.text import pattern

_NUMBERED = r"(?i:\b(?:fix|option|issue|point|step|item|problem|bug|opção)e?s?|方案|[问問][题題]) ?#?(?:\d\d?|[A-D])\b"
_TONES = ("standing", "hedge", "narration", "fault", "limit", "demonstrative", "chore", "feature", "done")
_KEPT = ("ends=", "last=", "closing=", "asked", "under:", "terse")  # of its first sentence's traits
_UU=.4
_USUAL, _POWER, _TP, _DANGLES, _PAST = 0.62, 1.0, 0.5, 0.7, 0.3


def judged(first: Candidate, text: str) -> tuple[float, str]:
    """What its weight is multiplied by, and its aspect."""
    whole = line(first, text)
    share = (picker.chance("sound", whole) / (_UU if first.side == USER else _USUAL)) ** (_TP if first.terse else _POWER)
    share *= _DANGLES if "dangles" in whole.traits and first.side != "offer" else 1
    if first.side == USER:
        return share, ASKED * (not first.terse and not mentions(text, "lasting"))
    return share, PAST * (not first.terse and picker.chance("past", whole) >= _PAST)


def line(first: Candidate, text: str) -> Candidate:
    """`first` is the sentence with which `text` opens."""
    words = spellings(text)
    worked = "changes=0" not in first.traits
    tones = [tone for tone in _TONES if mentions(text, tone)]
    tones += ["dangles"] * bool(mentions(text, "pointer", first=True) or pattern(_NUMBERED).search(text))
    tones += ["asks"] * ("?" in text or "？" in text)
    traits = ["", f"size={min(len(words) // 8, 5)}", f"named={min(words.count('`') + words.count('_'), 3)}", *tones]
    traits += [f"{tone}, worked={worked:d}" for tone in ("", *tones)]
    traits += [each for each in first.traits if each.startswith(_KEPT)]
    return first._replace(words={*words, *map(" ".join, pairwise(["^", *words]))}, traits=traits, terse=False)
