"""The browser under Textual's pilot, read as a person would read it: from the screen."""

import asyncio
import functools
import time
from contextlib import asynccontextmanager

from cmem.browse.app import Browser

CENTS = ("How should we store money?", "We decided to store money as integer cents.")
QUEUE = ("Choose a job queue", "We decided to use Postgres for the job queue.")


def piloted(test):
    @functools.wraps(test)
    def run(*args, **fixtures):
        asyncio.run(test(*args, **fixtures))

    return run


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app, self.view = pilot, pilot.app, pilot.app.view

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.strips)

    @property
    def listed(self):
        return "\n".join(self.view.rows.render_line(y).text for y in range(self.view.rows.size.height))

    @property
    def page(self):
        return "\n".join(line.text.rstrip() for line in self.view.page.lines)

    async def until(self, condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert not self.app.failure, repr(self.app.failure)
            assert time.monotonic() < deadline, self.text
            await asyncio.sleep(0.02)

    async def see(self, words):
        await self.until(lambda: words in self.text)

    async def settle(self):
        """Until no work is under way, or a dialog waits for an answer."""
        while True:
            await self.until(lambda: self.app.screen is not self.view or (self.view.pulse and not self.view.busy))
            await self.pilot.pause(0.01)
            if self.app.screen is not self.view or not self.view.busy:
                return

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.settle()

    async def search(self, query):
        await self.press("slash")
        self.view.box.value = query
        await self.pilot.pause(0.01)
        await self.settle()

    async def choose(self, words, kind=None):
        """Move down to the row that says so."""
        at = [
            index
            for index, row in enumerate(self.view.rows.rows)
            if kind in (None, row.kind) and words in "".join(text for text, _ in row.cells)
        ]
        assert at, self.text
        await self.press("home", *["down"] * at[0])


@asynccontextmanager
async def browsing(machine, project="shop", size=(80, 24), query=""):
    browser = Browser(project, machine.folder, query)
    async with browser.run_test(size=size) as pilot:
        driver = Driver(pilot)
        await driver.settle()
        yield driver
    assert not browser.failure, repr(browser.failure)
    log = machine.cmem_home / "state" / "log"
    assert not log.exists() or "browse" not in log.read_text()
