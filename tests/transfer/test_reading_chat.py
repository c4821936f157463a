import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cmem.errors import CmemError
from cmem.model import Action, Fact, Note, Source, Summary, Turn
from cmem.transfer import formats
from cmem.transfer.formats import chat, chat_records

NOON = 1_770_984_000  # 2026-02-13 12:00 UTC
CLEAN = [
    {"role": "user", "content": "Why is the café slow?", "session": "1", "timestamp": "2026-02-13T12:00:00Z"},
    {"role": "assistant", "content": "No index.", "session": "1", "timestamp": "2026-02-13T12:00:00Z"},
    {"role": "user", "content": "Add one", "session": "1", "timestamp": "2026-02-13T12:00:00Z"},
]


def jsonl(messages, **options):
    return "".join(json.dumps(message, ensure_ascii=False, **options) + "\n" for message in messages)


@pytest.fixture
def read(tmp_path):
    def read(data, name="chat.jsonl"):
        path = tmp_path / name
        data = jsonl(data) if isinstance(data, list) else data
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        assert formats.for_file(path, path.read_bytes()[:65536]) is chat
        read.reports = []
        return list(chat.read(path, lambda line: read.reports.append(line.removeprefix(f"{path}: "))))

    return read


def turns(found):
    return [(each.source.id, each.item.prompt, each.item.reply) for each in found]


def changed(**changes):
    return [{**message, **{key: change(message[key]) for key, change in changes.items()}} for message in CLEAN]


def say(role, content, **more):
    return {"role": role, "content": content, **more}


