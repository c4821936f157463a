"""Recorded text is shaped, fits the window, and stays text."""

import pytest
from rich.cells import cell_len

from cmem.browse import keys, pages, prose
from tests.browse.driving import browsing, piloted
from tests.claude_files import Conversation

LITERAL = (
    "[bold red]loud[/] [/nothing] [@click=app.quit]go[/] :smile:",
    "[docs](https://example.invalid/a) ![cat](https://example.invalid/b.png) <https://example.invalid/c>",
    "<div hidden>List<int></div> <!-- aside --> &#x202e; &#27;",
    "[ref]: https://example.invalid/d",
)


def drawn(text, width=120, room=pages.ROOM):
    return pages.lines(prose.shortened(text, room), width)


def test_markup_links_and_html_are_shown_as_written():
    assert "deep" in drawn(">" * 40 + " deep")[-1].text
    lines = drawn("\n\n".join([*LITERAL, "a\x1b]0;title\x07b\x1b[2Jc\u202ed"]))
    assert [line.text.strip() for line in lines if line.text.strip()] == [*LITERAL, "abcd"]
    assert not any(part.style and (part.style.link or part.style.meta) for line in lines for part in line)


def test_markdown_and_code_are_rendered():
    lines = drawn("# Plan\nIt is **bold**\nand next.\n```python\ndef f(): pass\n```")
    assert [line.text.strip() for line in lines if line.text.strip()] == [
        "Plan",
        "It is bold",
        "and next.",
        "def f(): pass",
    ]
    styles = {part.text: part.style for line in lines for part in line}
    assert styles["bold"].bold and styles["def"].color != styles["f"].color


@piloted
async def test_markup_stays_text_in_every_list_and_dialog(machine):
    name, text = "[b]x", "[/oops] [red]ink"
    machine.chat((f"{text} pots", f"We decided to use {text} for labels."), project=name)
    machine.run("remember", "-p", name, text)
    async with browsing(machine, project=name) as ui:
        assert name in ui.strips[0].text
        for key in "2346":
            await ui.press(key)
            assert text in ui.text, key
        await ui.press("4", "d")
        assert text in ui.text
        await ui.press("n")
        await ui.search("--type [/oops]")
        assert "'[/oops]'" in ui.text


@piloted
async def test_a_turn_shows_its_actions(machine):
    talk = Conversation(machine)
    talk.ask("Run the tests")
    call = {"type": "tool_use", "id": "c", "name": "Bash", "input": {"command": "pytest -k '[red]'"}}
    result = {"type": "tool_result", "tool_use_id": "c", "is_error": True, "content": "Exit code 2\nno such mark"}
    talk.line("assistant", {"role": "assistant", "content": [call]})
    talk.line("user", {"role": "user", "content": [result]})
    talk.answer("They fail.")
    machine.run("import", talk.path)
    async with browsing(machine) as ui:
        await ui.press("end")
        assert "command pytest -k '[red]' exit 2" in ui.page and "no such mark" in ui.page


@piloted
async def test_a_huge_turn_shows_its_ends_and_more_on_request(machine):
    machine.chat(("Show the log", "\n".join(f"entry {number} of the log" for number in range(30_000))))
    async with browsing(machine) as ui:
        await ui.press("end", "enter")
        assert "entry 0 " in ui.page and "entry 29999 " in ui.page and "entry 1000 " not in ui.page
        assert "m shows more" in ui.page
        await ui.press("m", "end")
        assert "entry 1000 " in ui.page and "entry 29999 " in ui.text


@pytest.mark.parametrize("size", [(80, 24), (161, 40), (41, 12)])
@piloted
async def test_chinese_is_aligned_and_everything_fits(machine, size):
    machine.chat(("a" + "修复中文地址的排序" * 12, "我们决定使用拼音排序。" * 20), ("Plain", "Done."))
    async with browsing(machine, size=size) as ui:
        for key in ("end", "enter", "escape", "3", "down", "2"):
            await ui.press(key)
            assert [cell_len(strip.text) for strip in ui.strips] == [size[0]] * size[1]
            assert "? keys  q quit" in ui.strips[-1].text and "shop" in ui.strips[0].text
            assert all(line.cell_length < ui.view.page.size.width for line in ui.view.page.lines)
        assert (ui.view.page.region.x > 0) == (size[0] > 110)


@piloted
async def test_in_a_low_window_the_plot_gives_way_to_the_list(machine):
    machine.chat(("Add a wishlist", "Added."))
    async with browsing(machine, size=(80, 10)) as ui:
        assert "Add a wishlist" in ui.listed and "turns a day" not in ui.text
        await ui.pilot.resize_terminal(80, 24)
        await ui.see("turns a day")


@piloted
async def test_the_list_of_keys_fits_and_names_each(machine):
    async with browsing(machine) as ui:
        await ui.press("question_mark")
        assert all(what in ui.text for _, what in keys.ALL)
    assert {key for key, _ in keys.ON_ROWS.values()} <= {key for listed, _ in keys.ALL for key in listed.split()}
