"""What the commands, the MCP tools and the hooks print, to the letter."""

from pathlib import Path

from tests.golden.scenario import play


def test_every_output_is_as_recorded(machine):
    text = play(machine).text()
    (machine.root / "outputs.txt").write_text(text)
    assert text == Path(__file__).with_name("outputs.txt").read_text()
