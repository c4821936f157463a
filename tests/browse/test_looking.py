"""Days, search, the timeline, projects and live turns."""

import shutil
import threading
from datetime import date

import pytest

from cmem.browse import charts
from cmem.browse import search as browse_search
from cmem.browse.rows import Row
from cmem.search import hits as search_hits
from cmem.store.project import ProjectStore
from tests.browse.driving import CENTS, QUEUE, browsing, piloted
from tests.claude_files import Conversation


@pytest.fixture
def shop(machine):
    machine.chat(QUEUE, ("Run the migration", "Migrated the database."), session="old", days_ago=40)
    machine.chat(CENTS, ("Fix the invoice crash", "Fixed the invoice in billing/pdf.py."), session="new")


@piloted
async def test_sessions_are_listed_by_day_and_unfold(machine, shop):
    async with browsing(machine) as ui:
        assert "2 sessions, 4 turns" in ui.text and "turns a day, up to 2" in ui.text
        assert "Fixed the invoice" in ui.listed and "integer cents" in ui.page
        await ui.press("right_square_bracket")
        assert "Postgres" in ui.page and "integer cents" not in ui.page
        assert [row.kind for row in ui.view.rows.rows[-2:]] == ["day", "session"]
        await ui.press("down", "right", "down")
        assert "Migrated the database." in ui.page and "stage line" in ui.page
        await ui.press("left")
        assert ui.view.rows.row == ui.view.rows.rows[-1] and ui.view.rows.row.kind == "session"


def test_the_plot_scales_to_the_days_in_view_and_follows_the_cursor():
    turns = {"2026-01-01": 7, "2026-03-09": 2, "2026-03-10": 16}
    top, bottom, axis = charts.activity(turns, date(2026, 3, 10), 50, Row("day", "2026-03-09", ())).plain.split("\n")
    assert (top[-3:], bottom[-3:], axis.index("▲"), len(axis)) == ("  █", " ▂█", 48, 50)
    top, _, axis = charts.activity(turns, date(2026, 3, 10), 50, Row("day", "2026-01-01", ())).plain.split("\n")
    assert top.index("█") == axis.index("▲")


@piloted
async def test_search_follows_the_keys_and_only_opening_is_a_use(machine, shop):
    async with browsing(machine) as ui:
        await ui.press("slash", *"invo")
        assert "Fixed the invoice" in ui.listed and "Postgres" not in ui.listed
        await ui.press("enter")
        await ui.choose("Fixed the invoice", "turn")
        assert "0 uses" in ui.page
        await ui.press("enter")
        assert "1 use" in ui.text and "hit" not in ui.text
        opened = ui.view.rows.row.id
        await ui.press("escape")
        assert "hit" in ui.text
    assert machine.json("show", opened)["memories"][0]["uses"] == 1


@piloted
async def test_the_box_takes_the_filters_of_the_command(machine, shop):
    machine.chat(("Blog money", "We decided to take no money."), project="blog")
    async with browsing(machine) as ui:
        for query in (
            "decided --since 7d",
            "decided --until=30d",
            "invoice --type bugfix",
            "invoice --file billing/pdf.py",
            "money --all --mode keyword",
            "decided --limit 1",
        ):
            await ui.search(query)
            expected = [hit["id"] for hit in machine.hits(*query.split())]
            assert expected and [row.id for row in ui.view.rows.rows] == expected, query
        await ui.search("blog --all")
        assert "take no money" in ui.page
        for query, message in (
            ("money --since soon", "neither an age"),
            ("money --type poem", "use one of decision"),
            ("money --limit 0", "takes a number"),
            ("zebra", "No hits in shop"),
        ):
            await ui.search(query)
            assert message in ui.text and not ui.view.rows.rows


@pytest.mark.parametrize(
    ("box", "expected"),
    [
        ("git push --force", ("git push --force", {}, "")),
        ("cents --ty", ("cents", {}, "")),
        ("cents --type", ("cents", {}, "")),
        ('"pool size" --file "my docs/a.md" don\'t ret', ('"pool size" don\'t ret', {"file": "my docs/a.md"}, "ret")),
        ("cents ", ("cents", {}, "")),
        ('"open quote', ('"open quote', {}, "quote")),
    ],
)
def test_reading_the_box(box, expected):
    assert browse_search.read(box) == expected


@piloted
async def test_every_beginning_of_a_word_finds_it(machine, shop):
    async with browsing(machine) as ui:
        for word in ("mi", "migra", "migrati", "migratio", "datab", "databas"):
            await ui.search(word)
            assert "Run the migration" in ui.listed, word


