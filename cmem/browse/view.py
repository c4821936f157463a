"""The main screen: a list, the page of the row under its cursor, and how both are kept current."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from threading import Event
from typing import Any, NamedTuple, cast

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.screen import Screen
from textual.widgets import Input, Static
from textual.worker import WorkerCancelled

from cmem.browse import history, keys, listings, pages, searching
from cmem.browse.lanes import Lane
from cmem.browse.prose import plain
from cmem.browse.rows import Listing, Row
from cmem.browse.scope import Scope
from cmem.browse.watching import Pulse
from cmem.browse.widgets import Page, RowList
from cmem.errors import CmemError
from cmem.store.project import ProjectStore
from cmem.text import one_line

_TYPING = 0.06  # seconds in which the next keystroke makes a search needless
_SLOW = 0.3  # after which a list says that it is on its way

Lister = Callable[[Scope, ProjectStore], Listing]


class Place(NamedTuple):
    pane: str
    anchor: Row | None = None  # of the timeline that is shown over the pane


def told(error: CmemError) -> str:
    return one_line(f"{error.message[:1].upper()}{error.message[1:]}{'; ' * bool(error.hint)}{error.hint}")


class View(Screen[None]):
    AUTO_FOCUS = None
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (110, "wide")]  # noqa: RUF012

    def __init__(self, scope: Scope, place: Place, query: str, explain: Callable[[Exception], CmemError]) -> None:
        super().__init__()
        self.scope, self.place, self._explain = scope, place, explain
        self.pulse: Pulse | None = None
        self.days = history.Days()
        self.listing = Listing()
        self.limit, self.room = searching.PAGE, pages.ROOM
        self.marks: dict[str, tuple[str, str, str]] = {}  # where the cursor was in each pane
        # A list that is slow to make, such as a first search, holds up no other.
        self.lanes = {name: Lane() for name in (*keys.PANES, "timeline", "page")}
        self.box = Input(placeholder="Search", select_on_focus=False, compact=True)
        self.box.cursor_blink, self._query = False, query
        self.rows, self.page, self.side = RowList(), Page(), Vertical(id="side")
        self.top, self.chart, self.empty, self.hints = (Static(id=each) for each in ("top", "chart", "empty", "keys"))

    def compose(self) -> ComposeResult:
        yield self.top
        with Container(id="body"):
            with self.side:
                yield from (self.box, self.chart, self.empty, self.rows)
            yield self.page
        yield Static(id="message")
        yield self.hints

    def on_mount(self) -> None:
        self.box.insert_text_at_cursor(self._query)
        self.go(self.place)

    def on_unmount(self) -> None:
        for lane in self.lanes.values():
            lane.close()

    def start(self, group: str, work: Callable[[], Awaitable[None]], exclusive: bool = True) -> None:
        """If `exclusive`, in place of the group's earlier work."""
        self.run_worker(cast(Callable[[], Any], work), group=group, exclusive=exclusive)

    @property
    def busy(self) -> bool:
        return any(each.group != "watch" and not each.is_finished for each in self.workers)

    def go(self, place: Place) -> None:
        if self.rows.row and not self.place.anchor:
            self.marks[self.place.pane] = self.rows.row.key
        self.place = place
        self.remove_class("reading")
        self.box.display = place == Place("search")
        self._show(Listing(), 0)
        self.set_focus(self.box if self.box.display else self.rows)
        self.load(None if place.anchor else self.marks.get(place.pane))

    def switch(self, project: str) -> None:
        self.scope, self.days, self.pulse = self.scope.named(project), history.Days(), None
        self.go(Place("days"))
        self.marks = {}
        self.load()

    def _lister(self) -> Lister:
        if self.place.anchor:
            return partial(history.timeline, self.place.anchor)
        listers: dict[str, Lister] = {
            "search": partial(searching.listing, self.box.value, self.limit),
            "days": self.days.listing,
            "brief": listings.brief,
            "notes": listings.notes,
            "rules": listings.rules,
            "projects": listings.projects,
        }
        return listers[self.place.pane]

    def load(self, key: tuple[str, str, str] | None = None, *, afresh: bool = False, stay: bool = False) -> None:
        """Make the list again. The cursor goes to `key`; to the top if `afresh`; else it follows its row, or stays."""
        self.start("list", partial(self._load, key, afresh, stay))

    def reload(self) -> None:
        """After the list that is on its way, if there is one: a busy session must not keep it from ever arriving."""
        loading = [each for each in self.workers if each.group == "list" and not each.is_finished]

        async def afterwards() -> None:
            with suppress(WorkerCancelled):  # its successor is new enough
                for worker in loading:
                    await worker.wait()
                self.load()

        self.start("reload", afterwards)

    async def _load(self, key: tuple[str, str, str] | None, afresh: bool, stay: bool) -> None:
        anchor = self.place.anchor
        scope, lister = self.scope.named(anchor.project if anchor else ""), self._lister()
        if afresh:
            await asyncio.sleep(_TYPING)
        notice = self.set_timer(_SLOW, partial(self._title, "Reading…"))
        try:
            lane = self.lanes["timeline" if anchor else self.place.pane]
            listing = await lane.run(partial(scope.run, partial(lister, scope)))
        except Exception as error:
            listing = Listing(empty=told(self._explain(error)))
        finally:
            notice.stop()
        was = self.rows.row
        if afresh or stay or not (key or was):
            cursor = self.rows.cursor if stay else 0
            cursor = next((at for at, row in enumerate(listing.rows) if not row.under), 0) if anchor else cursor
        else:
            key = key or (was and was.key)
            cursor = next((at for at, row in enumerate(listing.rows) if row.key == key), self.rows.cursor)
        self._show(listing, cursor)
        if not (was and self.rows.row and was.key == self.rows.row.key):
            self.leave_reading()

    def _title(self, title: str) -> None:
        self.side.border_title = plain(title if self.has_class("wide") or not title else f" {title} ")

    def _show(self, listing: Listing, cursor: int) -> None:
        self.listing = listing
        self._title(listing.title)
        self.empty.update(plain(listing.empty))
        self.empty.display, self.chart.display = bool(listing.empty and not listing.rows), bool(listing.chart)
        self.rows.styles.height = 0 if self.empty.display else None
        self.set_class(self.empty.display, "bare")
        self.rows.show(listing.rows, cursor)
        self._follow()

    @on(Page.Reshaped)
    def _follow(self) -> None:
        self.draw_frame()
        self.load_page()

    @on(RowList.Moved)
    def _moved(self) -> None:
        self.room = pages.ROOM
        self._follow()
        if self.listing.more and self.rows.cursor >= self.limit - searching.PAGE // 4:
            self.limit *= 2
            self.load(stay=True)

    @on(Input.Changed)
    def _typed(self) -> None:
        if self.place == Place("search"):
            self.limit = searching.PAGE
            self.load(afresh=True)

    def load_page(self) -> None:
        self.start("page", self._load_page)

    async def _load_page(self) -> None:
        row, width = self.rows.row, self.page.measure()
        if not row or row.key != self.page.subject:  # a key must never seem to act on the page of another row
            self.page.show(None, [])
        if row and width > 0:
            scope, unwanted = self.scope.named(row.project), Event()
            try:
                work = partial(pages.page, row, width, self.room, unwanted, scope)
                lines = await self.lanes["page"].run(partial(scope.run, work))
            except Exception as error:
                lines = pages.lines([plain(told(self._explain(error)), "red")], width)
            finally:
                unwanted.set()
            self.page.show(row.key, lines)

    def leave_reading(self) -> None:
        if self.has_class("reading"):
            self.remove_class("reading")
            self.set_focus(self.rows)

    def on_descendant_focus(self) -> None:
        self.draw_frame()

    def on_resize(self) -> None:
        self.call_after_refresh(self.draw_frame)

    def draw_frame(self) -> None:
        row, width = self.rows.row, self.size.width - 2
        if self.listing.chart and self.side.size.width:
            self.chart.update(self.listing.chart(self.side.size.width - 1, row))
        tabs = keys.tabs(self.place.pane, brief=width < 76)
        state = Text(one_line(self.pulse.project if self.pulse else self.scope.name or ""), "bold")
        live = Text(" ● live" if self.pulse and self.pulse.running else "", "green")
        state.truncate(max(1, width - tabs.cell_len - live.cell_len - 1), overflow="ellipsis")
        self.top.update(
            Text.assemble(tabs, " " * (width - tabs.cell_len - state.cell_len - live.cell_len), state, live)
        )
        if self.focused is self.box:
            pairs = [("↑↓", "move"), ("Enter", "to the hits"), ("--type --file --since --all", "filter")]
            self.hints.update(keys.hints(pairs, [("Esc", "leave")], width))
            return
        back = self.has_class("reading") or self.place.anchor
        pairs = [("Esc", "back")] if back else [("Enter", "open")] if row else []
        pairs += [("→", "turns")] * bool(row and row.kind == "session" and self.place.pane == "days" and not back)
        pairs += [(key, action) for action, (key, kinds) in keys.ON_ROWS.items() if row and row.kind in kinds]
        self.hints.update(keys.hints([*pairs, ("/", "search")], [("?", "keys"), ("q", "quit")], width))
