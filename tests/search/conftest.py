import time
from pathlib import Path

import pytest

from cmem.brief.recall import recall
from cmem.model import Draft, Note, Source, make_id, short
from cmem.record.recorder import Recorder
from cmem.search import hits as search_hits
from cmem.search import update as search_update
from cmem.search.corpus import Corpus
from cmem.store import notes
from cmem.store.home import Home

DAY = 86400


class Project:
    """A real project, opened afresh for every call, as each command would."""

    def __init__(self, name):
        self.name = name
        Home().project(name, create=True)

    @property
    def store(self):
        return Home().project(self.name)

    def say(self, *turns, session="s1", days_ago=0.5, first=1):
        """Each turn is a prompt, or a tuple of prompt, reply and actions."""
        start = time.time() - days_ago * DAY
        drafts = [
            Draft(f"{self.name}/{session}/{number}", start + number, *([turn] if isinstance(turn, str) else turn))
            for number, turn in enumerate(turns, first)
        ]
        Recorder(self.store, Source("chat", session, started=start)).record(drafts)

    def note(self, body, name="note", **fields):
        notes.save(self.store, Note(make_id("n", name), name, body[:60], body, time=time.time(), **fields))

    def search(self, query, **options):
        return search_hits.search([self.store], query, **options)

    def found(self, query, **options):
        return [(hit.source, hit.turn) for hit in self.search(query, **options)]

    def recall(self, prompt, **options):
        """The source and number of each turn recalled."""
        store = self.store
        ids = recall(store, Path.cwd(), prompt, **options).ids
        index = search_update.as_it_is(store)
        stored = map(Corpus(store, index).stored, index.documents())
        places = {short(name): (each.source, each.turn) for name, each in stored}
        return [places[name] for name in ids]


@pytest.fixture
def shop(machine):
    return Project("shop")


@pytest.fixture
def other(machine):
    return Project("other")