@piloted
async def test_a_word_of_one_project_is_not_completed_in_another(machine, shop):
    machine.chat(("Empty the cart", "Emptied."))
    machine.chat(("Draw a cartoon", "Drawn."), project="blog")
    async with browsing(machine) as ui:
        await ui.search("--all cart")
        assert [row.id for row in ui.view.rows.rows] == [hit["id"] for hit in machine.hits("cart", "--all")]
        await ui.search("--all cartoo")
        assert "cartoon" in ui.listed


@piloted
async def test_a_slow_search_blocks_nothing_and_its_stale_result_is_dropped(machine, shop, monkeypatch):
    began, release, real = threading.Event(), threading.Event(), search_hits.search

    def slow(*args, **options):
        began.set()
        assert release.wait(90)
        return real(*args, **options)

    monkeypatch.setattr(search_hits, "search", slow)
    async with browsing(machine) as ui:
        await ui.press("slash")
        ui.view.box.value = "invoice"
        await ui.until(began.is_set)
        await ui.pilot.press("enter")
        await ui.press("3")
        assert "next session's brief" in ui.text
        release.set()
        await ui.view.threads["search"].run(lambda: None)
        await ui.settle()
        assert "next session's brief" in ui.text


@piloted
async def test_more_hits_come_at_the_end_of_the_list(machine):
    machine.chat(*((f"Check parcel {number}", f"Weighed {number} grams.") for number in range(browse_search.PAGE + 9)))
    async with browsing(machine, query="parcel") as ui:
        assert len(ui.view.rows.rows) == browse_search.PAGE
        await ui.press("enter", "end")
        assert len(ui.view.rows.rows) >= browse_search.PAGE + 9 and ui.view.rows.cursor == browse_search.PAGE - 1


@piloted
async def test_the_timeline_reaches_into_the_next_session_and_back(machine, shop):
    async with browsing(machine, query="migration --type turn") as ui:
        await ui.press("enter", "t")
        lines = ui.listed.split("\n")
        assert "Postgres" in lines[0] and lines[1].startswith("▶") and "cents" in lines[2]
        assert "Migrated the database." in ui.page
        await ui.press("escape")
        assert "1 hit" in ui.text


@piloted
async def test_another_project_can_be_chosen(machine, shop):
    machine.chat(("写一篇文章", "写好了。"), project="博客")
    async with browsing(machine) as ui:
        await ui.press("6")
        assert "● shop  2 sessions, 4 turns" in ui.listed and "  博客  1 session, 1 turn" in ui.listed
        await ui.press("down", "enter")
        assert "写一篇文章" in ui.listed and "invoice" not in ui.text and "博客" in ui.strips[0].text


@piloted
async def test_an_empty_memory_says_what_to_do_and_then_a_running_session_appears(machine):
    async with browsing(machine, project=None) as ui:
        for key, words in zip("34562", ("cmem start", "cmem remember", "three", *["cmem import"] * 2), strict=True):
            await ui.press(key, "enter", "d")
            assert words in ui.text
        await ui.search("anything --all")
        assert "No hits" in ui.text and not machine.store.exists()
        await ui.press("escape")
        talk = Conversation(machine)
        talk.hook("SessionStart", source="startup")
        talk.hooked_turn("Add a wishlist")
        await ui.see("● live")
        await ui.until(lambda: "Add a wishlist" in ui.listed)
        await ui.choose("wishlist", "turn")
        chosen = ui.view.rows.row
        talk.turn("Paint the giraffe")  # no hook: the browser catches up by itself
        await ui.see("Paint the giraffe")
        assert ui.view.rows.row == chosen


@piloted
async def test_watching_reads_no_turn_and_redraws_nothing_while_nothing_changes(machine, shop, monkeypatch):
    async with browsing(machine) as ui:
        listing = ui.view.listing
        monkeypatch.setattr(ProjectStore, "turn_at", None)
        for _ in range(2):
            await ui.until(lambda before=ui.view.pulse: ui.view.pulse is not before)
        assert ui.view.listing is listing and not ui.view.pulse.problems


@piloted
async def test_a_cache_that_vanishes_is_rebuilt(machine, shop):
    async with browsing(machine) as ui:
        shutil.rmtree(machine.cmem_home / "cache")
        await ui.press("down", "down")
        assert "billing/pdf.py" in ui.page


@piloted
async def test_the_mouse_chooses_a_row_and_a_pane(machine, shop):
    async with browsing(machine) as ui:
        await ui.pilot.click(ui.view.rows, offset=(5, 2))
        await ui.see("Fix the invoice crash")
        await ui.pilot.click(offset=(ui.strips[0].text.index("Brief"), 0))
        await ui.see("next session's brief")
