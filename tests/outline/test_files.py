"""Large, broken and oddly saved files, and paths that must not be read."""

import os
import sys
from pathlib import Path

import pytest

from cmem.errors import CmemError
from cmem.outline import confine, outline, search, unfold
from cmem.tokens import estimate

SOURCE = "# Preço\ndef first():\n    return 1\n\n\ndef second():\n    return 2\n"


def big_class(methods, lines):
    body = "        total = total + price * count\n" * lines or "        pass\n"
    return "class Big:\n" + "".join(f"    def step_{n}(self, price, count):\n{body}" for n in range(methods))


@pytest.mark.parametrize(("lines", "detail"), [(20, "signatures"), (7, "names"), (0, "fewer")])
def test_an_outline_gives_up_detail_to_cost_a_sixth(lines, detail):
    Path("a.py").write_text(source := big_class(200, lines))
    text, data = outline("a.py")
    assert estimate(text) <= estimate(source) / 6
    assert (data["detail"], len(data["symbols"])) == (detail, 201)
    assert ("Not listed: method ×200" if detail == "fewer" else "step_199") in text


def test_an_outline_that_cannot_fit_says_so():
    Path("a.js").write_text(source := "".join(f"function f{n}(){{}}\n" for n in range(3000)))
    text, _ = outline("a.js")
    assert estimate(text) <= estimate(source) / 6
    assert "Cut short" in text


def test_a_symbol_over_the_budget():
    Path("a.py").write_text(big_class(10, 200))
    members, start = unfold("a.py", "Big", budget=500).text, unfold("a.py", "step_0", budget=500).text
    assert max(estimate(members), estimate(start)) <= 500
    assert "def step_9(self, price, count)" in members and "total =" not in members
    assert "total =" in start and "Cut short" in start
    assert unfold("a.py", "Big").text.count("total =") == 2000


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("latin-1", "\n"), ("utf-8", "\r")]
)
def test_however_it_was_saved(encoding, newline):
    Path("a.py").write_bytes(SOURCE.replace("\n", newline).encode(encoding))
    assert outline("a.py").text.splitlines()[1:] == ["2-3 def first()", "6-7 def second()"]
    assert unfold("a.py", "second").text.endswith("\ndef second():\n    return 2")


def test_syntax_errors_leave_the_rest():
    Path("a.py").write_text(SOURCE.replace("\n\n\n", "\n\n) ] = = oops\n"))
    text, data = outline("a.py")
    assert data["syntax_errors"] and "could not be parsed" in text
    assert [symbol["name"] for symbol in data["symbols"]] == ["first", "second"]


@pytest.mark.parametrize("source", ["", "[\n" * 20_000, "function f(){\n" * 3000 + "}" * 3000], ids=len)
def test_empty_and_deeply_nested_files(source):
    Path("a.js").write_text(source)
    assert outline("a.js").text.startswith("a.js (javascript")


def test_escape_sequences_stay_out_of_the_terminal():
    Path("a.py").write_text('def f(x="\x1b[2J"):\n    return "\x1b]0;title\x07"\n')
    assert "\x1b" not in outline("a.py").text + unfold("a.py", "f").text + search("f", Path.cwd()).text


@pytest.mark.parametrize(
    ("name", "make", "told"),
    [
        ("a.py", lambda path: None, "no such file"),
        ("a.py", Path.mkdir, "is a folder"),
        ("a.py", os.mkfifo, "not a regular file"),
        ("a.py", lambda path: path.symlink_to(path.name), "symbolic links"),
        ("a.c", lambda path: path.write_bytes(b"\x7fELF\x02\x01\x01" + bytes(99)), "binary"),
        ("a.c", lambda path: path.write_bytes(b"//\n" * 2_000_000), "over 4 MB"),
        ("a.js", lambda path: path.write_text("f();" * 9000), "minified"),
        ("a.txt", lambda path: path.write_text("words"), "unknown language"),
        ("a" * 5000, lambda path: None, "too long"),
        ("a\0.py", lambda path: None, "not a path"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_cannot_be_outlined_is_named(name, make, told):
    make(Path(name))
    with pytest.raises(CmemError, match=told):
        outline(name, Path.cwd())


def test_a_missing_symbol_gets_a_suggestion():
    Path("a.py").write_text(SOURCE)
    with pytest.raises(CmemError, match="no symbol named 'secnod'") as raised:
        unfold("a.py", "secnod")
    assert raised.value.hint == "did you mean second?"


def test_nothing_outside_the_project_is_read(machine):
    root, other = machine.folder, machine.home / "shop-private"
    other.mkdir()
    (other / "a.py").write_text(SOURCE)
    (root / "link.py").symlink_to(other / "a.py")
    (root / "linked").symlink_to(other)
    for path in ("../shop-private/a.py", other / "a.py", "link.py", "linked/a.py", "linked/../x.py", "../absent.py"):
        for use in (
            outline,
            lambda path, root: unfold(path, "first", root),
            lambda path, root: search("a", root, path),
        ):
            with pytest.raises(CmemError, match="outside the project"):
                use(path, root)
    assert search("first", root).data["symbols"] == []


def test_links_that_stay_inside_are_fine(machine):
    (machine.folder / "a.py").write_text(SOURCE)
    (machine.folder / "link.py").symlink_to("a.py")
    (alias := machine.home / "alias").symlink_to(machine.folder)
    assert confine(alias, "link.py") == confine(alias, alias / "x" / ".." / "a.py") == machine.folder.resolve() / "a.py"
    assert outline("link.py", alias).data["path"] == "a.py"


@pytest.mark.parametrize("module", ["ast_grep_py", "pathspec"])
def test_without_the_extra(monkeypatch, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(CmemError, match="outline extra") as raised:
        search("first", Path.cwd())
    assert "'.[outline]'" in raised.value.hint and "git+" in raised.value.hint


@pytest.mark.parametrize(
    ("mark", "command"),
    [
        ("pyvenv.cfg", "`pip install '.[outline]'`"),
        ("pipx_metadata.json", "`pipx install --force '.[outline]'`"),
        ("uv-receipt.toml", "`uv tool install --force '.[llm,outline]'`"),
    ],
)
def test_the_hint_names_the_installer_that_was_used(monkeypatch, tmp_path, mark, command):
    (tmp_path / mark).write_text('[tool]\nrequirements = [{ name = "cmem", extras = ["llm"] }]')
    monkeypatch.setitem(sys.modules, "ast_grep_py", None)
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    with pytest.raises(CmemError) as raised:
        search("first", Path.cwd())
    assert command in raised.value.hint
