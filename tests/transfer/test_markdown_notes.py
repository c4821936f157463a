import json
import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from cmem.errors import CmemError
from cmem.model import Action, Fact, Note, Session, Turn, make_id
from cmem.notes.front_matter import note_from_text, note_to_text
from cmem.text import clean, fold, one_line
from cmem.transfer import formats
from cmem.transfer.formats import markdown, markdown_export

NOON = 1_770_984_000  # 2026-02-13 12:00 UTC
CLEAN = "---\nname: Café\ndescription: Bug in PR #12\ntype: feedback\n---\n\nRound last.\n\n---\n\nWhy: cents.\n"
NOTE = Note(make_id("n", "1"), "tabs", "On tabs", "Use tabs.", "feedback", NOON)


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder


def found_in(folder, report=pytest.fail):
    files = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    known = [path for path in files if formats.for_file(path, path.read_bytes()) is markdown]
    return list(dict.fromkeys(each[:2] for path in known for each in markdown.read(path, report)))


def notes_in(folder, report=pytest.fail):
    return [note for _, note in found_in(folder, report)]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        "\n\n" + CLEAN.replace("---\n", "---  \n", 2),
        CLEAN.replace("type: feedback", "metadata:\n  type: feedback"),
        CLEAN.replace("type: feedback", "metadata:\n\ttype: feedback"),
        CLEAN.replace("type: feedback", "Type: Feedback").replace("name:", "NAME:"),
        CLEAN.replace("Bug in PR #12", ">\n  Bug in\n  PR #12"),
        CLEAN.replace("type: feedback", "type: feedback # or user\ntags: [broken: : ["),
        CLEAN.replace("feedback\n---\n", "feedback\n"),
        CLEAN.removeprefix("---\n"),
    ],
)
def test_a_note_saved_another_way_is_the_same_note(tmp_path, data):
    [note] = notes_in(write(tmp_path / "notes", {"a.md": data}))
    assert note[:5] == ("", "Café", "Bug in PR #12", "Round last.\n\n---\n\nWhy: cents.", "feedback")


@pytest.mark.parametrize("value", ["no", "2024", "a: b", "[WIP] x", "[WIP]", "*star", "`x` y"])
def test_a_value_that_yaml_would_misread_stays_as_typed(tmp_path, value):
    [note] = notes_in(write(tmp_path / "notes", {"a.md": f"---\nname: a\ndescription: {value}\n---\nx"}))
    assert note.description == value


def test_aliases_are_not_expanded(tmp_path):
    bomb = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 30))
    [note] = notes_in(write(tmp_path / "notes", {"a.md": f"---\nname: a\ntype: user\n{bomb}description: *a29\n---\nx"}))
    assert len(note.description) < 200


def test_the_index_describes_a_file_without_front_matter(tmp_path):
    index = "# Memory\n\n## People\n- [Me](user%20role.md) — who I am\n- [Gone](gone.md) — deleted\n"
    reports = []
    [note] = notes_in(write(tmp_path / "x", {"MEMORY.md": index, "user role.md": "A data engineer."}), reports.append)
    assert note[1:5] == ("user role", "who I am", "A data engineer.", "user")
    assert [line.partition(": ")[2] for line in reports] == ["links to gone.md, which is missing"]


def test_the_index_cannot_reach_outside_its_folder(tmp_path):
    write(tmp_path, {"diary.md": "private", "x/MEMORY.md": "- [a](../diary.md)"})
    reports = []
    assert notes_in(tmp_path / "x", reports.append) == []
    assert "outside its folder" in reports[0]


def test_an_index_may_hold_notes_itself(tmp_path):
    text = (
        "# Memory\n- Staging is on 8443\n- See [the wiki](https://example.com/a.md)\n\n## Build\n- make\n- then wait\n"
    )
    assert [note[1:4] for note in notes_in(write(tmp_path / "x", {"MEMORY.md": text}))] == [
        ("Staging is on 8443",) * 3,
        ("See [the wiki](https://example.com/a.md)",) * 3,
        ("Build", "make; then wait", "- make\n- then wait"),
    ]


def test_two_files_with_one_name_stay_two_notes(tmp_path):
    notes = notes_in(write(tmp_path / "x", {"a.md": CLEAN, "b.md": CLEAN.replace("Café", "CAFÉ")}))
    assert [note.name for note in notes] == ["Café", "CAFÉ (b)"]


def test_a_readme_is_no_note(tmp_path):
    assert notes_in(write(tmp_path / "x", {"README.md": "# Shop", "post.md": "---\ntitle: Hi\n---\nHello"})) == []


@pytest.mark.parametrize("text", ["No front matter.", CLEAN])
def test_a_folder_is_not_gone_through_again_for_each_file(tmp_path, monkeypatch, text):
    write(tmp_path / "x", {f"{number}.md": text for number in range(100)})
    looks, stat = [], os.stat
    monkeypatch.setattr(os, "stat", lambda path, **options: looks.append(path) or stat(path, **options))
    notes_in(tmp_path / "x")
    assert len(looks) < 1000


