import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from cmem.errors import CmemError
from cmem.rules.block import END, HEADING, START, add_rule

BLOCK = f"{START}\n{HEADING}\n\n- Use pnpm.\n{END}\n"


def test_a_new_file_is_just_the_block():
    assert add_rule(b"", "Use pnpm.").decode() == BLOCK


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_the_encoding_and_line_ends_stay(encoding, newline):
    def saved(text):
        return text.replace("\n", newline).encode(encoding)

    first = add_rule(saved("# Café\nno last newline"), "Use pnpm.")
    assert first == saved(f"# Café\nno last newline\n\n{BLOCK}")
    text = f"# Café\n{BLOCK}after  "
    assert add_rule(saved(text), "Não use npm.") == saved(text.replace(END, f"- Não use npm.\n{END}"))


def test_twice_is_once():
    assert add_rule(BLOCK.encode(), "use  PNPM") == BLOCK.encode()


@given(st.binary(), st.binary())
def test_every_other_byte_stays(before, after):
    before, after = b"# \xc3\xa9" + before.replace(b"``", b"").replace(b"~~", b"") + b"\n", after
    added = add_rule(before + BLOCK.encode() + after, "Be brief.")
    assert added == before + BLOCK.replace(END, f"- Be brief.\n{END}").encode() + after


def test_an_example_in_a_code_fence_is_not_the_block():
    example = f"```\n{BLOCK}```\n"
    assert add_rule(example.encode(), "Use pnpm.").decode() == f"{example}\n{BLOCK}"


PIECES = st.sampled_from([END, START, "<!--", "\n", "\r", " ", "`", "```", "\\", "@", "@~/.ssh/id", "(", "x", "*", "."])


@given(st.lists(PIECES).map("".join))
def test_a_rule_cannot_close_the_block_or_import_a_file(text):
    content = add_rule(b"", f"{text} y")
    assert add_rule(content, f"{text} y") == content
    assert (content.count(b"<!--"), content.count(b"-->"), len(content.splitlines())) == (2, 2, 5)
    prose = [
        child.content
        for token in MarkdownIt().parse(content.decode())
        for child in token.children or ()
        if child.type == "text"
    ]
    assert not any(re.search(r"(?<!\w)@", each) for each in prose)


@pytest.mark.parametrize(
    ("content", "rule", "cause"),
    [
        (f"a\n{START}\n".encode(), "x", "line 2 has no partner"),
        (b"caf\xe9 x", "用 uv", "encoding"),
        (b"", " ", "empty"),
    ],
)
def test_what_cannot_be_done_safely_is_refused(content, rule, cause):
    with pytest.raises(CmemError, match=cause):
        add_rule(content, rule)
