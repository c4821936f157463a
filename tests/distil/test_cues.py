"""The lexicon's notation, and what reading a first turn is spared."""

import os
import re
import subprocess
import sys

import pytest

from cmem.distil.lexicon import chinese, english, portuguese
from cmem.distil.prose import Sentence
from tests.support import ROOT


def printed(code, **env):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, cwd=ROOT, env=os.environ | env, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    ("language", "letter"), [(english, "[a-z0-9'.*-]"), (portuguese, "[a-z*-]"), (chinese, "[\u4e00-\u9fff]")]
)
def test_every_phrase_is_in_the_notation(language, letter):
    word = rf"(?:{letter}+|[$^])"
    slot = rf"{word}(?:(?:_|\s*\|){word})*\??"
    for cue, phrases in language.PHRASES.items():
        assert cue in english.PHRASES
        for phrase in re.split(r",\s+", phrases):
            assert re.fullmatch(rf"{slot}(?:\s+{slot})*", phrase), (cue, phrase)


@pytest.mark.parametrize(
    ("text", "cue", "found"),
    [
        ("We have decided on Go", "decided", True),
        ("We decided on Go", "decided", True),
        ("OK so dont use tabs", "ban", True),
        ("well use tabs", "decided", False),
        ("Stop guessing", "standing", True),
        ("Stop the worker", "standing", False),
        ("never mind", "ban", False),
        ("it prints `we decided`", "decided", False),
        ("OK, 我们决定用 Go", "decided", True),
        ("行吗", "asks", True),
    ],
)
def test_optional_words_fillers_endings_and_neutral_phrases(text, cue, found):
    assert Sentence(text).has(cue) == found


def test_an_english_turn_compiles_no_range_of_chinese_characters():
    code = """if True:
        import re
        compile = re.compile
        re.compile = lambda source, *flags: print(ascii(source)) or compile(source, *flags)
        from cmem.distil import facts, titles
        from cmem.model import Turn
        turn = Turn("t", "s", 1, 0, "We decided to use Redis — it’s simple.", "Done. Jobs → Redis.")
        titles.describe(turn), facts.extract(turn, [turn])
    """
    compiled = printed(code)
    assert "Traceback|" in compiled
    assert "u9fff" not in compiled


def test_every_run_gives_the_same_facts():
    code = """if True:
        from tests.distil.chats import EXAMPLES, facts_of, load
        print(ascii([facts_of(*load(path)[0]) for path in EXAMPLES]))
    """
    assert len({printed(code, PYTHONHASHSEED=seed) for seed in "5678"}) == 1
