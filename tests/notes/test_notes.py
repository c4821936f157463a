import shutil

import pytest

import cmem
from cmem.store import notes
from cmem.store.home import Home
from tests.claude_files import Conversation


def bodies(machine, *args):
    return [note["body"] for note in machine.json("notes", *args)["notes"]]


def test_only_global_notes_cross_projects(machine):
    machine.run("remember", "I write Go", "--type", "user", "--global")
    machine.run("remember", "We deploy on Tuesdays")
    other = machine.run("context", "-p", "other").stdout
    assert "I write Go" in other and "Tuesdays" not in other
    assert [hit["kind"] for hit in machine.hits("Tuesdays")] == ["note"]


def test_a_repeat_updates_and_a_different_claim_is_kept_beside(machine):
    first = machine.json("remember", "The staging database listens on port 5433")
    longer = machine.json("remember", "The staging database listens on port 5433 today")
    assert (longer["id"], longer["updated"]) == (first["id"], True)
    other = machine.json("remember", "The production database listens on port 5433 today")
    assert (other["updated"], other["similar"]) == (False, first["id"])
    assert len(bodies(machine)) == 2


@pytest.mark.parametrize(
    ("text", "code", "cause"), [("x " * 33_000, 1, "64 kB"), ("<private>x</private>", 2, "empty")], ids=["big", "empty"]
)
def test_a_bad_note_is_refused(machine, text, code, cause):
    assert cause in machine.run("remember", "-", stdin=text, code=code).stderr


def test_edit_saves_what_the_editor_wrote_and_leaves_no_plaintext(machine):
    name = machine.json("remember", "We deploy on Tuesdays")["id"]
    machine.run("edit", name, env={"EDITOR": "false"}, code=1)
    machine.run("edit", name, env={"EDITOR": "sed -i.bak s/Tuesdays/Thursdays/"})
    assert bodies(machine) == ["We deploy on Thursdays"]
    assert machine.files_holding("deploy on") == machine.hits("Tuesdays") == []


def test_edits_made_apart_both_survive_and_one_can_be_forgotten(machine):
    machine.run("remember", "original")
    project = Home().project()
    (note,) = project.notes()
    base = notes.head_versions(project)[note.id]
    notes.save(project, note._replace(body="here"), base)
    notes.save(project, note._replace(body="there"), base)
    listed = machine.json("notes")["notes"]
    assert sorted(each["body"] for each in listed) == ["here", "there"]
    machine.run("forget", listed[0]["id"])
    assert bodies(machine) == [listed[1]["body"]]


def test_status_says_which_layer_is_over_its_cap(machine):
    memory = cmem.Memory()
    for number in range(12):
        memory.remember(" ".join(f"w{number}x{word}" for word in range(12)), type="user")
    (problem,) = machine.json("status")["problems"]
    assert "identity layer" in problem


def test_a_fact_is_retired_and_reinstated_by_hand(machine):
    machine.chat(("We decided to use Redis for the queue because it is simple.", "OK."))
    (fact,) = machine.json("facts")["facts"]
    machine.run("retire", fact["id"])
    assert "Redis" not in machine.run("context", "--about", "Redis").stdout
    assert machine.hits("Redis")
    machine.run("reinstate", fact["id"])
    assert "Redis" in machine.run("context").stdout


def test_uses_slow_decay_and_survive_reindex(machine):
    machine.chat(("We decided to use Redis for the queue because it is simple.", "OK."), days_ago=100)
    machine.chat(("Fresh work on the footer", "OK."), session="s2")
    assert "Redis" not in machine.run("context").stdout
    name = machine.hits("Redis", "--type", "turn")[0]["id"]
    machine.run("reindex")
    shutil.rmtree(machine.cmem_home / "cache")
    (memory,) = machine.json("show", name)["memories"]
    assert (memory["uses"], memory["stage"]) == (1, "line")
    assert "Redis" in machine.run("context").stdout


def test_a_memory_says_what_has_happened_to_its_files(machine):
    machine.repository("shop")
    (machine.folder / "src").mkdir()
    for name in ("cart.py", "tax.py"):
        (machine.folder / "src" / name).write_text("x")
    machine.git("add", ".")
    machine.git("commit", "-m", "Add both")
    machine.chat(("We decided to round in src/tax.py because the law says so.", "OK."), days_ago=3)
    machine.run("remember", "Totals live in cart.py")
    assert "cart.py since" not in machine.run("context").stdout
    (machine.folder / "src/cart.py").unlink()
    brief = machine.run("context").stdout
    assert "cart.py since deleted" in brief and "tax.py since changed" in brief


def test_the_python_api(machine):
    machine.chat(("Why integer cents?", "Floats round badly."))
    memory = cmem.Memory("shop")
    hit = memory.search("integer cents", limit=1)[0]
    assert (hit.source, hit.turn, hit.kind, hit.project) == ("s1", 1, "turn", "shop")
    assert memory.remember("We deploy on Tuesdays") in memory.context()
    assert cmem.Memory("nowhere").search("cents") == []
    for bad in (lambda: cmem.Memory("../x"), lambda: memory.search("x" * 10_001), lambda: memory.remember("")):
        with pytest.raises(cmem.CmemError):
            bad()


def test_plain_import_reads_claude_codes_memory_folder(machine):
    talk = Conversation(machine).turn("hello")
    (talk.path.parent / "memory").mkdir()
    note = "---\nname: Deploys\ndescription: When we deploy\nmetadata:\n  type: feedback\n---\nOn Tuesdays.\n"
    (talk.path.parent / "memory" / "deploys.md").write_text(note)
    assert [machine.json("import", cwd=machine.home)["notes"] for _ in range(2)] == [1, 0]
    assert [(each["name"], each["type"]) for each in machine.json("notes")["notes"]] == [("Deploys", "feedback")]
