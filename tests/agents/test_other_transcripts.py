"""What holds for every transcript of Codex, Gemini CLI, OpenCode and aider."""

import json
import random

import pytest

from cmem import agents
from cmem.model import Transcript
from tests.agents.harness import SAMPLES
from tests.agents.reading import drafts, read
from tests.support import ROOT

NAMES = ("codex", "gemini", "opencode", "aider")
CART = "Add a cart total function. We store prices as integer cents, never floats."
CHECK, AUDIT, RUST = "Run a quick check on it", "Have a subagent audit for floats", "Rewrite it all in Rust"
LEFT, REMIND, DISCOUNTS = "What is left to do?", "Remind me where we stopped", "Start on discounts"
MAIN = [CART, CHECK, AUDIT, RUST, LEFT, REMIND]
PROMPTS = {
    "codex/full.jsonl": [CART, CHECK, "What did we decide about prices?", AUDIT, RUST, LEFT, REMIND],
    "codex/fork.jsonl": ["Try another approach"],
    "codex/after-clear.jsonl": [DISCOUNTS],
    "codex/subagent.jsonl": [],
    "gemini/full.jsonl": [CART, CHECK, AUDIT, RUST, LEFT[:-1], "Anything else", REMIND],
    "gemini/after-clear.jsonl": [DISCOUNTS],
    "gemini/subagent.jsonl": [],
    "opencode/export.json": MAIN,
    "opencode/db.sql": [*MAIN, DISCOUNTS, *MAIN, "Try another approach", "hi"],
    "aider/chat-history.md": [CART, LEFT, DISCOUNTS, "Anything else?"],
}
LOGS = ("codex/full.jsonl", "gemini/full.jsonl", "aider/chat-history.md")
PUBLISHED = ROOT.parent / "shared" / "transcripts"


def agent_of(sample):
    return sample.partition("/")[0]


@pytest.mark.parametrize("sample", PROMPTS)
def test_a_sample_gives_its_prompts_and_none_of_our_text(sample):
    turns = drafts(agent_of(sample), SAMPLES / sample)
    assert [turn.prompt for turn in turns] == PROMPTS[sample]
    assert all(turn.finished and turn.time > 1.79e9 for turn in turns)
    assert "MARK_" not in repr(turns)


@pytest.mark.parametrize("sample", ["codex/full.jsonl", "gemini/full.jsonl", "opencode/export.json"])
def test_replies_actions_and_the_compaction_summary(sample):
    everything = read(agent_of(sample), SAMPLES / sample)
    turns = {one.item.prompt: one.item for one in everything}
    assert {one.source.folder for one in everything} == {"/home/dev/shop"}
    assert turns[CART].reply == "I will create cart.py.\n\nAdded total() in cart.py. It works in integer cents."
    assert turns[CART].actions == (("change", "cart.py", 0, ""),)
    assert [(action.kind, action.target[:10], action.status) for action in turns[CHECK].actions] == [
        ("command", "python3 -c", 0)
    ]
    assert turns[RUST].reply == ""
    (summary,) = filter(None, (turn.compaction for turn in turns.values()))
    assert summary.startswith("The user is building a shop.")
    assert not any("building a shop" in turn.reply or "Got it" in turn.reply for turn in turns.values())


def test_each_file_is_claimed_by_its_own_agent_alone():
    for path in SAMPLES.glob("*/*"):
        sample = f"{path.parent.name}/{path.name}"
        claims = [name for name in NAMES if agents.named(name).recognises(path, path.read_bytes()[:65536])]
        assert claims == ([agent_of(sample)] if sample in PROMPTS else []), sample


@pytest.mark.parametrize("sample", LOGS)
def test_a_cursor_gives_its_turn_again_and_holds_no_text(sample):
    everything = read(agent_of(sample), SAMPLES / sample)
    for index, one in enumerate(everything):
        cursor = json.dumps(one.cursor)
        assert not any(word in cursor for word in ("cart", "cents", "Rust", "discount"))
        assert read(agent_of(sample), SAMPLES / sample, cursor=json.loads(cursor)) == everything[index:]


@pytest.mark.parametrize("sample", LOGS)
def test_reading_as_the_file_grows_gives_the_same_turns(sample, tmp_path):
    name, data, path = agent_of(sample), (SAMPLES / sample).read_bytes(), tmp_path / "chats" / "a.jsonl"
    path.parent.mkdir()
    (tmp_path / ".project_root").write_text("/home/dev/shop")  # where Gemini CLI names the folder
    ends = [index + 1 for index, byte in enumerate(data) if byte == 10]
    seen, cursor = {}, None
    for end in sorted({*ends, *random.Random(1).sample(range(len(data)), 80)}):
        path.write_bytes(data[:end])
        for one in agents.named(name).read(Transcript(str(path)), cursor, lambda _: None):
            seen[one.item.origin], cursor = one.item, one.cursor
    assert list(seen.values()) == drafts(name, SAMPLES / sample)


@pytest.mark.parametrize("sample", [*LOGS, "opencode/export.json"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_on_windows_reads_alike(sample, encoding, tmp_path):
    path = tmp_path / sample.replace("/", "-")
    path.write_bytes((SAMPLES / sample).read_text().replace("\n", "\r\n").encode(encoding))
    assert drafts(agent_of(sample), path) == drafts(agent_of(sample), SAMPLES / sample)


def mangled(value, chance):
    if chance.random() < 0.03:
        return chance.choice([None, 7, "x", [], {}, [None], True])
    if isinstance(value, dict):
        return {key: mangled(item, chance) for key, item in value.items()}
    return [mangled(item, chance) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("sample", ["codex/full.jsonl", "gemini/full.jsonl", "opencode/export.json"])
def test_fields_of_the_wrong_type_cost_only_themselves(sample, tmp_path):
    text, path, total = (SAMPLES / sample).read_text(), tmp_path / "mangled.jsonl", 0
    records = [json.loads(text)] if sample.endswith(".json") else list(map(json.loads, text.splitlines()))
    for seed in range(40):
        chance = random.Random(seed)
        path.write_text("\n".join(json.dumps({key: mangled(one[key], chance) for key in one}) for one in records))
        total += len(list(agents.named(agent_of(sample)).read(Transcript(str(path)), None, lambda _: None)))
    assert total > 40 * len(PROMPTS[sample]) / 2


@pytest.mark.skipif(not PUBLISHED.exists(), reason="the published transcripts are not at hand")
def test_published_transcripts_of_older_versions():
    counts = {}
    for path in filter(lambda path: path.is_file(), PUBLISHED.rglob("*")):
        for name in NAMES:
            if agents.named(name).recognises(path, path.read_bytes()[:65536]):
                assert name in str(path.relative_to(PUBLISHED))
                turns = drafts(name, path)
                assert any(turn.reply for turn in turns) and not any(turn.prompt.startswith("<") for turn in turns)
                counts.setdefault(name, []).append(len(turns))
    expected = {"codex": [1, 3, 4, 6], "gemini": [1, 1, 1, 2, 5], "opencode": [1, 1, 2]}
    assert {name: sorted(found) for name, found in counts.items()} == expected