SAVED_AS = {
    "BOM and CRLF": jsonl(CLEAN).replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": jsonl(CLEAN).encode("utf-16"),
    "UTF-16 without a BOM": jsonl(CLEAN).encode("utf-16-be"),
    "Windows code page": jsonl(CLEAN).encode("cp1252"),
    "blank lines, no last newline": "\n" + jsonl(CLEAN).replace("\n", "\n \n").rstrip(),
    "array": json.dumps(CLEAN),
    "indented array": json.dumps(CLEAN, indent=2),
    "array, an item a line": "[" + ",\n".join(map(json.dumps, CLEAN)) + "]",
    "indented messages": jsonl(CLEAN, indent=2),
    "document": json.dumps({"id": 1, "messages": [{**m, "session": None} for m in CLEAN]}, indent=1),
    "blocks": changed(content=lambda text: [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": text}]),
    "Human and AI": changed(role={"user": "Human", "assistant": "AI"}.get),
    "upper-case keys": [{key.upper(): value for key, value in message.items()} for message in CLEAN],
    "other keys": [dict(zip(("sender", "text", "sessionId", "created_at"), m.values(), strict=True)) for m in CLEAN],
    "seconds": changed(timestamp=lambda _: NOON),
    "milliseconds as text": changed(timestamp=lambda _: f"{NOON}000"),
    "day first": changed(timestamp=lambda _: "13/02/2026 12:00 UTC"),
    "numeric label": changed(session=lambda _: 1.0),
    "system and tool messages": [
        say("system", "Be brief"),
        CLEAN[0],
        say("assistant", None, tool_calls=[{}]),
        say("tool", "rows"),
        say("user", [{"type": "tool_result", "content": "rows"}]),
        *CLEAN[1:],
    ],
}


def test_a_user_message_opens_a_turn_with_or_without_a_reply(read):
    found = read(CLEAN)
    assert turns(found) == [("1", "Why is the café slow?", "No index."), ("1", "Add one", "")]
    assert (found[0].source, found[0].item.time) == (Source("chat", "1", started=NOON), NOON)


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_saved_another_way_gives_the_same_turns(read, way):
    assert read(CLEAN) == read(SAVED_AS[way])
    assert read.reports == []


def test_interleaved_sessions_keep_their_own_replies(read):
    found = read(
        [
            say("user", "one", session="a"),
            say("user", "two", session="b"),
            say("assistant", "1", session="a"),
            say("assistant", "2", session="b"),
            say("assistant", "2 more"),
        ]
    )
    assert turns(found) == [("a", "one", "1"), ("b", "two", "2\n\n2 more")]


def test_a_repeated_prompt_is_another_turn(read):
    first, second = read([say("user", "go on")] * 2)
    assert first.item.origin != second.item.origin


def test_an_unlabelled_file_is_one_session_wherever_it_goes(read):
    opening = [say("user", "hi"), say("assistant", "Hello")]
    [first] = read(opening)
    grown = read(jsonl([*opening, say("user", "more")]).encode("utf-16"), "moved.jsonl")
    [other] = read([say("user", "hi"), say("assistant", "Good morning")])
    assert (grown[0].source.id, grown[0].item.origin) == (first.source.id, first.item.origin)
    assert grown[1].source.id == first.source.id != other.source.id


def test_each_list_of_messages_is_a_session(read):
    found = read([{"messages": [say("system", "x"), say("user", word), say("user", "and")]} for word in "ab"])
    assert found[0].source == found[1].source != found[2].source == found[3].source


def test_a_missing_time_is_the_nearest_or_the_files(read, tmp_path):
    found = read(
        [say("user", "a", session=1), say("user", "b", session=1, timestamp=NOON), say("user", "c", session=2)]
    )
    assert [each.item.time for each in found] == [NOON, NOON, os.stat(tmp_path / "chat.jsonl").st_mtime]


def test_an_ambiguous_date_is_refused_unless_another_settles_it(read):
    doubtful = [say("user", "a", timestamp=NOON), say("user", "b", timestamp="01/02/2026 12:00 UTC")]
    with pytest.raises(CmemError, match="line 2: the date 01/02/2026 may be"):
        read(doubtful)
    assert read([*doubtful, say("user", "c", timestamp="13/02/2026")])[1].item.time == NOON - 12 * 86_400
    assert read([*doubtful, say("user", "c", timestamp="02/13/2026")])[1].item.time == NOON - 42 * 86_400


@pytest.mark.parametrize("impossible", ["99/99/9999", "02/31/2026", "00.00.0000"])
def test_an_impossible_date_settles_nothing(read, impossible):
    with pytest.raises(CmemError, match="01/02/2026 may be"):
        read([say("user", "a", timestamp="01/02/2026"), say("user", "b", timestamp=impossible)])
    found = read([say("user", "a", timestamp=impossible), say("user", "b", timestamp=NOON)])
    assert [each.item.time for each in found] == [NOON, NOON]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_skipped_lines_are_named_without_their_text(read, encoding):
    odd = [say("narrator", "secret"), {"role": "user"}, "secret", say("user", "c", session="1", timestamp="secret")]
    text = jsonl([say("assistant", "secret"), *CLEAN, *odd]) + '{"role": "secret\n'
    assert len(read(text.encode(encoding))) == 3
    assert sorted(read.reports) == [
        "line 1: skipped, as no user message comes before this reply",
        "line 5: skipped, as its role is not user or assistant",
        "line 6: skipped, as it has no content",
        "line 7: skipped, as it is not a message",
        "line 8: the timestamp is not a date, so the nearest one or the file's was used",
        "skipped line 9, which is not valid JSON",
    ]


@pytest.mark.parametrize("text", ['{"name": "shop"}', '{"role": "admin", "text": "x"}', "role,content\nuser,hi", ""])
def test_other_files_are_not_chat(tmp_path, text):
    assert not chat.recognises(tmp_path / "x.json", text.encode())


ACTIONS = (Action("command", "make", 2, "no rule"), Action("read", "a.py"))
TURN = Turn("t1", "s1", 7, NOON + 0.12345, "Go", "Gone", ACTIONS, "dev", True, "codex", "abc", NOON - 5.0, "o1", 3)
NOTE = Note("n1", "tabs", "On tabs", "Use\ttabs", "feedback", NOON, True, True, True)
FACT = Fact("decision", "Use WAL", "t1", "s1", NOON, "dev", True, ("a.py",), 1.5, ("wal",))
SUMMARY = Summary("s1", "Storage", (FACT,), ("t1",), {"t1": ("Chose WAL", "decision")}, "model")
SOURCE = Source("codex", "abc", started=NOON - 5, project="shop")
EXPORT = [
    *chat_records.messages(TURN, "shop", "so far"),
    chat_records.summary_line(SUMMARY, SOURCE, "shop"),
    chat_records.note_line(NOTE, "shop"),
]


def test_an_export_reads_back_whole(read):
    turn, summary, note = read(EXPORT)
    assert turn.source == summary.source == SOURCE
    shared = set(Turn._fields) & set(turn.item._fields)
    assert {name: getattr(turn.item, name) for name in shared} == {name: getattr(TURN, name) for name in shared}
    assert (turn.item.compaction, summary.item, note.item, note.source.project) == ("so far", SUMMARY, NOTE, "shop")


def test_an_export_of_notes_alone_is_recognised(read):
    assert [each.item for each in read(EXPORT[-1:])] == [NOTE]


def test_one_label_in_two_exported_projects_is_two_sessions(read):
    found = read([*chat_records.messages(TURN, "shop"), *chat_records.messages(TURN, "blog")])
    assert [(each.source.project, each.item.reply) for each in found] == [("shop", "Gone"), ("blog", "Gone")]


@pytest.mark.parametrize("damage", [{"number": "7"}, {"actions": [3]}, {"started": float("nan")}, {"branch": []}])
def test_a_damaged_cmem_field_costs_its_turn_only(read, damage):
    assert len(read([say("user", "x", cmem=damage), *CLEAN])) == 2
    assert read.reports == ["line 1: skipped, as its cmem field is damaged"]


def test_a_time_before_the_calendar_is_damage(read):
    never = -1e11
    lines = [
        say("user", "x", cmem={"started": never}),
        say("system", "x", cmem={"note": {"time": never}}),
        say("system", "x", cmem={"summary": {"facts": [{"kind": "next", "time": never}]}}),
    ]
    assert len(read([*lines, *CLEAN])) == 2
    assert read.reports == ["lines 1, 2, 3: skipped, as its cmem field is damaged"]


KEYS = st.sampled_from(
    ["role", "content", "session", "timestamp", "messages", "type", "cmem", "note", "summary", "facts"]
)
LEAVES = st.sampled_from(
    ["user", "assistant", "system", "", "\ud800", None, True, -1, 10**30, float("inf"), "99/99/99"]
)
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=12)


@given(st.lists(st.fixed_dictionaries({"role": LEAVES}, optional=dict.fromkeys(KEYS.elements[1:], VALUES))))
def test_no_line_can_cost_the_others(read, values):
    found = read(jsonl(CLEAN) + "".join(json.dumps(value) + "\n" for value in values))
    assert ("1", "Why is the café slow?", "No index.") in turns(found)
