"""`config` shows the value that is in force."""

import shutil

from tests.cli.terminals import terminal
from tests.support import Machine


def test_a_restriction_from_another_machine_shows(machine, tmp_path):
    machine.run("remember", "A note")
    machine.run("config", "set", "summary.provider", "local", "-p", "shop")
    machine.run("config", "set", "exclude", "true", "-p", "shop")
    other = Machine(tmp_path / "two")
    other.run("key", "import", stdin=machine.run("key", "export").stdout)
    shutil.copytree(machine.store, other.store)
    other.run("config", "set", "summary.provider", "openai")
    assert other.run("config", "get", "summary.provider", "-p", "shop").stdout == "local\n"
    assert other.json("config", "-p", "shop")["settings"]["exclude"] == ["*"]
    assert other.run("config", "get", "summary.provider").stdout == "openai\n"
    assert "In shop it is local" in terminal(other, "config", "get", "summary.provider").read()


def test_without_the_key_it_shows_this_machines_settings_and_says_so(machine):
    machine.run("remember", "A note")
    machine.run("config", "set", "budget", "7", "-p", "shop")
    (machine.cmem_home / "state/keys.json").unlink()
    done = machine.run("config", "get", "budget", "-p", "shop")
    assert done.stdout == "7\n" and "another machine" in done.stderr


def test_a_change_reports_what_is_now_in_force(machine):
    machine.run("config", "set", "budget", "900")
    machine.run("config", "set", "budget", "7", "-p", "shop")
    assert machine.run("config", "unset", "budget", "-p", "shop").stdout == "budget = 900 in shop\n"
    assert "CMEM_BUDGET" in machine.run("config", "set", "budget", "5", env={"CMEM_BUDGET": "6"}).stderr


def test_a_bad_value_can_be_corrected_while_another_is_still_bad(machine):
    machine.cmem_home.mkdir()
    (machine.cmem_home / "config.json").write_text('{"budget": "much", "inject": "maybe"}')
    assert machine.run("config", "set", "budget", "5").stdout == "budget = 5\n"
