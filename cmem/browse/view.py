"""The main screen: a list, the page of the row under its cursor, and how both are kept current."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from functools import partial
from threading import Event
from typing import NamedTuple

from textual import on
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.screen import Screen
from textual.widgets import Input, Static
from textual.worker import Worker, WorkerCancelled

from cmem.browse import frame, history, keys, listings, pages, search
from cmem.browse.failures import told
from cmem.browse.prose import plain
from cmem.browse.pulse import SHORTEST, Pulse, take_pulse
from cmem.browse.rows import Listing, Row, RowKey
from cmem.browse.scope import Scope
from cmem.browse.widgets import Box, MessageLine, Page, RowList
from cmem.browse.workers import WorkerThread
from cmem.project import Project

_WIDTHS = [(0, "narrow"), (110, "wide")]  # classes of the style sheet, each from so many columns or lines
_HEIGHTS = [(0, "short"), (16, "tall")]
_TYPING = 0.06  # seconds in which the next keystroke makes a search needless
_SLOW = 0.3  # seconds after which a list says that it is being read
_NEAR_END = 10  # rows from the last hit at which more are fetched

Lister = Callable[[Project], Listing]


class Position(NamedTuple):
    pane: str
    anchor: Row | None = None  # the row whose timeline is shown over the pane


class View(Screen[None]):
    AUTO_FOCUS = None
    HORIZONTAL_BREAKPOINTS = _WIDTHS
    VERTICAL_BREAKPOINTS = _HEIGHTS

    def __init__(self, scope: Scope, query: str) -> None:
        super().__init__()
        self.box, self.rows, self.page, self.message = Box(placeholder="Search"), RowList(), Page(), MessageLine()
        self.top, self.chart, self.empty, self.hints = (Static(id=each) for each in ("top", "chart", "empty", "keys"))
        self.side = Vertical(id="side")
        self.scope = scope._replace(progress=self.message.progress)
        self.place = Position("search" if query else "days")
        self._first_query = query
        self.pulse: Pulse | None = None
        self.days = history.Days()
        self.listing = Listing()
        self.limit, self.room = search.PAGE, pages.ROOM
        self.marks: dict[str, RowKey] = {}  # where the cursor was in each pane
        # A list that is slow to make, such as a first search, holds up no other.
        self.threads = {name: WorkerThread() for name in (*keys.PANES, "timeline", "page", "watch", "change")}

    def compose(self) -> ComposeResult:
        yield self.top
        with Container(id="body"):
            with self.side:
                yield from (self.box, self.chart, self.empty, self.rows)
            yield self.page
        yield self.message
        yield self.hints

    def on_mount(self) -> None:
        self.box.insert_text_at_cursor(self._first_query)  # needs a running app, so not in `__init__`
        self.go(self.place)

    def on_unmount(self) -> None:
        for thread in self.threads.values():
            thread.close()

    def start(
        self, group: str, work: Callable[[], Coroutine[None, None, None]], exclusive: bool = True
    ) -> Worker[None]:
        """Start a worker. If `exclusive`, it cancels the earlier workers of its group."""
        return self.run_worker(work, group=group, exclusive=exclusive)

    @property
    def busy(self) -> bool:
        return any(each.group != "watch" and not each.is_finished for each in self.workers)

    def go(self, place: Position) -> None:
        if self.rows.row and not self.place.anchor:
            self.marks[self.place.pane] = self.rows.row.key
        self.place = place
        self.remove_class("reading")
        self.box.display = place == Position("search")
        self._show(Listing(), 0)
        self.set_focus(self.box if self.box.display else self.rows)
        self.load(None if place.anchor else self.marks.get(place.pane))

    def switch(self, project: str) -> None:
        self.scope, self.days, self.pulse = self.scope.named(project), history.Days(), None
        self.marks.clear()
        self.go(Position("days"))
        self.start_watching()

    def _lister(self) -> Lister:
        if self.place.anchor:
            return partial(history.timeline, self.place.anchor)
        listers: dict[str, Lister] = {
            "search": partial(search.listing, self.box.value, self.limit),
            "days": self.days.listing,
            "brief": listings.brief,
            "notes": listings.notes,
            "rules": listings.rules,
            "projects": listings.projects,
        }
        return listers[self.place.pane]

    def load(self, key: RowKey | None = None, *, afresh: bool = False, stay: bool = False) -> None:
        """Make the list again. The cursor follows its row, unless it is to go to `key`, start `afresh` or `stay`."""
        self.start("list", partial(self._load, key, afresh, stay))

    def _reload(self) -> None:
        """Reload once the list being loaded has arrived: cancelling it could starve the view in a busy session."""
        loading = [each for each in self.workers if each.group == "list" and not each.is_finished]

        async def afterwards() -> None:
            with suppress(WorkerCancelled):  # a newer load has taken its place, so no reload is needed
                for worker in loading:
                    await worker.wait()
                self.load()

        self.start("reload", afterwards)

    async def _load(self, key: RowKey | None, afresh: bool, stay: bool) -> None:
        anchor = self.place.anchor
        scope, lister = self.scope.named(anchor.project if anchor else ""), self._lister()
        if afresh:
            await asyncio.sleep(_TYPING)
        notice = self.set_timer(_SLOW, partial(self._title, "Reading…"))
        try:
            thread = self.threads["timeline" if anchor else self.place.pane]
            listing = await thread.run(partial(scope.run, lister))
        except Exception as error:
            listing = Listing(empty=told(error))
        finally:
            notice.stop()
        was = self.rows.row
        self._show(listing, self.rows.cursor if stay else self._cursor_in(listing.rows, key, afresh))
        if not (was and self.rows.row and was.key == self.rows.row.key):
            self.leave_reading()

    def _cursor_in(self, rows: Sequence[Row], key: RowKey | None, afresh: bool) -> int:
        if self.rows.row and not key:
            key = self.rows.row.key
        if afresh or not key:  # the first row, or a timeline's anchor
            return next((at for at, row in enumerate(rows) if not row.under), 0)
        return next((at for at, row in enumerate(rows) if row.key == key), self.rows.cursor)

    def start_watching(self) -> None:
        self.start("watch", self._keep_watch)

    async def _keep_watch(self) -> None:
        known: set[str] = set()
        while True:
            try:
                pulse = await self.threads["watch"].run(partial(take_pulse, self.scope))
            except Exception as error:
                pulse = Pulse(self.scope.name or "", live=False, stamp=None, problems=(told(error),))
            if new := [each for each in pulse.problems if each not in known]:
                known.update(new)
                self.message.say(new[0], "yellow")
            before, self.pulse = self.pulse, pulse
            if changed := not before or before.stamp != pulse.stamp:
                self._reload()
            if not before or (before.project, before.live) != (pulse.project, pulse.live):
                self.draw_frame()
            await asyncio.sleep(SHORTEST if changed else pulse.pause)

    def _title(self, title: str) -> None:
        self.side.border_title = plain(title if self.has_class("wide") or not title else f" {title} ")

    def _show(self, listing: Listing, cursor: int) -> None:
        self.listing = listing
        self._title(listing.title)
        self.empty.update(plain(listing.empty))
        self.empty.display = bool(listing.empty and not listing.rows)
        self.set_class(bool(listing.chart), "charted")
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
        if self.listing.more and self.rows.cursor >= self.limit - _NEAR_END:
            self.limit *= 2
            self.load(stay=True)

    @on(Input.Changed)
    def _typed(self) -> None:
        if self.place == Position("search"):
            self.limit = search.PAGE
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
                work = partial(pages.page, row, width, self.room, unwanted)
                lines = await self.threads["page"].run(partial(scope.run, work))
            except Exception as error:
                lines = pages.lines([plain(told(error), "red")], width)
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
        project, live = (self.pulse.project, self.pulse.live) if self.pulse else (self.scope.name or "", False)
        self.top.update(frame.top(self.place.pane, project, live, width))
        if self.focused is self.box:
            self.hints.update(frame.under_box(width))
        else:
            nested = self.has_class("reading") or bool(self.place.anchor)
            self.hints.update(frame.under_row(row, self.place.pane, nested, width))
