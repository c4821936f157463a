"""A script written against a release keeps working.

released.json holds what each command, MCP tool and hook of the first release answered in the scenario: its exit
statuses, and the path and type of each JSON field. Add to it with each release, and never take from it.
"""

import json
from pathlib import Path

from tests.interface.scenario import offered, play


def test_every_released_field_and_exit_status_is_still_there(machine):
    released = json.loads(Path(__file__).with_name("released.json").read_text())
    today = offered(play(machine).steps)
    assert {name: lost for name, parts in released.items() if (lost := set(parts) - today.get(name, set()))} == {}
    assert {name for name, parts in today.items() if "exit 1" in parts and "exit 1" not in released[name]} == set()
