import subprocess
from pathlib import Path

import pytest

from cmem.errors import CmemError
from cmem.outline import lookup, search


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def found(query, field="qualified", **options):
    return [symbol[field] for symbol in search(query, Path.cwd(), **options).data["symbols"]]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("getUserById", "getUserById"),
        ("get_user_by_id", "getUserById"),
        ("user", "User"),
        ("Cart.total", "Cart.total"),
        ("order total", "Order.total"),
        ("parsing the tokens", "parse_token"),
        ("preco", "preço"),
        ("价格", "计算价格"),
    ],
)
def test_the_closest_name_comes_first(query, first):
    python = "class Order:\n def total(self): ...\nclass Cart:\n def total(self): ...\n"
    python += "".join(f"def {name}(): ...\n" for name in ("parse_token", "preço", "计算价格"))
    write({"a.js": "function getUserByIdOrName() {}\nfunction getUserById() {}\nclass User {}", "src/b.py": python})
    assert found(query)[0] == first


def test_a_word_that_happens_to_hold_two_others_still_counts():
    write({"a.py": "def main(): ...\ndef domain(): ...\n"})
    assert found("in a domain")[0] == "domain"


def test_the_text_says_where_and_what_was_left_out():
    write(
        {"src/a.py": "class Cart:\n def pay(self, card): ...\n def pay_later(self): ...\n", "b.py": "pay" + "\0" * 99}
    )
    assert search("pay", Path.cwd(), limit=1).text.splitlines() == [
        "src/a.py:2 def pay(self, card) (in Cart)",
        "Weaker matches that are not shown: 1.",
        "Skipped as too large, minified, binary or unreadable: 1.",
    ]
    assert search("zebra", Path.cwd()).text.startswith("No symbol matches")


@pytest.mark.parametrize("in_git", [False, True])
def test_ignored_files_are_left_out(in_git):
    if in_git:
        subprocess.run(["git", "init", "-q"], check=True)
    kept = ["a.py", "src/b.py", "src/keep.gen.py", "src/top.py"]
    ignored = ["top.py", "build/a.py", "src/a.gen.py", "src/own.py", "node_modules/a.py", ".venv/a.py"]
    write(dict.fromkeys(kept + ignored, "def pay(): ...\n"))
    write({".gitignore": "\ufeffbuild/\r\n/top.py\r\n!\r\n*.gen.py\r\n", "src/.gitignore": "own.py\n!keep.gen.py\n"})
    assert found("pay", "path") == kept
    assert found("pay", "path", folder="src") == kept[1:]
    assert found("pay", "path", folder="build") == ["build/a.py"]


def test_the_work_is_bounded(monkeypatch):
    write({f"{number}.py": "def pay(): ...\n" for number in range(5)})
    monkeypatch.setattr(lookup, "MOST_FILES", 3)
    text, data = search("pay", Path.cwd())
    assert (data["files"], data["complete"]) == (3, False)
    assert "narrower folder" in text


@pytest.mark.parametrize(("query", "folder", "told"), [("?!", ".", "no word"), ("pay", "absent", "no such folder")])
def test_a_bad_request(query, folder, told):
    with pytest.raises(CmemError, match=told):
        search(query, Path.cwd(), folder)
