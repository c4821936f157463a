import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cmem.agents import config
from cmem.agents.jsonfile import JsonFile
from cmem.errors import CmemError
from cmem.lines import decode

CMEM = ["/opt/my tools/bin/cmem"]
EVENTS = {"SessionStart": {"timeout": 9}, "Stop": {}}
THEIRS = {"hooks": [{"type": "command", "command": "say 'cmem hook claude'"}]}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "settings.json"


def apply(file):
    changes = file.changes()
    for path, content in changes:
        path.unlink() if content is None else path.write_bytes(content)
    return changes


def install(path, cmem=CMEM, **options):
    file = JsonFile(path, **options)
    config.add_hooks(file, cmem, "claude", EVENTS)
    config.add_server(file, config.server_entry(cmem))
    return apply(file)


def uninstall(path, **options):
    file = JsonFile(path, **options)
    config.remove_hooks(file, "claude")
    config.remove_server(file)
    return apply(file)


SETTINGS = st.fixed_dictionaries(
    {},
    optional={
        "hooks": st.dictionaries(st.sampled_from(["Stop", "PreToolUse"]), st.lists(st.just(THEIRS), max_size=2)),
        "mcpServers": st.dictionaries(st.just("other"), st.just({"command": "x"})),
        "note": st.text(st.characters(codec="utf-8")),
    },
)


@given(
    SETTINGS,
    st.sampled_from([None, 0, 2, 4, "\t"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_twice_is_once_and_uninstall_gives_back_every_byte(path, settings, indent, newline, encoding):
    before = (json.dumps(settings, indent=indent, ensure_ascii=False) + "\n").replace("\n", newline).encode(encoding)
    path.write_bytes(before)
    assert uninstall(path) == []
    install(path)
    after = json.loads(decode(path.read_bytes()))
    assert after["hooks"]["Stop"][:-1] == settings.get("hooks", {}).get("Stop", [])
    assert after["mcpServers"]["cmem"] == {"command": CMEM[0], "args": ["mcp"]}
    assert config.hooked_cmem(JsonFile(path), "claude") == CMEM
    assert install(path) == []
    uninstall(path)
    assert path.read_bytes() == before


def test_a_file_that_we_made_goes_away(path):
    install(path)
    assert path.read_text() == json.dumps(json.loads(path.read_text()), indent=2) + "\n"
    uninstall(path)
    assert not path.exists()
    assert uninstall(path) == []


def test_a_moved_cmem_replaces_the_old_one_and_keeps_the_users_timeout(path):
    install(path)
    path.write_text(path.read_text().replace('"timeout": 9', '"timeout": 30'))
    install(path, ["/usr/bin/python3", "-m", "cmem"])
    assert "my tools" not in path.read_text()
    assert json.loads(path.read_text())["hooks"]["SessionStart"] == [
        {"hooks": [{"type": "command", "command": "/usr/bin/python3 -m cmem hook claude", "timeout": 30}]}
    ]


def test_what_was_added_after_install_stays(path):
    install(path)
    settings = json.loads(path.read_text())
    settings["hooks"]["Stop"][0]["hooks"] += THEIRS["hooks"]
    path.write_text(json.dumps({**settings, "model": "opus"}))
    uninstall(path)
    assert json.loads(path.read_text()) == {"hooks": {"Stop": [THEIRS]}, "model": "opus"}


def test_comments_stay_where_the_agent_allows_them(path):
    before = '// mine\n{\n  "url": "http://x", // why {\n  "mcpServers": { /* none */ },\n}\n'
    path.write_text(before)
    install(path, comments=True)
    assert config.is_our_server(JsonFile(path, comments=True).get("mcpServers", "cmem"))
    uninstall(path, comments=True)
    assert path.read_text() == before


@pytest.mark.parametrize(
    "content",
    [b'{"a": 1,}', b"[]", b"\xff{}", b'{"hooks": []}', b'{"hooks": {"Stop": 1}}', b'{"mcpServers": {"cmem": {}}}'],
)
def test_settings_that_we_do_not_understand_are_refused(path, content):
    path.write_bytes(content)
    with pytest.raises(CmemError, match=r"settings\.json"):
        install(path)
