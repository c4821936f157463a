import pytest

from tests.claude_files import Conversation


def project_of(machine, folder, **options):
    return machine.json("status", cwd=folder, **options)["project"]


def test_subfolders_worktrees_and_clones_share_a_project(machine):
    repository = machine.repository("a/api")
    machine.run("remember", "a note", cwd=repository)
    (repository / "src").mkdir()
    machine.git("worktree", "add", machine.home / "feature", cwd=repository)
    machine.git("clone", repository, machine.home / "copy")
    for folder in (repository / "src", machine.home / "feature", machine.home / "copy"):
        assert project_of(machine, folder) == "api"


def test_an_unrelated_repository_of_the_same_name_gets_its_own(machine):
    first, second = machine.repository("a/api"), machine.repository("b/api")
    machine.run("remember", "first note", cwd=first)
    machine.run("remember", "second one", cwd=second)
    assert [project_of(machine, folder) for folder in (first, second)] == ["api", "api-2"]
    assert [note["body"] for note in machine.json("notes", cwd=second)["notes"]] == ["second one"]
    assert "unrelated repository" in machine.run("start", "-p", "api", "true", cwd=second).stderr


def test_a_repository_keeps_its_project_through_its_first_commit(machine):
    machine.git("init")
    machine.run("remember", "before any commit")
    machine.git("commit", "--allow-empty", "-m", "first")
    assert machine.json("status")["notes"] == 1


def test_start_binds_a_folder_and_those_below_it(machine):
    top = machine.repository("mono")
    for name in ("web/src", "api"):
        (top / name).mkdir(parents=True)
    machine.run("start", "-p", "frontend", "true", cwd=top / "web")
    assert [project_of(machine, top / name) for name in ("web/src", "api")] == ["frontend", "mono"]
    assert project_of(machine, top / "web", env={"CMEM_PROJECT": "forced"}) == "forced"


def test_names_ignore_case_and_unicode_form(machine):
    machine.run("remember", "um", "-p", "Configuração 日志")
    assert machine.json("status", "-p", "CONFIGURAC\u0327A\u0303O 日志")["notes"] == 1


@pytest.mark.parametrize("name", ["../x", "", "..", "a\nb", "x" * 200])
def test_a_bad_name_is_refused(machine, name):
    for command in (["remember", "x", "-p", name], ["start", "-p", name, "true"]):
        assert "cannot be a project's name" in machine.run(*command, code=2).stderr
    assert not machine.store.exists()


def test_rename_keeps_settings_folders_and_chat_labels(machine):
    chat = machine.chat(("hello", "hi"))
    machine.run("start", "-p", "shop", "true")
    machine.run("config", "set", "budget", "77", "-p", "shop")
    machine.run("projects", "rename", "shop", "store")
    assert project_of(machine, machine.folder) == "store"
    assert machine.run("config", "get", "budget", "-p", "store").stdout == "77\n"
    assert machine.json("import", chat, "-p", "store")["turns"] == 0


def test_merge_joins_sessions_and_notes(machine):
    old = machine.chat(("from the old", "ok"), project="old")
    machine.chat(("from the new", "ok"), project="new", days_ago=0.1)
    machine.run("remember", "old note", "-p", "old")
    machine.run("projects", "merge", "old", "new")
    assert [(p["name"], p["turns"], p["notes"]) for p in machine.json("projects")["projects"]] == [("new", 2, 1)]
    assert machine.json("import", old, "-p", "new")["turns"] == 0


def test_a_mistyped_project_gets_a_suggestion(machine):
    machine.chat(("hello", "hi"))
    assert "did you mean shop?" in machine.run("search", "hello", "-p", "shpo").stderr


def test_import_files_a_session_under_a_folder_that_is_gone(machine):
    Conversation(machine, machine.home / "gone" / "legacy").turn("old work")
    assert [each["project"] for each in machine.json("import")["projects"]] == ["legacy"]