def test_claudes_memory_folder_tells_its_project(tmp_path):
    (tmp_path / "my-shop.v2").mkdir()
    dashed = re.sub("[^A-Za-z0-9]", "-", str(tmp_path / "my-shop.v2"))
    projects = write(tmp_path / "projects", {f"{dashed}/memory/a.md": "x"})
    [(source, note)] = found_in(projects)
    assert (source.folder, note.by_agent) == (str(tmp_path / "my-shop.v2"), True)
    write(projects, {f"{dashed}/s.jsonl": json.dumps({"cwd": "/gone/shop"})})
    assert found_in(projects)[0][0].folder == "/gone/shop"


def exported(prompt="Go", time=NOON, stage="full", topic="Storage"):
    turn = Turn("t1", "s1", 1, time, prompt, "Gone", (Action("command", "make", 2, "no rule"),))
    facts = [Fact("decision", "Use WAL", "t1", "s1", time)]
    return markdown_export.Exported(Session("s1", "claude", "a", time, time, 1, topic), [turn], stage, facts)


def test_an_export_has_a_file_a_day_and_archives_by_quarter():
    old = NOON - 100 * 86_400
    sessions = [exported(), exported(stage="archived"), exported(time=old, stage="archived")._replace(turns=[])]
    files = dict(markdown_export.export([NOTE], "the brief", sessions))
    assert list(files) == [
        "tabs.md",
        "MEMORY.md",
        "context.md",
        "archive/2025-Q4/2025-11-05.md",
        "sessions/2026-02-13.md",
    ]
    assert "- [tabs](tabs.md) — On tabs" in files["MEMORY.md"]
    assert "decision: Use WAL" in files["archive/2025-Q4/2025-11-05.md"]
    assert files["sessions/2026-02-13.md"].count("command make (exit 2): no rule") == 2


def test_recorded_text_stays_text_and_can_be_grepped():
    hostile = "```\n# Heading\n<script>x</script> ![a](http://example.com/a.png) *b*\n````"
    note = NOTE._replace(name=hostile, description=hostile)
    files = dict(markdown_export.export([note], hostile, [exported(hostile, topic=hostile)]))
    assert hostile in files["sessions/2026-02-13.md"]
    for name in ("MEMORY.md", "context.md", "sessions/2026-02-13.md"):
        html = MarkdownIt().render(files[name])
        assert not re.search("<script|<img|<em>|<h1>Heading", html)


def test_any_name_gets_a_safe_file_of_its_own(tmp_path):
    names = [
        "../../x",
        "MEMORY",
        "context",
        "CLAUDE",
        "con",
        "Café",
        "cafe\u0301",
        "部署",
        "हिन्दी",
        "🚀",
        ".",
        "长" * 300,
        "a]b",
    ]
    notes = [
        NOTE._replace(id=make_id("n", name), name=name, pinned=True, by_agent=True, is_global=True) for name in names
    ]
    files = dict(markdown_export.export(notes, "---\nname: a\ndescription: b\n---", [exported(CLEAN)]))
    assert len(set(map(fold, files))) == len(names) + 3
    assert {"x.md", "部署.md", "हिन्दी.md", "claude-note.md"} <= set(files)
    assert sorted(notes_in(write(tmp_path / "out", files))) == sorted(notes)


TEXT = st.lists(
    st.sampled_from(["---", "\n", "name: ", "#", " ", "'", '"', "é", "no", "~", "null", "…", "\u2028", "a"])
).map("".join)


@given(TEXT, TEXT, TEXT)
def test_an_untouched_edit_changes_nothing(name, description, body):
    note = NOTE._replace(name=one_line(name), description=one_line(description), body=clean(body).strip() or "x")
    assert note_from_text(note_to_text(note), note) == note


def test_an_edit_changes_what_it_names():
    text = note_to_text(NOTE).replace("feedback", "User").replace("false", "yes").replace("Use tabs", "No")
    assert note_from_text(text, NOTE) == NOTE._replace(type="user", pinned=True, body="No.")
    assert note_from_text("Only a body", NOTE) == NOTE._replace(body="Only a body")


def test_a_description_that_quoted_the_body_follows_it():
    note = NOTE._replace(description="Use tabs.")
    text = note_to_text(note).removesuffix("Use tabs.\n") + "Use spaces."
    assert note_from_text(text, note).description == "Use spaces."


@pytest.mark.parametrize("text", ["", "---\nname: a\n---\n", "---\ntype: idea\n---\nx", "---\npinned: maybe\n---\nx"])
def test_a_bad_edit_is_refused(text):
    with pytest.raises(CmemError):
        note_from_text(text, NOTE)
